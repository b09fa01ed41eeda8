use std::path::Path;

use mimetic_core::{Error, Result, Vec3, text};
use mimetic_formats::{curves, pc2};

use crate::result::{FILES, Solved};
use crate::write_file;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Csv,
    Pc2,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = format!(".{}", path.extension().unwrap_or_default().to_string_lossy());
        let index =
            text::choose("export format", &extension, &[".csv", ".pc2"]).map_err(|error| error.at(path.display()))?;
        Ok([Self::Csv, Self::Pc2][index])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Names {
    Muscles,
    Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Head,
    Capture,
}

pub fn export(solved: &Solved, path: &Path, format: Format, names: Names, space: Space) -> Result<()> {
    let is_target = |name: &&str| {
        path.canonicalize().is_ok_and(|real| solved.folder.join(name).canonicalize().is_ok_and(|own| own == real))
    };
    if FILES.iter().any(is_target) {
        return Err(Error::in_file(path, "this file is part of the result").remedy("export to another name"));
    }
    let (manifest, activations) = (&solved.manifest, solved.activations()?);
    match format {
        Format::Csv => {
            let sources = manifest.reading.muscles.iter().map(|muscle| muscle.source.as_str());
            let columns = if names == Names::Source { sources.collect() } else { solved.muscle_names() };
            write_file(path, |out| curves::write(out, &manifest.tracking.clock, &columns, activations.iter()))
        }
        Format::Pc2 => {
            let (rig, poses) = (solved.rig()?, solved.poses()?);
            let frames = activations.iter().zip(&poses).map(|(activations, pose)| {
                let placed = |vertex: Vec3| match space {
                    Space::Head => vertex / mimetic_formats::gltf::MILLIMETRES_PER_METRE,
                    Space::Capture => (pose.rotation * vertex.cast() + pose.translation.vector).cast(),
                };
                rig.posed(activations).into_iter().map(placed).collect()
            });
            write_file(path, |out| pc2::write(out, rig.mesh.vertices.len(), frames))
        }
    }
}
