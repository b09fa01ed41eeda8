//! Adapts a rig's shape functions to what its solves could not follow.
//!
//! Each muscle is corrected only where it already works, and in proportion to how far it moves there, so it
//! stays the muscle that it was.

use mimetic_core::{Anchor, FrameState, HeadFrame, Observation, Result, Shape, Vec3, ease, text};
use mimetic_rig::{Anatomy, Atlas, Factor, Rig, Role};
use mimetic_solve::{LossSpec, Model, Objective, Problem, Subject, mean_miss, misses};
use nalgebra::{DMatrix, DVector, Matrix3};
use rayon::prelude::*;

use crate::field::Field;
use crate::graph::{Graph, best_by, corner};

const ROUNDS: usize = 3;
/// A point's error stays much the same for this many seconds.
const NOISE_LASTS: f64 = 0.1;
/// A point's usual error, in millimetres.
const NOISE: f64 = 0.15;
const MOST_RANGE: f64 = 1.5;
const NEW_CORRECTIVES: usize = 16;
/// A new corrective that moves less than this many millimetres is dropped.
const LEAST_CREASE: f32 = 0.15;

/// Frames of one solved take.
pub struct Rehearsal {
    pub head: HeadFrame,
    pub cameras: Vec<mimetic_core::Camera>,
    pub seconds_apart: f64,
    pub frames: Vec<(FrameState, Vec<Observation>)>,
}

pub struct Refined {
    pub rig: Rig,
    /// The mean distance from these frames' points to the rig, in millimetres: before, and after.
    pub residual: [f64; 2],
    /// The muscles that the actor took further than the rig did, and by what factor.
    pub widened: Vec<(String, f64)>,
    /// The muscles that the takes hardly used.
    pub unused: Vec<String>,
}

pub struct Refiner<'a> {
    pub anatomy: &'a Anatomy,
    pub atlas: &'a Atlas,
    pub anchors: &'a [Anchor],
    /// Pairs of those on opposite edges of the lips and of the lids.
    pub openings: &'a [[usize; 2]],
    pub losses: &'a [LossSpec],
    /// How many times less exact than usual the points are.
    pub coarseness: f64,
    /// A shape is expected to be wrong by this share of its motion.
    pub doubt: f32,
}

fn activations(takes: &[Rehearsal]) -> impl Iterator<Item = &[f64]> + Clone {
    takes.iter().flat_map(|take| &take.frames).map(|(state, _)| &state.activations[..])
}

impl Refiner<'_> {
    /// Solves each frame by itself, and gives the mean residual.
    fn solve(&self, rig: &Rig, takes: &mut [Rehearsal], most: f64) -> Result<f64> {
        let subject = Subject {
            has_marks: !self.openings.is_empty(),
            openings: self.openings,
            ..Subject::new(rig, self.anatomy, self.anchors)
        };
        let mut objective = Objective::new(self.losses, subject)?;
        objective.coarsen(self.coarseness);
        let mut residuals: Vec<f64> = Vec::new();
        for take in takes {
            let model = Model { limits: [0.0, most], ..Model::new(rig, self.anchors, take.head, &take.cameras) };
            residuals.par_extend(take.frames.par_iter_mut().filter_map(|(state, seen)| {
                state.activations.iter_mut().for_each(|activation| *activation = activation.min(most));
                *state = Problem { model: &model, objective: &objective, first: 0, observations: &[seen] }
                    .solve(vec![state.clone()], 3)
                    .states
                    .remove(0);
                mean_miss(misses(&model, state, seen).into_iter())
            }));
        }
        Ok(residuals.iter().sum::<f64>() / residuals.len().max(1) as f64)
    }

    /// Whether a muscle ends where the anatomy does: at a shut lid, or on a bone's arc.
    fn is_bounded(&self, rig: &Rig, muscle: usize) -> bool {
        let muscle = &rig.muscles()[muscle];
        muscle.joint.is_some()
            || matches!(muscle.region.as_deref(), Some("lids" | "eyes"))
            || self.atlas.physique(muscle).is_some_and(|physique| physique.seals.is_some())
    }

    fn widen(&self, rig: &mut Rig, takes: &mut [Rehearsal]) -> Result<Vec<(String, f64)>> {
        self.solve(rig, takes, MOST_RANGE)?;
        let mut widened = Vec::new();
        for muscle in 0..rig.muscles().len() {
            let mut values: Vec<f64> = activations(takes).map(|frame| frame[muscle]).collect();
            values.sort_by(f64::total_cmp);
            let reach = values[values.len().saturating_sub(3)];
            if reach > 1.05 && !self.is_bounded(rig, muscle) {
                let driven: Vec<usize> = (0..rig.mesh.shapes.len())
                    .filter(|&shape| rig.drivers(shape).any(|driver| driver == muscle))
                    .collect();
                driven.into_iter().for_each(|shape| {
                    rig.mesh.shapes[shape].offsets.iter_mut().for_each(|(_, offset)| *offset *= reach as f32)
                });
                takes
                    .iter_mut()
                    .flat_map(|take| &mut take.frames)
                    .for_each(|(state, _)| state.activations[muscle] /= reach);
                widened.push((rig.muscles()[muscle].name.clone(), reach));
            }
        }
        Ok(widened)
    }

    /// Adds shapes that change nothing yet: in-betweens for the muscles that go far, and correctives for the pairs that meet most.
    fn extend(&self, rig: &Rig, takes: &[Rehearsal], reaches: &[Vec<f32>]) -> Result<Rig> {
        let (mut mesh, mut reading) = (rig.mesh.clone(), rig.reading.clone());
        let mut taken = mesh.shapes.iter().map(|shape| shape.name.clone()).collect();
        for (muscle, shape) in rig.primaries() {
            let has_stops =
                rig.reading.roles.iter().any(|role| matches!(role, Role::InBetween(factor) if factor.muscle == muscle));
            if !has_stops && activations(takes).any(|frame| frame[muscle] > 0.65) {
                mesh.shapes.push(Shape::blend(
                    &text::unique(&format!("{}_50", shape.name), &mut taken),
                    [(&shape.offsets[..], 0.5)],
                ));
                reading.roles.push(Role::InBetween(Factor { muscle, at: 0.5 }));
            }
        }
        let worth = |pair @ [a, b]: [usize; 2]| {
            let shared: f32 = reaches[a].iter().zip(&reaches[b]).map(|(a, b)| a * b).sum();
            (f64::from(shared) * activations(takes).map(|frame| (frame[a] * frame[b]).powi(2)).sum::<f64>(), pair)
        };
        let role = |pair: [usize; 2]| Role::Corrective(pair.map(|muscle| Factor { muscle, at: 1.0 }).to_vec());
        let is_new = |&[a, b]: &[usize; 2]| {
            !rig.reading.roles.contains(&role([a, b])) && !rig.reading.roles.contains(&role([b, a]))
        };
        let mut pairs: Vec<_> = (0..reaches.len())
            .flat_map(|a| (a + 1..reaches.len()).map(move |b| [a, b]))
            .filter(is_new)
            .map(worth)
            .collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(_, pair) in pairs.iter().take(NEW_CORRECTIVES).filter(|(worth, _)| *worth > 0.0) {
            let name = text::unique(&pair.map(|muscle| &rig.muscles()[muscle].source[..]).join("_"), &mut taken);
            mesh.shapes.push(Shape { name, offsets: Vec::new() });
            reading.roles.push(role(pair));
        }
        Rig::with_reading(mesh, reading)
    }

    /// For each anchor, the correction of each shape that best explains its misses. `doubts` gives each one's likely size.
    fn regress(&self, rig: &Rig, takes: &[Rehearsal], doubts: &[Vec<f32>]) -> Vec<Vec<Vec3>> {
        let mut frames = Vec::new();
        for take in takes {
            let model = Model::new(rig, self.anchors, take.head, &take.cameras);
            frames.par_extend(take.frames.par_iter().map(|(state, seen)| {
                // A primary's correction grows with its activation, through any in-betweens.
                let weight = |(shape, role): (usize, &Role)| match role {
                    Role::Primary(muscle) => state.activations[*muscle],
                    _ => rig.weight(shape, |muscle| state.activations[muscle]),
                };
                let weights: Vec<f64> = rig.reading.roles.iter().enumerate().map(weight).collect();
                let turn = take.head.pose(&state.slip).rotation.to_rotation_matrix().into_inner();
                (
                    weights,
                    turn,
                    model.positions(state),
                    seen,
                    (take.seconds_apart / NOISE_LASTS).min(1.0) / (NOISE * self.coarseness).powi(2),
                )
            }));
        }
        let at_anchor = |anchor: usize| {
            let shapes: Vec<usize> = (0..doubts.len()).filter(|&shape| doubts[shape][anchor] > 0.01).collect();
            let prior = DVector::from_fn(3 * shapes.len(), |at, _| f64::from(doubts[shapes[at / 3]][anchor]).powi(-2));
            let (mut curvature, mut pull) = (DMatrix::from_diagonal(&prior), prior * 0.0);
            for (weights, turn, positions, seen, worth) in &frames {
                let rows = Matrix3::from(seen[anchor].certainty_matrix()).transpose();
                let (miss, rows) = (rows * (seen[anchor].position.cast() - positions[anchor]), rows * turn);
                let worth = worth / (1.0 + miss.norm_squared() / self.coarseness.powi(2));
                let (own, wanted) = (rows.tr_mul(&rows) * worth, rows.tr_mul(&miss) * worth);
                let active: Vec<(usize, f64)> = shapes
                    .iter()
                    .map(|&shape| weights[shape])
                    .enumerate()
                    .filter(|(_, weight)| *weight > 0.01)
                    .collect();
                for (count, &(row, a)) in active.iter().enumerate() {
                    pull.fixed_rows_mut::<3>(3 * row).axpy(a, &wanted, 1.0);
                    active[..=count].iter().for_each(|&(column, b)| {
                        curvature
                            .fixed_view_mut::<3, 3>(3 * row, 3 * column)
                            .zip_apply(&own, |sum, part| *sum += a * b * part)
                    });
                }
            }
            let (found, mut all) = (
                curvature.cholesky().map_or(&pull * 0.0, |factor| factor.solve(&pull)),
                vec![Vec3::zeros(); doubts.len()],
            );
            shapes
                .iter()
                .enumerate()
                .for_each(|(at, &shape)| all[shape] = found.fixed_rows::<3>(3 * at).into_owned().cast());
            all
        };
        (0..self.anchors.len()).into_par_iter().map(at_anchor).collect()
    }

    pub fn refine(&self, original: &Rig, takes: &mut [Rehearsal]) -> Result<Refined> {
        let before = self.solve(original, takes, 1.0)?;
        let mut start = original.clone();
        let widened = self.widen(&mut start, takes)?;
        let (graph, weld) = Graph::welded(&start.mesh.vertices, &start.mesh.triangles);
        let welded: Vec<Anchor> = self
            .anchors
            .iter()
            .map(|anchor| Anchor { vertices: anchor.vertices.map(|vertex| weld[vertex as usize]), ..*anchor })
            .collect();
        let blur = Field::blur(&graph.laplacian, 5.0)?;
        let mut reaches = vec![Vec::new(); start.muscles().len()];
        for (muscle, shape) in start.primaries() {
            let mut sizes = vec![Vec3::zeros(); graph.len()];
            shape.offsets.iter().for_each(|(vertex, offset)| sizes[weld[*vertex as usize] as usize].x = offset.norm());
            // Lids that met must still meet.
            let shuts = self
                .atlas
                .physique(&start.muscles()[muscle])
                .is_some_and(|physique| physique.lids.iter().sum::<f32>() > 0.99);
            let blurred = blur.vectors(|point| sizes[point]);
            reaches[muscle] = welded
                .iter()
                .map(|anchor| anchor.blend(&blurred).x.clamp(0.0, if shuts { 0.4 } else { 12.0 }))
                .collect();
        }
        start = self.extend(&start, takes, &reaches)?;
        let doubt = |(shape, role): (usize, &Role)| -> Vec<f32> {
            let share = self.doubt * if matches!(role, Role::Primary(_)) { 1.0 } else { 0.5 };
            (0..welded.len())
                .map(|anchor| {
                    share * start.drivers(shape).map(|muscle| reaches[muscle][anchor]).fold(f32::MAX, f32::min)
                })
                .collect()
        };
        let doubts: Vec<Vec<f32>> = start.reading.roles.iter().enumerate().map(doubt).collect();

        // Eyeballs and teeth are pieces of their own, and stay as they are.
        let skin =
            best_by(graph.pieces(|_| true), |piece| piece.iter().map(|&point| graph.laplacian.areas[point]).sum())
                .unwrap_or_default();
        let mut weights: Vec<f32> = graph.laplacian.areas.iter().map(|area| area / 15f32.powi(2)).collect();
        let mut is_skin = vec![false; graph.len()];
        skin.into_iter().for_each(|point| is_skin[point] = true);
        let count = activations(takes).count() as f32;
        let seen = |anchor: usize| {
            takes.iter().flat_map(|take| &take.frames).map(|(_, seen)| seen[anchor].confidence()).sum::<f32>() / count
        };
        let trust: Vec<f32> =
            (0..welded.len()).map(|anchor| 4.0 * seen(anchor) * f32::from(is_skin[corner(&welded[anchor])])).collect();
        let shares = || {
            welded.iter().enumerate().flat_map(|(at, anchor)| {
                anchor.vertices.into_iter().zip(anchor.weights).map(move |(point, share)| (at, point as usize, share))
            })
        };
        shares().for_each(|(anchor, point, share)| weights[point] += trust[anchor] * share);
        let spread = Field::new(&graph.laplacian, weights.clone(), 4.0)?;

        let mut rig = start.clone();
        self.solve(&rig, takes, 1.0)?;
        for _ in 0..ROUNDS {
            let found = self.regress(&start, takes, &doubts);
            let correction = |shape: usize| {
                let mut sums = vec![Vec3::zeros(); graph.len()];
                shares()
                    .for_each(|(anchor, point, share)| sums[point] += found[anchor][shape] * (trust[anchor] * share));
                let moves = spread.vectors(|point| sums[point] / weights[point]);
                Shape::from_dense(
                    "",
                    weld.iter().map(|&point| moves[point as usize] * ease(0.005, 0.02, moves[point as usize].norm())),
                )
            };
            let corrections: Vec<Shape> = (0..doubts.len()).into_par_iter().map(correction).collect();
            for (shape, (own, role)) in start.mesh.shapes.iter().zip(&start.reading.roles).enumerate() {
                let mut terms = vec![(&own.offsets[..], 1.0), (&corrections[shape].offsets[..], 1.0)];
                if let Role::InBetween(factor) = role {
                    let whole = start.reading.roles.iter().position(|other| *other == Role::Primary(factor.muscle));
                    terms.extend(whole.map(|whole| (&corrections[whole].offsets[..], factor.at)));
                }
                rig.mesh.shapes[shape] = Shape::blend(&own.name, terms);
            }
            self.solve(&rig, takes, 1.0)?;
        }
        let is_kept =
            |(at, (shape, _)): &(usize, (Shape, Role))| *at < original.mesh.shapes.len() || shape.peak() > LEAST_CREASE;
        let (mut mesh, mut reading) = (rig.mesh, rig.reading);
        (mesh.shapes, reading.roles) =
            mesh.shapes.into_iter().zip(reading.roles).enumerate().filter(is_kept).map(|(_, kept)| kept).unzip();
        reading.muscles.iter_mut().for_each(|muscle| muscle.controls.clear());
        let rig = Rig::with_reading(mesh, reading)?;
        let is_unused = |muscle: &usize| activations(takes).all(|frame| frame[*muscle] < 0.2);
        let unused =
            (0..rig.muscles().len()).filter(is_unused).map(|muscle| rig.muscles()[muscle].name.clone()).collect();
        Ok(Refined { residual: [before, self.solve(&rig, takes, 1.0)?], rig, widened, unused })
    }
}
