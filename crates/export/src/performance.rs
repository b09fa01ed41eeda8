//! Muscle curves from a result, or from a file that some other program wrote.

use std::path::Path;

use mimetic_core::{
    Clock, Control, Curve, Curves, Error, HEAD_JOINT, Pose, Rate, Result, Vec3d, joint_channel, joint_control,
    joint_values, text,
};
use mimetic_formats::{fbx, json, live_link, metahuman, recording};
use mimetic_retarget::{Edits, Ruler, Timing, resample};
use mimetic_rig::{Atlas, Muscle, name_muscles};
use mimetic_shoot::Cut;
use mimetic_store::Solved;

use crate::fault::Fault;
use crate::input::Input;
use crate::options::Foreign;

/// An hour and a quarter at 240 frames a second.
const MOST_FRAMES: usize = 1_080_000;
/// No overdriven shape goes this far.
const MOST_WEIGHT: f64 = 3.0;

#[derive(Clone)]
pub struct Performance {
    pub name: String,
    /// Every name that an edit may know it by.
    pub aliases: Vec<String>,
    pub muscles: Vec<Muscle>,
    /// One for each muscle.
    pub activations: Curves,
    /// The six curves of [`HEAD_JOINT`], or none.
    pub head: Vec<Curve>,
    /// A curve file's joints and attributes, which pass through as they are.
    pub others: Vec<Curve>,
    pub solved: Option<Solved>,
    pub warnings: Vec<String>,
}

fn head_curves(channel: impl Fn(usize) -> Vec<f64>) -> Vec<Curve> {
    let curve = |(at, (name, control)): (usize, (String, Control))| Curve::new(&name, control, channel(at));
    (0..6).map(|at| (at, joint_control(HEAD_JOINT, at))).map(curve).collect()
}

impl Performance {
    pub fn open(input: &Input, foreign: Foreign, atlas: &Atlas) -> Result<Self> {
        let path = input.path();
        let mut performance = match input.is_curve_file() {
            false => Self::of_result(input.solved()?)?,
            true => Self::of_file(path, foreign, atlas).map_err(|error| error.at(path.display()))?,
        };
        let own = performance.activations.clock.rate;
        if foreign.rate.is_some_and(|rate| rate != own) {
            performance
                .warnings
                .push(format!("it states its own rate, {own}, so --source-fps is not used; --fps changes the rate"));
        }
        Ok(performance)
    }

    /// A face at rest, as long as a take.
    pub fn still(name: &str, muscles: &[Muscle], (clock, frames): (Clock, usize)) -> Self {
        let curves = muscles.iter().map(|muscle| Curve::new(&muscle.name, Control::Shape, vec![0.0; frames])).collect();
        Self {
            name: name.to_owned(),
            aliases: vec![name.to_owned()],
            muscles: muscles.to_vec(),
            activations: Curves { clock, frames, curves },
            head: Vec::new(),
            others: Vec::new(),
            solved: None,
            warnings: Vec::new(),
        }
    }

    /// The same actor with a still head, who holds each of these `faces` for so many frames.
    pub(super) fn holding(&self, faces: &[Vec<f64>], held: usize) -> Self {
        let (Curves { clock, curves, .. }, frames) = (&self.activations, faces.len() * held);
        let curve = |(at, like): (usize, &Curve)| Curve {
            source: like.source.clone(),
            ..Curve::new(&like.name, like.control, faces.iter().flat_map(|face| vec![face[at]; held]).collect())
        };
        Self {
            activations: Curves { clock: *clock, frames, curves: curves.iter().enumerate().map(curve).collect() },
            head: head_curves(|_| vec![0.0; frames]),
            solved: self.solved.clone(),
            ..Self::still(&self.name, &self.muscles, (*clock, 0))
        }
    }

    /// Its solve, if that is of a head in no helmet.
    pub(super) fn free_head(&self) -> Option<&Solved> {
        self.solved.as_ref().filter(|solved| solved.tracking().is_head_free)
    }

    /// Whether it is a curve file's, in which the head moves.
    pub(super) fn has_recorded_head(&self) -> bool {
        self.solved.is_none() && self.head.iter().flat_map(|curve| &curve.values).any(|value| value.abs() > 1e-3)
    }

    /// The clock and the length of the take that this is all or part of.
    pub(super) fn whole(&self) -> (Clock, usize) {
        let Curves { clock, frames, .. } = self.activations;
        self.solved.as_ref().map_or((clock.whole(), clock.first + frames), |solved| solved.tracking().whole())
    }

    /// Gives it the muscles that it lacks, and that edits give values to.
    pub(super) fn add_edited(&mut self, edits: &Edits, atlas: &Atlas) {
        for muscle in edits.additions(&self.aliases, &self.muscles, atlas) {
            let curve = Curve::new(&muscle.name, Control::Shape, vec![0.0; self.activations.frames]);
            self.activations.curves.push(Curve { source: muscle.source.clone(), ..curve });
            self.muscles.push(muscle);
        }
    }

    /// Edits count frames from the take's start, however little of it was solved.
    pub(super) fn edit(&mut self, edits: &Edits, has_controls: bool, atlas: &Atlas) -> Result<()> {
        if edits.tables_for(&self.aliases).next().is_none() {
            return Ok(());
        }
        self.add_edited(edits, atlas);
        let ((clock, frames), first, held) = (self.whole(), self.activations.clock.first, self.activations.frames);
        let padded = |curve: &Curve| {
            let values = (0..frames).map(|frame| curve.values[frame.saturating_sub(first).min(held - 1)]).collect();
            Curve::new(&curve.name, curve.control, values)
        };
        let mut whole: Vec<Curve> = self.activations.curves.iter().map(padded).collect();
        edits.apply((&self.aliases, &self.muscles), &mut whole, Ruler::whole(clock, frames), has_controls, atlas)?;
        for (curve, edited) in self.activations.curves.iter_mut().zip(whole) {
            curve.values.copy_from_slice(&edited.values[first..][..held]);
        }
        Ok(())
    }

    /// Where the frames of a cut, or of all of it, lie among its own.
    pub(super) fn timing(&self, cut: Option<&Cut>, rate: Option<Rate>, start: Option<usize>) -> Result<Timing, Fault> {
        let Curves { clock, frames, .. } = self.activations;
        let rate = rate.unwrap_or(clock.rate);
        let mut timing = Timing::whole(clock, frames, rate);
        timing.clock.first = start.unwrap_or(timing.clock.first);
        if let Some(cut) = cut {
            timing = cut.timing(self.whole(), rate, start).map_err(Fault::Take)?;
            timing.from -= clock.first as f64;
            let slack = 0.5 * timing.step.max(1.0);
            if timing.from < -slack || timing.place(timing.frames - 1) > (frames - 1) as f64 + slack {
                let (wanted, last) = (cut.frames(self.whole().1), clock.first + frames - 1);
                let cause = format!(
                    "frames {}..{} are wanted, and it holds {}..{last}",
                    wanted.start,
                    wanted.end - 1,
                    clock.first
                );
                return Err(Fault::Take(
                    Error::new(cause).at(&self.name).remedy("solve it with the same selects and handles"),
                ));
            }
        }
        if timing.frames > MOST_FRAMES.max(frames) {
            let cause = format!("that rate makes {} frames, and the most is {MOST_FRAMES}", timing.frames);
            return Err(Fault::Setup(Error::new(cause).remedy("give --fps a lower rate")));
        }
        Ok(timing)
    }

    pub(super) fn retime(&mut self, timing: Timing) {
        let Curves { clock, frames, .. } = self.activations;
        let timed = |curves: &mut Vec<_>| resample(Curves { clock, frames, curves: std::mem::take(curves) }, timing);
        self.head = timed(&mut self.head).curves;
        self.others = timed(&mut self.others).curves;
        self.activations = timed(&mut self.activations.curves);
    }

    fn of_result(solved: Solved) -> Result<Self> {
        let (rows, muscles) = (solved.activations()?, solved.manifest.reading.muscles.clone());
        let curve = |(at, muscle): (usize, &Muscle)| Curve {
            source: muscle.source.clone(),
            ..Curve::new(&muscle.name, Control::Shape, rows.iter().map(|row| row[at]).collect())
        };
        let values = |slip: &[f64; 6]| {
            joint_values(&Pose::new(Vec3d::from_column_slice(&slip[3..]), Vec3d::from_column_slice(&slip[..3])))
        };
        let head: Vec<[f64; 6]> = solved.slips()?.iter().map(values).collect();
        Ok(Self {
            name: solved.manifest.take.clone(),
            aliases: vec![solved.manifest.take.clone()],
            activations: Curves {
                clock: solved.tracking().clock,
                frames: rows.len(),
                curves: muscles.iter().enumerate().map(curve).collect(),
            },
            head: head_curves(|channel| head.iter().map(|values| values[channel]).collect()),
            muscles,
            others: Vec::new(),
            solved: Some(solved),
            warnings: Vec::new(),
        })
    }

    fn of_file(path: &Path, foreign: Foreign, atlas: &Atlas) -> Result<Self> {
        let (mut curves, warnings) = match text::extension(path).as_str() {
            "json" => (json::read(path)?, Vec::new()),
            "fbx" => (fbx::read_curves(path, foreign.rate)?, Vec::new()),
            "csv" | "tsv" | "txt" => recording::read(path, foreign.rate).map(|read| (read.curves, read.warnings))?,
            _ => {
                return Err(Error::new("curves cannot be read from this kind of file")
                    .remedy("give a solved take, or curves as .csv, .json or .fbx"));
            }
        };
        set_aside_metahumans_own(&mut curves);
        let head = take_head(&mut curves);
        for curve in curves.curves.iter_mut().filter(|curve| curve.control == Control::Shape) {
            curve.control =
                joint_channel(&curve.name).map_or(curve.control, |(joint, channel)| joint_control(joint, channel).1);
        }
        let others = curves.curves.extract_if(.., |curve| curve.control != Control::Shape).collect();
        if curves.curves.is_empty() {
            return Err(
                Error::new("it has no curve of a muscle or a shape").remedy("give a column of numbers for each")
            );
        }
        let mut muscles = name_muscles(&curves.curves.iter().map(|curve| &curve.name).collect::<Vec<_>>(), atlas);
        for (muscle, curve) in muscles.iter_mut().zip(&mut curves.curves) {
            if foreign.percent && !live_link::TURNS.iter().any(|turn| turn.eq_ignore_ascii_case(&curve.name)) {
                curve.values.iter_mut().for_each(|value| *value /= 100.0);
            }
            if let Some(value) = curve.values.iter().find(|value| value.abs() > MOST_WEIGHT && muscle.anatomy.is_some())
            {
                return Err(Error::new(format!("`{}` reaches {value}, and activations run from 0 to 1", curve.name))
                    .remedy("if the file's run to 100, add --percent"));
            }
            muscle.source.clone_from(&curve.source);
            curve.name.clone_from(&muscle.name);
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            aliases: vec![name.clone()],
            name,
            muscles,
            activations: curves,
            head,
            others,
            solved: None,
            warnings,
        })
    }
}

/// MetaHuman Animator's `HeadYaw` and its kin have Live Link's names, but are degrees about its own head bone's axes.
/// They and its switches are attributes of a MetaHuman, and no shapes.
fn set_aside_metahumans_own(curves: &mut Curves) {
    let name = |curve: &Curve| text::plain(text::unqualified(&curve.name));
    if curves.curves.iter().any(|curve| metahuman::is_curve(&curve.name)) {
        let starts = [
            "headyaw",
            "headpitch",
            "headroll",
            "headtranslation",
            "headcontrolswitch",
            "mhfdsversion",
            "disablefaceoverride",
        ];
        let own = curves.curves.iter_mut().filter(|curve| starts.iter().any(|start| name(curve).starts_with(start)));
        own.for_each(|curve| curve.control = Control::Attribute);
    }
}

/// Removes the head's curves, ours or Live Link's, and gives them as ours.
fn take_head(curves: &mut Curves) -> Vec<Curve> {
    let mut found: [Option<Vec<f64>>; 6] = Default::default();
    curves.curves.retain(|curve| {
        let own =
            joint_channel(&curve.name).filter(|(joint, _)| *joint == HEAD_JOINT).map(|(_, channel)| (channel, 1.0));
        let turn = live_link::head_channel(&curve.name).filter(|_| curve.control == Control::Shape);
        let Some((channel, scale)) = own.or(turn) else { return true };
        found[channel] = Some(curve.values.iter().map(|value| value * scale).collect());
        false
    });
    if found.iter().all(Option::is_none) {
        return Vec::new();
    }
    head_curves(|channel| found[channel].clone().unwrap_or(vec![0.0; curves.frames]))
}
