use std::path::Path;

use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Mesh, Node, Root};
use mimetic_core::{Error, IoContext, MorphMesh, Result, Shape, Vec3d};
use nalgebra::{Matrix4, Quaternion, UnitQuaternion};

use super::MILLIMETRES_PER_METRE;
use super::accessor::{Accessors, damaged, lookup};

const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];

/// Joins every mesh in world space, by node and then primitive. Targets of one name are one shape.
pub fn read(path: &Path) -> Result<MorphMesh> {
    let bytes = std::fs::read(path).reading(path)?;
    parse(&bytes, path.parent()).map_err(|error| error.at(path.display()))
}

pub(super) fn parse(bytes: &[u8], folder: Option<&Path>) -> Result<MorphMesh> {
    // The crate subtracts the header's size from this length without looking.
    if bytes.starts_with(b"glTF") && bytes.get(8..12).is_none_or(|length| length[0] < 12 && length[1..] == [0; 3]) {
        return Err(damaged("its header is cut short"));
    }
    let file = gltf::Gltf::from_slice_without_validation(bytes).map_err(|error| {
        Error::new(format!("not a whole glTF file ({error})")).remedy("export the rig as glTF 2.0, .glb or .gltf")
    })?;
    let root = file.document.as_json();
    if let Some(name) = root.extensions_required.iter().find(|name| COMPRESSIONS.contains(&name.as_str())) {
        return Err(Error::new(format!("the meshes are compressed with {name}")).remedy("export without compression"));
    }
    let buffers = gltf::import_buffers(&file.document, folder, file.blob.clone()).map_err(|error| {
        Error::new(format!("its binary data cannot be read ({error})")).remedy("keep a .gltf's .bin file beside it")
    })?;
    let accessors = Accessors { root, buffers: &buffers };

    let worlds = world_transforms(root)?;
    let mut joined = MorphMesh::default();
    for (node, world) in root.nodes.iter().zip(&worlds) {
        let (Some(mesh), Some(world)) = (node.mesh, world) else { continue };
        let placed = bind_transform(node, &worlds, &accessors)?.unwrap_or(*world);
        let names = target_names(lookup(&root.meshes, mesh, "mesh")?, mesh.value())?;
        for primitive in &root.meshes[mesh.value()].primitives {
            append(&mut joined, primitive, &names, &(placed * f64::from(MILLIMETRES_PER_METRE)), &accessors)?;
        }
    }
    if joined.triangles.is_empty() {
        return Err(Error::new("the file holds no triangles").remedy("export the head's mesh"));
    }
    let offsets = joined.shapes.iter().flat_map(|shape| &shape.offsets).map(|(_, offset)| offset);
    if !joined.vertices.iter().chain(offsets).all(|point| point.norm().is_finite()) {
        return Err(damaged("a vertex is not a finite number"));
    }
    Ok(joined)
}

/// Each node's place in the scene, or nothing for one outside it.
fn world_transforms(root: &Root) -> Result<Vec<Option<Matrix4<f64>>>> {
    let tops: Vec<usize> = match root.scenes.get(root.scene.map_or(0, |scene| scene.value())) {
        Some(scene) => scene.nodes.iter().map(|node| node.value()).collect(),
        None => {
            let children: Vec<usize> =
                root.nodes.iter().flat_map(|node| node.children.iter().flatten()).map(|c| c.value()).collect();
            (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
        }
    };
    let mut worlds = vec![None; root.nodes.len()];
    let mut pending: Vec<_> = tops.into_iter().map(|node| (node, Matrix4::identity())).collect();
    while let Some((index, parent)) = pending.pop() {
        let node = root.nodes.get(index).ok_or_else(|| damaged("a node does not exist"))?;
        let world = parent * local_transform(node).cast();
        if worlds[index].replace(world).is_some() {
            return Err(damaged("a node has two parents"));
        }
        pending.extend(node.children.iter().flatten().map(|child| (child.value(), world)));
    }
    Ok(worlds)
}

fn local_transform(node: &Node) -> Matrix4<f32> {
    if let Some(matrix) = &node.matrix {
        return Matrix4::from_column_slice(matrix);
    }
    let rotation = UnitQuaternion::from_quaternion(Quaternion::from(node.rotation.unwrap_or_default().0));
    Matrix4::new_translation(&node.translation.unwrap_or_default().into())
        * rotation.to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&node.scale.unwrap_or([1.0; 3]).into())
}

/// A skinned mesh ignores its node, and in its bind pose every joint places it alike.
fn bind_transform(node: &Node, worlds: &[Option<Matrix4<f64>>], accessors: &Accessors) -> Result<Option<Matrix4<f64>>> {
    let Some(skin) = node.skin else { return Ok(None) };
    let skin = lookup(&accessors.root.skins, skin, "skin")?;
    let binds = skin.inverse_bind_matrices.map(|index| accessors.read::<16>(index)).transpose()?.unwrap_or_default();
    let bind = binds.first().map_or(Matrix4::identity(), |matrix| Matrix4::from_column_slice(matrix));
    Ok(skin.joints.first().and_then(|joint| *worlds.get(joint.value())?).map(|joint| joint * bind))
}

fn target_names(mesh: &Mesh, index: usize) -> Result<Vec<String>> {
    let extras = |raw: &gltf::json::Extras| {
        raw.as_ref().and_then(|raw| serde_json::from_str::<serde_json::Value>(raw.get()).ok())
    };
    let listed = std::iter::once(&mesh.extras).chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
    let listed = listed.filter_map(extras).find_map(|extras| extras.get("targetNames").cloned()).unwrap_or_default();
    let count =
        mesh.primitives.iter().map(|primitive| primitive.targets.as_ref().map_or(0, Vec::len)).max().unwrap_or(0);
    let mut names = Vec::new();
    for target in 0..count {
        let given = listed[target].as_str().filter(|name| !name.trim().is_empty());
        let name = given.map_or_else(|| format!("mesh{index}target{target}"), str::to_owned);
        if names.contains(&name) {
            return Err(
                Error::new(format!("one mesh has two morph targets named `{name}`")).remedy("rename one of them")
            );
        }
        names.push(name);
    }
    Ok(names)
}

fn append(
    joined: &mut MorphMesh,
    primitive: &Primitive,
    names: &[String],
    placed: &Matrix4<f64>,
    accessors: &Accessors,
) -> Result<()> {
    let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else {
        return Ok(());
    };
    let positions = accessors.read::<3>(positions)?;
    let first = joined.vertices.len() as u32;
    let (linear, shift) = (placed.fixed_view::<3, 3>(0, 0).into_owned(), placed.column(3).xyz());
    joined.vertices.extend(positions.iter().map(|&position| (linear * Vec3d::from(position) + shift).cast()));

    let corners: Vec<u32> = match primitive.indices {
        Some(indices) => accessors.read::<1>(indices)?.into_iter().map(|[corner]| corner as u32).collect(),
        None => (0..positions.len() as u32).collect(),
    };
    if corners.iter().any(|&corner| corner as usize >= positions.len()) {
        return Err(damaged("a triangle names a vertex that does not exist"));
    }
    let runs = corners.windows(3);
    let triangles: Vec<[u32; 3]> = match primitive.mode {
        Valid(Mode::Triangles) => corners.as_chunks().0.to_vec(),
        Valid(Mode::TriangleStrip) => {
            runs.enumerate().map(|(k, run)| [run[0], run[1 + k % 2], run[2 - k % 2]]).collect()
        }
        Valid(Mode::TriangleFan) => runs.map(|run| [corners[0], run[1], run[2]]).collect(),
        _ => Vec::new(),
    };
    let mirrored = linear.determinant() < 0.0;
    let wound = triangles.into_iter().map(|[a, b, c]| if mirrored { [a, c, b] } else { [a, b, c] });
    joined.triangles.extend(wound.map(|triangle| triangle.map(|corner| first + corner)));

    for (target, name) in primitive.targets.iter().flatten().zip(names) {
        let offsets = target.positions.map(|index| accessors.read::<3>(index)).transpose()?;
        if offsets.as_ref().is_some_and(|offsets| offsets.len() != positions.len()) {
            return Err(damaged(&format!("`{name}` has another number of vertices than its mesh")));
        }
        let shape = joined.shapes.iter().position(|shape| shape.name == *name).unwrap_or_else(|| {
            joined.shapes.push(Shape { name: name.clone(), offsets: Vec::new() });
            joined.shapes.len() - 1
        });
        let moved = (first..).zip(offsets.unwrap_or_default()).filter(|(_, offset)| *offset != [0.0; 3]);
        joined.shapes[shape]
            .offsets
            .extend(moved.map(|(vertex, offset)| (vertex, (linear * Vec3d::from(offset)).cast())));
    }
    Ok(())
}
