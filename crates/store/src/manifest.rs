//! `result.json`: all that a result knows of itself.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, FileSpace, Result, text};
use mimetic_engine::{Convergence, MarkerFigures, Tracking};
use mimetic_files::Signature;
use mimetic_review::Quality;
use mimetic_rig::Reading;
use serde::{Deserialize, Serialize};

use crate::names::MANIFEST;
use crate::stamps::Stamps;

pub const FORMAT_VERSION: u32 = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub mimetic_version: String,
    pub take: String,
    pub actor: Option<String>,
    /// The recordings' names.
    pub clips: Vec<String>,
    /// Counts the solves that gave other curves, from 1.
    pub version: usize,
    /// A digest of the curves as they were solved, and their file's length.
    pub solve: (String, u64),
    pub inputs: Stamps,
    /// Where the footage was, which only a review video, sound and a session's exports need.
    pub take_folder: Option<PathBuf>,
    /// Where the rig was, so that no export replaces it.
    pub rig_file: Option<PathBuf>,
    /// The rig's files and the take's, so that none is replaced after it has moved. Early results have none.
    #[serde(default)]
    pub sources: Vec<Signature>,
    /// Early results did not record them.
    #[serde(default)]
    pub flags: Flags,
    /// That file's units and axes.
    pub space: FileSpace,
    pub reading: Reading,
    pub quality: Quality,
    /// Early results did not record it.
    pub convergence: Option<Convergence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markers: Option<MarkerFigures>,
    pub tracking: Tracking,
}

/// What the command put in place of the take's own choices, so that it can be solved again in the same way.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub rig: Option<PathBuf>,
    pub millimetres: Option<f64>,
    pub atlas: Option<PathBuf>,
    /// A file, or a preset's name.
    pub config: Option<PathBuf>,
    pub config_text: Option<String>,
    pub sets: Vec<String>,
    pub is_mirrored: bool,
    pub face: Option<usize>,
}

/// Refuses a result that a later release wrote.
pub fn check_version(folder: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let path = folder.join(MANIFEST);
    match serde_json::from_str(&text::read(&path)?) {
        Ok(Versioned { format_version }) if format_version > FORMAT_VERSION => {
            let cause =
                format!("its format version is {format_version}, and this Mimetic reads up to {FORMAT_VERSION}");
            Err(Error::in_file(&path, cause).remedy("upgrade Mimetic"))
        }
        _ => Ok(()),
    }
}
