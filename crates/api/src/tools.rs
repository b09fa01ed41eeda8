//! What the command's other verbs and messages are made of. None of it is public, and any release may change it.

pub use mimetic_authoring::{
    Fit, FleshHead, FleshTraining, Output, Trial, align, build, check_pictures, compress, draw_muscles, draw_shapes,
    fit_built_in, learn_identities, learn_same_head, muscle_table, refine, sample_identities, segment, sketch,
    train_network, train_prior, transfer, write_landmarks, write_neutral,
};
pub use mimetic_batch::{Batch, Checked, Ended, Event, Farm, FarmStatus, FarmTask, Submission, Task, TaskState};
pub use mimetic_core::{FileSpace, IoContext, Vec3, isolated, text};
pub use mimetic_detect::Models;
pub use mimetic_engine::Progress;
pub use mimetic_export::{
    Clouds, Demonstration, ExportOptions, ExportPlan, Exporter, Exporters, Fault, Format, LATEST_START, LONGEST_OFFSET,
    Ran, Screening, find_performances, forget_poses, gate, review, session_options,
};
pub use mimetic_files::{Edit, Gate};
pub use mimetic_flesh::{Fields, LOSSES, Model, Spectrum};
pub use mimetic_live::{Destination, Device, Event as LiveEvent, Live, Request as LiveRequest};
pub use mimetic_retarget::{Examples, Fit as CharacterFit, Learned, Map, Options, Poses, learn};
pub use mimetic_rig::{Anatomy, Atlas, BUILT_IN_ATLAS, Factor, Kind, Muscle, Puppet, Rig as MuscleRig, Role};
pub use mimetic_rigging::Kept;
pub use mimetic_sample::{Mount, Person, Room, SECONDS, Studio, character as character_head};
pub use mimetic_shoot::{
    Board, BoardShoot, Findings, Initialised, MOST_FACES, MOST_HANDLES, MeshFile, Overrides, PRESETS, RECIPES, Recipe,
    Rewrite, RigFile, Starter, Survey, built_in_head, fitted, initialise, load_actor, load_atlas, millimetres,
    on_fetching_models,
};
pub use mimetic_solve::describe;
pub use mimetic_store::{
    Comparison, REPORT, Solved, Standing, Summary, failed_takes, find_version, is_result, list_versions, refresh_index,
    restore_version, set_locked, write_index,
};
pub use mimetic_train::{Course, Lesson};
pub use mimetic_view::{Monitor, Viewer};
