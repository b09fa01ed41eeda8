//! An actor's rig from a generic one: the forms that are fitted to the face, and the rig that follows.

use mimetic_core::{MorphMesh, Result, Shape, Vec3, ease, vertex_normals};
use mimetic_rig::{Anatomy, Atlas, Reading, Rig};

use crate::body::Body;
use crate::carry::Carrier;
use crate::field::Field;
use crate::form::{FREE, Form, IDENTITY, bumps};
use crate::head::{Head, Tissue};
use crate::shut::with_shutting_correctives;

pub struct Likeness<'a> {
    pub generic: &'a Rig,
    pub anatomy: &'a Anatomy,
    pub head: Head,
    /// The average head, with a shape for one standard deviation of each mode.
    pub identities: MorphMesh,
}

impl Likeness<'_> {
    fn modes(&self) -> impl Iterator<Item = Shape> {
        self.identities.shapes.iter().map(|mode| Shape { name: IDENTITY.to_owned(), ..mode.clone() })
    }

    fn form(&self, shapes: Vec<Shape>) -> Result<Form> {
        let mesh = MorphMesh {
            vertices: self.identities.vertices.clone(),
            triangles: self.generic.mesh.triangles.clone(),
            shapes,
        };
        Form::new(mesh, Some(self.anatomy))
    }

    /// The identity model alone.
    pub fn plain(&self) -> Result<Form> {
        self.form(self.modes().collect())
    }

    /// That, followed by bumps that lift the skin.
    pub fn free(&self) -> Result<Form> {
        let (head, graph) = (&self.head, &self.head.graph);
        let to_features = graph.distances(&head.outline.marks[29..], 125.0);
        let mut skin: Vec<usize> =
            head.points_of(Tissue::Skin).filter(|&point| to_features[point].is_finite()).collect();
        skin.sort_by(|&a, &b| to_features[a].total_cmp(&to_features[b]));
        let spacing = |point: usize| 4.0 + 0.09 * to_features[point];
        let normals = vertex_normals(&graph.points, &graph.triangles);
        let normals =
            Field::blur(&graph.laplacian, 2.5)?.vectors(|point| normals[point].try_normalize(0.0).unwrap_or_default());
        // The lids must stay on the eyeballs, and the lips together.
        let to_lids = head.to_lids(9.0);
        let to_lips = graph.distances(&head.outline.lips.both(), 9.0);
        let way = |point: usize| {
            Vec3::z().lerp(&normals[point], ease(0.0, 6.0, to_lips[point])) * ease(-2.0, 5.0, to_lids[point])
        };
        let shape = |bump: &Vec<(usize, f32)>| {
            let mut moves = vec![Vec3::zeros(); graph.len()];
            bump.iter().for_each(|&(point, height)| {
                moves[point] = head.space.inverse_transform_vector(&(way(point) * height))
            });
            Shape::from_dense(FREE, head.weld.iter().map(|&point| moves[point as usize]))
        };
        let bumps = bumps(graph, &graph.nodes(skin.iter().copied(), spacing).0, spacing);
        self.form(self.modes().chain(bumps.iter().map(shape)).collect())
    }

    /// The generic rig's shapes, on a head with these vertices.
    pub fn rig(&self, vertices: Vec<Vec3>, atlas: &Atlas) -> Result<Rig> {
        let target = self.head.reshaped(&vertices);
        let carrier = Carrier {
            source: &self.head,
            target: &target,
            moved: &target.graph.points,
            is_remeshed: false,
            body: &Body::new(&target)?,
        };
        let shapes = carrier.shapes(self.generic, atlas, |moves, _| moves.to_vec())?;
        let mut reading: Reading = self.generic.reading.clone();
        reading.muscles.iter_mut().for_each(|muscle| muscle.controls.clear());
        let mesh = MorphMesh { vertices, triangles: self.generic.mesh.triangles.clone(), shapes };
        with_shutting_correctives(&Rig::with_reading(mesh, reading)?, &target)
    }
}
