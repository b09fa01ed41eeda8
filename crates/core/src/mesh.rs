use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Anchor, Vec3};

/// A named morph target: the vertices that it moves, in rising order, and by how much.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    pub offsets: Vec<(u32, Vec3)>,
}

impl Shape {
    pub fn from_dense(name: impl Into<String>, offsets: impl IntoIterator<Item = Vec3>) -> Self {
        let offsets = (0..).zip(offsets).filter(|(_, offset)| *offset != Vec3::zeros()).collect();
        Self { name: name.into(), offsets }
    }

    /// The sum of some shapes, each times a weight.
    pub fn blend<'a>(name: &str, terms: impl IntoIterator<Item = (&'a [(u32, Vec3)], f64)>) -> Self {
        let mut sum: BTreeMap<u32, Vec3> = BTreeMap::new();
        for (offsets, weight) in terms.into_iter().filter(|(_, weight)| *weight != 0.0) {
            offsets.iter().for_each(|(vertex, offset)| *sum.entry(*vertex).or_default() += offset * weight as f32);
        }
        Self { name: name.to_owned(), offsets: sum.into_iter().collect() }
    }

    pub fn within(&self, vertices: &Range<u32>) -> &[(u32, Vec3)] {
        let first_from = |start: u32| self.offsets.partition_point(|(vertex, _)| *vertex < start);
        &self.offsets[first_from(vertices.start)..first_from(vertices.end)]
    }

    pub fn offset(&self, vertex: u32) -> Vec3 {
        let found = self.offsets.binary_search_by_key(&vertex, |(vertex, _)| *vertex);
        found.map_or(Vec3::zeros(), |index| self.offsets[index].1)
    }

    pub fn offset_at(&self, anchor: &Anchor) -> Vec3 {
        anchor.vertices.iter().zip(anchor.weights).map(|(&vertex, weight)| self.offset(vertex) * weight).sum()
    }

    pub fn to_dense(&self, vertices: usize) -> Vec<Vec3> {
        let mut dense = vec![Vec3::zeros(); vertices];
        self.offsets.iter().for_each(|&(vertex, offset)| dense[vertex as usize] = offset);
        dense
    }

    /// The furthest that any vertex moves.
    pub fn peak(&self) -> f32 {
        self.offsets.iter().map(|(_, offset)| offset.norm()).fold(0.0, f32::max)
    }
}

/// The weights of a shape's sculpts when it is at `value`. Each is whole at its own `stop`, the neutral
/// is at 0, and beyond the outermost the last stretch runs on.
pub fn sculpt_weights(stops: &[f64], value: f64) -> Vec<f64> {
    let mut order: Vec<(f64, Option<usize>)> =
        stops.iter().copied().zip((0..).map(Some)).chain([(0.0, None)]).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let next = order.partition_point(|(stop, _)| *stop <= value).clamp(1, order.len() - 1);
    let ((from, below), (to, above)) = (order[next - 1], order[next]);
    let (share, mut weights) = ((value - from) / (to - from), vec![0.0; stops.len()]);
    [(below, 1.0 - share), (above, share)]
        .into_iter()
        .for_each(|(at, weight)| at.into_iter().for_each(|at| weights[at] = weight));
    weights
}

/// A neutral mesh with its morph targets, in millimetres, vertices in the file's order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MorphMesh {
    pub vertices: Vec<Vec3>,
    /// Anticlockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    pub shapes: Vec<Shape>,
}

/// The entries of those vertices that are `kept`, which rise, under their places among them.
pub(crate) fn among<T: Copy>(entries: &[(u32, T)], kept: &[u32]) -> Vec<(u32, T)> {
    entries.iter().filter_map(|(vertex, value)| Some((kept.binary_search(vertex).ok()? as u32, *value))).collect()
}

impl MorphMesh {
    /// Just these vertices, which rise, with the triangles that lie among them.
    pub fn only(&self, kept: &[u32]) -> Self {
        let place = |vertex: u32| kept.binary_search(&vertex).ok().map(|place| place as u32);
        let shape = |shape: &Shape| Shape { name: shape.name.clone(), offsets: among(&shape.offsets, kept) };
        Self {
            vertices: kept.iter().map(|&vertex| self.vertices[vertex as usize]).collect(),
            triangles: self.triangles.iter().filter_map(|&[a, b, c]| Some([place(a)?, place(b)?, place(c)?])).collect(),
            shapes: self.shapes.iter().map(shape).collect(),
        }
    }

    /// The same mesh, moved, turned and scaled.
    pub fn placed(mut self, space: &nalgebra::Similarity3<f32>) -> Self {
        self.vertices.iter_mut().for_each(|vertex| *vertex = space.transform_point(&(*vertex).into()).coords);
        let offsets = self.shapes.iter_mut().flat_map(|shape| &mut shape.offsets);
        offsets.for_each(|(_, offset)| *offset = space.transform_vector(offset));
        self
    }
}

/// Each vertex's outward normal, as long as the area around it.
pub fn vertex_normals(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = vec![Vec3::zeros(); vertices.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| vertices[vertex as usize]);
        let share = (b - a).cross(&(c - a)) / 6.0;
        triangle.iter().for_each(|&vertex| normals[vertex as usize] += share);
    }
    normals
}

/// How a mesh hangs together, with the vertices that a UV seam split joined again.
#[derive(Debug, Clone)]
pub struct Topology {
    pub neighbours: Vec<Vec<u32>>,
    /// The connected part of each vertex: skin, an eyeball, a tooth.
    pub part: Vec<u32>,
}

impl Topology {
    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut neighbours = vec![Vec::new(); vertices.len()];
        let mut link = |a: u32, b: u32| {
            if !neighbours[a as usize].contains(&b) {
                neighbours[a as usize].push(b);
                neighbours[b as usize].push(a);
            }
        };
        for &[a, b, c] in triangles {
            [(a, b), (b, c), (c, a)].into_iter().for_each(|(from, to)| link(from, to));
        }
        let mut last_at = HashMap::new();
        for (vertex, position) in (0..).zip(vertices) {
            if let Some(twin) = last_at.insert(position.map(|mm| (mm * 1000.0).round() as i64), vertex) {
                link(vertex, twin);
            }
        }
        let mut part = vec![u32::MAX; vertices.len()];
        for seed in 0..vertices.len() as u32 {
            let mut pending = vec![seed];
            while let Some(vertex) = pending.pop() {
                if part[vertex as usize] == u32::MAX {
                    part[vertex as usize] = seed;
                    pending.extend(&neighbours[vertex as usize]);
                }
            }
        }
        Self { neighbours, part }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sculpts_blend_on_both_sides_of_the_neutral_and_beyond_their_ends() {
        let weights = |value| sculpt_weights(&[1.0, 0.5, -0.5], value);
        assert_eq!(
            [0.25, 0.75, 2.0, -1.0].map(weights),
            [[0.0, 0.5, 0.0], [0.5, 0.5, 0.0], [3.0, -2.0, 0.0], [0.0, 0.0, 2.0]]
        );
    }

    #[test]
    fn a_seam_does_not_split_a_part() {
        let corners = [Vec3::x(), Vec3::y(), Vec3::z()];
        let vertices: Vec<Vec3> = [corners, [Vec3::x(), Vec3::y(), -Vec3::z()], corners.map(|c| c * 2.0)].concat();
        let topology = Topology::new(&vertices, &[[0, 1, 2], [3, 4, 5], [6, 7, 8]]);
        assert_eq!(topology.part, [0, 0, 0, 0, 0, 0, 6, 6, 6]);
    }
}
