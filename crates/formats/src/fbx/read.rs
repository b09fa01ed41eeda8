use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use mimetic_core::{
    Channels, Error, FileSpace, InBetween, IoContext, Joint, Material, Paint, Part, Result, RotateOrder, Scene, Shape,
    rigid, sculpt_weights, text,
};
use nalgebra::{Matrix3, Matrix4, UnitQuaternion};

use crate::placed::{Placement, checked};

/// One mesh's sculpts for one channel, each with the weight at which it is whole.
struct Channel {
    part: usize,
    stops: Vec<f64>,
    sculpts: Vec<Shape>,
    at_rest: f64,
}

pub(super) fn load(path: &Path) -> Result<ufbx::SceneRoot> {
    let bytes = std::fs::read(path).reading(path)?;
    let options = ufbx::LoadOpts { file_format: ufbx::FileFormat::Fbx, node_depth_limit: 1000, ..Default::default() };
    ufbx::load_memory(&bytes, options).map_err(|error| {
        Error::in_file(path, format!("not a whole FBX file ({})", &*error.description)).remedy("export it again")
    })
}

fn file_space(settings: &ufbx::SceneSettings) -> FileSpace {
    let direction = |axis: ufbx::CoordinateAxis| {
        let code = axis as usize;
        nalgebra::RowVector3::from_fn(|_, column| if column == code / 2 { [1.0, -1.0][code % 2] } else { 0.0 })
    };
    let axes = Matrix3::from_rows(&[settings.axes.right, settings.axes.up, settings.axes.front].map(direction));
    FileSpace {
        millimetres: Some(settings.unit_meters * 1000.0)
            .filter(|unit| *unit > 0.0)
            .unwrap_or(super::MILLIMETRES_PER_UNIT),
        axes: if axes.determinant() == 0.0 { Matrix3::identity() } else { axes },
    }
}

fn to_scene(space: &FileSpace, m: &ufbx::Matrix) -> Matrix4<f64> {
    let matrix = Matrix4::new(
        m.m00, m.m01, m.m02, m.m03, m.m10, m.m11, m.m12, m.m13, m.m20, m.m21, m.m22, m.m23, 0.0, 0.0, 0.0, 1.0,
    );
    (space.axes * space.millimetres).to_homogeneous() * matrix
}

/// What Maya's importer puts in a node's channels.
fn joint_channels(node: &ufbx::Node, space: &FileSpace, own: &UnitQuaternion<f64>) -> Channels {
    let stated = |name: &str| {
        let value = node.element.props.find_prop(name).map(|property| &property.value_vec4);
        value.map_or([0.0; 3], |value| [value.x, value.y, value.z])
    };
    let parent = node.parent.as_ref().map(|parent| to_scene(space, &parent.node_to_world) / space.millimetres);
    let channels = Channels {
        translate: stated("Lcl Translation").map(|length| length * space.millimetres),
        rotate: stated("Lcl Rotation"),
        order: RotateOrder::named(&format!("{:?}", node.rotation_order)).unwrap_or_default(),
        orient: stated("PreRotation"),
        ..Channels::default()
    };
    channels.under(&parent.map_or(space.axes, |parent| parent.fixed_view::<3, 3>(0, 0).into()), own)
}

/// A weight that is animated was saved at some frame, which need not be the rest.
fn weight_at_rest(channel: &ufbx::BlendChannel, animation: &ufbx::Anim) -> f64 {
    let time = |step: u32| animation.time_begin + (animation.time_end - animation.time_begin) * f64::from(step) / 16.0;
    let holds = |step| (channel.evaluate_blend_weight(animation, time(step)) - channel.weight).abs() < 1e-5;
    if channel.weight != 0.0 && (0..=16).all(holds) { crate::rounded(channel.weight) } else { 0.0 }
}

/// Joins every mesh in world space, by node, with each one's control points in their own order.
pub fn read_scene(path: &Path) -> Result<Scene> {
    let file = load(path)?;
    let mut scene = Scene { space: file_space(&file.settings), ..Scene::default() };
    scene.materials = file.materials.iter().map(|found| material(found, path)).collect();
    for node in &file.nodes {
        let world = to_scene(&scene.space, &node.node_to_world);
        let rest = rigid(&world.fixed_view::<3, 3>(0, 0).into(), world.column(3).xyz());
        scene.joints.push(Joint {
            name: node.element.name.to_string(),
            parent: node.parent.as_ref().map(|parent| parent.element.typed_id as usize),
            rest,
            channels: joint_channels(node, &scene.space, &rest.rotation),
            weights: Vec::new(),
        });
    }
    let mut channels: BTreeMap<usize, Vec<Channel>> = BTreeMap::new();
    for node in &file.nodes {
        let Some(mesh) = &node.mesh else { continue };
        let placement = add_part(&mut scene, node, mesh);
        let mut shapes = Vec::new();
        for channel in mesh.blend_deformers.iter().flat_map(|deformer| &deformer.channels) {
            let Some(sculpts) = read_channel(channel, &file.anim, &placement, scene.parts.len() - 1) else { continue };
            shapes.push(scene.shape_for(&channel.element.name, &shapes));
            channels.entry(shapes[shapes.len() - 1]).or_default().push(sculpts);
        }
    }
    let mut taken = HashSet::new();
    scene.mesh.shapes.iter_mut().for_each(|shape| shape.name = text::unique(&shape.name, &mut taken));
    channels.iter().for_each(|(&shape, channels)| add_shape(&mut scene, shape, channels, &mut taken));
    checked(scene).map_err(|error| error.at(path.display()))
}

fn material(material: &ufbx::Material, path: &Path) -> Material {
    let base = &material.pbr.base_color;
    let picture = |texture: &ufbx::Ref<ufbx::Texture>| match &texture.content[..] {
        [] => std::fs::read(path.with_file_name(texture.relative_filename.replace('\\', "/"))).ok(),
        embedded => Some(embedded.to_vec()),
    };
    // A texture takes the colour's place, which is then often left black.
    let own = [base.value_vec4.x, base.value_vec4.y, base.value_vec4.z];
    Material {
        name: material.element.name.to_string(),
        colour: if base.texture.is_some() { [1.0; 3] } else { own },
        picture: base.texture.as_ref().and_then(picture),
    }
}

fn add_part(scene: &mut Scene, node: &ufbx::Node, mesh: &ufbx::Mesh) -> Placement {
    let (index, first_vertex, first_triangle) =
        (node.element.typed_id as usize, scene.mesh.vertices.len() as u32, scene.mesh.triangles.len());
    let mut placement =
        Placement::new(scene, index, to_scene(&scene.space, &node.geometry_to_world), mesh.vertices.len());
    for cluster in mesh.skin_deformers.iter().take(1).flat_map(|skin| &skin.clusters) {
        let Some(bone) = &cluster.bone_node else { continue };
        placement.bones.push((bone.element.typed_id as usize, to_scene(&scene.space, &cluster.geometry_to_world)));
        for (&vertex, &weight) in cluster.vertices.iter().zip(cluster.weights.iter()) {
            placement.bind(vertex as usize, placement.bones.len() - 1, weight);
        }
    }
    placement.add_vertices(scene, &mesh.vertices.iter().map(|point| [point.x, point.y, point.z]).collect::<Vec<_>>());
    let mut corners = Vec::new();
    for (number, &face) in mesh.faces.iter().enumerate().filter(|(_, face)| face.num_indices >= 3) {
        let material = mesh.face_material.get(number).and_then(|&slot| node.materials.get(slot as usize));
        let material = material.map(|material| material.element.typed_id as usize);
        let count = ufbx::triangulate_face_vec(&mut corners, mesh, face) as usize;
        for triangle in corners.as_chunks::<3>().0.iter().take(count) {
            let uv = |corner: u32| [mesh.vertex_uv[corner as usize].x as f32, mesh.vertex_uv[corner as usize].y as f32];
            let paint = Paint { uvs: mesh.vertex_uv.exists.then(|| triangle.map(uv)), material };
            placement.add_triangle(scene, triangle.map(|corner| mesh.vertex_indices[corner as usize]), paint);
        }
    }
    scene.parts.push(Part {
        name: node.element.name.to_string(),
        node: Some(index),
        vertices: first_vertex..scene.mesh.vertices.len() as u32,
        triangles: first_triangle..scene.mesh.triangles.len(),
        ..Part::default()
    });
    placement
}

fn read_channel(
    channel: &ufbx::BlendChannel,
    animation: &ufbx::Anim,
    placement: &Placement,
    part: usize,
) -> Option<Channel> {
    let mut found =
        Channel { part, stops: Vec::new(), sculpts: Vec::new(), at_rest: weight_at_rest(channel, animation) };
    for key in channel.keyframes.iter() {
        let stop = (key.target_weight * 1e6).round() / 1e6;
        if !stop.is_normal() || found.stops.contains(&stop) {
            continue;
        }
        let moves = key.shape.offset_vertices.iter().zip(key.shape.position_offsets.iter()).enumerate();
        let offsets: Vec<_> = placement
            .offsets(moves.map(|(entry, (&vertex, offset))| {
                let weight = key.shape.offset_weights.get(entry).copied().unwrap_or(1.0);
                (vertex as usize, [offset.x, offset.y, offset.z].map(|length| length * weight))
            }))
            .collect();
        found.stops.push(stop);
        found.sculpts.push(Shape::blend("", [(&offsets[..], 1.0)]));
    }
    (!found.stops.is_empty()).then_some(found)
}

/// Meshes may sculpt one channel at different weights, so each is sampled at all of them.
fn add_shape(scene: &mut Scene, of: usize, channels: &[Channel], taken: &mut HashSet<String>) {
    let mut stops: Vec<f64> =
        channels.iter().flat_map(|channel| &channel.stops).copied().filter(|stop| *stop != 1.0).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    stops.insert(0, 1.0);
    for (sculpt, &at) in stops.iter().enumerate() {
        let shape = if at == 1.0 { of } else { scene.mesh.shapes.len() };
        if shape != of {
            let name = text::unique(&InBetween::name(&scene.mesh.shapes[of].name, at), taken);
            scene.mesh.shapes.push(Shape { name, offsets: Vec::new() });
            scene.in_betweens.push(InBetween { shape, of, at });
        }
        for channel in channels {
            let terms =
                channel.sculpts.iter().map(|sculpt| &sculpt.offsets[..]).zip(sculpt_weights(&channel.stops, at));
            scene.mesh.shapes[shape].offsets.extend(Shape::blend("", terms).offsets);
            let (part, at_rest) = (&mut scene.parts[channel.part], sculpt_weights(&stops, channel.at_rest)[sculpt]);
            part.shapes.push(shape);
            part.rest_weights.extend(at_rest.is_normal().then_some((shape, at_rest)));
        }
    }
}
