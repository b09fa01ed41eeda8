//! Keeps the face from jumping when it is lost, found again or understood anew.

/// A lost face is held for so many seconds, which bridges a missed frame, and then takes so many to come to rest.
const HELD: f64 = 0.15;
const TO_REST: f64 = 0.6;
/// Seconds from where it was to where it is found.
const TO_FACE: f64 = 0.25;

/// Values at rest are zero.
#[derive(Default)]
pub struct Easing {
    shown: Vec<f64>,
    /// When the face was last seen, and how it was shown then.
    seen: Option<(f64, Vec<f64>)>,
    /// When a jump began, and how far it had to go.
    jump: Option<(f64, Vec<f64>)>,
    is_broken: bool,
}

/// From 1 down to 0, as so many `seconds` go by of the `whole`.
fn left(seconds: f64, whole: f64) -> f64 {
    f64::from(mimetic_core::ease(whole as f32, 0.0, seconds as f32))
}

impl Easing {
    /// The next face will not follow on from the last.
    pub fn interrupt(&mut self) {
        self.is_broken = true;
    }

    /// What to show at a time in seconds, of so many values.
    pub fn show(&mut self, now: f64, face: Option<Vec<f64>>, count: usize) -> &[f64] {
        let Some(face) = face else {
            let (when, was) = self.seen.clone().unwrap_or((now, vec![0.0; count]));
            self.is_broken |= now - when > HELD || self.seen.is_none();
            self.shown = was.iter().map(|value| value * left(now - when - HELD, TO_REST)).collect();
            return &self.shown;
        };
        if std::mem::take(&mut self.is_broken) && !self.shown.is_empty() {
            self.jump = Some((now, self.shown.iter().zip(&face).map(|(shown, face)| shown - face).collect()));
        }
        self.shown = face;
        if let Some((when, jump)) = &self.jump {
            self.shown.iter_mut().zip(jump).for_each(|(value, jump)| *value += jump * left(now - when, TO_FACE));
        }
        self.seen = Some((now, self.shown.clone()));
        &self.shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_face_goes_to_rest_and_comes_back_with_no_jump() {
        let mut easing = Easing::default();
        let face = |frame: usize| (!(10..50).contains(&frame) && frame != 5).then(|| vec![0.8]);
        let shown: Vec<f64> = (0..70).map(|frame| easing.show(frame as f64 / 30.0, face(frame), 1)[0]).collect();
        assert_eq!([shown[0], shown[5], shown[12], shown[35], shown[69]], [0.8, 0.8, 0.8, 0.0, 0.8]);
        assert!(shown.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.17), "{shown:?}");
    }
}
