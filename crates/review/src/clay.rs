//! What a head with no pictures of its own needs, to look like one.

use std::collections::HashMap;

use mimetic_core::{MorphMesh, Vec3, vertex_normals};
use mimetic_rig::{Anatomy, eyeballs};
use mimetic_rigging::{Face, Tissue};

pub struct Clay {
    /// For each vertex, the first one at its place, so that a UV seam leaves no crease.
    welded: Vec<usize>,
    /// On an eyeball, 1 and then the vertex's direction from its centre at rest. Elsewhere 0, and then how much it is
    /// enamel, and how much the flesh of the mouth.
    pub marks: Vec<[f32; 3]>,
}

impl Clay {
    pub fn new(mesh: &MorphMesh, anatomy: &Anatomy) -> Self {
        let (vertices, mut first_at) = (&mesh.vertices, HashMap::new());
        let weld = |(vertex, position): (usize, &Vec3)| {
            *first_at.entry(position.map(|mm| (mm * 1000.0).round() as i64)).or_insert(vertex)
        };
        let mut marks = vec![[0.0; 3]; vertices.len()];
        for ball in eyeballs(mesh, anatomy) {
            let points = || ball.iter().map(|&vertex| anatomy.local(&vertices[vertex]));
            let [least, most] =
                [Vec3::inf, Vec3::sup].map(|pick| points().reduce(|a, b| pick(&a, &b)).unwrap_or_default());
            for (&vertex, point) in ball.iter().zip(points()) {
                let across = (point - (least + most) / 2.0) / ((most.x - least.x) / 2.0);
                marks[vertex] = [1.0, across.x, across.y];
            }
        }
        Self { welded: vertices.iter().enumerate().map(weld).collect(), marks }
    }

    /// With its teeth, gums and tongue told from its skin, if it has a face. That takes a moment.
    pub fn with_mouth(mut self, mesh: &MorphMesh) -> Self {
        let tissues: Vec<_> = Face::find(mesh, &[], &[]).iter().flat_map(Face::tissues).collect();
        // Teeth that are in one piece with their gums count as gums.
        let has_teeth = tissues.iter().any(|(_, tissue)| matches!(tissue, Tissue::UpperTeeth | Tissue::LowerTeeth));
        for (vertex, tissue) in tissues {
            match tissue {
                Tissue::Gums if !has_teeth => self.marks[vertex] = [0.0, 1.0, 0.0],
                Tissue::UpperTeeth | Tissue::LowerTeeth => self.marks[vertex] = [0.0, 1.0, 0.0],
                Tissue::Lining | Tissue::Tongue | Tissue::Gums => self.marks[vertex] = [0.0, 0.0, 1.0],
                _ => {}
            }
        }
        self
    }

    /// Of unit length.
    pub fn normals(&self, vertices: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
        let mut normals = vertex_normals(vertices, triangles);
        for (vertex, &first) in self.welded.iter().enumerate().filter(|(vertex, first)| vertex != *first) {
            normals[first] = normals[first] + normals[vertex];
        }
        self.welded.iter().map(|&first| normals[first].try_normalize(0.0).unwrap_or_default()).collect()
    }
}
