use std::ops::Range;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, IoContext, Picture, Rate, Result, Timecode};

use crate::{stills, video};

const MOST_PIXELS: usize = 8192 * 8192;
const MOST_PERIODS: usize = 2_000_000;

/// A picture for each frame period, or none where the camera dropped it.
pub type Pictures = Box<dyn Iterator<Item = Result<Option<Picture>>> + Send>;

/// One camera's recording.
#[derive(Debug, Clone)]
pub struct Clip {
    pub path: PathBuf,
    pub size: [usize; 2],
    /// Stills have none.
    pub rate: Option<Rate>,
    pub timecode: Option<Timecode>,
    /// If it has sound, the seconds from the file's start to its first picture.
    pub sound_at: Option<f64>,
    /// The number in the first still's name.
    pub first_number: Option<u64>,
    /// The periods that have a picture, rising from 0.
    pub(crate) present: Vec<usize>,
    pub(crate) source: Source,
}

#[derive(Debug, Clone)]
pub(crate) enum Source {
    Video { filter: &'static str, deep: bool },
    Stills(Vec<PathBuf>),
}

impl Clip {
    pub fn open(path: &Path) -> Result<Self> {
        let is_folder = std::fs::metadata(path).reading(path)?.is_dir();
        let clip = if is_folder { stills::open(path)? } else { video::open(path)? };
        let [width, height] = clip.size;
        if width.min(height) < 64 || width.saturating_mul(height) > MOST_PIXELS {
            return Err(Error::in_file(path, format!("the pictures are {width}x{height}"))
                .remedy("use pictures from 64x64 to 8192x8192"));
        }
        if clip.periods() > MOST_PERIODS {
            return Err(Error::in_file(
                path,
                format!("it spans {} frames; the limit is {MOST_PERIODS}", clip.periods()),
            )
            .remedy("split the take, or remove a stray file or timestamp"));
        }
        Ok(clip)
    }

    /// Frame periods from the first picture to the last, both included.
    pub fn periods(&self) -> usize {
        self.present.last().map_or(0, |last| last.saturating_add(1))
    }

    pub fn has(&self, period: usize) -> bool {
        self.present.binary_search(&period).is_ok()
    }

    pub fn pictures(&self, periods: Range<usize>) -> Result<Pictures> {
        match &self.source {
            Source::Video { filter, deep } => video::decode(self, filter, *deep, periods),
            Source::Stills(files) => Ok(stills::decode(self, files, periods)),
        }
    }
}
