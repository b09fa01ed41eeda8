//! Footage in and out.
//!
//! A [`Clip`] is one camera's recording: a video, read through ffmpeg, or a folder of numbered
//! stills. It is counted in frame periods, so a dropped frame leaves a gap and shifts nothing.
//! An [`Encoder`] writes video.

mod clip;
mod encode;
mod ffmpeg;
mod stills;
mod video;

pub use clip::{Clip, Pictures};
pub use encode::{Encoder, Sound};
pub use stills::{write_colour_png, write_png};
