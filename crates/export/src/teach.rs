//! Makes a pose of one frame of a take and what an artist wants there, and keeps the file of poses.

use std::path::{Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{Control, Curve, Error, Result, text};
use mimetic_files::resolved;
use mimetic_retarget::{Poses, Ruler, TaughtPose, Timing, Values, unit_of};
use mimetic_shoot::Rewrite;

use crate::control_names::control_named;
use crate::exporter::Exporter;
use crate::performance::Performance;
use crate::sculpt;

/// No shape is asked to go further than this, whereas a percentage does.
const MOST_WEIGHT: f64 = 3.0;
/// A taught frame is met within this.
const MET: f64 = 0.02;

#[derive(Debug, Clone, Default)]
pub struct Demonstration {
    /// A number or a timecode.
    pub frame: String,
    pub name: Option<String>,
    pub controls: Values,
    pub sculpt: Option<PathBuf>,
}

fn values<'a>(curves: impl Iterator<Item = &'a Curve>) -> Values {
    curves.map(|curve| (curve.name.clone(), curve.values[0])).collect()
}

impl Exporter {
    /// Moves one frame's `controls` towards a sculpt, and gives all that are then away from rest.
    fn meet(&self, file: &Path, controls: &mut Vec<Curve>, neck: &[String]) -> Result<Values> {
        let needs_character =
            || Error::in_file(file, "a sculpt is of a character, and none is given").remedy("add --character RIG");
        let puppet = &self.character.as_ref().ok_or_else(needs_character)?.puppet;
        let sculpt = sculpt::read(file, puppet)?;
        controls.retain(|curve| {
            curve.control != Control::Attribute && puppet.control_name(&curve.name, curve.control).is_ok()
        });
        // It may have been sculpted with the head turned as in that frame, or straight.
        let straight: Vec<Curve> = controls.iter().filter(|curve| !neck.contains(&curve.name)).cloned().collect();
        if sculpt::miss(puppet, &straight, &sculpt)? <= sculpt::miss(puppet, controls, &sculpt)? {
            *controls = straight;
        }
        let free: Vec<usize> = (0..controls.len()).filter(|&at| !neck.contains(&controls[at].name)).collect();
        if !free.is_empty() {
            sculpt::fit(puppet, controls, &free, &sculpt)?;
        }
        let is_away = |curve: &&Curve| curve.values[0] != puppet.rest_weight(&curve.name).unwrap_or(0.0);
        Ok(values(controls.iter().filter(is_away)))
    }

    /// Edits of controls come after the poses, so one could take a frame away from what is `wanted` there.
    fn check_unedited(
        &self,
        performance: &Performance,
        frame: usize,
        wanted: &[Curve],
        mut controls: Vec<Curve>,
    ) -> Result<()> {
        let (clock, frames) = performance.whole();
        controls.retain(|curve| wanted.iter().all(|own| own.name != curve.name));
        controls.extend_from_slice(wanted);
        controls.extend(performance.others.iter().map(|curve| Curve::new(&curve.name, curve.control, vec![0.0])));
        let timing = Timing { clock: clock.skip(frame), frames: 1, from: frame as f64, step: 1.0 };
        let (take, ruler) = ((&performance.aliases[..], &performance.muscles[..]), Ruler { clock, frames, timing });
        self.edits.apply_to_controls(take, &mut controls, self.puppet(), ruler, &self.atlas)?;
        let is_moved = |own: &Curve, edited: &Curve| {
            own.name == edited.name && (own.values[0] - edited.values[0]).abs() > MET * unit_of(&own.name)
        };
        controls.iter().find(|edited| wanted.iter().any(|own| is_moved(own, edited))).map_or(Ok(()), |edited| {
            Err(Error::new(format!(
                "an edit would then take `{}` to {:.2} in that frame",
                edited.name, edited.values[0]
            ))
            .remedy("remove that edit or narrow its range, and teach the pose again"))
        })
    }

    /// Adds a pose to the text of a file of them, and gives its name.
    pub fn teach(&self, performance: &Performance, shown: &Demonstration, file: &mut Rewrite) -> Result<String> {
        let ((clock, frames), first) = (performance.whole(), performance.activations.clock.first);
        let frame = clock.read_frame(&Node::from_argument("frame", &shown.frame, "--frame"), frames)?;
        if !(first..first + performance.activations.frames).contains(&frame) {
            return Err(Error::new(format!("frame {frame} is not solved"))
                .at(&performance.name)
                .remedy("solve that part of it"));
        }
        let preview = self.preview(performance, frame - first..frame - first + 1)?;
        let before = preview.controls_at(frame - first);
        let (mut controls, mut given) = (before.clone(), Vec::new());
        for (name, value) in &shown.controls {
            let control = Curve { values: vec![*value], ..control_named(name, &controls, self.puppet(), 1)? };
            if control.control == Control::Shape && value.abs() > MOST_WEIGHT {
                return Err(Error::new(format!("`{name}` cannot be {value}")).remedy("a shape runs from 0 to 1"));
            }
            controls.retain(|other| other.name != control.name);
            given.push(control.name.clone());
            controls.push(control);
        }
        let sculpt = shown.sculpt.as_deref().map(|mesh| {
            let (sculpted_on, whole) = (self.meet(mesh, &mut controls, &preview.neck)?, resolved(mesh)?);
            let from_poses = resolved(&file.path)?.parent().and_then(|folder| pathdiff::diff_paths(&whole, folder));
            Ok::<_, Error>((from_poses.unwrap_or(whole), sculpted_on))
        });
        let sculpt = sculpt.transpose()?;
        let mut taken = Poses::parse(&file.text, &file.path)?.0.into_iter().map(|pose| pose.name).collect();
        let pose = TaughtPose {
            name: text::unique(
                &shown.name.clone().unwrap_or_else(|| format!("{} {frame}", performance.name)),
                &mut taken,
            ),
            take: Some(performance.name.clone()),
            frame: Some(frame),
            actor: performance.solved.as_ref().and_then(|solved| solved.manifest.actor.clone()),
            muscles: values(preview.muscles_at(frame - first).iter().filter(|curve| curve.values[0].abs() >= 5e-5)),
            controls: values(controls.iter().filter(|curve| given.contains(&curve.name) || !before.contains(curve))),
            sculpt,
            place: String::new(),
        };
        if pose.is_at_rest() {
            return Err(Error::new(format!(
                "the actor's face is at rest in frame {frame}, and poses never change the rest"
            ))
            .at(&performance.name)
            .remedy("choose a frame with an expression; an edit's `offset` changes every frame"));
        }
        controls.retain(|curve| pose.controls.iter().any(|(name, _)| *name == curve.name));
        self.check_unedited(performance, frame, &controls, before)?;
        file.append("pose", &pose.to_toml())?;
        Poses::parse(&file.text, &file.path).map(|_| pose.name)
    }
}

/// Takes out the poses with these names or numbers, which count from 1. Gives their names.
pub fn forget_poses(file: &mut Rewrite, wanted: &[String]) -> Result<Vec<String>> {
    let names: Vec<String> = Poses::parse(&file.text, &file.path)?.0.into_iter().map(|pose| pose.name).collect();
    let find = |typed: &String| {
        let number = typed.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number));
        let found = names.iter().position(|name| name == typed).or(number.map(|number| number - 1));
        found.map_or_else(|| text::choose("pose", typed, &names).map_err(|error| error.at(file.path.display())), Ok)
    };
    let found: std::collections::BTreeSet<usize> = wanted.iter().map(find).collect::<Result<_>>()?;
    found.iter().rev().try_for_each(|&at| file.remove("pose", at))?;
    Ok(found.into_iter().map(|at| names[at].clone()).collect())
}
