//! Rigid motions.

use mimetic_core::Vec3;
pub use mimetic_core::rigid_fit as fit;
use nalgebra::{Isometry3, UnitQuaternion};

pub type Rigid = Isometry3<f32>;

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
