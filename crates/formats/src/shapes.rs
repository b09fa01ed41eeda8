//! A rig as a folder of OBJ or PLY files: a neutral, and a whole mesh for each shape.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, FileSpace, IoContext, MorphMesh, Paint, Result, Scene, Shape, Vec3, text};
use rayon::prelude::*;

use crate::placed::checked;
use crate::polygons::Polygons;
use crate::{limits, obj, ply};

pub const EXTENSIONS: [&str; 2] = ["obj", "ply"];
/// About how far it is across what moves on a head, in millimetres.
const HEAD_SIZE: f64 = 200.0;
/// Of the vertices' mean distance from the middle. No expression comes near it.
const MOST_MEAN_MOVE: f32 = 0.8;

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub(crate) fn read_polygons(path: &Path) -> Result<Polygons> {
    if text::extension(path) == "ply" { ply::read(path) } else { obj::read(path) }
}

fn read_mesh(path: &Path) -> Result<Polygons> {
    let mut mesh = read_polygons(path)?;
    let is_finite = |vertex: &Vec3| vertex.norm().is_finite();
    if mesh.faces.is_empty() {
        mesh.vertices.retain(is_finite);
    } else if !mesh.vertices.iter().all(is_finite) {
        return Err(Error::in_file(path, "a vertex is not a finite number").remedy("export the mesh again"));
    }
    Ok(mesh)
}

pub fn find_neutral(folder: &Path, files: &[PathBuf]) -> Result<PathBuf> {
    let named = |fits: &dyn Fn(&str) -> bool| -> Vec<&PathBuf> {
        files.iter().filter(|file| fits(&stem(file).to_lowercase())).collect()
    };
    let guesses = [
        named(&|name| name == "neutral"),
        named(&|name| name.contains("neutral")),
        named(&|name| ["base", "basis", "rest", "default"].contains(&name)),
    ];
    let cause = match guesses.iter().find(|found| !found.is_empty()).map(Vec::as_slice) {
        Some([only]) => return Ok((*only).clone()),
        Some(_) => "several files here could be the neutral",
        None => "no .obj or .ply file here is named as the neutral",
    };
    Err(Error::in_file(folder, cause).remedy("give the neutral's own file as the rig, or call it `neutral`"))
}

/// A folder's meshes, in order of name.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = entries.reading(folder)?;
    files.retain(|file| EXTENSIONS.contains(&text::extension(file).as_str()) && !stem(file).starts_with('.'));
    files.sort();
    Ok(files)
}

/// One file by itself, which may be points with no faces.
pub fn read_one(path: &Path) -> Result<Scene> {
    Ok(scene(read_mesh(path)?, Vec::new()))
}

/// `path` is the folder, or the neutral within it. Shapes that are not `wanted` are not opened, and stay empty.
pub fn read(path: &Path, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Scene> {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let folder = if path.is_dir() { path } else { parent };
    let mut files = files_in(folder)?;
    limits::SHAPES.check(files.len()).map_err(|error| error.at(folder.display()))?;
    let neutral_file = if path.is_dir() { find_neutral(folder, &files)? } else { path.to_owned() };
    let neutral = read_mesh(&neutral_file)?;
    files.retain(|file| stem(file) != stem(&neutral_file));
    if let Some(twins) = files.windows(2).find(|pair| stem(&pair[0]) == stem(&pair[1])) {
        return Err(Error::in_file(&twins[1], "this shape is here twice").remedy("keep one of its files"));
    }
    let middle = neutral.vertices.iter().sum::<Vec3>() / neutral.vertices.len() as f32;
    let spread: f32 = neutral.vertices.iter().map(|vertex| (vertex - middle).norm()).sum();
    let shape = |file: &PathBuf| {
        if !wanted(&stem(file)) {
            return Ok(Shape { name: stem(file), offsets: Vec::new() });
        }
        let mesh = read_mesh(file)?;
        let moves = || mesh.vertices.iter().zip(&neutral.vertices).map(|(a, b)| a - b);
        let counts = [mesh.vertices.len(), neutral.vertices.len()];
        let cause = if counts[0] != counts[1] {
            format!("it has {} vertices, and the neutral has {}", counts[0], counts[1])
        } else if is_renumbered(&mesh, &neutral) {
            "its vertices are in another order than the neutral's".to_owned()
        } else if moves().map(|moved| moved.norm()).sum::<f32>() > MOST_MEAN_MOVE * spread {
            "it lies far from the neutral: it has another place, scale or vertex order".to_owned()
        } else {
            return Ok(Shape::from_dense(stem(file), moves()));
        };
        Err(Error::in_file(file, cause)
            .remedy("export every shape from one mesh, keeping its vertex order, or list this under `leave_out`"))
    };
    let shapes = files.par_iter().map(shape).collect::<Vec<Result<Shape>>>().into_iter().collect::<Result<_>>()?;
    checked(scene(neutral, shapes)).map_err(|error| error.at(neutral_file.display()))
}

/// An exporter may split each pose's quads its own way, which still leaves most edges as they were.
fn is_renumbered(mesh: &Polygons, neutral: &Polygons) -> bool {
    let edges = |mesh: &Polygons| -> std::collections::HashSet<[u32; 2]> {
        mesh.faces
            .iter()
            .flat_map(|face| face.windows(2))
            .map(|ends| [ends[0].min(ends[1]), ends[0].max(ends[1])])
            .collect()
    };
    if mesh.faces == neutral.faces {
        return false;
    }
    let (own, neutrals) = (edges(mesh), edges(neutral));
    own.intersection(&neutrals).count() * 4 < own.len().min(neutrals.len())
}

fn scene(neutral: Polygons, shapes: Vec<Shape>) -> Scene {
    let (mut triangles, mut paint) = (Vec::new(), Vec::new());
    for (index, face) in neutral.faces.iter().enumerate() {
        for corners in neutral.triangles(face) {
            triangles.push(corners.map(|corner| face[corner]));
            paint.push(Paint {
                uvs: neutral.uvs.get(index).map(|uvs| corners.map(|corner| uvs[corner])),
                material: None,
            });
        }
    }
    let mesh = MorphMesh { vertices: neutral.vertices, triangles, shapes };
    let space = FileSpace { millimetres: guess_units(&mesh), ..FileSpace::default() };
    let mut scene = Scene { paint, space: FileSpace { millimetres: 1.0, ..space }, ..mesh.into() };
    scene.reinterpret(space);
    scene
}

/// Metres, centimetres or millimetres. What moves is measured, since the head may be on a body.
fn guess_units(mesh: &MorphMesh) -> f64 {
    let across = |points: &mut dyn Iterator<Item = Vec3>| {
        let corners = points.map(|point| (point, point)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1)));
        corners.map_or(0.0, |(least, most)| f64::from((most - least).max()))
    };
    let moved = |shape: &Shape| {
        let least = 0.05 * shape.peak();
        shape
            .offsets
            .iter()
            .filter(|(_, offset)| offset.norm() > least)
            .map(|(vertex, _)| mesh.vertices[*vertex as usize])
            .collect::<Vec<_>>()
    };
    // A few small shapes, such as blinks alone, must not make a head seem tiny.
    let whole = across(&mut mesh.vertices.iter().copied()) / if mesh.shapes.is_empty() { 1.4 } else { 3.5 };
    let size = across(&mut mesh.shapes.iter().flat_map(moved)).max(whole);
    let misfit = |unit: &f64| (size * unit / HEAD_SIZE).ln().abs();
    [1000.0, 10.0, 1.0].into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b))).expect("there are three")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A concave face, 20 cm across.
    const NEUTRAL: &str = "v 0 0 0\r\nv  20 0 0 1 0 0\nv 5 5 0 # dent\nv 0 20 0\nvt 0.5 1\nf 2/1 3/1 -1/1 \\\n1/1";

    fn read_folder(files: &[(&str, &str)]) -> Result<Scene> {
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        read(folder.path(), &|name| name != "skipped")
    }

    #[test]
    fn shapes_are_read_beside_the_neutral_in_a_heads_units() {
        let ply = "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\nproperty double z\nend_header\n0 0 1\n20 0 0\n5 5 0\n0 20 1\n";
        let scene = read_folder(&[("Head_Neutral.OBJ", NEUTRAL), ("smile.ply", ply), ("skipped.obj", "v")]).unwrap();
        assert_eq!(
            scene.mesh.shapes,
            [
                Shape { name: "skipped".into(), offsets: Vec::new() },
                Shape { name: "smile".into(), offsets: vec![(0, Vec3::z() * 10.0), (3, Vec3::z() * 10.0)] }
            ]
        );
        assert!(
            mimetic_core::vertex_normals(&scene.mesh.vertices, &scene.mesh.triangles)
                .iter()
                .all(|normal| normal.z > 0.0)
        );
        assert!(scene.mesh.triangles.iter().all(|triangle| triangle.contains(&2)));
        assert_eq!(scene.paint[0].uvs, Some([[0.5, 1.0]; 3]));
    }

    #[test]
    fn a_folder_that_is_no_rig_says_why() {
        let cause = |files: &[(&str, &str)]| read_folder(files).unwrap_err().to_string();
        assert!(cause(&[("a.obj", NEUTRAL)]).contains("named as the neutral"));
        assert!(cause(&[("neutral.obj", NEUTRAL), ("a.obj", "v 0 0 0")]).contains("a.obj: it has 1 vertices"));
        let in_millimetres = "v 0 0 0\nv 200 0 0\nv 50 50 0\nv 0 200 0";
        assert!(cause(&[("neutral.obj", NEUTRAL), ("a.obj", in_millimetres)]).contains("a.obj: it lies far"));
        assert!(cause(&[("neutral.obj", "v 0 0 0\nf 1 2 3")]).contains("neutral.obj:2"));
    }
}
