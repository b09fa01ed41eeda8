//! Damped Gauss-Newton with activations held within the model's limits.

use argmin::core::{self, Executor, IterState, KV, Solver, TerminationReason, TerminationStatus};
use mimetic_core::FrameState;

use crate::{Problem, Summary, Termination, bounded};

const LEAST_DAMPING: f64 = 1e-6;
const MOST_DAMPING: f64 = 1e3;
/// A step that gains less than this share of the cost is the last.
const TOLERANCE: f64 = 1e-3;
/// A step is none if it changes no unknown by this much.
const NO_STEP: f64 = 1e-6;
/// A last step that moves no activation further than this casts no doubt on the answer.
const SLIGHT_STEP: f64 = 0.02;
/// How far past its limit a copy of a doubtful answer is taken.
const FURTHER_ITERATIONS: usize = 12;

#[derive(Debug, Clone)]
pub struct Solution {
    pub states: Vec<FrameState>,
    pub summary: Summary,
}

type Iterate = IterState<Vec<FrameState>, (), (), (), (), f64>;

struct BoundedGaussNewton {
    damping: f64,
    /// As it would be if this iteration were the last.
    summary: Summary,
}

/// The largest change in any activation.
fn furthest(from: &[FrameState], to: &[FrameState]) -> f64 {
    let pairs = from.iter().zip(to).flat_map(|(from, to)| from.activations.iter().zip(&to.activations));
    pairs.map(|(from, to)| (to - from).abs()).fold(0.0, f64::max)
}

impl BoundedGaussNewton {
    fn record(&mut self, termination: Termination, costs: [f64; 2], moved: f64) {
        let Summary { iterations, first_cost, .. } = self.summary;
        self.summary = Summary {
            termination,
            iterations: iterations + 1,
            first_cost: if iterations == 0 { costs[0] } else { first_cost },
            last_cost: costs[1],
            unsettled: if termination.is_converged() { 0.0 } else { moved },
        };
    }
}

impl<'a> Solver<Problem<'a>, Iterate> for BoundedGaussNewton {
    fn name(&self) -> &str {
        "bounded Gauss-Newton"
    }

    fn next_iter(
        &mut self,
        problem: &mut core::Problem<Problem<'a>>,
        mut iterate: Iterate,
    ) -> Result<(Iterate, Option<KV>), core::Error> {
        let problem = problem.problem.expect("the executor holds the problem");
        let states = iterate.take_param().expect("the start is set");
        let (cost, normal) = problem.linearise(&states);
        let (mut bounds, [least, most]) = (Vec::new(), problem.model.limits);
        for (frame, state) in (problem.first..).zip(&states) {
            let first = bounds.len();
            bounds.extend(state.activations.iter().map(|activation| [least - activation, most - activation]));
            bounds.extend([[f64::NEG_INFINITY, f64::INFINITY]; 6]);
            problem.objective.leeway.iter().for_each(|leeway| leeway.narrow(frame, state, &mut bounds[first..]));
            problem.objective.held.iter().for_each(|unknown| bounds[first + unknown] = [0.0; 2]);
        }
        // Of the least damped step: whether it is none, and how far it moves the activations.
        let mut boldest = None;
        while cost.is_finite() && self.damping < MOST_DAMPING {
            if let Some(step) = bounded::step(&normal, &bounds, self.damping) {
                let mut moved = states.clone();
                moved.iter_mut().flat_map(FrameState::values_mut).zip(&step).for_each(|(value, step)| *value += step);
                moved
                    .iter_mut()
                    .flat_map(|state| &mut state.activations)
                    .for_each(|value| *value = value.clamp(least, most));
                let moved_cost = problem.cost(&moved);
                let distance = furthest(&states, &moved);
                let (is_none, _) = *boldest.get_or_insert((step.iter().all(|step| step.abs() < NO_STEP), distance));
                if moved_cost <= cost {
                    let termination = match (cost - moved_cost <= TOLERANCE * cost, is_none) {
                        (true, true) => Termination::ConvergedStep,
                        (true, false) => Termination::ConvergedCost,
                        (false, _) => Termination::IterationLimit,
                    };
                    self.record(termination, [cost, moved_cost], distance);
                    self.damping = (self.damping / 10.0).max(LEAST_DAMPING);
                    return Ok((iterate.param(moved).cost(moved_cost), None));
                }
            }
            self.damping = (self.damping * 20.0).max(1e-3);
        }
        let (is_none, distance) = boldest.unwrap_or((false, most - least));
        let termination = match (cost.is_finite(), is_none) {
            (false, _) => Termination::NotFinite,
            (true, true) => Termination::ConvergedStep,
            (true, false) => Termination::NoDescent,
        };
        self.record(termination, [cost; 2], distance);
        Ok((iterate.param(states).cost(cost), None))
    }

    fn terminate(&mut self, _: &Iterate) -> TerminationStatus {
        match self.summary.termination {
            Termination::IterationLimit => TerminationStatus::NotTerminated,
            _ => TerminationStatus::Terminated(TerminationReason::SolverConverged),
        }
    }
}

impl Problem<'_> {
    pub fn solve(self, start: Vec<FrameState>, iterations: usize) -> Solution {
        let (termination, unknown) = (Termination::IterationLimit, f64::INFINITY);
        let summary =
            Summary { termination, iterations: 0, first_cost: unknown, last_cost: unknown, unsettled: unknown };
        let solver = BoundedGaussNewton { damping: LEAST_DAMPING, summary };
        let executor =
            Executor::new(self, solver).configure(|iterate| iterate.param(start).max_iters(iterations as u64));
        let mut outcome = executor.run().expect("the solver returns no errors");
        let states = outcome.state.take_param().expect("every iteration leaves states");
        Solution { states, summary: outcome.solver.summary }
    }

    /// The same states. A long last step may have been the last that was needed, or one of many, so a copy is taken
    /// further to tell. An only step is all the evidence that was asked for, and is judged by its own length.
    pub fn solve_and_verify(self, start: Vec<FrameState>, iterations: usize) -> Solution {
        let Solution { states, mut summary } = self.solve(start, iterations);
        if summary.termination == Termination::IterationLimit && iterations > 1 && summary.unsettled > SLIGHT_STEP {
            let further = self.solve(states.clone(), FURTHER_ITERATIONS);
            summary.unsettled = furthest(&states, &further.states).max(further.summary.unsettled);
        }
        Solution { states, summary }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Fixture;
    use crate::{Frame, Kernel, Loss, Registry, Residuals, Variable};

    /// Pulls the first muscle to `target`, and states its derivative to be `slope`.
    struct Pull {
        target: f64,
        slope: f64,
    }

    impl Loss for Pull {
        fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
            out.squared(frames[0].activations()[0] - self.target, &[(Variable::muscle(0), self.slope)]);
        }
    }

    /// From a nearly neutral face, towards one whose first muscle is at 0.8. Also gives that muscle.
    fn solve(pull: Pull, iterations: usize) -> (Summary, f64) {
        let (fixture, mut truth) = (Fixture::new(100), FrameState::neutral(6));
        truth.activations[0] = 0.8;
        let points = "[[loss]]\ntype = 'tracked_point'\nweight = 1e-4";
        let objective = fixture.objective(&Registry::built_in(), points, 60.0).unwrap();
        let (objective, model) = (objective.with(pull, 1.0, (Kernel::None, 1.0), 1), fixture.model());
        let (observed, mut start) = (fixture.observe(&truth), FrameState::neutral(6));
        start.activations[0] = 0.1;
        let problem = Problem { model: &model, objective: &objective, first: 0, observations: &[&observed] };
        let Solution { states, summary } = problem.solve_and_verify(vec![start.clone()], iterations);
        assert!(!summary.last_cost.is_finite() || states == problem.solve(vec![start], iterations).states);
        (summary, states[0].activations[0])
    }

    #[test]
    fn it_says_why_it_stopped() {
        let (whole, muscle) = solve(Pull { target: 0.6, slope: 1.0 }, 20);
        assert!(whole.termination.is_converged() && whole.is_usable() && (muscle - 0.6).abs() < 0.01, "{whole}");
        assert!(whole.iterations < 20 && whole.last_cost < 0.1 * whole.first_cost, "{whole}");
        let stopped = |target, slope, iterations| {
            let (summary, _) = solve(Pull { target, slope }, iterations);
            (summary.termination, summary.is_usable())
        };
        assert_eq!(stopped(0.6, 1.0, 1), (Termination::IterationLimit, false));
        assert_eq!(stopped(0.0, -1.0, 20), (Termination::NoDescent, false));
        assert_eq!(stopped(f64::NAN, 1.0, 20), (Termination::NotFinite, false));
    }

    #[test]
    fn at_its_limit_an_answer_is_usable_only_if_it_is_near() {
        // Too steep a derivative makes each step go only a share of the way.
        for (slope, iterations, is_usable) in [(1.25, 2, true), (10.0, 3, false)] {
            let (summary, muscle) = solve(Pull { target: 0.8, slope }, iterations);
            assert_eq!((summary.termination, summary.is_usable()), (Termination::IterationLimit, is_usable));
            assert!((summary.unsettled / (0.8 - muscle) - 1.0).abs() < 0.35, "{summary} at {muscle}");
        }
    }
}
