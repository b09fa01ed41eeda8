//! Rigs and meshes from other meshes.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, FileSpace, MorphMesh, Result, Vec3, text};
use mimetic_files::{Edit, Gate, canonical};
use mimetic_formats::{shapes, table::as_text};
use mimetic_rig::{Atlas, Cluster, Rig};
use mimetic_rigging::{self as rigging, Aligned, Built, Head, Kept, Material};
use mimetic_shoot::{MeshFile, RigFile, sidecar};
use mimetic_solve::LossSpec;

use super::Output;

/// The head, with what the user should know of it. Given landmarks are kept with the rig.
fn understand(neutral: &mut MeshFile, landmarks: Option<&Path>) -> Result<(Head, Vec<u32>, Vec<String>)> {
    let head = neutral.head(landmarks)?;
    let kept = if landmarks.is_some() {
        head.landmark_vertices()
    } else {
        neutral.declared.landmarks(neutral.scene.mesh.vertices.len())?
    };
    let odd_size = (!(0.25..4.0).contains(&head.size())).then(|| {
        let misfit = |unit: f64| (f64::from(head.size()) * unit / neutral.scene.space.millimetres).ln().abs();
        let (unit, _) =
            FileSpace::UNITS.into_iter().min_by(|a, b| misfit(a.1).total_cmp(&misfit(b.1))).expect("there are units");
        format!("the head is {:.3} times life size; --units {unit} comes nearest to that", head.size())
    });
    let notes = head.warnings().into_iter().chain(odd_size).collect();
    Ok((head, kept, notes))
}

pub fn build(
    mut neutral: MeshFile,
    landmarks: Option<&Path>,
    material: &Material,
    atlas: &Atlas,
    output: Output,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<(Built, Vec<String>)> {
    output.check(&["glb"], &neutral.files().collect::<Vec<_>>())?;
    let (head, kept, mut notes) = understand(&mut neutral, landmarks)?;
    let mut built = rigging::build(&neutral.scene.mesh, &head, atlas, material, progress)
        .map_err(|error| error.at(neutral.path.display()))?;
    built.rig.reading.landmarks = kept;
    notes.extend(output.write_rig(&built.rig, atlas, &neutral.scene, neutral.original.as_ref())?);
    Ok((built, notes))
}

/// Each file of `given`, or of the folders among them.
pub(crate) fn mesh_files(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let listed = |path: &PathBuf| match path.is_dir() {
        true => Some(shapes::files_in(path)?).filter(|files| !files.is_empty()).ok_or_else(|| {
            Error::in_file(path, "there is no .obj or .ply file here").remedy("give files of other formats by name")
        }),
        false => Ok(vec![path.clone()]),
    };
    Ok(given.iter().map(listed).collect::<Result<Vec<_>>>()?.concat())
}

/// The cosine between two motions.
fn likeness(a: &[Vec3], b: &[Vec3]) -> f32 {
    let dot = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

/// `landmarks` are the source's and the neutral's. Also gives how far apart the faces stayed, in millimetres.
pub fn transfer(
    source: &RigFile,
    mut neutral: MeshFile,
    landmarks: [Option<&Path>; 2],
    sculpts: &[PathBuf],
    losses: &[LossSpec],
    atlas: &Atlas,
    output: Output,
) -> Result<(Rig, f32, Vec<String>)> {
    let files = mesh_files(sculpts)?;
    output.check(
        &["glb"],
        &source.files().chain(neutral.files()).chain(files.iter().map(PathBuf::as_path)).collect::<Vec<_>>(),
    )?;
    let (head, kept, mut notes) = understand(&mut neutral, landmarks[1])?;
    let (mut sculpts, mut used): (Vec<(usize, Vec<_>)>, Vec<&PathBuf>) = Default::default();
    for file in files.iter().filter(|file| canonical(file).ok() != canonical(&neutral.path).ok()) {
        let shape = rigging::shape_named(&source.puppet.rig, &shapes::stem(file), atlas)
            .map_err(|error| error.at(file.display()))?;
        if let Some(other) = sculpts.iter().position(|(other, _)| *other == shape) {
            let cause = format!("{} is a sculpt of the same shape", used[other].display());
            return Err(Error::in_file(file, cause).remedy("keep one of them"));
        }
        let vertices = MeshFile::vertices_like(file, &neutral.scene, "the neutral")?;
        let moves = vertices.iter().zip(&neutral.scene.mesh.vertices).map(|(posed, rest)| (posed - rest).norm());
        if moves.fold(f32::MAX, f32::min) > head.size() {
            return Err(Error::in_file(file, "no vertex of it is where the neutral's is")
                .remedy("export it in the neutral's place and axes"));
        }
        sculpts.push((shape, vertices));
        used.push(file);
    }
    let own = source.head(landmarks[0], "--source-landmarks")?;
    let (mut rig, miss) = rigging::transfer(&source.puppet.rig, &own, &neutral.scene.mesh, &head, losses, atlas)
        .map_err(|error| error.at(neutral.path.display()))?;
    let before: Vec<_> =
        sculpts.iter().map(|(shape, _)| (*shape, rig.mesh.shapes[*shape].to_dense(rig.mesh.vertices.len()))).collect();
    rigging::replace_shapes(&mut rig, sculpts);
    for ((shape, before), file) in before.into_iter().zip(used) {
        let shape = &rig.mesh.shapes[shape];
        let doubt = if likeness(&before, &shape.to_dense(before.len())) < 0.2 {
            ", and is quite unlike it: check its name and side"
        } else {
            ""
        };
        notes.push(format!("{} replaces {}{doubt}", file.display(), shape.name));
    }
    rig.reading.landmarks = kept;
    let rig = rigging::with_shutting_correctives(&rig, &head)?;
    notes.extend(output.write_rig(&rig, atlas, &neutral.scene, neutral.original.as_ref())?);
    Ok((rig, miss, notes))
}

/// `landmarks` are the mesh's and the target's.
pub fn align(
    mut mesh: MeshFile,
    mut target: MeshFile,
    landmarks: [Option<&Path>; 2],
    is_rigid: bool,
    losses: &[LossSpec],
    output: Output,
) -> Result<(Aligned, Vec<String>)> {
    output.check(&["glb", "obj"], &mesh.files().chain(target.files()).collect::<Vec<_>>())?;
    for (file, is_enough) in
        [(&mesh, !mesh.scene.mesh.triangles.is_empty()), (&target, target.scene.mesh.vertices.len() >= 4)]
    {
        if !is_enough {
            return Err(Error::in_file(&file.path, "it holds no surface")
                .remedy("fit a mesh with faces to a mesh or to a cloud of points"));
        }
    }
    let heads = match (mesh.head(landmarks[0]), target.head(landmarks[1])) {
        (Ok(own), Ok(other)) => Some([own, other]),
        (Err(error), _) | (_, Err(error)) if landmarks.iter().any(Option::is_some) => return Err(error),
        _ => None,
    };
    let aligned = rigging::align(
        &mesh.scene.mesh,
        &target.scene.mesh,
        heads.as_ref().map(<[Head; 2]>::each_ref),
        is_rigid,
        losses,
    );
    let aligned = aligned.map_err(|error| error.at(target.path.display()))?;
    mesh.scene.space = target.scene.space;
    let notes = output.write_mesh(&aligned.mesh, None, &mesh.scene, mesh.original.as_ref())?;
    Ok((aligned, notes))
}

/// Writes the rig as its components give it back. `basis` is for those components, with their weights beside them.
pub fn compress(
    file: &RigFile,
    variance: f64,
    atlas: &Atlas,
    output: Output,
    basis: Option<&Path>,
) -> Result<(Kept, Vec<String>)> {
    let (rig, scene, inputs) = (&file.puppet.rig, &file.puppet.scene, file.files().collect::<Vec<_>>());
    output.check(&["glb"], &inputs)?;
    if let Some(path) = basis {
        Output { path, ..output }.check(&["glb"], &inputs)?;
        output.gate.check([output.path, path, &path.with_extension("weights.csv")])?;
    }
    let compressed = rigging::compress(&rig.mesh, variance).map_err(|error| error.at(file.path.display()))?;
    let with = |shapes| MorphMesh { shapes, ..rig.mesh.clone() };
    if let Some(path) = basis {
        let names: Vec<&str> = compressed.components.iter().map(|shape| shape.name.as_str()).collect();
        let row = |(shape, weights): (&mimetic_core::Shape, &Vec<f64>)| {
            [as_text(&shape.name)].into_iter().chain(weights.iter().map(|weight| format!("{weight:.6}"))).collect()
        };
        let rows: Vec<Vec<String>> = rig.mesh.shapes.iter().zip(&compressed.weights).map(row).collect();
        output.gate.write(&path.with_extension("weights.csv"), |out| {
            mimetic_formats::table::write(out, &[&["shape"], &names[..]].concat(), &rows)
        })?;
        Output { path, ..output }.write_mesh(
            &with(compressed.components.clone()),
            None,
            scene,
            file.original.as_ref(),
        )?;
    }
    let rebuilt = Rig::with_reading(with(compressed.shapes), rig.reading.clone())?;
    Ok((compressed.kept, output.write_rig(&rebuilt, atlas, scene, file.original.as_ref())?))
}

/// Adds regions to a mesh's TOML, which is made if there is none. Gives that file.
pub fn segment(
    rig: &Path,
    count: usize,
    seed: u64,
    picture: Option<&Path>,
    gate: &Gate,
) -> Result<(PathBuf, Vec<Cluster>)> {
    super::check_pictures(gate, &[picture], &[])?;
    let mut file = MeshFile::open(rig, None).or_else(|_| MeshFile::single(rig, None))?;
    let toml = file.declared_in.clone().unwrap_or_else(|| sidecar(&file.path));
    let edit = Edit::begin(&toml)?;
    let before = if edit.is_new() { String::new() } else { text::read(&toml)? };
    if mimetic_core::document::Node::parse(&before, &toml.display().to_string())?.get("region").is_some() {
        return Err(Error::in_file(&toml, "it has regions already, which may have been renamed")
            .remedy("remove its [[region]] tables to start again"));
    }
    let head = file.head(None).ok();
    let clusters = rigging::segment(&file.scene.mesh, head.as_ref(), count, seed);
    if clusters.len() < count {
        return Err(Error::in_file(&file.path, format!("it has too little surface for {count} regions"))
            .remedy("ask for fewer"));
    }
    picture.map(|path| super::pictures::draw_regions(&mut file, &clusters, path, gate)).transpose()?;
    let about =
        "\n# Each region holds the skin nearest its centre, in millimetres, and its normal. Rename them freely.\n";
    let tables: String = clusters.iter().map(Cluster::to_toml).collect();
    edit.save((before + about + &tables).trim_start())?;
    Ok((toml, clusters))
}
