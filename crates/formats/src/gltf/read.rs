use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Mesh, Node, Root};
use mimetic_core::{Channels, Error, Joint, Material, Paint, Part, Result, RotateOrder, Scene, rigid};
use nalgebra::{Matrix4, Quaternion, UnitQuaternion};
use serde_json::Value;

use super::accessor::{Accessors, damaged, lookup};
use super::document::{FLOAT, list};
use super::{Document, MILLIMETRES_PER_METRE};
use crate::limits;
use crate::placed::{Placement, checked};

/// Each node's place in the scene, in metres, or nothing for one outside it.
pub(super) type Worlds = Vec<Option<Matrix4<f64>>>;

impl Document {
    /// The parts that Mimetic reads, so that an extension elsewhere cannot get in the way.
    pub(super) fn root(&self) -> Result<Root> {
        let keys = ["asset", "accessors", "bufferViews", "meshes", "nodes", "scene", "scenes", "skins"];
        let wanted = keys.into_iter().filter_map(|key| Some((key.to_owned(), self.json.get(key)?.clone())));
        serde_json::from_str(&Value::Object(wanted.collect()).to_string()).map_err(|error| damaged(&error.to_string()))
    }

    /// Joins every mesh in world space, by node and then primitive. Each node is a joint.
    pub fn scene(&self) -> Result<Scene> {
        let root = &self.root()?;
        let (accessors, worlds) = (Accessors { root, binary: &self.binary }, world_transforms(root)?);
        let mut scene = Scene { joints: joints(root, &worlds), ..Scene::default() };
        scene.materials = list(&self.json["materials"]).iter().map(material).collect();
        for (index, node) in root.nodes.iter().enumerate() {
            let (Some(mesh_index), Some(_)) = (node.mesh, worlds[index]) else { continue };
            let mesh = lookup(&root.meshes, mesh_index, "mesh")?;
            let mut shapes = Vec::new();
            mesh.primitives
                .iter()
                .try_for_each(|primitive| limits::SHAPES.check(primitive.targets.iter().flatten().count()))?;
            for name in target_names(root, mesh, mesh_index.value())? {
                shapes.push(scene.shape_for(&name, &shapes));
            }
            let (first_vertex, first_triangle) = (scene.mesh.vertices.len() as u32, scene.mesh.triangles.len());
            for primitive in &mesh.primitives {
                let Some(&positions) = primitive.attributes.get(&Valid(Semantic::Positions)) else { continue };
                let count = lookup(&root.accessors, positions, "accessor")?.count.0 as usize;
                limits::VERTICES.check(count.saturating_add(scene.mesh.vertices.len()))?;
                let positions = accessors.read::<3>(positions)?;
                let mut placement = placement(&scene, (index, node), primitive, positions.len(), &worlds, &accessors)?;
                placement.add_vertices(&mut scene, &positions);
                let uvs = self.uvs(primitive, positions.len(), &accessors)?;
                add_triangles(&mut scene, primitive, &placement, positions.len(), uvs, &accessors)?;
                for (target, &shape) in primitive.targets.iter().flatten().zip(&shapes) {
                    let Some(offsets) = target.positions else { continue };
                    let offsets = accessors.read_for::<3>(offsets, positions.len())?;
                    scene.mesh.shapes[shape].offsets.extend(placement.offsets(offsets.into_iter().enumerate()));
                }
            }
            let weights = node.weights.as_ref().or(mesh.weights.as_ref()).into_iter().flatten();
            let weights = weights.map(|weight| crate::rounded((*weight).into()));
            scene.parts.push(Part {
                rest_weights: shapes.iter().copied().zip(weights).filter(|(_, weight)| weight.is_normal()).collect(),
                name: node.name.clone().or(mesh.name.clone()).unwrap_or_else(|| format!("mesh{mesh_index}")),
                node: Some(index),
                vertices: first_vertex..scene.mesh.vertices.len() as u32,
                triangles: first_triangle..scene.mesh.triangles.len(),
                shapes,
            });
        }
        scene.avatar = self.avatar(&scene);
        checked(scene)
    }

    /// With v upwards. Where they are quantised, the material's texture holds their true range.
    fn uvs(&self, primitive: &Primitive, count: usize, accessors: &Accessors) -> Result<Option<Vec<[f32; 2]>>> {
        let Some(&index) = primitive.attributes.get(&Valid(Semantic::TexCoords(0))) else { return Ok(None) };
        let is_quantised = self.json["accessors"][index.value()]["componentType"] != FLOAT;
        let range = primitive.material.filter(|_| is_quantised).and_then(|material| {
            let material = &self.json["materials"][material.value()];
            let textures = [&material["pbrMetallicRoughness"]["baseColorTexture"], &material["normalTexture"]];
            textures.into_iter().find_map(|texture| texture["extensions"].get("KHR_texture_transform"))
        });
        let stated = |key: &str, default: f64| {
            [0, 1].map(|axis| range.and_then(|range| range[key][axis].as_f64()).unwrap_or(default))
        };
        let (offset, scale) = (stated("offset", 0.0), stated("scale", 1.0));
        let uv = |[u, v]: [f64; 2]| [(offset[0] + scale[0] * u) as f32, 1.0 - (offset[1] + scale[1] * v) as f32];
        Ok(Some(accessors.read_for::<2>(index, count)?.into_iter().map(uv).collect()))
    }
}

fn material(material: &Value) -> Material {
    let factor = &material["pbrMetallicRoughness"]["baseColorFactor"];
    Material {
        name: material["name"].as_str().unwrap_or("material").to_owned(),
        colour: [0, 1, 2].map(|channel| factor[channel].as_f64().unwrap_or(1.0)),
        picture: None,
    }
}

pub(super) fn top_nodes(root: &Root) -> Vec<usize> {
    if let Some(scene) = root.scenes.get(root.scene.map_or(0, |scene| scene.value())) {
        return scene.nodes.iter().map(|node| node.value()).collect();
    }
    let children = root.nodes.iter().flat_map(|node| node.children.iter().flatten());
    let children: Vec<usize> = children.map(|child| child.value()).collect();
    (0..root.nodes.len()).filter(|node| !children.contains(node)).collect()
}

pub(super) fn world_transforms(root: &Root) -> Result<Worlds> {
    let mut worlds = vec![None; root.nodes.len()];
    let mut pending: Vec<_> = top_nodes(root).into_iter().map(|node| (node, Matrix4::identity())).collect();
    while let Some((index, parent)) = pending.pop() {
        let node = root.nodes.get(index).ok_or_else(|| damaged("a node does not exist"))?;
        let world = parent * local_transform(node);
        if worlds[index].replace(world).is_some() {
            return Err(damaged("a node has two parents"));
        }
        pending.extend(node.children.iter().flatten().map(|child| (child.value(), world)));
    }
    Ok(worlds)
}

pub(super) fn local_transform(node: &Node) -> Matrix4<f64> {
    if let Some(matrix) = &node.matrix {
        return Matrix4::from_column_slice(matrix).cast();
    }
    let rotation = UnitQuaternion::from_quaternion(Quaternion::from(node.rotation.unwrap_or_default().0).cast());
    Matrix4::new_translation(&node.translation.unwrap_or_default().map(f64::from).into())
        * rotation.to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&node.scale.unwrap_or([1.0; 3]).map(f64::from).into())
}

fn joints(root: &Root, worlds: &Worlds) -> Vec<Joint> {
    let mut joints = vec![Joint::default(); root.nodes.len()];
    for (index, (node, world)) in root.nodes.iter().zip(worlds).enumerate() {
        let Some(world) = world else { continue };
        joints[index].name = node.name.clone().unwrap_or_default();
        joints[index].rest =
            rigid(&world.fixed_view::<3, 3>(0, 0).into(), world.column(3).xyz() * MILLIMETRES_PER_METRE);
        node.children.iter().flatten().for_each(|child| joints[child.value()].parent = Some(index));
    }
    for (joint, node) in joints.iter_mut().zip(&root.nodes) {
        let (local, parent) = (local_transform(node), joint.parent.and_then(|parent| worlds[parent]));
        let stated = node.rotation.map(|turn| UnitQuaternion::from_quaternion(Quaternion::from(turn.0).cast()));
        let place = rigid(&local.fixed_view::<3, 3>(0, 0).into(), local.column(3).xyz() * MILLIMETRES_PER_METRE);
        let turn = if node.matrix.is_some() { place.rotation } else { stated.unwrap_or_default() };
        let (translate, rotate) = (place.translation.into(), RotateOrder::default().degrees(&turn, [0.0; 3]));
        let parent = parent.unwrap_or_else(Matrix4::identity).fixed_view::<3, 3>(0, 0).into();
        joint.channels = Channels { translate, rotate, ..Channels::default() }.under(&parent, &joint.rest.rotation);
    }
    joints
}

/// A skinned mesh ignores its node, and goes where its joints put it.
pub(super) fn placement(
    scene: &Scene,
    (index, node): (usize, &Node),
    primitive: &Primitive,
    count: usize,
    worlds: &Worlds,
    accessors: &Accessors,
) -> Result<Placement> {
    let world = |node: usize| {
        let world = worlds.get(node).copied().flatten().ok_or_else(|| damaged("a skin's joint is not in the scene"));
        world.map(|world| world * MILLIMETRES_PER_METRE)
    };
    let mut placement = Placement::new(scene, index, world(index)?, count);
    let Some(skin) = node.skin else { return Ok(placement) };
    let skin = lookup(&accessors.root.skins, skin, "skin")?;
    let binds = skin.inverse_bind_matrices.map(|index| accessors.read::<16>(index)).transpose()?.unwrap_or_default();
    for (slot, joint) in skin.joints.iter().enumerate() {
        let bind = binds.get(slot).map_or(Matrix4::identity(), |matrix| Matrix4::from_column_slice(matrix));
        placement.bones.push((joint.value(), world(joint.value())? * bind));
    }
    let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
    let sets = (0..).map_while(|set| attribute(Semantic::Joints(set)).zip(attribute(Semantic::Weights(set))));
    for (slots, weights) in sets {
        let (slots, weights) = (accessors.read_for::<4>(slots, count)?, accessors.read_for::<4>(weights, count)?);
        for (vertex, lane) in (0..count).flat_map(|vertex| (0..4).map(move |lane| (vertex, lane))) {
            placement.bind(vertex, slots[vertex][lane] as usize, weights[vertex][lane]);
        }
    }
    Ok(placement)
}

/// Some converters name each target's accessor, and list no names. Others call every accessor the same.
fn accessor_names<'a>(root: &'a Root, mesh: &Mesh) -> Option<Vec<&'a str>> {
    mesh.primitives.iter().find_map(|primitive| {
        let targets = primitive.targets.iter().flatten();
        let names = targets.map(|target| root.accessors.get(target.positions?.value())?.name.as_deref());
        let names: Vec<&str> = names.map(Option::unwrap_or_default).collect();
        let mut seen = std::collections::HashSet::new();
        let are_distinct = names.iter().filter(|name| !name.is_empty()).all(|name| seen.insert(*name));
        (are_distinct && !seen.is_empty()).then_some(names)
    })
}

pub(super) fn target_names(root: &Root, mesh: &Mesh, index: usize) -> Result<Vec<String>> {
    let extras = |raw: &gltf::json::Extras| raw.as_ref().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
    let listed = std::iter::once(&mesh.extras).chain(mesh.primitives.iter().map(|primitive| &primitive.extras));
    let listed = listed.filter_map(extras).find_map(|extras| extras.get("targetNames").cloned());
    let listed = listed.filter(|names| !list(names).is_empty()).unwrap_or_else(|| accessor_names(root, mesh).into());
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

fn add_triangles(
    scene: &mut Scene,
    primitive: &Primitive,
    placement: &Placement,
    count: usize,
    uvs: Option<Vec<[f32; 2]>>,
    accessors: &Accessors,
) -> Result<()> {
    let corners: Vec<u32> = match primitive.indices {
        Some(indices) => accessors.read::<1>(indices)?.into_iter().map(|[corner]| corner as u32).collect(),
        None => (0..count as u32).collect(),
    };
    if corners.iter().any(|&corner| corner as usize >= count) {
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
    let material = primitive.material.map(|index| index.value()).filter(|&index| index < scene.materials.len());
    for triangle in triangles {
        let uvs = uvs.as_ref().map(|uvs| triangle.map(|corner| uvs[corner as usize]));
        placement.add_triangle(scene, triangle, Paint { uvs, material });
    }
    Ok(())
}
