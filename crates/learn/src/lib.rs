//! Small learned models. A [`Network`] is a stack of dense layers with exact derivatives, a
//! [`Prior`] is one that knows plausible activations, and [`Pca`] is its linear yardstick.

mod network;
mod pca;
mod prior;

pub use network::{Layer, Network};
pub use pca::Pca;
pub use prior::Prior;
