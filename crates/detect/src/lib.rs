//! Finds faces and their landmarks, with MediaPipe's networks run in process.
//!
//! [`Models`] installs the networks and the built-in head from their makers' packages. [`Networks`]
//! finds each [`Face`] in a picture, and follows it into the next. [`topology`] names a face's points.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod crop;
mod detector;
mod face;
mod mesh;
mod models;
mod network;
mod search;
#[cfg(test)]
mod tests;
pub mod topology;

pub use face::{Face, POINTS};
pub use models::Models;
pub use network::Network;
pub use search::Networks;
