//! The energy of flesh at one point: neo-Hookean, in a form that survives inversion, on a bed of springs.

use mimetic_core::{Vec3, Vec3d};
use nalgebra::{Matrix3, Matrix3x4, Matrix4, Vector4};

/// Lamé's first parameter over the shear modulus, for a Poisson's ratio of 0.4.
const BULK: f64 = 4.0;
/// How many times harder flesh is to press into its bed than to slide on it.
const PRESS: f64 = 2.0 + BULK;
/// A skinning transform acts on position from here, in units of this length.
const ORIGIN: Vec3 = Vec3::new(0.0, -55.0, -20.0);
const LENGTH: f32 = 150.0;

/// A displacement, and then its slopes along x, y and z.
pub type Jet = Matrix3x4<f64>;
/// The second derivatives of an energy by a [`Jet`], for each pair of its rows.
pub type Tangent = [[Matrix4<f64>; 3]; 3];

/// A piece of flesh or of its bed.
#[derive(Debug, Clone, Copy, Default)]
pub struct Site {
    pub position: Vec3d,
    pub volume: f64,
    pub mass: f64,
    pub damping: f64,
    /// The shear modulus times the volume.
    pub shear: f64,
    /// The bed's stiffness against sliding.
    pub grip: f64,
    pub normal: Vec3d,
}

/// The four functions that a weight is multiplied by: position, and 1.
pub fn affine(position: Vec3) -> Vector4<f32> {
    ((position - ORIGIN) / LENGTH).push(1.0)
}

/// For each of those, what takes a weight's value and slopes to the product's.
pub fn affine_jets(position: Vec3) -> [Matrix4<f32>; 4] {
    let factors = affine(position);
    std::array::from_fn(|term| {
        let mut jets = Matrix4::identity() * factors[term];
        if term < 3 {
            jets[(1 + term, 0)] = 1.0 / LENGTH;
        }
        jets
    })
}

fn deformation(jet: &Jet) -> (Matrix3<f64>, Matrix3<f64>, f64) {
    let gradient = jet.fixed_columns::<3>(1) + Matrix3::identity();
    let [a, b, c]: [Vec3d; 3] = [0, 1, 2].map(|axis| gradient.column(axis).into());
    let cofactor = Matrix3::from_columns(&[b.cross(&c), c.cross(&a), a.cross(&b)]);
    (gradient, cofactor, a.dot(&cofactor.column(0)) - 1.0)
}

impl Site {
    fn bed(&self) -> Matrix3<f64> {
        (Matrix3::identity() + self.normal * self.normal.transpose() * (PRESS - 1.0)) * self.grip
    }

    /// With its derivative.
    pub fn energy(&self, jet: &Jet) -> (f64, Jet) {
        let mut pull = Jet::zeros();
        if self.shear == 0.0 {
            pull.set_column(0, &(self.bed() * jet.column(0)));
            return (0.5 * pull.column(0).dot(&jet.column(0)), pull);
        }
        let (gradient, cofactor, swell) = deformation(jet);
        pull.fixed_columns_mut::<3>(1).copy_from(&((gradient + cofactor * ((BULK + 1.0) * swell - 1.0)) * self.shear));
        (self.shear * (0.5 * (gradient.norm_squared() - 3.0) - swell + 0.5 * (BULK + 1.0) * swell * swell), pull)
    }

    /// What [`Self::energy`] adds to the linear one within the flesh, with its derivative.
    pub fn beyond_linear(&self, jet: &Jet) -> (f64, Jet) {
        let ((energy, mut pull), slopes) = (self.energy(jet), jet.fixed_columns::<3>(1));
        let stress = (slopes + slopes.transpose() + Matrix3::identity() * BULK * slopes.trace()) * self.shear;
        pull.fixed_columns_mut::<3>(1).zip_apply(&stress, |pull, linear| *pull -= linear);
        (energy - 0.5 * stress.dot(&slopes), pull)
    }

    /// Unless it is `exact`, it leaves out the one term that can be negative.
    pub fn tangent(&self, jet: &Jet, exact: bool) -> Tangent {
        let ((gradient, cofactor, swell), bed) = (deformation(jet), self.bed());
        let pressure = if exact { (BULK + 1.0) * swell - 1.0 } else { 0.0 };
        std::array::from_fn(|row| {
            std::array::from_fn(|other| {
                let across = gradient.tr_mul(&Vec3d::ith(row, 1.0).cross(&Vec3d::ith(other, 1.0)));
                let slopes = Matrix3::identity() * f64::from(row == other)
                    + cofactor.row(row).tr_mul(&cofactor.row(other)) * (BULK + 1.0)
                    - across.cross_matrix() * pressure;
                let mut block = Matrix4::zeros();
                block[(0, 0)] = bed[(row, other)];
                block.fixed_view_mut::<3, 3>(1, 1).copy_from(&(slopes * self.shear));
                block
            })
        })
    }

    /// Twice the mean linear energy of one weight under a transform of unit normal entries, as a
    /// quadratic form of the weight's value and slopes.
    pub fn expected(&self) -> Matrix4<f32> {
        let (slope, value) = (((4.0 + BULK) * self.shear) as f32, ((2.0 + PRESS) * self.grip) as f32);
        let factors = affine(self.position.cast());
        let mut form = Matrix4::from_diagonal(&Vector4::new(value, slope, slope, slope)) * factors.norm_squared();
        form[(0, 0)] += 3.0 * slope / (LENGTH * LENGTH);
        for axis in 0..3 {
            form[(0, 1 + axis)] = slope * factors[axis] / LENGTH;
            form[(1 + axis, 0)] = form[(0, 1 + axis)];
        }
        form
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn sites() -> [Site; 2] {
        let position = Vec3d::new(40.0, -20.0, 10.0);
        [
            Site { position, shear: 2.0, ..Site::default() },
            Site { position, grip: 3.0, normal: Vec3d::y(), ..Site::default() },
        ]
    }

    #[test]
    fn forces_and_tangents_match_finite_differences() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        let [jet, step] = [0.6, 1e-5].map(|size| Jet::from_fn(|_, _| random.random_range(-size..size)));
        for site in sites() {
            let [(after, pull_after), (before, pull_before)] = [jet + step, jet - step].map(|jet| site.energy(&jet));
            assert!(((after - before) / 2.0 - site.energy(&jet).1.dot(&step)).abs() < 1e-12);
            for (row, blocks) in site.tangent(&jet, true).iter().enumerate() {
                let change: Vector4<f64> = (0..3).map(|other| blocks[other] * step.row(other).transpose()).sum();
                assert!((change.transpose() - (pull_after - pull_before).row(row) / 2.0).norm() < 1e-11);
            }
        }
    }

    #[test]
    fn the_expected_energy_is_the_sum_over_a_transforms_entries() {
        let weight = Vector4::new(0.7, 0.02, -0.05, 0.03);
        for site in sites() {
            let entry = |axis: usize, jets: Matrix4<f32>| {
                site.energy(&(Vec3d::ith(axis, 1e-3) * (jets * weight).cast::<f64>().transpose())).0 * 1e6
            };
            let sum: f64 =
                (0..3).flat_map(|axis| affine_jets(site.position.cast()).map(|jets| entry(axis, jets))).sum();
            assert!((2.0 * sum / f64::from(weight.dot(&(site.expected() * weight))) - 1.0).abs() < 1e-3);
        }
    }
}
