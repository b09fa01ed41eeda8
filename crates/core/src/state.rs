use nalgebra::{Matrix3, UnitQuaternion};
use serde::{Deserialize, Serialize};

use crate::{Pose, Vec3d};

/// The unknowns of one frame.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrameState {
    /// From 0 to 1, one for each muscle.
    pub activations: Vec<f64>,
    /// The head's slip within a [`HeadFrame`]: a rotation vector in radians, then millimetres.
    pub slip: [f64; 6],
}

impl FrameState {
    pub fn neutral(muscles: usize) -> Self {
        Self { activations: vec![0.0; muscles], slip: [0.0; 6] }
    }

    /// Activations, then slip.
    pub fn values(&self) -> impl Iterator<Item = f64> + '_ {
        self.activations.iter().chain(&self.slip).copied()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut f64> {
        self.activations.iter_mut().chain(&mut self.slip)
    }

    /// This state at 0 and `other` at 1. Beyond them it extrapolates, within the muscles' range.
    pub fn towards(&self, other: &Self, share: f64) -> Self {
        let mut blend = self.clone();
        blend.values_mut().zip(other.values()).for_each(|(value, other)| *value += (other - *value) * share);
        blend.activations.iter_mut().for_each(|activation| *activation = activation.clamp(0.0, 1.0));
        blend
    }
}

/// Where the head sits in a take. Each frame's slip is measured from here, in the rig's axes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct HeadFrame {
    /// From the rig's space to capture space, with no slip.
    pub base: Pose,
    /// The slip turns about this point of the face, so a rig far from its origin solves as well.
    pub pivot: Vec3d,
}

impl HeadFrame {
    /// From the rig's space to capture space.
    pub fn pose(&self, slip: &[f64; 6]) -> Pose {
        let turn = UnitQuaternion::from_scaled_axis(Vec3d::from_column_slice(&slip[..3]));
        let shift = Vec3d::from_column_slice(&slip[3..]) + self.pivot - turn * self.pivot;
        self.base * Pose::from_parts(shift.into(), turn)
    }

    pub fn slip(&self, pose: &Pose) -> [f64; 6] {
        let local = self.base.inverse() * pose;
        let turn = local.rotation.scaled_axis();
        let shift = local.translation.vector - self.pivot + local.rotation * self.pivot;
        [turn.x, turn.y, turn.z, shift.x, shift.y, shift.z]
    }

    /// What a unit of each slip value does in the head's own axes: the turns, and the shifts.
    pub fn slip_slopes(slip: &[f64; 6]) -> (Matrix3<f64>, Matrix3<f64>) {
        let turn = Vec3d::from_column_slice(&slip[..3]);
        let (angle, cross) = (turn.norm().max(1e-4), turn.cross_matrix());
        let right_jacobian = Matrix3::identity() - cross * ((1.0 - angle.cos()) / angle.powi(2))
            + cross * cross * ((angle - angle.sin()) / angle.powi(3));
        (right_jacobian, nalgebra::Rotation3::new(-turn).into_inner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slip_survives_a_round_trip_through_a_pose() {
        let head = HeadFrame { base: Pose::new(Vec3d::z() * 250.0, Vec3d::x() * 3.0), pivot: Vec3d::y() * 1600.0 };
        let slip = [0.1, -0.2, 0.3, 4.0, -5.0, 6.0];
        assert!(head.slip(&head.pose(&slip)).iter().zip(slip).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}
