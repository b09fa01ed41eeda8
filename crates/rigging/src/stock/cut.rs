//! The head, cut from MakeHuman's body, and the vertices on it that have names.

use std::collections::HashMap;

use mimetic_core::{Result, Vec3};

use super::source::Source;
use crate::graph::Graph;
use crate::head::{LANDMARKS, mirrored};

// All numbers here are the base mesh's vertices, on the midline or on the left.

/// An edge up the throat, from the highest loop that is left out.
const NECK: [usize; 2] = [809, 803];
/// The Multi-PIE landmarks that are not mirror images of these.
#[rustfmt::skip]
const MARKS: [(usize, usize); 39] = [
    (8, 5225), (9, 11898), (10, 7624), (11, 10365), (12, 7595), (13, 7597), (14, 7574), (15, 7573), (16, 7575),
    (22, 6983), (23, 6997), (24, 6996), (25, 7005), (26, 7024),
    (27, 136), (28, 135), (29, 164), (30, 5054), (33, 343), (34, 7077), (35, 7121),
    (42, 13365), (43, 13359), (44, 13353), (45, 13377), (46, 13372), (47, 13368),
    (51, 455), (52, 7215), (53, 7170), (54, 7182), (55, 7166), (56, 7241), (57, 492),
    (62, 474), (63, 7228), (64, 7191), (65, 7242), (66, 493),
];
/// Each vertex of the upper lip's edge, with the two of the lower that it meets half way between.
#[rustfmt::skip]
const LIPS: [[usize; 3]; 11] = [
    [474, 493, 493], [7229, 493, 7242], [7228, 7242, 7242], [7227, 7242, 7236], [7226, 7236, 7236],
    [11964, 7236, 7230], [7225, 7230, 7230], [7179, 7230, 7197], [7178, 7197, 7197], [7193, 7204, 7204],
    [10400, 10375, 10375],
];
const LIP_CORNER: [usize; 2] = [7191, 7192];
/// The upper lid's edge and the lower's, from the nose outwards.
#[rustfmt::skip]
const LIDS: [[usize; 2]; 14] = [
    [13365, 13360], [13363, 13361], [13364, 13362], [13369, 13378], [13371, 13367], [13359, 13368], [13352, 13370],
    [13353, 13372], [13358, 13373], [13357, 13374], [13356, 13366], [13355, 13379], [13354, 13375], [13377, 13376],
];

/// One of the body's pieces, with vertices of its own.
pub struct Piece {
    /// The base mesh's number for each, in rising order.
    numbers: Vec<usize>,
    pub triangles: Vec<[u32; 3]>,
}

impl Piece {
    pub fn new(quads: &[[usize; 4]], at: &[Vec3]) -> Self {
        let mut numbers = quads.concat();
        numbers.sort_unstable();
        numbers.dedup();
        let halves = |quad: &[usize; 4]| {
            // The shorter diagonal is the same one on both sides of the face.
            let is_shorter = (at[quad[0]] - at[quad[2]]).norm() < (at[quad[1]] - at[quad[3]]).norm();
            let [a, b, c, d] = quad.map(|number| numbers.partition_point(|other| *other < number) as u32);
            if is_shorter { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
        };
        Self { triangles: quads.iter().flat_map(halves).collect(), numbers }
    }

    /// Its own number for one of the base mesh's vertices.
    pub fn own(&self, number: usize) -> Option<usize> {
        self.numbers.binary_search(&number).ok()
    }

    /// Its own values, from the whole body's.
    pub fn gather(&self, body: &[Vec3]) -> Vec<Vec3> {
        self.numbers.iter().map(|&number| body[number]).collect()
    }
}

pub struct Cut {
    pub skin: Piece,

    /// Each vertex's twin across the midline.
    pub mirror: Vec<usize>,
    pub landmarks: Vec<usize>,
    /// As in [`LIPS`], from the right corner to the left.
    pub lips: Vec<[usize; 3]>,
    pub lip_corners: Vec<usize>,
    /// As in [`LIDS`]. The right eye is 0.
    pub lids: [Vec<[usize; 2]>; 2],
}

/// The quads above the neck's loop.
fn above_neck(source: &Source) -> Option<Vec<[usize; 4]>> {
    let body = source.quads("body").ok()?;
    let sides = body.iter().flat_map(|quad| (0..4).map(|at| [0, 1, 2, 3].map(|step| quad[(at + step) % 4])));
    let across: HashMap<[usize; 2], [usize; 2]> = sides.map(|[a, b, c, d]| ([a, b], [d, c])).collect();
    let rungs = std::iter::successors(Some(NECK), |rung| across.get(rung).copied());
    let collar: Vec<usize> = rungs.map(|[low, _]| low).take(100).collect();
    let whole = Piece::new(body, &source.vertices);
    let graph = Graph::new(whole.gather(&source.vertices), whole.triangles.clone());
    let inside = whole.own(NECK[1])?;
    let pieces = graph.pieces(|point| !collar.contains(&whole.numbers[point]));
    let mut is_kept = vec![false; source.vertices.len()];
    pieces.iter().find(|piece| piece.contains(&inside))?.iter().for_each(|&point| is_kept[whole.numbers[point]] = true);
    (pieces.len() == 2).then(|| body.iter().copied().filter(|quad| quad.iter().all(|&at| is_kept[at])).collect())
}

impl Cut {
    pub fn new(source: &Source) -> Result<Self> {
        Self::found(source).ok_or_else(|| source.unknown())
    }

    fn found(source: &Source) -> Option<Self> {
        let skin = Piece::new(&above_neck(source)?, &source.vertices);
        let at = skin.gather(&source.vertices);
        let key = |point: &Vec3, sign: f32| [sign * point.x, point.y, point.z].map(|mm| (mm * 100.0).round() as i32);
        let places: HashMap<_, usize> = at.iter().map(|point| key(point, 1.0)).zip(0..).collect();
        let mirror: Vec<usize> =
            at.iter().map(|point| places.get(&key(point, -1.0)).copied()).collect::<Option<_>>()?;
        let own = |number: usize| skin.numbers.partition_point(|other| *other < number);
        let named = [&MARKS.map(|(_, number)| number)[..], LIPS.as_flattened(), &LIP_CORNER, LIDS.as_flattened()];
        named.concat().iter().all(|&number| skin.own(number).is_some()).then_some(())?;

        let mut landmarks = vec![0; LANDMARKS];
        for (mark, number) in MARKS {
            (landmarks[mirrored(mark)], landmarks[mark]) = (mirror[own(number)], own(number));
        }
        let (lips, lids) = (LIPS.map(|station| station.map(own)), LIDS.map(|pair| pair.map(own)));
        Some(Self {
            landmarks,
            lips: lips[1..].iter().rev().map(|station| station.map(|at| mirror[at])).chain(lips).collect(),
            lip_corners: LIP_CORNER.into_iter().flat_map(|number| [own(number), mirror[own(number)]]).collect(),
            lids: [lids.map(|pair| pair.map(|at| mirror[at])).to_vec(), lids.to_vec()],
            mirror,
            skin,
        })
    }
}
