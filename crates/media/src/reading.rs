//! Opens a clip and decodes it, whether it is a video or stills.

use std::ops::Range;
use std::path::Path;

use mimetic_core::{Error, Image, IoContext, Picture, Result};

use crate::clip::{Clip, Colours, Half, MOST_PERIODS, Pictures, Source};
use crate::{stills, video};

const MOST_PIXELS: usize = 8192 * 8192;
/// A recording that spans so many periods for each of its pictures has a stray one.
const MOST_SPREAD: usize = 20;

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
        let [width, height] = clip.decoded;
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
        if let Some(gap) = clip.present.windows(2).max_by_key(|pair| pair[1] - pair[0])
            && clip.periods() > 1000 + MOST_SPREAD * clip.present.len()
        {
            let [before, after] = [0, 1].map(|side| gap[side] as u64 + clip.first_number.unwrap_or(0));
            let cause = format!("it has {} pictures, yet jumps from frame {before} to {after}", clip.present.len());
            return Err(Error::in_file(path, cause).remedy("remove the stray file or timestamp"));
        }
        Ok(clip)
    }

    pub fn pictures(&self, periods: Range<usize>) -> Result<Pictures> {
        let whole = match &self.source {
            Source::Video(layout) => video::decode(self, layout, periods)?,
            Source::Stills(files) => stills::decode(self, files, periods),
        };
        let (half, is_flipped) = (self.half, self.is_flipped);
        let framed = move |picture| match picture {
            Picture::Eight(image) => Picture::Eight(view_in(image, half, is_flipped)),
            Picture::Sixteen(image) => Picture::Sixteen(view_in(image, half, is_flipped)),
        };
        Ok(Box::new(whole.map(move |picture| Ok(picture?.map(framed)))))
    }

    /// For showing: in colour, with HDR as ordinary video, and with the last picture held over each gap.
    pub fn colours(&self, periods: Range<usize>) -> Result<Colours> {
        let whole = match &self.source {
            Source::Video(layout) => video::decode_colour(self, layout, periods)?,
            Source::Stills(files) => stills::decode_colour(self, files, periods),
        };
        let (half, is_flipped) = (self.half, self.is_flipped);
        Ok(Box::new(whole.map(move |picture| Ok(view_in(picture?, half, is_flipped)))))
    }
}

pub fn view_in<T: Copy>(whole: Image<T>, half: Option<Half>, is_flipped: bool) -> Image<T> {
    let mut view = half.map(|half| half.of(&whole)).unwrap_or(whole);
    if is_flipped {
        view.pixels.chunks_exact_mut(view.width).for_each(<[T]>::reverse);
    }
    view
}
