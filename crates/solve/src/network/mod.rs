//! A network that goes from a frame's points to its activations and head pose, in one pass.
//!
//! The face at rest is laid on the points. Each of a few stages then poses the rig as the last one left it, gathers
//! what the points miss into one pull on each muscle, and makes a linear estimate from those pulls. Dense layers
//! correct that estimate. The work is fixed, and no frame depends on another.

mod file;
mod outlook;
mod sight;
mod take;

pub use file::RigTraits;
use mimetic_learn::{Matrix, Perceptron};
pub use outlook::{Evidence, INPUTS, Outlook};
pub use sight::{Guess, Sight};
pub use take::Inference;

use crate::Model;

#[derive(Debug, Clone, PartialEq)]
pub struct Stage {
    /// The miss, in millimetres, beyond which a point pulls no harder.
    pub reach: f32,
    pub layers: Perceptron,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MuscleNetwork {
    pub rig: RigTraits,
    pub stages: Vec<Stage>,
}

impl Stage {
    /// Takes some frames of one take on from their `guesses`.
    pub fn advance(&self, model: &Model, outlook: &Outlook, evidence: &[Evidence], guesses: &mut [Guess]) {
        let inputs: Vec<&[f32]> = evidence.iter().map(|own| &own.inputs[..]).collect();
        let outputs = self.layers.apply(Matrix::from_vec(inputs[0].len(), inputs.len(), inputs.concat()));
        for ((guess, own), outputs) in guesses.iter_mut().zip(evidence).zip(outputs.as_slice().chunks(outputs.nrows()))
        {
            guess.advance(&outlook.corrected(&own.linear, outputs), &model.head.pivot);
        }
    }
}

impl MuscleNetwork {
    /// Rises whenever the same rig and seed would give another network, so that cached ones are not reused.
    pub const REVISION: u32 = 1;

    pub fn parameter_count(&self) -> usize {
        self.stages.iter().map(|stage| stage.layers.parameter_count()).sum()
    }

    /// Also gives how well each frame shows each muscle, where 1 is as usual.
    pub fn infer(&self, model: &Model, outlook: &Outlook, sights: &[Sight]) -> (Vec<Guess>, Vec<Vec<f32>>) {
        let supports: Vec<Vec<f32>> = sights.iter().map(|sight| outlook.support(sight)).collect();
        let mut guesses: Vec<Guess> = sights.iter().map(|sight| sight.first_guess(model)).collect();
        for stage in &self.stages {
            let gather = |at: usize| outlook.evidence(model, (&sights[at], &supports[at]), &guesses[at], stage.reach);
            let evidence: Vec<Evidence> = (0..sights.len()).map(gather).collect();
            stage.advance(model, outlook, &evidence, &mut guesses);
        }
        (guesses, supports)
    }
}
