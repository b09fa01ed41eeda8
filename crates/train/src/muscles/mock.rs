//! Points as a tracker might give them: noisy, partly unseen, on a moving head, and not quite where the rig can go.

use mimetic_core::{Anchor, Observation, Pose, Vec3, Vec3d, ease, vertex_normals};
use mimetic_rig::{Anatomy, Rig};
use mimetic_solve::Model;
use mimetic_solve::network::Guess;
use nalgebra::UnitQuaternion;
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg32;

use super::poses::Poses;

const BLINK: &str = "orbicularis_oculi_palpebralis";
/// Smooth fields by which the skin departs from the rig.
const FIELDS: usize = 48;

/// What every mock take of one rig shares.
pub struct Mocker<'a> {
    pub model: Model<'a>,
    poses: Poses<'a>,
    rest: Vec<Vec3>,
    normals: Vec<Vec3>,
    on_eyes: Vec<bool>,
    fields: Vec<Vec<Vec3>>,
    /// Drawn once, and read from anywhere.
    noise: Vec<(Vec3, f32)>,
}

/// One take's cameras and skin.
pub struct Mock {
    seed: u64,
    pub coarseness: f64,
    /// Of each point, when nothing hides it.
    certainties: Vec<[f32; 6]>,
    view: Pose,
    /// How far the head turns, in radians.
    sway: f64,
    noise_mm: f32,
}

fn gaussian(random: &mut impl Rng) -> Vec3 {
    Vec3::from_fn(|_, _| random.sample(StandardNormal))
}

impl<'a> Mocker<'a> {
    pub fn new(rig: &'a Rig, anatomy: &Anatomy, anchors: &[Anchor], recorded: Vec<&'a [f64]>, seed: u64) -> Self {
        let random = &mut Pcg32::seed_from_u64(seed);
        // The cameras look along the third axis.
        let facing = UnitQuaternion::from_basis_unchecked(&anatomy.axes.map(|axis| axis.cast::<f64>())).inverse();
        let pivot: Vec3d = anatomy.centre.cast();
        let head = mimetic_core::HeadFrame { base: Pose::from_parts((-(facing * pivot)).into(), facing), pivot };
        let at = |values: &[Vec3]| anchors.iter().map(|anchor| anchor.blend(values)).collect::<Vec<_>>();
        let (rest, normals) = (at(&rig.mesh.vertices), at(&vertex_normals(&rig.mesh.vertices, &rig.mesh.triangles)));
        let field = |_| {
            let waves: [_; 4] = std::array::from_fn(|_| {
                (gaussian(random) / random.random_range(10.0..40.0), random.random_range(0.0..6.3), gaussian(random))
            });
            let sum = |place: &Vec3| waves.iter().map(|(rate, phase, way)| way * (rate.dot(place) + phase).sin()).sum();
            rest.iter().map(sum).map(|sum: Vec3| sum / 2.5).collect()
        };
        let (fields, eyes) = ((0..FIELDS).map(field).collect(), anatomy.region("eyes").ok());
        Self {
            model: Model::new(rig, anchors, head, &[]),
            poses: Poses { muscles: rig.muscles(), recorded },
            normals: normals.iter().map(|normal| normal.try_normalize(0.0).unwrap_or_default()).collect(),
            on_eyes: anchors.iter().map(|anchor| eyes.is_some_and(|eyes| eyes.holds(anchor))).collect(),
            noise: (0..16 * anchors.len()).map(|_| (gaussian(random), random.random())).collect(),
            fields,
            rest,
        }
    }

    pub fn take(&self, seed: u64) -> Mock {
        let random = &mut Pcg32::seed_from_u64(seed);
        let (kind, count) = (random.random::<f32>(), self.rest.len() as f32);
        let (is_alone, is_sparse) = (kind < 0.2, kind > 0.9);
        let view = Pose::rotation(gaussian(random).cast() * 0.2) * self.model.head.base;
        let kept = if is_sparse { random.random_range(40.0..300.0) / count } else { 1.0 };
        let (grain, faintest) = (&self.fields[random.random_range(0..FIELDS)], random.random_range(0.05..0.8));
        let certainty = |point: usize| {
            let facing = (view.rotation.cast() * self.normals[point]).z;
            let confidence = match is_sparse {
                true => f32::from(random.random::<f32>() < kept),
                false => ease(0.1, 0.5, facing) * (0.7 + grain[point].x).clamp(faintest, 1.0),
            };
            // A point on an edge is unsure along it.
            let [x, y, z] = [(); 3].map(|()| if is_sparse { 1.0 } else { random.random_range(0.3f32..1.6).min(1.0) });
            [x, 0.0, 0.0, y, 0.0, if is_alone { 0.0 } else { z }].map(|entry| entry * confidence.sqrt())
        };
        let certainties = (0..self.rest.len()).map(certainty).collect();
        let is_coarse = is_alone || is_sparse || random.random_bool(0.2);
        let coarseness = if is_coarse { random.random_range(1.0..4.0) } else { 1.0 };
        let (sway, noise_mm) = (0.25 * random.random::<f64>().powi(3), random.random_range(0.04..0.2));
        Mock { seed, coarseness, certainties, view, sway, noise_mm }
    }

    /// The same for the same take and `frame`.
    pub fn frame(&self, take: &Mock, frame: usize) -> (Vec<Observation>, Guess) {
        let random = &mut Pcg32::new(take.seed ^ (frame as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15), frame as u64);
        let (rig, activations) = (self.model.rig, self.poses.draw(random));
        let pose = Pose::new(gaussian(random).cast() * 20.0, gaussian(random).cast() * take.sway) * take.view;
        let blinks = rig.muscles().iter().zip(&activations).filter(|(own, _)| own.anatomy.as_deref() == Some(BLINK));
        let shut = ease(0.3, 0.9, blinks.map(|(_, level)| *level as f32).fold(0.0, f32::max));
        let (hand, radius) = (self.rest[random.random_range(0..self.rest.len())], random.random_range(-150.0f32..55.0));
        let [held, moving] = [(); 2].map(|()| &self.fields[random.random_range(0..FIELDS)]);
        let (coarse, lost) = (take.coarseness as f32, 0.12 * random.random::<f32>().powi(2));
        let (held_mm, share) =
            (random.random_range(0.0..0.12) * coarse, random.random_range(0.0..0.12) * coarse.sqrt());
        let noise = &self.noise[random.random_range(0..self.noise.len() - self.rest.len())..];
        let (turn, shift) = (pose.rotation.to_rotation_matrix().cast::<f32>(), pose.translation.vector.cast::<f32>());
        let observe = |(point, posed): (usize, Vec3)| {
            let (travel, (jolt, luck)) = ((posed - self.rest[point]).norm(), noise[point]);
            // Skin that has moved far is matched less often, and a few matches are false.
            let is_hidden = luck < (0.03 + lost * travel).min(0.85) || (self.on_eyes[point] && luck < shut);
            if is_hidden || (self.rest[point] - hand).norm() < radius {
                return Observation::default();
            }
            let jolt = jolt * take.noise_mm * coarse * if luck > 0.98 { 12.0 } else { 1.0 };
            let place = posed + held[point] * held_mm + moving[point] * (share * travel) + jolt;
            Observation { position: turn * place + shift, certainty: take.certainties[point], ..Observation::default() }
        };
        let observations = self.model.basis.positions(&rig.mix(&activations)).into_iter().enumerate().map(observe);
        (observations.collect(), Guess { activations, pose })
    }
}
