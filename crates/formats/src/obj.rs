//! Wavefront OBJ. The crates for it renumber vertices, which breaks a rig.

use std::path::Path;

use mimetic_core::{Error, Result, Scene, text};

use crate::polygons::Polygons;

fn numbers<'a, const N: usize>(mut words: impl Iterator<Item = &'a str>) -> Option<[f32; N]> {
    let numbers = [(); N].map(|()| words.next().and_then(|word| word.parse().ok()).unwrap_or(f32::NAN));
    numbers.iter().all(|number| number.is_finite()).then_some(numbers)
}

/// Numbers count from 1, or backwards from the newest.
fn index(word: &str, so_far: usize) -> Option<usize> {
    let number: i64 = word.parse().ok()?;
    usize::try_from(if number < 0 { so_far as i64 + number } else { number - 1 }).ok().filter(|index| *index < so_far)
}

pub(crate) fn read(path: &Path) -> Result<Polygons> {
    let (mut mesh, mut uvs) = (Polygons::default(), Vec::new());
    let source = text::read(path)?.replace("\\\r\n", " ").replace("\\\n", " ");
    for (number, line) in source.lines().enumerate() {
        let broken = |cause: &str| {
            Error::new(cause).at(format!("{}:{}", path.display(), number + 1)).remedy("export the mesh again")
        };
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        match words.next() {
            Some("v") => {
                mesh.vertices.push(numbers(words).ok_or_else(|| broken("a vertex needs three numbers"))?.into())
            }
            Some("vt") => uvs.push(numbers::<2>(words).unwrap_or_default()),
            Some("f") => {
                let corner = |word: &str| {
                    let mut parts = word.split('/');
                    let vertex = index(parts.next()?, mesh.vertices.len())? as u32;
                    Some((vertex, parts.next().and_then(|uv| index(uv, uvs.len())).map_or([0.0; 2], |uv| uvs[uv])))
                };
                let corners: Option<(Vec<_>, Vec<_>)> = words.map(corner).collect();
                let (face, face_uvs) = corners.ok_or_else(|| broken("a face names a vertex that does not exist"))?;
                mesh.faces.push(face);
                mesh.uvs.push(face_uvs);
            }
            _ => {}
        }
    }
    if uvs.is_empty() {
        mesh.uvs.clear();
    }
    Ok(mesh)
}

/// The neutral, in the units and axes of the file that the scene came from.
pub fn write(out: &mut dyn std::io::Write, scene: &Scene) -> std::io::Result<()> {
    for vertex in scene.mesh.vertices.iter().map(|vertex| scene.space.to_file(*vertex)) {
        writeln!(out, "v {} {} {}", vertex.x, vertex.y, vertex.z)?;
    }
    let mut uvs = 0;
    for (triangle, paint) in scene.mesh.triangles.iter().zip(&scene.paint) {
        let [a, b, c] = triangle.map(|vertex| vertex + 1);
        let Some(corners) = paint.uvs else {
            writeln!(out, "f {a} {b} {c}")?;
            continue;
        };
        corners.iter().try_for_each(|[u, v]| writeln!(out, "vt {u} {v}"))?;
        writeln!(out, "f {a}/{} {b}/{} {c}/{}", uvs + 1, uvs + 2, uvs + 3)?;
        uvs += 3;
    }
    Ok(())
}
