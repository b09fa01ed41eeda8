//! VRM Animation 1.0: expressions, a gaze and a head, for any avatar.

use mimetic_core::{Curves, Expression, Result};
use nalgebra::UnitQuaternion;
use serde_json::{Value, json};

use super::Document;
use super::document::FLOAT;
use super::track::Tracks;
use crate::Export;

/// The bones that the format requires, and the neck: each with its parent and its place on that in a T-pose, in metres.
const SPINE: [(&str, &str, [f64; 3]); 4] = [
    ("hips", "", [0.0, 0.95, 0.0]),
    ("spine", "hips", [0.0, 0.1, 0.0]),
    ("neck", "spine", [0.0, 0.4, 0.0]),
    ("head", "neck", [0.0, 0.1, 0.0]),
];
const LEFT_LIMBS: [(&str, &str, [f64; 3]); 6] = [
    ("UpperLeg", "hips", [0.09, -0.05, 0.0]),
    ("LowerLeg", "UpperLeg", [0.0, -0.42, 0.0]),
    ("Foot", "LowerLeg", [0.0, -0.4, 0.0]),
    ("UpperArm", "spine", [0.18, 0.35, 0.0]),
    ("LowerArm", "UpperArm", [0.28, 0.0, 0.0]),
    ("Hand", "LowerArm", [0.25, 0.0, 0.0]),
];

/// Turns are in the face's axes: left, up and forward. A list that is empty is left out.
pub struct AvatarMotion {
    pub expressions: Curves,
    /// Degrees to the left, and up.
    pub gaze: Vec<[f64; 2]>,
    pub neck: Vec<UnitQuaternion<f64>>,
    pub head: Vec<UnitQuaternion<f64>>,
}

fn bones() -> Vec<(String, String, [f64; 3])> {
    let mut bones = Vec::from(SPINE.map(|(name, parent, at)| (name.to_owned(), parent.to_owned(), at)));
    for (side, sign) in [("left", 1.0), ("right", -1.0)] {
        let sided =
            |name: &str| if name.starts_with(char::is_uppercase) { format!("{side}{name}") } else { name.to_owned() };
        bones.extend(LEFT_LIMBS.map(|(name, parent, [x, y, z])| (sided(name), sided(parent), [sign * x, y, z])));
    }
    bones
}

impl Document {
    pub fn of_avatar_motion(motion: &AvatarMotion, export: Export) -> Result<Self> {
        let (mut document, bones, clock) = (Self::empty(), bones(), motion.expressions.clock);
        let mut vrm = json!({"specVersion": "1.0"});
        for (name, _, at) in &bones {
            let mut node = json!({"name": name, "translation": at});
            let children: Vec<usize> = (0..bones.len()).filter(|&child| bones[child].1 == *name).collect();
            if !children.is_empty() {
                node["children"] = children.into();
            }
            vrm["humanoid"]["humanBones"][name] = json!({"node": document.push("nodes", node)});
        }
        let (mut tracks, mut tops) = (Tracks::new(clock), vec![0]);
        for curve in &motion.expressions.curves {
            let node = document.push("nodes", json!({"name": curve.name}));
            let is_preset = Expression::PRESETS.iter().any(|[preset, _]| *preset == curve.name);
            vrm["expressions"][if is_preset { "preset" } else { "custom" }][&curve.name] = json!({"node": node});
            let frames = export.straight_keys(&[&curve.values]);
            let places: Vec<[f32; 3]> =
                frames.iter().map(|&at| [curve.values[at].clamp(0.0, 1.0) as f32, 0.0, 0.0]).collect();
            let output = document.add(&places, FLOAT, "VEC3")?;
            tracks.add(&mut document, (node, "translation"), &frames, output)?;
            tops.push(node);
        }
        let looks: Vec<_> = motion
            .gaze
            .iter()
            .map(|[left, up]| UnitQuaternion::from_euler_angles(-up.to_radians(), left.to_radians(), 0.0))
            .collect();
        let look = document.push("nodes", json!({"name": "lookAt"}));
        vrm["lookAt"] = json!({"node": look});
        tops.push(look);
        for (node, turns) in
            [(2, &motion.neck), (3, &motion.head), (look, &looks)].into_iter().filter(|(_, turns)| !turns.is_empty())
        {
            let degrees = [0, 1, 2]
                .map(|axis| turns.iter().map(|turn| turn.scaled_axis()[axis].to_degrees()).collect::<Vec<_>>());
            let frames = export.straight_keys(&degrees);
            let values: Vec<[f32; 4]> = frames.iter().map(|&frame| turns[frame].coords.cast().into()).collect();
            let output = document.add(&values, FLOAT, "VEC4")?;
            tracks.add(&mut document, (node, "rotation"), &frames, output)?;
        }
        document.push("scenes", json!({"nodes": tops}));
        document.json["extensionsUsed"] = json!(["VRMC_vrm_animation"]);
        document.json["extensions"] = Value::from_iter([("VRMC_vrm_animation", vrm)]);
        tracks.finish(&mut document, export);
        Ok(document)
    }
}
