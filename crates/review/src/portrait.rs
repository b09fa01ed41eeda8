//! A rig as shaded clay, from the front.

use std::sync::Arc;

use mimetic_core::{Camera, Image, Lens, MorphMesh, Pose, Vec3, Vec3d, filter::box_mean};
use mimetic_render::{Raster, project};
use mimetic_rig::Anatomy;
use nalgebra::{Matrix3, Rotation3};

use crate::canvas::{Canvas, stroke, to_bytes};
use crate::clay::Clay;

const CLAY: Vec3 = Vec3::new(0.80, 0.70, 0.62);
/// What the skin's colour is multiplied by, for teeth and for the flesh of the mouth.
const ENAMEL: Vec3 = Vec3::new(1.35, 1.5, 1.58);
const FLESH: Vec3 = Vec3::new(0.78, 0.42, 0.46);
/// The picture's size over the face's.
const MARGIN: f64 = 1.35;
/// In face heights.
const DISTANCE: f64 = 4.0;
/// The cosines of the angles from an eye's axis at which the iris and the pupil end.
const IRIS: f32 = 0.89;
const PUPIL: f32 = 0.985;
const SHADES: usize = 256;
/// The surroundings are looked up every so many pixels.
const STEP: usize = 8;

pub struct Portrait<'a> {
    mesh: &'a MorphMesh,
    camera: Camera,
    clay: Arc<Clay>,
    /// Its colour for each normal, which is quicker to look up than to work out.
    shades: Image<Vec3>,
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
    /// Seen from this many radians to the head's left.
    pub fn turned(mesh: &'a MorphMesh, anatomy: &Anatomy, size: [usize; 2], yaw: f64) -> Self {
        Self::of_clay(mesh, Clay::new(mesh, anatomy).into(), anatomy, size, yaw)
    }

    pub fn of_clay(mesh: &'a MorphMesh, clay: Arc<Clay>, anatomy: &Anatomy, size: [usize; 2], yaw: f64) -> Self {
        let position = anatomy.centre.cast()
            + (anatomy.axes[2].cast() * yaw.cos() + anatomy.axes[0].cast() * yaw.sin())
                * (DISTANCE * f64::from(anatomy.size.y));
        Self {
            mesh,
            camera: framing(anatomy, position, size),
            clay,
            shades: Image::from_fn(SHADES, SHADES, |x, y| {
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
        let (normals, turn) =
            (self.clay.normals(vertices, &self.mesh.triangles), self.camera.pose.rotation.cast::<f32>());
        let value = |vertex: usize| {
            let (normal, [eye, x, y]) = (turn * normals[vertex], self.clay.marks[vertex]);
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
        let nearness = Image::from_fn(width / 4, height / 4, |x, y| distance / raster.depth(4 * x + 2, 4 * y + 2));
        let (around, mut canvas) = (box_mean::<4>(&nearness), Canvas::filled(width, height, [0; 3]));
        for y in 0..height {
            let backdrop = to_bytes(Vec3::new(0.13, 0.15, 0.19) * (1.0 - 0.45 * y as f32 / height as f32));
            // At the picture's edge the surroundings are not known.
            let dimming = 0.11 * (y.min(height - 1 - y) as f32 / 40.0).min(1.0);
            let surroundings = |x: usize| around.sample((x as f32 - 2.0) / 4.0, (y as f32 - 2.0) / 4.0);
            for (pixels, left) in canvas.row_mut(y).chunks_mut(STEP).zip((0..).step_by(STEP)) {
                pixels.fill(backdrop);
                let (from, to) = (surroundings(left), surroundings(left + STEP));
                for (x, pixel) in (left..).zip(pixels) {
                    let Some(values) = raster.values(x, y) else { continue };
                    let behind = raster.depth(x, y) - distance / (from + (to - from) * (x - left) as f32 / STEP as f32);
                    let (colour, tint) = (self.colour(values), tints.as_ref().and_then(|tints| tints.values(x, y)));
                    let colour = tint.map_or(colour, |tint| colour.component_mul(&Vec3::from(tint)));
                    *pixel = to_bytes(colour * (1.0 / (1.0 + dimming * behind.max(0.0))));
                }
            }
        }
        canvas
    }

    #[inline]
    fn colour(&self, values @ [x, y, _, eye, enamel, flesh]: [f32; 6]) -> Vec3 {
        if eye >= 0.5 {
            return shade(values);
        }
        let [across, down] =
            [x, y].map(|part| (((part + 1.0) * SHADES as f32 / 2.0) as i32).clamp(0, SHADES as i32 - 1) as usize);
        match self.shades.at(across, down) {
            skin if enamel + flesh > 0.0 => {
                skin.component_mul(&(Vec3::repeat(1.0 - enamel - flesh) + ENAMEL * enamel + FLESH * flesh))
            }
            skin => skin,
        }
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
