//! Adapts a rig's shape functions to what its solves could not follow.
//!
//! Each round changes the shapes to explain what the points still miss, and solves the frames again. Rounds go on
//! while frames that are held back gain from them. A muscle is changed only around where it already works, so it
//! stays the muscle that it was.

mod hide;
mod regress;
mod rehearsal;
mod repertoire;

use hide::Hide;
use mimetic_core::{Anchor, Result, Shape, Vec3, ease};
use mimetic_rig::{Anatomy, Atlas, Rig, Role};
use mimetic_solve::LossSpec;
use rayon::prelude::*;
use regress::Belief;
pub use rehearsal::Rehearsal;
use rehearsal::{activations, held_back};

/// The most rounds, and how many millimetres of unseen skin a change is carried over. With one camera, more of either
/// would fit its pictures better, and the face in depth worse.
const WITH_DEPTH: (usize, f32) = (10, 55.0);
const WITHOUT_DEPTH: (usize, f32) = (2, 25.0);
/// A round must take this share off the error of the frames that are held back.
const LEAST_GAIN: f64 = 0.007;
/// A muscle that never goes beyond this is not learned.
const EXERCISED: f64 = 0.2;
/// For each millimetre of the rig's fit error, a shape may be wrong by this many millimetres around where it works.
const DOUBT: f32 = 0.7;
/// For each beyond the points' own error, it may also be wrong by this share of its motion.
const DOUBTED_SHARE: f32 = 0.36;
const OWN_ERROR: f32 = 0.16;
/// The most of a muscle's motion that is doubted, in millimetres. Lids that met must still meet.
const MOST_MOTION: f32 = 12.0;
const MOST_OF_A_BLINK: f32 = 0.4;
/// In-betweens and correctives are doubted by this share of their muscles' doubt.
const LESSER: f32 = 0.6;
/// A new corrective that moves less than this many millimetres is dropped.
const LEAST_CREASE: f32 = 0.15;

pub struct Refined {
    pub rig: Rig,
    pub held_frames: usize,
    /// The mean distance from those frames' points to the rig, in millimetres: before, and after the last round that
    /// had not seen them.
    pub held_error: [f64; 2],
    pub rounds: usize,
    /// The muscles that the actor took further than the rig did, and by what factor.
    pub widened: Vec<(String, f64)>,
    /// The muscles that the takes hardly used, whose shapes are as they were.
    pub unused: Vec<String>,
}

pub struct Refiner<'a> {
    pub anatomy: &'a Anatomy,
    pub atlas: &'a Atlas,
    pub anchors: &'a [Anchor],
    /// Pairs of those on opposite edges of the lips and of the lids.
    pub openings: &'a [[usize; 2]],
    /// The one on the lower incisors.
    pub teeth: Option<usize>,
    /// A muscle that the tracker measured by itself. The skin says nothing of it, so it is neither solved nor learned.
    pub tongue: Option<usize>,
    pub losses: &'a [LossSpec],
    /// How many times less exact than usual the points are.
    pub coarseness: f64,
}

/// With a change added to each shape. An in-between also takes its share of its primary's.
fn changed(rig: &Rig, changes: &[Shape]) -> Rig {
    let (mut changed, roles) = (rig.clone(), &rig.reading.roles);
    for (shape, (own, role)) in rig.mesh.shapes.iter().zip(roles).enumerate() {
        let mut terms = vec![(&own.offsets[..], 1.0), (&changes[shape].offsets[..], 1.0)];
        if let Role::InBetween(factor) = role {
            let whole = roles.iter().position(|other| *other == Role::Primary(factor.muscle));
            terms.extend(whole.map(|whole| (&changes[whole].offsets[..], factor.at)));
        }
        changed.mesh.shapes[shape] = Shape::blend(&own.name, terms);
    }
    changed
}

/// Without any shape after the first `own` that does next to nothing.
fn pruned(rig: Rig, own: usize) -> Result<Rig> {
    let is_kept = |(at, (shape, _)): &(usize, (Shape, Role))| *at < own || shape.peak() > LEAST_CREASE;
    let (mut mesh, mut reading) = (rig.mesh, rig.reading);
    (mesh.shapes, reading.roles) =
        mesh.shapes.into_iter().zip(reading.roles).enumerate().filter(is_kept).map(|(_, kept)| kept).unzip();
    reading.muscles.iter_mut().for_each(|muscle| muscle.controls.clear());
    Rig::with_reading(mesh, reading)
}

impl Refiner<'_> {
    /// How many millimetres each muscle's shape may be wrong by, at each anchor.
    fn doubts(
        &self,
        rig: &Rig,
        hide: &Hide,
        unused: &[usize],
        (fit_error, has_depth): (f32, bool),
    ) -> Result<Vec<Vec<f32>>> {
        let shapes = || rig.primaries().map(|(_, shape)| shape);
        let reaches = hide.reaches(shapes(), 5.0)?.into_iter().zip(hide.reaches(shapes(), 35.0)?);
        // One camera cannot tell muscles apart well enough to let one move skin that it did not.
        let (share, least) =
            (DOUBTED_SHARE * (fit_error - OWN_ERROR).max(0.0), DOUBT * fit_error * f32::from(has_depth));
        let mut doubts = vec![vec![0.0; self.anchors.len()]; rig.muscles().len()];
        for ((muscle, _), (near, far)) in
            rig.primaries().zip(reaches).filter(|((at, _), _)| !unused.contains(at) && self.tongue != Some(*at))
        {
            let physique = self.atlas.physique(&rig.muscles()[muscle]);
            let shuts = physique.is_some_and(|physique| physique.lids.iter().sum::<f32>() > 0.99);
            let most = if shuts { MOST_OF_A_BLINK } else { MOST_MOTION };
            let doubt = |(near, far): (&f32, f32)| share * near.min(most) + least * ease(0.0, 0.1, far);
            doubts[muscle] = near.iter().zip(far).map(doubt).collect();
        }
        Ok(doubts)
    }

    pub fn refine(&self, original: &Rig, takes: &mut [Rehearsal]) -> Result<Refined> {
        let held = held_back(takes);
        let judge = |rig: &Rig, takes: &mut [Rehearsal]| -> Result<f64> {
            let all = self.solve(rig, takes, 1.0)?;
            let errors: Vec<f64> =
                all.iter().zip(&held).filter_map(|(error, is_held)| error.filter(|_| *is_held)).collect();
            Ok(errors.iter().sum::<f64>() / errors.len().max(1) as f64)
        };
        let before = judge(original, takes)?;
        let is_unused = |muscle: &usize| activations(takes).all(|frame| frame[*muscle] < EXERCISED);
        let unused: Vec<usize> = (0..original.muscles().len()).filter(is_unused).collect();
        let mut rig = original.clone();
        let widened = self.widen(&mut rig, takes)?;

        let has_depth = takes.iter().any(|take| take.cameras.len() != 1);
        let (most_rounds, fades) = if has_depth { WITH_DEPTH } else { WITHOUT_DEPTH };
        let hide = Hide::new(&rig.mesh, self.anchors, &self.trust(&rig, takes), fades)?;
        let of_muscles = self.doubts(&rig, &hide, &unused, (before as f32, has_depth))?;
        rig = Self::extend(&rig, takes, &of_muscles)?;
        let of_shape = |(shape, role): (usize, &Role)| -> Vec<f32> {
            let share = if matches!(role, Role::Primary(_)) { 1.0 } else { LESSER };
            let least =
                |anchor: usize| rig.drivers(shape).map(|muscle| of_muscles[muscle][anchor]).fold(f32::MAX, f32::min);
            (0..self.anchors.len()).map(|anchor| share * least(anchor)).collect()
        };
        let doubts: Vec<Vec<f32>> = rig.reading.roles.iter().enumerate().map(of_shape).collect();
        let mut belief = Belief { so_far: vec![vec![Vec3::zeros(); self.anchors.len()]; doubts.len()], doubts };
        let changes = |rig: &Rig, takes: &[Rehearsal], held: &[bool], belief: &Belief| -> Vec<Shape> {
            let found = self.regress(rig, takes, held, belief);
            (0..rig.mesh.shapes.len()).into_par_iter().map(|shape| hide.spread(|anchor| found[anchor][shape])).collect()
        };

        let (mut after, mut rounds) = (judge(&rig, takes)?, 0);
        while rounds < most_rounds {
            let changes = changes(&rig, takes, &held, &belief);
            let next = changed(&rig, &changes);
            let error = judge(&next, takes)?;
            if error > after * (1.0 - LEAST_GAIN) {
                break;
            }
            // One camera's held-back frames would not show a muscle drifting, so its shapes stay tied to the first ones.
            for (so_far, change) in belief.so_far.iter_mut().zip(&changes).filter(|_| !has_depth) {
                so_far.iter_mut().zip(self.anchors).for_each(|(so_far, anchor)| *so_far += change.offset_at(anchor));
            }
            (rig, after, rounds) = (next, error, rounds + 1);
        }
        if rounds > 0 {
            // An expression may show only in the frames that were held back.
            self.solve(&rig, takes, 1.0)?;
            rig = changed(&rig, &changes(&rig, takes, &[], &belief));
        }
        Ok(Refined {
            rig: if rounds == 0 && widened.is_empty() {
                original.clone()
            } else {
                pruned(rig, original.mesh.shapes.len())?
            },
            held_frames: held.iter().filter(|is_held| **is_held).count(),
            held_error: [before, after],
            unused: unused.iter().map(|&muscle| original.muscles()[muscle].name.clone()).collect(),
            rounds,
            widened,
        })
    }
}
