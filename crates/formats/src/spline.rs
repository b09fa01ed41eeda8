//! Key reduction with tangents: cubic pieces between keys that lie on the curve.

use nalgebra::{Matrix2, Vector2};

/// A turn of the curve is keyed if it stands out by so many tolerances.
const PROMINENT: f64 = 8.0;
/// A rest is keyed at both ends if it lasts for so many frames.
const RESTS: usize = 4;
/// After so many keys too far, no further one is tried.
const PATIENCE: usize = 6;

/// A piece's value, at `done` of the way along its `length`.
pub fn between([from, to]: [f64; 2], [leaving, arriving]: [f64; 2], length: f64, done: f64) -> f64 {
    let chord = to - from;
    from + chord * done
        + ((leaving * length - chord) * (1.0 - done) - (arriving * length - chord) * done) * done * (1.0 - done)
}

/// The slopes at both ends that keep a piece within the tolerance of all these values, if any were found.
fn piece(values: &[f64], tolerance: f64) -> Option<[f64; 2]> {
    let (last, ends) = (values.len() - 1, [values[0], values[values.len() - 1]]);
    let (length, chord) = (last as f64, (ends[1] - ends[0]) / last as f64);
    let at = |slopes: [f64; 2], frame: f64| between(ends, slopes, length, frame / length);
    let misses = |slopes: [f64; 2]| (1..last).map(move |frame| values[frame] - at(slopes, frame as f64));
    // A hold stays flat, and a straight run straight.
    if misses([chord; 2]).all(|miss| miss.abs() <= if chord == 0.0 { tolerance } else { 0.1 * tolerance }) {
        return Some([chord; 2]);
    }
    let mut weights = vec![1.0; last - 1];
    for _ in 0..5 {
        let (mut curvature, mut pull) = (Matrix2::identity() * 1e-4, Vector2::zeros());
        for ((frame, miss), weight) in (1..).zip(misses([chord; 2])).zip(&weights) {
            let done = f64::from(frame) / length;
            let row = Vector2::new(1.0 - done, -done) * done * (1.0 - done) * length;
            curvature += row * row.transpose() * *weight;
            pull += row * miss * *weight;
        }
        let bend = curvature.try_inverse()? * pull;
        let slopes = [chord + bend.x, chord + bend.y];
        let worst = misses(slopes).fold(0.0, |worst: f64, miss| worst.max(miss.abs()));
        if worst <= tolerance {
            // Motion blur and slow motion show what lies between the frames.
            let is_tame = |(frame, pair): (usize, &[f64])| {
                (pair[0].min(pair[1]) - tolerance..=pair[0].max(pair[1]) + tolerance)
                    .contains(&at(slopes, frame as f64 + 0.5))
            };
            return values.windows(2).enumerate().all(is_tame).then_some(slopes);
        }
        if worst > 2.0 * tolerance {
            break;
        }
        // Lawson's reweighting leads from the least squares to the least worst miss.
        weights.iter_mut().zip(misses(slopes)).for_each(|(weight, miss)| *weight *= 0.1 + 2.0 * miss.abs() / worst);
    }
    None
}

/// The frames of the curve's peaks and troughs, of those that stand out by `least`.
fn extremes(values: &[f64], least: f64) -> Vec<usize> {
    let (mut found, mut lowest, mut highest, mut is_rising) = (Vec::new(), 0, 0, None);
    for (frame, &value) in values.iter().enumerate() {
        lowest = if value < values[lowest] { frame } else { lowest };
        highest = if value > values[highest] { frame } else { highest };
        if is_rising != Some(true) && value > values[lowest] + least {
            found.extend(is_rising.map(|_| lowest));
            (is_rising, highest) = (Some(true), frame);
        } else if is_rising != Some(false) && value < values[highest] - least {
            found.extend(is_rising.map(|_| highest));
            (is_rising, lowest) = (Some(false), frame);
        }
    }
    found
}

/// The first and the last frame of each stay at 0 or 1, where a muscle rests or is in full contact.
fn contacts(values: &[f64], tolerance: f64) -> Vec<usize> {
    let mut found = Vec::new();
    for level in [0.0, 1.0] {
        let mut start = 0;
        for run in values.chunk_by(|a, b| ((a - level).abs() <= tolerance) == ((b - level).abs() <= tolerance)) {
            let ends = run.iter().position(|value| *value == level).zip(run.iter().rposition(|value| *value == level));
            found.extend(
                ends.filter(|(first, last)| last - first + 1 >= RESTS)
                    .into_iter()
                    .flat_map(|(first, last)| [start + first, start + last]),
            );
            start += run.len();
        }
    }
    found
}

/// The frames to key, each with the slope before it and after it, so that the spline stays within `tolerance`.
pub fn keys(values: &[f64], tolerance: f64) -> Vec<(usize, [f64; 2])> {
    let Some(end) = values.len().checked_sub(1) else { return Vec::new() };
    let mut stops = [extremes(values, PROMINENT * tolerance), contacts(values, tolerance), vec![end]].concat();
    stops.sort_unstable();
    // Files hold six decimals.
    let (mut keys, tolerance) = (vec![(0, [0.0; 2])], 0.998 * tolerance);
    for stop in stops {
        while let Some(&(last, _)) = keys.last().filter(|(last, _)| *last < stop) {
            let (mut best, mut next, mut failures) = ((last + 1, [values[last + 1] - values[last]; 2]), last + 1, 0);
            while next < stop && failures < PATIENCE {
                next = stop.min(next + 1 + (next - last) / 24);
                (best, failures) =
                    piece(&values[last..=next], tolerance).map_or((best, failures + 1), |slopes| ((next, slopes), 0));
            }
            let (frame, [leaving, arriving]) = best;
            keys.last_mut().into_iter().for_each(|(_, slopes)| slopes[1] = leaving);
            keys.push((frame, [arriving, 0.0]));
        }
    }
    keys
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_blink_is_keyed_where_it_starts_shuts_and_ends_and_is_flat_around_that() {
        let blink = |frame: usize| {
            if (20..=40).contains(&frame) {
                0.4 - 0.4 * (std::f64::consts::PI * (frame - 20) as f64 / 10.0).cos()
            } else {
                0.0
            }
        };
        let keyed = keys(&(0..60).map(blink).collect::<Vec<_>>(), 0.01);
        assert_eq!(keyed.iter().map(|(frame, _)| *frame).collect::<Vec<_>>(), [0, 20, 30, 40, 59]);
        assert_eq!([keyed[0].1[1], keyed[1].1[0], keyed[3].1[1], keyed[4].1[0]], [0.0; 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_frame_stays_within_the_tolerance(pushes in prop::collection::vec(-0.03..0.03f64, 1..120), tolerance in 0.0..0.05) {
            let step = |(value, speed): &mut (f64, f64), push: &f64| { *speed = 0.8 * *speed + push; *value += *speed; Some(value.clamp(0.0, 1.0)) };
            let values: Vec<f64> = pushes.iter().scan((0.0, 0.0), step).collect();
            let keyed = keys(&values, tolerance);
            prop_assert_eq!(keyed[keyed.len() - 1].0, values.len() - 1);
            for pair in keyed.windows(2) {
                let ((from, leaving), (to, arriving)) = (pair[0], pair[1]);
                for frame in from..=to {
                    let (length, ends) = ((to - from) as f64, [values[from], values[to]]);
                    let found = between(ends, [leaving[1], arriving[0]], length, (frame - from) as f64 / length);
                    prop_assert!((found - values[frame]).abs() <= tolerance + 1e-12);
                }
            }
        }
    }
}
