//! Curves for the Blender and Maya scripts, with what those need to know of the character.

use std::path::Path;

use mimetic_core::{Curve, Result, text};
use mimetic_formats::{anim, json};

use super::Writer;
use crate::deliver::{Delivery, Style};

pub struct Json;

/// Those of the driven rig that have no curve of their own, though their shapes do.
fn in_betweens(delivery: &Delivery, curves: &[Curve]) -> Result<Vec<json::Sculpt>> {
    let has_rig = delivery.exporter.character.is_some() || delivery.performance.solved.is_some();
    let options = &delivery.exporter.options;
    if !(options.correctives || (has_rig && !options.names.are_foreign())) {
        return Ok(Vec::new());
    }
    let (puppet, _) = delivery.puppet()?;
    let name = |shape: usize| puppet.scene.mesh.shapes[shape].name.clone();
    let has_curve = |name: &str| curves.iter().any(|curve| curve.source == name);
    let sculpts = puppet.in_betweens.iter().map(|between| json::Sculpt {
        source: name(between.shape),
        of: name(between.of),
        at: between.at,
    });
    Ok(sculpts.filter(|sculpt| has_curve(&sculpt.of) && !has_curve(&sculpt.source)).collect())
}

fn target<'a>(delivery: &Delivery<'a>, curves: &[Curve]) -> json::Target<'a> {
    let Some(character) = &delivery.exporter.character else { return json::Target::default() };
    let (puppet, format) = (&character.puppet, if text::extension(&character.path) == "fbx" { "fbx" } else { "gltf" });
    let moves_joints =
        curves.iter().filter_map(anim::moved_joint).any(|(joint, _)| puppet.scene.joint(joint).is_some());
    json::Target {
        held: curves.iter().filter(|curve| puppet.holds(curve)).map(|curve| curve.source.clone()).collect(),
        skeleton: moves_joints.then_some((format, &puppet.scene.joints)),
        ..json::Target::default()
    }
}

impl Writer for Json {
    fn ending(&self) -> &'static str {
        ".json"
    }

    fn write(&self, delivery: &Delivery, path: &Path, notes: &mut Vec<String>) -> Result<()> {
        let curves = delivery.curves(Style { is_for_a_scene: true, ..Style::plain(self.ending()) }, notes)?;
        let target = json::Target { in_betweens: in_betweens(delivery, &curves)?, ..target(delivery, &curves) };
        delivery.gate.write(path, |out| json::write(out, &delivery.timed(curves), target, delivery.export()))
    }
}
