//! An actor's muscles on a few points of a character's face: what the character's controls should do.

use mimetic_core::{Anchor, MorphMesh, Result, Shape, Vec3};
use mimetic_rig::{Atlas, Gap, Mix, Reading, Rig};
use mimetic_solve::LossSpec;
use nalgebra::Similarity3;
use serde::{Deserialize, Serialize};

use crate::face::Face;
use crate::graph::corner;
use crate::head::{Head, Opening, Tissue};
use crate::transfer::transfer;

/// The stations at which a gap is measured. Nearer the corners, two heads' edges differ too much.
const MEASURED: [usize; 3] = [6, 9, 12];
/// The face is the skin within so many millimetres of a landmark.
const REACH: f32 = 22.0;
const TEETH: usize = 12;

/// One place between the lips, or between an eye's lids.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Slit {
    /// The right one is 0. The lips have none.
    pub eye: Option<usize>,
    /// On the upper edge and the lower.
    pub ends: [Anchor; 2],
    /// The character's opening at rest.
    pub rest: f32,
    /// The actor's at the same place, and what a millimetre of that is on the character.
    actors: Gap,
    gain: f32,
}

impl Slit {
    /// How far the actor's has opened since rest, as on the character. It is negative where it closes.
    pub fn change(&self, mix: &Mix) -> f64 {
        (self.actors.at(mix) - f64::from(self.actors.rest)) * f64::from(self.gain)
    }

    /// The same, stopping where the character's edges meet. Lips that are parted at rest are a part of its look.
    pub fn change_until_shut(&self, mix: &Mix) -> f64 {
        self.change(mix).max(if self.eye.is_some() { -f64::from(self.rest) } else { 0.0 })
    }
}

/// All of it is in the character's face space.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Mask {
    /// From the character's space.
    pub space: Similarity3<f32>,
    /// Some of the character's, in rising order. Everything else here counts among these.
    pub vertices: Vec<u32>,
    pub rig: Rig,
    /// Spread over the face, and closer together near the lips and the lids.
    pub skin: Vec<u32>,
    /// The front of the lower teeth, if there are any.
    pub teeth: Vec<u32>,
    pub chin: u32,
    pub slits: Vec<Slit>,
}

fn skin_points(head: &Head) -> Vec<usize> {
    let (graph, marks) = (&head.graph, &head.outline.marks);
    let edges = head.outline.eyes.iter().chain([&head.outline.lips]).flat_map(Opening::both).collect::<Vec<_>>();
    let (to_edges, to_features) =
        (graph.distances(&edges, 200.0), graph.distances(&[&marks[3..14], &marks[17..]].concat(), REACH));
    let is_on_face = |&point: &usize| {
        head.is_skin(point) && to_features[point].is_finite() && graph.points[point].y > head.mark(8).y - 10.0
    };
    let mut skin: Vec<usize> = (0..graph.len()).filter(is_on_face).collect();
    skin.sort_by(|&a, &b| to_edges[a].total_cmp(&to_edges[b]));
    graph.nodes(skin.into_iter(), |point| (4.5 + 0.15 * to_edges[point]).min(11.0)).0
}

/// The eye, and the two edges on the actor and on the character, at each place where both faces have an opening.
fn openings(heads: [&Head; 2]) -> Vec<(Option<usize>, [[Anchor; 2]; 2])> {
    let (lips_part, eyes_open) =
        (heads.iter().all(|head| head.outline.lips_part), heads.iter().all(|head| head.outline.eyes_open));
    let lips = MEASURED.into_iter().filter(|_| lips_part).map(|station| (None, station));
    let lids = (0..2).flat_map(|eye| MEASURED.map(|station| (Some(eye), station))).filter(|_| eyes_open);
    let ends = |head: &Head, eye: Option<usize>, station: usize| {
        let opening = eye.map_or(&head.outline.lips, |eye| &head.outline.eyes[eye]);
        let ends = head.on_mesh(&[opening.upper[station], opening.lower[station]]);
        [ends[0], ends[1]]
    };
    lips.chain(lids).map(|(eye, station)| (eye, heads.map(|head| ends(head, eye, station)))).collect()
}

impl Mask {
    /// `own` is the actor's face.
    pub fn new(actor: &Rig, own: &Face, face: &Face, losses: &[LossSpec], atlas: &Atlas) -> Result<Self> {
        let head = &face.head;
        let to_own = own.head.space.inverse() * own.space();
        let shapes = actor.mesh.only(&own.vertices).placed(&to_own).shapes;
        let reading =
            Reading { muscles: actor.muscles().to_vec(), roles: actor.reading.roles.clone(), ..Reading::default() };
        let source = Rig::with_reading(MorphMesh { shapes, ..own.mesh.clone() }, reading)?;
        let (carried, _) = transfer(&source, &own.head, &face.mesh, head, losses, atlas)?;

        let first = head.gather(&(0..head.weld.len() as u32).collect::<Vec<_>>());
        let on_mesh = |points: Vec<usize>| points.into_iter().map(|point| first[point]).collect::<Vec<u32>>();
        let mut teeth: Vec<usize> = head.points_of(Tissue::LowerTeeth).chain(head.points_of(Tissue::Tongue)).collect();
        teeth.sort_by(|&a, &b| head.graph.points[b].z.total_cmp(&head.graph.points[a].z));
        teeth.truncate(teeth.len().div_ceil(3));
        let teeth = on_mesh(teeth.iter().copied().step_by(teeth.len() / TEETH + 1).collect());
        let (skin, chin, openings) =
            (on_mesh(skin_points(head)), first[corner(&head.outline.marks[8])], openings([&own.head, head]));
        let edges = openings.iter().flat_map(|(_, [_, ends])| ends.iter().flat_map(|end| end.vertices));
        let mut kept: Vec<u32> = skin.iter().chain(&teeth).copied().chain([chin]).chain(edges).collect();
        kept.sort_unstable();
        kept.dedup();
        let place = |vertex: u32| kept.partition_point(|other| *other < vertex) as u32;
        let mut mesh = carried.mesh.only(&kept).placed(&head.space);
        mesh.triangles.clear();

        let actors_mesh = source.mesh.placed(&own.head.space);
        let slit = |(eye, [actors, ends]): (Option<usize>, [[Anchor; 2]; 2])| {
            let ends = ends.map(|end| Anchor { vertices: end.vertices.map(place), ..end });
            let (actors, carried) =
                (Gap::between(&actors_mesh, actors, Vec3::y()), Gap::between(&mesh, ends, Vec3::y()));
            let change = |shape: &Shape| (shape.offset_at(&ends[0]) - shape.offset_at(&ends[1])).y;
            let widest = crate::graph::best_by(&actors.by_shape, |(_, opening)| *opening);
            let gain = match (eye, widest) {
                (Some(_), _) => carried.rest / actors.rest.max(1.0),
                (None, Some(&(shape, opening))) => (change(&mesh.shapes[shape]) / opening).clamp(0.5, 2.0),
                (None, None) => 1.0,
            };
            Slit { eye, ends, rest: carried.rest, actors, gain }
        };
        Ok(Self {
            space: face.space(),
            slits: openings.into_iter().map(slit).collect(),
            skin: skin.into_iter().map(place).collect(),
            teeth: teeth.into_iter().map(place).collect(),
            chin: place(chin),
            vertices: kept.iter().map(|&vertex| face.vertices[vertex as usize]).collect(),
            rig: Rig::with_reading(mesh, carried.reading)?,
        })
    }

    /// Where the face is in the character's space, for a picture.
    pub fn framing(&self) -> mimetic_rig::Anatomy {
        crate::head::framing(&self.space)
    }

    /// How one of the character's shapes moves each vertex here.
    pub fn moves(&self, shape: &Shape) -> Vec<Vec3> {
        self.vertices.iter().map(|&vertex| self.space.transform_vector(&shape.offset(vertex))).collect()
    }
}
