//! Trains one stage's dense layers, on what the stages before it left.

use mimetic_core::Result;
use mimetic_learn::{Matrix, Perceptron};
use mimetic_solve::network::{Evidence, Outlook};
use nalgebra::DVector;
use rand::Rng;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::adam::Adam;

/// A batch is always shared out in the same way, so its sums do not depend on the threads.
const SHARES: usize = 4;
const SHARE: usize = 96;
pub const BATCH: usize = SHARES * SHARE;
const RATE: f64 = 2e-3;
/// Below this, an activation's error counts by its square.
const SLIGHT: f32 = 0.01;
/// What a millimetre of the skin's error costs, beside the summed error of the activations.
const SKIN_WEIGHT: f32 = 2.0;

pub struct Example<'a> {
    pub outlook: &'a Outlook,
    pub evidence: &'a Evidence,
    /// The unknowns as they really are.
    pub wanted: &'a [f32],
}

impl Example<'_> {
    /// The loss's slope by each output.
    fn slopes(&self, outputs: &[f32]) -> DVector<f32> {
        let (found, muscles) = (self.outlook.corrected(&self.evidence.linear, outputs), outputs.len() - 6);
        let within = |at: usize| if at < muscles { found[at].clamp(0.0, 1.0) } else { found[at] };
        let errors = DVector::from_fn(found.len(), |at, _| within(at) - self.wanted[at]);
        let on_skin = &self.outlook.motion * &errors;
        let skin_gain = SKIN_WEIGHT / (on_skin.dot(&errors) + SLIGHT).sqrt();
        let slope = |at: usize| {
            let own = if at < muscles { errors[at] / (errors[at].powi(2) + SLIGHT * SLIGHT).sqrt() } else { 0.0 };
            own + if within(at) == found[at] { skin_gain * on_skin[at] } else { 0.0 }
        };
        self.outlook.slopes_by_outputs(DVector::from_fn(found.len(), |at, _| slope(at)))
    }
}

/// `report` hears of each step.
pub fn train(
    layers: &mut Perceptron,
    examples: &[Example],
    steps: usize,
    random: &mut impl Rng,
    report: &dyn Fn(usize) -> Result<()>,
) -> Result<()> {
    let mut adam = Adam::new(layers.parameter_count());
    for step in 0..steps {
        report(step)?;
        let batch: Vec<&Example> = (0..BATCH).filter_map(|_| examples.choose(random)).collect();
        let gradient = |share: &[&Example]| {
            let inputs: Vec<&[f32]> = share.iter().map(|example| &example.evidence.inputs[..]).collect();
            let trace = layers.trace(Matrix::from_vec(inputs[0].len(), share.len(), inputs.concat()));
            let outputs = &trace[trace.len() - 1];
            let each = share.iter().zip(outputs.as_slice().chunks(outputs.nrows()));
            let slopes: Vec<_> = each.map(|(example, outputs)| example.slopes(outputs)).collect();
            layers.gradient(&trace, Matrix::from_columns(&slopes))
        };
        let mut gradients: Vec<Vec<f32>> = batch.par_chunks(SHARE).map(gradient).collect();
        let mut sum = gradients.remove(0);
        gradients.iter().for_each(|own| sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += own));
        let done = step as f64 / steps as f64;
        let changes = adam.step(sum.into_iter().map(f64::from), RATE * (20.0 * done).min(1.0 - done));
        layers.parameters_mut().zip(changes).for_each(|(value, change)| *value += change as f32);
    }
    Ok(())
}
