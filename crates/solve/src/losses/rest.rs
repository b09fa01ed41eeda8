use crate::{Frame, Loss, LossType, Residuals, Variable};

pub struct Rest {
    pub muscles: Vec<usize>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the squared activations. Relaxes unseen muscles, and shares work between alike ones.";
    LossType::new("rest", about, |setup| Ok(Box::new(Rest { muscles: setup.muscles().to_vec() })))
        .on_muscles()
        .robust(0.2, "activation")
}

impl Loss for Rest {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &muscle in &self.muscles {
            out.squared(frames[0].activations()[muscle], &[(Variable::muscle(muscle), 1.0)]);
        }
    }
}
