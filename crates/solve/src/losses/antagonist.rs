use mimetic_rig::{Muscle, Side};

use crate::loss::pairs;
use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

pub struct Antagonist {
    /// Each with a factor on its product.
    pairs: Vec<([usize; 2], f64)>,
}

pub fn loss_type() -> LossType {
    let about = "Sum of the squared products of muscles that the atlas opposes, so that they do not cancel out.";
    LossType::new("antagonist", about, build).on_muscles().robust(0.05, "activation squared").number(
        "exclusive",
        130.0,
        "a pair that turns an eye, or shifts the jaw or the mouth, in opposite ways costs this many times more",
    )
}

/// A brow can be raised and knitted at once, but a jaw cannot go both left and right.
fn are_exclusive(pair: [&Muscle; 2]) -> bool {
    let sides = pair.map(|muscle| muscle.side);
    (sides.contains(&Side::Left) && sides.contains(&Side::Right))
        || pair.iter().all(|muscle| muscle.region.as_deref() == Some("eyes"))
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let (exclusive, muscles) = (setup.number("exclusive"), setup.subject.rig.muscles());
    if exclusive < 0.0 {
        return Err("`exclusive` cannot be negative".to_owned());
    }
    let gain = |pair: [usize; 2]| if are_exclusive(pair.map(|at| &muscles[at])) { exclusive.sqrt() } else { 1.0 };
    let pairs = setup.pairs(|muscle| muscle.antagonists.clone());
    Ok(Box::new(Antagonist { pairs: pairs.into_iter().map(|pair| (pair, gain(pair))).collect() }))
}

impl Antagonist {
    pub fn all(muscles: &[Muscle]) -> Self {
        Self { pairs: pairs(muscles, |muscle| muscle.antagonists.clone()).map(|pair| (pair, 1.0)).collect() }
    }
}

impl Loss for Antagonist {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &([first, second], gain) in &self.pairs {
            let [a, b] = [first, second].map(|muscle| frames[0].activations()[muscle]);
            out.squared(gain * a * b, &[(Variable::muscle(first), gain * b), (Variable::muscle(second), gain * a)]);
        }
    }
}
