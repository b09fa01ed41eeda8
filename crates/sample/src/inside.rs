//! The head's loose parts: eyeballs, ears, neck, and what is in its mouth.

use std::f32::consts::{PI, TAU};

use mimetic_core::Vec3;

use crate::head::{Head, Part};
use crate::sculpt::*;

impl Head {
    pub(crate) fn add_loose_parts(&mut self) {
        let ball = |centre: Vec3, radii: Vec3| move |way: Vec3| centre + radii.component_mul(&way);
        for side in [1.0, -1.0] {
            self.add_shell(Part::Eyeball, ball(Vec3::new(side * EYE_X, 0.0, EYE_Z), Vec3::repeat(EYE_RADIUS)));
            self.add_shell(Part::Ear, |way| {
                let (along, up) = (14.0 * way.z * (1.0 + 0.25 * way.y), 26.0 * way.y);
                let hollow = 7.0 * bump(way.z, way.y, [0.1, 0.0], [0.55, 0.6]) * ease(0.0, 0.5, side * way.x);
                Vec3::new(side * (74.0 - 0.55 * along + 0.1 * up - hollow) + 4.5 * way.x, up - 14.0, along - 0.15 * up)
            });
        }
        self.add_shell(Part::Neck, |way| {
            let flare = 1.0 + 1.3 * ease(-0.3, -1.0, way.y).powi(2);
            let out = way.xz().try_normalize(1e-6).unwrap_or_default() * way.xz().norm().powf(0.2);
            Vec3::new(43.0 * flare * out.x, 75.0 * way.y - 110.0, 45.0 * out.y - 15.0)
        });
        // Mirrored, so that it faces inward.
        self.add_shell(Part::Mouth, ball(Vec3::new(0.0, MOUTH_Y - 2.0, 54.0), Vec3::new(-36.0, 24.0, 25.0)));
        self.add_shell(Part::Tongue, ball(Vec3::new(0.0, MOUTH_Y - 10.0, 51.0), Vec3::new(15.0, 6.0, 19.0)));
        self.add_teeth(true);
        self.add_teeth(false);
    }

    /// A sphere's directions, each put in its `place`. Its poles point forward and back.
    fn add_shell(&mut self, part: Part, place: impl Fn(Vec3) -> Vec3) {
        const RINGS: usize = 24;
        let mut last = Vec::new();
        for ring in 0..=RINGS {
            let (across, along) = (PI * (1.0 - (ring as f32 + 0.02) / (RINGS as f32 + 0.04))).sin_cos();
            let around = (0..28).map(|step| (TAU * step as f32 / 28.0).sin_cos());
            let ring: Vec<u32> =
                around.map(|(y, x)| self.add(place(Vec3::new(x * across, y * across, along)), part)).collect();
            self.stitch(&last, &ring);
            last = ring;
        }
    }

    /// One row, as a tube along the arch that narrows between the teeth.
    fn add_teeth(&mut self, upper: bool) {
        const TEETH: usize = 10;
        const STEPS: usize = 6;
        let (height, front) = if upper { (MOUTH_Y + 3.2, 78.0) } else { (MOUTH_Y - 6.2, 75.0) };
        let mut last = Vec::new();
        for step in 0..=TEETH * STEPS {
            let (sine, cosine) = (2.5 * (step as f32 / (TEETH * STEPS) as f32 - 0.5)).sin_cos();
            let fullness = (PI * step as f32 / STEPS as f32).sin().abs().powf(0.4);
            let place = |(up, out): (f32, f32)| {
                let radius = 25.0 + out * (1.2 + 0.9 * fullness);
                Vec3::new(
                    sine * radius,
                    height + up.signum() * up.abs().powf(0.4) * (4.9 + 0.5 * fullness),
                    front - 27.0 + cosine * radius,
                )
            };
            let ring: Vec<u32> = (0..10)
                .map(|at| self.add(place((-TAU * (at as f32 + 0.5) / 10.0).sin_cos()), Part::Teeth { upper }))
                .collect();
            self.stitch(&last, &ring);
            last = ring;
        }
    }
}
