use crate::{Frame, Loss, Residuals, Setup, Variable};

/// A finite difference of each muscle over `N` frames.
pub struct Difference<const N: usize> {
    muscles: Vec<usize>,
    stencil: [f64; N],
}

impl<const N: usize> Difference<N> {
    /// `stencil` is for steps of one frame; it is scaled here so that the frame rate drops out.
    pub fn new(setup: &Setup, stencil: [f64; N]) -> Self {
        let per_tick = setup.frames_per_tick().powi(N as i32 - 1);
        Self { muscles: setup.muscles().to_vec(), stencil: stencil.map(|entry| entry * per_tick) }
    }
}

impl<const N: usize> Loss for Difference<N> {
    fn span(&self) -> usize {
        N
    }

    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        for &muscle in &self.muscles {
            let change =
                frames.iter().zip(self.stencil).map(|(frame, entry)| entry * frame.activations()[muscle]).sum();
            let derivatives: [_; N] =
                std::array::from_fn(|frame| (Variable::Muscle { frame, muscle }, self.stencil[frame]));
            out.squared(change, &derivatives);
        }
    }
}
