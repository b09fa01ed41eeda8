//! An artist's constraints. They are solved on top of a finished solve, so no other frame changes.

use std::ops::Range;

use mimetic_core::{FrameState, Result};
use mimetic_rig::Rig;

use crate::leeway::Leeway;
use crate::losses::gap_slopes;
use crate::windows::{MARGIN, ReadFrames};
use crate::{
    Constraint, Frame, Kernel, Loss, Model, Objective, Residuals, Rule, SolvedFrame, Variable, Window, solve_take,
};

/// Far above anything that the points can pull with.
const PIN_WEIGHT: f64 = 1e6;
const SHUT_WEIGHT: f64 = 30.0;

/// Holds a rule's activations or gaps at a target for each frame from `first`.
struct Hold {
    rule: Rule,
    first: usize,
    targets: Vec<Vec<f64>>,
}

impl Hold {
    /// It eases in from the take as it was `before`.
    fn new(constraint: &Constraint, rig: &Rig, before: &[FrameState]) -> Self {
        let targets = |frame: usize| -> Vec<f64> {
            let (activations, strength) = (&before[frame].activations, constraint.strength(frame));
            match &constraint.rule {
                Rule::Pin { muscles, value } => {
                    muscles.iter().map(|&muscle| activations[muscle] * (1.0 - strength) + value * strength).collect()
                }
                Rule::Shut { gaps, .. } => {
                    gaps.iter().map(|gap| gap.at(&rig.mix(activations)).max(0.0) * (1.0 - strength)).collect()
                }
                Rule::Ignore(_) => Vec::new(),
            }
        };
        let reach = constraint.reach(before.len());
        Self { rule: constraint.rule.clone(), first: reach.start, targets: reach.map(targets).collect() }
    }
}

impl Loss for Hold {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let frame = &frames[0];
        let targets = frame.number.checked_sub(self.first).and_then(|index| self.targets.get(index));
        for (index, target) in targets.into_iter().flatten().enumerate() {
            match &self.rule {
                Rule::Pin { muscles, .. } => out
                    .squared(frame.activations()[muscles[index]] - target, &[(Variable::muscle(muscles[index]), 1.0)]),
                Rule::Shut { gaps, .. } if gaps[index].at(frame.mix) > *target => {
                    out.squared(gaps[index].at(frame.mix) - target, &gap_slopes(&gaps[index], frame.mix, 1.0));
                }
                _ => {}
            }
        }
    }
}

/// Solves the frames that `constraints` reach again, and replaces them in `solved`.
pub fn constrain(
    model: &Model,
    mut objective: Objective,
    constraints: &[Constraint],
    iterations: usize,
    read: ReadFrames,
    solved: &mut [SolvedFrame],
) -> Result<Vec<Window>> {
    let (frames, mut windows) = (solved.len(), Vec::new());
    let (shuts, others): (Vec<_>, Vec<_>) = constraints.iter().partition(|it| matches!(it.rule, Rule::Shut { .. }));
    // Every muscle adjusts to the others, so those come first.
    for (stage, is_shutting) in [(others, false), (shuts, true)].into_iter().filter(|(stage, _)| !stage.is_empty()) {
        let before: Vec<FrameState> = solved.iter().map(|frame| frame.state.clone()).collect();
        for constraint in &stage {
            let weight = if is_shutting { SHUT_WEIGHT } else { PIN_WEIGHT };
            objective = objective.with(Hold::new(constraint, model.rig, &before), weight, (Kernel::None, 1.0), 1);
        }
        objective.leeway = is_shutting.then(|| Leeway::new(&stage, &before));
        let read = |range: Range<usize>| {
            let mut measured = read(range.clone())?;
            for (frame, measured) in range.zip(&mut measured) {
                measured.start = before[frame].clone();
                // A muscle that the objective holds stays where it starts.
                for constraint in &stage {
                    let Rule::Pin { muscles, value } = &constraint.rule else { continue };
                    for &muscle in muscles.iter().filter(|muscle| objective.held.contains(muscle)) {
                        let start = &mut measured.start.activations[muscle];
                        *start += (value - *start) * constraint.strength(frame);
                    }
                }
                for constraint in constraints.iter().filter(|constraint| constraint.strength(frame) > 0.0) {
                    if let Rule::Ignore(points) = &constraint.rule {
                        points.iter().for_each(|&point| {
                            measured.observations[point].weaken(1.0 - constraint.strength(frame) as f32)
                        });
                    }
                }
            }
            Ok(measured)
        };
        let reached: Vec<usize> =
            (0..frames).filter(|&frame| stage.iter().any(|constraint| constraint.strength(frame) > 0.0)).collect();
        for run in reached.chunk_by(|a, b| a + 1 == *b) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let context = first.saturating_sub(MARGIN)..frames.min(last + 1 + MARGIN);
            // A constraint can start far from its answer.
            let around = solve_take(model, &objective, context, iterations + 12, &read, &mut |frame, again| {
                if (first..=last).contains(&frame) {
                    solved[frame] = again;
                }
            })?;
            let kept = |Window { frames, summary }| Window {
                frames: frames.start.max(first)..frames.end.min(last + 1),
                summary,
            };
            windows.extend(around.into_iter().map(kept).filter(|window| !window.frames.is_empty()));
        }
    }
    for constraint in constraints {
        if let Rule::Pin { muscles, value } = &constraint.rule {
            for frame in &mut solved[constraint.frames.clone()] {
                muscles.iter().for_each(|&muscle| frame.state.activations[muscle] = *value);
            }
        }
    }
    Ok(windows)
}
