//! Finds the control that an artist names.

use mimetic_core::{Control, Curve, Result, joint_channel, joint_control, text};
use mimetic_rig::Puppet;

/// The control that a typed name means, at rest for so many frames: one that is driven, or else the character's own.
pub fn control_named(name: &str, driven: &[Curve], character: Option<&Puppet>, frames: usize) -> Result<Curve> {
    let bare = |name: &str| name.rsplit(':').next().unwrap_or_default().to_lowercase();
    let known = driven.iter().find(|curve| curve.name == name);
    let (name, control) = match known.or_else(|| driven.iter().find(|curve| bare(&curve.name) == bare(name))) {
        Some(curve) => (curve.name.clone(), curve.control),
        None => {
            let unknown =
                || text::unknown("control", name, &driven.iter().map(|curve| &curve.name).collect::<Vec<_>>());
            let control = joint_channel(name).map_or(Control::Shape, |(joint, at)| joint_control(joint, at).1);
            (character.ok_or_else(unknown)?.control_name(name, control)?, control)
        }
    };
    let rest = character.and_then(|character| character.rest_weight(&name)).unwrap_or(0.0);
    Ok(Curve::new(&name, control, vec![rest; frames]))
}
