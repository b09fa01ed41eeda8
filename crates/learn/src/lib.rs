//! Small learned models. A [`Network`] is a stack of dense layers with exact derivatives, a
//! [`Prior`] is one that knows plausible activations, and [`Pca`] is its linear yardstick.
//! [`ElasticNet`] is sparse linear regression.

mod elastic_net;
mod network;
mod pca;
mod prior;

pub use elastic_net::{ElasticNet, Linear, descend};
pub use network::{Layer, Network};
pub use pca::Pca;
pub use prior::Prior;
