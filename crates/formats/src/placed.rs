//! Takes a mesh from its own space into a scene, by its node or by its skin.

use mimetic_core::{Error, Paint, Result, Scene, Vec3, Vec3d};
use nalgebra::Matrix4;

pub struct Placement {
    /// Each joint that the mesh may follow, with the matrix that takes the mesh to the world through it.
    pub bones: Vec<(usize, Matrix4<f64>)>,
    /// What a vertex follows if it is bound to nothing.
    node: (usize, Matrix4<f64>),
    bound: Vec<Vec<(usize, f64)>>,
    matrices: Vec<Matrix4<f64>>,
    first: u32,
}

impl Placement {
    pub fn new(scene: &Scene, node: usize, world: Matrix4<f64>, vertices: usize) -> Self {
        let first = scene.mesh.vertices.len() as u32;
        Self { bones: Vec::new(), node: (node, world), bound: vec![Vec::new(); vertices], matrices: Vec::new(), first }
    }

    pub fn bind(&mut self, vertex: usize, bone: usize, weight: f64) {
        if let Some(bound) = self.bound.get_mut(vertex).filter(|_| weight > 0.0 && bone < self.bones.len()) {
            bound.push((bone, weight));
        }
    }

    /// The joints that a vertex follows, each with its matrix and its share.
    fn followed(&self, vertex: usize) -> impl Iterator<Item = (&(usize, Matrix4<f64>), f64)> {
        let bound = &self.bound[vertex];
        let total: f64 = bound.iter().map(|(_, weight)| weight).sum();
        let followed = bound.iter().map(move |&(bone, weight)| (&self.bones[bone], weight / total));
        followed.chain(bound.is_empty().then_some((&self.node, 1.0)))
    }

    fn matrix(&self, vertex: usize) -> Matrix4<f64> {
        self.followed(vertex).map(|((_, through), weight)| through * weight).sum()
    }

    pub fn add_vertices(&mut self, scene: &mut Scene, positions: &[[f64; 3]]) {
        for (vertex, position) in positions.iter().enumerate().take(self.bound.len()) {
            for ((joint, _), weight) in self.followed(vertex) {
                scene.joints[*joint].weights.push((self.first + vertex as u32, weight as f32));
            }
            let matrix = self.matrix(vertex);
            scene.mesh.vertices.push((matrix * Vec3d::from(*position).push(1.0)).xyz().cast());
            self.matrices.push(matrix);
        }
    }

    /// Takes an offset in the scene back to the mesh's own space.
    pub fn unplaced(&self, vertex: usize, offset: Vec3) -> [f32; 3] {
        let back = self.matrix(vertex).fixed_view::<3, 3>(0, 0).try_inverse().unwrap_or_default();
        (back * offset.cast()).cast().into()
    }

    /// `triangle` counts from the mesh's own first vertex.
    pub fn add_triangle(&self, scene: &mut Scene, mut triangle: [u32; 3], mut paint: Paint) {
        if self.matrices[triangle[0] as usize].fixed_view::<3, 3>(0, 0).determinant() < 0.0 {
            triangle.swap(1, 2);
            paint.uvs.iter_mut().for_each(|uvs| uvs.swap(1, 2));
        }
        scene.mesh.triangles.push(triangle.map(|corner| self.first + corner));
        scene.paint.push(paint);
    }

    pub fn offsets(&self, local: impl Iterator<Item = (usize, [f64; 3])>) -> impl Iterator<Item = (u32, Vec3)> {
        local.filter(|(_, offset)| *offset != [0.0; 3]).filter_map(|(vertex, offset)| {
            Some((
                self.first + vertex as u32,
                (self.matrices.get(vertex)? * Vec3d::from(offset).push(0.0)).xyz().cast(),
            ))
        })
    }
}

use crate::limits;

/// Refuses a scene that nothing could be done with.
pub fn checked(scene: Scene) -> Result<Scene> {
    if scene.mesh.triangles.is_empty() {
        return Err(Error::new("the file holds no triangles").remedy("export the head's mesh"));
    }
    limits::VERTICES.check(scene.mesh.vertices.len())?;
    limits::SHAPES.check(scene.mesh.shapes.len())?;
    let offsets = scene.mesh.shapes.iter().flat_map(|shape| &shape.offsets).map(|(_, offset)| offset);
    if !scene.mesh.vertices.iter().chain(offsets).all(|point| point.norm().is_finite()) {
        return Err(Error::new("the file is damaged: a vertex is not a finite number").remedy("export it again"));
    }
    Ok(scene)
}
