//! End-to-end tests: the real binary, on takes rendered from the demo's head.

mod batch;
mod constraints;
mod custom_loss;
mod demo;
mod export;
mod footage;
mod inspect;
mod points;
mod prior;
mod retarget;
mod review;
mod rig_fit;
mod rig_making;
mod rig_tools;
mod rough;
mod shoot;
