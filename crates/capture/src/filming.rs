use std::path::{Path, PathBuf};

use mimetic_core::Rate;
use mimetic_media::Half;

/// What one camera recorded.
#[derive(Debug, Clone, Default)]
pub struct Recording {
    pub name: Option<String>,
    /// A video, or a folder of numbered images.
    pub media: PathBuf,
    pub half: Option<Half>,
    /// How many frames into this recording the cameras' shared moment is.
    pub offset: Option<i64>,
    /// Whether it shows the world as a mirror does.
    pub is_mirrored: bool,
}

/// What is known of some footage before any of it is read.
#[derive(Debug, Clone)]
pub struct Filming<'a> {
    /// The file that says so, which messages name.
    pub place: &'a Path,
    pub recordings: Vec<Recording>,
    /// One file or folder, or two files. One camera needs none.
    pub calibration: &'a [PathBuf],
    /// In one of the calibration's units, whatever it says itself.
    pub calibration_millimetres: Option<f64>,
    /// Of numbered images.
    pub rate: Option<Rate>,
}
