//! A neutral head, understood.

pub(crate) mod guess;
mod landmarks;
mod openings;
mod parts;
mod view;

pub use landmarks::{COUNT as LANDMARKS, Marks, mirrored};
use mimetic_core::{Anchor, Error, MorphMesh, Result, Shape, Surface, Vec3, ease, vertex_normals};
use nalgebra::Similarity3;
pub use openings::{Opening, STATIONS};
pub use parts::{Ball, Tissue};
use view::View;

use crate::graph::{Graph, corner};

/// Between the middles of an average head's eyes, in millimetres.
const EYES_APART: f32 = 63.0;
pub const MOST_VERTICES: usize = 400_000;

#[derive(Debug, Clone)]
pub struct Outline {
    pub marks: Vec<Anchor>,
    /// The right one first.
    pub eyes: [Opening; 2],
    pub lips: Opening,
    /// Whether the mesh has these openings, or they are only drawn on it.
    pub eyes_open: bool,
    pub lips_part: bool,
}

/// It is welded, and in face space: left, up and forward from between the eyes, at an average head's size.
#[derive(Debug, Clone)]
pub struct Head {
    pub(crate) graph: Graph,
    /// From the mesh's space.
    pub(crate) space: Similarity3<f32>,
    /// The graph's point for each of the mesh's vertices.
    pub(crate) weld: Vec<u32>,
    pub(crate) outline: Outline,
    pub(crate) tissue: Vec<Tissue>,
    pub(crate) balls: [Ball; 2],
    /// How much of the jaw's motion each point follows.
    pub(crate) jaw: Vec<f32>,
}

fn placed(points: &[Vec3], space: &Similarity3<f32>) -> Vec<Vec3> {
    points.iter().map(|point| space.transform_point(&(*point).into()).coords).collect()
}

/// Where a face is in the mesh that `space` takes to face space.
pub(crate) fn framing(space: &Similarity3<f32>) -> mimetic_rig::Anatomy {
    mimetic_rig::Anatomy {
        centre: space.inverse_transform_point(&Vec3::new(0.0, -25.0, -35.0).into()).coords,
        axes: [0, 1, 2].map(|axis| space.isometry.rotation.inverse() * Vec3::ith(axis, 1.0)),
        size: Vec3::new(135.0, 175.0, 90.0) / space.scaling(),
        regions: Vec::new(),
        seams: Vec::new(),
    }
}

/// Looks at the face from the front, with the piece that holds `on_skin` as its skin.
fn outline_of(
    graph: &Graph,
    pieces: &[Vec<usize>],
    on_skin: usize,
    trace: impl FnOnce(&Graph, &View, &View) -> Option<Outline>,
) -> Option<Outline> {
    let (mut skin, mut round) = (vec![false; graph.len()], vec![false; graph.len()]);
    for piece in pieces {
        let (is_skin, is_round) =
            (piece.contains(&on_skin), guess::round_piece(piece.iter().map(|&point| graph.points[point])).is_some());
        piece.iter().for_each(|&point| (skin[point], round[point]) = (is_skin, is_round && !is_skin));
    }
    let only_skin = Graph::new(graph.points.clone(), graph.triangles_within(|point| skin[point]));
    let skin = View::new(&graph.points, only_skin.triangles.clone(), [[-140.0, -220.0], [140.0, 70.0]], 0.2);
    trace(
        &only_skin,
        &skin,
        &View::new(&graph.points, graph.triangles_within(|point| round[point]), [[-80.0, -40.0], [80.0, 40.0]], 0.2),
    )
}

fn search(graph: &Graph, pieces: &[Vec<usize>]) -> Option<Outline> {
    let attempt = |space: Similarity3<f32>| {
        let graph = Graph { points: placed(&graph.points, &space), ..graph.clone() };
        let bridge =
            View::new(&graph.points, graph.triangles.clone(), [[-1.0, -16.0], [1.0, -14.0]], 0.5).at(0.0, -15.0)?;
        outline_of(&graph, pieces, corner(&bridge.anchor), landmarks::find).filter(|outline| {
            landmarks::check_layout(&outline.marks.iter().map(|mark| mark.blend(&graph.points)).collect::<Vec<_>>())
                .is_ok()
        })
    };
    // The first look finds the eyes, and the second has them where they belong.
    let attempt = |guess: Similarity3<f32>| {
        let (first, at) = (attempt(guess)?, placed(&graph.points, &guess));
        let [right, left] = first.eyes.each_ref().map(|eye| eye.middle(STATIONS / 2, &at));
        let centred = guess::face_space(
            [Vec3::x(), Vec3::y(), Vec3::z()],
            (left + right) / 2.0,
            EYES_APART / (left - right).norm(),
        );
        attempt(centred * guess)
            .filter(|second| second.eyes_open >= first.eyes_open && second.lips_part >= first.lips_part)
            .or(Some(first))
    };
    let (mut best, sureness) = (None, |outline: &Outline| u8::from(outline.eyes_open) + u8::from(outline.lips_part));
    for outline in guess::guesses(graph, pieces).filter_map(attempt) {
        if sureness(&outline) == 2 {
            return Some(outline);
        }
        best = best.filter(|best| sureness(best) >= sureness(&outline)).or(Some(outline));
    }
    best
}

impl Head {
    /// Finds the landmarks, unless they are given.
    pub fn new(mesh: &MorphMesh, given: Option<&Marks>) -> Result<Self> {
        if mesh.vertices.len() > MOST_VERTICES {
            return Err(Error::new(format!(
                "the mesh has {} vertices, and the most is {MOST_VERTICES}",
                mesh.vertices.len()
            ))
            .remedy("give the head alone, or a lower subdivision level"));
        }
        let no_head = || {
            Error::new("no human-like face was found on this mesh").remedy(
                "give a neutral head, square to the axes, with open eyes; or give its 68 landmarks with --landmarks",
            )
        };
        let (graph, weld) = Graph::welded(&mesh.vertices, &mesh.triangles);
        let pieces = graph.pieces(|_| true);
        let skin_of = |point: usize| {
            let mut skin = vec![false; graph.len()];
            pieces.iter().filter(|piece| piece.contains(&point)).flatten().for_each(|&point| skin[point] = true);
            skin
        };
        let (marks, found) = match given {
            Some(given) => {
                given.check_counting(&mesh.vertices)?;
                let skin = skin_of(corner(&given.on(&graph, &weld, |_| true)?[30]));
                (given.on(&graph, &weld, |point| skin[point])?, None)
            }
            None => {
                search(&graph, &pieces).map(|outline| (outline.marks.clone(), Some(outline))).ok_or_else(no_head)?
            }
        };
        let at: Vec<Vec3> = marks.iter().map(|mark| mark.blend(&graph.points)).collect();
        let space = landmarks::space_of(&at).unwrap_or_default();
        landmarks::check_layout(&placed(&at, &space))?;
        let (nose, skin) = (corner(&marks[30]), skin_of(corner(&marks[30])));
        let graph = Graph::new(placed(&graph.points, &space), graph.triangles);
        if vertex_normals(&graph.points, &graph.triangles)[corner(&marks[29])].z < 0.0 {
            return Err(Error::new("the head is inside out").remedy("flip its normals"));
        }
        let outline = found.or_else(|| {
            outline_of(&graph, &pieces, nose, |graph, skin, eyeballs| landmarks::around(graph, skin, eyeballs, marks))
        });
        let outline =
            outline.filter(|outline| outline.marks.iter().all(|mark| skin[corner(mark)])).ok_or_else(|| {
                Error::new("the landmarks are not all on one piece of skin")
                    .remedy("put none on an eyeball, a tooth or a lash")
            })?;
        let (tissue, balls) = parts::classify(&graph, &pieces, &skin, &outline);
        Ok(Self { jaw: parts::jaw_weights(&graph, &tissue, &outline)?, graph, space, weld, outline, tissue, balls })
    }

    /// The same head with its vertices elsewhere.
    pub fn reshaped(&self, vertices: &[Vec3]) -> Self {
        let points = self.gather(&placed(vertices, &self.space));
        let balls = [0, 1].map(|side| {
            let eyeball = self.points_of(Tissue::Eyeball(side));
            let (motion, scale) = crate::rigid::fit(eyeball.map(|point| (self.graph.points[point], points[point])));
            let Ball { centre, radius } = self.balls[side];
            Ball { centre: centre + crate::rigid::offset(&motion, centre), radius: radius * scale }
        });
        Self { graph: Graph::new(points, self.graph.triangles.clone()), balls, ..self.clone() }
    }

    /// Against an average head's, if the mesh is in millimetres.
    pub fn size(&self) -> f32 {
        1.0 / self.space.scaling()
    }

    /// In the mesh's space: left, up and forward.
    pub fn axes(&self) -> [Vec3; 3] {
        [0, 1, 2].map(|axis| self.space.isometry.rotation.inverse() * Vec3::ith(axis, 1.0))
    }

    /// Where the face is, for a picture of a head that has no muscles to tell by.
    pub fn framing(&self) -> mimetic_rig::Anatomy {
        framing(&self.space)
    }

    /// How many of the mesh's vertices are of each kind that it has.
    pub fn census(&self) -> Vec<(&'static str, usize)> {
        let mut counts: Vec<(&str, usize)> = Vec::new();
        for name in self.weld.iter().map(|&point| self.tissue[point as usize].name()) {
            match counts.iter_mut().find(|(other, _)| *other == name) {
                Some((_, count)) => *count += 1,
                None => counts.push((name, 1)),
            }
        }
        counts
    }

    /// What the user should know of a rig on this head.
    pub fn warnings(&self) -> Vec<String> {
        let all = [
            (!self.outline.lips_part, "the lips are one surface, so the jaw stretches them and cannot part them"),
            (!self.outline.eyes_open, "the eyes have no openings, so the lids' edges are a guess"),
        ];
        all.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()).collect()
    }

    /// The landmarks, on the mesh's own vertices.
    pub fn landmarks(&self) -> Vec<Anchor> {
        self.on_mesh(&self.outline.marks)
    }

    pub fn landmark_vertices(&self) -> Vec<u32> {
        self.landmarks().iter().map(|mark| corner(mark) as u32).collect()
    }

    /// From the mesh's space.
    pub fn face_space(&self) -> Similarity3<f32> {
        self.space
    }

    /// The skin that shows, on the mesh's own vertices.
    pub fn skin(&self) -> Vec<[u32; 3]> {
        let first = self.gather(&(0..self.weld.len() as u32).collect::<Vec<_>>());
        let triangles = self.graph.triangles_within(|point| self.is_skin(point));
        triangles.iter().map(|triangle| triangle.map(|point| first[point as usize])).collect()
    }

    /// How far each of the mesh's vertices may follow loose flesh. Eyes, teeth and the lids' edges may not.
    pub fn softness(&self) -> Vec<f32> {
        let edges = self.outline.eyes.each_ref().map(Opening::both).concat();
        let edges: Vec<Vec3> = edges.iter().map(|anchor| anchor.blend(&self.graph.points)).collect();
        let softness = |&point: &u32| match self.tissue[point as usize] {
            Tissue::Skin | Tissue::Lining | Tissue::Worn => {
                let distances = edges.iter().map(|edge| (edge - self.graph.points[point as usize]).norm());
                ease(4.0, 10.0, distances.fold(f32::INFINITY, f32::min))
            }
            _ => 0.0,
        };
        self.weld.iter().map(softness).collect()
    }

    pub(crate) fn on_mesh(&self, anchors: &[Anchor]) -> Vec<Anchor> {
        let first = self.gather(&(0..self.weld.len() as u32).collect::<Vec<_>>());
        anchors
            .iter()
            .map(|anchor| Anchor { vertices: anchor.vertices.map(|point| first[point as usize]), ..*anchor })
            .collect()
    }

    pub(crate) fn mark(&self, landmark: usize) -> Vec3 {
        self.outline.marks[landmark].blend(&self.graph.points)
    }

    pub(crate) fn points_of(&self, tissue: Tissue) -> impl Iterator<Item = usize> + Clone + '_ {
        (0..self.graph.len()).filter(move |&point| self.tissue[point] == tissue)
    }

    /// Each point's distance from the nearest lid's edge, which is infinite beyond `reach`.
    pub(crate) fn to_lids(&self, reach: f32) -> Vec<f32> {
        self.graph.distances(&self.outline.eyes.each_ref().map(Opening::both).concat(), reach)
    }

    pub(crate) fn is_skin(&self, point: usize) -> bool {
        self.tissue[point] == Tissue::Skin
    }

    /// The skin that shows, with its points at `points`.
    pub(crate) fn surface(&self, points: &[Vec3]) -> Surface {
        let mut triangles = self.graph.triangles.clone();
        triangles.retain(|triangle| triangle.iter().any(|&point| self.is_skin(point as usize)));
        Surface::new(points, &triangles)
    }

    /// A value for each point, from one for each vertex.
    pub(crate) fn gather<T: Copy + Default>(&self, values: &[T]) -> Vec<T> {
        let mut gathered = vec![T::default(); self.graph.len()];
        self.weld.iter().zip(values).rev().for_each(|(&point, value)| gathered[point as usize] = *value);
        gathered
    }

    /// A shape as each point's motion in face space.
    pub(crate) fn moves(&self, shape: &Shape) -> Vec<Vec3> {
        self.gather(&shape.to_dense(self.weld.len())).iter().map(|offset| self.space.transform_vector(offset)).collect()
    }

    /// The reverse. Motion that no one could see is left out, which keeps the shape sparse.
    pub(crate) fn shape(&self, name: &str, moves: &[Vec3]) -> Shape {
        let offset = |&point: &u32| {
            let (moved, is_soft) = (
                moves[point as usize],
                matches!(self.tissue[point as usize], Tissue::Skin | Tissue::Lining | Tissue::Socket),
            );
            let kept = if is_soft { ease(0.01, 0.04, moved.norm()) } else { f32::from(moved.norm() > 1e-4) };
            self.space.inverse_transform_vector(&(moved * kept))
        };
        Shape::from_dense(name, self.weld.iter().map(offset))
    }
}
