use crate::{Frame, Loss, LossType, Residuals, Variable};

struct Sparsity {
    muscles: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the activations. Holds a muscle at exactly zero until the face clearly needs it.";
    LossType::new("sparsity", about, |setup| Ok(Box::new(Sparsity { muscles: setup.muscles().to_vec() }))).on_muscles()
}

impl Loss for Sparsity {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &muscle in &self.muscles {
            out.linear(frames[0].activations()[muscle], &[(Variable::muscle(muscle), 1.0)]);
        }
    }
}
