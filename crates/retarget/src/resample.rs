//! A change of frame rate that neither aliases nor loses a blink.

use std::f64::consts::PI;

use mimetic_core::{Clock, Control, Curve, Curves, Rate};
use rayon::prelude::*;

const LOBES: f64 = 3.0;
/// A peak or a trough that stands out this far, within this time on both sides, keeps its full height.
const STANDS_OUT: f64 = 0.2;
const BRIEF_SECONDS: f64 = 0.12;

/// The frames that last as long at another rate.
fn resampled_length(frames: usize, from: Rate, to: Rate) -> usize {
    ((frames as f64 * to.fps() / from.fps()).round() as usize).max(1)
}

/// New frames, and where they lie among the old.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Timing {
    pub clock: Clock,
    pub frames: usize,
    /// The place of the first, in old frames. It is whole where the rate does not change.
    pub from: f64,
    /// Old frames for each new one.
    pub step: f64,
}

impl Timing {
    /// All of so many old frames. The first stays the first.
    pub fn whole(old: Clock, frames: usize, rate: Rate) -> Self {
        let step = old.rate.fps() / rate.fps();
        let start = old.start.at_rate(old.rate.nominal() as f64, rate);
        let clock = Clock { rate, start, first: (old.first as f64 / step).round() as usize };
        Self { clock, frames: resampled_length(frames, old.rate, rate), from: 0.0, step }
    }

    pub fn place(&self, frame: usize) -> f64 {
        self.from + frame as f64 * self.step
    }
}

pub fn resample(curves: Curves, timing: Timing) -> Curves {
    let (old, Timing { clock, frames, from, step }) = (curves.clock.rate, timing);
    if old == clock.rate {
        let trimmed =
            |curve: Curve| Curve { values: curve.values[from.round() as usize..][..frames].to_vec(), ..curve };
        return Curves { clock, frames, curves: curves.curves.into_iter().map(trimmed).collect() };
    }
    let taps: Vec<Taps> =
        (0..frames).map(|frame| Taps::new(timing.place(frame), step.max(1.0), curves.frames)).collect();
    let curve = |curve: Curve| {
        let mut values: Vec<f64> = taps.iter().map(|taps| taps.value(&curve.values)).collect();
        if curve.control == Control::Shape {
            let (flutter, brief) = ((2.0 * step).ceil() as usize + 1, (BRIEF_SECONDS * old.fps()).ceil() as usize);
            for sign in [-1.0, 1.0] {
                for peak in lone_peaks(&curve.values, sign, flutter, brief.max(flutter)) {
                    let place = (peak as f64 - from) / step;
                    if (-0.5..frames as f64).contains(&place) {
                        values[(place.round() as usize).min(frames - 1)] = curve.values[peak];
                    }
                }
            }
        }
        Curve { values, ..curve }
    };
    Curves { clock, frames, curves: curves.curves.into_par_iter().map(curve).collect() }
}

/// A Lanczos filter about one place.
struct Taps {
    weights: Vec<(usize, f64)>,
    /// The filter rings, so its result is held within what these frames span.
    nearest: std::ops::RangeInclusive<usize>,
}

impl Taps {
    fn new(place: f64, width: f64, frames: usize) -> Self {
        let (last, sinc) = ((frames - 1) as f64, |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) });
        let (place, inside) = (place.min(last), |frame: f64| frame.clamp(0.0, last) as usize);
        let reach = (place - LOBES * width).ceil() as i64..=(place + LOBES * width).floor() as i64;
        let tap = |frame: f64| (inside(frame), sinc((frame - place) / width) * sinc((frame - place) / width / LOBES));
        let mut weights: Vec<(usize, f64)> = reach.map(|frame| tap(frame as f64)).collect();
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights.iter_mut().for_each(|(_, weight)| *weight /= total);
        Self { weights, nearest: inside((place - width + 1.0).floor())..=inside((place + width - 1.0).ceil()) }
    }

    fn value(&self, values: &[f64]) -> f64 {
        let nearest = || values[self.nearest.clone()].iter().copied();
        let filtered: f64 = self.weights.iter().map(|&(frame, weight)| weight * values[frame]).sum();
        filtered.clamp(nearest().fold(f64::INFINITY, f64::min), nearest().fold(f64::NEG_INFINITY, f64::max))
    }
}

/// The frames where `sign` times the curve peaks briefly, with no other peak within `flutter` frames.
/// Peaks closer than that are a frequency that the new rate cannot hold.
fn lone_peaks(values: &[f64], sign: f64, flutter: usize, brief: usize) -> Vec<usize> {
    let falls_away = |top: f64, side: &mut dyn Iterator<Item = &f64>| {
        let (mut depth, mut rebound): (f64, f64) = (0.0, 0.0);
        for (distance, below) in side.take(brief).map(|value| sign * (top - value)).enumerate() {
            depth = depth.max(below);
            rebound = if distance < flutter { rebound.max(depth - below) } else { rebound };
            if below < 0.0 {
                break;
            }
        }
        depth >= STANDS_OUT && rebound < depth / 3.0
    };
    let mut peaks = Vec::new();
    let mut start = 0;
    for level in values.chunk_by(|a, b| a == b) {
        let (before, after) = (&values[..start], &values[start + level.len()..]);
        if falls_away(level[0], &mut before.iter().rev()) && falls_away(level[0], &mut after.iter()) {
            peaks.push(start + level.len() / 2);
        }
        start += level.len();
    }
    peaks
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(rate: &str, value: impl Fn(usize) -> f64) -> Curves {
        let clock = Clock::new("60".parse().unwrap(), "10:00:00:30".parse().unwrap());
        resample(
            Curves { clock, frames: 300, curves: vec![Curve::new("", Control::Shape, (0..300).map(value).collect())] },
            Timing::whole(clock, 300, rate.parse().unwrap()),
        )
    }

    fn wave(hertz: f64, seconds: f64) -> f64 {
        0.5 + 0.4 * (2.0 * PI * hertz * seconds).sin()
    }

    #[test]
    fn slow_motion_keeps_its_time_and_size() {
        for (rate, frames, start) in
            [("24", 120, "10:00:00:12"), ("29.97", 150, "10:00:00:15"), ("120", 600, "10:00:00:60")]
        {
            let found = at(rate, |frame| wave(1.0, frame as f64 / 60.0));
            assert_eq!((found.frames, found.clock.start.to_string()), (frames, start.to_owned()));
            for (frame, value) in found.curves[0].values.iter().enumerate().take(frames - 2).skip(2) {
                assert!((value - wave(1.0, frame as f64 / found.clock.rate.fps())).abs() < 0.005, "{rate}, {frame}");
            }
        }
    }

    #[test]
    fn a_flutter_too_fast_for_the_new_rate_does_not_come_back_slower() {
        for hertz in [17.0, 20.0, 23.0, 29.0] {
            let found = at("24", |frame| wave(hertz, frame as f64 / 60.0));
            assert!(found.curves[0].values[4..116].iter().all(|value| (value - 0.5).abs() < 0.02), "{hertz}");
        }
    }

    #[test]
    fn a_blink_closes_and_lips_meet_wherever_they_fall() {
        for (centre, half_width) in (100..105).flat_map(|centre| [1.0, 2.0, 5.0].map(|width| (centre, width))) {
            let blink = |frame: usize| (1.0 - frame.abs_diff(centre) as f64 / half_width).max(0.0);
            let (lids, jaw) = (
                at("24", blink).curves.remove(0).values,
                at("24", |frame| 0.6 - 0.6 * blink(frame)).curves.remove(0).values,
            );
            let nearest = (centre as f64 / 2.5).round() as usize;
            assert_eq!((lids[nearest], jaw[nearest], lids[nearest + 4]), (1.0, 0.0, 0.0));
            assert!(lids.iter().all(|value| (0.0..=1.0).contains(value)));
        }
    }
}
