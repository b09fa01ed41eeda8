//! A [`Rig`] is a neutral head with named [`Muscle`]s.
//!
//! An [`Atlas`], the shapes' names and whatever is [`Declared`] in a rig's TOML give a [`Reading`]:
//! which shapes are muscles, in-betweens and correctives. The rig then gives every shape's weight,
//! and its derivative, for any activations. A [`Basis`] evaluates that quickly at chosen points, and
//! [`Anatomy`] says where the face is. A [`Puppet`] is the rig together with its file's own controls,
//! which is what an export animates.

mod anatomy;
mod atlas;
mod bake;
mod basis;
mod cluster;
mod controls;
mod declared;
mod fibres;
mod mark;
mod muscle;
mod names;
mod naming;
mod plan;
mod puppet;
mod restate;
mod rig;
mod seam;
mod sides;
mod spelling;
mod starter;
mod suggest;
#[cfg(test)]
mod tests;

pub use anatomy::{Anatomy, Region};
pub use atlas::{Atlas, BUILT_IN_ATLAS, Entry};
pub use basis::{BLOCK, Basis, Block, Lanes};
pub use cluster::Cluster;
pub use declared::Declared;
pub use fibres::{Bundle, Hold, Kind, Physique, Place};
pub use mark::Mark;
pub use muscle::{Muscle, Setting, Side, select};
pub use names::pieces as words_of;
pub use naming::name_muscles;
pub use puppet::Puppet;
pub use rig::{Factor, Mix, Reading, Rig, Role};
pub use seam::{Gap, Seam};
pub use starter::starter;
pub use suggest::eyeballs;
