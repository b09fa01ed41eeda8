//! A rig as shaded clay, from the front.

use std::collections::HashMap;

use mimetic_core::{Camera, Image, Lens, MorphMesh, Pose, Vec3, Vec3d, filter::box_mean, vertex_normals};
use mimetic_render::{Raster, project};
use mimetic_rig::{Anatomy, Rig, eyeballs};
use nalgebra::{Matrix3, Rotation3};

use crate::canvas::{Canvas, stroke, to_bytes};

const CLAY: Vec3 = Vec3::new(0.80, 0.70, 0.62);
/// The picture's size over the face's.
const MARGIN: f64 = 1.35;
/// In face heights.
const DISTANCE: f64 = 4.0;
/// The cosines of the angles from an eye's axis at which the iris and the pupil end.
const IRIS: f32 = 0.89;
const PUPIL: f32 = 0.985;
const SHADES: usize = 256;

pub struct Portrait<'a> {
    mesh: &'a MorphMesh,
    camera: Camera,
    /// For each vertex, the first one at its place, so that a UV seam leaves no crease.
    welded: Vec<usize>,
    /// For each vertex, 1 on an eyeball, and then its direction from that eye's centre at rest.
    eyes: Vec<[f32; 3]>,
    /// Its colour for each normal, which is quicker to look up than to work out.
    clay: Image<Vec3>,
}

/// A camera at `position` that frames the face, upright, in a picture of this size.
pub(crate) fn framing(anatomy: &Anatomy, position: Vec3d, size: [usize; 2]) -> Camera {
    let towards = anatomy.centre.cast() - position;
    let forward = towards.normalize();
    let right = forward.cross(&anatomy.axes[1].cast()).try_normalize(1e-6).unwrap_or(Vec3d::x());
    let turn =
        Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[right, forward.cross(&right), forward]).transpose());
    let fit = (size[0] as f64 / f64::from(anatomy.size.x)).min(size[1] as f64 / f64::from(anatomy.size.y));
    let lens = Lens {
        focal: [fit * towards.norm() / MARGIN; 2],
        centre: size.map(|side| side as f64 / 2.0),
        distortion: [0.0; 12],
        optics: Default::default(),
    };
    Camera { lens, size, pose: Pose::from_parts((turn * -position).into(), turn.into()) }
}

impl<'a> Portrait<'a> {
    pub fn new(rig: &'a Rig, anatomy: &Anatomy, size: [usize; 2]) -> Self {
        Self::turned(&rig.mesh, anatomy, size, 0.0)
    }

    /// Seen from this many radians to the head's left.
    pub fn turned(mesh: &'a MorphMesh, anatomy: &Anatomy, size: [usize; 2], yaw: f64) -> Self {
        let (vertices, mut first_at) = (&mesh.vertices, HashMap::new());
        let weld = |(vertex, position): (usize, &Vec3)| {
            *first_at.entry(position.map(|mm| (mm * 1000.0).round() as i64)).or_insert(vertex)
        };
        let mut eyes = vec![[0.0; 3]; vertices.len()];
        for ball in eyeballs(mesh, anatomy) {
            let points = || ball.iter().map(|&vertex| anatomy.local(&vertices[vertex]));
            let [least, most] =
                [Vec3::inf, Vec3::sup].map(|pick| points().reduce(|a, b| pick(&a, &b)).unwrap_or_default());
            for (&vertex, point) in ball.iter().zip(points()) {
                let across = (point - (least + most) / 2.0) / ((most.x - least.x) / 2.0);
                eyes[vertex] = [1.0, across.x, across.y];
            }
        }
        let position = anatomy.centre.cast()
            + (anatomy.axes[2].cast() * yaw.cos() + anatomy.axes[0].cast() * yaw.sin())
                * (DISTANCE * f64::from(anatomy.size.y));
        Self {
            mesh,
            camera: framing(anatomy, position, size),
            welded: vertices.iter().enumerate().map(weld).collect(),
            eyes,
            clay: Image::from_fn(SHADES, SHADES, |x, y| {
                let [x, y] = [x, y].map(|at| (2 * at + 1) as f32 / SHADES as f32 - 1.0);
                shade([x, y, -(1.0 - x * x - y * y).max(0.0).sqrt(), 0.0, 0.0, 0.0])
            }),
        }
    }

    /// Gives the pixel of a point on the neutral's skin, unless it is hidden.
    pub fn pixels(&self) -> impl Fn(&Vec3) -> Option<[f32; 2]> + '_ {
        let ([width, height], place) =
            (self.camera.size, |points: &[Vec3]| project(points, &Pose::identity(), &self.camera, 0));
        let raster = Raster::depth_only(&place(&self.mesh.vertices), &self.mesh.triangles, width, height);
        move |point| place(&[*point]).into_iter().find(|at| raster.shows(at, 4.0)).map(|at| at.xy().into())
    }

    /// With points of the rig's space as dots, whether or not it hides them.
    pub fn dotted(&self, vertices: &[Vec3], dots: &[Vec3]) -> Canvas {
        let (mut canvas, radius) = (self.draw(vertices), if dots.len() > 300 { 1.2 } else { 4.0 });
        for at in project(dots, &Pose::identity(), &self.camera, 0) {
            stroke(&mut canvas, at.xy().into(), at.xy().into(), radius, crate::colour(1));
        }
        canvas
    }

    pub fn draw(&self, vertices: &[Vec3]) -> Canvas {
        self.tinted(vertices, &[])
    }

    /// `tints` multiply each vertex's colour, if there are any.
    pub fn tinted(&self, vertices: &[Vec3], tints: &[Vec3]) -> Canvas {
        let mut normals = vertex_normals(vertices, &self.mesh.triangles);
        for (vertex, &first) in self.welded.iter().enumerate().filter(|(vertex, first)| vertex != *first) {
            normals[first] = normals[first] + normals[vertex];
        }
        let turn = self.camera.pose.rotation.cast::<f32>();
        let value = |vertex: usize| {
            let (normal, [eye, x, y]) =
                (turn * normals[self.welded[vertex]].try_normalize(0.0).unwrap_or_default(), self.eyes[vertex]);
            [normal.x, normal.y, normal.z, eye, x, y]
        };
        let ([width, height], screen) = (self.camera.size, project(vertices, &Pose::identity(), &self.camera, 0));
        let raster = Raster::draw(
            &screen,
            &(0..vertices.len()).map(value).collect::<Vec<_>>(),
            &self.mesh.triangles,
            width,
            height,
        );
        let tints: Vec<[f32; 3]> = tints.iter().map(|tint| (*tint).into()).collect();
        let tints = (!tints.is_empty()).then(|| Raster::draw(&screen, &tints, &self.mesh.triangles, width, height));

        // Whatever lies behind its surroundings, as a mouth's inside does, gets less light.
        let distance = self.camera.lens.focal[0] as f32;
        let nearness = Image::from_fn(width, height, |x, y| distance / raster.depth(x, y));
        let around = box_mean::<4>(&nearness.halved().halved());
        Image::from_fn(width, height, |x, y| {
            let Some(values) = raster.values(x, y) else {
                return to_bytes(Vec3::new(0.13, 0.15, 0.19) * (1.0 - 0.45 * y as f32 / height as f32));
            };
            let depth = raster.depth(x, y);
            let behind = depth - distance / around.sample((x as f32 - 1.5) / 4.0, (y as f32 - 1.5) / 4.0);
            let [across, down] =
                [values[0], values[1]].map(|part| (((part + 1.0) * SHADES as f32 / 2.0) as usize).min(SHADES - 1));
            let colour = if values[3] < 0.5 { self.clay.at(across, down) } else { shade(values) };
            let colour = tints
                .as_ref()
                .and_then(|tints| tints.values(x, y))
                .map_or(colour, |tint| colour.component_mul(&Vec3::from(tint)));
            // At the picture's edge the surroundings are not known.
            let inset = (y.min(height - 1 - y) as f32 / 40.0).min(1.0);
            to_bytes(colour * (1.0 / (1.0 + 0.11 * inset * behind.max(0.0))))
        })
    }
}

fn shade([x, y, z, eye, across, up]: [f32; 6]) -> Vec3 {
    const KEY: Vec3 = Vec3::new(-0.40, -0.48, -0.78);
    const FILL: Vec3 = Vec3::new(0.85, 0.10, -0.52);
    const HALFWAY: Vec3 = Vec3::new(-0.212, -0.254, -0.944);
    let normal = Vec3::new(x, y, z).try_normalize(0.0).unwrap_or_default();
    let lit = |light: &Vec3| normal.dot(light).max(0.0);
    let light = Vec3::repeat(0.17) + Vec3::new(0.86, 0.82, 0.77) * lit(&KEY) + Vec3::new(0.16, 0.20, 0.28) * lit(&FILL);
    if eye < 0.5 {
        return CLAY.component_mul(&light) + Vec3::repeat(0.07 * lit(&HALFWAY).powi(24));
    }
    let facing = (1.0 - across * across - up * up).max(0.0).sqrt();
    let edge = |at: f32, softness: f32| ((facing - at) / softness + 0.5).clamp(0.0, 1.0);
    let colour = Vec3::repeat(0.92)
        .lerp(&Vec3::new(0.22, 0.33, 0.42), edge(IRIS, 0.015))
        .lerp(&Vec3::repeat(0.03), edge(PUPIL, 0.006));
    colour.component_mul(&light) + Vec3::repeat(0.6 * lit(&HALFWAY).powi(300))
}
