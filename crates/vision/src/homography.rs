//! The map between two views of a plane.

use nalgebra::{Matrix3, SMatrix, SVector};

use crate::Point;

#[derive(Debug, Clone, Copy)]
pub struct Homography(pub Matrix3<f64>);

/// Centres the points, at a mean distance of 1.
fn conditioner(points: impl ExactSizeIterator<Item = Point> + Clone) -> Matrix3<f64> {
    let count = points.len() as f64;
    let middle = points.clone().sum::<Point>() / count;
    let spread = points.map(|point| (point - middle).norm()).sum::<f64>() / count;
    Matrix3::new_translation(&-middle).append_scaling(1.0 / spread)
}

impl Homography {
    /// From the first of each pair to the second, unless they lie along a line.
    pub fn fit(pairs: &[[Point; 2]]) -> Option<Self> {
        let [before, after] = [0, 1].map(|side| conditioner(pairs.iter().map(move |pair| pair[side])));
        let (mut normal, mut right) = (SMatrix::<f64, 8, 8>::zeros(), SVector::<f64, 8>::zeros());
        for [from, to] in pairs {
            let (from, to) = (before * from.push(1.0), after * to.push(1.0));
            for axis in 0..2 {
                let mut row = SVector::<f64, 8>::zeros();
                row.fixed_rows_mut::<3>(3 * axis).copy_from(&from);
                row.fixed_rows_mut::<2>(6).copy_from(&(from.xy() * -to[axis]));
                normal += row * row.transpose();
                right += row * to[axis];
            }
        }
        let factor = normal.cholesky().filter(|factor| factor.l_dirty().diagonal().min() > 1e-4)?;
        let entries = factor.solve(&right).push(1.0);
        Some(Self(after.try_inverse()? * Matrix3::from_row_slice(entries.as_slice()) * before))
    }

    pub fn map(&self, point: Point) -> Point {
        let mapped = self.0 * point.push(1.0);
        mapped.xy() / mapped.z
    }
}
