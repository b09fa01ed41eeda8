use mimetic_rig::Muscle;

use crate::loss::pairs;
use crate::{Frame, Loss, LossType, Residuals, Variable};

pub struct Antagonist {
    pairs: Vec<[usize; 2]>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the squared products of muscles that the atlas opposes, so that they do not cancel out.";
    LossType::new("antagonist", about, |setup| {
        Ok(Box::new(Antagonist { pairs: setup.pairs(|muscle| muscle.antagonists.clone()) }))
    })
    .on_muscles()
    .robust(0.05, "activation squared")
}

impl Antagonist {
    pub fn all(muscles: &[Muscle]) -> Self {
        Self { pairs: pairs(muscles, |muscle| muscle.antagonists.clone()).collect() }
    }
}

impl Loss for Antagonist {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &[first, second] in &self.pairs {
            let [a, b] = [first, second].map(|muscle| frames[0].activations()[muscle]);
            out.squared(a * b, &[(Variable::muscle(first), b), (Variable::muscle(second), a)]);
        }
    }
}
