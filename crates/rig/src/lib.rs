//! A [`Rig`] is a neutral head with named [`Muscle`]s.
//!
//! An [`Atlas`] and the shapes' names give a [`Reading`]: which shapes are muscles, in-betweens and
//! correctives. The rig then gives every shape's weight, and its derivative, for any activations.
//! A [`Basis`] evaluates that quickly at chosen points, and [`Anatomy`] says where the face is.

mod anatomy;
mod atlas;
mod basis;
mod names;
mod reading;
mod rig;
mod seam;

pub use anatomy::{Anatomy, Region};
pub use atlas::{Atlas, BUILT_IN_ATLAS};
pub use basis::{BLOCK, Basis, Block, Lanes};
pub use reading::{Factor, Muscle, Reading, Role, Side};
pub use rig::{Mix, Rig};
pub use seam::{Gap, Seam};
