//! Frames and ranges of frames, as users type them.

use std::ops::RangeInclusive;

use crate::document::Node;
use crate::{Clock, Error, Result, Timecode};

fn typed(node: &Node) -> Result<String> {
    node.number().map(|frame| frame.to_string()).or_else(|_| node.text().map(str::to_owned))
}

impl Clock {
    fn frame_within(&self, text: &str, frames: usize) -> Result<usize> {
        let number = match text.trim().parse::<i64>() {
            Ok(number) => number,
            Err(_) if text.contains(':') => self.frame(text.parse::<Timecode>()?)?,
            Err(_) => {
                return Err(Error::new(format!("`{text}` is not a range or a frame"))
                    .remedy("write it like 10, \"10..20\" or \"01:00:00:10..01:00:00:20\""));
            }
        };
        usize::try_from(number).ok().filter(|frame| *frame < frames).ok_or_else(|| {
            let (last, end) = (frames - 1, self.timecode(frames - 1));
            Error::new(format!("`{}` is outside the take", text.trim()))
                .remedy(format!("stay within 0..{last} or {}..{end}", self.start))
        })
    }

    /// A frame's number or timecode, in a take of so many `frames`.
    pub fn read_frame(&self, node: &Node, frames: usize) -> Result<usize> {
        self.frame_within(&typed(node)?, frames).map_err(|error| error.at(&node.place))
    }

    /// One frame, or `FIRST..LAST`, where an end that is left out is the take's own.
    pub fn read_range(&self, node: &Node, frames: usize) -> Result<RangeInclusive<usize>> {
        self.parse_range(&typed(node)?, frames).map_err(|error| error.at(&node.place))
    }

    pub fn parse_range(&self, text: &str, frames: usize) -> Result<RangeInclusive<usize>> {
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let frame = |end: &str| self.frame_within(end, frames);
        let end =
            |end: &str, open: usize| if end.trim().is_empty() && text.contains("..") { Ok(open) } else { frame(end) };
        let range = end(first, 0)?..=end(last, frames - 1)?;
        if range.is_empty() {
            return Err(Error::new(format!("`{text}` ends before it starts")).remedy("put the earlier frame first"));
        }
        Ok(range)
    }
}
