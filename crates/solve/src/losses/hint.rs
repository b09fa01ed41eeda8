use std::sync::Arc;

use crate::{Frame, Hints, Loss, LossType, Residuals, Setup, Variable};

struct Hint {
    hints: Arc<Hints>,
    /// Those of them that were chosen.
    chosen: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of each control's squared distance from the muscle that it is named for. Only on a character.";
    LossType::new("hint", about, build).on_muscles().robust(0.2, "activation")
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let hints = setup.subject.hints.cloned().unwrap_or_default();
    let chosen = (0..hints.len()).filter(|&at| setup.muscles().contains(&hints[at].0)).collect();
    Ok(Box::new(Hint { hints, chosen }))
}

impl Loss for Hint {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for (muscle, values) in self.chosen.iter().map(|&at| &self.hints[at]) {
            let miss = frames[0].activations()[*muscle] - values[frames[0].number];
            out.squared(miss, &[(Variable::muscle(*muscle), 1.0)]);
        }
    }
}
