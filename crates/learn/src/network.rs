use nalgebra::{DMatrix, DVector};
use rand::Rng;

#[derive(Debug, Clone, PartialEq)]
pub struct Layer {
    /// A row for each output.
    pub weights: DMatrix<f64>,
    pub biases: DVector<f64>,
}

/// Dense layers, with a smooth rectifier after each but the last.
#[derive(Debug, Clone, PartialEq)]
pub struct Network {
    pub layers: Vec<Layer>,
}

/// How far from zero the rectifier is rounded, squared.
const ROUNDING: f64 = 0.25;

impl Network {
    /// `sizes` runs from the input to the output.
    pub fn random(sizes: &[usize], random: &mut impl Rng) -> Self {
        let layer = |pair: &[usize]| {
            let limit = (3.0 / pair[0] as f64).sqrt();
            Layer {
                weights: DMatrix::from_fn(pair[1], pair[0], |_, _| random.random_range(-limit..limit)),
                biases: DVector::zeros(pair[1]),
            }
        };
        Self { layers: sizes.windows(2).map(layer).collect() }
    }

    pub fn parameters(&self) -> usize {
        self.layers.iter().map(|layer| layer.weights.len() + layer.biases.len()).sum()
    }

    /// The inputs, then each layer's outputs. Each column is a sample.
    pub fn trace(&self, inputs: DMatrix<f64>) -> Vec<DMatrix<f64>> {
        let mut trace = vec![inputs];
        for (index, layer) in self.layers.iter().enumerate() {
            let mut outputs = &layer.weights * &trace[index];
            outputs.column_iter_mut().for_each(|mut column| column += &layer.biases);
            if index + 1 < self.layers.len() {
                outputs.apply(|value| *value = (*value + (*value * *value + ROUNDING).sqrt()) / 2.0);
            }
            trace.push(outputs);
        }
        trace
    }

    pub fn apply(&self, inputs: DMatrix<f64>) -> DMatrix<f64> {
        self.trace(inputs).pop().expect("a trace holds at least the inputs")
    }

    /// The rectifier's slope, from its output.
    #[inline]
    pub fn slope(output: f64) -> f64 {
        output * output / (output * output + ROUNDING / 4.0)
    }

    /// The derivative of each output by each input, at one sample's trace.
    pub fn jacobian(&self, trace: &[DMatrix<f64>]) -> DMatrix<f64> {
        let mut jacobian = self.layers[0].weights.clone();
        for (layer, inputs) in self.layers.iter().zip(trace).skip(1) {
            let slopes = inputs.map(Self::slope);
            jacobian.column_iter_mut().for_each(|mut column| column.component_mul_assign(&slopes.column(0)));
            jacobian = &layer.weights * jacobian;
        }
        jacobian
    }
}
