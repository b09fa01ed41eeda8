//! Linear regression under a mix of lasso and ridge penalties, onto a value that may be clipped.

use nalgebra::{DMatrix, DVector};

#[derive(Debug, Clone, PartialEq)]
pub struct Linear {
    pub weights: Vec<f64>,
    pub bias: f64,
}

impl Linear {
    pub fn at(&self, inputs: &[f64]) -> f64 {
        self.bias + self.weights.iter().zip(inputs).map(|(weight, input)| weight * input).sum::<f64>()
    }
}

/// Minimises `x·gram·x / 2 - target·x` plus whatever `settle` stands for, one unknown at a time.
/// `settle` gives an unknown's best value from its index, its pull and its curvature.
pub fn descend(
    gram: &DMatrix<f64>,
    target: &DVector<f64>,
    x: &mut DVector<f64>,
    settle: impl Fn(usize, f64, f64) -> f64,
) {
    const MOST_SWEEPS: usize = 2000;
    let mut unexplained = target - gram * &*x;
    for _ in 0..MOST_SWEEPS {
        let mut largest: f64 = 0.0;
        for index in 0..x.len() {
            let curvature = gram[(index, index)].max(1e-12);
            let step = settle(index, unexplained[index] + curvature * x[index], curvature) - x[index];
            if step != 0.0 {
                x[index] += step;
                unexplained.axpy(-step, &gram.column(index), 1.0);
                largest = largest.max(step.abs());
            }
        }
        if largest < 1e-5 {
            break;
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ElasticNet {
    /// The lasso's share of the penalty.
    pub l1_ratio: f64,
    pub with_bias: bool,
    /// An example at one of these says only that the sum was there or beyond.
    pub limits: [f64; 2],
}

impl ElasticNet {
    /// A model for each penalty. Falling penalties are quickest, as each fit starts from the last.
    pub fn path(&self, rows: &[Vec<f64>], values: &[f64], penalties: &[f64]) -> Vec<Linear> {
        const MOST_ROUNDS: usize = 8;
        let (size, share) = (rows[0].len(), 1.0 / rows.len() as f64);
        let bias = f64::from(self.with_bias);
        let means: Vec<f64> =
            (0..size).map(|input| bias * share * rows.iter().map(|row| row[input]).sum::<f64>()).collect();
        let centred = |row: &Vec<f64>| {
            DVector::from_iterator(size + 1, row.iter().zip(&means).map(|(input, mean)| input - mean).chain([bias]))
        };
        let rows: Vec<DVector<f64>> = rows.iter().map(centred).collect();
        let (mut gram, mut target, mut x) =
            (DMatrix::zeros(size + 1, size + 1), DVector::zeros(size + 1), DVector::zeros(size + 1));
        let mut counted = vec![false; rows.len()];
        let mut fit = |&penalty: &f64| {
            let (lasso, ridge) = (penalty * self.l1_ratio, penalty * (1.0 - self.l1_ratio));
            for round in 0..MOST_ROUNDS {
                let mut changed = false;
                for ((row, &value), counted) in rows.iter().zip(values).zip(&mut counted) {
                    let sum = row.dot(&x);
                    let is_met = (value <= self.limits[0] && sum < value) || (value >= self.limits[1] && sum > value);
                    if *counted == is_met {
                        let weight = if is_met { -share } else { share };
                        gram.ger(weight, row, row, 1.0);
                        target.axpy(weight * value, row, 1.0);
                        (*counted, changed) = (!is_met, true);
                    }
                }
                if round > 0 && !changed {
                    break;
                }
                descend(&gram, &target, &mut x, |index, pull, curvature| match index < size {
                    true => pull.signum() * (pull.abs() - lasso).max(0.0) / (curvature + ridge),
                    false => pull / curvature,
                });
            }
            let centred = Linear { weights: x.as_slice()[..size].to_vec(), bias: 0.0 };
            Linear { bias: bias * x[size] - centred.at(&means), ..centred }
        };
        penalties.iter().map(&mut fit).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    fn fit(limits: [f64; 2], l1_ratio: f64, penalty: f64) -> Linear {
        let mut random = rand_pcg::Pcg64::seed_from_u64(1);
        let row = |[a, b, c]: [f64; 3]| vec![a, b, c, a];
        let rows: Vec<Vec<f64>> = (0..200).map(|_| row(random.random())).collect();
        let values: Vec<f64> =
            rows.iter().map(|row| (2.0 * row[0] - row[1] - 0.3).clamp(limits[0], limits[1])).collect();
        ElasticNet { l1_ratio, with_bias: true, limits }.path(&rows, &values, &[0.1, 0.01, penalty]).remove(2)
    }

    #[test]
    fn the_weights_are_found_behind_clipping() {
        let Linear { weights, bias } = fit([0.0, 1.0], 0.9, 1e-5);
        assert!(
            (weights[0] + weights[3] - 2.0).abs() < 0.01
                && (weights[1] + 1.0).abs() < 0.01
                && (bias + 0.3).abs() < 0.01
        );
    }

    #[test]
    fn the_lasso_drops_what_is_idle_and_the_ridge_shares_between_twins() {
        let Linear { weights, .. } = fit([-9.0, 9.0], 0.5, 0.005);
        assert_eq!(weights[2], 0.0);
        assert!((weights[0] - weights[3]).abs() < 0.01 && weights[0] > 0.9, "{weights:?}");
    }
}
