//! Flesh that lags and settles.
//!
//! A [`Layer`] of [`Tissue`] lies under a [`Face`]. A [`Model`], trained on [`Specimen`]s by an [`Objective`],
//! gives it [`Fields`] of skinning weights. [`Flesh`] steps in the motions that those allow, driven by a
//! [`Drive`], and leaves as shapes with curves.

mod chart;
mod complement;
mod elasticity;
mod elements;
mod fields;
mod layer;
mod losses;
mod measure;
mod model;
mod quadrature;
mod simulate;
mod stepper;
mod subspace;
#[cfg(test)]
mod tests;
mod tissue;

pub use fields::{Fields, Spectrum};
pub use layer::{Face, Layer};
pub use losses::{LOSSES, Objective};
pub use measure::Comparison;
pub use model::{Model, Specimen};
pub use simulate::{Drive, Flesh, Wobble};
pub use tissue::{DEFAULT_TISSUE, Tissue};
