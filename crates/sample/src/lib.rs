//! The demo's capture, made entirely by code.
//!
//! [`head`] sculpts a head, [`performance`] says what it does at each moment, and a [`Studio`] renders
//! that through a pair of helmet cameras and writes an ordinary take. [`character`] is another head to
//! play it on. The demo simulates its own rig; the head's sculpted shapes are a quick one for tests.

mod character;
mod complexion;
mod expressions;
mod head;
mod inside;
mod performance;
mod sculpt;
mod studio;

pub use character::character;
pub use head::{Head, head};
pub use performance::{SECONDS, performance};
pub use studio::{Mount, Studio};
