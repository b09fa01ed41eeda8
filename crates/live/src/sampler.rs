//! Keeps frames from all that has been watched, and says when there are enough to learn more from.

use std::sync::Arc;

use mimetic_core::Picture;
use mimetic_track::Glimpse;

/// Seconds of the face after which it is learnt anew. Nothing more is kept after the last.
const LESSONS: [f64; 4] = [1.5, 5.0, 15.0, 45.0];
const MOST_KEPT: usize = 48;
const FIRST_SECONDS_APART: f64 = 0.1;

/// A frame's faces, with the pictures that show one.
pub struct Sample {
    pub glimpse: Glimpse,
    pub pictures: Vec<Option<Picture>>,
}

#[derive(Default)]
pub struct Sampler {
    pub kept: Vec<Arc<Sample>>,
    /// The face that was taken as neutral.
    pub neutral: Option<Arc<Sample>>,
    watched: f64,
    next_at: f64,
    halvings: i32,
    lessons: usize,
}

impl Sampler {
    /// Of a face that has been seen for so many more `seconds`.
    pub fn watch(&mut self, seconds: f64, sample: impl FnOnce() -> Sample) {
        self.watched += seconds;
        if self.watched < self.next_at || self.lessons == LESSONS.len() {
            return;
        }
        if self.kept.len() == MOST_KEPT {
            (self.kept, self.halvings) = (self.kept.iter().step_by(2).cloned().collect(), self.halvings + 1);
        }
        self.kept.push(sample().into());
        self.next_at = self.watched + FIRST_SECONDS_APART * 2f64.powi(self.halvings);
    }

    /// Says so once for each.
    pub fn is_lesson_due(&mut self) -> bool {
        let due = LESSONS.iter().filter(|seconds| self.watched >= **seconds).count();
        std::mem::replace(&mut self.lessons, due) < due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_leaves_a_few_samples_from_all_of_its_lessons() {
        let (mut sampler, mut lessons) = (Sampler::default(), Vec::new());
        for frame in 0..108_000 {
            let glimpse = Glimpse { frame, faces: Vec::new(), spotters: Vec::new(), is_neutral: false };
            sampler.watch(1.0 / 30.0, || Sample { glimpse, pictures: Vec::new() });
            lessons.extend(sampler.is_lesson_due().then_some((frame + 2) / 30));
        }
        let frames: Vec<usize> = sampler.kept.iter().map(|sample| sample.glimpse.frame).collect();
        assert_eq!(lessons, [1, 5, 15, 45]);
        assert!(
            (24..=MOST_KEPT).contains(&frames.len()) && frames.windows(2).all(|pair| pair[1] - pair[0] < 70),
            "{frames:?}"
        );
    }
}
