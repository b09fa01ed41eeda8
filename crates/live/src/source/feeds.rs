//! Cameras and streams, which may go away and come back.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use chrono::Timelike;
use mimetic_capture::{MOST_CAMERAS, guessed_camera};
use mimetic_core::{Camera, Clock, Error, ErrorKind, Image, Rate, Result, Timecode};
use mimetic_media::{Feed, Form, Half, Origin, view_in};
use mimetic_shoot::Take;
use mimetic_vision::calibration::{Calibration, Wanted};

use super::pacing::Pacing;
use super::{Sink, Stage};
use crate::event::Listener;
use crate::{Event, Moment, Request, Shot};

const RETRY: Duration = Duration::from_millis(300);

pub struct Feeds {
    feeds: Vec<(Origin, Feed)>,
    /// For each view, its feed and its part of that one's picture.
    views: Vec<(usize, Option<Half>)>,
    /// What the cameras were asked for.
    wishes: Wishes,
}

type Wishes = (Option<[usize; 2]>, Option<Rate>);

enum News {
    Picture(usize, Image<[u8; 3]>),
    Event(Event<'static>),
}

pub fn time_of_day(rate: Rate) -> Clock {
    let now = chrono::Local::now();
    clock_at(f64::from(now.num_seconds_from_midnight()) + f64::from(now.nanosecond()) / 1e9, rate)
}

/// It drops frames where the rate allows. No other count keeps the time of day, once it is sent as a frame's number.
fn clock_at(seconds: f64, rate: Rate) -> Clock {
    let base = rate.nominal() as f64;
    Clock::new(rate, Timecode::default().plus((seconds * base) as i64, rate).counted(true).at_rate(base, rate))
}

/// A camera that will not open is refused, but a stream may be yet to start.
fn first_feed(origin: &Origin, (size, rate): Wishes, listener: Listener) -> Result<Feed> {
    let mut is_said = false;
    loop {
        match (Feed::open(origin, size, rate), origin) {
            (Err(error), Origin::Stream(_)) if error.help().is_none() => {
                if !std::mem::replace(&mut is_said, true) {
                    listener(Event::Warning(format!("{error}. Waiting for it.")));
                }
                std::thread::sleep(RETRY);
            }
            (Err(error), _) if error.help().is_none() => {
                let remedy =
                    "check that it is plugged in, that no other program has it, and that it has this --size and --fps";
                return Err(error.remedy(remedy).of_kind(ErrorKind::Capture));
            }
            (opened, _) => return opened,
        }
    }
}

/// Passes one feed's pictures on for as long as they are wanted, and opens it again whenever it ends.
fn keep(at: usize, (origin, mut feed): (Origin, Feed), (size, rate): Wishes, news: &SyncSender<News>) -> Option<()> {
    let form = feed.form;
    let say = |event| news.send(News::Event(event)).ok();
    loop {
        let gone = loop {
            match feed.picture() {
                Ok(picture) => news.send(News::Picture(at, picture)).ok()?,
                Err(error) => break error,
            }
        };
        drop(feed);
        say(Event::Warning(format!("{gone}. Waiting for it to come back.")))?;
        let rate = if matches!(origin, Origin::Stream(_)) { Some(form.rate) } else { rate };
        let mut is_said = false;
        feed = loop {
            std::thread::sleep(RETRY);
            match Feed::open(&origin, size, rate) {
                Ok(feed) if feed.form.size == form.size => break feed,
                Ok(_) if !std::mem::replace(&mut is_said, true) => {
                    say(Event::Warning(format!(
                        "{origin} is back with pictures of another size. Start again to use those."
                    )))?;
                }
                _ => {}
            }
        };
        say(Event::Note(format!("{origin} is back.")))?;
    }
}

impl Feeds {
    pub fn open(origins: &[Origin], take: &Take, request: &Request, listener: Listener) -> Result<(Stage, Self)> {
        if origins.len() > MOST_CAMERAS {
            return Err(Error::new(format!("{} cameras are given", origins.len()))
                .remedy(format!("give at most {MOST_CAMERAS}")));
        }
        let files = &take.setup.calibration;
        let calibration = (!files.is_empty()).then(|| Calibration::read(files, None)).transpose()?;
        let wishes = (request.size, request.rate);
        let feeds = origins.iter().map(|origin| Ok((origin.clone(), first_feed(origin, wishes, listener)?)));
        let feeds: Vec<(Origin, Feed)> = feeds.collect::<Result<_>>()?;
        let Form { size, rate, pixel_aspect } = feeds[0].1.form;
        if let Some((origin, other)) = feeds.iter().find(|(_, other)| other.form.rate != rate) {
            let cause = format!("it has {} frames a second, but {} has {rate}", other.form.rate, origins[0]);
            return Err(Error::new(cause).at(origin).remedy("give them all one rate, with --fps"));
        }
        let mut own = Self { views: (0..feeds.len()).map(|feed| (feed, None)).collect(), feeds, wishes };
        let cameras = match calibration {
            Some(calibration) => own.calibrated(calibration)?,
            None => vec![guessed_camera(size, pixel_aspect)],
        };
        let stage = Stage {
            is_calibrated: !files.is_empty(),
            names: (1..=cameras.len()).map(|number| format!("camera {number}")).collect(),
            mirrored: vec![request.overrides.is_mirrored; cameras.len()],
            cameras,
            ..Stage::of(take, (origins[0].to_string().into(), "live".to_owned()), rate)
        };
        Ok((stage, own))
    }

    /// In the calibration's order. One feed holds both of a pair's views, side by side or one above the other.
    fn calibrated(&mut self, calibration: Calibration) -> Result<Vec<Camera>> {
        if self.feeds.len() == 1 && calibration.count() == 2 {
            let ([width, height], [own_width, own_height]) = (self.feeds[0].1.form.size, calibration.likely_size(0));
            let halves = if width * own_height > height * own_width {
                [Half::Left, Half::Right]
            } else {
                [Half::Top, Half::Bottom]
            };
            self.views = halves.map(|half| (0, Some(half))).into();
        }
        let places = Vec::from_iter(
            self.views.iter().map(|(feed, _)| std::path::PathBuf::from(self.feeds[*feed].0.to_string())),
        );
        let calibration =
            calibration.choose(&Vec::from_iter(places.iter().map(|_| Wanted { name: None, media: "".as_ref() })))?;
        let size = |&(feed, half): &(usize, Option<Half>)| {
            half.map_or(self.feeds[feed].1.form.size, |half| half.size(self.feeds[feed].1.form.size))
        };
        let sizes = Vec::from_iter(self.views.iter().map(size).zip(places.iter().map(AsRef::as_ref)));
        let halved = |error: Error| match self.views[0].1 {
            Some(_) => {
                error.remedy("one picture was taken to hold both views; give both cameras, or one camera's calibration")
            }
            None => error,
        };
        Ok(calibration.cameras(&sizes).map_err(halved)?.0)
    }

    pub fn play(self, stage: &Stage, Sink { give, clock, listener, .. }: Sink) {
        let (Self { feeds, views, wishes }, (sender, news)) = (self, sync_channel(0));
        let mut pacing = Pacing::new(feeds.len(), stage.rate);
        for (at, feed) in feeds.into_iter().enumerate() {
            let sender = sender.clone();
            // It may be waiting for its camera when the run ends, so nothing waits for it.
            std::thread::spawn(move || keep(at, feed, wishes, &sender));
        }
        loop {
            match news.recv_timeout(pacing.patience(Instant::now())) {
                Ok(News::Event(event)) => listener(event),
                Ok(News::Picture(at, picture)) => pacing.hear(at, picture, Instant::now()),
                Err(_) => {}
            }
            let Some((frame, mut pictures)) = pacing.moment(Instant::now()) else { continue };
            let shot = |(&(feed, half), is_mirrored): (&(usize, Option<Half>), &bool)| {
                let whole = if half.is_some() { pictures[feed].clone() } else { pictures[feed].take() };
                Some(Shot::Colour(view_in(whole?, half, *is_mirrored)))
            };
            clock.get_or_init(|| time_of_day(stage.rate));
            if !give(Moment::new(frame, views.iter().zip(&stage.mirrored).map(shot).collect())) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cameras_label_and_its_frame_number_both_tell_the_time_of_day() {
        let seconds = 22.0 * 3600.0 + 61.2;
        for (rate, label) in [("29.97", "22:01:01;06"), ("59.94", "22:01:01;12"), ("30", "22:01:01:06")] {
            let Clock { rate, start, .. } = clock_at(seconds + 1e-6, rate.parse().unwrap());
            assert_eq!(start.to_string(), label);
            assert!((start.count(rate) as f64 / rate.fps() - seconds).abs() < 0.2);
        }
    }
}
