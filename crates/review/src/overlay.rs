//! The footage turned upright, with lines that are fixed to the solved skin.

use mimetic_core::{Camera, Image, Picture, Pose, Vec3, Vec3d, to_level};
use mimetic_render::{Raster, project};
use mimetic_rig::{Anatomy, Rig};

use crate::canvas::{Canvas, to_bytes};
use crate::portrait::framing;

const LINE: [f32; 3] = [38.0, 230.0, 242.0];
const LINES_DOWN_THE_FACE: f32 = 26.0;
/// A lens bends so gently that it is worked out only so many pixels apart.
const LATTICE: usize = 8;

/// Where the real camera is, but upright and with no distortion.
pub struct Overlay {
    camera: Camera,
    /// How often the footage is halved, so that shrinking it does not alias.
    level: usize,
    /// For each point of the lattice, its place in that picture.
    sources: Image<[f32; 2]>,
}

/// For each vertex, its place among the lines, and how strongly they show there.
pub struct Grid(Vec<[f32; 3]>);

impl Grid {
    pub fn new(rig: &Rig, anatomy: &Anatomy) -> Self {
        let place = |vertex: &Vec3| {
            // Wrapped round the head, so that lines are as far apart on the cheeks as on the brow.
            let (local, radius) = (anatomy.local(vertex), anatomy.size.x / 2.0);
            let around = local.x.atan2(local.z + radius);
            let outside = (around / 1.15).hypot(local.y / (0.62 * anatomy.size.y));
            let spacing = anatomy.size.y / LINES_DOWN_THE_FACE;
            [around * 1.3 * radius / spacing, local.y / spacing, ((1.1 - outside) * 5.0).clamp(0.0, 1.0)]
        };
        Self(rig.mesh.vertices.iter().map(place).collect())
    }
}

/// How much of a pixel a line covers, from its place among the lines and that of the pixels to its right and below.
fn cover(here: f32, right: f32, below: f32) -> f32 {
    let (off, step) =
        ((here - ((here + 1000.5) as i32 - 1000) as f32).abs(), (right - here).powi(2) + (below - here).powi(2));
    // At a fold the lines would crowd into a smear.
    if off * off < step && step < 0.09 { 1.0 - off / step.sqrt() } else { 0.0 }
}

impl Overlay {
    /// `seat` is the head's usual pose in capture space.
    pub fn new(anatomy: &Anatomy, filmed_by: &Camera, seat: &Pose, size: [usize; 2]) -> Self {
        let mut camera = framing(anatomy, seat.inverse_transform_point(&filmed_by.position().into()).coords, size);
        camera.pose *= seat.inverse();
        let level = (filmed_by.lens.focal[0] / camera.lens.focal[0]).log2().clamp(0.0, 3.0) as usize;
        let (turn, reach) = (filmed_by.pose.rotation * camera.pose.rotation.inverse(), filmed_by.lens.reach());
        let source = |x: usize, y: usize| {
            let [x, y] = [(x, 0), (y, 1)]
                .map(|(at, axis)| ((LATTICE * at) as f64 - camera.lens.centre[axis]) / camera.lens.focal[axis]);
            let ray = turn * Vec3d::new(x, y, 1.0);
            if ray.xy().norm() < reach * ray.z {
                filmed_by.lens.pixel(&ray).map(|at| to_level(at as f32, level))
            } else {
                [f32::NAN; 2]
            }
        };
        Self { sources: Image::from_fn(size[0] / LATTICE + 2, size[1] / LATTICE + 2, source), camera, level }
    }

    /// `planes` are grey, or red, green and blue. A frame that the camera dropped has none, and is black.
    pub fn upright(&self, planes: &[Picture]) -> Canvas {
        let ([width, height], footage) =
            (self.camera.size, Vec::from_iter(planes.iter().map(|plane| plane.level(self.level))));
        let mut canvas = Canvas::filled(width, height, [10; 3]);
        let between = |a: [f32; 2], b: [f32; 2], at: usize| {
            [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * at as f32 / LATTICE as f32)
        };
        for y in 0..height {
            let source =
                |x: usize| between(self.sources.at(x, y / LATTICE), self.sources.at(x, y / LATTICE + 1), y % LATTICE);
            for (cell, pixels) in canvas.row_mut(y).chunks_mut(LATTICE).enumerate() {
                let (from, to) = (source(cell), source(cell + 1));
                for (at, pixel) in pixels.iter_mut().enumerate() {
                    let [u, v] = between(from, to, at);
                    match &footage[..] {
                        [grey] if grey.contains(u, v) => *pixel = [(255.0 * grey.sample(u, v) + 0.5) as u8; 3],
                        [red, green, blue] if red.contains(u, v) => {
                            *pixel = to_bytes([red, green, blue].map(|plane| plane.sample(u, v)).into());
                        }
                        _ => {}
                    }
                }
            }
        }
        canvas
    }

    /// Draws the lines on such a picture.
    pub fn rule(&self, canvas: &mut Canvas, (rig, grid): (&Rig, &Grid), activations: &[f64], pose: &Pose) {
        let screen = project(&rig.posed(activations), pose, &self.camera, 0);
        let raster = Raster::draw(&screen, &grid.0, &rig.mesh.triangles, canvas.width, canvas.height);
        for y in 0..canvas.height - 1 {
            let width = canvas.width;
            for (x, pixel) in canvas.row_mut(y)[..width - 1].iter_mut().enumerate() {
                if let Some(own @ [_, _, strength]) = raster.values(x, y).filter(|values| values[2] > 0.0) {
                    let [right, below] = [(x + 1, y), (x, y + 1)].map(|(x, y)| raster.values(x, y).unwrap_or_default());
                    let line = |axis: usize| cover(own[axis], right[axis], below[axis]);
                    let ink = 0.75 * strength * line(0).max(line(1));
                    if ink > 0.0 {
                        *pixel = [0, 1, 2].map(|part| (f32::from(pixel[part]) * (1.0 - ink) + LINE[part] * ink) as u8);
                    }
                }
            }
        }
    }
}
