//! What happens to curves between the solve and the export.
//!
//! [`Edits`] adjust the muscles' curves, and [`resample`] changes their rate. A [`Match`] then carries
//! them to another rig through the muscles that the two share, or a [`Map`] through an artist's
//! weights. [`learn`] fits a map to [`Examples`], which an artist matched or [`SameHead`] worked out.
//! A [`Fit`] needs neither names nor a map: it finds what a character's controls do, and solves for them.
//! An artist's [`Poses`] then correct those controls, as [`Lessons`].

mod avatar;
mod edits;
mod examples;
mod fit;
mod learn;
mod map;
mod matching;
mod poses;
mod resample;
mod response;
mod rests;
mod same_head;

pub use avatar::preset_curves;
pub use edits::{Edits, Ruler};
pub use examples::Examples;
pub use fit::{Fit, Named, Played, Settings, Use, gaze_by_atlas, neck_turns};
pub use learn::{Learned, Options, Score, learn};
pub use map::{Map, Mapped};
pub use matching::Match;
pub use poses::{Lessons, Place, Poses, TaughtPose, Values, unit_of};
pub use resample::{Timing, resample};
pub use rests::Rest;
pub use same_head::SameHead;
