use nalgebra::{Matrix2, Matrix2x3, Rotation3, Vector2};
use serde::{Deserialize, Serialize};

use crate::{Pose, Vec3d};

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Optics {
    #[default]
    Pinhole,
    /// With the sensor turned about x and y by so many radians.
    Tilted([f64; 2]),
    /// The first four distortion coefficients act on the angle from the axis.
    Fisheye,
}

/// OpenCV's pinhole and fisheye models.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lens {
    pub focal: [f64; 2],
    pub centre: [f64; 2],
    /// k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4.
    pub distortion: [f64; 12],
    pub optics: Optics,
}

impl Lens {
    /// `terms` are OpenCV's distortion coefficients, as many as there are.
    pub fn new(focal: [f64; 2], centre: [f64; 2], terms: &[f64], is_fisheye: bool) -> Self {
        let term = |index: usize| terms.get(index).copied().unwrap_or(0.0);
        let optics = match [term(12), term(13)] {
            _ if is_fisheye => Optics::Fisheye,
            [0.0, 0.0] => Optics::Pinhole,
            tilt => Optics::Tilted(tilt),
        };
        Self { focal, centre, distortion: std::array::from_fn(term), optics }
    }

    /// The fewest that OpenCV would hold this lens in.
    pub fn terms(&self) -> Vec<f64> {
        let is_enough = |count: &usize| self.distortion[*count..].iter().all(|term| *term == 0.0);
        match self.optics {
            Optics::Pinhole => self.distortion[..[5, 8].into_iter().find(is_enough).unwrap_or(12)].to_vec(),
            Optics::Tilted(tilt) => [&self.distortion[..], &tilt].concat(),
            Optics::Fisheye => self.distortion[..4].to_vec(),
        }
    }

    #[inline(always)]
    fn distort(&self, x: f64, y: f64) -> [f64; 2] {
        if self.optics == Optics::Pinhole { self.distort_plainly(x, y) } else { self.distort_otherwise(x, y) }
    }

    #[inline(never)]
    fn distort_otherwise(&self, x: f64, y: f64) -> [f64; 2] {
        if let Optics::Tilted([about_x, about_y]) = self.optics {
            let turn = Rotation3::new(Vec3d::y() * -about_y) * Rotation3::new(Vec3d::x() * -about_x);
            let (ray, axis) = (turn * Vector2::from(self.distort_plainly(x, y)).push(1.0), turn * Vec3d::z());
            return [0, 1].map(|at| axis.z * ray[at] / ray.z - axis[at]);
        }
        let ([k1, k2, k3, k4, ..], radius) = (self.distortion, x.hypot(y).max(1e-12));
        let (angle, squared) = (radius.atan(), radius.atan().powi(2));
        [x, y].map(|at| at / radius * angle * (1.0 + squared * (k1 + squared * (k2 + squared * (k3 + squared * k4)))))
    }

    #[inline(always)]
    fn distort_plainly(&self, x: f64, y: f64) -> [f64; 2] {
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
        if self.optics != Optics::Pinhole {
            const STEP: f64 = 1e-6;
            let at = |dx: f64, dy: f64| Vector2::from(self.distort_otherwise(x + dx, y + dy));
            return Matrix2::from_columns(&[at(STEP, 0.0) - at(-STEP, 0.0), at(0.0, STEP) - at(0.0, -STEP)])
                / (2.0 * STEP);
        }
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
        self.on_sensor(self.distort(point.x * nearness, point.y * nearness))
    }

    /// [`Self::pixel`] of many points, with an array for each coordinate, which lets the compiler vectorise it.
    #[inline(always)]
    pub fn pixels<const N: usize>(&self, [x, y, z]: &[[f64; N]; 3]) -> [[f64; N]; 2] {
        let [mut across, mut down] = [[0.0; N]; 2];
        if self.optics == Optics::Pinhole {
            for at in 0..N {
                let nearness = 1.0 / z[at];
                [across[at], down[at]] = self.on_sensor(self.distort_plainly(x[at] * nearness, y[at] * nearness));
            }
        } else {
            (0..N).for_each(|at| [across[at], down[at]] = self.pixel(&Vec3d::new(x[at], y[at], z[at])));
        }
        [across, down]
    }

    #[inline(always)]
    fn on_sensor(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [x * self.focal[0] + self.centre[0], y * self.focal[1] + self.centre[1]]
    }

    /// The point at depth 1 that a pixel sees.
    pub fn ray(&self, pixel: [f64; 2]) -> Vec3d {
        let target = Vector2::from_fn(|axis, _| (pixel[axis] - self.centre[axis]) / self.focal[axis]);
        let mut point = target;
        for _ in 0..8 {
            let miss = target - Vector2::from(self.distort(point.x, point.y));
            if miss == Vector2::zeros() {
                break;
            }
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
        let lens = Lens::new([900.0, 910.0], [400.0, 300.0], &distortion, false);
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
    fn tilted_and_fisheye_lenses_project_as_opencv_does() {
        let tilted = [&camera().lens.distortion[..], &[0.03, -0.05]].concat();
        for (terms, is_fisheye, wanted) in
            [(&tilted[..], false, [822.5297, 46.4392]), (&[0.05, -0.02, 0.01, -0.003], true, [812.5256, 49.7345])]
        {
            let (lens, point) =
                (Lens::new([900.0, 910.0], [400.0, 300.0], terms, is_fisheye), Vec3d::new(0.5, -0.3, 1.0));
            assert!((Vector2::from(lens.pixel(&point)) - Vector2::from(wanted)).norm() < 1e-3);
            assert!((lens.ray(lens.pixel(&point)) - point).norm() < 1e-8 && lens.terms() == terms);
        }
    }

    #[test]
    fn many_pixels_are_as_each_alone_in_every_kind_of_lens() {
        let points = [[70.0, -20.0, 0.0], [50.0, 35.0, 0.0], [230.0, 180.0, 300.0]];
        for optics in [Optics::Pinhole, Optics::Tilted([0.03, -0.05]), Optics::Fisheye] {
            let lens = Lens { optics, ..camera().lens };
            let found = lens.pixels(&points);
            for at in 0..3 {
                assert_eq!(found.map(|axis| axis[at]), lens.pixel(&points.map(|axis| axis[at]).into()), "{optics:?}");
            }
        }
    }

    #[test]
    fn a_ray_returns_to_its_pixel() {
        let lens = camera().lens;
        let [x, y] = lens.pixel(&(lens.ray([10.0, 590.0]) * 200.0));
        assert!((x - 10.0).abs() < 1e-8 && (y - 590.0).abs() < 1e-8);
    }
}
