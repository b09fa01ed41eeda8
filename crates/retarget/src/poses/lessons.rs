//! What poses do to a take. Each control is corrected by the poses whose muscles, in its own part of the face, are like
//! the frame's.

use mimetic_core::{Control, Curve, ease, joint_channel};
use mimetic_rig::{Atlas, Muscle, Side, name_muscles};
use rayon::prelude::*;

use super::{Poses, TaughtPose};
use crate::Match;

/// A part of the face with no muscle above this says too little, so the pose's busiest part helps to recognise it.
const TELLING: f64 = 0.15;
/// A pose counts from the first of these shares of it, and in full from the second, which a new solve still reaches.
const PRESENT: [f64; 2] = [0.05, 0.97];
/// The same for the cosine between its muscles and the frame's.
const ALIKE: [f32; 2] = [0.7, 0.985];
/// Within this distance of a pose, a control goes over to the very value that was taught.
const NEAR: f32 = 0.08;
/// Muscles that are nearer than this are one expression, and nearer than the second, alike.
const SAME: f64 = 0.02;
const CLOSE: f64 = 0.15;

/// A region of the face, and its side.
pub type Place = (String, Side);

/// How many degrees or millimetres count for as much as a shape's whole range.
pub fn unit_of(control: &str) -> f64 {
    if joint_channel(control).is_some() { 10.0 } else { 1.0 }
}

/// One pose's word on one control.
#[derive(Debug, Clone)]
struct Example {
    pose: usize,
    value: f64,
    /// The muscles that it is recognised by.
    signs: Vec<usize>,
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

fn signs(muscles: &[Muscle], face: &[f64], place: Option<&Place>) -> Vec<usize> {
    let within = |(region, side): (&str, Side)| -> Vec<usize> {
        let is_opposite = |own: Side| matches!((own, side), (Side::Left, Side::Right) | (Side::Right, Side::Left));
        (0..muscles.len())
            .filter(|&at| muscles[at].region.as_deref() == Some(region) && !is_opposite(muscles[at].side))
            .collect()
    };
    let tells = |signs: &[usize]| signs.iter().any(|&at| face[at] >= TELLING);
    let mut own = place.map_or(Vec::new(), |(region, side)| within((region, *side)));
    if !tells(&own) {
        // The gaze and the lids wander through any expression.
        let is_restless = |region: &str| ["eyes", "lids"].contains(&region);
        let energy = |region: &str| within((region, Side::Both)).iter().map(|&at| face[at].powi(2)).sum::<f64>();
        let regions = muscles.iter().filter_map(|muscle| muscle.region.as_deref());
        let telling = regions.filter(|region| tells(&within((region, Side::Both))));
        match telling.max_by(|a, b| is_restless(b).cmp(&is_restless(a)).then(energy(a).total_cmp(&energy(b)))) {
            Some(busiest) => own.extend(within((busiest, Side::Both))),
            None => own.extend(0..muscles.len()),
        }
        own.sort_unstable();
        own.dedup();
    }
    own
}

impl Example {
    fn distance(&self, own: &[f64], face: &[f64]) -> f64 {
        self.signs.iter().map(|&at| (own[at] - face[at]).powi(2)).sum::<f64>().sqrt()
    }

    /// How much of its pose, `own`, a face has: from 0 at rest or in another expression, to 1.
    fn share(&self, own: &[f64], face: &[f64]) -> f64 {
        let sum = |term: &dyn Fn(f64, f64) -> f64| {
            self.signs.iter().map(|&at| term(own[at].abs(), face[at].abs())).sum::<f64>()
        };
        let (whole, shared) = (sum(&|own, _| own * own).max(1e-9), sum(&|own, face| own * face.min(own)));
        if shared <= PRESENT[0] * whole {
            return 0.0;
        }
        let cosine = sum(&|own, face| own * face) / (whole * sum(&|_, face| face * face)).sqrt();
        // Without its strongest muscle it is another expression, however much else is there.
        let lead = self.signs.iter().max_by(|&&a, &&b| own[a].total_cmp(&own[b])).map_or(0.0, |&at| face[at] / own[at]);
        let present = ((shared / whole).min(2.0 * lead) - PRESENT[0]) / (PRESENT[1] - PRESENT[0]);
        present.clamp(0.0, 1.0) * f64::from(ease(ALIKE[0], ALIKE[1], cosine as f32))
    }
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
            let new = Example { pose, value: *value, signs: signs(muscles, &faces[pose], places[at].as_ref()) };
            controls[at].1.retain(|old| {
                let [a, b] = [&faces[old.pose], &faces[pose]];
                let (distance, change) =
                    (old.distance(a, b).min(new.distance(a, b)), (old.value - value).abs() / unit_of(name));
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
    pub fn apply(&self, muscles: &[Curve], untaught: &[Curve], controls: &mut [Curve]) {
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
            for (value, face) in curve.values.iter_mut().zip(&faces) {
                let changed = *value + self.correction(examples, &untaught.values, face, *value);
                *value = match curve.control {
                    Control::Shape => changed.clamp(least.min(*value), most.max(*value)),
                    _ => changed,
                };
            }
        });
    }

    /// A mean of the poses' own corrections, so it never passes the largest of them.
    fn correction(&self, examples: &[Example], untaught: &[f64], face: &[f64], value: f64) -> f64 {
        let (mut sum, mut total) = (0.0, 1e-12);
        for example in examples {
            let own = &self.faces[example.pose];
            let share = example.share(own, face);
            if share > 0.0 {
                // The match heeds the rest of the face and the frames around, so it may not be quite as at the pose.
                let distance = example.distance(own, face);
                let from = untaught[example.pose]
                    + (value - untaught[example.pose]) * f64::from(ease(NEAR, 0.0, distance as f32));
                let weight = share / (distance * distance + 1e-7);
                (sum, total) = (sum + weight * share * (example.value - from), total + weight);
            }
        }
        sum / total
    }
}
