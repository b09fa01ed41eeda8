//! What VRM's preset expressions stand for.

use mimetic_core::{Control, Curve};
use mimetic_rig::{Atlas, Muscle, name_muscles};

use crate::Match;

/// The vowels come first. The other moods open the mouth or shut the eyes on many avatars, so no muscle stands for them.
const PRESETS: [[&str; 2]; 8] = [
    ["aa", "jawOpen"],
    ["ou", "mouthPucker"],
    ["oh", "mouthFunnel"],
    ["ih", "mouthStretch"],
    ["blinkLeft", "eyeBlinkLeft"],
    ["blinkRight", "eyeBlinkRight"],
    ["relaxed", "mouthSmile"],
    ["blink", "eyeBlink"],
];
const VOWELS: usize = 4;

/// The name that the atlas knows a preset by.
pub(crate) fn shape_for(preset: &str) -> Option<&'static str> {
    PRESETS.iter().find(|[name, _]| *name == preset).map(|[_, shape]| *shape)
}

/// Each vowel is a whole mouth, so together they may come to no more than one.
pub(crate) fn share_the_mouth(curves: &mut [Curve]) {
    let is_vowel = |curve: &&mut Curve| PRESETS[..VOWELS].iter().any(|[name, _]| *name == curve.name);
    let mut vowels: Vec<&mut Curve> = curves.iter_mut().filter(is_vowel).collect();
    for frame in 0..vowels.first().map_or(0, |curve| curve.values.len()) {
        let total = vowels.iter().map(|curve| curve.values[frame]).sum::<f64>().max(1.0);
        vowels.iter_mut().for_each(|curve| curve.values[frame] /= total);
    }
}

/// Curves for any avatar, given one for each of `muscles`.
pub fn preset_curves(muscles: &[Muscle], curves: &[Curve], frames: usize) -> Vec<Curve> {
    let presets = name_muscles(&PRESETS.map(|[_, shape]| shape), &Atlas::built_in());
    let matched = Match::new(muscles, &presets);
    let named = matched.apply(curves, frames, &presets).into_iter().zip(PRESETS).zip(&matched.0);
    let driven = named.filter(|(_, drivers)| !drivers.is_empty());
    let mut curves: Vec<Curve> =
        driven.map(|((curve, [name, _]), _)| Curve::new(name, Control::Shape, curve.values)).collect();
    share_the_mouth(&mut curves);
    curves
}
