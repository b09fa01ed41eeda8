//! A mesh file, read as a rig.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, ErrorKind, Result};
use mimetic_engine::Actor;
use mimetic_files::Naming;
use mimetic_formats::gltf::Document;
use mimetic_rig::{Anatomy, Atlas, Puppet, starter};
use mimetic_rigging::{Head, Stock};

use crate::mesh_file::{MeshFile, find_head, sidecar};
use crate::models::built_in_head;

/// The built-in atlas, unless a file is given.
pub fn load_atlas(file: Option<&Path>) -> Result<Atlas> {
    file.map_or_else(|| Ok(Atlas::built_in()), Atlas::read)
}

pub struct RigFile {
    /// The mesh file, or the folder of shapes.
    pub path: PathBuf,
    pub declared_in: Option<PathBuf>,
    pub puppet: Puppet,
    pub anatomy: Anatomy,
    /// A glTF file as it was, so that an export keeps all that it holds.
    pub original: Option<Document>,
}

impl RigFile {
    /// `millimetres`, in one of the file's units, overrides what the file and its TOML say.
    pub fn open(given: &Path, atlas: &Atlas, millimetres: Option<f64>) -> Result<Self> {
        let file = Self::character(given, atlas, millimetres)?;
        file.puppet.check_moves().map_err(|error| error.at(file.path.display()).of_kind(ErrorKind::Rig))?;
        Ok(file)
    }

    /// The same, though it may have only joints that nothing declares.
    pub fn character(given: &Path, atlas: &Atlas, millimetres: Option<f64>) -> Result<Self> {
        let file = MeshFile::open(given, millimetres);
        file.and_then(|file| Self::new(file, atlas)).map_err(|error| error.of_kind(ErrorKind::Rig))
    }

    fn new(MeshFile { path, declared_in, declared, scene, original, .. }: MeshFile, atlas: &Atlas) -> Result<Self> {
        let puppet = Puppet::character(scene, &declared, atlas).map_err(|error| error.at(path.display()))?;
        Ok(Self { anatomy: Anatomy::new(&puppet.rig, atlas), path, declared_in, puppet, original })
    }

    fn into_actor(self, atlas: Atlas) -> Actor {
        let Self { path, puppet, anatomy, original, .. } = self;
        let (warnings, Puppet { rig, scene, .. }) = (puppet.side_notes(), puppet);
        let (space, likeness) = (scene.space, (!rig.reading.marks.is_empty()).then_some((scene, original)));
        Actor { file: path, space, rig, atlas, anatomy, is_stand_in: false, warnings, likeness }
    }

    /// Understands the neutral as a head. `flag` is how the user gives its `landmarks`.
    pub fn head(&self, landmarks: Option<&Path>, flag: &str) -> Result<Head> {
        let (rig, space) = (&self.puppet.rig, self.puppet.scene.space);
        find_head(&rig.mesh, space, landmarks, &rig.reading.landmarks)
            .map_err(|error| error.reworded("--landmarks", flag).at(self.path.display()))
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.declared_in.as_deref().into_iter().chain([self.path.as_path()])
    }

    /// The place and the text of a first TOML for the rig, by default where it is found by itself.
    pub fn starter(&self, output: Option<&Path>, atlas: &Atlas) -> Result<(PathBuf, String)> {
        let output = output.map_or_else(|| sidecar(&self.path), Path::to_owned);
        if output.exists() {
            return Err(Error::in_file(&output, "this exists, and may hold an artist's work")
                .remedy("give --starter another file"));
        }
        if let Some(toml) = &self.declared_in {
            return Err(Error::in_file(toml, "the rig has a TOML already")
                .remedy("edit that one, or move it away to start again"));
        }
        let [rig, toml] = [&self.path, &output].map(|path| mimetic_files::resolved(path));
        let (rig, toml) = (rig?, toml?);
        let relative = toml.parent().and_then(|folder| pathdiff::diff_paths(&rig, folder)).unwrap_or(rig);
        let relative = if relative.as_os_str().is_empty() { Path::new(".") } else { &relative };
        let text = starter(&self.puppet, &self.anatomy, atlas, &Naming::HERE.slashed(relative));
        Ok((output, text))
    }
}

/// The rig that takes are solved on.
pub fn load_actor(file: &Path, atlas: Option<&Path>, millimetres: Option<f64>) -> Result<Actor> {
    let atlas = load_atlas(atlas)?;
    Ok(RigFile::open(file, &atlas, millimetres)?.into_actor(atlas))
}

/// The same, from the bytes of a `.glb` that was never written. `name` stands for it in messages.
pub fn actor_of_glb(bytes: &[u8], name: &Path, atlas: Option<&Path>) -> Result<Actor> {
    let atlas = load_atlas(atlas)?;
    Ok(RigFile::new(MeshFile::of_glb(bytes, name)?, &atlas)?.into_actor(atlas))
}

/// The built-in head, in place of a rig that is yet to be made.
pub fn stand_in(atlas: Option<&Path>) -> Result<Actor> {
    let atlas = load_atlas(atlas)?;
    Ok(standing_in(&built_in_head(&atlas)?, atlas))
}

/// The same, of one that is loaded.
pub fn standing_in(stock: &Stock, atlas: Atlas) -> Actor {
    Actor { is_stand_in: true, ..Actor::new("the built-in head".into(), stock.rig.clone(), atlas) }
}
