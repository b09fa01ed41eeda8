//! Measures, solves and assesses one take, from values to values.
//!
//! A [`Solver`] is an [`Actor`]'s rig under a [`Config`]. It turns a [`Capture`] into a [`Measurement`], which is points
//! on the rig's skin, and that into a [`Solution`]. A capture finds the face and becomes a [`Source`] of such points:
//! a [`Brief`] is footage of any number of cameras, [`Imported`] is markers, meshes or clouds, and [`Pinned`] is known
//! vertices. A long take's points go through a [`Spool`]. What each stage decides goes in the [`log`].
//! [`Causal`] does the same for frames as they arrive.

mod account;
mod actor;
mod causal;
mod checkpoint;
mod confidence;
mod config;
mod constraints;
mod convergence;
mod coverage;
mod filmed;
mod imported;
mod landmarks;
pub mod log;
mod measure;
mod misfit;
mod mishaps;
mod pinned;
mod points;
mod progress;
mod slate;
mod solution;
mod solver;
mod solving;
mod source;
mod spool;
mod still;
mod tongue;
mod tracking;
mod watch;

pub use actor::Actor;
pub use causal::{Causal, Footing, Sight};
pub use checkpoint::Checkpoint;
pub use confidence::{Confidence, runs, span, warning};
pub use config::{Config, Method};
pub use convergence::Convergence;
pub use filmed::{Brief, Filmed, Scout, Staged, check_neutral_frame, check_sitting, grey, straightened, stretches};
pub use imported::{BINDINGS_PICTURE, BINDINGS_VERSION, Imported, MARKERS, MarkerFigures, Recorded, Told};
pub use landmarks::{Landmarks, Table};
pub use measure::Measurement;
pub use misfit::Misfit;
pub use pinned::Pinned;
pub use points::{PointReader, PointWriter, ReadFrames};
pub use progress::{Progress, Watcher};
pub use slate::Slate;
pub use solution::Solution;
pub use solver::{Solver, Suppliers};
pub use solving::Assessment;
pub use source::{Capture, Memory, Part, Sink, Source};
pub use spool::{Points, Spill, Spool};
pub use tracking::{Bump, Guidance, Provenance, Tracking};
