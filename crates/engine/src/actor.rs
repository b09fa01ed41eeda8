use std::path::PathBuf;

use mimetic_core::{FileSpace, Result, Scene};
use mimetic_formats::gltf::{self, Document};
use mimetic_rig::{Anatomy, Atlas, Declared, Rig};

/// The rig that takes are solved on.
pub struct Actor {
    pub file: PathBuf,
    pub rig: Rig,
    pub space: FileSpace,
    pub atlas: Atlas,
    pub anatomy: Anatomy,
    /// Whether it is the built-in head, standing in for a rig that is yet to be made.
    pub is_stand_in: bool,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
    /// The parts and colours of a rig that was made from footage.
    pub likeness: Option<(Scene, Option<Document>)>,
}

impl Actor {
    /// `file` names it in messages.
    pub fn new(file: PathBuf, rig: Rig, atlas: Atlas) -> Self {
        let (space, anatomy) = (FileSpace::default(), Anatomy::new(&rig, &atlas));
        Self { file, space, rig, atlas, anatomy, is_stand_in: false, warnings: Vec::new(), likeness: None }
    }

    /// The copy that a result keeps. That of a rig made from footage serves as the rig does.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let Some((scene, original)) = &self.likeness else { return gltf::to_glb(&self.rig.mesh) };
        let scene = Scene { mesh: self.rig.mesh.clone(), space: FileSpace::default(), ..scene.clone() };
        Document::of_rig(&scene, original.as_ref())?.0.declaring(&Declared::text_for(&self.rig, &self.atlas)).into_glb()
    }
}
