use crate::{Frame, Loss, Residuals, Setup, Variable};

/// A finite difference of each muscle over `N` frames.
pub struct Difference<const N: usize> {
    /// Each with a factor on its difference.
    muscles: Vec<(usize, f64)>,
    stencil: [f64; N],
}

impl<const N: usize> Difference<N> {
    /// `stencil` is for steps of one frame; it is scaled here so that the frame rate drops out.
    pub fn new(setup: &Setup, stencil: [f64; N]) -> Self {
        let per_tick = setup.frames_per_tick().powi(N as i32 - 1);
        Self {
            muscles: setup.muscles().iter().map(|&muscle| (muscle, 1.0)).collect(),
            stencil: stencil.map(|entry| entry * per_tick),
        }
    }

    pub fn weighed(mut self, gain: impl Fn(usize) -> f64) -> Self {
        self.muscles.iter_mut().for_each(|(muscle, own)| *own = gain(*muscle));
        self
    }
}

impl<const N: usize> Loss for Difference<N> {
    fn span(&self) -> usize {
        N
    }

    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &(muscle, gain) in &self.muscles {
            let stencil = self.stencil.map(|entry| entry * gain);
            let change = frames.iter().zip(stencil).map(|(frame, entry)| entry * frame.activations()[muscle]).sum();
            let derivatives: [_; N] = std::array::from_fn(|frame| (Variable::Muscle { frame, muscle }, stencil[frame]));
            out.squared(change, &derivatives);
        }
    }
}
