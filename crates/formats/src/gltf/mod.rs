//! glTF 2.0 meshes with morph targets, as `.glb` or `.gltf`.

mod accessor;
mod read;
mod write;

pub use read::read;
pub use write::to_glb;

pub const MILLIMETRES_PER_METRE: f32 = 1000.0;

#[cfg(test)]
mod tests;
