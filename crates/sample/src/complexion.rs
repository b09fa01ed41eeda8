//! How bright the head is at each place of its neutral form.

use mimetic_core::{Image, Vec3};
use noise::{NoiseFn, Perlin};

use crate::head::{LID_Y, Part, lid_lift};
use crate::sculpt::*;

const TEXELS_PER_MM: f32 = 4.0;
const HALF_SIZE: f32 = 120.0;

#[derive(Debug, Clone)]
pub(crate) struct Complexion {
    noise: Perlin,
    /// The face, painted from the front.
    face: Image,
}

impl Complexion {
    pub fn new(seed: u32) -> Self {
        let (noise, size) = (Perlin::new(seed), (2.0 * HALF_SIZE * TEXELS_PER_MM) as usize);
        let place = |texel: usize| texel as f32 / TEXELS_PER_MM - HALF_SIZE;
        Self { face: Image::from_fn(size, size, |x, y| skin(&noise, place(x), place(y))), noise }
    }

    pub fn albedo(&self, part: Part, at: Vec3) -> f32 {
        match part {
            Part::Eyeball => {
                let (x, y) = (at.x.abs() - EYE_X, at.y);
                let radius = x.hypot(y);
                let fibres =
                    0.36 + 0.14 * grain(&self.noise, 4.0 * x / radius + at.x.signum(), 4.0 * y / radius + 0.2 * radius);
                let iris = 0.03 + fibres * ease(1.9, 2.4, radius) * (1.0 - 0.5 * ease(4.6, 5.6, radius));
                iris + (0.92 - iris) * ease(5.6, 6.1, radius)
            }
            Part::Mouth => 0.07,
            Part::Teeth { .. } => 0.78,
            _ => self.face.sample((at.x + HALF_SIZE) * TEXELS_PER_MM, (at.y + HALF_SIZE) * TEXELS_PER_MM),
        }
    }
}

fn grain(noise: &Perlin, x: f32, y: f32) -> f32 {
    noise.get([f64::from(x), f64::from(y), 0.5]) as f32
}

fn skin(noise: &Perlin, x: f32, y: f32) -> f32 {
    let side = x.abs();
    let mottle: f32 = [(0.9, 0.035), (2.1, 0.03), (5.3, 0.025)]
        .iter()
        .map(|(size, depth)| depth * grain(noise, x / size + size, y / size))
        .sum();
    let freckles = ease(0.55, 0.8, grain(noise, x / 1.7 + 40.0, y / 1.7)) * 0.14;

    let [upper, lower] = lip_heights(x);
    let lips = ease(0.5, -0.5, y - MOUTH_Y - upper) * ease(0.5, -0.5, MOUTH_Y - lower - y) * ease(0.0, 1.0, lower);
    let lips = lips * (0.3 + 0.06 * grain(noise, x, y / 6.0) + 0.3 * ease(1.2, 0.0, (y - MOUTH_Y).abs()));

    let arch = 21.5 - 0.012 * (side - 35.0).powi(2);
    let brow = ease(1.0, 0.5, (y - arch).abs() / (4.6 - 0.05 * side)) * ease(10.0, 15.0, side) * ease(56.0, 47.0, side);
    let brow = brow * (0.6 + 0.3 * grain(noise, side / 3.0 + y / 4.0, 1.3 * y - 0.5 * side));

    let [top, bottom] = [true, false].map(|above| LID_Y + lid_lift(x, LID_Y, above));
    let across = ease(EYE_HALF_WIDTH + 2.0, EYE_HALF_WIDTH - 1.0, (side - EYE_X).abs());
    let lashes = across * if y > LID_Y { 0.75 * ease(1.2, 0.4, y - top) } else { 0.4 * ease(1.0, 0.1, bottom - y) };
    let nostrils = 0.8 * ease(0.3, 0.7, bump(side, y, [8.5, -44.0], [4.4, 1.9]));
    let hair = ease(-2.0, 3.0, y - 70.0 + 0.006 * x * x + 2.0 * grain(noise, x / 1.5, y / 9.0))
        * (0.68 + 0.12 * grain(noise, x, y / 10.0));
    [freckles, lips, brow, lashes, nostrils, hair].iter().fold(0.72 + mottle, |albedo, dark| albedo * (1.0 - dark))
}
