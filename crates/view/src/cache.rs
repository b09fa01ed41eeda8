//! Keeps the last few things that were slow to make.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use mimetic_core::Result;

/// A request that panicked has changed nothing halfway that the next could not use.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

type Slot<T> = Arc<OnceLock<Result<Arc<T>>>>;

pub struct Cache<T> {
    most: usize,
    /// The most recently used is last.
    slots: Mutex<Vec<(String, Slot<T>)>>,
}

impl<T> Cache<T> {
    pub fn new(most: usize) -> Self {
        Self { most, slots: Mutex::default() }
    }

    /// Those who ask while it is being made wait for it. A failure is not kept, since its cause may be mended.
    pub fn get(&self, key: String, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let slot = {
            let mut slots = locked(&self.slots);
            let slot =
                slots.iter().position(|(other, _)| *other == key).map_or_else(Slot::default, |at| slots.remove(at).1);
            let excess = (slots.len() + 1).saturating_sub(self.most);
            slots.drain(..excess);
            slots.push((key, slot.clone()));
            slot
        };
        let made = slot.get_or_init(|| make().map(Arc::new)).clone();
        made.inspect_err(|_| locked(&self.slots).retain(|(_, other)| !Arc::ptr_eq(other, &slot)))
    }
}
