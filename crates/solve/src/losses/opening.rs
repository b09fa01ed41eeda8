use mimetic_core::{HeadFrame, Vec3d};
use mimetic_rig::Gap;

use super::gap_slopes;
use crate::{Frame, Loss, LossType, Residuals, Subject, Variable};

/// A gap is known far better than where its edges are, since both edges are misplaced alike.
#[derive(Clone)]
pub struct Opening {
    /// The upper and the lower point, and the rig's gap between them.
    pairs: Vec<([usize; 2], Gap)>,
    up: Vec3d,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared miss of the gaps between the lips and between the lids, where their edges were measured.";
    let kind = LossType::new("opening", about, |setup| Ok(Box::new(Opening::new(&setup.subject))));
    LossType { is_for_marks: true, ..kind.robust(1.0, "mm") }
}

impl Opening {
    pub fn new(Subject { rig, anatomy, anchors, openings, .. }: &Subject) -> Self {
        let up = anatomy.axes[1];
        let gap = |pair: [usize; 2]| Gap::between(&rig.mesh, pair.map(|point| anchors[point]), up);
        Self { pairs: openings.iter().map(|&pair| (pair, gap(pair))).collect(), up: up.cast() }
    }
}

impl Loss for Opening {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let (frame, turns) = (&frames[0], HeadFrame::slip_slopes(&frames[0].slip()).0);
        for (pair, gap) in &self.pairs {
            let [upper, lower] = pair.map(|point| &frame.observations[point]);
            let gain = (f64::from(upper.confidence().min(lower.confidence())) / self.pairs.len() as f64).sqrt();
            if gain > 0.0 {
                let seen = frame.turn.inverse_transform_vector(&(upper.position - lower.position).cast());
                let (mut slopes, by_turn) = (gap_slopes(gap, frame.mix, gain), turns.tr_mul(&seen.cross(&self.up)));
                slopes.extend((0..3).map(|axis| (Variable::Slip { frame: 0, axis }, gain * by_turn[axis])));
                out.squared(gain * (gap.at(frame.mix) - self.up.dot(&seen)), &slopes);
            }
        }
    }
}
