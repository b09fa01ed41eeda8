//! PLY: meshes in, binary point clouds out.

use std::io::Write;
use std::path::Path;

use mimetic_core::{Error, IoContext, Result, Vec3};
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::DefaultElement;

use crate::polygons::Polygons;

pub(crate) fn read(path: &Path) -> Result<Polygons> {
    let broken = |why: &dyn std::fmt::Display| {
        Error::in_file(path, format!("not a whole PLY file: {why}")).remedy("export the mesh again")
    };
    let bytes = std::fs::read(path).reading(path)?;
    let file = Parser::<DefaultElement>::new().read_ply(&mut &bytes[..]).map_err(|error| broken(&error))?;
    let elements = |name: &str| file.payload.get(name).into_iter().flatten();
    let number =
        |element: &DefaultElement, key: &str| element.get(key)?.to_f32_lossy().filter(|number| number.is_finite());
    let position = |vertex| Some(Vec3::new(number(vertex, "x")?, number(vertex, "y")?, number(vertex, "z")?));
    let vertices: Vec<Vec3> =
        elements("vertex").map(position).collect::<Option<_>>().ok_or_else(|| broken(&"a vertex has no x, y and z"))?;
    let corners = |face: &DefaultElement| {
        let corners = face.get("vertex_indices").or(face.get("vertex_index"))?.to_u32_list()?;
        corners.iter().all(|&corner| (corner as usize) < vertices.len()).then_some(corners)
    };
    let faces = elements("face")
        .map(corners)
        .collect::<Option<_>>()
        .ok_or_else(|| broken(&"a face names a vertex that does not exist"))?;
    Ok(Polygons { vertices, faces, uvs: Vec::new() })
}

/// Writes points whose properties are all floats.
pub fn write<const N: usize>(out: &mut dyn Write, properties: [&str; N], points: &[[f32; N]]) -> std::io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment millimetres\nelement vertex {}", points.len())?;
    properties.iter().try_for_each(|name| writeln!(out, "property float {name}"))?;
    writeln!(out, "end_header")?;
    let bytes: Vec<[u8; 4]> = points.as_flattened().iter().map(|value| value.to_le_bytes()).collect();
    out.write_all(bytes.as_flattened())
}
