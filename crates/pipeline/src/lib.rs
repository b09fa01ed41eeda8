//! Takes and sessions, from files to files.
//!
//! [`find_takes`] turns the folders that a user names into [`Job`]s. A [`Solver`] holds the rig and
//! the [`Config`], and solves one job into a result folder: it reads the take's footage, streams
//! tracked points to disk, and solves the losses from there. [`Solved`] opens such a folder again
//! for an [`Exporter`] or a [`review()`]. A [`MeshFile`] becomes a rig through [`build()`], [`transfer()`] or a [`Fit`].

mod atomic;
mod clouds;
mod confidence;
mod config;
mod constraints;
mod coverage;
mod export;
mod fingerprint;
mod footage;
mod index;
mod landmarks;
mod layers;
mod mesh_file;
mod points;
mod prior;
mod reference;
mod result;
mod review;
mod rig_file;
mod rigs;
mod same_head;
mod session;
mod solver;
mod take;
mod tracking;

pub use atomic::write_file;
pub use clouds::Clouds;
pub use config::{Config, PRESETS};
pub use export::{
    ExportJob, ExportOptions, Exporter, Fault, Foreign, Format, Names, Performance, Space, check_writable,
    find_performances, plan_export,
};
pub use index::{failed_takes, refresh_index, write_index};
pub use mesh_file::MeshFile;
pub use mimetic_rigging::Kept;
pub use prior::{Trained, train_prior};
pub use result::{REPORT, Solved};
pub use review::review;
pub use rig_file::{Actor, RigFile, load_atlas};
pub use rigs::{
    Fit, Fitted, Output, RECIPES, Recipe, align, build, compress, draw_muscles, draw_shapes, learn_identities, refine,
    sample_identities, segment, transfer, write_landmarks, write_neutral,
};
pub use same_head::{Trial, learn_same_head, muscle_table};
pub use session::{Job, Session, find_takes};
pub use solver::{Progress, Solver, Summary};
