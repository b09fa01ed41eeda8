//! One frame's points, laid out as the rig's blocks are, and the layer that compares them with a posed rig.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Observation, Pose, Vec3, Vec3d, rigid_from_moments, with_wide};
use mimetic_rig::{BLOCK, Lanes, Role};
use nalgebra::{Matrix3, UnitQuaternion};

use crate::Model;

/// A turn is measured as the millimetres that it moves a point this far from the pivot.
pub(super) const ARM: f32 = 50.0;
/// An activation below this is at rest, which also saves posing its shapes.
const SLACK: f32 = 0.008;

type Row = [f32; BLOCK];

#[derive(Clone, Default)]
pub(super) struct Seen {
    /// In capture space.
    pub positions: Lanes,
    /// As in an [`Observation`].
    pub certainty: [Row; 6],
}

pub struct Sight {
    pub(super) blocks: Vec<Seen>,
    /// Each block's summed confidence.
    pub(super) trust: Vec<f32>,
    /// Where the face at rest lies best on the points, if there are enough.
    pub(super) placed: Option<Pose>,
}

/// The face as far as the network has come.
#[derive(Debug, Clone)]
pub struct Guess {
    pub activations: Vec<f64>,
    /// From the rig's space to capture space.
    pub pose: Pose,
}

impl Guess {
    /// Takes new activations, and then a turn and a shift in the head's own axes.
    pub fn advance(&mut self, values: &[f32], pivot: &Vec3d) {
        let (activations, motion) = values.split_at(self.activations.len());
        self.activations
            .iter_mut()
            .zip(activations)
            .for_each(|(own, new)| *own = f64::from(if *new < SLACK { 0.0 } else { new.clamp(0.0, 1.0) }));
        let [turn, shift] = [&motion[..3], &motion[3..]].map(|part| Vec3::from_column_slice(part).cast::<f64>());
        let turn = UnitQuaternion::from_scaled_axis(turn / f64::from(ARM));
        self.pose *= Pose::from_parts((shift + pivot - turn * pivot).into(), turn);
    }

    /// The values that would advance it to another.
    pub fn way_to(&self, other: &Self, pivot: &Vec3d) -> Vec<f32> {
        let local = self.pose.inverse() * other.pose;
        let turn = local.rotation.scaled_axis() * f64::from(ARM);
        let shift = local.translation.vector - pivot + local.rotation * pivot;
        other.activations.iter().chain(&turn).chain(&shift).map(|value| *value as f32).collect()
    }
}

/// A point with no place of its own still says how far out the surface is.
fn place_and_certainty(seen: &Observation) -> (Vec3, [f32; 6]) {
    if seen.certainty != [0.0; 6] || seen.surface.confidence == 0.0 {
        return (seen.position, seen.certainty);
    }
    let across = seen.surface.normal * seen.surface.confidence.sqrt();
    (seen.surface.position, [across.x, across.y, across.z, 0.0, 0.0, 0.0])
}

#[inline(always)]
fn turned(turn: &Matrix3<f32>, [x, y, z]: &Lanes) -> Lanes {
    let mut out = Lanes::default();
    for (axis, out) in out.iter_mut().enumerate() {
        let [a, b, c] = [0, 1, 2].map(|column| turn[(axis, column)]);
        (0..BLOCK).for_each(|lane| out[lane] = a * x[lane] + b * y[lane] + c * z[lane]);
    }
    out
}

/// Each lane has a sum of its own, which fixes the order of the additions.
#[inline(always)]
fn add_products<V: Wide>(zero: V, sums: &mut [f32; LANES], a: &[f32], b: &[f32]) {
    let mut own = zero;
    for (a, b) in a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0) {
        own = own + zero.with(*a) * zero.with(*b);
    }
    *sums = (zero.with(*sums) + own).to_array();
}

/// The products of each of some rows with each of four.
#[inline(always)]
fn add_moments<V: Wide>(zero: V, sums: &mut [[[f32; LANES]; 4]], rows: &[Row], four: &[Row; 4]) {
    for (sums, row) in sums.iter_mut().zip(rows) {
        for (sums, other) in sums.iter_mut().zip(four) {
            add_products(zero, sums, row, other);
        }
    }
}

fn total(sums: &[f32; LANES]) -> f32 {
    sums.iter().sum()
}

impl Sight {
    /// There is an observation for each of the model's anchors.
    pub fn new(model: &Model, observations: &[Observation]) -> Self {
        let mut blocks = vec![Seen::default(); model.basis.blocks.len()];
        let (mut trust, pivot) = (Vec::with_capacity(blocks.len()), model.head.pivot.cast::<f32>());
        // Sums about a point of the face keep their precision, wherever the cameras' origin is.
        let first = observations.iter().map(place_and_certainty).find(|(_, certainty)| *certainty != [0.0; 6]);
        let origin = first.map_or(Vec3::zeros(), |(position, _)| position);
        let (mut moments, mut count) = ([[[0.0; LANES]; 4]; 4], 0);
        with_wide!(|zero| {
            for (block, seen) in model.basis.blocks.iter().zip(&mut blocks) {
                for (lane, &point) in block.points.iter().enumerate().take(BLOCK) {
                    let (position, certainty) = place_and_certainty(&observations[point]);
                    (0..3).for_each(|axis| seen.positions[axis][lane] = position[axis]);
                    (0..6).for_each(|entry| seen.certainty[entry][lane] = certainty[entry]);
                }
                let (mut there, mut here) = ([[0.0; BLOCK]; 4], [[1.0; BLOCK]; 4]);
                for entries in &seen.certainty {
                    (0..BLOCK).for_each(|lane| there[3][lane] += entries[lane] * entries[lane] / 3.0);
                }
                for (axis, lane) in (0..3).flat_map(|axis| (0..BLOCK).map(move |lane| (axis, lane))) {
                    there[axis][lane] = there[3][lane] * (seen.positions[axis][lane] - origin[axis]);
                    here[axis][lane] = block.rest[axis][lane] - pivot[axis];
                }
                add_moments(zero, &mut moments, &there, &here);
                count += there[3].iter().filter(|weight| **weight > 0.0).count();
                trust.push(there[3].iter().sum());
            }
        });
        let moments = nalgebra::Matrix4::from_fn(|row, column| f64::from(total(&moments[row][column])));
        let placed = (count >= 3).then(|| {
            let about = |point: Vec3d| nalgebra::Translation3::from(point);
            about(origin.cast()) * rigid_from_moments(&moments) * about(-model.head.pivot)
        });
        Self { blocks, trust, placed }
    }

    /// The face at rest, on the points.
    pub fn first_guess(&self, model: &Model) -> Guess {
        Guess { activations: vec![0.0; model.rig.muscles().len()], pose: self.placed.unwrap_or(model.head.base) }
    }

    /// How hard the points pull on each muscle, and then on the head's turn and shift. No point pulls harder than
    /// one that misses by `reach` millimetres.
    ///
    /// A pull is along the muscle's primary shape, as the outlook's motions are. With the slopes of the correctives
    /// too, the two would disagree, and a large expression would overshoot.
    pub(super) fn pulls(&self, model: &Model, guess: &Guess, reach: f32) -> Vec<f32> {
        let (mix, pose) = (model.rig.mix(&guess.activations), guess.pose.cast::<f32>());
        let (turn, shift) = (pose.rotation.to_rotation_matrix().into_inner(), pose.translation.vector);
        let (back, pivot, softness) = (turn.transpose(), model.head.pivot.cast::<f32>(), reach.powi(-2));
        let mut on_muscles = vec![[0.0; LANES]; guess.activations.len()];
        let mut on_head = [[[0.0; LANES]; 4]; 3];
        with_wide!(|zero| {
            let seen = model.basis.blocks.iter().zip(&self.blocks).zip(&self.trust);
            for ((block, Seen { positions, certainty: [a, b, c, d, e, f] }), _) in seen.filter(|all| *all.1 > 0.0) {
                let posed = block.posed(&mix);
                let (placed, mut pulls, mut arms) = (turned(&turn, &posed), Lanes::default(), [[1.0; BLOCK]; 4]);
                for at in 0..BLOCK {
                    let x = positions[0][at] - shift.x - placed[0][at];
                    let y = positions[1][at] - shift.y - placed[1][at];
                    let z = positions[2][at] - shift.z - placed[2][at];
                    let (u, v, w) = (a[at] * x + b[at] * y + c[at] * z, d[at] * y + e[at] * z, f[at] * z);
                    let gain = 1.0 / (1.0 + softness * (u * u + v * v + w * w)).sqrt();
                    pulls[0][at] = gain * a[at] * u;
                    pulls[1][at] = gain * (b[at] * u + d[at] * v);
                    pulls[2][at] = gain * (c[at] * u + e[at] * v + f[at] * w);
                    (0..3).for_each(|axis| arms[axis][at] = posed[axis][at] - pivot[axis]);
                }
                let pulls = turned(&back, &pulls);
                add_moments(zero, &mut on_head, &pulls, &arms);
                for (&shape, offsets) in block.shapes.iter().zip(&block.offsets) {
                    if let Role::Primary(muscle) = model.rig.reading.roles[shape] {
                        add_products(zero, &mut on_muscles[muscle], offsets.as_flattened(), pulls.as_flattened());
                    }
                }
            }
        });
        let mut pulls: Vec<f32> = on_muscles.iter().map(total).collect();
        let moment = |pull: usize, arm: usize| total(&on_head[pull % 3][arm % 3]);
        pulls.extend((0..3).map(|axis| (moment(axis + 2, axis + 1) - moment(axis + 1, axis + 2)) / ARM));
        pulls.extend(on_head.iter().map(|sums| total(&sums[3])));
        pulls
    }
}
