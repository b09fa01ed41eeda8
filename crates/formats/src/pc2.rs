//! The PC2 point cache: every vertex at every frame.

use std::io::{Result, Write};

use mimetic_core::Vec3;

pub fn write(
    out: &mut dyn Write,
    vertices: usize,
    first: usize,
    frames: impl ExactSizeIterator<Item = Vec<Vec3>>,
) -> Result<()> {
    const VERSION: i32 = 1;
    const FRAMES_PER_SAMPLE: f32 = 1.0;
    out.write_all(b"POINTCACHE2\0")?;
    let header = [
        VERSION.to_le_bytes(),
        (vertices as i32).to_le_bytes(),
        (first as f32).to_le_bytes(),
        FRAMES_PER_SAMPLE.to_le_bytes(),
        (frames.len() as i32).to_le_bytes(),
    ];
    out.write_all(header.as_flattened())?;
    for frame in frames {
        let bytes: Vec<[u8; 4]> = frame.iter().flatten().map(|value| value.to_le_bytes()).collect();
        out.write_all(bytes.as_flattened())?;
    }
    Ok(())
}
