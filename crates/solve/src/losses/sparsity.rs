use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

/// No activation above this is taken for noise, however little it moves the skin.
const LOUDEST_NOISE: f64 = 0.02;

struct Sparsity {
    /// Each with the activation below which it is at rest.
    muscles: Vec<(usize, f64)>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the activations. Holds a muscle at exactly zero until the face clearly needs it.";
    LossType::new("sparsity", about, build).on_muscles().number(
        "quiet",
        0.0,
        "a muscle below 0.02 that moves no skin by this many mm ends at exactly 0",
    )
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let quiet = setup.number("quiet");
    if quiet < 0.0 {
        return Err("`quiet` cannot be negative".to_owned());
    }
    let chosen = setup.subject.rig.primaries().filter(|(muscle, _)| setup.muscles().contains(muscle));
    let muscles =
        chosen.map(|(muscle, shape)| (muscle, (quiet / f64::from(shape.peak().max(1e-3))).min(LOUDEST_NOISE)));
    Ok(Box::new(Sparsity { muscles: muscles.collect() }))
}

impl Loss for Sparsity {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &(muscle, _) in &self.muscles {
            out.linear(frames[0].activations()[muscle], &[(Variable::muscle(muscle), 1.0)]);
        }
    }

    /// A curve rejoins its own values at twice the level of noise, so that it leaves rest without a step.
    fn tidy(&self, activations: &mut [f64]) {
        for &(muscle, noise) in self.muscles.iter().filter(|(_, noise)| *noise > 0.0) {
            activations[muscle] = activations[muscle].min(2.0 * (activations[muscle] - noise)).max(0.0);
        }
    }
}
