//! What a user's files say: sessions, takes, rigs, configurations and selects, read into values.
//!
//! [`find_takes()`] lists a session. A [`Take`] has a [`Setup`], which it inherits from its sessions, and opens as
//! something that the engine can measure. A [`MeshFile`] or a [`RigFile`] is a head in any format. A [`Selection`] finds
//! the [`Cut`]s that an edit uses. [`initialise()`] and a [`BoardShoot`] write a new shoot's first files.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod cache;
mod calibrate;
mod config;
mod cut;
mod fits;
mod init;
mod layers;
mod mesh_file;
mod models;
mod muscle_networks;
mod paths;
mod presets;
mod recipe;
mod rewrite;
mod rig_file;
mod selects;
mod session;
mod setup;
mod sources;
mod take;

pub use calibrate::{Board, BoardShoot, Survey};
pub use cut::{Cut, hull};
pub use fits::fitted;
pub use init::{Initialised, Starter, initialise};
pub use layers::Assignment;
pub use mesh_file::{MeshFile, find_head, sidecar, source_files};
pub use models::{SUPPLIERS, built_in_head, networks, on_fetching_models};
pub use muscle_networks::teach;
pub use paths::{SESSION_FILE, TAKE_FILE, absolute, is_loose, settings_file, shown, take_folder};
pub use presets::PRESETS;
pub use recipe::{RECIPES, Recipe};
pub use rewrite::{Rewrite, assigns};
pub use rig_file::{RigFile, actor_of_glb, load_actor, load_atlas, stand_in, standing_in};
pub use selects::{Findings, MOST_HANDLES, Matched, Selection, Source, file_name};
pub use session::{Inputs, Job, Session, find_takes};
pub use setup::{Overrides, SessionFile, Setup, millimetres, path_or_none};
pub use take::{MOST_FACES, Take};
