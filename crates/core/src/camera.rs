use nalgebra::{Matrix2, Matrix2x3, Vector2};
use serde::{Deserialize, Serialize};

use crate::{Pose, Vec3d};

/// OpenCV's pinhole model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub focal: [f64; 2],
    pub centre: [f64; 2],
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4.
    pub distortion: [f64; 12],
}

impl Lens {
    #[inline(always)]
    fn distort(&self, x: f64, y: f64) -> [f64; 2] {
        let [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = self.distortion;
        let r2 = x * x + y * y;
        let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
        [
            x * radial + 2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x) + r2 * (s1 + s2 * r2),
            y * radial + 2.0 * p2 * x * y + p1 * (r2 + 2.0 * y * y) + r2 * (s3 + s4 * r2),
        ]
    }

    #[inline]
    fn distortion_slope(&self, x: f64, y: f64) -> Matrix2<f64> {
        let [k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4] = self.distortion;
        let r2 = x * x + y * y;
        let divisor = 1.0 / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
        let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) * divisor;
        let growth = (k1 + r2 * (2.0 * k2 + 3.0 * r2 * k3) - radial * (k4 + r2 * (2.0 * k5 + 3.0 * r2 * k6))) * divisor;
        let along_x = 2.0 * (x * growth + p2 + s1 + 2.0 * s2 * r2);
        let along_y = 2.0 * (y * growth + p1 + s3 + 2.0 * s4 * r2);
        Matrix2::new(
            radial + x * along_x + 2.0 * p1 * y + 4.0 * p2 * x,
            y * along_x + 2.0 * p1 * x,
            x * along_y + 2.0 * p2 * y,
            radial + y * along_y + 2.0 * p2 * x + 4.0 * p1 * y,
        )
    }

    /// The pixel of a point in the camera's own space.
    #[inline(always)]
    pub fn pixel(&self, point: &Vec3d) -> [f64; 2] {
        let nearness = 1.0 / point.z;
        let [x, y] = self.distort(point.x * nearness, point.y * nearness);
        [x * self.focal[0] + self.centre[0], y * self.focal[1] + self.centre[1]]
    }

    /// The point at depth 1 that a pixel sees.
    pub fn ray(&self, pixel: [f64; 2]) -> Vec3d {
        let target = Vector2::from_fn(|axis, _| (pixel[axis] - self.centre[axis]) / self.focal[axis]);
        let mut point = target;
        for _ in 0..8 {
            let miss = target - Vector2::from(self.distort(point.x, point.y));
            point += self.distortion_slope(point.x, point.y).try_inverse().unwrap_or_default() * miss;
        }
        point.push(1.0)
    }

    /// The tangent of the angle from the axis past which the model folds back into the picture.
    pub fn reach(&self) -> f64 {
        let mut radii = (1..60).map(|step| f64::from(step) * 0.05);
        radii.find(|&radius| self.distortion_slope(radius, 0.0)[0] < 0.05).unwrap_or(3.0)
    }
}

/// A lens placed in capture space.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub lens: Lens,
    pub size: [usize; 2],
    /// From capture space to the camera's.
    pub pose: Pose,
}

impl Camera {
    #[inline]
    pub fn to_local(&self, point: &Vec3d) -> Vec3d {
        self.pose.rotation * point + self.pose.translation.vector
    }

    pub fn position(&self) -> Vec3d {
        self.pose.inverse().translation.vector
    }

    #[inline]
    pub fn project(&self, point: &Vec3d) -> [f64; 2] {
        self.lens.pixel(&self.to_local(point))
    }

    /// The pixel, and its derivative by the point.
    #[inline]
    pub fn project_with_slope(&self, point: &Vec3d) -> ([f64; 2], Matrix2x3<f64>) {
        let local = self.to_local(point);
        let nearness = 1.0 / local.z;
        let (x, y) = (local.x * nearness, local.y * nearness);
        let perspective = Matrix2x3::new(nearness, 0.0, -x * nearness, 0.0, nearness, -y * nearness);
        let lens = Matrix2::from_diagonal(&self.lens.focal.into()) * self.lens.distortion_slope(x, y);
        (self.lens.pixel(&local), lens * perspective * self.pose.rotation.to_rotation_matrix().matrix())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn camera() -> Camera {
        let distortion = [-0.2, 0.08, 0.003, -0.002, 0.01, 0.05, -0.02, 0.004, 0.002, -0.001, 0.003, 0.001];
        let lens = Lens { focal: [900.0, 910.0], centre: [400.0, 300.0], distortion };
        Camera { lens, size: [800, 600], pose: Pose::new(Vec3d::new(5.0, -60.0, 9.0), Vec3d::new(-0.3, 0.02, 0.1)) }
    }

    #[test]
    fn the_slope_matches_finite_differences() {
        let (camera, point) = (camera(), Vec3d::new(70.0, 50.0, 230.0));
        let slope = camera.project_with_slope(&point).1;
        for axis in 0..3 {
            let step = Vec3d::ith(axis, 1e-4);
            let change =
                Vector2::from(camera.project(&(point + step))) - Vector2::from(camera.project(&(point - step)));
            assert!((change / 2e-4 - slope.column(axis)).norm() < 1e-6);
        }
    }

    #[test]
    fn a_ray_returns_to_its_pixel() {
        let lens = camera().lens;
        let [x, y] = lens.pixel(&(lens.ray([10.0, 590.0]) * 200.0));
        assert!((x - 10.0).abs() < 1e-8 && (y - 590.0).abs() < 1e-8);
    }
}
