//! Muscle curves from a result, or from a file that some other program wrote.

use std::path::Path;

use mimetic_core::{
    Control, Curve, Curves, Error, HEAD_JOINT, Pose, Rate, Result, Vec3d, joint_channel, joint_control, joint_values,
    text,
};
use mimetic_formats::{fbx, json, live_link, recording};
use mimetic_rig::{Atlas, Muscle, name_muscles};

use crate::Solved;

/// No overdriven shape goes this far.
const MOST_WEIGHT: f64 = 3.0;

/// What a curve file does not say for itself.
#[derive(Debug, Clone, Copy, Default)]
pub struct Foreign {
    pub rate: Option<Rate>,
    /// Whether weights run to 100.
    pub percent: bool,
}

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
    pub fn open(path: &Path, foreign: Foreign, atlas: &Atlas) -> Result<Self> {
        let mut performance = match path.is_dir() {
            true => Self::of_result(Solved::open(path)?)?,
            false => Self::of_file(path, foreign, atlas).map_err(|error| error.at(path.display()))?,
        };
        let own = performance.activations.clock.rate;
        if foreign.rate.is_some_and(|rate| rate != own) {
            performance
                .warnings
                .push(format!("it states its own rate, {own}, so --source-fps is not used; --fps changes the rate"));
        }
        Ok(performance)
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
        let head = take_head(&mut curves);
        for curve in &mut curves.curves {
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

/// Removes the head's curves, ours or Live Link's, and gives them as ours.
fn take_head(curves: &mut Curves) -> Vec<Curve> {
    let mut found: [Option<Vec<f64>>; 6] = Default::default();
    curves.curves.retain(|curve| {
        let own =
            joint_channel(&curve.name).filter(|(joint, _)| *joint == HEAD_JOINT).map(|(_, channel)| (channel, 1.0));
        let Some((channel, scale)) = own.or(live_link::head_channel(&curve.name)) else { return true };
        found[channel] = Some(curve.values.iter().map(|value| value * scale).collect());
        false
    });
    if found.iter().all(Option::is_none) {
        return Vec::new();
    }
    head_curves(|channel| found[channel].clone().unwrap_or(vec![0.0; curves.frames]))
}
