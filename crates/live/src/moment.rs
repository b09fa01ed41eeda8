use std::time::Instant;

use mimetic_core::{Image, Picture};
use mimetic_engine::grey;

/// One camera's picture, in the ways that it was decoded.
#[derive(Clone)]
pub enum Shot {
    Grey(Picture),
    Colour(Image<[u8; 3]>),
    Both(Picture, Image<[u8; 3]>),
}

impl Shot {
    pub fn colour(&self) -> Option<&Image<[u8; 3]>> {
        match self {
            Self::Grey(_) => None,
            Self::Colour(colour) | Self::Both(_, colour) => Some(colour),
        }
    }

    /// As the frames after it will be, which are in colour if the tracker `is_guided`.
    pub fn grey(&self, is_guided: bool) -> Picture {
        match self {
            Self::Both(_, colour) if is_guided => grey(colour),
            Self::Grey(picture) | Self::Both(picture, _) => picture.clone(),
            Self::Colour(colour) => grey(colour),
        }
    }
}

/// Every camera's picture of one frame, unless it has none.
pub struct Moment {
    pub frame: usize,
    pub shots: Vec<Option<Shot>>,
    pub arrived: Instant,
    /// Whether it is a file's first frame, held up for the solver to get ready by. It will come again.
    pub is_cue: bool,
    /// Whether the next is due already, so that it is only recorded.
    pub(crate) is_stale: bool,
}

impl Moment {
    pub(crate) fn new(frame: usize, shots: Vec<Option<Shot>>) -> Self {
        Self { frame, shots, arrived: Instant::now(), is_cue: false, is_stale: false }
    }

    pub(crate) fn greys(&self, is_guided: bool) -> Vec<Option<Picture>> {
        self.shots.iter().map(|shot| Some(shot.as_ref()?.grey(is_guided))).collect()
    }
}
