//! Solves a take in overlapping windows fixed by frame number, so memory does not grow with its
//! length and smoothing has no lag.

use std::ops::Range;

use mimetic_core::{Error, FrameState, Observation, Result};
use rayon::prelude::*;

use crate::{Model, Objective, Problem, Summary, Termination};

/// Frames from one window's start to the next's.
const STRIDE: usize = 80;
/// Extra frames on each side. Neighbouring windows cross-fade over the inner half of their overlap.
pub(crate) const MARGIN: usize = 12;
/// Each holds its points in memory. The threads beyond these share its frames.
const WINDOWS_AT_ONCE: usize = 4;

/// A frame as tracking left it.
#[derive(Debug, Clone)]
pub struct Measured {
    pub start: FrameState,
    pub observations: Vec<Observation>,
}

#[derive(Debug, Clone)]
pub struct SolvedFrame {
    pub state: FrameState,
    /// The mean distance from the tracked points to the rig, in millimetres, if there were any.
    pub fit_error: Option<f64>,
    /// The summed confidence of each of the objective's regions.
    pub support: Vec<f64>,
    /// The fit error within each of those.
    pub region_errors: Vec<Option<f64>>,
    /// Of each of the objective's terms, if the optimiser solved it.
    pub costs: Vec<f64>,
}

impl SolvedFrame {
    pub(crate) fn new(
        model: &Model,
        objective: &Objective,
        state: FrameState,
        seen: &[Observation],
        costs: Vec<f64>,
    ) -> Self {
        let misses = misses(model, &state, seen);
        let trust: Vec<f32> = seen.iter().map(|seen| seen.confidence().max(seen.surface.confidence)).collect();
        let within = |(_, points): &(_, Vec<usize>)| {
            let add = |[sum, total, support]: [f64; 3], &point: &usize| {
                [sum + misses[point][0], total + misses[point][1], support + f64::from(trust[point])]
            };
            let [sum, total, support] = points.iter().fold([0.0; 3], add);
            (support, (total > 0.0).then(|| sum / total))
        };
        let (support, region_errors) = objective.regions.iter().map(within).unzip();
        Self { state, fit_error: mean_miss(misses.into_iter()), support, region_errors, costs }
    }
}

/// How some of a take's frames were solved.
#[derive(Debug, Clone)]
pub struct Window {
    /// Those that it has a share in.
    pub frames: Range<usize>,
    pub summary: Summary,
}

pub(crate) type ReadFrames<'a> = &'a (dyn Fn(Range<usize>) -> Result<Vec<Measured>> + Sync);

/// `read` gives the frames of a range; `write` receives each of `frames` once, in order.
pub fn solve_take(
    model: &Model,
    objective: &Objective,
    frames: Range<usize>,
    iterations: usize,
    read: ReadFrames,
    write: &mut dyn FnMut(usize, SolvedFrame),
) -> Result<Vec<Window>> {
    let solve = |&core: &usize| -> Result<_> {
        let range = core.saturating_sub(MARGIN).max(frames.start)..frames.end.min(core + STRIDE + MARGIN);
        let measured = read(range.clone())?;
        let observations: Vec<&[Observation]> = measured.iter().map(|frame| &frame.observations[..]).collect();
        let start = measured.iter().map(|frame| frame.start.clone()).collect();
        let problem = Problem { model, objective, first: range.start, observations: &observations };
        let solution = problem.solve_and_verify(start, iterations);
        if solution.summary.termination == Termination::NotFinite {
            return Err(Error::new(format!(
                "a loss is not a finite number in frames {}..{}",
                range.start,
                range.end - 1
            ))
            .remedy("check the weights, and the arithmetic of any loss of your own"));
        }
        let costs = problem.term_costs(&solution.states);
        Ok((core, range, measured, solution.states, solution.summary, costs))
    };
    let cores: Vec<usize> = frames.clone().step_by(STRIDE).collect();
    let (mut fading, mut windows) = (Vec::<FrameState>::new(), Vec::new());
    for batch in cores.chunks(WINDOWS_AT_ONCE) {
        for (core, range, measured, states, summary, costs) in
            batch.par_iter().map(solve).collect::<Result<Vec<_>>>()?
        {
            let first = core.saturating_sub(MARGIN / 2).max(frames.start) - range.start;
            let end = if core + STRIDE < frames.end { core + STRIDE - MARGIN / 2 } else { frames.end } - range.start;
            let finish = |index: usize| {
                let share = (index - first + 1) as f64 / (MARGIN + 1) as f64;
                let mut state =
                    fading.get(index - first).map_or(states[index].clone(), |old| old.towards(&states[index], share));
                objective.tidy(&mut state.activations, &measured[index].start.activations);
                SolvedFrame::new(model, objective, state, &measured[index].observations, costs[index].clone())
            };
            let finished: Vec<SolvedFrame> = (first..end).into_par_iter().map(finish).collect();
            (range.start + first..).zip(finished).for_each(|(frame, solved)| write(frame, solved));
            fading = states[end..].iter().take(MARGIN).cloned().collect();
            windows.push(Window { frames: range.start + first..range.start + end + fading.len(), summary });
        }
    }
    Ok(windows)
}

/// One frame by itself, on which no loss over time can act.
pub fn solve_frame(model: &Model, objective: &Objective, measured: &Measured, iterations: usize) -> FrameState {
    let problem = Problem { model, objective, first: 0, observations: &[&measured.observations] };
    let mut state = problem.solve(vec![measured.start.clone()], iterations).states.remove(0);
    objective.tidy(&mut state.activations, &measured.start.activations);
    state
}

/// For each anchor, its miss in millimetres times its confidence, and that confidence.
pub fn misses(model: &Model, state: &FrameState, observations: &[Observation]) -> Vec<[f64; 2]> {
    misses_at(&model.positions(state), observations)
}

/// The same, for anchors at these places in capture space.
pub fn misses_at(positions: &[mimetic_core::Vec3d], observations: &[Observation]) -> Vec<[f64; 2]> {
    let is_surface_alone = observations.iter().all(|seen| seen.confidence() == 0.0);
    let miss = |(position, seen): (&mimetic_core::Vec3d, &Observation)| {
        if is_surface_alone {
            let (surface, confidence) = (seen.surface, f64::from(seen.surface.confidence));
            return [confidence * surface.normal.cast().dot(&(position - surface.position.cast())).abs(), confidence];
        }
        let confidence = f64::from(seen.confidence());
        // Along an edge, or an only ray, nothing was measured and so nothing is missed.
        let miss = nalgebra::Matrix3::from(seen.certainty_matrix()).tr_mul(&(position - seen.position.cast()));
        [confidence.sqrt() * miss.norm(), confidence]
    };
    positions.iter().zip(observations).map(miss).collect()
}

/// The mean of some [`misses`], if any was seen.
pub fn mean_miss(misses: impl Iterator<Item = [f64; 2]>) -> Option<f64> {
    let [sum, total] = misses.fold([0.0; 2], |[sum, total], [miss, confidence]| [sum + miss, total + confidence]);
    (total > 0.0).then(|| sum / total)
}
