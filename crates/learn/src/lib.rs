//! Small learned models. A [`Network`] is a stack of dense layers with exact derivatives, a
//! [`Prior`] is one that knows plausible activations, and [`Pca`] is its linear yardstick.
//! A [`Perceptron`] is a larger and faster stack, with no derivatives by its inputs.
//! [`ElasticNet`] is sparse linear regression, [`k_means`] clusters, and [`sparse`] solves large
//! least-squares problems. A [`transformer`] gives fields on a shape. Models are stored as [`tensors`].

mod elastic_net;
mod k_means;
mod matrix;
mod network;
mod pca;
mod perceptron;
mod prior;
pub mod sparse;
mod tape;
pub mod tensors;
pub mod transformer;

pub use elastic_net::{ElasticNet, Linear, descend};
pub use k_means::k_means;
pub use matrix::{Matrix, product, transposed};
pub use network::{Layer, Network};
pub use pca::Pca;
pub use perceptron::Perceptron;
pub use prior::Prior;
