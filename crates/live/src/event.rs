use mimetic_core::{Camera, FrameState, HeadFrame};
use mimetic_rig::Rig;

/// What a run has to tell.
pub enum Event<'a> {
    Note(String),
    Warning(String),
    /// A frame has been sent, in which the face was seen.
    Solved(Solved<'a>),
}

pub struct Solved<'a> {
    pub frame: usize,
    /// One that is being learnt changes from time to time, with the head and the cameras.
    pub rig: &'a Rig,
    pub state: &'a FrameState,
    pub head: HeadFrame,
    pub cameras: &'a [Camera],
}

pub type Listener<'a> = &'a (dyn Fn(Event) + Sync);
