//! The CSV that the Live Link Face app records, and Unreal imports.

use std::io::{Result, Write};

use mimetic_core::text::unqualified;
use mimetic_core::{Control, Curves, HEAD_JOINT, joint_control};

/// ARKit's shapes, in the app's order.
pub const SHAPES: [&str; 52] = [
    "eyeBlinkLeft",
    "eyeLookDownLeft",
    "eyeLookInLeft",
    "eyeLookOutLeft",
    "eyeLookUpLeft",
    "eyeSquintLeft",
    "eyeWideLeft",
    "eyeBlinkRight",
    "eyeLookDownRight",
    "eyeLookInRight",
    "eyeLookOutRight",
    "eyeLookUpRight",
    "eyeSquintRight",
    "eyeWideRight",
    "jawForward",
    "jawRight",
    "jawLeft",
    "jawOpen",
    "mouthClose",
    "mouthFunnel",
    "mouthPucker",
    "mouthRight",
    "mouthLeft",
    "mouthSmileLeft",
    "mouthSmileRight",
    "mouthFrownLeft",
    "mouthFrownRight",
    "mouthDimpleLeft",
    "mouthDimpleRight",
    "mouthStretchLeft",
    "mouthStretchRight",
    "mouthRollLower",
    "mouthRollUpper",
    "mouthShrugLower",
    "mouthShrugUpper",
    "mouthPressLeft",
    "mouthPressRight",
    "mouthLowerDownLeft",
    "mouthLowerDownRight",
    "mouthUpperUpLeft",
    "mouthUpperUpRight",
    "browDownLeft",
    "browDownRight",
    "browInnerUp",
    "browOuterUpLeft",
    "browOuterUpRight",
    "cheekPuff",
    "cheekSquintLeft",
    "cheekSquintRight",
    "noseSneerLeft",
    "noseSneerRight",
    "tongueOut",
];
/// In radians, after the shapes.
pub const TURNS: [&str; 9] = [
    "HeadYaw",
    "HeadPitch",
    "HeadRoll",
    "LeftEyeYaw",
    "LeftEyePitch",
    "LeftEyeRoll",
    "RightEyeYaw",
    "RightEyePitch",
    "RightEyeRoll",
];
pub(crate) const COUNT_COLUMN: &str = "BlendShapeCount";

/// How far an eye turns when a gaze shape is at 1: 35°.
pub(crate) const FULL_GAZE: f64 = 0.611;

/// The joint channels behind the first three [`TURNS`], each of which runs the other way.
const HEAD_CHANNELS: [usize; 3] = [1, 0, 2];

/// The head joint's channel that a column stands for, and the degrees in one of its units.
pub fn head_channel(column: &str) -> Option<(usize, f64)> {
    let turn = TURNS.iter().position(|turn| turn.eq_ignore_ascii_case(unqualified(column)))?;
    Some((*HEAD_CHANNELS.get(turn)?, -(1f64.to_degrees())))
}

/// `curves` go by the names in [`SHAPES`]. Turns that they lack follow from the gaze and the head's pose.
pub(crate) fn columns(curves: &Curves) -> Vec<Vec<f64>> {
    let zeros = vec![0.0; curves.frames];
    let find = |name: &str| {
        let mut own = curves.curves.iter().filter(|curve| curve.control != Control::Attribute);
        own.find(|curve| curve.name.eq_ignore_ascii_case(name)).map(|curve| &curve.values)
    };
    let curve = |name: &str| find(name).unwrap_or(&zeros);
    let gaze =
        |towards: &str, away: &str| curve(towards).iter().zip(curve(away)).map(|(a, b)| FULL_GAZE * (a - b)).collect();
    let head = |turn: usize| {
        curve(&joint_control(HEAD_JOINT, HEAD_CHANNELS[turn]).0).iter().map(|degrees| -degrees.to_radians()).collect()
    };
    // The app takes its turns from the opposite eye's yaw shapes, as in a mirror.
    let derived: [Vec<f64>; 9] = [
        head(0),
        head(1),
        head(2),
        gaze("eyeLookOutRight", "eyeLookInRight"),
        gaze("eyeLookDownRight", "eyeLookUpRight"),
        zeros.clone(),
        gaze("eyeLookInLeft", "eyeLookOutLeft"),
        gaze("eyeLookDownLeft", "eyeLookUpLeft"),
        zeros.clone(),
    ];
    let turns = TURNS.iter().zip(&derived).map(|(name, derived)| find(name).unwrap_or(derived));
    SHAPES.iter().map(|name| curve(name)).chain(turns).cloned().collect()
}

pub fn write(out: &mut dyn Write, curves: &Curves) -> Result<()> {
    let columns = columns(curves);

    write!(out, "Timecode,{COUNT_COLUMN}")?;
    SHAPES.iter().chain(&TURNS).try_for_each(|name| write!(out, ",{}{}", name[..1].to_uppercase(), &name[1..]))?;
    let (rate, [hours, minutes, seconds, frames]) = (curves.clock.rate, curves.clock.start.fields().map(f64::from));
    let start = hours * 3600.0 + minutes * 60.0 + seconds + frames / rate.nominal() as f64;
    let thousandths =
        |frame: usize, base: i64| ((start + frame as f64 / rate.fps()) * (1000 * base) as f64).round() as i64;
    // Unreal counts to 60 only if some row is past frame 30, which in a short clip none may be.
    let base = if (0..curves.frames).any(|frame| thousandths(frame, 60) % 60_000 > 30_000) { 60 } else { 30 };
    for frame in 0..curves.frames {
        let thousandths = thousandths(frame, base);
        let (label, seconds) = (thousandths / 1000 % base, thousandths / 1000 / base);
        write!(
            out,
            "\n{:02}:{:02}:{:02}:{label:02}.{:03},{}",
            // Unreal would put hour 0 a day before hour 23.
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            thousandths % 1000,
            columns.len()
        )?;
        columns.iter().try_for_each(|values| write!(out, ",{:.10}", crate::rounded(values[frame])))?;
    }
    writeln!(out)
}
