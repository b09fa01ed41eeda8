use std::path::{Path, PathBuf};

use mimetic_core::{Image, Picture, Rate, Result, Timecode, text};

use crate::layout::Layout;

pub(crate) const MOST_PERIODS: usize = 2_000_000;

/// Whether a file's name is a video's. Hidden files, such as macOS leaves, are not.
pub fn is_video(path: &Path) -> bool {
    const ENDINGS: &str = "mp4 mov m4v qt 3gp 3g2 webm mkv avi mxf mts m2ts ts mpg mpeg wmv asf flv ogv dv y4m";
    let is_hidden = path.file_name().is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
    ENDINGS.split(' ').any(|ending| ending == text::extension(path)) && !is_hidden
}

/// A picture for each frame period, or none where the camera dropped it.
pub type Pictures = Box<dyn Iterator<Item = Result<Option<Picture>>> + Send>;

pub type Colours = Box<dyn Iterator<Item = Result<Image<[u8; 3]>>> + Send>;

/// Where one view is, in a recording that holds both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Left,
    Right,
    Top,
    Bottom,
}

impl Half {
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Top, Self::Bottom];
    pub const NAMES: [&str; 4] = ["left", "right", "top", "bottom"];

    pub fn other(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    pub fn size(self, [width, height]: [usize; 2]) -> [usize; 2] {
        if matches!(self, Self::Left | Self::Right) { [width / 2, height] } else { [width, height / 2] }
    }

    pub(crate) fn of<T: Copy>(self, whole: &Image<T>) -> Image<T> {
        let [width, height] = self.size([whole.width, whole.height]);
        let [x, y] =
            if matches!(self, Self::Left | Self::Top) { [0, 0] } else { [whole.width - width, whole.height - height] };
        whole.cropped(x..x + width, y..y + height)
    }
}

/// One camera's recording.
#[derive(Debug, Clone)]
pub struct Clip {
    pub path: PathBuf,
    /// Of the whole picture, as it is decoded.
    pub(crate) decoded: [usize; 2],
    /// How much wider than high a player shows each pixel.
    pub pixel_aspect: f64,
    pub half: Option<Half>,
    /// Whether left and right are exchanged, once the half is taken.
    pub is_flipped: bool,
    /// Whether the file ends before its header says, so that only the good part is here.
    pub is_cut_short: bool,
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
    Video(Layout),
    Stills(Vec<PathBuf>),
}

impl Clip {
    pub fn size(&self) -> [usize; 2] {
        self.half.map_or(self.decoded, |half| half.size(self.decoded))
    }

    /// Without the quarter turn in a video's metadata, if it has one.
    pub fn as_stored(&self) -> Option<Self> {
        let Source::Video(layout) = &self.source else { return None };
        let (source, [width, height]) = (Source::Video(layout.unturned()?), self.decoded);
        Some(Self { source, decoded: [height, width], pixel_aspect: 1.0 / self.pixel_aspect, ..self.clone() })
    }

    /// Whether its timestamps wander or drift, so that its rate is only the nearest usual one.
    pub fn is_uneven(&self) -> bool {
        matches!(&self.source, Source::Video(layout) if layout.is_uneven())
    }

    /// Counts an uneven video at another rate.
    pub fn retime(&mut self, rate: Rate) {
        if let Source::Video(layout) = &mut self.source
            && layout.is_uneven()
        {
            (self.present, self.rate) = (layout.retime(rate), Some(rate));
        }
    }

    /// Frame periods from the first picture to the last, both included.
    pub fn periods(&self) -> usize {
        self.present.last().map_or(0, |last| last.saturating_add(1))
    }

    pub fn has(&self, period: usize) -> bool {
        self.present.binary_search(&period).is_ok()
    }
}
