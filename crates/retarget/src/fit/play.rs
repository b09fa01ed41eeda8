//! Plays a performance on a fitted character.

use mimetic_core::{Control, Curve, Curves, Result};
use mimetic_rig::{Atlas, Muscle, Puppet};
use nalgebra::UnitQuaternion;

use super::Fit;
use super::levers::{Lever, Use, sum};
use super::neck::{about, joint_curves};
use super::stage::{Script, Settings};
use crate::avatar::share_the_mouth;

pub struct Played {
    /// One for each of the character's muscles.
    pub activations: Vec<Curve>,
    /// Those of the face and the eyes.
    pub joints: Vec<Curve>,
    /// An avatar's.
    pub expressions: Vec<Curve>,
    /// The actor's in each frame, as degrees to the left and up.
    pub gaze: Vec<[f64; 2]>,
}

/// What a curve file's names put on the character, which the match then leaves as it is.
pub struct Named {
    /// Those curves, as the actor's muscles.
    pub muscles: Curves,
    /// The values of each of the character's muscles that they drive.
    pub channels: Vec<Option<Vec<f64>>>,
}

impl Named {
    /// Joints go with the shape that is named for their muscle, as a jaw's bone does.
    fn settle(&self, lever: &Lever) -> Option<Vec<f64>> {
        if let (Use::Joints, Some(muscle)) = (lever.usage, lever.likeness) {
            let values = &self.muscles.curves[muscle].values;
            return values.iter().any(|value| *value != 0.0).then(|| values.clone());
        }
        let (values, weight) =
            lever.channels.iter().find_map(|&(channel, weight)| Some((self.channels[channel].as_ref()?, weight)))?;
        Some(values.iter().map(|value| (value / weight).min(1.0)).collect())
    }
}

impl Fit {
    /// The actor's.
    pub fn muscles(&self) -> &[Muscle] {
        &self.muscles
    }

    /// From left, up and forward to the character's axes.
    pub fn axes(&self) -> UnitQuaternion<f64> {
        self.axes
    }

    /// `all` has a curve for each of the actor's muscles.
    pub fn play(
        &self,
        character: &Puppet,
        all: &Curves,
        named: Option<&Named>,
        settings: &Settings,
        atlas: &Atlas,
    ) -> Result<Played> {
        let (scene, frames) = (&character.scene, all.frames);
        let levers: Vec<&Lever> = self.levers.iter().filter(|lever| lever.usage.is_driven()).collect();
        let still =
            Curves { curves: vec![Curve::new("", Control::Shape, vec![0.0; frames]); all.curves.len()], ..*all };
        let (base, mut left) = (named.map_or(&still, |named| &named.muscles), all.clone());
        for (curve, base) in left.curves.iter_mut().zip(&base.curves) {
            curve.values.iter_mut().zip(&base.values).for_each(|(value, base)| *value -= base);
        }
        let settled: Vec<Option<Vec<f64>>> = levers.iter().map(|lever| named?.settle(lever)).collect();
        let start = |(lever, settled): (&&Lever, &Option<Vec<f64>>)| {
            settled
                .clone()
                .unwrap_or_else(|| (0..frames).map(|frame| sum(&lever.follows, &left.curves, frame)).collect())
        };
        let mut values: Vec<Vec<f64>> = levers.iter().zip(&settled).map(start).collect();
        if let Ok(stage) = &self.stage {
            values = stage.solve(
                &levers,
                Script { all, named: base, left: &left, settled: &settled },
                values,
                settings,
                atlas,
            )?;
        }
        let mut curves: Vec<Curve> =
            levers.iter().zip(values).map(|(lever, values)| Curve::new(&lever.name, Control::Shape, values)).collect();
        if self.stage.is_err() {
            share_the_mouth(&mut curves);
        }

        let at_rest = |muscle: &Muscle| {
            let weight = character.rest_weight(&muscle.source).filter(|_| muscle.controls.is_empty()).unwrap_or(0.0);
            Curve { source: muscle.source.clone(), ..Curve::new(&muscle.name, Control::Shape, vec![weight; frames]) }
        };
        let mut activations: Vec<Curve> = character.rig.muscles().iter().map(at_rest).collect();
        for (lever, curve) in levers.iter().zip(&curves) {
            for &(channel, weight) in &lever.channels {
                let totals = activations[channel].values.iter_mut().zip(&curve.values);
                totals.for_each(|(total, value)| *total = (*total + weight * value).min(total.max(1.0)));
            }
        }
        for (curve, given) in activations.iter_mut().zip(named.iter().flat_map(|named| &named.channels)) {
            given.iter().for_each(|values| curve.values.clone_from(values));
        }

        let poses: Vec<Muscle> =
            levers.iter().map(|lever| Muscle { controls: lever.joints.clone(), ..Muscle::default() }).collect();
        let (poses, posed): (Vec<Muscle>, Vec<Curve>) =
            poses.into_iter().zip(curves.iter().cloned()).filter(|(pose, _)| !pose.controls.is_empty()).unzip();
        let mut joints = Puppet::controls(&poses, &posed);
        joints.sort_by(|a, b| a.name.cmp(&b.name));
        for (side, joint) in self.eyes.joints.into_iter().enumerate().filter_map(|(side, joint)| Some((side, joint?))) {
            let turn = |frame: usize| self.axes * self.eyes.turn(scene, side, &all.curves, frame) * self.axes.inverse();
            joints.extend(joint_curves(
                scene,
                joint,
                &(0..frames).map(|frame| about(scene, joint, turn(frame))).collect::<Vec<_>>(),
                3,
            ));
        }
        let expressions =
            levers.iter().zip(curves).filter(|(lever, _)| lever.is_expression && lever.usage != Use::Gaze);
        Ok(Played {
            activations,
            joints,
            gaze: self.eyes.mean(&all.curves, frames),
            expressions: expressions.map(|(_, curve)| curve).collect(),
        })
    }

    /// The curves that turn the character's head, if it has a joint for that. `turns` are from [`super::neck_turns`].
    pub fn neck_curves(&self, character: &Puppet, turns: &[Vec<UnitQuaternion<f64>>; 2]) -> Vec<Curve> {
        self.neck.iter().flat_map(|neck| neck.curves(&character.scene, turns, self.axes)).collect()
    }
}
