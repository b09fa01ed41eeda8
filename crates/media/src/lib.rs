//! Footage in and out.
//!
//! A [`Clip`] is one camera's recording: a video, read through ffmpeg, or a folder of numbered
//! stills. It is counted in frame periods, so a dropped frame leaves a gap and shifts nothing.
//! A [`Feed`] is a camera or a stream as it arrives. An [`Encoder`] writes video, and a [`Sound`] is a
//! stretch of any file's sound.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod cadence;
mod clip;
mod devices;
mod encode;
mod feed;
mod ffmpeg;
mod layout;
mod probe;
mod reading;
mod sound;
mod stills;
mod tape;
#[cfg(test)]
mod tests;
mod timecode_track;
mod tone;
mod video;

pub use clip::{Clip, Half, Pictures, is_video};
pub use devices::Device;
pub use encode::Encoder;
pub use feed::{Feed, Form, Origin};
pub use reading::view_in;
pub use sound::{Sound, recorded_span};
pub use stills::{frame_number, write_colour_png};
pub use tape::Tape;
