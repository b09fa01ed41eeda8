//! The frames to learn from, and their solving.

use mimetic_core::{Camera, FrameState, HeadFrame, Observation, Result};
use mimetic_rig::Rig;
use mimetic_solve::{Model, Objective, Problem, Subject, mean_miss, misses};
use rayon::prelude::*;

use super::Refiner;

/// One stretch in so many is held back. A stretch lasts so many seconds, since neighbouring frames are alike.
const HELD_ONE_IN: usize = 5;
const STRETCH: f64 = 0.2;

/// Frames of one solved take.
pub struct Rehearsal {
    pub head: HeadFrame,
    pub cameras: Vec<Camera>,
    pub seconds_apart: f64,
    /// If so, each point is off by some amount of its own all through the take.
    pub rest_is_estimated: bool,
    pub frames: Vec<(FrameState, Vec<Observation>)>,
}

pub fn activations(takes: &[Rehearsal]) -> impl Iterator<Item = &[f64]> + Clone {
    takes.iter().flat_map(|take| &take.frames).map(|(state, _)| &state.activations[..])
}

/// For each frame of all the takes, whether it is held back. Some always are, of five frames or more.
pub fn held_back(takes: &[Rehearsal]) -> Vec<bool> {
    let (count, mut held) = (activations(takes).count(), Vec::new());
    for take in takes {
        let stretch = ((STRETCH / take.seconds_apart).round() as usize).min(count / HELD_ONE_IN).max(1);
        let frames = held.len()..held.len() + take.frames.len();
        held.extend(frames.map(|frame| frame / stretch % HELD_ONE_IN == HELD_ONE_IN / 2));
    }
    held
}

impl Refiner<'_> {
    /// Solves each frame by itself, with activations up to `most`, and gives each one's fit error.
    pub(super) fn solve(&self, rig: &Rig, takes: &mut [Rehearsal], most: f64) -> Result<Vec<Option<f64>>> {
        let subject = Subject {
            has_marks: !self.openings.is_empty(),
            openings: self.openings,
            teeth: self.teeth,
            ..Subject::new(rig, self.anatomy, self.anchors)
        };
        let mut objective = Objective::new(self.losses, subject)?;
        objective.coarsen(self.coarseness);
        self.tongue.iter().for_each(|&muscle| objective.hold(muscle));
        let mut errors = Vec::new();
        for take in takes {
            let model = Model { limits: [0.0, most], ..Model::new(rig, self.anchors, take.head, &take.cameras) };
            errors.par_extend(take.frames.par_iter_mut().map(|(state, seen)| {
                state.activations.iter_mut().for_each(|activation| *activation = activation.min(most));
                *state = Problem { model: &model, objective: &objective, first: 0, observations: &[seen] }
                    .solve(vec![state.clone()], 3)
                    .states
                    .remove(0);
                mean_miss(misses(&model, state, seen).into_iter())
            }));
        }
        Ok(errors)
    }
}
