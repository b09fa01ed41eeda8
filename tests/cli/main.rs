//! End-to-end tests: the real binary, on takes rendered from the demo's head.
#![expect(clippy::disallowed_methods, reason = "tests write their own inputs")]

mod any_footage;
mod avatars;
mod batch;
mod blinks_and_teeth;
mod calibration;
mod characters;
mod constraints;
mod convergence;
#[cfg(unix)]
mod crashes;
mod custom_loss;
mod export;
#[cfg(unix)]
mod farm;
mod flesh;
mod footage;
mod gate;
mod imported;
mod init;
mod inspect;
mod joints;
mod keys;
mod layout;
mod library;
mod live;
mod logs;
mod loose;
mod marker_faults;
mod matching;
mod mishaps;
#[cfg(unix)]
mod models;
mod named_formats;
mod network;
mod packaging;
mod points;
mod poses;
mod prior;
mod released;
mod retarget;
mod review;
mod rig_fit;
mod rig_making;
mod rig_tools;
mod rough;
mod selects;
mod sessions;
mod shoot;
mod tongue;
mod trackers;
mod versions;
mod view;
mod walkthrough;
