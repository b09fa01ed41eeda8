//! Takes and sessions, from files to files.
//!
//! [`find_takes`] turns the folders that a user names into [`Job`]s. A [`Solver`] holds the rig and
//! the [`Config`], and solves one job into a result folder: it reads the take's footage, streams
//! tracked points to disk, and solves the losses from there. [`Solved`] opens such a folder again
//! for [`export`].

mod atomic;
mod clouds;
mod confidence;
mod config;
mod constraints;
mod export;
mod fingerprint;
mod footage;
mod points;
mod prior;
mod reference;
mod result;
mod session;
mod solver;
mod take;
mod tracking;

pub use atomic::write_file;
pub use clouds::Clouds;
pub use config::{Config, PRESETS};
pub use export::{Format, Names, Space, export};
pub use prior::{Trained, train_prior};
pub use result::{REPORT, Solved};
pub use session::{Job, Session, find_takes};
pub use solver::{Actor, Progress, Solver, Summary};
