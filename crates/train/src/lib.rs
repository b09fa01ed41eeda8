//! Training. [`train_prior`] fits a denoising autoencoder to recordings of activations, and reports
//! its error on held-back frames beside PCA's. [`train_fields`] teaches a model of flesh.

mod adam;
mod autoencoder;
mod conflict_free;
mod fields;

pub use autoencoder::{Trained, train_prior};
pub use fields::{Course, Lesson, train_fields};
