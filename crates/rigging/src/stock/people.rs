//! The average adult, and how adults differ from it, as a Gaussian over MakeHuman's sliders.

use mimetic_core::{Result, Shape, Vec3, ease};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::cut::Piece;
use super::layout::Layout;
use super::source::Source;
use super::{add, scaled};
use crate::rigid;

const MODES: usize = 80;
/// The standard deviation of a head's size, as a share.
const SIZE: f32 = 0.04;
/// MakeHuman's average head is small for an adult's, with small eyes that are close together.
pub const ENLARGED: f32 = 1.04;
const CORRECTED: [(&str, f32); 4] = [
    ("eyes/?-eye-scale-incr", 0.6),
    ("eyes/?-eye-height2-incr", 0.2),
    ("eyes/?-eye-trans-out", 0.05),
    ("mouth/mouth-scale-horiz-incr", 0.15),
];
/// Real faces differ in ways that no slider does. Swellings this high and this far apart stand for those, in millimetres.
const SWELLING: f32 = 1.2;
const SPACING: f32 = 16.0;
/// They rise away from this point.
const INSIDE: Vec3 = Vec3::new(0.0, -30.0, -60.0);
/// Of the way from 25 years old to 90.
const AGE: f32 = 0.2;
const ANCESTRIES: [&str; 3] = ["african", "asian", "caucasian"];

/// A slider's two ends, or its only one.
type Ends = &'static [&'static str];
const MORE: Ends = &["-incr", "-decr"];
const UP: Ends = &["-up", "-down"];
const OUT: Ends = &["-out", "-in"];
const FORWARD: Ends = &["-forward", "-backward"];
const CONVEX: Ends = &["-convex", "-concave"];
const ASIDE: Ends = &["-l", "-r"];
const ALONE: Ends = &[""];

/// The start of some sliders' names, their ends, their standard deviation, and the rest of each name. `?` is both
/// sides at once. Those that look like an expression are weak or left out.
#[rustfmt::skip]
const SLIDERS: [(&str, Ends, f32, &str); 35] = [
    ("head/head-", MORE, 0.3, "age fat scale-depth"),
    ("head/head-", MORE, 0.13, "scale-horiz"),
    ("head/head-", MORE, 0.22, "scale-vert back-scale-depth"),
    ("head/head-", OUT, 0.15, "angle"),
    ("head/head-", ALONE, 0.18, "diamond invertedtriangular oval rectangular round square triangular"),
    ("forehead/forehead-", MORE, 0.15, "nubian scale-vert"),
    ("forehead/forehead-", MORE, 0.4, "temple"),
    ("forehead/forehead-", FORWARD, 0.25, "trans"),
    ("eyebrows/eyebrows-", UP, 0.25, "angle trans"),
    ("eyebrows/eyebrows-", FORWARD, 0.2, "trans"),
    ("eyes/?-eye-", MORE, 0.4, "bag bag-height scale"),
    ("eyes/?-eye-", MORE, 0.17, "height1 height2 height3"),
    ("eyes/?-eye-", OUT, 0.35, "bag push1 push2"),
    ("eyes/?-eye-", OUT, 0.2, "epicanthus trans"),
    ("eyes/?-eye-", UP, 0.35, "corner1 corner2 eyefold eyefold-angle trans"),
    ("eyes/?-eye-", CONVEX, 0.4, "eyefold"),
    ("cheek/?-cheek-", MORE, 0.3, "bones inner volume"),
    ("cheek/?-cheek-", UP, 0.25, "trans"),
    ("nose/nose-", MORE, 0.4, "flaring greek hump nostrils-width point-width scale-horiz scale-vert septumangle"),
    ("nose/nose-", MORE, 0.33, "scale-depth volume width1 width2 width3"),
    ("nose/nose-", UP, 0.35, "base nostrils-angle point trans"),
    ("nose/nose-", FORWARD, 0.3, "trans"),
    ("nose/nose-", CONVEX, 0.3, "curve"),
    ("mouth/mouth-", MORE, 0.33, "cupidsbow cupidsbow-width philtrum-volume scale-depth scale-horiz scale-vert"),
    ("mouth/mouth-", MORE, 0.35, "lowerlip-height lowerlip-volume lowerlip-width upperlip-height upperlip-volume"),
    ("mouth/mouth-", UP, 0.15, "angles lowerlip-ext lowerlip-middle upperlip-ext upperlip-middle"),
    ("mouth/mouth-", UP, 0.35, "trans"),
    ("mouth/mouth-", FORWARD, 0.22, "trans"),
    ("mouth/mouth-", OUT, 0.3, "laugh-lines"),
    ("chin/chin-", MORE, 0.28, "bones cleft jaw-drop prognathism prominent width"),
    ("chin/chin-", MORE, 0.18, "height"),
    ("neck/neck-", MORE, 0.35, "double scale-depth scale-horiz"),
    ("ears/?-ear-", MORE, 0.25, "scale wing"),
    ("ears/?-ear-", FORWARD, 0.25, "trans"),
    ("asym/asym-", ASIDE, 0.17, "brown-1 brown-2 cheek-1 cheek-2 eye-1 eye-2 jaw-1 jaw-2 jaw-3 mouth-1 mouth-2 nose-1 nose-2"),
];

/// Targets, each with a weight.
type Sum = Vec<(String, f32)>;

fn both_sides(name: &str, weight: f32) -> Sum {
    let sides = if name.contains('?') { &["l", "r"][..] } else { &[""] };
    sides.iter().map(|side| (name.replace('?', side), weight)).collect()
}

fn summed(source: &Source, sum: &[(String, f32)]) -> Result<Vec<Vec3>> {
    let mut total = vec![Vec3::zeros(); source.vertices.len()];
    for (name, weight) in sum {
        add(&mut total, *weight, &source.target(name)?);
    }
    Ok(total)
}

/// The targets for each ancestry, sex and age. Sex and age are -1 or 1.
pub struct Kinds(Vec<(usize, f32, f32, Vec<Vec3>)>);

impl Kinds {
    pub fn read(source: &Source) -> Result<Self> {
        let kind = |at: usize| {
            let ((sex, male), (age, old)) =
                ([("female", -1.0), ("male", 1.0)][at % 2], [("young", -1.0), ("old", 1.0)][at / 2 % 2]);
            Ok((at / 4, male, old, source.target(&format!("macrodetails/{}-{sex}-{age}", ANCESTRIES[at / 4]))?))
        };
        Ok(Self((0..4 * ANCESTRIES.len()).into_par_iter().map(kind).collect::<Result<_>>()?))
    }

    fn blend(&self, weight: impl Fn(usize, f32, f32) -> f32) -> Vec<Vec3> {
        let mut total = vec![Vec3::zeros(); self.0[0].3.len()];
        self.0.iter().for_each(|(ancestry, male, old, target)| add(&mut total, weight(*ancestry, *male, *old), target));
        total
    }

    fn share(old: f32) -> f32 {
        (if old > 0.0 { AGE } else { 1.0 - AGE }) / 6.0
    }

    /// The average body, at MakeHuman's size.
    pub fn average(&self, source: &Source) -> Result<Vec<Vec3>> {
        let mut body = summed(source, &CORRECTED.map(|(name, weight)| both_sides(name, weight)).concat())?;
        add(&mut body, 1.0, &source.vertices);
        add(&mut body, 1.0, &self.blend(|_, _, old| Self::share(old)));
        Ok(body)
    }

    /// One standard deviation of each thing that varies on its own.
    pub fn deviations(&self, source: &Source, skin: &Piece) -> Result<Vec<Vec<Vec3>>> {
        let mut wholes =
            vec![self.blend(|_, male, old| 0.9 * male * Self::share(old)), self.blend(|_, _, old| 0.3 * old / 6.0)];
        for own in 0..ANCESTRIES.len() {
            let apart = |ancestry: usize| if ancestry == own { 2.0 } else { -1.0 };
            wholes.push(self.blend(|ancestry, _, old| 0.55 * apart(ancestry) * Self::share(old)));
            wholes.push(self.blend(|ancestry, male, old| 0.4 * male * apart(ancestry) * Self::share(old)));
        }
        let heavier = |sex: &str| {
            [("max", 0.15), ("min", -0.15)]
                .map(|(end, by)| (format!("macrodetails/universal-{sex}-young-averagemuscle-{end}weight"), by))
        };
        let mut sums: Vec<Sum> = vec![["female", "male"].map(heavier).concat()];
        for (start, ends, deviation, names) in SLIDERS {
            let end = |name: &str, at: usize| {
                both_sides(&format!("{start}{name}{}", ends[at]), [deviation, -deviation][at] / ends.len() as f32)
            };
            sums.extend(names.split(' ').map(|name| (0..ends.len()).flat_map(|at| end(name, at)).collect::<Sum>()));
        }
        let all = wholes.into_par_iter().map(Ok).chain(sums.par_iter().map(|sum| summed(source, sum)));
        all.map(|body| Ok(scaled(&skin.gather(&body?), ENLARGED))).collect()
    }
}

/// A low swelling round a point of the left side, and round its mirror image.
fn swelling(skin: &[Vec3], centre: Vec3) -> Vec<Vec3> {
    let way = (centre - INSIDE).normalize() * SWELLING / (1.0 + (-(2.0 * centre.x / SPACING).powi(2)).exp()).sqrt();
    let side = |at: &Vec3, flip: Vec3| {
        way.component_mul(&flip) * (-((at.component_mul(&flip) - centre).norm() / SPACING).powi(2)).exp()
    };
    skin.iter().map(|at| side(at, Vec3::repeat(1.0)) + side(at, Vec3::new(-1.0, 1.0, 1.0))).collect()
}

/// The strongest independent ways in which the face varies, from `deviations` of the skin.
pub fn modes(layout: &Layout, mut deviations: Vec<Vec<Vec3>>) -> Vec<Shape> {
    let at = &layout.skin.points;
    let on_face = |point: usize| {
        ease(-70.0, -35.0, at[point].z) * ease(90.0, 55.0, at[point].y) * ease(-135.0, -115.0, at[point].y)
    };
    let shown: Vec<usize> = (0..at.len()).filter(|&point| !layout.is_lining(point)).collect();
    let face = layout.skin.nodes(shown.iter().copied().filter(|&point| on_face(point) > 0.5), |_| 10.0).0;
    let middle = face.iter().map(|&point| at[point]).sum::<Vec3>() / face.len() as f32;
    let left = shown.iter().copied().filter(|&point| on_face(point) > 0.2 && at[point].x > -0.1);
    let centres = layout.skin.nodes(left, |_| 1.2 * SPACING).0;
    deviations.par_extend(centres.par_iter().map(|&point| swelling(at, at[point])));
    deviations.par_iter_mut().for_each(|moves| {
        // Where a head stands is no part of who it is, and its size varies on its own.
        let (motion, scale) = rigid::fit(face.iter().map(|&point| (at[point] + moves[point], at[point])));
        for (moved, rest) in moves.iter_mut().zip(at) {
            *moved = middle + (rest + *moved + rigid::offset(&motion, rest + *moved) - middle) * scale - rest;
        }
    });
    deviations.push(at.iter().map(|point| (point - middle) * SIZE).collect());

    // The mesh is finest at the eyes and the lips, which count for more than their area.
    let weight = |point: usize| (layout.skin.laplacian.areas[point].sqrt() * (on_face(point) + 0.02)).sqrt();
    let weights: Vec<f32> = shown.iter().map(|&point| weight(point)).collect();
    let weighted = DMatrix::from_fn(3 * shown.len(), deviations.len(), |row, column| {
        deviations[column][shown[row / 3]][row % 3] * weights[row / 3]
    });
    let eigen = (weighted.transpose() * &weighted).cast::<f64>().symmetric_eigen();
    let mut order: Vec<usize> = (0..deviations.len()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let mode = |(number, &column): (usize, &usize)| {
        let (mut moves, shares) = (vec![Vec3::zeros(); at.len()], eigen.eigenvectors.column(column));
        let sign = shares[shares.iamax()].signum();
        deviations.iter().zip(&shares).for_each(|(deviation, share)| add(&mut moves, (sign * share) as f32, deviation));
        let [more, less] = [1.0, -1.0].map(|way| {
            let mut skin = at.clone();
            add(&mut skin, way, &moves);
            layout.seated(skin)
        });
        Shape::from_dense(format!("identity{number:03}"), more.iter().zip(less).map(|(more, less)| (more - less) / 2.0))
    };
    order[..MODES].par_iter().enumerate().map(mode).collect()
}
