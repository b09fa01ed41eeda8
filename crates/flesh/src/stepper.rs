//! Implicit Euler, by Newton's method, in any space of displacements.

use mimetic_core::{Pose, Vec3d};
use nalgebra::{Matrix3, Matrix3xX};

use crate::elasticity::{Jet, Site, Tangent};

pub const GRAVITY: f64 = 9810.0;
/// No living head takes more, so a greater acceleration is a cut or a glitch.
pub const HARDEST: f64 = 30.0 * GRAVITY;
/// What ligaments pull with at their reach.
const TETHER: f64 = 3.0 * GRAVITY;
/// Newton's method ends with a step this short, in root mean square mm.
const TOLERANCE: f64 = 5e-4;
const MOST_ITERATIONS: usize = 24;
/// A factorisation is kept until a time step has used it this often.
const PATIENCE: usize = 6;

/// A vector for each of a space's functions.
pub type Coordinates = Matrix3xX<f64>;
pub type Solver = Box<dyn Fn(&mut [f64]) + Send + Sync>;

/// Displacements that are sums of some scalar functions, each times a vector.
pub trait Space {
    fn sites(&self) -> &[Site];
    fn functions(&self) -> usize;
    fn at_sites(&self, coordinates: &Coordinates) -> Vec<Jet>;
    /// The transpose of that.
    fn gather(&self, pulls: &[Jet]) -> Coordinates;
    /// Nothing, unless the sum of the sites' tangents is positive definite.
    fn factorise(&self, tangent: &dyn Fn(usize) -> Tangent) -> Option<Solver>;
}

#[derive(Clone)]
struct State {
    coordinates: Coordinates,
    jets: Vec<Jet>,
}

/// Where the rig and the head have put the sites, in the world.
#[derive(Clone)]
struct Carrier {
    turn: Matrix3<f64>,
    positions: Vec<Vec3d>,
}

pub struct Stepper<'a, S> {
    space: &'a S,
    interval: f64,
    /// Times a displacement's cube, it is the ligaments' acceleration.
    tether: f64,
    /// The last two steps, the latest first.
    states: [State; 2],
    carriers: Vec<Carrier>,
    solver: Option<Solver>,
    /// The greatest acceleration of the last step, before it was limited.
    pub load: f64,
}

impl<'a, S: Space> Stepper<'a, S> {
    pub fn new(space: &'a S, interval: f64, reach: f64) -> Self {
        let rest =
            State { coordinates: Coordinates::zeros(space.functions()), jets: vec![Jet::zeros(); space.sites().len()] };
        let (tether, states) = (TETHER / reach.powi(3), [rest.clone(), rest]);
        let mut stepper = Self { space, interval, tether, states, carriers: Vec::new(), solver: None, load: 0.0 };
        stepper.solver = stepper.factorise(&stepper.states[0].jets);
        stepper
    }

    pub fn coordinates(&self) -> &Coordinates {
        &self.states[0].coordinates
    }

    /// The head is now at `pose`, and the rig has moved each site by `moved`. The first two steps only set
    /// the speed that the flesh starts with.
    pub fn step(&mut self, pose: &Pose, moved: impl Fn(usize) -> Vec3d) {
        let turn = pose.rotation.to_rotation_matrix().into_inner();
        let place = |(index, site): (usize, &Site)| turn * (site.position + moved(index)) + pose.translation.vector;
        self.carriers
            .insert(0, Carrier { turn, positions: self.space.sites().iter().enumerate().map(place).collect() });
        self.carriers.truncate(3);
        let [now, last, before] = &self.carriers[..] else { return };
        let (square, turns) =
            (self.interval * self.interval, [last, before].map(|earlier| now.turn.tr_mul(&earlier.turn)));
        let mut hardest: f64 = 0.0;
        // Where each site would coast to, as a displacement.
        let coasting = |site: usize| {
            let lag = now.turn.tr_mul(&(2.0 * last.positions[site] - before.positions[site] - now.positions[site]));
            hardest = hardest.max(lag.norm() / square);
            let [last, before] = [0, 1].map(|age| turns[age] * self.states[age].jets[site].column(0));
            lag.cap_magnitude(HARDEST * square) + 2.0 * last - before
        };
        let coasting: Vec<Vec3d> = (0..now.positions.len()).map(coasting).collect();
        self.load = hardest;
        let is_still = coasting.iter().all(|to| to.norm_squared() < 1e-12) && self.coordinates().amax() < 1e-6;
        let next = if is_still { self.at(self.coordinates() * 0.0) } else { self.settle(&coasting) };
        self.states.swap(0, 1);
        self.states[0] = next;
    }

    fn at(&self, coordinates: Coordinates) -> State {
        let is_rest = coordinates.amax() == 0.0;
        State {
            jets: if is_rest {
                vec![Jet::zeros(); self.space.sites().len()]
            } else {
                self.space.at_sites(&coordinates)
            },
            coordinates,
        }
    }

    /// What a time step minimises, with its derivative at each site.
    fn potential(&self, jets: &[Jet], coasting: &[Vec3d]) -> (f64, Vec<Jet>) {
        let (mut total, rate) = (0.0, 1.0 / self.interval);
        let each = |(index, site): (usize, &Site)| {
            let ((energy, mut pull), moved) = (site.energy(&jets[index]), Vec3d::from(jets[index].column(0)));
            let (astray, slid) = (moved - coasting[index], moved - self.states[0].jets[index].column(0));
            let (inertia, drag, tether) = (rate * rate, rate * site.damping, self.tether * moved.norm_squared());
            total += energy
                + 0.5
                    * site.mass
                    * (inertia * astray.norm_squared()
                        + drag * slid.norm_squared()
                        + 0.5 * tether * moved.norm_squared());
            pull.set_column(0, &(pull.column(0) + (astray * inertia + slid * drag + moved * tether) * site.mass));
            pull
        };
        let pulls = self.space.sites().iter().enumerate().map(each).collect();
        (total, pulls)
    }

    fn factorise(&self, jets: &[Jet]) -> Option<Solver> {
        let tangent = |index: usize, exact: bool| {
            let (site, moved, rate) = (&self.space.sites()[index], jets[index].column(0), 1.0 / self.interval);
            let mut tangent = site.tangent(&jets[index], exact);
            let even = rate * (rate + site.damping) + self.tether * moved.norm_squared();
            let held = (Matrix3::identity() * even + moved * moved.transpose() * 2.0 * self.tether) * site.mass;
            (0..9).for_each(|entry| tangent[entry % 3][entry / 3][(0, 0)] += held[entry]);
            tangent
        };
        [true, false].into_iter().find_map(|exact| self.space.factorise(&|index| tangent(index, exact)))
    }

    fn settle(&mut self, coasting: &[Vec3d]) -> State {
        let [last, before] = &self.states;
        let jets = last.jets.iter().zip(&before.jets).map(|(last, before)| 2.0 * last - before).collect();
        let mut state = State { coordinates: 2.0 * &last.coordinates - &before.coordinates, jets };
        let mass: f64 = self.space.sites().iter().map(|site| site.mass).sum();
        let enough = mass * (TOLERANCE / self.interval).powi(2);
        let (mut energy, mut pulls) = self.potential(&state.jets, coasting);
        for iteration in 1..=MOST_ITERATIONS {
            if iteration % PATIENCE == 0 {
                self.solver = self.factorise(&state.jets).or(self.solver.take());
            }
            let gradient = self.space.gather(&pulls);
            let mut step = -&gradient;
            self.solver.iter().for_each(|solve| solve(step.as_mut_slice()));
            if -step.dot(&gradient) < enough {
                return self.at(state.coordinates + step);
            }
            let attempt = |halvings: i32| {
                let trial = self.at(&state.coordinates + &step * 0.5f64.powi(halvings));
                let (lower, pulls) = self.potential(&trial.jets, coasting);
                (lower < energy).then_some((trial, lower, pulls))
            };
            let Some(better) = (0..12).find_map(attempt) else { break };
            (state, energy, pulls) = better;
        }
        self.at(state.coordinates)
    }
}
