use std::collections::HashMap;

use crate::Vec3;

/// A named morph target: the vertices that it moves, in rising order, and by how much.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Shape {
    pub name: String,
    pub offsets: Vec<(u32, Vec3)>,
}

impl Shape {
    pub fn from_dense(name: impl Into<String>, offsets: impl IntoIterator<Item = Vec3>) -> Self {
        let offsets = (0..).zip(offsets).filter(|(_, offset)| *offset != Vec3::zeros()).collect();
        Self { name: name.into(), offsets }
    }

    /// The furthest that any vertex moves.
    pub fn peak(&self) -> f32 {
        self.offsets.iter().map(|(_, offset)| offset.norm()).fold(0.0, f32::max)
    }
}

/// A neutral mesh with its morph targets, in millimetres, vertices in the file's order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct MorphMesh {
    pub vertices: Vec<Vec3>,
    /// Anticlockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    pub shapes: Vec<Shape>,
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
    fn a_seam_does_not_split_a_part() {
        let corners = [Vec3::x(), Vec3::y(), Vec3::z()];
        let vertices: Vec<Vec3> = [corners, [Vec3::x(), Vec3::y(), -Vec3::z()], corners.map(|c| c * 2.0)].concat();
        let topology = Topology::new(&vertices, &[[0, 1, 2], [3, 4, 5], [6, 7, 8]]);
        assert_eq!(topology.part, [0, 0, 0, 0, 0, 0, 6, 6, 6]);
    }
}
