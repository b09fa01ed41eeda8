//! What each point's misses say of the shapes that move it.

use std::ops::Range;

use mimetic_core::{Observation, Vec3, median};
use mimetic_learn::{Matrix, product, transposed};
use mimetic_rig::{Rig, Role};
use mimetic_solve::{Model, misses};
use nalgebra::{DVector, Matrix3};
use rayon::prelude::*;

use super::{Refiner, Rehearsal};

/// A point's error stays much the same for this many seconds.
const NOISE_LASTS: f64 = 0.1;
/// In millimetres: a point's usual error, and the miss at which it counts by half.
const NOISE: f64 = 0.15;
const FALSE_MATCH: f64 = 0.7;
/// A point whose misses are this many times the usual counts by half.
const POOR: f64 = 2.5;
/// How far a point may be off all through a take, in millimetres: from a neutral frame, and from an estimated rest.
const OFFSETS: [f32; 2] = [0.03, 0.3];

/// For each shape and each anchor, in millimetres.
pub struct Belief {
    /// How wrong the shape was likely to be at first.
    pub doubts: Vec<Vec<f32>>,
    /// What has been changed since, and counts against more change.
    pub so_far: Vec<Vec<Vec3>>,
}

struct Frame<'a> {
    /// How much of each shape's correction it shows.
    weights: Vec<f32>,
    seen: &'a [Observation],
    /// Where the rig has those points, and how it is turned.
    positions: Vec<Vec3>,
    turn: Matrix3<f32>,
    /// The weight of a point of full confidence.
    worth: f32,
}

impl Frame<'_> {
    /// How one point pulls on the skin, and how stiffly, in the rig's space.
    fn pull(&self, anchor: usize, false_match: f32) -> (Vec3, Matrix3<f32>) {
        let seen @ Observation { surface, .. } = &self.seen[anchor];
        let measures = [
            (Matrix3::from(seen.certainty_matrix()).transpose().cast(), seen.position),
            (Vec3::x() * surface.normal.transpose() * surface.confidence.sqrt(), surface.position),
        ];
        measures.iter().fold(Default::default(), |(force, stiffness), (rows, place)| {
            let (miss, rows) = (rows * (place - self.positions[anchor]), rows * self.turn);
            let worth = self.worth / (1.0 + miss.norm_squared() / (false_match * false_match));
            (force + rows.tr_mul(&miss) * worth, stiffness + rows.tr_mul(&rows) * worth)
        })
    }
}

/// The frames to learn from.
struct Lesson<'a> {
    frames: Vec<Frame<'a>>,
    /// Each take's frames, and how far its points may be off.
    takes: Vec<(Range<usize>, f32)>,
    false_match: f32,
}

impl Lesson<'_> {
    /// The change of each shape along one direction. Each take's own offset is solved for too, and dropped.
    fn along(&self, weights: &Matrix, pulls: &[(f32, f32)], [prior, so_far]: [&DVector<f32>; 2]) -> DVector<f32> {
        let (forces, mut stiff) = (DVector::from_fn(pulls.len(), |frame, _| pulls[frame].0), weights.clone());
        stiff.column_iter_mut().zip(pulls).for_each(|(mut frame, (_, stiffness))| frame *= *stiffness);
        let (mut curvature, mut slopes) =
            (product(&stiff, transposed(weights)), weights * forces - prior.component_mul(so_far));
        for (span, offset) in &self.takes {
            let (shared, own) = (stiff.columns_range(span.clone()).column_sum(), &pulls[span.clone()]);
            let gives = -1.0 / (own.iter().map(|pull| pull.1).sum::<f32>() + offset.powi(-2));
            curvature.ger(gives, &shared, &shared, 1.0);
            slopes.axpy(gives * own.iter().map(|pull| pull.0).sum::<f32>(), &shared, 1.0);
        }
        // The diagonal's small share outweighs the rounding of the sums.
        curvature.set_diagonal(&(curvature.diagonal() * 1.0001 + prior));
        curvature.cholesky().map_or(prior * 0.0, |factor| factor.solve(&slopes))
    }

    fn at(&self, anchor: usize, Belief { doubts, so_far }: &Belief) -> Vec<Vec3> {
        let shapes: Vec<usize> = (0..doubts.len()).filter(|&shape| doubts[shape][anchor] > 0.01).collect();
        let weights =
            Matrix::from_fn(shapes.len(), self.frames.len(), |at, frame| self.frames[frame].weights[shapes[at]]);
        let prior = DVector::from_fn(shapes.len(), |at, _| doubts[shapes[at]][anchor].powi(-2));
        let pulls: Vec<_> = self.frames.iter().map(|frame| frame.pull(anchor, self.false_match)).collect();
        // Along these, the measurements hardly bear on each other. Nothing is learned along one that none measures.
        let eigen = pulls.iter().map(|pull| pull.1).sum::<Matrix3<f32>>().symmetric_eigen();
        let (ways, best) = (eigen.eigenvectors, eigen.eigenvalues.max().max(1e-6));
        let mut changes = vec![Vec3::zeros(); doubts.len()];
        for way in ways.column_iter() {
            let own: Vec<_> =
                pulls.iter().map(|(force, stiffness)| (way.dot(force), way.dot(&(stiffness * way)))).collect();
            // A point's error along a weak direction, such as depth, is larger than its confidence says.
            let prior = &prior * (best / own.iter().map(|pull| pull.1).sum::<f32>().max(1e-6));
            let so_far = DVector::from_fn(shapes.len(), |at, _| way.dot(&so_far[shapes[at]][anchor]));
            shapes
                .iter()
                .zip(&self.along(&weights, &own, [&prior, &so_far]))
                .for_each(|(&shape, by)| changes[shape] += way * *by);
        }
        changes
    }
}

impl Refiner<'_> {
    /// How well each anchor is seen, from 0 to 1. One that misses far more than most is a poor match, as on an outline.
    pub(super) fn trust(&self, rig: &Rig, takes: &[Rehearsal]) -> Vec<f32> {
        let (mut sums, mut count) = (vec![[0.0; 2]; self.anchors.len()], 0.0);
        for take in takes {
            let model = Model::new(rig, self.anchors, take.head, &take.cameras);
            for (state, seen) in &take.frames {
                sums.iter_mut()
                    .zip(misses(&model, state, seen))
                    .for_each(|(sum, own)| *sum = [sum[0] + own[0], sum[1] + own[1]]);
                count += 1.0;
            }
        }
        let usual =
            median(sums.iter().filter(|[_, total]| *total > 0.0).map(|[miss, total]| miss / total)).unwrap_or(0.0);
        let trust =
            |&[miss, total]: &[f64; 2]| total / count / (1.0 + (miss / (total * usual * POOR).max(1e-9)).powi(4));
        sums.iter().map(|own| trust(own) as f32).collect()
    }

    /// For each anchor, the change of each shape that best explains its misses in the frames that are not `held`.
    pub(super) fn regress(&self, rig: &Rig, takes: &[Rehearsal], held: &[bool], belief: &Belief) -> Vec<Vec<Vec3>> {
        let false_match = (FALSE_MATCH * self.coarseness) as f32;
        let (mut lesson, mut held) = (Lesson { frames: Vec::new(), takes: Vec::new(), false_match }, held.iter());
        for take in takes {
            let (model, first) = (Model::new(rig, self.anchors, take.head, &take.cameras), lesson.frames.len());
            let used: Vec<_> = take.frames.iter().filter(|_| held.next() != Some(&true)).collect();
            lesson.frames.par_extend(used.par_iter().map(|(state, seen)| {
                // A primary's correction grows with its activation, through any in-betweens.
                let weight = |(shape, role): (usize, &Role)| match role {
                    Role::Primary(muscle) => state.activations[*muscle] as f32,
                    _ => rig.weight(shape, |muscle| state.activations[muscle]) as f32,
                };
                Frame {
                    weights: rig.reading.roles.iter().enumerate().map(weight).collect(),
                    positions: model.positions(state).iter().map(|position| position.cast()).collect(),
                    turn: take.head.pose(&state.slip).rotation.to_rotation_matrix().into_inner().cast(),
                    worth: ((take.seconds_apart / NOISE_LASTS).min(1.0) / (NOISE * self.coarseness).powi(2)) as f32,
                    seen,
                }
            }));
            lesson.takes.push((first..lesson.frames.len(), OFFSETS[usize::from(take.rest_is_estimated)]));
        }
        (0..self.anchors.len()).into_par_iter().map(|anchor| lesson.at(anchor, belief)).collect()
    }
}
