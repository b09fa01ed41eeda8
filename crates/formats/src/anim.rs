//! Maya's `.anim`, as its animImportExport plug-in reads it.

use std::io::{Result, Write};

use mimetic_core::text::unqualified;
use mimetic_core::{Channels, Control, Curve, Curves, JOINT_CHANNELS, joint_channel, joint_control};

use crate::{Export, fine, quoted, rounded};

const TIME_UNITS: [(f64, &str); 7] =
    [(15.0, "game"), (24.0, "film"), (25.0, "pal"), (30.0, "ntsc"), (48.0, "show"), (50.0, "palf"), (60.0, "ntscf")];
const MILLIMETRES_PER_UNIT: f64 = 10.0;

/// Spelled as Maya spells a name that it cannot hold when it imports an FBX.
fn maya_name(name: &str) -> String {
    let plain = |(at, byte): (usize, u8)| {
        byte.is_ascii_alphabetic() || byte == b'_' || (at > 0 && (byte.is_ascii_digit() || byte == b':'))
    };
    name.bytes()
        .enumerate()
        .map(|at| if plain(at) { char::from(at.1).to_string() } else { format!("FBXASC{:03}", at.1) })
        .collect()
}

/// The node and the attribute.
fn plug(curve: &Curve) -> (String, String) {
    let (node, attribute) = match curve.control {
        Control::Shape => {
            let (prefix, target) = curve.name.split_at(curve.name.len() - unqualified(&curve.name).len());
            (prefix.strip_suffix('.').unwrap_or("blendShape1"), target)
        }
        _ => curve.name.rsplit_once('.').unwrap_or(("controls", &curve.name)),
    };
    (maya_name(node), maya_name(attribute))
}

/// The joint that a curve moves from rest, and its channel.
pub fn moved_joint(curve: &Curve) -> Option<(&str, usize)> {
    joint_channel(&curve.name).filter(|_| matches!(curve.control, Control::Rotation | Control::Translation))
}

/// Maya takes a key as the attribute's whole value, so each joint's moves from rest become its channels. One move
/// may reach several of those.
pub fn whole_values(
    curves: Curves,
    rest_of: impl Fn(&str) -> mimetic_core::Result<Channels>,
) -> mimetic_core::Result<Curves> {
    let (moves, mut whole): (Vec<Curve>, Vec<Curve>) =
        curves.curves.into_iter().partition(|curve| moved_joint(curve).is_some());
    let mut seen = std::collections::HashSet::new();
    for (joint, _) in moves.iter().filter_map(moved_joint).filter(|(joint, _)| seen.insert(*joint)) {
        let rest = rest_of(joint)?;
        let given: [Option<&Curve>; 6] =
            std::array::from_fn(|channel| moves.iter().find(|curve| moved_joint(curve) == Some((joint, channel))));
        let mut rows = vec![rest.moved([0.0; 6], rest.rotate)];
        for frame in 0..curves.frames {
            let [x, y, z, ..] = rows[frame];
            rows.push(rest.moved(given.map(|curve| curve.map_or(0.0, |curve| curve.values[frame])), [x, y, z]));
        }
        let changes = |channel: usize| rows.iter().any(|row| (row[channel] - rows[0][channel]).abs() > 1e-4);
        whole.extend((0..6).filter(|&channel| given[channel].is_some() || changes(channel)).map(|channel| {
            let (name, control) = joint_control(joint, channel);
            Curve::new(&name, control, rows[1..].iter().map(|row| row[channel]).collect())
        }));
    }
    Ok(Curves { curves: whole, ..curves })
}

/// A joint's curves are its [`whole_values`].
pub fn write(out: &mut dyn Write, curves: &Curves, export: Export) -> Result<()> {
    let fps = curves.clock.rate.fps();
    // The format names only these rates, so any other is written in seconds.
    let (unit, period) =
        TIME_UNITS.iter().find(|(rate, _)| *rate == fps).map_or(("sec", 1.0 / fps), |(_, name)| (name, 1.0));
    let time = |frame: usize| ((curves.clock.first + frame) as f64 * period * 1e9).round() / 1e9;
    writeln!(out, "animVersion 1.1;\nmayaVersion 2020;\ntimeUnit {unit};\nlinearUnit cm;\nangularUnit deg;")?;
    writeln!(out, "startTime {};\nendTime {};", time(0), time(curves.frames - 1))?;
    writeln!(
        out,
        "// {} starts at {}, at {} frames a second",
        quoted(export.name),
        curves.clock.start,
        curves.clock.rate
    )?;
    writeln!(out, "// origin: {}", export.origin_json())?;
    let mut nodes: Vec<(String, Vec<(String, &Curve)>)> = Vec::new();
    for (curve, (node, attribute)) in curves.curves.iter().map(|curve| (curve, plug(curve))) {
        match nodes.iter_mut().find(|(other, _)| *other == node) {
            Some((_, attributes)) => attributes.push((attribute, curve)),
            None => nodes.push((node, vec![(attribute, curve)])),
        }
    }
    for (node, attributes) in &nodes {
        for (index, (attribute, curve)) in attributes.iter().enumerate() {
            let (parent, output) = match JOINT_CHANNELS.iter().position(|channel| channel == attribute) {
                Some(0..3) => ("rotate.", "angular"),
                Some(_) => ("translate.", "linear"),
                None => ("", "unitless"),
            };
            let unit = if curve.control == Control::Translation { MILLIMETRES_PER_UNIT } else { 1.0 };
            writeln!(out, "// {}\nanim {parent}{attribute} {attribute} {node} 0 0 {index};", quoted(&curve.name))?;
            writeln!(out, "animData {{\n  input time;\n  output {output};\n  weighted 0;")?;
            writeln!(out, "  preInfinity constant;\n  postInfinity constant;\n  keys {{")?;
            let (frames, slopes) = export.keys(&curve.values);
            for (key, frame) in frames.into_iter().enumerate() {
                // A tangent's angle is that of its slope in the file's own units.
                let angle = |slope: f64| fine((slope / unit / period).atan().to_degrees());
                let tangents = slopes.as_ref().map_or("linear linear 1 1 0".to_owned(), |slopes| {
                    format!("fixed fixed 0 1 0 {} 1 {} 1", angle(slopes[key][0]), angle(slopes[key][1]))
                });
                writeln!(out, "    {} {} {tangents};", time(frame), rounded(curve.values[frame] / unit))?;
            }
            writeln!(out, "  }}\n}}")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use mimetic_core::Clock;

    use super::*;

    #[test]
    fn each_kind_of_curve_finds_its_plug_and_unit() {
        let curves =
            [("a b;", Control::Shape), ("face.jawOpen", Control::Shape), ("jaw.translateY", Control::Translation)];
        let curves = curves.map(|(name, control)| Curve::new(name, control, vec![0.0, 5.0])).to_vec();
        let (mut out, clock) = (Vec::new(), Clock::new("29.97".parse().unwrap(), Default::default()));
        write(&mut out, &Curves { clock, frames: 2, curves }, Export { name: "a\nb", ..Export::default() }).unwrap();
        let text = String::from_utf8(out).unwrap();
        for line in [
            "timeUnit sec;",
            "anim aFBXASC032bFBXASC059 aFBXASC032bFBXASC059 blendShape1 0 0 0;",
            "anim jawOpen jawOpen face 0 0 0;",
            "anim translate.translateY translateY jaw 0 0 0;",
            "    0.033366667 0.5 linear linear 1 1 0;",
        ] {
            assert!(text.lines().any(|other| other == line), "no `{line}` in {text}");
        }
    }
}
