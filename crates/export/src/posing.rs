//! Puts an artist's poses on a character's controls.

use std::sync::{Arc, PoisonError};

use mimetic_core::{Control, Curve, Curves, Error, Rate, Result};
use mimetic_retarget::{Lessons, Place, TaughtPose, unit_of};
use mimetic_rig::{Muscle, Rig, Side};
use mimetic_store::Stamps;

use crate::control_names::control_named;
use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::performance::Performance;
use crate::sculpt::moves;
use crate::taught::Prepared;

/// A face is held for so many frames, so that the match's smoothing forgets the one before.
const HELD: usize = 5;
/// A control that is driven this much more by one side of the face belongs to that side.
const LOPSIDED: f64 = 2.0;

fn place_of(muscle: &Muscle) -> Option<Place> {
    Some((muscle.region.clone()?, muscle.side))
}

impl Exporter {
    /// The controls for each of these faces.
    fn probe(&self, performance: &Performance, actor: Option<&Rig>, faces: &[Vec<f64>]) -> Result<Vec<Curve>> {
        let middles =
            |curve: Curve| Curve { values: curve.values.into_iter().skip(HELD / 2).step_by(HELD).collect(), ..curve };
        Ok(self.driven(&performance.holding(faces, HELD), actor)?.controls.into_iter().map(middles).collect())
    }

    /// Where each of these controls acts, by the muscle that moves the character most as it does.
    fn places(
        &self,
        performance: &Performance,
        actor: Option<&Rig>,
        controls: &[&Curve],
    ) -> Result<Vec<Option<Place>>> {
        let muscles = &performance.muscles;
        let alone = |muscle: usize| (0..muscles.len()).map(|other| f64::from(other == muscle)).collect();
        let played = self.probe(performance, actor, &(0..muscles.len()).map(alone).collect::<Vec<_>>())?;
        let by_muscle = self.puppet().map(|puppet| moves(puppet, &played, muscles.len())).transpose()?;
        let place = |control: &&Curve| {
            let likenesses: Vec<f64> =
                match self.puppet().zip(by_muscle.as_ref()).filter(|_| control.control != Control::Attribute) {
                    Some((puppet, by_muscle)) => {
                        let pushed = control.values[0] + unit_of(&control.name);
                        let own = moves(puppet, &[Curve { values: vec![pushed], ..(*control).clone() }], 1)?.remove(0);
                        by_muscle.iter().map(|other| f64::from(own.dot(other) / other.norm().max(1e-3))).collect()
                    }
                    None => played
                        .iter()
                        .filter(|own| own.name == control.name)
                        .flat_map(|own| &own.values)
                        .map(|value| value.abs())
                        .collect(),
                };
            let known = (0..likenesses.len()).filter(|&at| likenesses[at] > 0.0 && muscles[at].region.is_some());
            Ok(known.max_by(|&a, &b| likenesses[a].total_cmp(&likenesses[b])).and_then(|best| {
                let is_even = muscles[best].mirror.is_some_and(|twin| LOPSIDED * likenesses[twin] > likenesses[best]);
                place_of(&muscles[best]).map(|(region, side)| (region, if is_even { Side::Both } else { side }))
            }))
        };
        controls.iter().map(place).collect()
    }

    fn prepare(
        &self,
        performance: &Performance,
        actor: Option<&Rig>,
        driven: &Driven,
        mut poses: Vec<TaughtPose>,
    ) -> Result<Prepared> {
        let (mut untaught, count) = (Vec::<Curve>::new(), poses.len());
        for pose in &mut poses {
            for (name, _) in &mut pose.controls {
                let control = control_named(name, &driven.controls, self.puppet(), count)
                    .map_err(|error| error.at(&pose.place))?;
                name.clone_from(&control.name);
                untaught.extend(untaught.iter().all(|other| other.name != control.name).then_some(control));
            }
            if pose.face(&performance.muscles, &self.atlas).iter().all(|value| *value == 0.0) {
                return Err(Error::new(format!("`{}` has none of the muscles of `{}`", performance.name, pose.name))
                    .at(&pose.place)
                    .remedy("teach it again on this rig, or give it another `actor`"));
            }
        }
        let own = self.puppet().map_or(&[][..], |puppet| puppet.rig.muscles());
        let named = |name: &str| {
            own.iter().find(|muscle| muscle.settings().iter().any(|own| own.name == name)).and_then(place_of)
        };
        let unnamed: Vec<&Curve> = untaught.iter().filter(|curve| named(&curve.name).is_none()).collect();
        let found = if unnamed.is_empty() { Vec::new() } else { self.places(performance, actor, &unnamed)? };
        let place =
            |name: &str| named(name).or_else(|| found[unnamed.iter().position(|curve| curve.name == name)?].clone());
        let lessons = Lessons::new(&poses, &performance.muscles, &self.atlas, &place);
        for played in self.probe(performance, actor, &lessons.faces)? {
            untaught.iter_mut().filter(|curve| curve.name == played.name).for_each(|curve| curve.clone_from(&played));
        }
        Ok((lessons, untaught))
    }

    /// The poses for an actor's rig and name, unless none applies.
    pub(crate) fn lessons(
        &self,
        performance: &Performance,
        (actor, name): (Option<&Rig>, Option<&str>),
        driven: &mut Driven,
    ) -> Result<Option<Arc<Prepared>>> {
        let manifest = performance.solved.as_ref().map(|solved| &solved.manifest);
        let mut faults = self.taught.poses.0.iter().zip(&self.taught.faults).filter(|(pose, _)| pose.is_for(name));
        faults.find_map(|(_, fault)| fault.clone()).map_or(Ok(()), Err)?;
        let poses: Vec<TaughtPose> = self.taught.poses.0.iter().filter(|pose| pose.is_for(name)).cloned().collect();
        if poses.is_empty() || !self.has_controls() {
            let cause = if poses.is_empty() { "they are all another actor's" } else { "there is no character" };
            driven
                .of_poses
                .extend((!self.taught.poses.0.is_empty()).then(|| format!("the poses are not used, since {cause}")));
            return Ok(None);
        }
        let rig = manifest.map(|manifest| manifest.inputs.get(Stamps::RIG));
        let key = format!("{name:?} {rig:?} {:?} {}", performance.muscles, performance.activations.clock.rate);
        let last = || self.taught.last.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last().clone().filter(|(other, _)| *other == key && rig.is_some_and(|rig| !rig.is_empty()));
        let prepared = match known {
            Some((_, prepared)) => prepared,
            None => Arc::new(self.prepare(performance, actor, driven, poses)?),
        };
        *last() = Some((key, prepared.clone()));
        driven.of_poses.clone_from(&prepared.0.contradictions);
        Ok(Some(prepared))
    }

    pub(crate) fn taught_controls(
        &self,
        (lessons, untaught): &Prepared,
        muscles: &[Curve],
        mut controls: Vec<Curve>,
        rate: Rate,
    ) -> Result<Vec<Curve>> {
        for curve in untaught {
            if controls.iter().all(|other| other.name != curve.name) {
                controls.push(control_named(&curve.name, untaught, self.puppet(), muscles[0].values.len())?);
            }
        }
        lessons.apply(muscles, untaught, &mut controls, rate.fps());
        Ok(controls)
    }

    pub(crate) fn apply_poses(
        &self,
        performance: &Performance,
        actor: Option<&Rig>,
        driven: &mut Driven,
    ) -> Result<()> {
        let name = performance.solved.as_ref().and_then(|solved| solved.manifest.actor.as_deref());
        let Some(lessons) = self.lessons(performance, (actor, name), driven)? else { return Ok(()) };
        let Curves { curves, clock, .. } = &performance.activations;
        driven.replace_controls(self.taught_controls(&lessons, curves, driven.controls.clone(), clock.rate)?);
        Ok(())
    }
}
