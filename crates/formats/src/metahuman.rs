//! The names of a MetaHuman's expression curves, as Unreal's source lists them.

use mimetic_core::text::{plain, unqualified};

const PREFIX: &str = "CTRL_expressions_";
/// Those that stand for one of the atlas's muscles: whole, on each side, and on each quarter of the lips.
const WHOLE: [&str; 7] = ["jawOpen", "jawFwd", "jawLeft", "jawRight", "mouthLeft", "mouthRight", "tongueOut"];
const SIDED: [&str; 30] = [
    "browDown",
    "browRaiseIn",
    "browRaiseOuter",
    "eyeBlink",
    "eyeCheekRaise",
    "eyeSquintInner",
    "eyeWiden",
    "eyeLookUp",
    "eyeLookDown",
    "eyeLookLeft",
    "eyeLookRight",
    "noseWrinkle",
    "noseNasolabialDeepen",
    "noseNostrilDilate",
    "noseNostrilCompress",
    "mouthCheekBlow",
    "mouthCheekSuck",
    "mouthCornerPull",
    "mouthSharpCornerPull",
    "mouthCornerDepress",
    "mouthDimple",
    "mouthStretch",
    "mouthUpperLipRaise",
    "mouthLowerLipDepress",
    "mouthUpperLipRollIn",
    "mouthLowerLipRollIn",
    "jawChinRaiseD",
    "jawChinRaiseU",
    "jawClench",
    "neckStretch",
];
const QUARTERED: [&str; 5] = ["mouthFunnel", "mouthLipsPurse", "mouthLipsTogether", "mouthLipsTighten", "mouthPress"];

pub fn curves() -> Vec<String> {
    let sets: [(&[&str], &[&str]); 3] =
        [(&SIDED, &["L", "R"]), (&QUARTERED, &["UL", "UR", "DL", "DR"]), (&WHOLE, &[""])];
    let named = |(stems, ends): (&'static [&str], &'static [&str])| {
        stems.iter().flat_map(move |stem| ends.iter().map(move |end| format!("{PREFIX}{stem}{end}")))
    };
    sets.into_iter().flat_map(named).collect()
}

pub fn is_curve(name: &str) -> bool {
    plain(unqualified(name)).starts_with(&plain(PREFIX))
}
