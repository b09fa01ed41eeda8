//! Binary PLY point clouds.

use std::io::{Result, Write};

/// Writes points whose properties are all floats.
pub fn write<const N: usize>(out: &mut dyn Write, properties: [&str; N], points: &[[f32; N]]) -> Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment millimetres\nelement vertex {}", points.len())?;
    properties.iter().try_for_each(|name| writeln!(out, "property float {name}"))?;
    writeln!(out, "end_header")?;
    let bytes: Vec<[u8; 4]> = points.as_flattened().iter().map(|value| value.to_le_bytes()).collect();
    out.write_all(bytes.as_flattened())
}
