//! Numbers the pictures of some feeds as frames, so that the count keeps time through a stall or an absence.

use std::time::{Duration, Instant};

use mimetic_core::Rate;

/// Frames go on without a feed that has had no picture for so long. After a shorter stall, each late picture counts.
const LATE: Duration = Duration::from_millis(400);
/// A feed has caught up once it has gained nothing on the clock for so long, or in any case after so long.
const STEADY: Duration = Duration::from_millis(200);
const LONGEST_RUSH: Duration = Duration::from_secs(3);

/// The old pictures that a feed gives as fast as it can, when it starts or comes back.
struct Rush {
    began: Instant,
    pictures: u32,
    /// The most that it has been ahead of the clock, and when that was.
    lead: (Duration, Instant),
}

impl Rush {
    fn is_over(&mut self, now: Instant, period: Duration) -> bool {
        let lead = (period * self.pictures).saturating_sub(now - self.began);
        self.pictures += 1;
        if lead > self.lead.0 + period / 2 {
            self.lead = (lead, now);
        }
        now - self.lead.1 >= STEADY || now - self.began > LONGEST_RUSH
    }
}

struct Lane<Picture> {
    picture: Option<Picture>,
    /// When it last had one that counted.
    heard: Option<Instant>,
    rush: Option<Rush>,
}

pub struct Pacing<Picture> {
    period: Duration,
    lanes: Vec<Lane<Picture>>,
    frame: usize,
    /// When the next frame should come, once there has been one.
    due: Option<Instant>,
    /// Whether a feed has come since the last frame.
    is_joining: bool,
}

impl<Picture> Pacing<Picture> {
    pub fn new(feeds: usize, rate: Rate) -> Self {
        let lanes = (0..feeds).map(|_| Lane { picture: None, heard: None, rush: None }).collect();
        Self { period: Duration::from_secs_f64(1.0 / rate.fps()), lanes, frame: 0, due: None, is_joining: false }
    }

    fn is_there(&self, lane: &Lane<Picture>, now: Instant) -> bool {
        lane.heard.is_some_and(|heard| now - heard < LATE.max(3 * self.period))
    }

    pub fn hear(&mut self, feed: usize, picture: Picture, now: Instant) {
        let (is_there, lane) = (self.is_there(&self.lanes[feed], now), &mut self.lanes[feed]);
        let rush = || Rush { began: now, pictures: 0, lead: (Duration::ZERO, now) };
        if is_there || lane.rush.get_or_insert_with(rush).is_over(now, self.period) {
            *lane = Lane { picture: Some(picture), heard: Some(now), rush: None };
            self.is_joining |= !is_there;
        }
        // Each picture then goes with the nearest in time of another feed, which may be its next.
        let (nearest, is_joining) = (self.period.mul_f64(0.6), self.is_joining);
        let is_old = |lane: &&mut Lane<Picture>| is_joining && lane.heard.is_some_and(|heard| now - heard > nearest);
        self.lanes.iter_mut().filter(is_old).for_each(|lane| lane.picture = None);
    }

    /// How long to wait for a picture before asking for a moment again.
    pub fn patience(&self, now: Instant) -> Duration {
        let due = self.due.filter(|_| !self.lanes.iter().any(|lane| self.is_there(lane, now)));
        due.map_or(self.period, |due| due.saturating_duration_since(now))
    }

    /// A frame's number and its pictures, once every feed that is there has a new one. The first waits for them all.
    pub fn moment(&mut self, now: Instant) -> Option<(usize, Vec<Option<Picture>>)> {
        let missing = Vec::from_iter(self.lanes.iter().filter(|lane| lane.picture.is_none()));
        let (is_empty, due) = (missing.len() == self.lanes.len(), self.due.or(missing.is_empty().then_some(now))?);
        if missing.iter().any(|lane| self.is_there(lane, now)) || (is_empty && now < due) {
            return None;
        }
        let waited = if missing.is_empty() { 0 } else { (now - due).div_duration_f64(self.period) as u32 };
        self.due = Some(if is_empty { due + (waited + 1) * self.period } else { now + self.period });
        (self.frame, self.is_joining) = (self.frame + waited as usize + 1, false);
        Some((self.frame - 1, self.lanes.iter_mut().map(|lane| lane.picture.take()).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each frame's number and picture, where feeds of 10 a second give their picture at so many milliseconds.
    fn frames(arrivals: &[&dyn Fn(u64) -> Option<u64>]) -> Vec<(usize, Vec<Option<u64>>)> {
        let (start, mut frames) = (Instant::now(), Vec::new());
        let mut pacing = Pacing::new(arrivals.len(), Rate::from_fps(10.0).unwrap());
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
        assert_eq!(frames(&[&stalled(12)]), Vec::from_iter((2..60).map(|at| (at as usize - 2, vec![Some(at)]))));
        for frames in [frames(&[&stalled(25)]), frames(&[&absent]), frames(&[&steady, &absent])] {
            let (last, pictures) = frames.last().unwrap();
            assert!(last.abs_diff(57) <= 1 && pictures.iter().all(|picture| *picture == Some(59)), "{frames:?}");
            assert!(
                frames.iter().any(|(frame, pictures)| *frame == 20 && pictures.last() == Some(&None)),
                "{frames:?}"
            );
        }
    }

    #[test]
    fn a_pair_starts_in_step_whatever_each_has_in_hand() {
        let with = |backlog: u64| move |picture: u64| Some((100 * picture).max(1500 + picture * 300 / backlog));
        let frames = frames(&[&with(20), &|picture| with(10)(picture).filter(|_| picture > 9)]);
        assert!(
            frames.len() > 30 && frames.iter().all(|(_, pair)| pair[0].is_some() && pair[0] == pair[1]),
            "{frames:?}"
        );
    }
}
