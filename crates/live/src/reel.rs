//! The moments that wait to be recorded.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::{Moment, locked};

pub struct Reel {
    /// With whether it is closed.
    waiting: Mutex<(VecDeque<Arc<Moment>>, bool)>,
    changed: Condvar,
    /// How many frames back they may reach. A kill loses them.
    length: usize,
}

impl Reel {
    pub fn new(length: usize) -> Self {
        Self { waiting: Mutex::default(), changed: Condvar::new(), length }
    }

    /// Unless it is to `wait` for room, the oldest make way. Gives whether any did.
    pub fn add(&self, moment: &Arc<Moment>, wait: bool) -> bool {
        let is_old = |other: &Arc<Moment>| other.frame + self.length < moment.frame;
        let is_full =
            |(waiting, is_closed): &mut (VecDeque<_>, bool)| wait && !*is_closed && waiting.front().is_some_and(is_old);
        let mut state = self.changed.wait_while(locked(&self.waiting), is_full).unwrap_or_else(PoisonError::into_inner);
        let (waiting, is_closed) = &mut *state;
        if *is_closed {
            return false;
        }
        let old = waiting.iter().take_while(|other| is_old(other)).count();
        waiting.drain(..old);
        waiting.push_back(moment.clone());
        self.changed.notify_all();
        old > 0
    }

    pub fn is_filling(&self) -> bool {
        let (waiting, is_closed) = &*locked(&self.waiting);
        !is_closed && 3 * waiting.len() > self.length
    }

    /// None once it is closed and empty.
    pub fn next(&self) -> Option<Arc<Moment>> {
        let is_idle = |(waiting, is_closed): &mut (VecDeque<_>, bool)| waiting.is_empty() && !*is_closed;
        let mut state = self.changed.wait_while(locked(&self.waiting), is_idle).unwrap_or_else(PoisonError::into_inner);
        self.changed.notify_all();
        state.0.pop_front()
    }

    pub fn close(&self) {
        locked(&self.waiting).1 = true;
        self.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_waits_is_never_older_than_its_length() {
        let reel = Reel::new(3);
        let has_lost = [0, 1, 2, 3, 4, 6].map(|frame| reel.add(&Moment::new(frame, Vec::new()).into(), false));
        assert!(has_lost == [false, false, false, false, true, true] && reel.is_filling());
        reel.close();
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| Some(reel.next()?.frame))), [3, 4, 6]);
    }
}
