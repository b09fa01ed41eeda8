//! PLY: meshes and clouds in, binary point clouds out.

use std::io::Write;
use std::path::Path;

use mimetic_core::{Error, IoContext, Result, Vec3};
use serde::Deserialize;
use serde_ply::PlyReader;

use crate::limits;
use crate::polygons::Polygons;

#[derive(Deserialize)]
struct Vertex {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Deserialize)]
struct Face {
    #[serde(alias = "vertex_index")]
    vertex_indices: Vec<u32>,
}

#[derive(Deserialize)]
struct Other {}

/// Scanners write NaN where they saw nothing, and that is kept.
pub(crate) fn read(path: &Path) -> Result<Polygons> {
    let broken = |why: &dyn std::fmt::Display| {
        Error::in_file(path, format!("not a whole PLY file: {why}")).remedy("export the mesh again")
    };
    let mut bytes = std::fs::read(path).reading(path)?;
    // The reader needs a last line to end.
    bytes.extend(bytes.is_ascii().then_some(b'\n'));
    let mut reader = PlyReader::from_reader(&bytes[..]).map_err(|why| broken(&why))?;
    let mut mesh = Polygons::default();
    while let Some(element) = reader.current_element().cloned() {
        if element.count.saturating_mul(element.properties.len().max(1)) > bytes.len() {
            return Err(broken(&format!(
                "its header promises {} of `{}`, in {} bytes",
                element.count,
                element.name,
                bytes.len()
            )));
        }
        match element.name.as_str() {
            "vertex" => {
                limits::POINTS.check(element.count).map_err(|error| error.at(path.display()))?;
                let vertices = reader.next_element::<Vec<Vertex>>();
                vertices.map(|all| mesh.vertices = all.iter().map(|at| Vec3::new(at.x, at.y, at.z)).collect())
            }
            "face" if element.count > 0 => reader
                .next_element::<Vec<Face>>()
                .map(|all| mesh.faces = all.into_iter().map(|face| face.vertex_indices).collect()),
            _ => reader.next_element::<Vec<Other>>().map(drop),
        }
        .map_err(|why| broken(&why))?;
    }
    if mesh.faces.iter().flatten().any(|&corner| corner as usize >= mesh.vertices.len()) {
        return Err(broken(&"a face names a vertex that does not exist"));
    }
    Ok(mesh)
}

/// Writes points whose properties are all floats.
pub fn write<const N: usize>(out: &mut dyn Write, properties: [&str; N], points: &[[f32; N]]) -> std::io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment millimetres\nelement vertex {}", points.len())?;
    properties.iter().try_for_each(|name| writeln!(out, "property float {name}"))?;
    writeln!(out, "end_header")?;
    let bytes: Vec<[u8; 4]> = points.as_flattened().iter().map(|value| value.to_le_bytes()).collect();
    out.write_all(bytes.as_flattened())
}
