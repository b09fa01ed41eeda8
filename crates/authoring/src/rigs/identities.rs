//! Identity models: read, learned and sampled.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, MorphMesh, Result, Scene, Shape, Vec3, text};
use mimetic_files::Gate;
use mimetic_formats::{obj, shapes};
use mimetic_rig::Atlas;
use mimetic_rigging::{self as rigging, Kept};
use mimetic_shoot::MeshFile;
use rand::SeedableRng;
use rayon::prelude::*;

use super::Output;
use super::shaping::mesh_files;

/// Heads times vertices, which is about 2 GB of work space.
const MOST_NUMBERS: usize = 20_000_000;

fn read_heads(files: &[PathBuf], like: &Scene, what: &str) -> Result<Vec<Vec<Vec3>>> {
    let cause = match files.len() {
        ..3 => "a model needs at least 3 heads".to_owned(),
        count if count * like.mesh.vertices.len() > MOST_NUMBERS => {
            format!("{count} heads are too many: of this mesh, the most is {}", MOST_NUMBERS / like.mesh.vertices.len())
        }
        _ => {
            return files
                .par_iter()
                .map(|file| MeshFile::vertices_like(file, like, what))
                .collect::<Vec<_>>()
                .into_iter()
                .collect();
        }
    };
    Err(Error::in_file(&files[0], cause).remedy("give a folder of different people, on one mesh"))
}

pub fn learn_identities(
    given: &[PathBuf],
    millimetres: Option<f64>,
    variance: f64,
    output: Output,
) -> Result<(usize, Kept, Vec<String>)> {
    let files = mesh_files(given)?;
    output.check(&["glb"], &files.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let first = MeshFile::neutral(&files[0], millimetres)?;
    if first.scene.mesh.triangles.is_empty() {
        return Err(Error::in_file(&files[0], "the file holds no triangles").remedy("export the head's mesh"));
    }
    let heads = read_heads(&files, &first.scene, &files[0].display().to_string())?;
    let (model, kept) =
        rigging::learn_identities(&first.scene.mesh, heads, variance).map_err(|error| error.at(given[0].display()))?;
    Ok((files.len(), kept, output.write_mesh(&model, None, &first.scene, None)?))
}

/// Writes new faces into a folder, and gives their files.
pub fn sample_identities(
    model: &Path,
    count: usize,
    seed: u64,
    folder: &Path,
    gate: &Gate,
    atlas: &Atlas,
) -> Result<Vec<PathBuf>> {
    let mut file = MeshFile::open(model, None)?;
    let model = modes_of(file.scene.mesh.clone(), atlas).map_err(|error| error.at(model.display()))?;
    let files: Vec<PathBuf> = (0..count).map(|at| folder.join(format!("face{at:03}.obj"))).collect();
    gate.check(&files)?;
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    for path in &files {
        file.scene.mesh.vertices = rigging::sample_identity(&model, &mut random);
        gate.write(path, |out| obj::write(out, &file.scene))?;
    }
    Ok(files)
}

/// Leaves out any expressions that were kept with the modes.
fn modes_of(mut model: MorphMesh, atlas: &Atlas) -> Result<MorphMesh> {
    let is_mode = |shape: &Shape| {
        !shape.name.split('_').chain([text::unqualified(&shape.name)]).any(|name| atlas.identify(name).is_some())
    };
    model.shapes.retain(|shape| is_mode(shape) && !shape.offsets.is_empty());
    if model.shapes.is_empty() {
        return Err(Error::new("it has no shapes that are modes of identity")
            .remedy("give what `mimetic rig identities learn` writes, or a folder of heads"));
    }
    Ok(model)
}

/// A model on the generic rig's mesh: a file of modes, a folder of them, or a folder of heads to learn from.
pub(super) fn open_identities(path: &Path, generic: &Scene, atlas: &Atlas) -> Result<MorphMesh> {
    const GENERIC: &str = "the generic rig";
    let mut model = MorphMesh { shapes: Vec::new(), ..generic.mesh.clone() };
    if path.is_dir() {
        let files = mesh_files(&[path.to_owned()])?;
        let is_numbered_mode = |file: &PathBuf| {
            ["identity", "mode"].iter().any(|word| shapes::stem(file).to_lowercase().starts_with(word))
        };
        match shapes::find_neutral(path, &files) {
            Ok(neutral) => model.vertices = MeshFile::vertices_like(&neutral, generic, GENERIC)?,
            Err(_) if files.iter().all(is_numbered_mode) => {}
            Err(_) => {
                return Ok(rigging::learn_identities(&model, read_heads(&files, generic, GENERIC)?, 0.999)
                    .map_err(|error| error.at(path.display()))?
                    .0);
            }
        }
        let mode = |(file, head): (&PathBuf, Vec<Vec3>)| {
            Shape::from_dense(shapes::stem(file), head.iter().zip(&model.vertices).map(|(own, mean)| own - mean))
        };
        model.shapes = files.iter().zip(read_heads(&files, generic, GENERIC)?).map(mode).collect();
    } else {
        (model.vertices, model.shapes) =
            (MeshFile::vertices_like(path, generic, GENERIC)?, MeshFile::open(path, None)?.scene.mesh.shapes);
    }
    // The generic rig's shapes are in its own axes, so the model is brought to them.
    let (motion, _) = rigging::rigid::fit(model.vertices.iter().copied().zip(generic.mesh.vertices.iter().copied()));
    model.vertices.iter_mut().for_each(|vertex| *vertex += rigging::rigid::offset(&motion, *vertex));
    model
        .shapes
        .iter_mut()
        .flat_map(|shape| &mut shape.offsets)
        .for_each(|(_, offset)| *offset = motion.rotation * *offset);
    modes_of(model, atlas).map_err(|error| error.at(path.display()))
}
