use std::path::PathBuf;
use std::sync::OnceLock;

use mimetic_core::{Camera, Clock, Rate, Result};
use mimetic_engine::check_sitting;
use mimetic_shoot::{Setup, Take};
use mimetic_track::{Marks, Sitting, Skin};

use crate::Moment;
use crate::event::Listener;
use crate::slot::Slot;

/// The cameras, and what is known of whoever is before them.
pub struct Stage {
    /// As messages give it, and as edits know it.
    pub place: PathBuf,
    pub name: String,
    pub cameras: Vec<Camera>,
    pub is_calibrated: bool,
    pub calibration: String,
    pub names: Vec<String>,
    pub mirrored: Vec<bool>,
    pub rate: Rate,
    pub setup: Setup,
    pub neutral_frame: Option<usize>,
    /// Which face to follow, from 0 at the left of the picture, if not the largest.
    pub face: Option<usize>,
    pub warnings: Vec<String>,
}

impl Stage {
    /// With no cameras yet.
    pub(super) fn of(take: &Take, (place, name): (PathBuf, String), rate: Rate) -> Self {
        Self {
            place,
            name,
            cameras: Vec::new(),
            is_calibrated: false,
            calibration: take.calibration_name(),
            names: Vec::new(),
            mirrored: Vec::new(),
            rate,
            setup: take.setup.clone(),
            neutral_frame: take.neutral_frame,
            face: take.face.map(|face| face - 1),
            warnings: Vec::new(),
        }
    }

    /// Refuses a calibration under which the views' marks make no face.
    pub fn check(&self, sitting: &Sitting, skin: &Skin, marks: &Marks) -> Result<()> {
        check_sitting(sitting, (skin, marks), &self.calibration, &self.names)
            .map_err(|error| error.reworded("those two cameras' `media`", "those two cameras").at(self.place.display()))
    }
}

/// Where a source puts its moments.
#[derive(Clone, Copy)]
pub struct Sink<'a> {
    /// Gives whether more are wanted.
    pub give: &'a (dyn Fn(Moment) -> bool + Sync),
    pub slot: &'a Slot,
    /// To be set before the first.
    pub clock: &'a OnceLock<Clock>,
    pub listener: Listener<'a>,
}
