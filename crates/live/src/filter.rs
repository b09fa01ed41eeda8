//! Holds a resting face still, and lets a blink through.

use mimetic_core::FrameState;

/// A value that only trembles follows over about so many seconds.
const SLOWEST: f64 = 0.3;
/// What counts as trembling in studio footage: of an activation, and of the head in millimetres.
const TREMBLE: [f64; 2] = [0.01, 0.05];
/// A turn counts as the motion of skin this many millimetres from the face's centre.
const RADIUS: f64 = 60.0;
/// The share of the trend that the latest miss makes up.
const LATEST: f64 = 0.6;
/// An activation below this has come to rest.
const AT_REST: f64 = 0.002;

/// Each value follows at once if it keeps missing on one side by more than noise would, and slowly if not.
#[derive(Default)]
pub struct Filter {
    state: Option<FrameState>,
    trends: Vec<f64>,
}

impl Filter {
    /// `seen` is so many `seconds` after the last, in footage that is so many times as coarse as a studio's.
    pub fn pass(&mut self, seen: &FrameState, seconds: f64, coarseness: f64) -> &FrameState {
        let (state, muscles) = (self.state.get_or_insert_with(|| seen.clone()), seen.activations.len());
        self.trends.resize(muscles + 6, 0.0);
        let trembles = std::iter::repeat_n(TREMBLE[0], muscles).chain([TREMBLE[1] / RADIUS; 3]).chain([TREMBLE[1]; 3]);
        let slowest = 1.0 - (-seconds / SLOWEST).exp();
        for (((value, seen), trend), tremble) in
            state.values_mut().zip(seen.values()).zip(&mut self.trends).zip(trembles)
        {
            *trend += LATEST * (seen - *value - *trend);
            let surprise = (*trend / (tremble * coarseness)).powi(2);
            *value += (seen - *value) * (slowest + surprise) / (1.0 + surprise);
        }
        let resting =
            state.activations.iter_mut().zip(&seen.activations).filter(|(own, seen)| **own < AT_REST && **seen == 0.0);
        resting.for_each(|(own, _)| *own = 0.0);
        state
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut filter = Filter::default();
        let state = |value| FrameState { activations: vec![value], slip: [0.0; 6] };
        values.into_iter().map(|value| filter.pass(&state(value), 1.0 / 30.0, 2.0).activations[0]).collect()
    }

    #[test]
    fn a_tremble_is_held_and_a_blink_of_one_frame_passes() {
        let trembling = (0..200).map(|frame| 0.3 + 0.01 * (frame as f64 * 2.4).sin());
        assert!(filtered(trembling).windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.003));
        let blink = filtered([0.0, 0.0, 1.0, 0.0, 0.0].into_iter().chain([0.0; 30]));
        assert!(blink[2] > 0.99 && blink[3] < 0.01 && blink[34] == 0.0, "{blink:?}");
    }
}
