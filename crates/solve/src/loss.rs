use std::sync::Arc;

use mimetic_core::{Camera, FrameState, Observation, Vec3d};
use mimetic_learn::Prior;
use mimetic_rig::{Mix, Muscle};
use nalgebra::Rotation3;

use crate::{Residuals, Subject};

/// One term of the objective. It writes residuals and their derivatives, and nothing else.
pub trait Loss: Send + Sync {
    /// How many consecutive frames one evaluation sees.
    fn span(&self) -> usize {
        1
    }

    /// Called for every run of [`span`](Self::span) consecutive frames.
    fn residuals(&self, frames: &[Frame<'_>], out: &mut Residuals<'_>);

    /// Has the last word on a solved frame.
    #[doc(hidden)]
    fn tidy(&self, _activations: &mut [f64]) {}
}

/// One frame, at the optimiser's current guess.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// Within the take.
    pub(crate) number: usize,
    pub(crate) mix: &'a Mix,
    pub(crate) state: &'a FrameState,
    /// From the rig's axes to capture space's.
    pub(crate) turn: &'a Rotation3<f64>,
    pub(crate) positions: &'a [Vec3d],
    pub(crate) observations: &'a [Observation],
    pub(crate) cameras: &'a [Camera],
}

impl Frame<'_> {
    /// One for each muscle, from 0 to 1.
    pub fn activations(&self) -> &[f64] {
        &self.state.activations
    }

    /// The head's slip from its place in the reference frame, in the rig's axes: a rotation vector
    /// in radians about the face's centre, then a shift in millimetres.
    pub fn slip(&self) -> [f64; 6] {
        self.state.slip
    }

    /// Where the posed rig puts a skin point, in capture space.
    pub fn position(&self, point: usize) -> [f64; 3] {
        self.positions[point].into()
    }

    /// Where a skin point was tracked to, in capture space, and a confidence of at most 1.
    pub fn tracked(&self, point: usize) -> Option<([f64; 3], f64)> {
        let seen = &self.observations[point];
        (seen.confidence() > 0.0).then(|| (seen.position.cast().into(), seen.confidence().into()))
    }
}

/// What a loss is built from: its table in the configuration, applied to a rig and a take.
pub struct Setup<'a> {
    pub(crate) subject: Subject<'a>,
    pub(crate) prior: Option<&'a Arc<Prior>>,
    pub(crate) muscles: Vec<usize>,
    pub(crate) points: Vec<usize>,
    pub(crate) numbers: &'a [(&'static str, f64)],
}

impl Setup<'_> {
    /// The muscles that `muscles` and `region` chose, or all of them.
    pub fn muscles(&self) -> &[usize] {
        &self.muscles
    }

    /// A muscle's column in `curves.csv`.
    pub fn muscle_name(&self, muscle: usize) -> &str {
        &self.subject.rig.muscles()[muscle].name
    }

    /// The skin points that `region` chose, or all of them.
    pub fn points(&self) -> &[usize] {
        &self.points
    }

    /// Frames a second.
    pub fn frame_rate(&self) -> f64 {
        self.subject.frame_rate
    }

    /// The value of a key declared with [`LossType::number`](crate::LossType::number).
    ///
    /// # Panics
    /// If the loss type did not declare `key`.
    pub fn number(&self, key: &str) -> f64 {
        let found = self.numbers.iter().find(|(name, _)| *name == key);
        found.unwrap_or_else(|| panic!("the loss type does not declare `{key}`")).1
    }

    /// Frames in a sixtieth of a second, the unit of time for every built-in loss.
    pub(crate) fn frames_per_tick(&self) -> f64 {
        self.subject.frame_rate / 60.0
    }

    /// Each pair of related muscles once, where either of them was chosen.
    pub(crate) fn pairs<Others: IntoIterator<Item = usize>>(
        &self,
        related: impl Fn(&Muscle) -> Others,
    ) -> Vec<[usize; 2]> {
        pairs(self.subject.rig.muscles(), related)
            .filter(|pair| pair.iter().any(|muscle| self.muscles.contains(muscle)))
            .collect()
    }
}

pub(crate) fn pairs<Others: IntoIterator<Item = usize>>(
    muscles: &[Muscle],
    related: impl Fn(&Muscle) -> Others,
) -> impl Iterator<Item = [usize; 2]> {
    let with_first = move |(first, muscle)| related(muscle).into_iter().map(move |second| [first, second]);
    muscles.iter().enumerate().flat_map(with_first).filter(|pair| pair[0] < pair[1])
}
