use std::ops::Range;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, Image, IoContext, Picture, Rate, Result, Timecode};

use crate::{stills, video};

const MOST_PIXELS: usize = 8192 * 8192;
pub(crate) const MOST_PERIODS: usize = 2_000_000;

/// A picture for each frame period, or none where the camera dropped it.
pub type Pictures = Box<dyn Iterator<Item = Result<Option<Picture>>> + Send>;

pub type Colours = Box<dyn Iterator<Item = Result<Image<[u8; 3]>>>>;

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
    Video(video::Layout),
    Stills(Vec<PathBuf>),
}

impl Clip {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path, true)
    }

    /// From a video's header alone, which is quick but shows no dropped frames, and only about its length.
    pub fn glance(path: &Path) -> Result<Self> {
        Self::read(path, false)
    }

    fn read(path: &Path, every_frame: bool) -> Result<Self> {
        let is_folder = std::fs::metadata(path).reading(path)?.is_dir();
        let clip = if is_folder { stills::open(path)? } else { video::open(path, every_frame)? };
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
            Source::Video(layout) => video::decode(self, layout, periods),
            Source::Stills(files) => Ok(stills::decode(self, files, periods)),
        }
    }

    /// For showing: in colour, with the last picture held over each gap.
    pub fn colours(&self, periods: Range<usize>) -> Result<Colours> {
        match &self.source {
            Source::Video(layout) => video::decode_colour(self, layout, periods),
            Source::Stills(files) => Ok(stills::decode_colour(self, files, periods)),
        }
    }
}
