//! The footage turned upright, with lines that are fixed to the solved skin.

use mimetic_core::{Camera, Image, Picture, Pose, Vec3, Vec3d, to_level};
use mimetic_render::{Raster, project};
use mimetic_rig::{Anatomy, Rig};

use crate::canvas::{Canvas, to_bytes};
use crate::portrait::framing;

const LINE: Vec3 = Vec3::new(0.15, 0.90, 0.95);
const LINES_DOWN_THE_FACE: f32 = 26.0;

pub struct Overlay<'a> {
    rig: &'a Rig,
    /// Where the real camera is, but upright and with no distortion.
    camera: Camera,
    /// How often the footage is halved, so that shrinking it does not alias.
    level: usize,
    /// For each pixel, its place in that picture.
    sources: Image<[f32; 2]>,
    /// For each vertex, its place on the grid, and how strongly lines show there.
    grid: Vec<[f32; 3]>,
}

impl<'a> Overlay<'a> {
    /// `seat` is the head's usual pose in capture space.
    pub fn new(rig: &'a Rig, anatomy: &Anatomy, filmed_by: &Camera, seat: &Pose, size: [usize; 2]) -> Self {
        let mut camera = framing(anatomy, seat.inverse_transform_point(&filmed_by.position().into()).coords, size);
        camera.pose *= seat.inverse();
        let level = (filmed_by.lens.focal[0] / camera.lens.focal[0]).log2().clamp(0.0, 3.0) as usize;
        let (turn, reach) = (filmed_by.pose.rotation * camera.pose.rotation.inverse(), filmed_by.lens.reach());
        let source = |x: usize, y: usize| {
            let [x, y] =
                [(x, 0), (y, 1)].map(|(at, axis)| (at as f64 - camera.lens.centre[axis]) / camera.lens.focal[axis]);
            let ray = turn * Vec3d::new(x, y, 1.0);
            if ray.xy().norm() < reach * ray.z {
                filmed_by.lens.pixel(&ray).map(|at| to_level(at as f32, level))
            } else {
                [-1.0; 2]
            }
        };
        let place = |vertex: &Vec3| {
            // Wrapped round the head, so that lines are as far apart on the cheeks as on the brow.
            let (local, radius) = (anatomy.local(vertex), anatomy.size.x / 2.0);
            let around = local.x.atan2(local.z + radius);
            let outside = (around / 1.15).hypot(local.y / (0.62 * anatomy.size.y));
            let spacing = anatomy.size.y / LINES_DOWN_THE_FACE;
            [around * 1.3 * radius / spacing, local.y / spacing, ((1.1 - outside) * 5.0).clamp(0.0, 1.0)]
        };
        let sources = Image::from_fn(size[0], size[1], source);
        Self { rig, camera, level, sources, grid: rig.mesh.vertices.iter().map(place).collect() }
    }

    /// `planes` are grey, or red, green and blue. A frame that the camera dropped has none, and is black behind the lines.
    pub fn draw(&self, planes: &[Picture], vertices: &[Vec3], pose: &Pose) -> Canvas {
        let ([width, height], footage) =
            (self.camera.size, Vec::from_iter(planes.iter().map(|plane| plane.level(self.level))));
        let raster = Raster::draw(
            &project(vertices, pose, &self.camera, 0),
            &self.grid,
            &self.rig.mesh.triangles,
            width,
            height,
        );
        let ink = |x: usize, y: usize| {
            let (here, right, below) = (
                raster.values(x, y).filter(|here| here[2] > 0.0)?,
                raster.values((x + 1).min(width - 1), y)?,
                raster.values(x, (y + 1).min(height - 1))?,
            );
            let line = |axis: usize| {
                let step = ((right[axis] - here[axis]).powi(2) + (below[axis] - here[axis]).powi(2)).sqrt();
                // At a fold the lines would crowd into a smear.
                if step < 0.3 {
                    1.0 - (here[axis] - ((here[axis] + 1000.5) as i32 - 1000) as f32).abs() / (step + 1e-6)
                } else {
                    0.0
                }
            };
            Some(line(0).max(line(1)).max(0.0) * here[2])
        };
        Image::from_fn(width, height, |x, y| {
            let [u, v] = self.sources.at(x, y);
            let filmed = match &footage[..] {
                [grey] if grey.contains(u, v) => Vec3::repeat(grey.sample(u, v)),
                [red, green, blue] if red.contains(u, v) => [red, green, blue].map(|plane| plane.sample(u, v)).into(),
                _ => Vec3::repeat(0.04),
            };
            to_bytes(filmed.lerp(&LINE, 0.75 * ink(x, y).unwrap_or(0.0)))
        })
    }
}
