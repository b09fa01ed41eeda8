//! A result folder. docs/results.md describes each file.

use std::path::{Path, PathBuf};

use mimetic_core::{Anchor, Camera, Clock, Error, FileSpace, HeadFrame, IoContext, Pose, Result, text};
use mimetic_formats::{curves, gltf};
use mimetic_review::{Quality, VIDEO};
use mimetic_rig::{Reading, Rig};
use mimetic_solve::Measured;
use mimetic_track::Status;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::points::PointReader;

pub const FORMAT_VERSION: u32 = 1;

pub const MANIFEST: &str = "result.json";
pub const CONFIDENCE: &str = "confidence.csv";
pub const CURVES: &str = "curves.csv";
pub const HEAD: &str = "head.csv";
pub const POINTS: &str = "points.bin";
pub const REPORT: &str = "report.html";
pub const RIG: &str = "rig.glb";
pub const SETTINGS: &str = "settings.toml";
pub const FILES: [&str; 9] = [MANIFEST, CONFIDENCE, CURVES, HEAD, POINTS, REPORT, RIG, SETTINGS, VIDEO];

/// A rotation vector in degrees, then a shift in millimetres.
pub const SLIP_COLUMNS: [&str; 6] = ["turn_x", "turn_y", "turn_z", "shift_x", "shift_y", "shift_z"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub mimetic_version: String,
    pub take: String,
    /// Where the footage was, which only a review video needs.
    pub take_folder: Option<PathBuf>,
    /// Where the rig was, so that no export replaces it.
    pub rig_file: Option<PathBuf>,
    /// That file's units and axes.
    #[serde(default)]
    pub space: FileSpace,
    pub reading: Reading,
    pub quality: Option<Quality>,
    pub tracking: Tracking,
}

/// What `points.bin` holds, and what it was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tracking {
    pub fingerprint: String,
    pub clock: Clock,
    /// Where frame 0 is in each recording.
    #[serde(default)]
    pub starts: [usize; 2],
    pub cameras: [Camera; 2],
    pub head: HeadFrame,
    /// The frame that the others were matched against, in words.
    pub reference: String,
    pub warnings: Vec<String>,
    /// One for each frame.
    pub frames: Vec<Status>,
    pub anchors: Vec<Anchor>,
}

/// A result, opened again.
#[derive(Debug, Clone)]
pub struct Solved {
    pub(crate) folder: PathBuf,
    pub(crate) manifest: Manifest,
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

impl Solved {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            return Err(Error::in_file(folder, format!("this is not a solved take: it has no {MANIFEST}"))
                .remedy("give one take's result, such as out/NAME"));
        }
        check_version(folder)?;
        let manifest = serde_json::from_str(&text::read(&path)?).map_err(|error| {
            Error::in_file(&path, format!("the file is damaged: {error}")).remedy("solve the take again")
        })?;
        Ok(Self { folder: folder.to_owned(), manifest })
    }

    /// The muscles' names, in the order of [`Self::activations`].
    pub fn muscle_names(&self) -> Vec<&str> {
        self.manifest.reading.muscles.iter().map(|muscle| muscle.name.as_str()).collect()
    }

    pub fn activations(&self) -> Result<Vec<Vec<f64>>> {
        curves::read(&self.folder.join(CURVES), &self.muscle_names(), self.manifest.tracking.frames.len(), 0.0..=1.0)
    }

    /// The head's slip at each frame, as in a [`mimetic_core::FrameState`].
    pub(crate) fn slips(&self) -> Result<Vec<[f64; 6]>> {
        let rows =
            curves::read(&self.folder.join(HEAD), &SLIP_COLUMNS, self.manifest.tracking.frames.len(), -1e5..=1e5)?;
        let slip =
            |row: &Vec<f64>| std::array::from_fn(|axis| if axis < 3 { row[axis].to_radians() } else { row[axis] });
        Ok(rows.iter().map(slip).collect())
    }

    /// From the rig's space to capture space, at each frame.
    pub fn poses(&self) -> Result<Vec<Pose>> {
        Ok(self.slips()?.iter().map(|slip| self.manifest.tracking.head.pose(slip)).collect())
    }

    pub fn tracking(&self) -> &Tracking {
        &self.manifest.tracking
    }

    /// What tracking measured in these frames.
    pub fn measured(&self, frames: std::ops::Range<usize>) -> Result<Vec<Measured>> {
        self.points()?.read(frames)
    }

    pub(crate) fn points(&self) -> Result<PointReader<'_>> {
        let Manifest { tracking, reading, .. } = &self.manifest;
        PointReader::open(&self.folder.join(POINTS), &tracking.cameras, reading.muscles.len(), tracking.anchors.len())
    }

    pub fn rig(&self) -> Result<Rig> {
        let path = self.folder.join(RIG);
        let scene = gltf::Document::read(&path).and_then(|document| document.scene());
        scene
            .and_then(|scene| Rig::with_reading(scene.mesh, self.manifest.reading.clone()))
            .map_err(|error| error.at(path.display()))
    }
}

/// The results in or below a folder, in order of name.
pub fn find_results(folder: &Path) -> Result<Vec<PathBuf>> {
    folder.metadata().reading(folder)?;
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    // A damaged result must be reported, and not passed over.
    let is_result = |path: &PathBuf| [MANIFEST, POINTS].iter().any(|name| path.join(name).exists());
    Ok(entries
        .flatten()
        .filter(|entry| entry.file_type().is_dir())
        .map(DirEntry::into_path)
        .filter(is_result)
        .collect())
}

/// The error for a folder in which [`find_results`] found none.
pub fn no_results(folder: &Path) -> Error {
    Error::in_file(folder, format!("this is not a solved take: there is no {MANIFEST} here or below"))
        .remedy("give what `mimetic solve` wrote: OUT, or OUT/NAME for one take; give curve files by name, as in *.csv")
}
