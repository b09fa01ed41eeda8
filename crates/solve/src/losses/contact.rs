use mimetic_rig::{Gap, Mix};

use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

struct Contact {
    /// Each gap, with the share of its seam that it stands for.
    gaps: Vec<(Gap, f64)>,
    snap: f64,
    give: f64,
}

pub fn loss_type() -> LossType {
    LossType::new(
        "contact",
        "Mean squared overlap of the lips, and of each eye's lids. Edges that nearly meet are drawn shut.",
        build,
    )
    .robust(0.5, "mm")
    .number("snap", 0.5, "a gap of well under this many mm is drawn shut")
    .number("give", 0.0, "flesh may be pressed this many mm into the other edge at no cost")
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let (snap, give) = (setup.number("snap"), setup.number("give"));
    if snap < 0.0 || give < 0.0 {
        return Err("`snap` and `give` cannot be negative".to_owned());
    }
    let gaps = setup
        .subject
        .anatomy
        .seams
        .iter()
        .flat_map(|seam| seam.gaps.iter().map(|gap| (gap.clone(), 1.0 / seam.gaps.len() as f64)));
    Ok(Box::new(Contact { gaps: gaps.collect(), snap, give }))
}

/// A gap's derivatives, times `gain`.
pub(crate) fn gap_slopes(gap: &Gap, mix: &Mix, gain: f64) -> Vec<(Variable, f64)> {
    gap.slopes(mix).map(|(muscle, slope)| (Variable::muscle(muscle), gain * slope)).collect()
}

impl Loss for Contact {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for (gap, share) in &self.gaps {
            let opening = gap.at(frames[0].mix);
            let (residual, slope) = if opening < -self.give {
                (opening + self.give, 1.0)
            } else if opening > 0.0 && self.snap > 0.0 {
                // The cost levels off as the edges part, so an open mouth is left alone.
                let eased = (2.0 * opening / self.snap).tanh();
                (eased * self.snap / 2.0, 1.0 - eased * eased)
            } else {
                continue;
            };
            let slopes = if slope > 1e-6 { gap_slopes(gap, frames[0].mix, share.sqrt() * slope) } else { Vec::new() };
            out.squared(share.sqrt() * residual, &slopes);
        }
    }
}
