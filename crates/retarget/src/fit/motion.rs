//! Motions of a mask as columns of numbers, so that they can be compared and blended.

use std::ops::Range;

use mimetic_core::Vec3;
use mimetic_learn::descend;
use mimetic_rigging::Mask;
use nalgebra::{DMatrix, DVector};

/// A millimetre of one gap counts as so many at one point of the skin.
const GAP_WEIGHT: f64 = 4.0;
/// Of a control's own size. It keeps controls from working against each other for a trifling gain.
const RIDGE: f64 = 0.01;

/// The rows of the skin, and of the teeth. Those of the gaps come last.
pub fn rows(mask: &Mask) -> [Range<usize>; 2] {
    [0..3 * mask.skin.len(), 3 * mask.skin.len()..3 * (mask.skin.len() + mask.teeth.len())]
}

/// `moves` has one for each of the mask's vertices.
pub fn column(mask: &Mask, moves: &[Vec3]) -> DVector<f64> {
    let points =
        mask.skin.iter().chain(&mask.teeth).flat_map(|&at| <[f32; 3]>::from(moves[at as usize])).map(f64::from);
    let gaps =
        mask.slits.iter().map(|slit| GAP_WEIGHT * f64::from((slit.ends[0].blend(moves) - slit.ends[1].blend(moves)).y));
    DVector::from_vec(points.chain(gaps).collect())
}

/// What each of the actor's muscles should do to the character.
pub fn wanted(mask: &Mask) -> Vec<DVector<f64>> {
    let (rig, count) = (&mask.rig, mask.rig.muscles().len());
    let alone = |muscle: usize| {
        let activations: Vec<f64> = (0..count).map(|other| f64::from(other == muscle)).collect();
        let moves: Vec<Vec3> =
            rig.posed(&activations).iter().zip(&rig.mesh.vertices).map(|(posed, rest)| posed - rest).collect();
        let (mut column, mix) = (column(mask, &moves), rig.mix(&activations));
        for (row, slit) in (rows(mask)[1].end..).zip(&mask.slits) {
            // A muscle that closes the lips is there to undo the jaw's opening.
            column[row] =
                GAP_WEIGHT * if slit.eye.is_some() { slit.change_until_shut(&mix) } else { slit.change(&mix) };
        }
        column
    };
    (0..count).map(alone).collect()
}

/// The furthest that any of the points in these rows moves.
pub fn peak(column: &DVector<f64>, rows: &Range<usize>) -> f64 {
    let points = column.as_slice()[rows.clone()].chunks(3);
    points.map(|moved| moved.iter().map(|along| along * along).sum::<f64>()).fold(0.0, f64::max).sqrt()
}

/// The cosine between two motions of the skin.
pub fn likeness(mask: &Mask, a: &DVector<f64>, b: &DVector<f64>) -> f64 {
    let [a, b] = [a, b].map(|motion| motion.rows(0, rows(mask)[0].end));
    a.dot(&b) / (a.norm() * b.norm()).max(1e-9)
}

/// Some motions, ready to be blended.
pub struct Palette {
    columns: DMatrix<f64>,
    gram: DMatrix<f64>,
}

impl Palette {
    pub fn new(columns: &[DVector<f64>], rows: usize) -> Self {
        let columns = DMatrix::from_fn(rows, columns.len(), |row, column| columns[column][row]);
        let mut gram = columns.tr_mul(&columns);
        gram.set_diagonal(&(gram.diagonal() * (1.0 + RIDGE)));
        Self { columns, gram }
    }

    /// The weights from 0 to `most` that come nearest to a motion, and what they leave of it.
    pub fn blend(&self, motion: &DVector<f64>, most: f64) -> (DVector<f64>, DVector<f64>) {
        let (motion, mut weights) = (motion.rows(0, self.columns.nrows()), DVector::zeros(self.columns.ncols()));
        descend(&self.gram, &self.columns.tr_mul(&motion), &mut weights, |_, pull, curvature| {
            (pull / curvature).clamp(0.0, most)
        });
        let left = motion - &self.columns * &weights;
        (weights, left)
    }
}

/// The share of a motion that is not `left`.
pub fn explained(motion: &DVector<f64>, left: &DVector<f64>) -> f64 {
    1.0 - left.norm_squared() / motion.rows(0, left.len()).norm_squared().max(1e-9)
}
