//! Tracking that a landmark network guides, for any number of cameras and any footage.
//!
//! [`bind`] fixes the network's points to a rig as its [`Marks`], and a [`Spotter`] finds them in each picture. A
//! [`Sitter`] learns from a [`Sitting`] of sampled frames where the face is at rest, and where each mark lies on this
//! actor. A [`Guide`] then fits the rig to any frame's marks, and the [`GuidedTracker`] refines that by patches.

mod bind;
mod bundle;
mod discord;
mod features;
mod guide;
mod marks;
mod portrait;
mod rays;
mod reference;
mod relief;
mod rest;
mod sitter;
mod sitting;
mod spotter;
#[cfg(test)]
mod tests;
mod tracker;
mod trail;

pub use bind::bind;
pub use discord::Discord;
pub use guide::Guide;
pub use marks::Marks;
pub use relief::measure_relief;
pub use sitter::Sitter;
pub use sitting::{Glimpse, Seated, Sitting};
pub use spotter::Spotter;
pub use tracker::GuidedTracker;
pub use trail::Trail;
