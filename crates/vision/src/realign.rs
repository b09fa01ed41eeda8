//! Brings two views back into line when a camera has turned too far for their rows to match.

use mimetic_core::{Camera, Picture, Pose, Vec3d};
use rayon::prelude::*;

use crate::DepthMap;

const PIXELS: usize = 90_000;
/// The largest turn that is looked for, in degrees.
pub const MOST_TURN: f64 = 1.5;
/// A turn must make the views agree this many times better.
const CONVINCING: f64 = 1.15;

/// The second camera turned about the baseline and about its own axis, if the views then agree clearly better.
/// Neither turn changes a depth much.
pub fn realigned(cameras: &[Camera; 2], pictures: [&Picture; 2]) -> Option<[Camera; 2]> {
    let baseline = cameras[1].to_local(&cameras[0].position()).normalize();
    let turned = |[pitch, roll]: [f64; 2]| {
        let pose = Pose::rotation(baseline * pitch + Vec3d::z() * roll) * cameras[1].pose;
        [cameras[0].clone(), Camera { pose, ..cameras[1].clone() }]
    };
    let merit = |turn: [f64; 2]| {
        let cloud = DepthMap::measure(&turned(turn), pictures, PIXELS).cloud();
        (cloud.iter().map(|[.., confidence, _]| f64::from(*confidence).powi(2)).sum::<f64>(), turn)
    };
    let best = |from: (f64, [f64; 2]), turns: Vec<[f64; 2]>| {
        let merits: Vec<_> = turns.into_par_iter().map(merit).collect();
        merits.into_iter().fold(from, |best, other| if other.0 > best.0 { other } else { best })
    };
    // About a pixel and a half of the small pictures: in the middle for the pitch, and half way out for the roll.
    let [width, height] = cameras[1].size;
    let step = 1.5 * ((width * height) as f64 / PIXELS as f64).sqrt().max(1.0);
    let steps = [step / cameras[1].lens.focal[0], 4.0 * step / width.max(height) as f64];
    let (start, reach) = (merit([0.0; 2]), (MOST_TURN.to_radians() / steps[0]).ceil().min(8.0) as i32);
    let pitches = (-reach..=reach).filter(|at| *at != 0).map(|at| [f64::from(at) * steps[0], 0.0]);
    let found = [0.5, 0.25].into_iter().fold(best(start, pitches.collect()), |found @ (_, [pitch, roll]), share| {
        let around = [-share, share].map(|share| [[pitch + share * steps[0], roll], [pitch, roll + share * steps[1]]]);
        best(found, around.concat())
    });
    (found.0 > CONVINCING * start.0).then(|| turned(found.1))
}
