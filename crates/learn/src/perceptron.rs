//! Rectified dense layers in single precision, for many samples at once.

use rand::Rng;

use crate::matrix::{Matrix, product, transposed};

#[derive(Debug, Clone, PartialEq)]
pub struct Perceptron {
    /// Each layer's weights, with a row for each output, and its biases in one column.
    pub layers: Vec<[Matrix; 2]>,
}

impl Perceptron {
    /// `sizes` runs from the input to the output, which is zero until it is trained.
    pub fn untrained(sizes: &[usize], random: &mut impl Rng) -> Self {
        let layer = |(at, pair): (usize, &[usize])| {
            let limit = if at + 2 < sizes.len() { (6.0 / pair[0] as f32).sqrt() } else { 0.0 };
            [
                Matrix::from_fn(pair[1], pair[0], |_, _| limit * random.random_range(-1.0..1.0)),
                Matrix::zeros(pair[1], 1),
            ]
        };
        Self { layers: sizes.windows(2).enumerate().map(layer).collect() }
    }

    pub fn parameter_count(&self) -> usize {
        self.layers.as_flattened().iter().map(Matrix::len).sum()
    }

    pub fn parameters_mut(&mut self) -> impl Iterator<Item = &mut f32> {
        self.layers.as_flattened_mut().iter_mut().flat_map(Matrix::as_mut_slice)
    }

    /// The inputs, then each layer's outputs. Each column is a sample.
    pub fn trace(&self, inputs: Matrix) -> Vec<Matrix> {
        let mut trace = vec![inputs];
        for (at, [weights, biases]) in self.layers.iter().enumerate() {
            let floor = if at + 1 < self.layers.len() { 0.0 } else { f32::NEG_INFINITY };
            let mut outputs = product(weights, &trace[at]);
            for sample in outputs.as_mut_slice().chunks_exact_mut(biases.len()) {
                sample.iter_mut().zip(biases.as_slice()).for_each(|(value, bias)| *value = (*value + bias).max(floor));
            }
            trace.push(outputs);
        }
        trace
    }

    pub fn apply(&self, inputs: Matrix) -> Matrix {
        self.trace(inputs).pop().expect("a trace holds at least the inputs")
    }

    /// A loss's slope by each parameter, from its `slopes` by the outputs of a trace.
    pub fn gradient(&self, trace: &[Matrix], mut slopes: Matrix) -> Vec<f32> {
        let mut parts = Vec::new();
        for (at, [weights, _]) in self.layers.iter().enumerate().rev() {
            parts.push(product(&slopes, &Matrix::repeat(slopes.ncols(), 1, 1.0)));
            parts.push(product(&slopes, transposed(&trace[at])));
            if at > 0 {
                slopes = product(transposed(weights), &slopes);
                let pairs = slopes.as_mut_slice().iter_mut().zip(trace[at].as_slice());
                pairs.for_each(|(slope, output)| *slope = if *output > 0.0 { *slope } else { 0.0 });
            }
        }
        parts.iter().rev().map(Matrix::as_slice).collect::<Vec<_>>().concat()
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn the_gradient_is_that_of_small_changes() {
        let random = &mut rand_pcg::Pcg32::seed_from_u64(1);
        let mut network = Perceptron::untrained(&[3, 5, 4, 2], random);
        network.parameters_mut().for_each(|value| *value = random.random_range(-1.0..1.0));
        let [inputs, slopes] = [3, 2].map(|rows| Matrix::from_fn(rows, 4, |_, _| random.random_range(-1.0..1.0)));
        let gradient = network.gradient(&network.trace(inputs.clone()), slopes.clone());
        assert_eq!(gradient.len(), network.parameter_count());
        for (at, slope) in gradient.iter().enumerate() {
            let [less, more] = [-1e-3, 1e-3].map(|step| {
                let mut changed = network.clone();
                *changed.parameters_mut().nth(at).unwrap() += step;
                changed.apply(inputs.clone()).dot(&slopes)
            });
            assert!(((more - less) / 2e-3 - slope).abs() < 5e-3, "parameter {at}");
        }
    }
}
