use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

/// An acceleration counts as the speed that it adds in so many sixtieths of a second.
const SPAN_TICKS: f64 = 3.0;

struct HeadSteadiness {
    /// Turns each slip value into millimetres.
    gains: [f64; 6],
    /// Over consecutive frames, it gives a speed or an acceleration by sixtieths of a second.
    stencil: Vec<f64>,
}

pub fn loss_type() -> LossType {
    LossType::new(
        "head_steadiness",
        "Squared speed of the head within a helmet, or a free head's acceleration. With a kernel, a knock survives.",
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
    let stencil = if setup.subject.is_head_free {
        [1.0, -2.0, 1.0].map(|entry| entry * SPAN_TICKS).into()
    } else {
        vec![-1.0, 1.0]
    };
    let per_tick = setup.frames_per_tick().powi(stencil.len() as i32 - 1);
    Ok(Box::new(HeadSteadiness { gains: [radius, radius, radius, 1.0, 1.0, 1.0].map(|gain| gain * per_tick), stencil }))
}

impl Loss for HeadSteadiness {
    fn span(&self) -> usize {
        self.stencil.len()
    }

    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for (axis, gain) in self.gains.into_iter().enumerate() {
            let change: f64 = frames.iter().zip(&self.stencil).map(|(frame, entry)| entry * frame.slip()[axis]).sum();
            let slope = |(frame, entry): (usize, &f64)| (Variable::Slip { frame, axis }, gain * entry);
            out.squared(gain * change, &self.stencil.iter().enumerate().map(slope).collect::<Vec<_>>());
        }
    }
}
