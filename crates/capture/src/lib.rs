//! Frames of 1 to 16 cameras, in step.
//!
//! A [`Filming`] says which [`Recording`] each camera made, and where their calibration is. It opens as [`Footage`]:
//! a camera for each view, and that view's picture of any frame. [`Overlap`] alone puts recordings in step.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod filming;
mod footage;
mod motion;
mod sync;
#[cfg(test)]
mod tests;
mod views;

pub use filming::{Filming, Recording};
pub use footage::{Colours, Footage, bits_per_pixel, cut_short};
pub use sync::{Overlap, Placing, share_rate};
pub use views::guessed_camera;

pub const MOST_CAMERAS: usize = 16;
