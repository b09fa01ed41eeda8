//! Makes rigs.
//!
//! A [`Head`] is a neutral mesh, understood: its landmarks, the edges of its lids and lips, and what each
//! piece is. The atlas's muscles are placed on it by [`place_muscles`], measured by a [`Gauge`], and simulated
//! by [`build()`]. [`transfer()`] and a [`Likeness`] carry another rig's shapes to it, once a [`Form`] has been
//! fitted by the solver's own losses. A [`Refiner`] adapts a rig to solved takes. A [`Face`] is a head that was found
//! on a whole character, and a [`Mask`] is an actor's muscles on some of its points.
#![cfg_attr(test, allow(clippy::disallowed_methods, reason = "tests write their own inputs"))]

mod align;
mod body;
mod build;
mod carry;
mod face;
mod fibres;
mod field;
mod form;
mod graph;
mod head;
mod lids;
mod likeness;
mod mask;
mod modes;
mod refine;
mod register;
pub mod rigid;
mod segment;
mod shut;
mod stock;
mod transfer;

pub use align::{Aligned, align};
pub use build::{Built, Material, build};
pub use face::Face;
pub use fibres::{Gauge, Placed, place_muscles};
pub use form::{Fitter, Form};
pub use head::{Head, LANDMARKS, Marks, Tissue};
pub use likeness::Likeness;
pub use mask::{Mask, Slit};
pub use modes::{Compressed, Kept, compress, learn_identities, sample_identity};
pub use refine::{Refined, Refiner, Rehearsal};
pub use segment::segment;
pub use shut::with_shutting_correctives;
pub use stock::{Stock, StockEye};
pub use transfer::{replace_shapes, shape_named, transfer};
