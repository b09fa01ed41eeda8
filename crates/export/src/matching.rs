//! Plays a performance on a character by what its controls do, and not only by what they are called.

use std::sync::Arc;

use mimetic_core::{Curve, Curves, Error, Result, Vec3};
use mimetic_retarget::{Fit, Match, Named, Played, neck_turns};
use mimetic_rig::{Anatomy, Atlas, Muscle, Puppet, Rig};
use mimetic_shoot::{RigFile, built_in_head, fitted};

use crate::drive::{Driven, replaced_note, unused_note};
use crate::exporter::Exporter;
use crate::options::{MatchBy, Space};
use crate::performance::Performance;

fn moves(curve: &Curve) -> bool {
    curve.values.iter().any(|value| *value != 0.0)
}

/// Whether a character is the actor's own rig, which plays the solve as it is.
fn is_same(actor: &Rig, character: &Rig) -> bool {
    let shapes = || actor.primaries().zip(character.primaries());
    let is_alike = |a: &[Vec3], b: &[Vec3]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).amax() < 0.01);
    let count = actor.mesh.vertices.len();
    actor.muscles().iter().map(|muscle| &muscle.name).eq(character.muscles().iter().map(|muscle| &muscle.name))
        && is_alike(&actor.mesh.vertices, &character.mesh.vertices)
        && shapes().all(|((_, a), (_, b))| is_alike(&a.to_dense(count), &b.to_dense(count)))
}

impl Performance {
    /// The turns of its neck and its head, unless that is in a helmet or still.
    pub(crate) fn neck_turns(&self, atlas: &Atlas) -> Result<Option<[Vec<nalgebra::UnitQuaternion<f64>>; 2]>> {
        let axes = match self.free_head() {
            Some(solved) => Anatomy::new(&solved.rig()?, atlas).axes,
            None if self.has_recorded_head() => [Vec3::x(), Vec3::y(), Vec3::z()],
            None => return Ok(None),
        };
        Ok(Some(neck_turns(&self.head, axes)))
    }
}

impl Exporter {
    /// The character, if its controls are to be found by what they do.
    fn matched(&self) -> Option<&RigFile> {
        self.character.as_deref().filter(|_| self.map.is_none() && self.options.matching.by == MatchBy::Performance)
    }

    /// None if names are to do the work.
    pub(crate) fn fit_to(&self, actor: &Rig) -> Result<Option<Arc<Fit>>> {
        let other = self.matched().filter(|character| !is_same(actor, &character.puppet.rig));
        other.map(|character| fitted(actor, &character.puppet, &self.atlas)).transpose()
    }

    /// `actor` is the rig of a performance that is yet to be solved.
    pub(crate) fn driven(&self, performance: &Performance, actor: Option<&Rig>) -> Result<Driven> {
        let Some(character) = self.matched() else { return self.by_names(performance) };
        let solved = performance.solved.as_ref().map(|solved| solved.rig()).transpose()?;
        match solved.as_ref().or(actor) {
            Some(actor) => self.of_a_face(performance, actor, self.fit_to(actor)?.as_deref()),
            None => self.of_curves(performance, character),
        }
    }

    fn by_names(&self, performance: &Performance) -> Result<Driven> {
        Driven::new(
            performance,
            self.character.as_ref().map(|character| &character.puppet),
            self.map.as_ref(),
            &self.atlas,
        )
    }

    /// For a character that could not be fitted, and is no avatar.
    fn by_names_instead(&self, performance: &Performance, character: &RigFile, cause: &str) -> Result<Driven> {
        let remedy = "give a character with a face that shapes or joints move; or name its controls in a rig TOML, or give a --map";
        let mut driven =
            self.by_names(performance).map_err(|_| Error::in_file(&character.path, cause).remedy(remedy))?;
        driven.notes.push(format!("the character is driven by its shapes' names alone: {cause}"));
        Ok(driven)
    }

    pub(crate) fn of_a_face(&self, performance: &Performance, actor: &Rig, fit: Option<&Fit>) -> Result<Driven> {
        let Some((fit, character)) = fit.zip(self.matched()) else { return self.by_names(performance) };
        let (puppet, all) = (&character.puppet, &performance.activations);
        if let Some(cause) = fit.obstacle().filter(|_| puppet.scene.avatar.is_none()) {
            return self.by_names_instead(performance, character, cause);
        }
        // Edits may have added muscles that the actor's rig has no shape for.
        let count = actor.muscles().len();
        let added = Match::new(&performance.muscles[count..], puppet.rig.muscles());
        let own = Curves { curves: all.curves[..count].to_vec(), ..*all };
        let mut played = fit.play(puppet, &own, None, &self.matching, &self.atlas)?;
        for (curve, more) in
            played.activations.iter_mut().zip(added.apply(&all.curves[count..], all.frames, puppet.rig.muscles()))
        {
            curve
                .values
                .iter_mut()
                .zip(more.values)
                .for_each(|(value, more)| *value = (*value + more).min(more.max(1.0)));
        }
        let shows = |muscle: usize| if muscle < count { fit.shows(muscle) } else { added.uses(muscle - count) };
        self.finish(performance, character, fit, played, &shows)
    }

    /// A curve file has no face, so the built-in head stands in for it wherever names do not serve.
    fn of_curves(&self, performance: &Performance, character: &RigFile) -> Result<Driven> {
        let (puppet, own, all) = (&character.puppet, &performance.muscles, &performance.activations);
        let named = Match::new(own, puppet.rig.muscles());
        let is_known = |muscle: &Muscle| muscle.anatomy.is_some() || muscle.part_of.is_some();
        let is_left = |at: usize| !named.uses(at) && is_known(&own[at]) && moves(&all.curves[at]);
        let (is_any_left, is_any_named) =
            ((0..own.len()).any(is_left), named.0.iter().any(|drivers| !drivers.is_empty()));
        let is_avatar = puppet.scene.avatar.is_some();
        let has_free_shapes = named.0.iter().any(Vec::is_empty);
        let is_needed = !is_any_named || is_avatar || puppet.scene.has_skeleton() || (is_any_left && has_free_shapes);
        if !is_needed {
            return self.by_names(performance);
        }
        let instead = |cause: &str| match is_any_named && !is_any_left {
            true => self.by_names(performance),
            false => self.by_names_instead(performance, character, cause),
        };
        let fit = match self.stand_in.get_or_init(|| fitted(&built_in_head(&self.atlas)?.rig, puppet, &self.atlas)) {
            Ok(fit) => fit,
            Err(error) if !is_any_named => return Err(error.clone()),
            Err(error) => return instead(&format!("there is no built-in head ({})", error.cause())),
        };
        if let Some(cause) = fit.obstacle().filter(|_| !is_avatar) {
            return instead(cause);
        }
        let on_head = Match::new(own, fit.muscles());
        let carried = |curves: &[Curve]| Curves { curves: on_head.apply(curves, all.frames, fit.muscles()), ..*all };
        let muted = |(at, curve): (usize, &Curve)| Curve {
            values: if is_left(at) { vec![0.0; all.frames] } else { curve.values.clone() },
            ..curve.clone()
        };
        let channels = named.apply(&all.curves, all.frames, puppet.rig.muscles()).into_iter().zip(&named.0);
        let given = Named {
            muscles: carried(&all.curves.iter().enumerate().map(muted).collect::<Vec<_>>()),
            channels: channels.map(|(curve, drivers)| (!drivers.is_empty()).then_some(curve.values)).collect(),
        };
        let played = fit.play(puppet, &carried(&all.curves), Some(&given), &self.matching, &self.atlas)?;
        let shows = |at: usize| {
            named.uses(at)
                || on_head
                    .0
                    .iter()
                    .enumerate()
                    .any(|(muscle, drivers)| drivers.iter().any(|(driver, _)| *driver == at) && fit.shows(muscle))
        };
        let mut driven = self.finish(performance, character, fit, played, &shows)?;
        let by_name = driven.activations.iter().zip(&given.channels).filter(|(_, given)| given.is_some());
        driven.notes.extend(replaced_note(puppet, by_name.map(|(curve, _)| curve)));
        Ok(driven)
    }

    /// `shows` says whether the character can show one of the performance's muscles.
    fn finish(
        &self,
        performance: &Performance,
        character: &RigFile,
        fit: &Fit,
        played: Played,
        shows: &dyn Fn(usize) -> bool,
    ) -> Result<Driven> {
        let (puppet, Played { mut activations, joints: mut extra, expressions, gaze }) = (&character.puppet, played);
        if !(0..performance.muscles.len()).any(shows) {
            let cause = fit.obstacle().unwrap_or("none of its controls can show these curves");
            return Err(
                Error::in_file(&character.path, cause).remedy("see `mimetic rig inspect CHARACTER`, or give a --map")
            );
        }
        let turns_head = !self.options.still_head && self.options.space == Space::Head;
        let turns = turns_head.then(|| performance.neck_turns(&self.atlas)).transpose()?.flatten();
        let neck = turns.map_or(Vec::new(), |turns| fit.neck_curves(puppet, &turns));
        extra.extend(neck.iter().cloned());
        // A curve file may move some of these joints itself.
        extra.retain(|curve| performance.others.iter().all(|other| other.name != curve.name));
        let (mut muscles, mut controls) =
            (puppet.rig.muscles().to_vec(), Puppet::controls(puppet.rig.muscles(), &activations));
        if self.options.names.are_foreign() {
            // Those names have no place for joints or unknown shapes, so the muscles that they show stand in for them.
            let named = Match::new(&performance.muscles, &muscles);
            let own = performance.muscles.iter().zip(&performance.activations.curves).enumerate();
            for (_, (muscle, curve)) in own.filter(|(at, _)| !named.uses(*at) && shows(*at)) {
                muscles.push(muscle.clone());
                activations.push(curve.clone());
            }
        }
        for curve in &extra {
            match controls.iter_mut().find(|other| other.name == curve.name) {
                Some(declared) => declared.values.iter_mut().zip(&curve.values).for_each(|(sum, value)| *sum += value),
                None => controls.push(curve.clone()),
            }
        }
        let mut notes = [fit.notes(), puppet.side_notes()].concat();
        notes.extend(
            fit.obstacle().map(|cause| format!("the avatar is driven by its expressions' names alone: {cause}")),
        );
        notes.extend(unused_note(&performance.muscles, &performance.activations.curves, shows, "control"));
        Ok(Driven {
            muscles,
            axes: Some(fit.axes()),
            neck: neck.into_iter().map(|curve| curve.name).collect(),
            framing: fit.framing(),
            activations,
            controls,
            extra,
            expressions,
            gaze: Some(gaze),
            notes,
            ..Driven::default()
        })
    }
}
