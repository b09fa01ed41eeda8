//! Where the latest moment waits, and who may take it.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::{Moment, locked};

#[derive(Default)]
struct State {
    moment: Option<Arc<Moment>>,
    /// The number of the shift that is at work.
    shift: usize,
    is_preparing: bool,
    /// Once a file may play, whether its pictures are needed in colour.
    in_colour: Option<bool>,
    is_closed: bool,
}

pub struct Slot {
    state: Mutex<State>,
    changed: Condvar,
    /// Whether both sides wait, so that no moment is dropped and each run gives the same.
    is_patient: bool,
}

impl Slot {
    pub fn new(is_patient: bool) -> Self {
        Self { state: Mutex::default(), changed: Condvar::new(), is_patient }
    }

    fn until(&self, is_so: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_while(locked(&self.state), |state| !is_so(state)).unwrap_or_else(PoisonError::into_inner)
    }

    fn change<T>(&self, is_due: impl Fn(&State) -> bool, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.until(is_due));
        self.changed.notify_all();
        outcome
    }

    /// In place of any that is still there. Gives whether more are wanted.
    pub fn put(&self, moment: Arc<Moment>) -> bool {
        let has_room = |state: &State| !self.is_patient || state.moment.is_none() || state.is_closed;
        self.change(has_room, |state| {
            state.moment = Some(moment).filter(|_| !state.is_closed);
            !state.is_closed
        })
    }

    /// None once this shift is over, or no more will come.
    pub fn take(&self, shift: usize) -> Option<Arc<Moment>> {
        let is_due = |state: &State| match state.moment {
            _ if state.shift != shift => true,
            Some(_) => !(self.is_patient && state.is_preparing),
            None => state.is_closed,
        };
        self.change(is_due, |state| state.moment.take_if(|_| state.shift == shift))
    }

    /// Whether this shift is at work, and no other is on its way.
    pub fn is_alone(&self, shift: usize) -> bool {
        let state = locked(&self.state);
        state.shift == shift && !state.is_preparing
    }

    pub fn prepare(&self) {
        self.change(|_| true, |state| state.is_preparing = true);
    }

    /// Lets a file play, with the present shift going on.
    pub fn carry_on(&self) {
        self.change(|_| true, |state| (state.is_preparing, state.in_colour) = (false, state.in_colour.or(Some(true))));
    }

    /// Ends the present shift, and gives the next one's number.
    pub fn relieve(&self, in_colour: bool) -> usize {
        self.change(
            |_| true,
            |state| {
                (state.shift, state.is_preparing) = (state.shift + 1, false);
                state.in_colour.get_or_insert(in_colour);
                state.shift
            },
        )
    }

    /// Waits until a file may play, and gives whether in colour.
    pub fn wait_to_play(&self) -> bool {
        self.until(|state| state.in_colour.is_some() || state.is_closed).in_colour.unwrap_or(false)
    }

    pub fn is_in_colour(&self) -> bool {
        locked(&self.state).in_colour != Some(false)
    }

    pub fn close(&self) {
        self.change(|_| true, |state| state.is_closed = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_moment_waits_and_only_the_present_shift_gets_it() {
        let slot = Slot::new(false);
        assert!((0..5).all(|frame| slot.put(Moment::new(frame, Vec::new()).into())));
        let next = slot.relieve(true);
        slot.close();
        assert_eq!([0, next, next].map(|shift| slot.take(shift).map(|moment| moment.frame)), [None, Some(4), None]);
        assert!(!slot.put(Moment::new(5, Vec::new()).into()));
    }
}
