//! A whole take through the network.

use std::ops::Range;

use mimetic_core::{Error, FrameState, Result};
use rayon::prelude::*;

use super::{Guess, MuscleNetwork, Outlook, Sight};
use crate::windows::ReadFrames;
use crate::{Measured, Model, Objective, SolvedFrame};

/// Frames that tell what the take usually shows.
const SAMPLED: usize = 24;
/// Frames that go through the dense layers together, and runs of them between two reports of progress.
const TOGETHER: usize = 8;
const RUNS_AT_ONCE: usize = 128;
/// A muscle that a frame shows by less than this share of the usual is not seen.
const UNSEEN: f32 = 0.05;

/// A network, set to one take.
pub struct Inference<'a> {
    network: &'a MuscleNetwork,
    model: &'a Model<'a>,
    outlook: Outlook,
    frames: usize,
}

/// Draws a straight line over each run of frames that are not seen, and holds the ends. If none is seen, all are 0.
fn bridge(solved: &mut [SolvedFrame], is_seen: impl Fn(usize) -> bool, value: impl Fn(&mut FrameState) -> &mut f64) {
    let seen: Vec<usize> = (0..solved.len()).filter(|&frame| is_seen(frame)).collect();
    for frame in (0..solved.len()).filter(|&frame| !is_seen(frame)) {
        if seen.is_empty() {
            *value(&mut solved[frame].state) = 0.0;
            continue;
        }
        let next = seen.partition_point(|&other| other < frame);
        let [before, after] = [next.saturating_sub(1), next.min(seen.len() - 1)].map(|at| seen[at]);
        let [from, to] = [before, after].map(|end| *value(&mut solved[end].state));
        let share = if before == after { 0.0 } else { (frame - before) as f64 / (after - before) as f64 };
        *value(&mut solved[frame].state) = from + (to - from) * share;
    }
}

impl<'a> Inference<'a> {
    /// The take has so many `frames`, whose points are `coarseness` times less exact than a studio's.
    pub fn new(
        network: &'a MuscleNetwork,
        model: &'a Model<'a>,
        (frames, coarseness): (usize, f64),
        seen: &[usize],
        read: ReadFrames,
    ) -> Result<Self> {
        let sampled: Vec<usize> = seen.iter().copied().step_by(seen.len().div_ceil(SAMPLED).max(1)).collect();
        let sight = |&frame: &usize| Ok(Sight::new(model, &read(frame..frame + 1)?[0].observations));
        let sights: Vec<Sight> = sampled.par_iter().map(sight).collect::<Result<_>>()?;
        Ok(Self { network, model, outlook: Outlook::new(model, &sights, coarseness), frames })
    }

    /// Each frame's state, and which of its muscles were seen. The head is the last of those.
    fn infer(&self, measured: &[Measured]) -> Result<Vec<(FrameState, Vec<bool>)>> {
        let sights: Vec<Sight> = measured.iter().map(|frame| Sight::new(self.model, &frame.observations)).collect();
        let (mut guesses, mut supports) = self.network.infer(self.model, &self.outlook, &sights);
        for at in (0..sights.len()).filter(|&at| self.outlook.misleads_about(&sights[at])) {
            let own = Outlook::new(self.model, &sights[at..=at], self.outlook.coarseness.into());
            guesses[at] = self.network.infer(self.model, &own, &sights[at..=at]).0.remove(0);
            supports[at] = own.beside(&self.outlook);
        }
        let finish = |((Guess { activations, pose }, support), sight): ((Guess, Vec<f32>), &Sight)| {
            let (state, has_head) =
                (FrameState { activations, slip: self.model.head.slip(&pose) }, sight.placed.is_some());
            if !state.values().all(f64::is_finite) {
                return Err(Error::new("the network gave a value that is not a finite number")
                    .remedy("train it again with `mimetic network train`, or solve with the optimiser"));
            }
            Ok((state, support.iter().map(|own| has_head && *own > UNSEEN).chain([has_head]).collect()))
        };
        guesses.into_iter().zip(supports).zip(&sights).map(finish).collect()
    }

    /// Has the optimiser start from the network's answer, in whatever a frame shows.
    pub fn guess(&self, objective: &Objective, measured: &mut [Measured]) -> Result<()> {
        for frame in measured {
            let (state, mut seen) = self.infer(std::slice::from_ref(frame))?.remove(0);
            objective.held.iter().for_each(|&muscle| seen[muscle] = false);
            let seen = seen.iter().chain([&seen[state.activations.len()]; 5]);
            let values = frame.start.values_mut().zip(state.values()).zip(seen).filter(|(_, is_seen)| **is_seen);
            values.for_each(|((start, guessed), _)| *start = guessed);
        }
        Ok(())
    }

    /// The objective only names the regions, and says what is held and what counts as rest. `report` hears how many frames are done.
    pub fn solve(
        &self,
        objective: &Objective,
        read: ReadFrames,
        report: &dyn Fn(usize) -> Result<()>,
    ) -> Result<Vec<SolvedFrame>> {
        let run = |frames: &Range<usize>| -> Result<Vec<_>> {
            let measured = read(frames.clone())?;
            let finish = |((mut state, mut seen), frame): ((FrameState, Vec<bool>), &Measured)| {
                objective.quieten(&mut state.activations);
                for &muscle in &objective.held {
                    (state.activations[muscle], seen[muscle]) = (frame.start.activations[muscle], true);
                }
                (SolvedFrame::new(self.model, objective, state, &frame.observations, Vec::new()), seen)
            };
            Ok(self.infer(&measured)?.into_iter().zip(&measured).map(finish).collect())
        };
        let runs: Vec<_> = (0..self.frames).step_by(TOGETHER).map(|at| at..self.frames.min(at + TOGETHER)).collect();
        let (mut solved, mut seen) = (Vec::<SolvedFrame>::new(), Vec::<Vec<bool>>::new());
        for some in runs.chunks(RUNS_AT_ONCE) {
            report(solved.len())?;
            let done: Vec<Vec<_>> = some.par_iter().map(run).collect::<Result<_>>()?;
            for (frame, shown) in done.into_iter().flatten() {
                solved.push(frame);
                seen.push(shown);
            }
        }
        let muscles = self.model.rig.muscles().len();
        (0..muscles).for_each(|at| bridge(&mut solved, |frame| seen[frame][at], |state| &mut state.activations[at]));
        (0..6).for_each(|axis| bridge(&mut solved, |frame| seen[frame][muscles], |state| &mut state.slip[axis]));
        report(solved.len()).map(|()| solved)
    }
}
