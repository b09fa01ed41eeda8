//! Finds where the tissue comes to rest under muscles, air and the other lip.

use std::collections::VecDeque;

use mimetic_core::Vec3d;
use mimetic_learn::sparse::Factor;

use super::flesh::{Blend, Flesh, Moves};
use crate::rigid::Rigid;

const MOST_STEPS: usize = 90;
const MEMORY: usize = 12;
/// It has settled once steps move no point this many millimetres.
const STILL: f64 = 0.02;
/// In mN for each millimetre of overlap, at each station.
const CONTACT: f64 = 120.0;

/// A point that the tissue carries, or with no blend a point of bone.
pub type Tie<'a> = (Vec3d, &'a Blend);

/// A fibre, which pulls while it is longer than it wants to be.
pub struct Pull<'a> {
    pub knots: Vec<Tie<'a>>,
    pub length: f64,
    pub stiffness: f64,
}

#[derive(Default)]
pub struct Load<'a> {
    pub jaw: Rigid,
    pub pulls: Vec<Pull<'a>>,
    /// Steady forces on some of the points.
    pub pushes: Vec<(usize, Vec3d)>,
    /// How far the bellies of muscles lift the bed under some of the points.
    pub lifts: Vec<(usize, Vec3d)>,
    /// The upper lip and the lower, at each station.
    pub lips: Vec<[Tie<'a>; 2]>,
    /// The share of the lips' gap that is closed, and the moves that leave that gap.
    pub seal: Option<(f64, &'a Moves)>,
}

fn place((rest, blend): &Tie, moves: &Moves) -> Vec3d {
    rest + blend.iter().map(|&(point, weight)| moves[point] * weight).sum::<Vec3d>()
}

fn push((_, blend): &Tie, force: Vec3d, forces: &mut Moves) {
    blend.iter().for_each(|&(point, weight)| forces[point] += force * weight);
}

fn dot(a: &Moves, b: &Moves) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(b)).sum()
}

fn plus(a: &Moves, scale: f64, b: &Moves) -> Moves {
    a.iter().zip(b).map(|(a, b)| a + b * scale).collect()
}

impl Load<'_> {
    fn energy(&self, moves: &Moves, forces: &mut Moves) -> f64 {
        let mut energy = 0.0;
        for pull in &self.pulls {
            let legs: Vec<Vec3d> =
                pull.knots.windows(2).map(|ends| place(&ends[1], moves) - place(&ends[0], moves)).collect();
            let excess = (legs.iter().map(Vec3d::norm).sum::<f64>() - pull.length).max(0.0);
            energy += 0.5 * pull.stiffness * excess * excess;
            for (ends, leg) in pull.knots.windows(2).zip(legs) {
                let force = leg * (pull.stiffness * excess / leg.norm().max(1e-6));
                push(&ends[0], -force, forces);
                push(&ends[1], force, forces);
            }
        }
        for &(point, force) in &self.pushes {
            energy -= force.dot(&moves[point]);
            forces[point] -= force;
        }
        for [upper, lower] in &self.lips {
            let (gap, at_rest) = (|moves: &Moves| place(upper, moves) - place(lower, moves), upper.0 - lower.0);
            let miss = match self.seal {
                Some((share, open)) => gap(moves) - gap(open).lerp(&Vec3d::new(at_rest.x, 0.0, at_rest.z), share),
                None => Vec3d::y() * (gap(moves).y - at_rest.y.min(0.0)).min(0.0),
            };
            let stiffness = CONTACT * self.seal.map_or(1.0, |(share, _)| 1.0 + 7.0 * share);
            energy += 0.5 * stiffness * miss.norm_squared();
            push(upper, miss * stiffness, forces);
            push(lower, miss * -stiffness, forces);
            // It is the lower lip that rises over an open jaw.
            if let Some((share, open)) = self.seal {
                let (drift, hold) = (place(upper, moves) - place(upper, open), share * CONTACT);
                energy += 0.5 * hold * drift.norm_squared();
                push(upper, drift * hold, forces);
            }
        }
        energy
    }

    /// L-BFGS, which starts each step from the tissue's `stiffness` at rest.
    pub fn settle(&self, flesh: &Flesh, stiffness: &Factor, mut moves: Moves) -> Moves {
        let mut carried = flesh.carried(&self.jaw);
        self.lifts.iter().for_each(|(point, lift)| carried[*point] += lift);
        let evaluate = |moves: &Moves| {
            let mut forces = vec![Vec3d::zeros(); moves.len()];
            (flesh.energy(moves, &self.jaw, &carried, &mut forces) + self.energy(moves, &mut forces), forces)
        };
        let ((mut energy, mut gradient), mut still) = (evaluate(&moves), 0);
        let mut history: VecDeque<(Moves, Moves, f64)> = VecDeque::new();
        for _ in 0..MOST_STEPS {
            let (mut way, mut shares) = (gradient.clone(), Vec::new());
            for (step, change, curvature) in history.iter().rev() {
                shares.push(dot(step, &way) / curvature);
                way = plus(&way, -shares[shares.len() - 1], change);
            }
            let mut flat: Vec<f64> = way.iter().flatten().copied().collect();
            stiffness.solve(&mut flat);
            way = flat.chunks(3).map(Vec3d::from_column_slice).collect();
            for ((step, change, curvature), share) in history.iter().zip(shares.iter().rev()) {
                way = plus(&way, share - dot(change, &way) / curvature, step);
            }
            let (slope, furthest) = (dot(&way, &gradient), way.iter().map(Vec3d::norm).fold(1e-12, f64::max));
            let attempt = |length: f64| {
                let moved = plus(&moves, -length, &way);
                let (lower, forces) = evaluate(&moved);
                (lower <= energy - 1e-4 * length * slope).then_some((moved, lower, forces, length * furthest))
            };
            // A long step can jump through a fold.
            let Some((moved, lower, forces, reach)) =
                (0..12).find_map(|tries| attempt((4.0 / furthest).min(1.0) * 0.4f64.powi(tries)))
            else {
                break;
            };
            let (step, change) = (plus(&moved, -1.0, &moves), plus(&forces, -1.0, &gradient));
            let curvature = dot(&step, &change);
            history.extend((curvature > 0.0).then_some((step, change, curvature)));
            history.drain(..history.len().saturating_sub(MEMORY));
            (moves, energy, gradient, still) = (moved, lower, forces, if reach < STILL { still + 1 } else { 0 });
            if still == 3 {
                break;
            }
        }
        moves
    }
}
