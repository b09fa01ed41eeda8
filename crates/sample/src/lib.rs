//! The demo's capture, made entirely by code.
//!
//! [`head`] sculpts a head with its shapes, [`performance`] says what it does at each moment, and
//! a [`Studio`] renders that through a pair of helmet cameras and writes an ordinary take.

mod complexion;
mod expressions;
mod head;
mod performance;
mod sculpt;
mod studio;

pub use head::{Head, head};
pub use performance::{SECONDS, performance};
pub use studio::{Mount, Studio};
