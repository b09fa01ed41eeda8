//! Where a new rig or mesh goes.

use std::path::Path;

use mimetic_core::{Error, MorphMesh, Result, Scene, text};
use mimetic_files::Gate;
use mimetic_formats::{gltf::Document, obj};
use mimetic_rig::{Atlas, Declared, Rig};
use mimetic_shoot::sidecar;

#[derive(Debug, Clone, Copy)]
pub struct Output<'a> {
    pub path: &'a Path,
    pub gate: &'a Gate,
}

impl Output<'_> {
    /// Refuses, before any work is done, a file that could not or should not be written.
    pub fn check(&self, endings: &[&str], inputs: &[&Path]) -> Result<()> {
        if !endings.contains(&text::extension(self.path).as_str()) {
            return Err(Error::in_file(self.path, "this cannot be written in that format")
                .remedy(format!("end its name with .{}", endings.join(" or ."))));
        }
        self.gate.clone().reading(inputs).check([self.path])
    }

    /// `like` gives the meshes, UVs, materials and skeleton. Gives what the user should know.
    pub(super) fn write_mesh(
        &self,
        mesh: &MorphMesh,
        declared: Option<(&Rig, &Atlas)>,
        like: &Scene,
        original: Option<&Document>,
    ) -> Result<Vec<String>> {
        // A skeleton would no longer lie where it belongs in a mesh of another form.
        let is_unmoved = mesh.vertices == like.mesh.vertices;
        let scene = Scene {
            mesh: mesh.clone(),
            joints: if is_unmoved { like.joints.clone() } else { Vec::new() },
            ..like.clone()
        };
        if text::extension(self.path) == "obj" {
            self.gate.write(self.path, |out| obj::write(out, &scene))?;
            return Ok(Vec::from_iter(
                (!mesh.shapes.is_empty()).then(|| ".obj holds the neutral alone; .glb keeps the shapes".to_owned()),
            ));
        }
        let made = match original.filter(|_| is_unmoved) {
            Some(original) => {
                original.reshaped(&scene).map(|document| (document, Vec::from_iter(0..mesh.vertices.len() as u32)))
            }
            None => Document::of_rig(&scene, original),
        };
        let (document, places) = made.map_err(|error| error.at(self.path.display()))?;
        let declared = declared.map_or(String::new(), |(rig, atlas)| {
            let mut rig = rig.clone();
            rig.reading.landmarks.iter_mut().for_each(|vertex| *vertex = places[*vertex as usize]);
            Declared::text_for(&rig, atlas)
        });
        let bytes = document.declaring(&declared).into_glb().map_err(|error| error.at(self.path.display()))?;
        self.gate.write(self.path, |out| out.write_all(&bytes))?;
        let toml = sidecar(self.path);
        let notes = [
            (like.has_skeleton() && !is_unmoved)
                .then(|| "the skeleton is left out, since the mesh has another form".to_owned()),
            toml.exists().then(|| format!("{} was there already, and will be read with this rig", toml.display())),
        ];
        Ok(notes.into_iter().flatten().collect())
    }

    pub fn write_rig(
        &self,
        rig: &Rig,
        atlas: &Atlas,
        like: &Scene,
        original: Option<&Document>,
    ) -> Result<Vec<String>> {
        let still: Vec<&str> =
            rig.primaries().filter(|(_, shape)| shape.peak() < 0.05).map(|(_, shape)| shape.name.as_str()).collect();
        let notes = self.write_mesh(&rig.mesh, Some((rig, atlas)), like, original)?;
        Ok(notes
            .into_iter()
            .chain((!still.is_empty()).then(|| format!("these shapes move nothing on this head: {}", still.join(", "))))
            .collect())
    }
}

pub fn write_neutral(path: &Path, mesh: &MorphMesh) -> Result<()> {
    Output { path, gate: &Gate::default() }.write_mesh(mesh, None, &mesh.clone().into(), None).map(drop)
}
