use mimetic_core::{FrameState, Observation};
use rayon::prelude::*;

use crate::chain::{Chain, PointPull};
use crate::model::Posed;
use crate::normal::{FrameNormal, Normal};
use crate::{Frame, Model, Objective, Residuals};

/// An objective over consecutive frames.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub model: &'a Model<'a>,
    pub objective: &'a Objective,
    /// The first frame's number in the take.
    pub first: usize,
    /// For each frame, one for each anchor.
    pub observations: &'a [&'a [Observation]],
}

impl Problem<'_> {
    pub fn cost(&self, states: &[FrameState]) -> f64 {
        self.evaluate(states, false).iter().map(|(costs, _)| costs.iter().sum::<f64>()).sum()
    }

    /// For each frame, the cost of each term that starts there.
    pub(crate) fn term_costs(&self, states: &[FrameState]) -> Vec<Vec<f64>> {
        self.evaluate(states, false).into_iter().map(|(costs, _)| costs).collect()
    }

    pub(crate) fn linearise(&self, states: &[FrameState]) -> (f64, Normal) {
        let (costs, normals): (Vec<Vec<f64>>, Vec<_>) = self.evaluate(states, true).into_iter().unzip();
        (
            costs.iter().map(|costs| costs.iter().sum::<f64>()).sum(),
            Normal::join(normals.into_iter().flatten().collect()),
        )
    }

    /// The terms that start at each frame. They are summed in order afterwards, whatever the threads.
    fn evaluate(&self, states: &[FrameState], with_derivatives: bool) -> Vec<(Vec<f64>, Option<FrameNormal>)> {
        let posed: Vec<Posed> = states.par_iter().map(|state| self.model.posed(state)).collect();
        let frames: Vec<Frame> = (states.iter().zip(&posed).zip(self.observations).zip(self.first..))
            .map(|(((state, posed), observations), number)| Frame {
                number,
                mix: &posed.mix,
                state,
                turn: &posed.turn,
                positions: &posed.captured,
                observations,
                cameras: &self.model.cameras,
            })
            .collect();
        let muscles = self.model.rig.muscles().len();
        let longest = self.objective.terms.iter().map(|term| term.loss.span()).max().unwrap_or(1);
        let starting_at = |start: usize| {
            let mut derivatives = with_derivatives.then(|| {
                (FrameNormal::new(muscles + 6, longest), vec![PointPull::default(); posed[start].on_rig.len()])
            });
            let mut costs = vec![0.0; self.objective.terms.len()];
            let is_bridged = self.objective.bridged.get(self.first + start) == Some(&true);
            for (at, (term, cost)) in self.objective.terms.iter().zip(&mut costs).enumerate() {
                let acts = !is_bridged || term.loss.span() > 1 || at >= self.objective.names.len();
                let Some(frames) = frames[start..].get(..term.loss.span()).filter(|_| acts) else { continue };
                let mut out = Residuals {
                    weight: term.weight,
                    point_share: 1.0 / term.points.max(1) as f64,
                    kernel: term.kernel,
                    scale: term.scale,
                    muscles,
                    cost: 0.0,
                    derivatives: derivatives.as_mut().map(|(normal, pulls)| (normal, &mut pulls[..])),
                };
                term.loss.residuals(frames, &mut out);
                *cost = out.cost;
            }
            let normal = derivatives.map(|(mut normal, pulls)| {
                Chain::new(self.model, &states[start], &posed[start], &pulls).add_to(&mut normal, states.len() == 1);
                normal
            });
            (costs, normal)
        };
        (0..states.len()).into_par_iter().map(starting_at).collect()
    }
}
