//! What each muscle does to the average head, but for the eyes.

use mimetic_core::{Result, Vec3, ease};
use rayon::prelude::*;

use super::cut::Piece;
use super::layout::{LOWER_TEETH, Layout, TONGUE};
use super::people::ENLARGED;
use super::source::Source;
use super::{add, scaled};
use crate::rigid;

/// A shape's name, with every vertex's motion.
pub type Motion = (String, Vec<Vec3>);

const EYES: [&str; 6] = ["eyeBlink", "eyeWide", "eyeLookUp", "eyeLookDown", "eyeLookIn", "eyeLookOut"];
const SPLIT: [&str; 2] = ["browInnerUp", "cheekPuff"];
#[rustfmt::skip]
const PAIRED: [&str; 14] = [
    "browDown", "browOuterUp", "eyeSquint", "cheekSquint", "noseSneer", "jaw", "mouth", "mouthSmile", "mouthFrown",
    "mouthDimple", "mouthStretch", "mouthPress", "mouthUpperUp", "mouthLowerDown",
];
#[rustfmt::skip]
const CENTRAL: [&str; 10] = [
    "jawOpen", "jawForward", "mouthClose", "mouthFunnel", "mouthPucker", "mouthRollUpper", "mouthRollLower",
    "mouthShrugUpper", "mouthShrugLower", "tongueOut",
];
const PARTING: [&str; 6] =
    ["jawOpen", "mouthClose", "mouthFunnel", "mouthUpperUp", "mouthLowerDown", "mouthShrugUpper"];

pub fn motions(source: &Source, layout: &Layout, body: &[Vec3], head: &[Vec3]) -> Result<Vec<Motion>> {
    let teeth = Piece::new(source.quads("helper-lower-teeth")?, &source.vertices);
    let teeth_at: Vec<Vec3> = teeth.gather(body).iter().map(|point| point * ENLARGED + layout.shift).collect();
    let unit = |name: &str| -> Result<Vec<Vec3>> {
        let unit = scaled(&source.unit(name)?, ENLARGED);
        let mut moves = layout.cut.skin.gather(&unit);
        moves.resize(layout.range(TONGUE).start, Vec3::zeros());
        moves.extend(layout.tongue.gather(&unit));
        if name.starts_with("jaw") {
            let jaw = rigid::fit(teeth_at.iter().zip(teeth.gather(&unit)).map(|(at, moved)| (*at, at + moved))).0;
            (layout.range(LOWER_TEETH).start..head.len()).for_each(|at| moves[at] = rigid::offset(&jaw, head[at]));
        }
        for lids in &layout.lids {
            let edge: Vec<_> = lids.pairs.as_flattened().iter().map(|&point| (point, moves[point])).collect();
            add(&mut moves, -1.0, &lids.rim.spread(&edge));
        }
        if name == "mouthClose" {
            let open = layout.cut.skin.gather(&scaled(&source.unit("jawOpen")?, ENLARGED));
            add(&mut moves, 1.0, &open);
            layout.lips.join(&mut moves, Vec3::zeros(), 0.5);
            add(&mut moves, -1.0, &open);
        } else if !PARTING.iter().any(|start| name.starts_with(start)) {
            layout.lips.join(&mut moves, Vec3::zeros(), 0.5);
        }
        Ok(moves)
    };
    let sided = |stem: &str| ["Left", "Right"].map(|side| format!("{stem}{side}"));
    let names: Vec<String> = PAIRED.into_iter().flat_map(sided).chain(CENTRAL.map(String::from)).collect();
    let mut all: Vec<Motion> =
        names.into_par_iter().map(|name| Ok((name.clone(), unit(&name)?))).collect::<Result<_>>()?;
    for stem in SPLIT {
        let whole = unit(stem)?;
        for (name, sign) in sided(stem).into_iter().zip([1.0, -1.0]) {
            all.push((
                name,
                whole.iter().zip(head).map(|(moved, at)| moved * ease(-15.0, 15.0, sign * at.x)).collect(),
            ));
        }
    }
    all.extend(EYES.into_iter().flat_map(sided).map(|name| (name, vec![Vec3::zeros(); head.len()])));
    all.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(all)
}
