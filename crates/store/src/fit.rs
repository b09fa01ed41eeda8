//! How far a result's skin is from the points that were measured in the pictures. No loss, weight or kernel has a part
//! in it, so it compares solves of any settings.

use std::ops::Range;

use mimetic_core::{Pose, Result, Vec3d};
use mimetic_rig::{Basis, Rig};
use mimetic_solve::{mean_miss, misses_at};

use crate::solved::Solved;

/// A longer take is judged by about so many of its frames.
const SAMPLED: usize = 600;

pub struct Gauge {
    pub solved: Solved,
    pub rig: Rig,
    pub activations: Vec<Vec<f64>>,
    pub poses: Vec<Pose>,
    basis: Basis,
}

impl Gauge {
    pub fn new(solved: Solved) -> Result<Self> {
        let rig = solved.rig()?;
        let basis = Basis::new(&rig, &solved.tracking().anchors);
        Ok(Self { activations: solved.activations()?, poses: solved.poses()?, solved, rig, basis })
    }

    /// For each anchor in one of its own frames, its miss in millimetres times its confidence, and that confidence.
    pub fn misses(&self, frame: usize) -> Result<Vec<[f64; 2]>> {
        let places = self.basis.positions(&self.rig.mix(&self.activations[frame]));
        let places: Vec<Vec3d> =
            places.iter().map(|place| self.poses[frame].transform_point(&place.cast().into()).coords).collect();
        Ok(misses_at(&places, &self.solved.measured(frame..frame + 1)?[0].observations))
    }

    /// The fit error in every so many of these frames of the take, and how many that is.
    pub fn errors(&self, frames: Range<usize>) -> Result<(Vec<Option<f64>>, usize)> {
        let (first, step) = (self.solved.tracking().clock.first, frames.len().div_ceil(SAMPLED).max(1));
        let errors = frames.step_by(step).map(|frame| Ok(mean_miss(self.misses(frame - first)?.into_iter())));
        Ok((errors.collect::<Result<_>>()?, step))
    }
}
