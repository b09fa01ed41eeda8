use serde::{Deserialize, Serialize};

use crate::{Atlas, names};

/// The actor's own left and right.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Left,
    Right,
    #[default]
    Centre,
    /// A pair of muscles that one shape moves together.
    Both,
}

/// One channel: a primary shape, with what the atlas knows of it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Muscle {
    pub name: String,
    /// The primary shape's name in the rig's file.
    pub source: String,
    /// The atlas entry, if there is one.
    pub anatomy: Option<String>,
    pub side: Side,
    pub facs: Option<String>,
    pub region: Option<String>,
    /// The muscles behind a channel that is not simply one.
    pub muscles: Vec<String>,
    pub joint: Option<String>,
    pub antagonists: Vec<usize>,
    pub mirror: Option<usize>,
}

/// A muscle's part in a shape's weight, which is greatest when the muscle is `at` this activation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    pub muscle: usize,
    pub at: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The muscle's shape at activation 1.
    Primary(usize),
    /// The muscle's whole shape part of the way.
    InBetween(Factor),
    /// Added at the product of its factors.
    Corrective(Vec<Factor>),
}

/// How a rig's shapes were understood. Results store it, so they outlive changes to the atlas.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub muscles: Vec<Muscle>,
    /// One for each shape.
    pub roles: Vec<Role>,
}

impl Reading {
    pub fn new(shapes: &[&str], atlas: &Atlas) -> Self {
        let terms = derived_terms(shapes, atlas);
        let primaries: Vec<usize> = (0..shapes.len()).filter(|&shape| terms[shape].is_none()).collect();
        let muscle_of = |shape: usize| primaries.partition_point(|&primary| primary < shape);
        let factor = |&(shape, percent): &names::Term| Factor {
            muscle: muscle_of(shape),
            at: f64::from(percent.unwrap_or(100)) / 100.0,
        };
        let roles = terms.iter().enumerate().map(|(shape, terms)| match terms.as_deref() {
            None => Role::Primary(muscle_of(shape)),
            Some([term]) => Role::InBetween(factor(term)),
            Some(terms) => Role::Corrective(terms.iter().map(factor).collect()),
        });
        let sources: Vec<&str> = primaries.iter().map(|&shape| shapes[shape]).collect();
        Self { muscles: name_muscles(&sources, atlas), roles: roles.collect() }
    }
}

/// The inputs of each in-between and corrective; nothing for a primary shape.
fn derived_terms(shapes: &[&str], atlas: &Atlas) -> Vec<Option<Vec<names::Term>>> {
    let words: Vec<Vec<String>> = shapes.iter().map(|name| names::words(names::unqualified(name))).collect();
    // A derived name has more words than its inputs, so this meets the inputs first.
    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by_key(|&shape| words[shape].len());
    let mut primaries = Vec::new();
    let mut terms = vec![None; shapes.len()];
    for shape in order {
        let known = atlas.identify(names::unqualified(shapes[shape])).is_some();
        let found = names::terms(&words[shape], &primaries).filter(|found| !known && !found.is_empty());
        match found {
            // Two in-betweens cannot share a place.
            Some(found) if found.len() > 1 || !terms.contains(&Some(found.clone())) => terms[shape] = Some(found),
            _ => primaries.push((shape, words[shape].clone())),
        }
    }
    terms
}

fn name_muscles(sources: &[&str], atlas: &Atlas) -> Vec<Muscle> {
    let mut muscles: Vec<Muscle> = Vec::new();
    for &source in sources {
        // Curve files start with these two columns, and readers ignore letter case.
        let taken = |name: &str| {
            let mut used = muscles.iter().map(|muscle| muscle.name.as_str()).chain(["frame", "timecode"]);
            used.any(|other| other.eq_ignore_ascii_case(name))
        };
        let known = atlas.identify(names::unqualified(source)).filter(|muscle| !taken(&muscle.name));
        let mut muscle = known.unwrap_or_else(|| Muscle {
            name: source.to_owned(),
            side: names::side_of(source).map_or(Side::Centre, |(side, _)| side),
            ..Muscle::default()
        });
        while taken(&muscle.name) {
            muscle.name += "_shape";
        }
        muscles.push(Muscle { source: source.to_owned(), ..muscle });
    }
    let sided: Vec<_> = muscles.iter().map(|muscle| names::side_of(&muscle.name)).collect();
    for index in 0..muscles.len() {
        muscles[index].antagonists =
            (0..muscles.len()).filter(|&other| atlas.opposes(&muscles[index], &muscles[other])).collect();
        let mirror = sided[index].as_ref().and_then(|(side, stem)| {
            sided.iter().position(|other| other.as_ref().is_some_and(|other| other.0 != *side && other.1 == *stem))
        });
        // The jaw's two sideways shifts mirror each other, but a symmetric face uses neither.
        muscles[index].mirror = mirror.filter(|mirror| !muscles[index].antagonists.contains(mirror));
    }
    muscles
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(shapes: &[&str]) -> Reading {
        Reading::new(shapes, &Atlas::built_in())
    }

    fn factors(pairs: &[(usize, f64)]) -> Role {
        Role::Corrective(pairs.iter().map(|&(muscle, at)| Factor { muscle, at }).collect())
    }

    #[test]
    fn every_spelling_finds_the_same_muscle() {
        for name in [
            "mouthSmileLeft",
            "mouthSmile_L",
            "AU12_L",
            "Mouth_Smile.L",
            "ns:face.mouthSmileLeft",
            "L_smile",
            "zygomaticus_major_L",
        ] {
            assert_eq!(read(&[name]).muscles[0].name, "zygomaticus_major_L", "{name}");
        }
        assert_eq!(read(&["AU01_R"]).muscles[0].name, "frontalis_medialis_R");
        assert_eq!(read(&["browInnerUp"]).muscles[0].side, Side::Both);
        assert_eq!(read(&["jawLeft"]).muscles[0].joint.as_deref(), Some("temporomandibular"));
    }

    #[test]
    fn side_suffixes_and_numbering_are_not_derived_shapes() {
        let reading = read(&["wing", "wing_L", "wing_R", "wing_2", "wing.001", "AU", "AU_12", "horn_50", "wing_wing"]);
        assert_eq!(reading.muscles.len(), 9);
        assert_eq!(reading.muscles[1].name, "wing_L");
        assert_eq!(reading.muscles[1].mirror, Some(2));
    }

    #[test]
    fn in_betweens_and_correctives_of_any_order() {
        let reading = read(&[
            "jawOpen_mouthSmile_L_cheekSquint_L_ear",
            "jawOpen",
            "mouthSmile_L",
            "cheekSquint_L",
            "ear",
            "mouthSmile_L_25",
            "mouthSmile_75_L",
            "cheekSquint_mouthSmile_L",
            "jawOpen_50_mouthSmile_L",
        ]);
        assert_eq!(reading.roles[0], factors(&[(0, 1.0), (1, 1.0), (2, 1.0), (3, 1.0)]));
        assert_eq!(reading.roles[5], Role::InBetween(Factor { muscle: 1, at: 0.25 }));
        assert_eq!(reading.roles[6], Role::InBetween(Factor { muscle: 1, at: 0.75 }));
        assert_eq!(reading.roles[7], factors(&[(2, 1.0), (1, 1.0)]));
        assert_eq!(reading.roles[8], factors(&[(0, 0.5), (1, 1.0)]));
    }

    #[test]
    fn every_primary_keeps_a_channel_of_its_own() {
        let reading = read(&["mouthSmileLeft", "AU12_L", "frame"]);
        let names: Vec<&str> = reading.muscles.iter().map(|muscle| muscle.name.as_str()).collect();
        assert_eq!(names, ["zygomaticus_major_L", "AU12_L", "frame_shape"]);
    }

    #[test]
    fn antagonists_keep_to_their_side() {
        let reading = read(&["mouthSmileLeft", "mouthFrownLeft", "mouthFrownRight", "jawLeft", "jawRight"]);
        let antagonists: Vec<&[usize]> = reading.muscles.iter().map(|muscle| &muscle.antagonists[..]).collect();
        assert_eq!(antagonists, [&[1][..], &[0], &[], &[4], &[3]]);
        assert_eq!((reading.muscles[1].mirror, reading.muscles[3].mirror), (Some(2), None));
    }
}
