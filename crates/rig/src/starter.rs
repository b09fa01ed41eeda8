//! A first TOML for a rig, for an artist to correct.

use mimetic_core::text::toml_string;

use crate::suggest::{Suggestion, suggestions};
use crate::{Anatomy, Atlas, Puppet};

/// A weaker likeness is offered only in a comment.
const CONVINCING: f32 = 0.6;

const HEAD: &str =
    "# What this rig's names do not say. A `muscle` with a likeness beside it was suggested from the shape's
# geometry, so check each one. `mimetic preset atlas` lists the muscles.
";

const EXAMPLES: &str = r#"
# units = "cm"
# up = "z"
# leave_out = ["test_*"]

# A shape that also runs below 0 is two muscles:
# [[shape]]
# name = "brow"
# range = [-1, 1]
# muscle = "frontalis_medialis"
# negative = "corrugator_supercilii"

# [[in_between]]
# name = "blink_half"
# of = "blink"
# at = 0.5

# [[corrective]]
# name = "smile_open_fix"
# of = ["smile", "open"]

# Degrees about the joint's own axes, and millimetres along them, at full activation:
# [[joint]]
# name = "jaw"
# muscle = "mandible_depression"
# rotate = [25, 0, 0]
# translate = [0, 0, 3]
"#;

/// `file` is the rig's path, as seen from where the TOML will be.
pub fn starter(puppet: &Puppet, anatomy: &Anatomy, atlas: &Atlas, file: &str) -> String {
    let (muscles, ranked) = (puppet.rig.muscles(), suggestions(&puppet.rig, anatomy, atlas));
    // No two shapes get one muscle, and the likeliest pairs choose first.
    let mut pairs: Vec<(usize, &Suggestion)> =
        ranked.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |one| (at, one))).collect();
    // Of two that are much alike the bigger wins, since the other may be its in-between.
    let mut peaks = vec![0.0; muscles.len()];
    puppet.rig.primaries().for_each(|(channel, shape)| peaks[channel] = shape.peak());
    let claim = |&(channel, suggestion): &(usize, &Suggestion)| suggestion.likeness * peaks[channel].powf(0.02);
    pairs.sort_by(|a, b| claim(b).total_cmp(&claim(a)));
    let mut chosen: Vec<Option<&Suggestion>> = vec![None; muscles.len()];
    for (channel, suggestion) in pairs.into_iter().filter(|(channel, _)| muscles[*channel].anatomy.is_none()) {
        let mut taken =
            chosen.iter().flatten().map(|other| &other.muscle).chain(muscles.iter().map(|muscle| &muscle.name));
        if chosen[channel].is_none()
            && suggestion.likeness >= CONVINCING
            && taken.all(|name| *name != suggestion.muscle)
        {
            chosen[channel] = Some(suggestion);
        }
    }
    let mut toml = format!("{HEAD}\nrig = {}\n{EXAMPLES}", toml_string(file));
    let joints: Vec<String> = puppet
        .scene
        .joints
        .iter()
        .filter(|joint| !joint.weights.is_empty())
        .map(|joint| toml_string(&joint.name))
        .collect();
    if !joints.is_empty() {
        toml += &format!("# Vertices follow these: {}\n", joints.join(", "));
    }
    for ((muscle, chosen), ranked) in muscles.iter().zip(chosen).zip(&ranked) {
        let others = ranked
            .iter()
            .filter(|other| other.likeness > 0.3 && chosen.is_none_or(|chosen| chosen.muscle != other.muscle));
        let others: Vec<String> =
            others.take(2).map(|other| format!("{} {:.2}", other.muscle.escape_debug(), other.likeness)).collect();
        let others = if others.is_empty() { String::new() } else { format!("; perhaps {}", others.join(", ")) };
        let line = match chosen {
            _ if muscle.anatomy.is_some() => format!("muscle = {}  # from its name", toml_string(&muscle.name)),
            Some(chosen) => {
                format!("muscle = {}  # likeness {:.2}{others}", toml_string(&chosen.muscle), chosen.likeness)
            }
            None => format!("# muscle = \"\"  # none is free and convincing{others}"),
        };
        toml += &format!("\n[[shape]]\nname = {}\n{line}\n", toml_string(&muscle.source));
    }
    toml
}
