//! The curves in an animated FBX.

use std::path::Path;

use mimetic_core::text::unqualified;
use mimetic_core::{Clock, Control, Curve, Curves, Error, Rate, Result, Timecode};

use super::read::load;
use super::{FOLLOWS, SHARE, START_TIMECODE, TIMECODE_CURVES};
use crate::recording::checked_length;

/// Its blendshapes' weights, or failing those its nodes' animated user properties, at the file's rate.
pub fn read_curves(path: &Path, rate: Option<Rate>) -> Result<Curves> {
    let file = load(path)?;
    let rate = rate.map_or_else(|| Rate::from_fps(file.settings.frames_per_second), Ok)?;
    let (animation, fps) = (&file.anim, rate.fps());
    let first = (animation.time_begin * fps).round();
    let frames = checked_length((animation.time_end * fps).round() - first)?;
    let times: Vec<f64> = (0..frames).map(|frame| (first + frame as f64) / fps).collect();
    let curves = Some(weights(&file, &times)).filter(|curves| !curves.is_empty());
    let curves = curves.unwrap_or_else(|| user_properties(&file, &times));
    if curves.is_empty() || curves.iter().flat_map(|curve| &curve.values).any(|value| !value.is_finite()) {
        return Err(Error::new("it has no animated blendshapes or user properties")
            .remedy("export it with its animation baked"));
    }
    let stated =
        file.nodes.iter().find_map(|node| node.element.props.find_prop(START_TIMECODE)?.value_str.parse().ok());
    let start = stated.unwrap_or_else(|| Timecode::default().plus(first as i64, rate));
    Ok(Curves { clock: Clock::new(rate, start), frames, curves })
}

/// One curve for each name, since several meshes may have the same shape.
fn weights(file: &ufbx::Scene, times: &[f64]) -> Vec<Curve> {
    // Before version 7, a weight is connected to an animated property of its mesh.
    let moves = |channel: &ufbx::Ref<ufbx::BlendChannel>| {
        let weight = channel.element.props.find_prop("DeformPercent");
        weight.is_some_and(|weight| weight.flags.has_any(ufbx::PropFlags::ANIMATED | ufbx::PropFlags::CONNECTED))
    };
    let mut curves: Vec<Curve> = Vec::new();
    if !file.blend_channels.iter().any(moves) {
        return curves;
    }
    for channels in file.blend_deformers.iter().map(|deformer| &deformer.channels) {
        for channel in channels.iter().filter(|channel| channel.element.props.find_prop(FOLLOWS).is_none()) {
            let name = &*channel.element.name;
            if curves.iter().any(|curve| unqualified(&curve.name) == unqualified(name)) {
                continue;
            }
            let mut terms = vec![(channel, 1.0)];
            terms.extend(channels.iter().filter_map(|other| {
                let (follows, share) = (other.element.props.find_prop(FOLLOWS)?, other.element.props.find_prop(SHARE)?);
                (*follows.value_str == *name).then_some((other, share.value_vec4.x))
            }));
            let value = |&time: &f64| {
                terms.iter().map(|(channel, share)| share * channel.evaluate_blend_weight(&file.anim, time)).sum()
            };
            curves.push(Curve::new(name, Control::Shape, times.iter().map(value).collect()));
        }
    }
    curves
}

/// In the file's order.
fn user_properties(file: &ufbx::Scene, times: &[f64]) -> Vec<Curve> {
    let mut animated: Vec<&ufbx::AnimProp> =
        file.anim.layers.iter().flat_map(|layer| layer.anim_props.iter()).collect();
    animated.sort_by_key(|property| property.anim_value.element.typed_id);
    let mut curves: Vec<Curve> = Vec::new();
    for ufbx::AnimProp { element, prop_name, .. } in animated {
        let (name, property) = (&**prop_name, element.props.find_prop(prop_name));
        let is_own = property.is_some_and(|property| property.flags.has_any(ufbx::PropFlags::USER_DEFINED));
        if is_own && !TIMECODE_CURVES.contains(&name) && curves.iter().all(|curve| curve.name != name) {
            let value = |&time: &f64| ufbx::evaluate_prop(&file.anim, element, name, time).value_vec4.x;
            curves.push(Curve::new(name, Control::Shape, times.iter().map(value).collect()));
        }
    }
    curves
}
