//! A performance that is edited, timed and retargeted, as the curves or the animated mesh that a writer asks for.

use std::borrow::Cow;

use mimetic_core::{Bone, Clock, Control, Curve, Curves, Error, HEAD_JOINT, Playback, Pose, Result, Vec3d, joint_pose};
use mimetic_files::Gate;
use mimetic_flesh::Wobble;
use mimetic_formats::Export;
use mimetic_retarget::Timing;
use mimetic_rig::{Anatomy, Puppet};
use mimetic_store::Solved;

use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::fault::{Fault, listing};
use crate::flesh::{Stretch, neck_motion, playback_with, scene_with};
use crate::options::{ExportOptions, Keys, Names, Space};
use crate::origin::Origin;
use crate::performance::Performance;
use crate::strain;

/// What sets a format apart, in the curves and the notes that it gets.
#[derive(Clone, Copy, Default)]
pub struct Style<'a> {
    pub ending: &'a str,
    /// Its curves are put by name on a character that is already in a scene.
    pub is_for_a_scene: bool,
    /// It has a place for a free head's turn, which a helmet's slip is not.
    pub has_head_columns: bool,
    /// It leaves out a curve file's head, unless that is asked for.
    pub head_is_on_request: bool,
    /// Blender keeps the shapes that it imports from it within 0 to 1.
    pub has_slider_ranges: bool,
}

impl<'a> Style<'a> {
    pub fn plain(ending: &'a str) -> Self {
        Self { ending, ..Self::default() }
    }
}

pub struct Delivery<'a> {
    pub exporter: &'a Exporter,
    pub performance: &'a Performance,
    pub driven: &'a Driven,
    /// The performance's clock before it was timed, and where its frames now lie among those.
    pub filmed: Clock,
    pub timing: Timing,
    pub origin: &'a Origin,
    pub gate: &'a Gate,
    pub wobble: Option<Wobble>,
}

impl Delivery<'_> {
    /// Whether there is a mesh to play the curves on.
    pub fn has_mesh(&self) -> bool {
        self.exporter.character.is_some() || (self.performance.solved.is_some() && self.exporter.map.is_none())
    }

    /// For a format that can hold either, whether it is to have the mesh and not the curves alone.
    pub fn wants_mesh(&self) -> bool {
        let (options, character) = (&self.exporter.options, &self.exporter.character);
        self.has_mesh() && !(options.animation_only || (options.names.are_foreign() && character.is_none()))
    }

    /// Simulates it once, for all of a job's files.
    pub fn add_flesh(&mut self, take: &str, notes: &mut Vec<String>) -> Result<(), Fault> {
        let Some(flesh) = &self.exporter.flesh else { return Ok(()) };
        let (puppet, controls) = self.puppet().map_err(Fault::Take)?;
        let (mut controls, _) = self.playable(&puppet, &controls);
        // The head's motion stirs the flesh by itself.
        controls.retain(|curve| !self.driven.neck.contains(&curve.name));
        let stretch = Stretch { take, filmed: self.filmed, timing: self.timing };
        let own = self.performance.free_head().map(|solved| neck_motion(solved, &self.exporter.atlas));
        let own = own.transpose().map_err(Fault::Take)?.flatten();
        self.wobble = Some(flesh.run(&puppet, controls, stretch, own, notes)?);
        Ok(())
    }

    pub fn solved(&self, wanted: &str) -> Result<&Solved> {
        let missing = || Error::new(format!("a curve file has no {wanted}")).remedy("give a solved take");
        self.performance.solved.as_ref().ok_or_else(missing)
    }

    pub fn timed(&self, curves: Vec<Curve>) -> Curves {
        Curves { clock: self.performance.activations.clock, frames: self.performance.activations.frames, curves }
    }

    pub fn export(&self) -> Export<'_> {
        let ExportOptions { tolerance, keys, skip_still, .. } = self.exporter.options;
        Export {
            name: &self.performance.name,
            tolerance,
            is_spline: keys == Keys::Spline,
            skips_still: skip_still,
            origin: &self.origin.0,
        }
    }

    /// The rig that is driven, and the curves of its controls.
    pub fn puppet(&self) -> Result<(Cow<'_, Puppet>, Vec<Curve>)> {
        if let Some(puppet) = self.exporter.puppet() {
            return Ok((Cow::Borrowed(puppet), self.driven.controls.clone()));
        }
        let solved = self.solved("rig")?;
        let mut puppet = Puppet::of(solved.rig()?);
        puppet.scene.space = solved.manifest.space;
        let own =
            if self.exporter.map.is_none() { &self.driven.activations } else { &self.performance.activations.curves };
        let added = own.iter().skip(puppet.rig.muscles().len()).chain(&self.driven.extra);
        let controls = Puppet::controls(puppet.rig.muscles(), own).into_iter().chain(added.cloned()).collect();
        Ok((Cow::Owned(puppet), controls))
    }

    /// Here and below, `notes` gains whatever the user should know.
    pub fn curves(&self, style: Style, notes: &mut Vec<String>) -> Result<Vec<Curve>> {
        let (options, frames) = (&self.exporter.options, self.performance.activations.frames);
        let (mut curves, lost) = self.driven.named(options.names, frames);
        notes.extend(lost);
        if options.names == Names::Muscles && style.is_for_a_scene {
            let indirect = self.driven.muscles.iter().filter(|muscle| !muscle.controls.is_empty());
            let cause = "these muscles move joints or part of a shape's range, so a scene needs --names source";
            notes.extend(listing(cause, indirect.map(|muscle| &muscle.name)));
        }
        if options.correctives {
            let (puppet, controls) = self.puppet()?;
            curves.extend(puppet.correctives(&controls, frames));
        }
        if options.strain {
            let (puppet, controls) = self
                .puppet()
                .map_err(|error| error.remedy("strain needs a rig: give a solved take, or --character"))?;
            curves.extend(strain::curves(
                &puppet,
                options.landmarks.as_deref(),
                &self.exporter.atlas,
                &controls,
                frames,
            )?);
        }
        curves.extend(self.performance.others.iter().cloned());
        let is_wanted = options.head_pose
            || (style.has_head_columns && self.performance.free_head().is_some())
            || (self.performance.has_recorded_head() && !style.head_is_on_request);
        let has_head = is_wanted && (self.driven.neck.is_empty() || options.names.are_foreign());
        curves.extend(self.performance.head.iter().filter(|_| has_head).cloned());
        notes.extend(self.head_note(style.ending).filter(|_| !has_head));
        if options.skip_still {
            let character = self.exporter.character.as_ref().map(|character| &character.puppet);
            let is_still =
                |curve: &Curve| match character.filter(|character| character.rest_weight(&curve.source).is_some()) {
                    Some(character) => character.holds(curve),
                    None => curve.values.iter().all(|value| *value == 0.0),
                };
            curves.retain(|curve| !is_still(curve));
        }
        Ok(curves)
    }

    /// The same, for a format that would have held a mesh if there were one.
    pub fn curves_alone(&self, ending: &str, notes: &mut Vec<String>) -> Result<Curves> {
        if !self.exporter.options.animation_only {
            notes.push(format!("{ending} holds the curves alone; --character adds a mesh"));
        }
        self.curves(Style::plain(ending), notes).map(|curves| self.timed(curves))
    }

    /// For a format that takes a curve file's head only on request, since it would move all that the head is part of.
    fn head_note(&self, ending: &str) -> Option<String> {
        let note = format!("the head moves in it, and {ending} leaves that out; add --head-pose");
        (self.performance.has_recorded_head() && self.driven.neck.is_empty()).then_some(note)
    }

    /// The point that the head turns about, in the driven rig's space.
    pub fn pivot(&self) -> Result<Vec3d> {
        let Some(character) = &self.exporter.character else { return Ok(self.solved("rig")?.tracking().head.pivot) };
        let centre = self
            .driven
            .framing
            .as_ref()
            .filter(|_| character.puppet.rig.muscles().is_empty())
            .unwrap_or(&character.anatomy)
            .centre;
        let Some(solved) = &self.performance.solved else { return Ok(centre.cast()) };
        let actor = Anatomy::new(&solved.rig()?, &self.exporter.atlas);
        Ok(solved.tracking().head.pivot + (centre - actor.centre).cast())
    }

    /// That point, with the turn from the axes of the head's curves to those of the driven face.
    fn head_rest(&self) -> Result<Pose> {
        let mut turn = self.driven.axes.unwrap_or_default();
        if let Some(solved) = self.performance.solved.as_ref().filter(|_| self.driven.axes.is_some()) {
            let axes = Anatomy::new(&solved.rig()?, &self.exporter.atlas).axes;
            turn *= nalgebra::UnitQuaternion::from_basis_unchecked(&axes.map(|axis| axis.cast())).inverse();
        }
        Ok(Pose::from_parts(self.pivot()?.into(), turn))
    }

    /// The curves that a puppet has something for, and the others.
    fn playable(&self, puppet: &Puppet, controls: &[Curve]) -> (Vec<Curve>, Vec<Curve>) {
        let is_there = |curve: &Curve| {
            curve.control != Control::Attribute && puppet.control_name(&curve.name, curve.control).is_ok()
        };
        controls.iter().chain(&self.performance.others).cloned().partition(is_there)
    }

    /// Hands `write` the animated mesh, and the names of its correctives.
    pub fn with_mesh(
        &self,
        style: Style,
        notes: &mut Vec<String>,
        write: impl FnOnce(&Playback, &[String]) -> Result<()>,
    ) -> Result<()> {
        if !self.has_mesh() {
            return Err(Error::new(format!("{} holds a mesh, and these curves come with none", style.ending))
                .remedy("add --character RIG"));
        }
        let (options, head) = (&self.exporter.options, &self.performance.head);
        let (puppet, controls) = self.puppet()?;
        let (controls, elsewhere) = self.playable(&puppet, &controls);
        let cause = "a mesh cannot play these, so export them as .json or .anim";
        notes.extend(listing(cause, elsewhere.iter().map(|curve| &curve.name)));
        let correctives: Vec<String> = puppet.correctives(&controls, 0).into_iter().map(|curve| curve.name).collect();
        let moves_head =
            options.head_pose && options.space == Space::Head && !head.is_empty() && self.driven.neck.is_empty();
        notes.extend(self.head_note(style.ending).filter(|_| !options.head_pose));
        let bone = |rest: Pose| Bone {
            name: HEAD_JOINT.to_owned(),
            rest,
            motion: Some(std::array::from_fn(|channel| head[channel].values.clone())),
            ..Bone::root()
        };
        let mut playback =
            puppet.playback(&self.timed(controls), moves_head.then(|| self.head_rest().map(bone)).transpose()?)?;
        if options.names == Names::Muscles && self.exporter.map.is_none() {
            for (label, muscle) in playback.labels.iter_mut().filter_map(|label| {
                let muscle =
                    puppet.rig.muscles().iter().find(|muscle| muscle.source == *label && muscle.controls.is_empty())?;
                Some((label, muscle))
            }) {
                label.clone_from(&muscle.name);
            }
        }
        if style.has_slider_ranges {
            let shapes = puppet.scene.mesh.shapes.iter().zip(&playback.weights);
            let beyond = shapes.filter(|(_, weights)| weights.iter().any(|weight| !(-1e-3..=1.001).contains(weight)));
            let cause = "these shapes go beyond 0 to 1, so widen their ranges after importing into Blender";
            notes.extend(listing(cause, beyond.map(|(shape, _)| &shape.name)));
        }
        match self.wobble.as_ref().map(|wobble| (scene_with(&puppet.scene, wobble), wobble)) {
            Some((scene, wobble)) => write(&playback_with(playback, &scene, wobble), &correctives),
            None => write(&playback, &correctives),
        }
    }

    /// From the driven rig's space to capture space, at each frame.
    pub fn capture_poses(&self) -> Result<Vec<Pose>> {
        let seat = self.solved("capture space")?.tracking().head;
        let (before, after) = (self.head_rest()?.inverse(), seat.base * Pose::from(seat.pivot));
        let slip =
            |frame: usize| joint_pose(std::array::from_fn(|channel| self.performance.head[channel].values[frame]));
        Ok((0..self.performance.activations.frames).map(|frame| after * slip(frame) * before).collect())
    }
}
