//! Mimetic's public library. Depend on the `mimetic` crate, which exports all of it.
#![warn(missing_docs)]

mod config;
mod curves;
mod export;
mod points;
mod progress;
mod rig;
mod solved;
mod solver;
mod take;
#[doc(hidden)]
pub mod tools;

pub use config::Config;
pub use curves::Curves;
pub use export::{Export, Exported};
pub use mimetic_core::{Error, ErrorKind, Rate, Result, Timecode, Verdict};
pub use mimetic_engine::Convergence;
pub use mimetic_export::{Keys, MatchBy, Names, Space};
pub use mimetic_shoot::Selection;
pub use mimetic_solve::{Frame, Loss, LossType, Registry, Residuals, Setup, Termination, Variable, check_derivatives};
pub use points::Points;
pub use progress::{OnProgress, Progress};
pub use rig::Rig;
pub use solved::{Solved, TrackedPoint};
pub use solver::{Session, Solver};
pub use take::Take;
