//! Finds activations and head pose by minimising a weighted sum of losses.
//!
//! A [`Loss`] writes residuals and their derivatives into [`Residuals`], which applies the weight,
//! the robust [`Kernel`] and the chain rule through the rig. The [`Registry`] lists each
//! [`LossType`], and turns a `[[loss]]` table into a [`LossSpec`]; specs make an [`Objective`].
//! A [`Problem`] is that objective on a [`Model`] over some frames, and [`solve_take`] covers a take
//! of any length with overlapping problems. A [`Summary`] says why each one stopped. A [`network`] is the
//! other way to solve a take.

mod bounded;
mod chain;
mod check;
mod constraint;
mod envelope;
mod kernel;
mod leeway;
mod loss;
mod loss_type;
pub mod losses;
mod model;
pub mod network;
mod normal;
mod objective;
mod optimiser;
mod problem;
mod registry;
mod residuals;
mod rule;
mod spec;
mod subject;
mod summary;
#[cfg(test)]
mod tests;
mod windows;

pub use check::check_derivatives;
pub use constraint::constrain;
pub use kernel::Kernel;
pub use loss::{Frame, Loss, Setup};
pub use loss_type::LossType;
pub use model::Model;
pub use objective::Objective;
pub use optimiser::Solution;
pub use problem::Problem;
pub use registry::Registry;
pub use residuals::{Residuals, Variable};
pub use rule::{Closer, Constraint, Rule};
pub use spec::{LossSpec, describe};
pub use subject::{Hints, Subject};
pub use summary::{Summary, Termination};
pub use windows::{Measured, SolvedFrame, Window, mean_miss, misses, misses_at, solve_frame, solve_take};
