//! Guesses the muscle behind a shape from where it moves the skin, and which way.

use mimetic_core::{MorphMesh, Topology, Vec3, vertex_normals};

use crate::{Anatomy, Atlas, Rig, Side};

/// How far from its place a muscle is taken to act, in millimetres.
fn spread(region: Option<&str>) -> f32 {
    match region {
        Some("lids" | "eyes") => 16.0,
        Some("jaw") => 30.0,
        _ => 20.0,
    }
}

/// In millimetres.
const BLINK: f32 = 8.0;

pub struct Suggestion {
    pub muscle: String,
    /// 1 for a shape that works just where the muscle does, and the same way.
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
pub fn eyeballs(mesh: &MorphMesh, anatomy: &Anatomy) -> Vec<Vec<usize>> {
    let mut pieces: std::collections::BTreeMap<u32, Vec<usize>> = Default::default();
    let topology = Topology::new(&mesh.vertices, &mesh.triangles);
    topology.part.iter().enumerate().for_each(|(vertex, part)| pieces.entry(*part).or_default().push(vertex));
    let is_eyeball = |piece: &Vec<usize>| {
        let points = || piece.iter().map(|&vertex| anatomy.local(&mesh.vertices[vertex]));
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

/// Where a shape works hardest and which way, with the right half of the face folded onto the left.
struct Action {
    place: [f32; 2],
    pull: Vec3,
    /// The same direction with nothing folded, for what shifts the whole mouth or jaw aside.
    shift: Vec3,
    /// From -1, all on the right, to 1, all on the left.
    leaning: f32,
}

fn action(patches: &[Patch], anatomy: &Anatomy, moves: &[Vec3]) -> Action {
    let (mut place, mut pull, mut shift) = (Vec3::zeros(), Vec3::zeros(), Vec3::zeros());
    let mut total = f32::MIN_POSITIVE;
    for Patch { vertex, place: [x, y], area } in patches {
        let moved = Vec3::from(anatomy.axes.map(|axis| axis.dot(&moves[*vertex])));
        let weight = area * moved.norm_squared();
        place += Vec3::new(x.abs(), *y, (x / 10.0).clamp(-1.0, 1.0)) * weight * moved.norm();
        pull += Vec3::new(moved.x * x.signum(), moved.y, moved.z) * weight;
        shift += moved * weight;
        total += weight * moved.norm();
    }
    Action { place: (place.xy() / total).into(), pull: pull / total, shift: shift / total, leaning: place.z / total }
}

/// For each channel, the atlas's muscles from the likeliest down.
pub fn suggestions(rig: &Rig, anatomy: &Anatomy, atlas: &Atlas) -> Vec<Vec<Suggestion>> {
    let (patches, eyeballs) = (front(rig, anatomy), eyeballs(&rig.mesh, anatomy));
    let turns_eyes =
        rig.primaries().any(|(_, shape)| is_gaze(&shape.to_dense(rig.mesh.vertices.len()), &eyeballs, shape.peak()));
    let mut all: Vec<Vec<Suggestion>> = rig.muscles().iter().map(|_| Vec::new()).collect();
    for (channel, shape) in rig.primaries() {
        let moves = shape.to_dense(rig.mesh.vertices.len());
        let (gazes, found) = (is_gaze(&moves, &eyeballs, shape.peak()), action(&patches, anatomy, &moves));
        for (muscle, (place, pull)) in atlas.entries.iter().filter_map(|entry| Some((&entry.muscle, entry.action?))) {
            let region = muscle.region.as_deref();
            let (distance, pull) = (
                (found.place[0] - place[0].abs() as f32).hypot(found.place[1] - place[1] as f32),
                Vec3::from(pull.map(|part| part as f32)).normalize(),
            );
            let nearness = (-0.5 * (distance / spread(region)).powi(2)).exp();
            let one_sided = (found.leaning.abs() / 0.7).min(1.0);
            let (suffix, likeness) = match muscle.side {
                Side::Left => ("", found.shift.dot(&pull)),
                Side::Right => ("", -found.shift.dot(&pull)),
                Side::Both if one_sided > 0.6 => (if found.leaning > 0.0 { "_L" } else { "_R" }, found.pull.dot(&pull)),
                _ => ("", found.pull.dot(&pull) * (1.0 - one_sided)),
            };
            // Where no shape turns an eyeball, a gaze shows only in the lids, which a blink moves further.
            let suits = if !turns_eyes {
                region != Some("eyes") || shape.peak() < BLINK
            } else {
                (region == Some("eyes")) == gazes
            };
            if suits {
                all[channel].push(Suggestion { muscle: muscle.name.clone() + suffix, likeness: likeness * nearness });
            }
        }
        all[channel].sort_by(|a, b| b.likeness.total_cmp(&a.likeness));
    }
    all
}
