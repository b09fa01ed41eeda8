//! Curves as JSON, which the scripts in integrations/ read. docs/export.md gives the layout.

use std::io::Write;
use std::path::Path;

use mimetic_core::{Clock, Control, Curve, Curves, Error, Joint, Rate, Result, Timecode, text, through};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::recording::{MOST_BRIDGED, checked_length};
use crate::spline::between;
use crate::{Export, fine, rounded};

const FORMAT: &str = "mimetic-curves";
/// Only a file with slopes has this version, so that a reader of straight lines refuses it and no other.
const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct File {
    format: String,
    version: u32,
    name: String,
    rate: Rate,
    fps: f64,
    start_timecode: Timecode,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start_frame: Option<u32>,
    frames: usize,
    #[serde(default)]
    origin: serde_json::Value,
    curves: Vec<Keyed>,
    #[serde(default)]
    in_betweens: Vec<Sculpt>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    held: Vec<String>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    skeleton: Option<serde_json::Value>,
}

#[derive(Serialize, Deserialize)]
struct Keyed {
    name: String,
    source: String,
    kind: Control,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    keys: Option<Vec<usize>>,
    values: Vec<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    slopes: Option<Vec<[f64; 2]>>,
}

/// An in-between, by the rig file's names.
#[derive(Serialize, Deserialize)]
pub struct Sculpt {
    pub source: String,
    pub of: String,
    pub at: f64,
}

/// What a script must know of the rig that the curves are for.
#[derive(Default)]
pub struct Target<'a> {
    pub in_betweens: Vec<Sculpt>,
    /// The shapes whose curves only keep their weights at rest.
    pub held: Vec<String>,
    /// The format of its file, and its joints, if any of them move.
    pub skeleton: Option<(&'a str, &'a [Joint])>,
}

fn skeleton((format, joints): (&str, &[Joint])) -> serde_json::Value {
    let joint = |Joint { name, parent, rest, .. }: &Joint| {
        let (position, turn): ([f64; 3], _) = (rest.translation.into(), rest.rotation);
        let axes = [turn.w, turn.i, turn.j, turn.k];
        json!({"name": name, "parent": parent, "position": position.map(rounded), "axes": axes})
    };
    json!({"format": format, "joints": joints.iter().map(joint).collect::<Vec<_>>()})
}

pub fn write(out: &mut dyn Write, curves: &Curves, target: Target, export: Export) -> std::io::Result<()> {
    let keyed = |curve: &Curve| {
        let (keys, slopes) = export.keys(&curve.values);
        Keyed {
            name: curve.name.clone(),
            source: curve.source.clone(),
            kind: curve.control,
            values: keys.iter().map(|&frame| rounded(curve.values[frame])).collect(),
            keys: export.tolerance.map(|_| keys),
            slopes: slopes.map(|slopes| slopes.into_iter().map(|pair| pair.map(fine)).collect()),
        }
    };
    let file = File {
        format: FORMAT.to_owned(),
        version: if export.tolerance.is_some() && export.is_spline { VERSION } else { 1 },
        name: export.name.to_owned(),
        rate: curves.clock.rate,
        fps: curves.clock.rate.fps(),
        start_timecode: curves.clock.start,
        start_frame: Some(curves.clock.first as u32).filter(|first| *first > 0),
        frames: curves.frames,
        origin: export.origin_json(),
        curves: curves.curves.iter().map(keyed).collect(),
        in_betweens: target.in_betweens,
        held: target.held,
        skeleton: target.skeleton.map(skeleton),
    };
    serde_json::to_writer(&mut *out, &file)?;
    writeln!(out)
}

pub fn read(path: &Path) -> Result<Curves> {
    let foreign = |why: &dyn std::fmt::Display| {
        Error::new(format!("these are not Mimetic's curves: {why}"))
            .remedy("give JSON that `mimetic export` wrote, or CSV")
    };
    let value: serde_json::Value = serde_json::from_str(&text::read(path)?).map_err(|error| foreign(&error))?;
    if value["format"] == FORMAT && value["version"].as_u64() > Some(VERSION.into()) {
        return Err(Error::new(format!("its version is {}, and this Mimetic reads up to {VERSION}", value["version"]))
            .remedy("upgrade Mimetic"));
    }
    let file: File = serde_json::from_value(value).map_err(|error| foreign(&error))?;
    let frames = checked_length(file.frames as f64 - 1.0)?;
    let keyed = |curve: &Keyed| curve.keys.as_ref().and_then(|keys| keys.last().copied()).unwrap_or(curve.values.len());
    if let Some(last) = file.curves.iter().map(keyed).max().filter(|last| frames > last.saturating_add(MOST_BRIDGED)) {
        return Err(Error::new(format!("it says that it has {frames} frames, but its curves end at {last}"))
            .remedy("correct `frames`"));
    }
    let curve = |Keyed { name, source, kind, keys, values, slopes }: Keyed| {
        let keys = keys.unwrap_or_else(|| (0..frames).collect());
        let is_sloped = slopes.as_ref().is_none_or(|slopes| slopes.len() == values.len());
        if values.is_empty() || !is_sloped || keys.len() != values.len() || !keys.is_sorted_by(|a, b| a < b) {
            return Err(foreign(&format!("`{name}` has not one value for each frame or key")));
        }
        let points: Vec<[f64; 2]> = keys.into_iter().zip(values).map(|(frame, value)| [frame as f64, value]).collect();
        let value = |frame: f64| match (&slopes, points.partition_point(|point| point[0] <= frame)) {
            (Some(slopes), next) if (1..points.len()).contains(&next) => {
                let ([first, from], [last, to]) = (points[next - 1], points[next]);
                between(
                    [from, to],
                    [slopes[next - 1][1], slopes[next][0]],
                    last - first,
                    (frame - first) / (last - first),
                )
            }
            _ => through(&points, frame),
        };
        Ok(Curve { name, source, control: kind, values: (0..frames).map(|frame| value(frame as f64)).collect() })
    };
    let curves = file.curves.into_iter().map(curve).collect::<Result<_>>()?;
    let first = checked_length(file.start_frame.unwrap_or(0).into())? - 1;
    Ok(Curves { clock: Clock { rate: file.rate, start: file.start_timecode, first }, frames, curves })
}
