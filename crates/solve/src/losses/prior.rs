use std::sync::Arc;

use mimetic_learn::Prior;
use nalgebra::DMatrix;

use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

struct Plausibility {
    prior: Arc<Prior>,
    /// The rig's number for each of the prior's muscles.
    inputs: Vec<usize>,
    /// The prior's muscles that were chosen.
    outputs: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about =
        "Sum of the squared differences between the activations and the nearest plausible ones, by a trained prior.";
    LossType { takes_prior: true, ..LossType::new("prior", about, build).on_muscles().robust(0.1, "activation") }
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let prior = setup.prior.ok_or("it needs a `file`, which `mimetic prior train` makes")?;
    let known: Vec<&str> = prior.muscles.iter().chain(&prior.unlearned).map(String::as_str).collect();
    let own: Vec<&str> = setup.subject.rig.muscles().iter().map(|muscle| muscle.name.as_str()).collect();
    let only_in = |these: &[&str], those: &[&str], holder: &str| {
        let names: Vec<&str> = these.iter().copied().filter(|name| !those.contains(name)).collect();
        (!names.is_empty()).then(|| format!("only the {holder} has {}; ", names.join(", ")))
    };
    let differences: String =
        [only_in(&known, &own, "prior"), only_in(&own, &known, "rig")].into_iter().flatten().collect();
    if !differences.is_empty() {
        return Err(format!(
            "the prior is for other muscles than the rig's: {differences}train it again with this rig"
        ));
    }
    let inputs: Vec<usize> =
        prior.muscles.iter().filter_map(|name| own.iter().position(|other| other == name)).collect();
    let outputs = (0..inputs.len()).filter(|&output| setup.muscles().contains(&inputs[output])).collect();
    Ok(Box::new(Plausibility { prior: prior.clone(), inputs, outputs }))
}

impl Loss for Plausibility {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let network = &self.prior.network;
        let trace = network
            .trace(DMatrix::from_fn(self.inputs.len(), 1, |input, _| frames[0].activations()[self.inputs[input]]));
        let identity = DMatrix::identity(self.inputs.len(), self.inputs.len());
        let slopes = out.derivatives.is_some().then(|| network.jacobian(&trace) - identity);
        for &output in &self.outputs {
            let row = slopes.iter().flat_map(|slopes| {
                self.inputs
                    .iter()
                    .enumerate()
                    .map(move |(input, &muscle)| (Variable::muscle(muscle), slopes[(output, input)]))
            });
            out.squared(trace[trace.len() - 1][output] - trace[0][output], &row.collect::<Vec<_>>());
        }
    }
}
