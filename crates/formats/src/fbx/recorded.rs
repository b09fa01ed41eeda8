//! The curves in an animated FBX.

use std::path::Path;

use mimetic_core::text::unqualified;
use mimetic_core::{Clock, Control, Curve, Curves, Error, Rate, Result, Timecode};

use super::read::load;
use super::{START_TIMECODE, TIMECODE_CURVES};
use crate::recording::checked_length;

/// Its blendshapes' weights, or failing those its nodes' animated user properties, at the file's rate.
pub fn read_curves(path: &Path, rate: Option<Rate>) -> Result<Curves> {
    let file = load(path)?;
    let rate = rate.map_or_else(|| Rate::from_fps(file.settings.frames_per_second), Ok)?;
    let (animation, fps) = (&file.anim, rate.fps());
    let first = (animation.time_begin * fps).round();
    let frames = checked_length((animation.time_end * fps).round() - first)?;
    let mut curves: Vec<Curve> = Vec::new();
    let mut add = |name: &str, value: &dyn Fn(f64) -> f64| {
        if curves.iter().all(|curve| unqualified(&curve.name) != unqualified(name)) {
            let values = (0..frames).map(|frame| value((first + frame as f64) / fps)).collect();
            curves.push(Curve::new(name, Control::Shape, values));
        }
    };
    let animated: Vec<&ufbx::AnimProp> = animation.layers.iter().flat_map(|layer| layer.anim_props.iter()).collect();
    if animated.iter().any(|property| property.element.type_ == ufbx::ElementType::BlendChannel) {
        for channel in &file.blend_channels {
            add(&channel.element.name, &|time| channel.evaluate_blend_weight(animation, time));
        }
    } else {
        for ufbx::AnimProp { element, prop_name, .. } in animated {
            let own = element
                .props
                .find_prop(prop_name)
                .is_some_and(|found| found.flags.has_any(ufbx::PropFlags::USER_DEFINED));
            if own && !TIMECODE_CURVES.contains(&&**prop_name) {
                add(prop_name, &|time| ufbx::evaluate_prop(animation, element, prop_name, time).value_vec4.x);
            }
        }
    }
    if curves.is_empty() || curves.iter().flat_map(|curve| &curve.values).any(|value| !value.is_finite()) {
        return Err(Error::new("it has no animated blendshapes or user properties")
            .remedy("export it with its animation baked"));
    }
    let stated =
        file.nodes.iter().find_map(|node| node.element.props.find_prop(START_TIMECODE)?.value_str.parse().ok());
    let start = stated.unwrap_or_else(|| Timecode::default().plus(first as i64, rate));
    Ok(Curves { clock: Clock { rate, start }, frames, curves })
}
