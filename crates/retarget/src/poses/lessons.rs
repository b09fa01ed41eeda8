//! What poses do to a take. Each control is corrected by the poses whose muscles, in its own part of the face, are like
//! the frame's.

use mimetic_core::{Control, Curve, joint_channel};
use mimetic_rig::{Atlas, Muscle, name_muscles};
use rayon::prelude::*;

use super::signs::{Place, Signs};
use super::{Poses, TaughtPose};
use crate::Match;

/// Muscles that are nearer than this are one expression, and nearer than the second, alike.
const SAME: f64 = 0.02;
const CLOSE: f64 = 0.15;

/// How many degrees or millimetres count for as much as a shape's whole range.
pub fn unit_of(control: &str) -> f64 {
    if joint_channel(control).is_some() { 10.0 } else { 1.0 }
}

/// One pose's word on one control.
#[derive(Debug, Clone)]
struct Example {
    pose: usize,
    value: f64,
    signs: Signs,
}

/// Some poses, for takes of one set of muscles.
#[derive(Debug, Clone, Default)]
pub struct Lessons {
    /// Each pose's activations.
    pub faces: Vec<Vec<f64>>,
    controls: Vec<(String, Vec<Example>)>,
    /// A sentence for each two that contradict each other.
    pub contradictions: Vec<String>,
}

impl TaughtPose {
    /// Its activations of a take's `muscles`.
    pub fn face(&self, muscles: &[Muscle], atlas: &Atlas) -> Vec<f64> {
        let own = name_muscles(&self.muscles.iter().map(|(name, _)| name).collect::<Vec<_>>(), atlas);
        let curves = self.muscles.iter().map(|(name, value)| Curve::new(name, Control::Shape, vec![*value]));
        let carried = Match::new(&own, muscles).apply(&curves.collect::<Vec<_>>(), 1, muscles);
        carried.iter().map(|curve| curve.values[0]).collect()
    }
}

impl Poses {
    /// Those that can be told with no character, which alone says where a control of an unknown name lies.
    pub fn contradictions(&self, atlas: &Atlas) -> Vec<String> {
        let names: std::collections::BTreeSet<&String> =
            self.0.iter().flat_map(|pose| &pose.muscles).map(|(name, _)| name).collect();
        let place = |control: &str| atlas.identify(control).and_then(|muscle| Some((muscle.region?, muscle.side)));
        Lessons::new(&self.0, &name_muscles(&Vec::from_iter(names), atlas), atlas, &place).contradictions
    }
}

impl Lessons {
    /// A pose takes so long to come or go, unless its muscles are quicker.
    pub const FADE_SECONDS: f64 = 0.25;

    /// `place` says where a control acts.
    pub fn new(poses: &[TaughtPose], muscles: &[Muscle], atlas: &Atlas, place: &dyn Fn(&str) -> Option<Place>) -> Self {
        let faces: Vec<Vec<f64>> = poses.iter().map(|pose| pose.face(muscles, atlas)).collect();
        let (mut controls, mut places) = (Vec::<(String, Vec<Example>)>::new(), Vec::new());
        let mut clashes = std::collections::BTreeMap::<[usize; 2], (Vec<&str>, bool)>::new();
        for (pose, (name, value)) in
            poses.iter().enumerate().flat_map(|(at, pose)| pose.controls.iter().map(move |own| (at, own)))
        {
            let at = controls.iter().position(|(other, _)| other == name).unwrap_or_else(|| {
                controls.push((name.clone(), Vec::new()));
                places.push(place(name));
                controls.len() - 1
            });
            let new = Example { pose, value: *value, signs: Signs::new(muscles, &faces[pose], places[at].as_ref()) };
            controls[at].1.retain(|old| {
                let [a, b] = [&faces[old.pose], &faces[pose]];
                let (distance, change) =
                    (old.signs.distance(b).min(new.signs.distance(a)), (old.value - value).abs() / unit_of(name));
                let is_overruled = distance < SAME && change > SAME;
                let is_of_one_actor = poses[pose].is_for(poses[old.pose].actor.as_deref());
                if is_of_one_actor && (is_overruled || (distance < CLOSE && change > 0.1 + 2.0 * distance)) {
                    let (names, is_any_overruled) = clashes.entry([old.pose, pose]).or_default();
                    names.push(name);
                    *is_any_overruled |= is_overruled;
                }
                !is_overruled
            });
            controls[at].1.push(new);
        }
        let sentence = |([first, second], (names, is_overruled)): ([usize; 2], (Vec<&str>, bool))| {
            let outcome = if is_overruled { "the later is used" } else { "the character will jump between them" };
            let [first, second] = [first, second].map(|at| &poses[at].name);
            format!(
                "poses `{first}` and `{second}` contradict each other in {}: the actor's face is much the same there, so {outcome}",
                names.join(", ")
            )
        };
        Self { faces, controls, contradictions: clashes.into_iter().map(sentence).collect() }
    }

    /// Corrects `controls`, which has a curve for each that is taught. `untaught` has those too, with a frame for each
    /// pose: what the character does there by itself.
    pub fn apply(&self, muscles: &[Curve], untaught: &[Curve], controls: &mut [Curve], fps: f64) {
        let frames = muscles.first().map_or(0, |curve| curve.values.len());
        let faces: Vec<Vec<f64>> =
            (0..frames).map(|frame| muscles.iter().map(|curve| curve.values[frame]).collect()).collect();
        controls.par_iter_mut().for_each(|curve| {
            let examples = self.controls.iter().find(|(name, _)| *name == curve.name);
            let Some(((_, examples), untaught)) = examples.zip(untaught.iter().find(|own| own.name == curve.name))
            else {
                return;
            };
            let taught =
                |pick: fn(f64, f64) -> f64, end: f64| examples.iter().map(|example| example.value).fold(end, pick);
            let (least, most) = (taught(f64::min, 0.0), taught(f64::max, 1.0));
            let pace = 1.0 / (Self::FADE_SECONDS * fps);
            let corrections = corrections(examples, &untaught.values, &faces, &curve.values, pace);
            for (value, correction) in curve.values.iter_mut().zip(corrections) {
                let changed = *value + correction;
                *value = match curve.control {
                    Control::Shape => changed.clamp(least.min(*value), most.max(*value)),
                    _ => changed,
                };
            }
        });
    }
}

/// For each frame, a mean of the poses' own corrections, so it never passes the largest of them.
fn corrections(examples: &[Example], untaught: &[f64], faces: &[Vec<f64>], values: &[f64], pace: f64) -> Vec<f64> {
    let mut sums = vec![[0.0, 1e-12]; faces.len()];
    for Example { pose, value, signs } in examples {
        for (frame, share) in signs.shares(faces, pace).into_iter().enumerate().filter(|(_, share)| *share > 0.0) {
            // The match heeds the rest of the face and the frames around, so it may not be quite as at the pose.
            let from = untaught[*pose] + (values[frame] - untaught[*pose]) * signs.nearness(&faces[frame]);
            let weight = share / (signs.distance(&faces[frame]).powi(2) + 1e-7);
            sums[frame] = [sums[frame][0] + weight * share * (value - from), sums[frame][1] + weight];
        }
    }
    sums.into_iter().map(|[sum, total]| sum / total).collect()
}
