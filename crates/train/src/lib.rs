//! Training. [`train_prior`] fits a denoising autoencoder to recordings of activations, and reports
//! its error on held-back frames beside PCA's.

mod adam;
mod autoencoder;

pub use autoencoder::{Trained, train_prior};
