//! Finds a face on a whole character, among its body, hair and clothes.

use mimetic_core::{Error, MorphMesh, Result, Shape, Topology, Vec3, median};
use nalgebra::{Matrix3, Similarity3};

use crate::graph::{best_by, bounds};
use crate::head::guess::{face_space, round_piece};
use crate::head::{Head, Marks, Tissue};
use crate::rigid;

/// A direction whose cosine with an axis is above this is taken to be along it.
const SQUARE: f32 = 0.999;

pub struct Face {
    pub(crate) head: Head,
    /// What the head was found on: some of the vertices, perhaps turned square, with no shapes.
    pub(crate) mesh: MorphMesh,
    /// The character's vertex for each of those.
    pub(crate) vertices: Vec<u32>,
    turn: Similarity3<f32>,
}

fn centre(points: impl Iterator<Item = (Vec3, f32)> + Clone) -> Vec3 {
    points.clone().map(|(point, weight)| point * weight).sum::<Vec3>() / points.map(|(_, weight)| weight).sum::<f32>()
}

/// The vertices around where most shapes act. A few body sliders do not count against a face's many shapes.
fn near_the_shapes(mesh: &MorphMesh) -> Option<Vec<bool>> {
    let place = |shape: &Shape| {
        centre(shape.offsets.iter().map(|(vertex, offset)| (mesh.vertices[*vertex as usize], offset.norm_squared())))
    };
    let places: Vec<Vec3> = mesh.shapes.iter().map(place).filter(|place| place.norm().is_finite()).collect();
    let [x, y, z] = [0, 1, 2].map(|axis| median(places.iter().map(|place| place[axis])));
    let middle = Vec3::new(x?, y?, z?);
    let reach = 6.0 * median(places.iter().map(|place| (place - middle).norm())).filter(|spread| *spread > 0.0)?;
    Some(mesh.vertices.iter().map(|vertex| (vertex - middle).norm() < reach).collect())
}

/// Leaves out the pieces that nothing moves, such as a fringe or a pair of glasses, unless they could be eyeballs.
fn uncovered(mesh: &MorphMesh, within: &[bool], moved: &[bool]) -> Vec<bool> {
    let mut pieces = std::collections::BTreeMap::<u32, Vec<usize>>::new();
    let topology = Topology::new(&mesh.vertices, &mesh.triangles);
    topology.part.iter().enumerate().for_each(|(vertex, part)| pieces.entry(*part).or_default().push(vertex));
    let (least, most) = bounds((0..moved.len()).filter(|&at| moved[at] && within[at]).map(|at| mesh.vertices[at]));
    let mut kept = vec![false; within.len()];
    for piece in pieces.into_values() {
        let ball = round_piece(piece.iter().map(|&vertex| mesh.vertices[vertex]));
        if piece.iter().any(|&vertex| moved[vertex])
            || ball.is_some_and(|(_, width)| width < 0.3 * (most - least).max())
        {
            piece.into_iter().for_each(|vertex| kept[vertex] = within[vertex]);
        }
    }
    kept
}

/// The top of a body that stands along this axis.
fn uppermost(mesh: &MorphMesh, axis: usize) -> Option<Vec<bool>> {
    let (least, most) = bounds(mesh.vertices.iter().copied());
    let (size, top) = (most - least, most[axis] - 0.22 * (most - least)[axis]);
    (size[axis] > 1.6 * size.min()).then(|| mesh.vertices.iter().map(|vertex| vertex[axis] > top).collect())
}

/// Turns that would put a body square to the axes, if it is not. Its mirror plane lies across one of its principal axes.
fn squarings(vertices: &[Vec3]) -> Vec<Similarity3<f32>> {
    let middle = centre(vertices.iter().map(|vertex| (*vertex, 1.0)));
    let spread: Matrix3<f32> = vertices.iter().map(|vertex| (vertex - middle) * (vertex - middle).transpose()).sum();
    let Some(eigen) = spread.try_symmetric_eigen(1e-6, 100) else { return Vec::new() };
    let axes = [0, 1, 2].map(|axis| Vec3::from(eigen.eigenvectors.column(axis)));
    let tree = rstar::RTree::<[f32; 3]>::bulk_load(vertices.iter().map(|vertex| (*vertex).into()).collect());
    let symmetry = |normal: &Vec3| {
        let mirrored =
            vertices.iter().step_by(vertices.len() / 300 + 1).map(|at| at - normal * 2.0 * normal.dot(&(at - middle)));
        let misses = mirrored.filter_map(|at| tree.nearest_neighbor_iter_with_distance_2(at.into()).next());
        -misses.map(|(_, squared)| squared.sqrt()).sum::<f32>()
    };
    let Some(left) = best_by(axes, symmetry).filter(|left| left.amax() < SQUARE) else { return Vec::new() };
    let upright = best_by([Vec3::y(), Vec3::z(), Vec3::x()], |axis| -axis.dot(&left).abs() + 0.05 * axis.y);
    let ups = upright.into_iter().chain(axes.into_iter().find(|axis| *axis != left));
    let ups = ups.filter_map(|up| (up - left * left.dot(&up)).try_normalize(1e-3));
    ups.map(|up| face_space([left, up, left.cross(&up)], middle, 1.0)).collect()
}

impl Face {
    /// `stated` are any landmarks that the rig gives, and `by_joints` marks the vertices that its small joints move.
    pub fn find(mesh: &MorphMesh, stated: &[u32], by_joints: &[bool]) -> Result<Self> {
        let bare = MorphMesh { vertices: mesh.vertices.clone(), triangles: mesh.triangles.clone(), shapes: Vec::new() };
        let attempt = |kept: &[bool], turn: Similarity3<f32>, marks: Option<&Marks>| -> Result<Self> {
            let vertices: Vec<u32> = (0..).zip(kept).filter(|(_, kept)| **kept).map(|(vertex, _)| vertex).collect();
            let mesh = bare.only(&vertices).placed(&turn);
            Ok(Self { head: Head::new(&mesh, marks)?, mesh, vertices, turn })
        };
        let (all, same) = (vec![true; mesh.vertices.len()], Similarity3::identity());
        if !stated.is_empty() {
            return attempt(&all, same, Some(&Marks::Vertices(stated.to_vec())));
        }
        let mut moved: Vec<bool> = (0..all.len()).map(|vertex| by_joints.get(vertex) == Some(&true)).collect();
        for shape in &mesh.shapes {
            let least = 0.1 * shape.peak();
            shape.offsets.iter().for_each(|(vertex, offset)| moved[*vertex as usize] |= offset.norm() > least);
        }
        let near = near_the_shapes(mesh).unwrap_or(all.clone());
        let clear = uncovered(&bare, &near, &moved);
        let mut trials = vec![(all.clone(), same), (clear.clone(), same), (near, same)];
        trials.extend(
            squarings(&mesh.vertices).into_iter().flat_map(|turn| [(all.clone(), turn), (clear.clone(), turn)]),
        );
        trials.extend([1, 2].into_iter().filter_map(|axis| Some((uppermost(mesh, axis)?, same))));
        let mut best: Option<Self> = None;
        for (at, trial) in trials.iter().enumerate() {
            if trials[..at].contains(trial) || !trial.0.contains(&true) {
                continue;
            }
            let Ok(found) = attempt(&trial.0, trial.1, None) else { continue };
            if found.sureness() == 2 {
                return Ok(found);
            }
            best = best.filter(|best| best.sureness() >= found.sureness()).or(Some(found));
        }
        best.ok_or_else(|| {
            Error::new("no human-like face was found on it").remedy("give a character with eyes, a nose and a mouth")
        })
    }

    fn sureness(&self) -> u8 {
        u8::from(self.head.outline.eyes_open) + u8::from(self.head.outline.lips_part)
    }

    /// From the character's space to left, up and forward from between its eyes, at an average head's size.
    pub fn space(&self) -> Similarity3<f32> {
        self.head.space * self.turn
    }

    /// The character's vertices on an eyeball, each with its place in face space. The right eye is 0.
    fn eyeball(&self, side: usize) -> Vec<(u32, Vec3)> {
        let points = self.vertices.iter().zip(&self.head.weld).map(|(&vertex, &point)| (vertex, point as usize));
        let on_ball = points.filter(|&(_, point)| self.head.tissue[point] == Tissue::Eyeball(side));
        on_ball.map(|(vertex, point)| (vertex, self.head.graph.points[point])).collect()
    }

    /// Some of the character's vertices, with what each is.
    pub fn tissues(&self) -> impl Iterator<Item = (usize, Tissue)> + '_ {
        self.vertices
            .iter()
            .zip(&self.head.weld)
            .map(|(&vertex, &point)| (vertex as usize, self.head.tissue[point as usize]))
    }

    /// In face space.
    pub fn eye_centre(&self, side: usize) -> Vec3 {
        self.head.balls[side].centre
    }

    /// How far one of the character's shapes turns each eye, in degrees to the left and up.
    pub fn gaze(&self, shape: &Shape) -> [[f64; 2]; 2] {
        let space = self.space();
        [0, 1].map(|side| {
            let moved = |(vertex, at): (u32, Vec3)| (at, at + space.transform_vector(&shape.offset(vertex)));
            let look = rigid::fit(self.eyeball(side).into_iter().map(moved)).0.rotation * Vec3::z();
            [look.x.atan2(look.z), look.y.clamp(-1.0, 1.0).asin()].map(|angle| f64::from(angle.to_degrees()))
        })
    }
}
