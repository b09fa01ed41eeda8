//! Every name that someone may look for a muscle by.

use mimetic_formats::live_link::SHAPES;
use mimetic_rig::{Atlas, Muscle, Side};

/// For each muscle: its own, the rig's, ARKit's, its action unit, its region and the muscles behind it.
pub fn search_names(muscles: &[Muscle]) -> Vec<Vec<String>> {
    let atlas = Atlas::built_in();
    let arkit: Vec<(&str, Muscle)> = SHAPES.iter().filter_map(|&name| Some((name, atlas.identify(name)?))).collect();
    let names = |muscle: &Muscle| {
        let is_it = |other: &Muscle| {
            (other.anatomy == muscle.anatomy || other.anatomy == muscle.part_of)
                && (other.side == muscle.side || [other.side, muscle.side].contains(&Side::Both))
        };
        let mut names = vec![muscle.name.clone(), muscle.source.clone()];
        names.extend(arkit.iter().filter(|(_, other)| is_it(other)).map(|(name, _)| (*name).to_owned()));
        names.extend(muscle.facs.iter().chain(&muscle.region).chain(&muscle.muscles).cloned());
        names
    };
    muscles.iter().map(names).collect()
}
