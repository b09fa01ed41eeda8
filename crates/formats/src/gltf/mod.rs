//! glTF 2.0. A [`Document`] is a file in memory: it is read into a scene, or made from one, and
//! either kind can be given an animation.

mod accessor;
mod animate;
mod document;
mod meshopt;
mod motion;
mod read;
mod rig;
mod targets;
mod track;
mod vrm;
mod vrma;
mod write;

pub use document::Document;
pub use vrma::AvatarMotion;
pub use write::to_glb;

const MILLIMETRES_PER_METRE: f64 = 1000.0;

#[cfg(test)]
mod tests;
