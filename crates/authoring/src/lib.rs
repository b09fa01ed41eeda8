//! Makes rigs, maps, networks, priors and flesh, from files to files.
//!
//! [`make_rig()`] makes an actor's rig from footage alone. A mesh becomes a rig through [`build()`], [`transfer()`] or a
//! [`Fit`], and [`refine()`] adapts one to its solves. [`train_network()`], [`train_prior()`] and [`FleshTraining`]
//! train the networks.

mod flesh;
mod network;
mod portrayal;
mod prior;
mod rigs;
mod same_head;
mod solves;

pub use flesh::{FleshHead, FleshTraining};
pub use network::train_network;
pub use portrayal::sketch;
pub use prior::train_prior;
pub use rigs::{
    Fit, Output, align, build, check_pictures, compress, draw_muscles, draw_shapes, fit_built_in, learn_identities,
    make_rig, refine, sample_identities, segment, transfer, write_landmarks, write_neutral,
};
pub use same_head::{Trial, learn_same_head, muscle_table};
