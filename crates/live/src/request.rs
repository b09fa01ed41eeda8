use std::path::PathBuf;

use mimetic_core::{Rate, Result};
use mimetic_export::ExportOptions;
use mimetic_rig::{Atlas, Mark, Rig};
use mimetic_rigging::Stock;
use mimetic_shoot::Overrides;
use mimetic_track::Sitting;

use crate::Destination;

/// Gives the built-in head the form of a face that has been watched.
pub type Sketch = fn(&Stock, &[Mark], &Sitting, &Atlas) -> Result<Rig>;

#[derive(Default)]
pub struct Request {
    /// A video or a take; or else cameras or streams.
    pub inputs: Vec<PathBuf>,
    /// These three are for cameras and streams.
    pub calibration: Option<PathBuf>,
    pub size: Option<[usize; 2]>,
    pub rate: Option<Rate>,
    pub overrides: Overrides,
    /// The character, and all that goes with one.
    pub drive: ExportOptions,
    pub destinations: Vec<Destination>,
    pub subject: String,
    /// A new folder for the footage.
    pub record: Option<PathBuf>,
    /// Whether a file waits for the solver, and does not play at its own rate.
    pub every_frame: bool,
}
