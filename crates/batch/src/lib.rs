//! Sessions and farms.
//!
//! A [`Request`] names takes. Its [`Batch`] knows each one's rig and configuration, and how its stored result stands. It
//! checks them, solves them into folders or into memory, or hands them to a [`Farm`].
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod again;
mod casting;
mod check;
mod farm;
mod fingerprint;
mod group;
mod plan;
mod run;
mod solver;
mod waiting;

pub use check::Checked;
pub use farm::{Farm, FarmStatus, FarmTask, Submission, TaskState};
pub use fingerprint::rig_stamp;
pub use plan::{Batch, Request, Task};
pub use run::{Ended, Event};
