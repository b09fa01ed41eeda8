//! Maya's curves, which key a joint's whole value and not its change.

use std::path::Path;

use mimetic_core::{Channels, Curve, Curves, Error, HEAD_JOINT, Result};
use mimetic_formats::anim::{self, moved_joint};

use super::Writer;
use crate::deliver::{Delivery, Style};
use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::performance::Performance;

pub struct Anim;

/// A joint's channels at rest. The map knows the animator's scene best.
fn rest_of(exporter: &Exporter, joint: &str) -> Result<Channels> {
    let scene = exporter.character.as_ref().map(|character| &character.puppet.scene);
    let own = scene.and_then(|scene| Some(scene.joints[scene.joint(joint)?].channels));
    exporter.map.as_ref().and_then(|map| map.rest(joint)).or(own).ok_or_else(|| {
        Error::new(format!(".anim keys a joint's whole place, and the rest of `{joint}` is not known"))
            .remedy("add a --character that has it, or give the map a [[rest]] table for it; the Maya script takes .json with neither")
    })
}

/// The head's joint rests where a mesh export puts it. With no rig to say where that is, it can still turn.
fn whole_values(delivery: &Delivery, mut curves: Vec<Curve>) -> Result<Curves> {
    let shifts_head =
        |curve: &Curve| moved_joint(curve).is_some_and(|(joint, channel)| joint == HEAD_JOINT && channel >= 3);
    curves.retain(|curve| !shifts_head(curve) || curve.values.iter().any(|value| *value != 0.0));
    let only_turns = !curves.iter().any(shifts_head);
    anim::whole_values(delivery.timed(curves), |joint| match rest_of(delivery.exporter, joint) {
        Err(_) if joint == HEAD_JOINT && only_turns => Ok(Channels::default()),
        Err(error) if joint == HEAD_JOINT => {
            Ok(Channels { translate: delivery.pivot().map_err(|_| error)?.into(), ..Channels::default() })
        }
        found => found,
    })
}

impl Writer for Anim {
    fn ending(&self) -> &'static str {
        ".anim"
    }

    fn write(&self, delivery: &Delivery, path: &Path, notes: &mut Vec<String>) -> Result<()> {
        let style = Style { is_for_a_scene: true, head_is_on_request: true, ..Style::plain(self.ending()) };
        let curves = whole_values(delivery, delivery.curves(style, notes)?)?;
        delivery.gate.write(path, |out| anim::write(out, &curves, delivery.export()))
    }

    fn prepare(&self, exporter: &Exporter, performance: &Performance, driven: &Driven) -> Result<()> {
        let (own, _) = driven.named(exporter.options.names, performance.activations.frames);
        let mut joints = own.iter().chain(&performance.others).filter_map(moved_joint);
        joints.try_for_each(|(joint, _)| rest_of(exporter, joint).map(drop))
    }
}
