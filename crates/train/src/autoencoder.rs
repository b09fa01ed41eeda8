use mimetic_core::{Error, Result};
use mimetic_learn::{Layer, Network, Pca};
use nalgebra::DMatrix;
use rand::{Rng, SeedableRng};

use crate::adam::Adam;

const LEAST_FRAMES: usize = 50;
const BATCH: usize = 64;
/// Small data sets are learned sooner.
const STEPS: std::ops::RangeInclusive<usize> = 3000..=15_000;
const MOST_PARAMETERS: usize = 100_000;
/// The most that an input is disturbed, so that the network learns the way back.
const NOISE: f64 = 0.2;
/// A channel rests at the value that it is below for this share of a recording.
const RESTING_SHARE: f64 = 0.25;

#[derive(Debug, Clone)]
pub struct Trained {
    pub network: Network,
    /// The size of the network's narrowest layer, and of the PCA.
    pub code_size: usize,
    pub frames: usize,
    pub held_back: usize,
    /// Root mean square error on the held-back frames as they are: the network's, then PCA's.
    pub clean_errors: [f64; 2],
    /// The same, from disturbed copies of them.
    pub noisy_errors: [f64; 2],
}

/// A tracker reads a resting face as slightly active. Takes that out, and keeps 1 at 1.
fn remove_resting_bias(recording: &mut [Vec<f64>]) {
    for channel in 0..recording.first().map_or(0, Vec::len) {
        let mut values: Vec<f64> = recording.iter().map(|frame| frame[channel]).collect();
        values.sort_by(f64::total_cmp);
        let rest = values[(values.len() as f64 * RESTING_SHARE) as usize].clamp(0.0, 0.5);
        recording
            .iter_mut()
            .for_each(|frame| frame[channel] = ((frame[channel] - rest) / (1.0 - rest)).clamp(0.0, 1.0));
    }
}

/// Each recording is a row of activations for each frame. `mirrors` gives each channel's other side,
/// or itself. `progress` hears the steps done and the steps in all.
pub fn train_prior(
    mut recordings: Vec<Vec<Vec<f64>>>,
    mirrors: &[usize],
    seed: u64,
    progress: &dyn Fn(usize, usize),
) -> Result<Trained> {
    recordings.iter_mut().for_each(|recording| remove_resting_bias(recording));
    let (frames, channels) = (recordings.concat(), mirrors.len());
    if frames.len() < LEAST_FRAMES {
        return Err(Error::new(format!("the curves have {} frames, and a prior needs {LEAST_FRAMES}", frames.len()))
            .remedy("give a longer recording, such as a range of motion"));
    }
    // Neighbouring frames are nearly alike, so whole stretches are held back.
    let stretch = (frames.len() / 25).min(60);
    let gather = |held: bool| {
        let chosen = frames.chunks(stretch).enumerate().filter(|(index, _)| (index % 5 == 2) == held);
        let values: Vec<f64> = chosen.flat_map(|(_, stretch)| stretch.concat()).collect();
        DMatrix::from_vec(channels, values.len() / channels, values)
    };
    let (learning, held_back) = (gather(false), gather(true));

    let code_size = (channels / 3).clamp(1, 32);
    let width = (MOST_PARAMETERS / (2 * (channels + code_size) + 32)).min(128);
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let mut network = Network::random(&[channels, width, code_size, width, channels], &mut random);
    let (mut adam, steps) = (Adam::new(network.parameters()), (4 * frames.len()).clamp(*STEPS.start(), *STEPS.end()));
    for step in 0..steps {
        let mut batch = DMatrix::zeros(channels, BATCH);
        for mut sample in batch.column_iter_mut() {
            // An expression stays plausible when it is mirrored, fainter, or joined by another.
            let (frame, mirrored, gain) =
                (random.random_range(0..learning.ncols()), random.random(), random.random_range(0.5..1.3));
            let (other, share) =
                (random.random_range(0..learning.ncols()), if random.random() { random.random::<f64>() } else { 0.0 });
            for channel in 0..channels {
                sample[channel] = (gain * learning[(if mirrored { mirrors[channel] } else { channel }, frame)]
                    + share * learning[(channel, other)])
                    .min(1.0);
            }
        }
        let rate = 0.003 * (1.0 - step as f64 / steps as f64);
        let gradient = gradient(&network, disturbed(&batch, &mut random), &batch);
        let slopes = gradient.iter().flat_map(|layer| layer.weights.iter().chain(&layer.biases)).copied();
        let values = network.layers.iter_mut().flat_map(|layer| layer.weights.iter_mut().chain(&mut layer.biases));
        values.zip(adam.step(slopes, rate)).for_each(|(value, change)| *value += change);
        progress(step + 1, steps);
    }

    let pca = Pca::fit(&learning, code_size);
    let errors = |inputs: DMatrix<f64>| {
        [network.apply(inputs.clone()), pca.reconstruct(&inputs)]
            .map(|outputs| (outputs - &held_back).norm() / (held_back.len() as f64).sqrt())
    };
    Ok(Trained {
        clean_errors: errors(held_back.clone()),
        noisy_errors: errors(disturbed(&held_back, &mut random)),
        frames: frames.len(),
        held_back: held_back.ncols(),
        code_size,
        network,
    })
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

fn disturbed(samples: &DMatrix<f64>, random: &mut impl Rng) -> DMatrix<f64> {
    samples.map(|value| (value + NOISE * (random.random::<f64>() - random.random::<f64>())).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resting_bias_goes_and_full_strength_stays() {
        let mut recording: Vec<Vec<f64>> = (0..100).map(|frame| vec![if frame < 90 { 0.2 } else { 1.0 }]).collect();
        remove_resting_bias(&mut recording);
        assert_eq!((recording[0][0], recording[99][0]), (0.0, 1.0));
    }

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
