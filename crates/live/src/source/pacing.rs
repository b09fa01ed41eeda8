//! Numbers the pictures of some feeds as frames, so that the count keeps time through a stall or an absence.

use std::time::{Duration, Instant};

use mimetic_core::Rate;

/// Frames go on without a feed that has had no picture for so long. After a shorter stall, each late picture counts.
const LATE: Duration = Duration::from_millis(400);
const CATCHING_UP: Duration = Duration::from_secs(2);

pub struct Pacing<Picture> {
    period: Duration,
    /// Each feed's new picture, and when it last had one.
    pictures: Vec<Option<Picture>>,
    heard: Vec<Instant>,
    frame: usize,
    /// When the next frame should come.
    due: Instant,
    /// Until then, the pictures of frames that went by without them may come in a rush.
    caught_up: Instant,
}

impl<Picture> Pacing<Picture> {
    pub fn new(feeds: usize, rate: Rate, now: Instant) -> Self {
        let (period, pictures) = (Duration::from_secs_f64(1.0 / rate.fps()), (0..feeds).map(|_| None).collect());
        Self { period, pictures, heard: vec![now; feeds], frame: 0, due: now, caught_up: now }
    }

    pub fn hear(&mut self, feed: usize, picture: Picture, now: Instant) {
        (self.pictures[feed], self.heard[feed]) = (Some(picture), now);
    }

    fn is_there(&self, feed: usize, now: Instant) -> bool {
        now - self.heard[feed] < LATE.max(3 * self.period)
    }

    /// How long to wait for a picture before asking for a moment again.
    pub fn patience(&self, now: Instant) -> Duration {
        let is_any_there = (0..self.heard.len()).any(|feed| self.is_there(feed, now));
        if is_any_there { self.period } else { self.due.saturating_duration_since(now) }
    }

    /// A frame's number and its pictures, once every feed that is there has a new one.
    pub fn moment(&mut self, now: Instant) -> Option<(usize, Vec<Option<Picture>>)> {
        let missing = Vec::from_iter((0..self.heard.len()).filter(|&feed| self.pictures[feed].is_none()));
        let is_empty = missing.len() == self.heard.len();
        if missing.iter().any(|&feed| self.is_there(feed, now)) || (is_empty && now < self.due) {
            return None;
        }
        let pictures = self.pictures.iter_mut().map(Option::take).collect();
        // Frames have gone by for these already.
        if !is_empty && now < self.caught_up && now + self.period < self.due {
            return None;
        }
        let waited = if missing.is_empty() { 0 } else { (now - self.due).div_duration_f64(self.period) as u32 };
        self.frame += waited as usize + 1;
        self.caught_up = if is_empty { now + CATCHING_UP } else { self.caught_up };
        self.due = if now < self.caught_up { self.due + (waited + 1) * self.period } else { now + self.period };
        Some((self.frame - 1, pictures))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame's number and picture, where feeds of 10 a second give their picture at so many milliseconds.
    fn frames(arrivals: &[&dyn Fn(u64) -> Option<u64>]) -> Vec<(usize, Vec<Option<u64>>)> {
        let (start, mut frames) = (Instant::now(), Vec::new());
        let mut pacing = Pacing::new(arrivals.len(), Rate::from_fps(10.0).unwrap(), start);
        for (milliseconds, now) in (0..6000).map(|at| (at, start + Duration::from_millis(at))) {
            for (feed, arrival) in arrivals.iter().enumerate() {
                for picture in (0..60).filter(|picture| arrival(*picture) == Some(milliseconds)) {
                    pacing.hear(feed, picture, now);
                    frames.extend(pacing.moment(now));
                }
            }
            frames.extend(pacing.moment(now));
        }
        frames
    }

    #[test]
    fn the_count_keeps_time_through_stalls_and_absences() {
        let stalled =
            |until: u64| move |picture| Some(if (10..until).contains(&picture) { until } else { picture } * 100);
        let absent = |picture| (!(10..30).contains(&picture)).then_some(100 * picture + 7);
        let steady = |picture| Some(100 * picture);
        assert_eq!(frames(&[&stalled(12)]), Vec::from_iter((0..60).map(|at| (at as usize, vec![Some(at)]))));
        for frames in [frames(&[&stalled(25)]), frames(&[&absent]), frames(&[&steady, &absent])] {
            let (last, pictures) = frames.last().unwrap();
            assert!(last.abs_diff(59) <= 1 && pictures.iter().all(|picture| *picture == Some(59)), "{frames:?}");
            assert!(
                frames.iter().any(|(frame, pictures)| *frame == 20 && pictures.last() == Some(&None)),
                "{frames:?}"
            );
        }
    }
}
