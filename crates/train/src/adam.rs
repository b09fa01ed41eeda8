use mimetic_learn::{Layer, Network};
use nalgebra::DMatrix;

/// Adam on a network's mean squared error.
pub struct Adam {
    /// The running mean of each parameter's gradient, and of its square.
    moments: Vec<[f64; 2]>,
    steps: i32,
}

/// The gradient of the mean squared distance to `targets`, in the shape of the layers.
fn gradient(network: &Network, inputs: DMatrix<f64>, targets: &DMatrix<f64>) -> Vec<Layer> {
    let mut trace = network.trace(inputs);
    let mut pull = (trace.pop().expect("a trace ends with the outputs") - targets) * (2.0 / targets.ncols() as f64);
    let mut gradient = Vec::new();
    for (layer, inputs) in network.layers.iter().zip(&trace).rev() {
        gradient.insert(0, Layer { weights: &pull * inputs.transpose(), biases: pull.column_sum() });
        pull = (layer.weights.transpose() * pull).zip_map(inputs, |pull, input| pull * Network::slope(input));
    }
    gradient
}

impl Adam {
    pub fn new(network: &Network) -> Self {
        Self { moments: vec![[0.0; 2]; network.parameters()], steps: 0 }
    }

    pub fn step(&mut self, network: &mut Network, inputs: DMatrix<f64>, targets: &DMatrix<f64>, rate: f64) {
        const MEMORY: [f64; 2] = [0.9, 0.999];
        let gradient = gradient(network, inputs, targets);
        self.steps += 1;
        let [mean_fill, square_fill] = MEMORY.map(|memory| 1.0 - memory.powi(self.steps));
        let slopes = gradient.iter().flat_map(|layer| layer.weights.as_slice().iter().chain(layer.biases.as_slice()));
        let values = network
            .layers
            .iter_mut()
            .flat_map(|layer| layer.weights.as_mut_slice().iter_mut().chain(layer.biases.as_mut_slice()));
        for ((value, slope), [mean, square]) in values.zip(slopes).zip(&mut self.moments) {
            *mean += (1.0 - MEMORY[0]) * (slope - *mean);
            *square += (1.0 - MEMORY[1]) * (slope * slope - *square);
            *value -= rate * (*mean / mean_fill) / ((*square / square_fill).sqrt() + 1e-8);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(0);
        let network = Network::random(&[3, 6, 2, 3], &mut random);
        let samples = DMatrix::from_fn(3, 4, |_, _| random.random::<f64>());
        for (index, layer) in gradient(&network, samples.clone(), &samples).iter().enumerate() {
            let cost = |weight: f64, bias: f64| {
                let mut moved = network.clone();
                moved.layers[index].weights[3] += weight;
                moved.layers[index].biases[1] += bias;
                (moved.apply(samples.clone()) - &samples).norm_squared() / 4.0
            };
            assert!(((cost(1e-6, 0.0) - cost(-1e-6, 0.0)) / 2e-6 - layer.weights[3]).abs() < 1e-7);
            assert!(((cost(0.0, 1e-6) - cost(0.0, -1e-6)) / 2e-6 - layer.biases[1]).abs() < 1e-7);
        }
    }
}
