//! The muscles and the controls that an edit's names stand for.

use mimetic_core::{Control, Curve, Error, Result, joint_channel, joint_control, text};
use mimetic_rig::{Atlas, Muscle, Puppet, Side, select};
use wildmatch::WildMatch;

const UPPER_FACE: [&str; 3] = ["brows", "lids", "eyes"];

/// By a pattern, or else by any name that the atlas knows.
pub fn named(muscles: &[Muscle], name: &str, atlas: &Atlas) -> Result<Vec<usize>> {
    select(muscles, name).or_else(|error| {
        let Some(known) = atlas.identify(name) else { return Err(error) };
        let fits = |muscle: &Muscle| muscle.anatomy == known.anatomy && [muscle.side, Side::Both].contains(&known.side);
        Some((0..muscles.len()).filter(|&muscle| fits(&muscles[muscle])).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
            .ok_or(error)
    })
}

pub fn in_region(muscles: &[Muscle], name: &str) -> Result<Vec<usize>> {
    let mut valid = vec!["left", "right", "upper_face", "lower_face"];
    valid.extend(
        muscles
            .iter()
            .flat_map(|muscle| muscle.region.iter().chain(&muscle.clusters))
            .map(String::as_str)
            .collect::<std::collections::BTreeSet<_>>(),
    );
    let name = valid[text::choose("region", name, &valid)?];
    let holds = |muscle: &Muscle| match (name, muscle.region.as_deref()) {
        ("left", _) => muscle.side == Side::Left,
        ("right", _) => muscle.side == Side::Right,
        ("upper_face", Some(region)) => UPPER_FACE.contains(&region),
        ("lower_face", Some(region)) => !UPPER_FACE.contains(&region),
        (_, region) => region == Some(name) || muscle.clusters.iter().any(|cluster| cluster == name),
    };
    Ok((0..muscles.len()).filter(|&muscle| holds(&muscles[muscle])).collect())
}

/// By a pattern for their own names, or else for those of the character's muscles.
pub fn controls_named(controls: &[Curve], pattern: &str, character: Option<&Puppet>, atlas: &Atlas) -> Vec<usize> {
    let matcher = WildMatch::new_case_insensitive(pattern);
    let those =
        |fits: &dyn Fn(&str) -> bool| (0..controls.len()).filter(|&at| fits(&controls[at].name)).collect::<Vec<_>>();
    let own = those(&|name| matcher.matches(name) || matcher.matches(text::unqualified(name)));
    let muscles = character.map_or(&[][..], |character| character.rig.muscles());
    let settings: Vec<_> =
        named(muscles, pattern, atlas).into_iter().flatten().flat_map(|at| muscles[at].settings()).collect();
    if own.is_empty() { those(&|name| settings.iter().any(|setting| setting.name == name)) } else { own }
}

/// At rest. A character must have it.
pub fn new_control(name: &str, character: Option<&Puppet>, frames: usize) -> Option<Curve> {
    let (name, control) =
        joint_channel(name).map_or((name.to_owned(), Control::Shape), |(joint, at)| joint_control(joint, at));
    let name = character.map_or(Ok(name.clone()), |character| character.control_name(&name, control)).ok()?;
    let rest = character.and_then(|character| character.rest_weight(&name)).unwrap_or(0.0);
    (!name.contains('*')).then(|| Curve::new(&name, control, vec![rest; frames]))
}

pub fn unknown(name: &str, muscles: &[Muscle], controls: &[Curve]) -> Error {
    let valid = muscles
        .iter()
        .flat_map(|muscle| [&muscle.name, &muscle.source])
        .chain(controls.iter().map(|curve| &curve.name));
    text::unknown("muscle or control", name, &valid.collect::<Vec<_>>())
}
