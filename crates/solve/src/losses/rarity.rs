use mimetic_core::Anchor;
use mimetic_rig::Rig;

use crate::{Frame, Loss, LossType, Residuals, Variable};

/// A muscle's motion counts in all directions, so one that mostly moves the skin towards an only camera is held back most.
#[derive(Clone)]
pub struct Rarity {
    /// Each muscle, and the root of its cost at full activation.
    gains: Vec<(usize, f64)>,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared motion of the skin by each muscle, times its rarity in the atlas. Only where the network guides.";
    let kind = LossType::new("rarity", about, |setup| {
        let mut loss = Rarity::new(setup.subject.rig, setup.subject.anchors);
        loss.gains.retain(|(muscle, _)| setup.muscles().contains(muscle));
        Ok(Box::new(loss))
    });
    LossType { is_for_marks: true, ..kind.on_muscles() }
}

impl Rarity {
    pub fn new(rig: &Rig, anchors: &[Anchor]) -> Self {
        let gain = |(muscle, shape): (usize, &mimetic_core::Shape)| {
            let moves = shape.to_dense(rig.mesh.vertices.len());
            let motion = anchors.iter().map(|anchor| f64::from(anchor.blend(&moves).norm_squared())).sum::<f64>();
            (muscle, (rig.muscles()[muscle].rarity * motion / anchors.len() as f64).sqrt())
        };
        Self { gains: rig.primaries().map(gain).collect() }
    }
}

impl Loss for Rarity {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &(muscle, gain) in &self.gains {
            out.squared(gain * frames[0].activations()[muscle], &[(Variable::muscle(muscle), gain)]);
        }
    }
}
