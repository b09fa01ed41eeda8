//! A made-up person on the built-in head, rendered in colour.

use mimetic_core::{Camera, Image, Pose, Result, Scene, Vec3, ease, vertex_normals};
use mimetic_render::{Raster, project};
use mimetic_rig::{Atlas, Rig};
use mimetic_rigging::Stock;
use noise::{NoiseFn, Perlin};
use rand::{Rng, SeedableRng};

const TEXELS_PER_MM: f32 = 4.0;
const HALF_SIZE: f32 = 140.0;
const HAIR: Vec3 = Vec3::new(0.035, 0.022, 0.015);
const IRIS: [u8; 3] = [100, 72, 48];

#[derive(Debug, Clone)]
pub struct Person {
    pub rig: Rig,
    /// For writing the rig, with its parts and colours.
    pub scene: Scene,
    /// Whether each vertex is on the skin that shows.
    pub(crate) is_outer: Vec<bool>,
    /// Linear, for each vertex.
    colours: Vec<Vec3>,
    /// Pores and freckles, painted from the front.
    grain: Image,
}

fn grain(seed: u32) -> Image {
    let (noise, size) = (Perlin::new(seed), (2.0 * HALF_SIZE * TEXELS_PER_MM) as usize);
    Image::from_fn(size, size, |x, y| {
        let at = |mm: f32| {
            noise.get([x as f32 / TEXELS_PER_MM / mm + mm, y as f32 / TEXELS_PER_MM / mm, 0.5].map(f64::from)) as f32
        };
        (1.0 + 0.08 * at(0.9) + 0.06 * at(2.1) + 0.05 * at(5.3)) * (1.0 - 0.25 * ease(0.55, 0.8, at(1.7)))
    })
}

impl Person {
    /// Each `seed` gives another face.
    pub fn new(stock: &Stock, atlas: &Atlas, seed: u32) -> Result<Self> {
        let (mut vertices, mut random) = (stock.rig.mesh.vertices.clone(), rand_pcg::Pcg32::seed_from_u64(seed.into()));
        for mode in &stock.identities.shapes {
            let weight = random.random_range(-1.3..1.3);
            mode.offsets.iter().for_each(|(vertex, offset)| vertices[*vertex as usize] += offset * weight);
        }
        let is_outer: Vec<bool> =
            (0..vertices.len()).map(|at| stock.skin().contains(&at) && !stock.is_lining(at)).collect();
        let with_hair = |(colour, at): (Vec3, &Vec3)| {
            let hairline = 68.0 - 0.004 * at.x * at.x + 0.55 * (at.z + 20.0).min(0.0);
            colour.lerp(&HAIR, ease(-5.0, 5.0, at.y - hairline))
        };
        let colours = stock.complexion().into_iter().zip(&stock.rig.mesh.vertices).map(with_hair).collect();
        let rig = stock.rig_on(vertices, atlas)?;
        Ok(Self { scene: stock.scene(&rig, None, IRIS), rig, is_outer, colours, grain: grain(seed) })
    }

    /// Drawn at twice the size and halved, then given sensor noise from `seed`.
    pub fn render(&self, camera: &Camera, activations: &[f64], pose: &Pose, seed: u64) -> Image<[u8; 3]> {
        let (mesh, vertices) = (&self.rig.mesh, self.rig.posed(activations));
        let (normals, turn) = (vertex_normals(&vertices, &mesh.triangles), pose.rotation.cast::<f32>());
        let lamps = [(Vec3::new(0.45, -0.5, -1.0).normalize(), 0.85), (Vec3::new(-0.7, 0.1, -1.0).normalize(), 0.35)];
        let corner = |vertex: usize| {
            let (rest, normal) = (mesh.vertices[vertex], turn * normals[vertex].try_normalize(0.0).unwrap_or_default());
            let light: f32 = lamps.iter().map(|(towards, power)| power * normal.dot(towards).max(0.0)).sum();
            let [red, green, blue] = (self.colours[vertex] * (0.15 + light)).map(|part| part.powf(0.45)).into();
            [red, green, blue, rest.x, rest.y, f32::from(self.is_outer[vertex])]
        };
        let doubled = |point: Vec3| Vec3::new(2.0 * point.x + 0.5, 2.0 * point.y + 0.5, point.z);
        let screen: Vec<Vec3> = project(&vertices, pose, camera, 0).into_iter().map(doubled).collect();
        let (corners, [width, height]) = (Vec::from_iter((0..vertices.len()).map(corner)), camera.size);
        let raster = Raster::draw(&screen, &corners, &mesh.triangles, 2 * width, 2 * height);
        let shade = |x: usize, y: usize| match raster.values(x, y) {
            Some([red, green, blue, across, up, is_outer]) => {
                let grain = self.grain.sample((across + HALF_SIZE) * TEXELS_PER_MM, (up + HALF_SIZE) * TEXELS_PER_MM);
                Vec3::new(red, green, blue) * (1.0 + 0.5 * is_outer * (grain - 1.0))
            }
            None => Vec3::new(0.3, 0.34, 0.4),
        };
        let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
        Image::from_fn(width, height, |x, y| {
            let sum: Vec3 = [(0, 0), (1, 0), (0, 1), (1, 1)].iter().map(|(dx, dy)| shade(2 * x + dx, 2 * y + dy)).sum();
            (sum * (255.0 / 4.0)).add_scalar(random.random_range(-1.0..2.0)).map(|part| part as u8).into()
        })
    }
}
