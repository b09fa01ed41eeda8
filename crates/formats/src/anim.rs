//! Maya's `.anim`, as its animImportExport plug-in reads it.

use std::io::{Result, Write};

use mimetic_core::text::unqualified;
use mimetic_core::{Control, Curve, Curves, JOINT_CHANNELS};

use crate::keys::keys;
use crate::{Export, quoted, rounded};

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
            for frame in keys(&[&curve.values], export.tolerance) {
                writeln!(out, "    {} {} linear linear 1 1 0;", time(frame), rounded(curve.values[frame] / unit))?;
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
        write(&mut out, &Curves { clock, frames: 2, curves }, Export { name: "a\nb", tolerance: None, origin: &[] })
            .unwrap();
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
