//! The rigid motion nearest to some points' own, or to an affine one.

use nalgebra::{Isometry3, Matrix3, Matrix4, Rotation3, UnitQuaternion};

use crate::{Pose, Vec3, Vec3d};

fn nearest_turn(shared: &Matrix3<f64>) -> UnitQuaternion<f64> {
    let svd = (shared + Matrix3::identity() * 1e-9).svd(true, true);
    let (mut left, right) = (svd.u.expect("it was asked for"), svd.v_t.expect("it was asked for"));
    if (left * right).determinant() < 0.0 {
        left.column_mut(2).neg_mut();
    }
    UnitQuaternion::from(Rotation3::from_matrix_unchecked(left * right))
}

/// From the weighted sum of each point's end times its start, both with a fourth coordinate of 1.
pub fn rigid_from_moments(moments: &Matrix4<f64>) -> Pose {
    let means = moments / moments.m44;
    let (to, from) = (means.column(3).xyz(), means.row(3).transpose().xyz());
    let turn = nearest_turn(&(means.fixed_view::<3, 3>(0, 0) - to * from.transpose()));
    Pose::from_parts((to - turn * from).into(), turn)
}

/// From the first point of each pair to the second, with the ratio of their spreads.
pub fn rigid_fit(pairs: impl Iterator<Item = (Vec3, Vec3)>) -> (Isometry3<f32>, f32) {
    let pairs: Vec<_> = pairs.map(|(from, to)| (from.cast::<f64>(), to.cast::<f64>())).collect();
    let count = pairs.len().max(1) as f64;
    let (from, to) = pairs
        .iter()
        .fold(Default::default(), |sum: (Vec3d, Vec3d), pair| (sum.0 + pair.0 / count, sum.1 + pair.1 / count));
    let shared: Matrix3<f64> = pairs.iter().map(|(a, b)| (b - to) * (a - from).transpose()).sum();
    let turn = nearest_turn(&shared);
    let spreads = pairs
        .iter()
        .fold([1e-30; 2], |sum, (a, b)| [sum[0] + (a - from).norm_squared(), sum[1] + (b - to).norm_squared()]);
    (Isometry3::from_parts((to - turn * from).into(), turn).cast(), (spreads[1] / spreads[0]).sqrt() as f32)
}

/// An affine placement without its scale. A mirror is negated, which turns about the same lines.
pub fn rigid(linear: &Matrix3<f64>, origin: Vec3d) -> Pose {
    let proper = linear * linear.determinant().signum();
    let x = proper.column(0).try_normalize(0.0).unwrap_or(Vec3d::x());
    let turn = x.cross(&proper.column(1)).try_normalize(0.0).filter(|z| z.norm().is_finite());
    let turn = turn.map(|z| nalgebra::UnitQuaternion::from_basis_unchecked(&[x, z.cross(&x), z]));
    Pose::from_parts(origin.into(), turn.unwrap_or_default())
}
