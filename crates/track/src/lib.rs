//! Tracks skin points without drift, by matching every frame against one fixed reference.
//!
//! A [`Skin`] is the part of a rig that cameras can see, with anchors spread over it. A
//! [`Reference`] finds the head in one stereo frame and keeps its appearance. For each later frame
//! the [`Tracker`] predicts the face, redraws the reference on it, matches small patches in both
//! views, triangulates them, fits the rig, and repeats. Its [`Settings`] are its own: no `[[loss]]`
//! changes what it measures. Where a take has no neutral frame, an [`Audition`] picks the reference.
//! A [`Survey`] measures a face that has no rig yet. Other systems' points need no pictures: [`markers`] are bound to
//! the skin, and a [`ScanTracker`] lays it on raw [`Cloud`]s.
//!
//! Every stage takes its thresholds from the [`Options`] that the skin was made with.

mod anchors;
mod audition;
mod blink;
mod borrow;
mod cloud;
mod complete;
mod depth;
mod exposure;
mod eyeball;
mod eyes;
mod fit;
mod guided;
mod locate;
pub mod markers;
mod matching;
mod misfit;
pub mod options;
mod outline;
mod patch;
mod placing;
mod pyramid;
mod redraw;
mod reference;
mod register;
mod relief;
mod repose;
mod scan;
#[cfg(test)]
mod scene;
mod settings;
mod shape;
mod skin;
mod slack;
mod stage;
mod stereo;
mod survey;
mod teeth;
#[cfg(test)]
mod tests;
mod texture;
mod tongue;
mod tracked;
mod tracker;
mod triangulate;
mod turn;
mod views;

pub use audition::Audition;
pub use cloud::Cloud;
pub use guided::{
    Discord, Glimpse, Guide, GuidedTracker, Marks, Seated, Sitter, Sitting, Spotter, Trail, bind, measure_relief,
};
pub use options::Options;
pub use pyramid::Pyramid;
pub use reference::Reference;
pub use relief::Relief;
pub use scan::ScanTracker;
pub use settings::Settings;
pub use skin::{Cover, Skin};
pub use survey::Survey;
pub use teeth::Bite;
pub use tracked::{Pictures, Status, Tracked};
pub use tracker::{Memory, Tracker};
pub use turn::{Turn, turned};

/// Rises whenever the same footage would give other points, so that stored ones are not reused.
pub const REVISION: u32 = 9;
