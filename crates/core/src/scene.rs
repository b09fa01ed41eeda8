//! A rig's file as it was read: the joined mesh, and all else that an export must give back.

use std::ops::Range;

use nalgebra::Matrix3;
use serde::{Deserialize, Serialize};

use crate::mesh::among;
use crate::text::{unique, unqualified};
use crate::{Avatar, Channels, MorphMesh, Pose, Shape, Vec3, rigid};

/// In world space, in millimetres, with Y up.
#[derive(Debug, Clone, Default)]
pub struct Scene {
    pub mesh: MorphMesh,
    pub parts: Vec<Part>,
    /// Those that the file declares as such.
    pub in_betweens: Vec<InBetween>,
    /// Every node, since any may carry a mesh.
    pub joints: Vec<Joint>,
    /// One for each triangle.
    pub paint: Vec<Paint>,
    pub materials: Vec<Material>,
    pub space: FileSpace,
    /// Of a VRM file.
    pub avatar: Option<Avatar>,
}

/// One of the file's meshes.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub name: String,
    /// The joint that carries it.
    pub node: Option<usize>,
    pub vertices: Range<u32>,
    pub triangles: Range<usize>,
    /// The shape behind each of its morph targets, in their order.
    pub shapes: Vec<usize>,
    /// The shapes that are part of its look at rest, with their weights.
    pub rest_weights: Vec<(usize, f64)>,
}

impl Part {
    pub fn rest_weight(&self, shape: usize) -> f64 {
        self.rest_weights.iter().find(|(other, _)| *other == shape).map_or(0.0, |(_, weight)| *weight)
    }
}

/// A shape that is the whole of shape `of`, at a weight other than 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct InBetween {
    pub shape: usize,
    pub of: usize,
    pub at: f64,
}

impl InBetween {
    /// What to call one that has no name of its own.
    pub fn name(of: &str, at: f64) -> String {
        format!("{of}_{}{:.0}", if at < 0.0 { "minus" } else { "" }, at.abs() * 100.0)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Joint {
    pub name: String,
    pub parent: Option<usize>,
    /// From its own axes to the world's, without any scale.
    pub rest: Pose,
    pub channels: Channels,
    /// The vertices that follow it, and how closely.
    pub weights: Vec<(u32, f32)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Paint {
    /// At each corner, with v upwards.
    pub uvs: Option<[[f32; 2]; 3]>,
    pub material: Option<usize>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Material {
    pub name: String,
    pub colour: [f64; 3],
    /// The base colour's image file.
    pub picture: Option<Vec<u8>>,
}

/// The units and axes that a file is written in.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct FileSpace {
    /// In one of its units.
    pub millimetres: f64,
    /// From its axes to Y up.
    pub axes: Matrix3<f64>,
}

/// glTF's.
impl Default for FileSpace {
    fn default() -> Self {
        Self { millimetres: 1000.0, axes: Matrix3::identity() }
    }
}

impl FileSpace {
    pub const UNITS: [(&str, f64); 6] =
        [("mm", 1.0), ("cm", 10.0), ("dm", 100.0), ("m", 1000.0), ("in", 25.4), ("ft", 304.8)];
    pub const Z_UP: Matrix3<f64> = Matrix3::new(1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0);

    pub fn to_file(&self, point: Vec3) -> Vec3 {
        (self.axes.tr_mul(&point.cast()) / self.millimetres).cast()
    }
}

impl From<MorphMesh> for Scene {
    fn from(mesh: MorphMesh) -> Self {
        let part = Part {
            name: "head".to_owned(),
            node: None,
            vertices: 0..mesh.vertices.len() as u32,
            triangles: 0..mesh.triangles.len(),
            shapes: (0..mesh.shapes.len()).collect(),
            rest_weights: Vec::new(),
        };
        Self { paint: vec![Paint::default(); mesh.triangles.len()], parts: vec![part], mesh, ..Self::default() }
    }
}

impl Scene {
    /// The shape for a morph target of a new part, which has `taken` already. Maya names a target after
    /// each mesh's own deformer, so `head.jawOpen` and `teeth.jawOpen` are one shape.
    pub fn shape_for(&mut self, name: &str, taken: &[usize]) -> usize {
        let shapes = &mut self.mesh.shapes;
        let free = || (0..shapes.len()).filter(|shape| !taken.contains(shape));
        let found = free().find(|&shape| shapes[shape].name == name);
        found.or_else(|| free().find(|&shape| unqualified(&shapes[shape].name) == unqualified(name))).unwrap_or_else(
            || {
                shapes.push(Shape { name: name.to_owned(), offsets: Vec::new() });
                shapes.len() - 1
            },
        )
    }

    /// Puts a shape on each part that it moves. Gives its name, which is changed if another has it.
    pub fn add_shape(&mut self, shape: Shape) -> String {
        let name = unique(&shape.name, &mut self.mesh.shapes.iter().map(|shape| shape.name.clone()).collect());
        let moved = self.parts.iter_mut().filter(|part| !shape.within(&part.vertices).is_empty());
        moved.for_each(|part| part.shapes.push(self.mesh.shapes.len()));
        self.mesh.shapes.push(Shape { name: name.clone(), ..shape });
        name
    }

    /// Takes the file's numbers to have been in `space` all along.
    pub fn reinterpret(&mut self, space: FileSpace) {
        if space == self.space {
            return;
        }
        let turn = space.axes * self.space.axes.transpose();
        let change = turn * (space.millimetres / self.space.millimetres);
        let offsets = self.mesh.shapes.iter_mut().flat_map(|shape| &mut shape.offsets).map(|(_, offset)| offset);
        self.mesh.vertices.iter_mut().chain(offsets).for_each(|point| *point = (change * point.cast()).cast());
        for Joint { rest, channels, .. } in &mut self.joints {
            channels.parent_scale =
                channels.parent_scale.map(|scale| scale * space.millimetres / self.space.millimetres);
            *rest = rigid(&(change * rest.rotation.to_rotation_matrix()), change * rest.translation.vector);
        }
        self.space = space;
    }

    /// Just these vertices, which rise, with all that moves them and no triangles.
    pub fn only(&self, kept: &[u32]) -> Self {
        let place = |vertex: u32| kept.partition_point(|other| *other < vertex) as u32;
        let part = |part: &Part| Part {
            vertices: place(part.vertices.start)..place(part.vertices.end),
            triangles: 0..0,
            ..part.clone()
        };
        let joint = |joint: &Joint| Joint { weights: among(&joint.weights, kept), ..joint.clone() };
        Self {
            mesh: MorphMesh { triangles: Vec::new(), ..self.mesh.only(kept) },
            parts: self.parts.iter().map(part).collect(),
            in_betweens: self.in_betweens.clone(),
            joints: self.joints.iter().map(joint).collect(),
            ..Self::default()
        }
    }

    /// Whether a node bends skin or carries other nodes, and does not hold a mesh itself.
    pub fn is_bone(&self, joint: usize) -> bool {
        self.parts.iter().all(|part| part.node != Some(joint))
    }

    /// Whether any mesh is skinned to bones.
    pub fn has_skeleton(&self) -> bool {
        (0..self.joints.len()).any(|joint| self.is_bone(joint) && !self.joints[joint].weights.is_empty())
    }

    /// How closely each vertex follows a joint, with all the joints below it.
    pub fn carried_by(&self, joint: usize) -> Vec<f32> {
        let mut weights = vec![0.0; self.mesh.vertices.len()];
        for other in (0..self.joints.len()).filter(|&other| self.lineage(other).any(|above| above == joint)) {
            self.joints[other].weights.iter().for_each(|&(vertex, weight)| weights[vertex as usize] += weight);
        }
        weights
    }

    /// A shape's weight at rest, on the first part that gives it one.
    pub fn rest_weight(&self, shape: usize) -> f64 {
        self.parts.iter().map(|part| part.rest_weight(shape)).find(|weight| *weight != 0.0).unwrap_or(0.0)
    }

    /// The joint with this name, in any letter case and with or without its namespace.
    pub fn joint(&self, name: &str) -> Option<usize> {
        let bare = |name: &str| name.rsplit(':').next().unwrap_or_default().to_lowercase();
        let exact = self.joints.iter().position(|joint| joint.name == name);
        exact.or_else(|| self.joints.iter().position(|joint| bare(&joint.name) == bare(name)))
    }

    /// A joint, then its parent, and so on.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }
}
