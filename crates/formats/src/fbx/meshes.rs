//! A rig with its animation. Every in-between is a channel of its own, since not all importers
//! take a channel with several sculpts.

use std::io::{Result, Write};

use mimetic_core::{Material, Part, Playback, Pose, Vec3, vertex_normals};

use super::container::{File, Record, record};
use super::{FOLLOWS, MILLIMETRES_PER_UNIT, SHARE};
use crate::Export;

fn flat(points: impl IntoIterator<Item = Vec3>, unit: f64) -> Vec<f64> {
    points.into_iter().flat_map(|point| [point.x, point.y, point.z].map(|length| f64::from(length) / unit)).collect()
}

fn matrix(pose: &Pose) -> Vec<f64> {
    Pose::from_parts((pose.translation.vector / MILLIMETRES_PER_UNIT).into(), pose.rotation)
        .to_homogeneous()
        .as_slice()
        .to_vec()
}

/// `correctives` names the shapes whose weights follow from the others'.
pub fn write_playback(out: &mut dyn Write, playback: &Playback, correctives: &[String], export: Export) -> Result<()> {
    let (scene, skeleton) = (playback.scene, &playback.skeleton);
    // Blender's importer draws straight lines between keys, whatever their tangents.
    let mut file = File::new(Export { is_spline: false, ..export }, playback.clock, playback.frames);
    let (mut joints, mut bound): (Vec<i64>, Vec<(i64, Pose)>) = Default::default();
    for bone in &skeleton.bones {
        let rest = skeleton.local_rest(bone);
        let joint =
            file.add_joint(&bone.name, bone.parent.map_or(File::SCENE, |parent| joints[parent]), &rest, Vec::new());
        bone.motion.iter().for_each(|motion| file.animate_joint(joint, &rest, motion));
        joints.push(joint);
        bound.push((joint, bone.rest));
    }
    let materials: Vec<i64> = scene.materials.iter().map(|material| add_material(&mut file, material)).collect();
    let normals = vertex_normals(&scene.mesh.vertices, &scene.mesh.triangles);
    for part in scene.parts.iter().filter(|part| !part.vertices.is_empty()) {
        let model = file.add_model(&part.name, "Mesh", File::SCENE, Vec::new());
        let mut slots: Vec<usize> =
            scene.paint[part.triangles.clone()].iter().filter_map(|paint| paint.material).collect();
        slots.sort_unstable();
        slots.dedup();
        slots.iter().for_each(|&material| file.connect(materials[material], model));
        let geometry =
            file.add(["Geometry", "Geometry", "Mesh"], &part.name, geometry(playback, part, &normals, &slots));
        file.connect(geometry, model);
        add_shapes(&mut file, playback, correctives, part, geometry);
        add_skin(&mut file, playback, part, geometry, &joints);
        bound.push((model, Pose::identity()));
    }
    if !joints.is_empty() {
        let nodes = bound
            .iter()
            .map(|(node, pose)| record!("PoseNode"; [record!("Node", *node), record!("Matrix", matrix(pose))]));
        let head = [record!("Type", "BindPose"), record!("Version", 100), record!("NbPoseNodes", bound.len() as i32)];
        file.add(["Pose", "Pose", "BindPose"], "rest", head.into_iter().chain(nodes));
    }
    file.write(out)
}

fn add_material(file: &mut File, material: &Material) -> i64 {
    let colour = record!("Properties70"; [Record::numbers("DiffuseColor", "Color", "A", &material.colour)]);
    file.add(
        ["Material", "Material", ""],
        &material.name,
        [record!("Version", 102), record!("ShadingModel", "lambert"), colour],
    )
}

fn geometry(playback: &Playback, part: &Part, normals: &[Vec3], slots: &[usize]) -> Vec<Record> {
    let (mesh, paint) = (&playback.scene.mesh, &playback.scene.paint[part.triangles.clone()]);
    let own = part.vertices.start as usize..part.vertices.end as usize;
    // A polygon's last corner is stored inverted.
    let corners = mesh.triangles[part.triangles.clone()]
        .iter()
        .map(|triangle| triangle.map(|vertex| (vertex - part.vertices.start) as i32));
    let mut records = vec![
        record!("Vertices", flat(mesh.vertices[own.clone()].iter().copied(), MILLIMETRES_PER_UNIT)),
        record!("PolygonVertexIndex", corners.flat_map(|[a, b, c]| [a, b, !c]).collect::<Vec<i32>>()),
        record!("GeometryVersion", 124),
    ];
    let mut listed = vec![record!("Version", 100)];
    let mut layer = |kind: &'static str, name: &str, [mapping, reference]: [&str; 2], data: Vec<Record>| {
        let head = [
            record!("Version", 101),
            record!("Name", name),
            record!("MappingInformationType", mapping),
            record!("ReferenceInformationType", reference),
        ];
        records.push(record!(kind, 0; head).with(data));
        listed.push(record!("LayerElement"; [record!("Type", kind), record!("TypedIndex", 0)]));
    };
    let normals = flat(normals[own].iter().map(|normal| normal.try_normalize(1e-12).unwrap_or(Vec3::z())), 1.0);
    layer("LayerElementNormal", "", ["ByVertice", "Direct"], vec![record!("Normals", normals)]);
    if paint.iter().any(|paint| paint.uvs.is_some()) {
        let uvs: Vec<f64> =
            paint.iter().flat_map(|paint| paint.uvs.unwrap_or_default()).flatten().map(f64::from).collect();
        let order: Vec<i32> = (0..3 * paint.len() as i32).collect();
        layer(
            "LayerElementUV",
            "UVMap",
            ["ByPolygonVertex", "IndexToDirect"],
            vec![record!("UV", uvs), record!("UVIndex", order)],
        );
    }
    if !slots.is_empty() {
        let chosen: Vec<i32> =
            paint.iter().map(|paint| slots.partition_point(|slot| Some(*slot) < paint.material) as i32).collect();
        layer("LayerElementMaterial", "", ["ByPolygon", "IndexToDirect"], vec![record!("Materials", chosen)]);
    }
    records.push(record!("Layer", 0; listed));
    records
}

fn add_shapes(file: &mut File, playback: &Playback, correctives: &[String], part: &Part, geometry: i64) {
    if part.shapes.is_empty() {
        return;
    }
    let deformer =
        file.add(["Deformer", "Deformer", "BlendShape"], &format!("{}_shapes", part.name), [record!("Version", 100)]);
    file.connect(deformer, geometry);
    for &index in &part.shapes {
        let (shape, nothing) = (&playback.scene.mesh.shapes[index], [(part.vertices.start, Vec3::zeros())]);
        // Importers drop a shape with no vertices, and its curve with it.
        let offsets = Some(shape.within(&part.vertices)).filter(|offsets| !offsets.is_empty()).unwrap_or(&nothing);
        let sculpt = file.add(
            ["Geometry", "Geometry", "Shape"],
            &shape.name,
            [
                record!("Version", 100),
                record!(
                    "Indexes",
                    offsets.iter().map(|(vertex, _)| (vertex - part.vertices.start) as i32).collect::<Vec<i32>>()
                ),
                record!("Vertices", flat(offsets.iter().map(|(_, offset)| *offset), MILLIMETRES_PER_UNIT)),
            ],
        );
        let at_rest = 100.0 * part.rest_weight(index);
        let mut properties = vec![Record::numbers("DeformPercent", "Number", "A+", &[at_rest])];
        let follows = |name: &str| record!("P", FOLLOWS, "KString", "", "U", name);
        if let Some(between) = playback.in_betweens.iter().find(|between| between.shape == index) {
            let sculpted = playback.sculpted(part, between.of).find(|other| *other == between);
            properties.push(follows(&playback.scene.mesh.shapes[between.of].name));
            properties.extend(sculpted.map(|between| Record::numbers(SHARE, "Number", "U", &[between.at])));
        } else if correctives.contains(&shape.name) {
            properties.push(follows(""));
        }
        let channel = file.add(
            ["Deformer", "SubDeformer", "BlendShapeChannel"],
            &shape.name,
            [
                record!("Version", 100),
                record!("Properties70"; properties),
                record!("DeformPercent", at_rest),
                record!("FullWeights", vec![100.0]),
            ],
        );
        file.connect(channel, deformer);
        file.connect(sculpt, channel);
        let weights = playback.weights_on(part, index);
        if !file.export.skips_still || weights.iter().any(|weight| 100.0 * weight != at_rest) {
            file.animate_number(channel, "DeformPercent", &weights, 100.0);
        }
    }
}

fn add_skin(file: &mut File, playback: &Playback, part: &Part, geometry: i64, joints: &[i64]) {
    if joints.is_empty() {
        return;
    }
    let skin = file.add(
        ["Deformer", "Deformer", "Skin"],
        &format!("{}_skin", part.name),
        [record!("Version", 101), record!("Link_DeformAcuracy", 50.0)],
    );
    file.connect(skin, geometry);
    for (index, (bone, &joint)) in playback.skeleton.bones.iter().zip(joints).enumerate() {
        let weight = |vertex: u32| {
            let (_, weight) = playback.skeleton.skin[vertex as usize].iter().find(|(other, _)| *other == index)?;
            Some(((vertex - part.vertices.start) as i32, f64::from(*weight)))
        };
        let (vertices, weights): (Vec<i32>, Vec<f64>) = part.vertices.clone().filter_map(weight).unzip();
        let cluster = file.add(
            ["Deformer", "SubDeformer", "Cluster"],
            &bone.name,
            [
                record!("Version", 100),
                record!("Indexes", vertices),
                record!("Weights", weights),
                record!("Transform", matrix(&bone.rest.inverse())),
                record!("TransformLink", matrix(&bone.rest)),
            ],
        );
        file.connect(cluster, skin);
        file.connect(joint, cluster);
    }
}
