//! The expressions, the look-at and the bones of a VRM avatar, in version 0.x or 1.0.

use mimetic_core::{Avatar, Expression, Part, Scene};
use serde_json::Value;

use super::Document;
use super::document::list;

/// The most degrees of gaze where a file does not say, and what an eye's bone then turns by.
const USUAL_RANGE: [f64; 2] = [90.0, 10.0];

fn index(value: &Value) -> Option<usize> {
    value.as_u64().map(|number| number as usize)
}

/// A shape that is on several meshes is bound once for each, and counts once.
fn shapes<'a>(binds: &Value, whole: f64, part_of: impl Fn(&Value) -> Option<&'a Part>) -> Vec<(usize, f64)> {
    let bound = |bind: &Value| {
        Some((*part_of(bind)?.shapes.get(index(&bind["index"])?)?, (bind["weight"].as_f64()? / whole).clamp(0.0, 1.0)))
    };
    let mut seen = std::collections::HashSet::new();
    list(binds).iter().filter_map(bound).filter(|&(shape, weight)| weight > 0.0 && seen.insert(shape)).collect()
}

fn range(map: &Value, keys: [&str; 2], by_bones: bool) -> [f64; 2] {
    let [input, output] = keys.map(|key| map[key].as_f64());
    let output = output.unwrap_or(if by_bones { USUAL_RANGE[1] } else { 1.0 });
    [input.unwrap_or(USUAL_RANGE[0]).max(1e-3), output.clamp(0.0, 90.0)]
}

impl Document {
    pub(super) fn avatar(&self, scene: &Scene) -> Option<Avatar> {
        let extensions = &self.json["extensions"];
        let new = extensions.get("VRMC_vrm").map(|vrm| version_1(vrm, scene));
        new.or_else(|| extensions.get("VRM").map(|vrm| version_0(vrm, &self.json["nodes"], scene)))
    }
}

fn with_bones(scene: &Scene, by_bones: bool, bone: impl Fn(&str) -> Option<usize>) -> Avatar {
    let bone = |name: &str| bone(name).filter(|&joint| joint < scene.joints.len());
    let eyes = ["rightEye", "leftEye"].map(|name| bone(name).filter(|_| by_bones));
    Avatar { neck: bone("neck"), head: bone("head"), eyes, ..Avatar::default() }
}

fn version_1(vrm: &Value, scene: &Scene) -> Avatar {
    let part_of =
        |bind: &Value| scene.parts.iter().find(|part| part.node.is_some() && part.node == index(&bind["node"]));
    let expression = |(name, entry): (&String, &Value)| Expression {
        name: name.clone(),
        shapes: shapes(&entry["morphTargetBinds"], 1.0, part_of),
        is_binary: entry["isBinary"] == true,
        overrides: ["overrideBlink", "overrideLookAt", "overrideMouth"]
            .iter()
            .any(|key| entry[key] == "block" || entry[key] == "blend"),
    };
    let sets = ["preset", "custom"].into_iter().filter_map(|set| vrm["expressions"][set].as_object());
    let (look, by_bones) = (&vrm["lookAt"], vrm["lookAt"]["type"] != "expression");
    Avatar {
        expressions: sets.flatten().map(expression).collect(),
        ranges: ["HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp"]
            .map(|way| range(&look[format!("rangeMap{way}")], ["inputMaxValue", "outputScale"], by_bones)),
        ..with_bones(scene, by_bones, |name| index(&vrm["humanoid"]["humanBones"][name]["node"]))
    }
}

fn version_0(vrm: &Value, nodes: &Value, scene: &Scene) -> Avatar {
    let part_of = |bind: &Value| {
        scene.parts.iter().find(|part| part.node.is_some_and(|node| nodes[node]["mesh"] == bind["mesh"]))
    };
    let expression = |group: &Value| {
        let (own, preset) = (group["name"].as_str().unwrap_or_default(), group["presetName"].as_str());
        // 0.x has no preset for surprise, so avatars add it under that name.
        let preset = preset
            .filter(|preset| *preset != "unknown")
            .or(Some(own).filter(|own| own.eq_ignore_ascii_case("surprised")));
        let known =
            Expression::PRESETS.iter().find(|[_, old]| preset.is_some_and(|name| name.eq_ignore_ascii_case(old)));
        Expression {
            name: known.map_or(own, |[new, _]| new).to_owned(),
            shapes: shapes(&group["binds"], 100.0, part_of),
            is_binary: group["isBinary"] == true,
            overrides: false,
        }
    };
    let (look, bones) = (&vrm["firstPerson"], list(&vrm["humanoid"]["humanBones"]));
    let by_bones = look["lookAtTypeName"] != "BlendShape";
    Avatar {
        expressions: list(&vrm["blendShapeMaster"]["blendShapeGroups"]).iter().map(expression).collect(),
        ranges: ["HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp"]
            .map(|way| range(&look[format!("lookAt{way}")], ["xRange", "yRange"], by_bones)),
        faces_back: true,
        ..with_bones(scene, by_bones, |name| index(&bones.iter().find(|bone| bone["bone"] == name)?["node"]))
    }
}
