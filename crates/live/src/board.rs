use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use mimetic_core::Timecode;
use mimetic_export::Played;
use mimetic_rig::Anatomy;
use nalgebra::UnitQuaternion;

use crate::{Moment, Tally, locked};

/// The frame that was last sent.
pub struct Shown {
    pub moment: Arc<Moment>,
    pub timecode: Timecode,
    pub has_face: bool,
    pub played: Played,
    /// About left, up and forward.
    pub head: UnitQuaternion<f64>,
}

/// What other threads see of a run, and their say in it.
#[derive(Default)]
pub struct Board {
    pub(crate) shown: Mutex<Option<Arc<Shown>>>,
    pub(crate) tally: Mutex<Tally>,
    /// Where the character's face was found to be.
    pub framing: OnceLock<Option<Anatomy>>,
    pub(crate) wants_neutral: AtomicBool,
    is_stopping: AtomicBool,
    /// The take's own neutral frame, once it has come. It is kept even if it is dropped.
    pub(crate) named_neutral: Mutex<Option<Arc<Moment>>>,
    /// The frame that was last taken as neutral.
    pub(crate) neutral_frame: Mutex<Option<usize>>,
}

impl Board {
    pub fn shown(&self) -> Option<Arc<Shown>> {
        locked(&self.shown).clone()
    }

    pub fn tally(&self) -> Tally {
        locked(&self.tally).clone()
    }

    /// The face in the next frame becomes the face at rest.
    pub fn take_neutral(&self) {
        self.wants_neutral.store(true, Ordering::Relaxed);
    }

    /// The run ends at its next frame, once all that came before is recorded.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::Relaxed);
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::Relaxed)
    }
}
