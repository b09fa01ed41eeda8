use crate::{Frame, Loss, LossType, Residuals, Variable};

struct Symmetry {
    pairs: Vec<[usize; 2]>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the squared differences between left and right. With a kernel, a wink survives.";
    LossType::new("symmetry", about, |setup| Ok(Box::new(Symmetry { pairs: setup.pairs(|muscle| muscle.mirror) })))
        .on_muscles()
        .robust(0.1, "activation")
}

impl Loss for Symmetry {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let activations = frames[0].activations();
        for &[first, second] in &self.pairs {
            let derivatives = [(Variable::muscle(first), 1.0), (Variable::muscle(second), -1.0)];
            out.squared(activations[first] - activations[second], &derivatives);
        }
    }
}
