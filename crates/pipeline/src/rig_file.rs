//! Opens a rig in any format, with the TOML that goes with it.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, FileSpace, IoContext, Result, text};
use mimetic_formats::{fbx, gltf::Document, shapes};
use mimetic_rig::{Anatomy, Atlas, Declared, Puppet, Rig, starter};

use crate::write_file;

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
    pub(crate) original: Option<Document>,
}

impl RigFile {
    /// `millimetres`, in one of the file's units, overrides what the file and its TOML say.
    pub fn open(given: &Path, atlas: &Atlas, millimetres: Option<f64>) -> Result<Self> {
        given.metadata().reading(given)?;
        let is_toml = text::extension(given) == "toml" && !given.is_dir();
        let declared_in =
            if is_toml { Some(given.to_owned()) } else { Some(sidecar(given)).filter(|toml| toml.exists()) };
        let declared = declared_in.as_deref().map_or_else(|| Ok(Declared::default()), Declared::read)?;
        let path = match &declared.rig {
            _ if !is_toml => given.to_owned(),
            Some(path) => path.clone(),
            None => {
                return Err(Error::in_file(given, "it does not name its mesh")
                    .remedy("add a line such as rig = \"actor.fbx\" at the top"));
            }
        };
        let read = || {
            let extension = text::extension(&path);
            let (mut scene, original) = match extension.as_str() {
                _ if path.is_dir() || shapes::EXTENSIONS.contains(&extension.as_str()) => {
                    (shapes::read(&path, &|shape| !declared.leaves_out(shape))?, None)
                }
                "fbx" => (fbx::read_scene(&path)?, None),
                "glb" | "gltf" | "vrm" => {
                    Document::read(&path).and_then(|document| Ok((document.scene()?, Some(document))))?
                }
                _ => {
                    return Err(Error::new("this is no kind of rig that Mimetic reads")
                        .remedy("give .glb, .gltf or .fbx, a folder of .obj or .ply shapes, or a rig's .toml"));
                }
            };
            let (stated, space) = (scene.space, declared.space(scene.space));
            scene.reinterpret(FileSpace { millimetres: millimetres.unwrap_or(space.millimetres), ..space });
            let original = original.filter(|_| scene.space == stated);
            Ok((Puppet::new(scene, &declared, atlas)?, original))
        };
        let (puppet, original) = read().map_err(|error| error.at(path.display()))?;
        Ok(Self { anatomy: Anatomy::new(&puppet.rig, atlas), path, declared_in, puppet, original })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.declared_in.as_deref().into_iter().chain([self.path.as_path()])
    }

    /// Writes a first TOML for the rig, by default where it is found by itself, and says where.
    pub fn write_starter(&self, output: Option<&Path>, atlas: &Atlas) -> Result<PathBuf> {
        let output = output.map_or_else(|| sidecar(&self.path), Path::to_owned);
        if output.exists() {
            return Err(Error::in_file(&output, "this exists, and may hold an artist's work")
                .remedy("give --starter another file"));
        }
        if let Some(toml) = &self.declared_in {
            return Err(Error::in_file(toml, "the rig has a TOML already")
                .remedy("edit that one, or move it away to start again"));
        }
        let [rig, toml] = [&self.path, &output].map(|path| crate::session::resolved(path));
        let (rig, toml) = (rig?, toml?);
        let relative = toml.parent().and_then(|folder| pathdiff::diff_paths(&rig, folder)).unwrap_or(rig);
        let relative = if relative.as_os_str().is_empty() { Path::new(".") } else { &relative };
        let text = starter(&self.puppet, &self.anatomy, atlas, &relative.to_string_lossy());
        write_file(&output, |out| out.write_all(text.as_bytes()))?;
        Ok(output)
    }
}

fn sidecar(rig: &Path) -> PathBuf {
    if rig.is_dir() { rig.join("rig.toml") } else { rig.with_extension("rig.toml") }
}

/// The rig that takes are solved on.
pub struct Actor {
    pub file: PathBuf,
    pub rig: Rig,
    pub space: FileSpace,
    pub atlas: Atlas,
    pub anatomy: Anatomy,
}

impl Actor {
    pub fn load(file: &Path, atlas: Option<&Path>, millimetres: Option<f64>) -> Result<Self> {
        let atlas = load_atlas(atlas)?;
        let RigFile { path, puppet, anatomy, .. } = RigFile::open(file, &atlas, millimetres)?;
        Ok(Self { file: path, space: puppet.scene.space, rig: puppet.rig, atlas, anatomy })
    }
}
