//! Training. [`train_prior`] fits a denoising autoencoder to recordings of activations, and reports
//! its error on held-back frames beside PCA's. [`train_fields`] teaches a model of flesh, and
//! [`train_network`] the network that goes from points to muscles.

mod adam;
mod autoencoder;
mod conflict_free;
mod fields;
mod muscles;

pub use autoencoder::{Trained, train_prior};
pub use fields::{Course, Lesson, train_fields};
pub use muscles::{Learned, Mock, Mocker, Recording, train_network};
