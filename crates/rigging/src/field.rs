//! Smooth fields over a mesh, which keep near given values.

use mimetic_core::{Laplacian, Result, Vec3};
use mimetic_learn::sparse::{Entries, Factor};

/// The weight of a point that keeps its value.
pub const HELD: f32 = 1e5;

/// Minimises the weighted misses, plus the squared slope, plus `bending` times the squared curvature.
/// A weight of a point's area over L² smooths over a length L.
pub struct Field {
    factor: Factor,
    weights: Vec<f32>,
}

impl Field {
    pub fn new(laplacian: &Laplacian, weights: Vec<f32>, bending: f32) -> Result<Self> {
        let mut entries = Entries::default();
        for (point, row) in laplacian.rows.iter().enumerate() {
            let mut terms: Vec<(usize, f64)> =
                row.iter().map(|&(other, weight)| (other as usize, -f64::from(weight))).collect();
            terms.push((point, -terms.iter().map(|(_, weight)| weight).sum::<f64>()));
            terms.iter().for_each(|&(other, weight)| entries.add(point, other, weight));
            // A piece with no weight on it settles at zero.
            entries.add(point, point, f64::from(weights[point]) + 1e-8);
            if bending > 0.0 && !laplacian.on_border[point] {
                entries.add_square(f64::from(bending / laplacian.areas[point].max(0.01)), &terms);
            }
        }
        Ok(Self { factor: entries.factorise(weights.len())?, weights })
    }

    fn solve<const N: usize>(&self, target: impl Fn(usize) -> [f32; N]) -> Vec<[f32; N]> {
        let count = self.weights.len();
        let mut columns = vec![0.0; N * count];
        for (point, weight) in self.weights.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            target(point)
                .iter()
                .enumerate()
                .for_each(|(axis, value)| columns[axis * count + point] = f64::from(value * weight));
        }
        self.factor.solve(&mut columns);
        (0..count).map(|point| std::array::from_fn(|axis| columns[axis * count + point] as f32)).collect()
    }

    /// `target` is asked only about points that have a weight.
    pub fn vectors(&self, target: impl Fn(usize) -> Vec3) -> Vec<Vec3> {
        self.solve(|point| target(point).into()).into_iter().map(Vec3::from).collect()
    }

    /// The flattest field through the values that are given.
    pub fn through(laplacian: &Laplacian, values: &[Option<f32>]) -> Result<Vec<f32>> {
        let field = Self::new(laplacian, values.iter().map(|value| HELD * f32::from(value.is_some())).collect(), 0.0)?;
        Ok(field.solve(|point| [values[point].unwrap_or(0.0)]).into_flattened())
    }

    /// Smooths over `length`.
    pub fn blur(laplacian: &Laplacian, length: f32) -> Result<Self> {
        Self::new(laplacian, laplacian.areas.iter().map(|area| area / (length * length)).collect(), 0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flattest_field_between_two_edges_is_a_ramp() {
        let sheet = crate::graph::tests::sheet(9);
        let ends: Vec<_> = sheet.points.iter().map(|point| (point.x % 8.0 == 0.0).then_some(point.x)).collect();
        let field = Field::through(&sheet.laplacian, &ends).unwrap();
        assert!(field.iter().zip(&sheet.points).all(|(value, point)| (value - point.x).abs() < 0.1));
    }
}
