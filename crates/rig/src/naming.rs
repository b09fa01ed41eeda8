//! Gives a rig's shapes their muscles, by name.

use std::cmp::Reverse;
use std::collections::HashSet;

use mimetic_core::text;

use crate::spelling::Meaning;
use crate::{Atlas, Muscle, Side, names};

/// The muscle of each name that stands for one, or its part in one. Of two names for a muscle, the atlas's own has it,
/// or else the one from the fuller set of shapes, or else the first.
pub(crate) fn known_muscles(sources: &[&str], atlas: &Atlas) -> Vec<Option<Muscle>> {
    let found = atlas.spellings.find_all(&sources.iter().map(|source| text::unqualified(source)).collect::<Vec<_>>());
    let claim = |(at, found): (usize, Option<(Meaning, usize)>)| {
        found.map(|(meaning, set)| (at, meaning, atlas.muscle(meaning), set))
    };
    let mut claims: Vec<_> = found.into_iter().enumerate().filter_map(claim).collect();
    claims.sort_by_key(|(at, _, muscle, set)| Reverse((muscle.name == sources[*at], *set)));
    let (mut known, mut taken) = (vec![None; sources.len()], HashSet::new());
    for (at, meaning, muscle, _) in claims {
        known[at] = match meaning.is_part {
            true => Some(Muscle {
                name: sources[at].to_owned(),
                part_of: muscle.anatomy,
                side: muscle.side,
                ..Muscle::default()
            }),
            false => taken.insert(muscle.name.clone()).then_some(muscle),
        };
    }
    known
}

/// A channel for each name, whether or not the atlas knows it.
pub fn name_muscles<S: AsRef<str>>(sources: &[S], atlas: &Atlas) -> Vec<Muscle> {
    let (sources, mut muscles) = (sources.iter().map(AsRef::as_ref).collect::<Vec<_>>(), Vec::<Muscle>::new());
    // Curve files start with these two columns, and readers ignore letter case.
    let mut taken = HashSet::from(["frame", "timecode"].map(str::to_owned));
    for (&source, known) in sources.iter().zip(known_muscles(&sources, atlas)) {
        let mut muscle = known.unwrap_or_else(|| Muscle {
            name: source.to_owned(),
            side: names::side_of(source).map_or(Side::Centre, |(side, _)| side),
            ..Muscle::default()
        });
        while !taken.insert(muscle.name.to_ascii_lowercase()) {
            muscle.name += "_shape";
        }
        muscles.push(Muscle { source: source.to_owned(), ..muscle });
    }
    let sided: Vec<_> = muscles.iter().map(|muscle| names::side_of(&muscle.name)).collect();
    for index in 0..muscles.len() {
        muscles[index].antagonists =
            (0..muscles.len()).filter(|&other| atlas.opposes(&muscles[index], &muscles[other])).collect();
        muscles[index].rivals =
            (0..muscles.len()).filter(|&other| atlas.rivals(&muscles[index], &muscles[other])).collect();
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
    use crate::{Atlas, Side, name_muscles};

    fn named(names: &[&str]) -> Vec<String> {
        name_muscles(names, &Atlas::built_in()).into_iter().map(|muscle| muscle.name).collect()
    }

    #[test]
    fn a_name_keeps_its_side_wherever_that_stands() {
        let atlas = Atlas::built_in();
        for (stem, muscle) in [("cheekRaise", "orbicularis_oculi_orbitalis"), ("chinRaise", "mentalis")] {
            for pattern in ["*R", "*_R", "*_r", "*.R", "* right", "R_*", "R.*", "CTRL_expressions_*R", "ns:face.*R"] {
                assert_eq!(named(&[&pattern.replace('*', stem)]), [format!("{muscle}_R")], "{pattern}");
            }
        }
        assert_eq!(named(&["Eye_R_Look_Up", "eyeLookLeftR"]), ["rectus_superior_R", "rectus_medialis_R"]);
        assert_eq!(named(&["cheekraiser", "cheekraisel"])[0], "orbicularis_oculi_orbitalis_R");
        assert_eq!(named(&["cheekRaiser"]), ["orbicularis_oculi_orbitalis"]);
        assert_eq!(atlas.identify("Lip_Stretche_R"), None);
        let unknown = name_muscles(&["earUpL", "earUpR", "eye-right-slit"], &atlas);
        assert_eq!((unknown[0].side, unknown[0].mirror, unknown[2].side), (Side::Left, Some(1), Side::Right));
    }

    #[test]
    fn every_name_in_the_atlas_takes_either_side() {
        let atlas = Atlas::built_in();
        let root = mimetic_core::document::Node::parse(crate::BUILT_IN_ATLAS, "").unwrap();
        for (table, entry) in root.tables("muscle").unwrap().iter().zip(&atlas.entries) {
            for shape in table.require("shapes").unwrap().texts().unwrap() {
                assert_eq!(atlas.identify(&shape).unwrap().name, entry.muscle.name);
                for side in ["L", "R"].iter().filter(|_| matches!(entry.muscle.side, Side::Both | Side::Centre)) {
                    let found = atlas.identify(&format!("{shape}_{side}")).unwrap();
                    assert_eq!(found.name, format!("{}_{side}", entry.muscle.name));
                }
            }
        }
    }

    #[test]
    fn the_common_vocabularies_are_known_with_their_sides() {
        for (arkit, others) in [
            (
                "mouthSmileRight",
                &["AU_12_R_LipCornerPuller", "Mouth_Smile_R", "eCTRLMouthSmileR", "facs_bs_MouthSmileRight_div2"][..],
            ),
            ("browInnerUp", &["AU_01_InnerBrowRaiser", "BrowsU_C", "AU01"]),
            ("browDownLeft", &["BrowsD_L", "Brow_Drop_L", "CC_Base_Body:Brow_Drop_Left"]),
            ("eyeWideLeft", &["EyeOpen_L", "Eye_Wide_L"]),
            ("mouthUpperUpLeft", &["Mouth_Up_Upper_L", "Mouth_Snarl_Upper_L", "LipsUpperUp_L"]),
            ("jawRight", &["Jaw_R", "JawRight"]),
            ("mouthLeft", &["Mouth_L"]),
        ] {
            others.iter().for_each(|other| assert_eq!(named(&[other]), named(&[arkit]), "{other}"));
        }
        assert_eq!(Atlas::built_in().identify("AU_26_mouthSmile"), None);
    }

    #[test]
    fn a_makers_prefix_or_a_shared_one_hides_no_muscle() {
        for name in
            ["AK_09_EyeBlinkLeft", "A14_Eye_Blink_Left", "facs_bs_EyeBlinkLeft_div2", "ctrl_expressions_eyeblinkl"]
        {
            assert_eq!(named(&[name]), ["orbicularis_oculi_palpebralis_L"], "{name}");
        }
        let plain = ["jawOpen", "eyeBlinkLeft", "mouthLeft"];
        for prefix in ["blendShape1_", "head_lod0_mesh__", "07 ", "bs_"] {
            let names = plain.map(|name| format!("{prefix}{name}"));
            assert_eq!(named(&names.each_ref().map(String::as_str)), named(&plain), "{prefix}");
        }
    }

    #[test]
    fn a_first_word_that_means_something_is_no_prefix() {
        let names = ["ear", "evil_smile", "ear_smile", "ear_blink", "ear_jawOpen", "ear_mouthClose", "L_old_blink"];
        assert_eq!(named(&names), names);
    }

    #[test]
    fn of_two_sets_of_shapes_the_fuller_has_the_muscles() {
        assert_eq!(
            named(&["Mouth_Open", "A25_Jaw_Open", "A26_Jaw_Forward"])[..2],
            ["Mouth_Open", "mandible_depression"]
        );
    }
}
