//! Guesses the muscle behind a shape from where it moves the skin, and which way.

use mimetic_core::{Topology, Vec3, vertex_normals};

use crate::{Anatomy, Atlas, Rig, Side};

/// How far from its place a muscle is taken to act, in millimetres.
fn spread(region: Option<&str>) -> f32 {
    match region {
        Some("lids" | "eyes") => 9.0,
        Some("jaw") => 20.0,
        _ => 14.0,
    }
}

pub struct Suggestion {
    pub muscle: String,
    /// The cosine between the shape's motion and the muscle's.
    pub likeness: f32,
}

/// A piece of the face's front, as left and up of the nose's tip.
struct Patch {
    vertex: usize,
    place: [f32; 2],
    area: f32,
}

/// The outermost surface as seen from the front, without the eyeballs' backs, the teeth or the head's far side.
fn front(rig: &Rig, anatomy: &Anatomy) -> Vec<Patch> {
    const CELL: f32 = 4.0;
    let (vertices, normals) = (&rig.mesh.vertices, vertex_normals(&rig.mesh.vertices, &rig.mesh.triangles));
    let local: Vec<Vec3> = vertices.iter().map(|vertex| anatomy.local(vertex)).collect();
    let near = |point: &&Vec3| point.x.abs() < 25.0 && point.y.abs() < 45.0;
    let tip = local.iter().filter(near).max_by(|a, b| a.z.total_cmp(&b.z)).copied().unwrap_or_default();
    let cell = |point: &Vec3| [(point.x / CELL).round() as i32, (point.y / CELL).round() as i32];
    let mut outermost = std::collections::HashMap::new();
    local.iter().for_each(|point| {
        _ = outermost.entry(cell(point)).and_modify(|z: &mut f32| *z = z.max(point.z)).or_insert(point.z)
    });
    let patch = |(vertex, point): (usize, &Vec3)| {
        let (area, from_tip) = (normals[vertex].dot(&anatomy.axes[2]), point - tip);
        let shows =
            area > 0.0 && point.z > outermost[&cell(point)] - 8.0 && from_tip.z > -90.0 && from_tip.xy().norm() < 110.0;
        shows.then_some(Patch { vertex, place: from_tip.xy().into(), area })
    };
    local.iter().enumerate().filter_map(patch).collect()
}

/// Whether a shape turns an eyeball, whose back goes the other way from its front.
fn is_gaze(moves: &[Vec3], eyeballs: &[Vec<usize>], peak: f32) -> bool {
    eyeballs
        .iter()
        .any(|ball| ball.iter().filter(|&&vertex| moves[vertex].norm() > 0.3 * peak).count() * 3 > ball.len())
}

/// The vertices of each separate piece that is as big and as round as an eyeball, and lies where one would.
pub fn eyeballs(rig: &Rig, anatomy: &Anatomy) -> Vec<Vec<usize>> {
    let mut pieces: std::collections::BTreeMap<u32, Vec<usize>> = Default::default();
    let topology = Topology::new(&rig.mesh.vertices, &rig.mesh.triangles);
    topology.part.iter().enumerate().for_each(|(vertex, part)| pieces.entry(*part).or_default().push(vertex));
    let is_eyeball = |piece: &Vec<usize>| {
        let points = || piece.iter().map(|&vertex| anatomy.local(&rig.mesh.vertices[vertex]));
        let (least, most) = (
            points().reduce(|a, b| a.inf(&b)).unwrap_or_default(),
            points().reduce(|a, b| a.sup(&b)).unwrap_or_default(),
        );
        let (size, middle) = (most - least, (most + least) / 2.0);
        (15.0..60.0).contains(&size.x)
            && (size.y / size.x - 1.0).abs() < 0.15
            && middle.x.abs() > size.x / 2.0
            && middle.y > 0.0
    };
    pieces.into_values().filter(is_eyeball).collect()
}

/// For each channel, the atlas's muscles from the likeliest down.
pub fn suggestions(rig: &Rig, anatomy: &Anatomy, atlas: &Atlas) -> Vec<Vec<Suggestion>> {
    let (patches, eyeballs) = (front(rig, anatomy), eyeballs(rig, anatomy));
    let mut templates: Vec<(String, bool, Vec<Vec3>)> = Vec::new();
    for (muscle, (place, pull)) in atlas.entries.iter().filter_map(|entry| Some((&entry.muscle, entry.action?))) {
        let (spread, pull) = (spread(muscle.region.as_deref()), Vec3::from(pull.map(|part| part as f32)));
        let on_side = |patch: &Patch, sign: f32| {
            let squared =
                (patch.place[0] - sign * place[0] as f32).powi(2) + (patch.place[1] - place[1] as f32).powi(2);
            Vec3::new(pull.x * sign, pull.y, pull.z) * (-squared / (2.0 * spread * spread)).exp()
        };
        let sides: &[(&str, &[f32])] = match muscle.side {
            Side::Both => &[("", &[1.0, -1.0]), ("_L", &[1.0]), ("_R", &[-1.0])],
            Side::Centre => &[("", &[1.0, -1.0])],
            Side::Left => &[("", &[1.0])],
            Side::Right => &[("", &[-1.0])],
        };
        for (suffix, signs) in sides {
            let field = patches.iter().map(|patch| signs.iter().map(|&sign| on_side(patch, sign)).sum()).collect();
            templates.push((muscle.name.clone() + suffix, muscle.region.as_deref() == Some("eyes"), field));
        }
    }
    let dot = |a: &[Vec3], b: &[Vec3]| -> f32 {
        patches.iter().zip(a).zip(b).map(|((patch, a), b)| patch.area * a.dot(b)).sum()
    };
    let mut all: Vec<Vec<Suggestion>> = rig.muscles().iter().map(|_| Vec::new()).collect();
    for (channel, shape) in rig.primaries() {
        let moves = shape.to_dense(rig.mesh.vertices.len());
        let gazes = is_gaze(&moves, &eyeballs, shape.peak());
        let field: Vec<Vec3> =
            patches.iter().map(|patch| Vec3::from(anatomy.axes.map(|axis| axis.dot(&moves[patch.vertex])))).collect();
        for (muscle, _, template) in templates.iter().filter(|(_, turns_eye, _)| *turns_eye == gazes) {
            let likeness = dot(&field, template) / (dot(&field, &field) * dot(template, template)).sqrt().max(1e-12);
            all[channel].push(Suggestion { muscle: muscle.clone(), likeness });
        }
        all[channel].sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    }
    all
}
