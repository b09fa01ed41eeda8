//! Makes an actor's rig from footage alone.
//!
//! A [`Portrayer`] fits the built-in head to the marks of many frames, and to stereo where there is any. It then tracks
//! the takes with that rig, adapts the muscles to how this face moves, and colours the skin from the pictures.

mod colouring;
mod portrayal;
mod rehearsal;
mod warp;

pub use portrayal::{Portrayal, Portrayer};
