//! The rigid motion nearest to some points' own.

use mimetic_core::Vec3;
use nalgebra::{Isometry3, Matrix3, Rotation3, UnitQuaternion};

pub type Rigid = Isometry3<f32>;

/// From the first point of each pair to the second, with the ratio of their spreads.
pub fn fit(pairs: impl Iterator<Item = (Vec3, Vec3)>) -> (Rigid, f32) {
    let pairs: Vec<_> = pairs.map(|(from, to)| (from.cast::<f64>(), to.cast::<f64>())).collect();
    let count = pairs.len().max(1) as f64;
    let (from, to) = pairs.iter().fold(Default::default(), |sum: (mimetic_core::Vec3d, mimetic_core::Vec3d), pair| {
        (sum.0 + pair.0 / count, sum.1 + pair.1 / count)
    });
    let shared: Matrix3<f64> = pairs.iter().map(|(a, b)| (b - to) * (a - from).transpose()).sum();
    let svd = (shared + Matrix3::identity() * 1e-9).svd(true, true);
    let (mut left, right) = (svd.u.expect("it was asked for"), svd.v_t.expect("it was asked for"));
    if (left * right).determinant() < 0.0 {
        left.column_mut(2).neg_mut();
    }
    let turn = UnitQuaternion::from(Rotation3::from_matrix_unchecked(left * right));
    let spreads = pairs
        .iter()
        .fold([1e-30; 2], |sum, (a, b)| [sum[0] + (a - from).norm_squared(), sum[1] + (b - to).norm_squared()]);
    (Isometry3::from_parts((to - turn * from).into(), turn).cast(), (spreads[1] / spreads[0]).sqrt() as f32)
}

/// How far a motion takes a point.
pub fn offset(motion: &Rigid, point: Vec3) -> Vec3 {
    motion.rotation * point - point + motion.translation.vector
}

/// A turn about `centre`, and then a shift.
pub fn about(centre: Vec3, turn: UnitQuaternion<f32>, shift: Vec3) -> Rigid {
    Rigid::from_parts((centre - turn * centre + shift).into(), turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_of_flat_points_is_no_mirror() {
        let motion = Rigid::new(Vec3::new(1.0, 2.0, 3.0), Vec3::new(2.5, 0.4, 0.0));
        let points = [Vec3::x(), Vec3::y(), Vec3::zeros()];
        let (found, scale) = fit(points.iter().map(|&point| (point, point + offset(&motion, point))));
        assert!((offset(&found, Vec3::z()) - offset(&motion, Vec3::z())).norm() < 1e-4 && (scale - 1.0).abs() < 1e-5);
    }
}
