//! What a take's points usually show of each muscle.
//!
//! The network's inputs and outputs are measured against that, so one network serves any cameras and any points.

use mimetic_core::Vec3;
use mimetic_learn::{Matrix, product, transposed};
use mimetic_rig::{BLOCK, Lanes, Role};
use nalgebra::{DVector, Matrix3};

use super::sight::{ARM, Guess, Sight};
use crate::Model;

/// A muscle that moves the points by less than the root of this, in millimetres RMS, is hardly seen.
const FAINT: f32 = 0.006;
/// With a summed confidence of this, a muscle must move the points further to be seen.
const FEW_POINTS: f32 = 100.0;
/// Lost and far points pull less than usual, so a step is lengthened by this.
const STRIDE: f32 = 1.2;
const SWEEPS: usize = 8;
/// The inputs that each muscle has.
pub const INPUTS: usize = 6;
/// The size of a typical output.
const OUTPUT_SCALE: f32 = 0.1;

pub struct Outlook {
    /// The mean square of the points' motion, for each pair of unknowns: the muscles, then the head's turn and shift.
    pub motion: Matrix,
    inverse: Matrix,
    /// For each muscle and each block of points, what a unit of confidence there adds to the muscle's support.
    shares: Matrix,
    /// Each muscle's squared motion, summed over the points by their confidence.
    shown: Vec<f32>,
    /// A frame's usual summed confidence.
    trust: f32,
    pub(super) coarseness: f32,
}

/// What one stage of the network is given.
pub struct Evidence {
    pub inputs: Vec<f32>,
    /// The unknowns as the points alone would have them.
    pub linear: Vec<f32>,
}

impl Outlook {
    /// From frames all over the take. Its points are `coarseness` times less exact than a studio's.
    pub fn new(model: &Model, sights: &[Sight], coarseness: f64) -> Self {
        let sights: Vec<(&Sight, Matrix3<f32>)> = (sights.iter())
            .filter_map(|sight| Some((sight, sight.placed?.rotation.to_rotation_matrix().into_inner().cast())))
            .collect();
        let (blocks, muscles, count) = (&model.basis.blocks, model.rig.muscles().len(), sights.len().max(1) as f32);
        let trust_of = |block: usize| sights.iter().map(|(sight, _)| sight.trust[block]).sum::<f32>() / count;
        let usual: Vec<f32> = (0..blocks.len()).map(trust_of).collect();
        let trust = usual.iter().sum::<f32>().max(1e-3);
        let muscle_of = |shape: usize| match model.rig.reading.roles[shape] {
            Role::Primary(muscle) => Some(muscle),
            _ => None,
        };
        let mut moves = Matrix::zeros(muscles + 6, 3 * BLOCK * blocks.len());
        let (mut weighed, mut shares) = (moves.clone(), Matrix::zeros(muscles, blocks.len()));
        for (at, block) in blocks.iter().enumerate() {
            for lane in 0..block.points.len() {
                let weight_in = |(sight, turn): &(&Sight, Matrix3<f32>)| {
                    let [a, b, c, d, e, f] = sight.blocks[at].certainty.each_ref().map(|entries| entries[lane]);
                    let rows = Matrix3::new(a, b, c, 0.0, d, e, 0.0, 0.0, f) * turn;
                    rows.tr_mul(&rows)
                };
                let weight = sights.iter().map(weight_in).sum::<Matrix3<f32>>() / (count * trust);
                let of = |lanes: &Lanes| Vec3::from_fn(|axis, _| lanes[axis][lane]);
                let arm = (of(&block.rest) - model.head.pivot.cast()) / ARM;
                let own = block.shapes.iter().zip(&block.offsets);
                let own = own.filter_map(|(&shape, offsets)| Some((muscle_of(shape)?, of(offsets))));
                let rigid = (0..3).map(|axis| Vec3::ith(axis, 1.0));
                let rigid = (muscles..).zip(rigid.clone().map(|axis| axis.cross(&arm)).chain(rigid));
                for (unknown, moved) in own.chain(rigid) {
                    let (pulled, first) = (weight * moved, 3 * (BLOCK * at + lane));
                    for axis in 0..3 {
                        (moves[(unknown, first + axis)], weighed[(unknown, first + axis)]) =
                            (moved[axis], pulled[axis]);
                    }
                    if unknown < muscles {
                        shares[(unknown, at)] += pulled.dot(&moved);
                    }
                }
            }
        }
        let mut motion = product(&moves, transposed(&weighed));
        for (muscle, mut row) in shares.row_iter_mut().enumerate() {
            let whole = motion[(muscle, muscle)].max(1e-9);
            row.iter_mut().zip(&usual).for_each(|(share, usual)| *share /= whole * usual.max(1e-3));
        }
        let shown = (0..muscles).map(|muscle| motion[(muscle, muscle)] * trust).collect();
        let faint = FAINT * (coarseness as f32).powi(2) * (1.0 + FEW_POINTS / trust.max(1.0));
        motion.set_diagonal(&motion.diagonal().map(|own| own * (1.0 + 1e-5) + faint));
        let inverse = motion.clone().cast::<f64>().cholesky().map(|factor| factor.inverse().cast());
        let inverse = inverse.unwrap_or_else(|| Matrix::from_diagonal(&motion.diagonal().map(f32::recip)));
        Self { motion, inverse, shares, shown, trust, coarseness: coarseness as f32 }
    }

    fn muscles(&self) -> usize {
        self.shares.nrows()
    }

    /// Whether a frame's points are so unlike the usual ones that it needs an outlook of its own. Among a few markers,
    /// each one counts.
    pub(super) fn misleads_about(&self, sight: &Sight) -> bool {
        let share = sight.trust.iter().sum::<f32>() / self.trust;
        sight.placed.is_some()
            && if self.trust < 2.0 * FEW_POINTS { (share - 1.0).abs() * self.trust > 0.5 } else { share < 0.5 }
    }

    /// How well this outlook shows each muscle, where 1 is as well as the `usual` one does.
    pub(super) fn beside(&self, usual: &Self) -> Vec<f32> {
        self.shown.iter().zip(&usual.shown).map(|(own, usual)| own / usual.max(1e-9)).collect()
    }

    /// How well a frame shows each muscle, where 1 is as usual.
    pub fn support(&self, sight: &Sight) -> Vec<f32> {
        (&self.shares * DVector::from_column_slice(&sight.trust)).data.into()
    }

    /// Presses each muscle in turn back to its limits, while the others make up for it.
    fn limited(&self, mut values: Vec<f32>) -> Vec<f32> {
        let mut pressed = vec![0.0; self.muscles()];
        for _ in 0..SWEEPS {
            for (muscle, yields) in self.inverse.as_slice().chunks(values.len()).take(pressed.len()).enumerate() {
                let released = values[muscle] - pressed[muscle];
                let press = released.clamp(0.0, 1.0) - released;
                let force = (press - std::mem::replace(&mut pressed[muscle], press)) / yields[muscle];
                if force != 0.0 {
                    values.iter_mut().zip(yields).for_each(|(value, yields)| *value += force * yields);
                }
            }
        }
        values
    }

    /// `reach` is the miss, in millimetres of a studio's points, beyond which a point pulls no harder.
    pub fn evidence(&self, model: &Model, (sight, support): (&Sight, &[f32]), guess: &Guess, reach: f32) -> Evidence {
        let pulls = DVector::from(sight.pulls(model, guess, reach * self.coarseness));
        // A step is too long by as much as the frame shows a muscle better than usual.
        let best = support.iter().fold(sight.trust.iter().sum::<f32>() / self.trust, |most, own| most.max(own / 1.5));
        let steps = &self.inverse * pulls * (STRIDE / (self.trust * best.max(0.25)));
        let now = guess.activations.iter().map(|activation| *activation as f32).chain([0.0; 6]);
        let free: Vec<f32> = now.zip(steps.as_slice()).map(|(now, step)| now + step).collect();
        let linear = self.limited(free.clone());
        let squashed = |value: f32| value / (1.0 + value.abs());
        let of_muscle = |muscle: usize| -> [f32; INPUTS] {
            let within = linear[muscle].clamp(0.0, 1.0);
            [
                2.0 * within,
                squashed(15.0 * linear[muscle]),
                2.0 * squashed(4.0 * (within - free[muscle])),
                2.0 * squashed(6.0 * (within - guess.activations[muscle] as f32)),
                (support[muscle] / best.max(0.25)).min(2.0) - 1.0,
                0.5 * squashed(self.inverse[(muscle, muscle)].sqrt() * FAINT.sqrt() * 4.0),
            ]
        };
        Evidence { inputs: (0..self.muscles()).flat_map(of_muscle).collect(), linear }
    }

    /// The unknowns that a stage's outputs give. Each output moves its own unknown, and the others make up for that as
    /// far as they can, so the skin stays on its points.
    pub fn corrected(&self, linear: &[f32], outputs: &[f32]) -> Vec<f32> {
        let forces = DVector::from_fn(linear.len(), |at, _| OUTPUT_SCALE * outputs[at] / self.inverse[(at, at)]);
        (&self.inverse * forces + DVector::from_column_slice(linear)).data.into()
    }

    /// A loss's slopes by a stage's outputs, from those by the corrected unknowns.
    pub fn slopes_by_outputs(&self, slopes: DVector<f32>) -> DVector<f32> {
        (&self.inverse * slopes).component_div(&self.inverse.diagonal()) * OUTPUT_SCALE
    }
}
