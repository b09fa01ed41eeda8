use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

struct HeadSteadiness {
    /// Turns a frame's change in each slip value into millimetres per 1/60 s.
    gains: [f64; 6],
}

pub fn loss_type() -> LossType {
    LossType::new(
        "head_steadiness",
        "Squared speed of the head within the helmet. With a kernel, a knock survives.",
        build,
    )
    .robust(0.2, "mm per 1/60 s")
    .number("radius", 60.0, "a turn counts as the motion of skin this many mm from the face's centre")
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let radius = setup.number("radius");
    if radius < 0.0 {
        return Err("`radius` cannot be negative".to_owned());
    }
    Ok(Box::new(HeadSteadiness {
        gains: [radius, radius, radius, 1.0, 1.0, 1.0].map(|gain| gain * setup.frames_per_tick()),
    }))
}

impl Loss for HeadSteadiness {
    fn span(&self) -> usize {
        2
    }

    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for (axis, gain) in self.gains.into_iter().enumerate() {
            let derivatives = [(Variable::Slip { frame: 0, axis }, -gain), (Variable::Slip { frame: 1, axis }, gain)];
            out.squared(gain * (frames[1].slip()[axis] - frames[0].slip()[axis]), &derivatives);
        }
    }
}
