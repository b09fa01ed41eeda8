//! Motion between samples, smooth enough to take accelerations from.

use nalgebra::{Quaternion, SVector, UnitQuaternion};

use crate::Pose;

/// Samples further apart than this many seconds are keys, which a curve should not overshoot.
const SPARSE: f64 = 0.13;
/// An acceleration of 30 g is a cut, which a spline would ring around.
const CUT: f64 = 3e5;
/// Makes a change of a quaternion about the millimetres that it moves a face.
const ARM: f64 = 200.0;

/// The cubic between two values, with these changes per span there. `done` runs from 0 to 1.
pub fn hermite<const N: usize>(
    [from, to]: [SVector<f64, N>; 2],
    [leaving, arriving]: [SVector<f64, N>; 2],
    done: f64,
) -> SVector<f64, N> {
    let chord = to - from;
    from + chord * done + ((leaving - chord) * (1.0 - done) - (arriving - chord) * done) * done * (1.0 - done)
}

/// Those of a cubic spline, whose acceleration is continuous. At holds, keys and cuts they are Fritsch and
/// Butland's (1984) instead, which never overshoot.
fn slopes(times: &[f64], values: &[f64]) -> Vec<f64> {
    let spans: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let chords: Vec<f64> = values.windows(2).zip(&spans).map(|(pair, span)| (pair[1] - pair[0]) / span).collect();
    let last = spans.len() - 1;
    // One level span may only straddle a peak.
    let is_held =
        |at: usize| chords[at] == 0.0 && (at == 0 || at == last || chords[at - 1] == 0.0 || chords[at + 1] == 0.0);
    let is_smooth = |knot: &usize| {
        let bend = 2.0 * (chords[*knot] - chords[knot - 1]) / (spans[*knot] + spans[knot - 1]);
        bend.abs() < CUT && [knot - 1, *knot].iter().all(|&at| spans[at] < SPARSE && !is_held(at))
    };
    let bounded = |knot: usize| {
        let ([before, after], [into, out]) = ([spans[knot - 1], spans[knot]], [chords[knot - 1], chords[knot]]);
        let harmonic = 3.0 * (before + after) / ((before + 2.0 * after) / into + (2.0 * before + after) / out);
        if into * out > 0.0 { harmonic } else { 0.0 }
    };
    let mut slopes: Vec<f64> = [chords[0]].into_iter().chain((1..=last).map(bounded)).chain([chords[last]]).collect();
    let smooth: Vec<usize> = (1..=last).filter(is_smooth).collect();
    // Each round at least halves the error.
    for _ in 0..24 {
        for &knot in &smooth {
            let pull = |at: usize, other: usize| (3.0 * chords[at] - slopes[other]) / spans[at];
            slopes[knot] =
                (pull(knot - 1, knot - 1) + pull(knot, knot + 1)) / (2.0 / spans[knot - 1] + 2.0 / spans[knot]);
            // An end span is a parabola.
            for (_, end, at) in [(1, 0, 0), (last, last + 1, last)].into_iter().filter(|(beside, ..)| *beside == knot) {
                slopes[end] = 2.0 * chords[at] - slopes[knot];
            }
        }
    }
    slopes
}

/// Poses at two or more rising times, in seconds.
#[derive(Debug, Clone)]
pub struct Trajectory {
    times: Vec<f64>,
    /// A position, and then a quaternion on the same side as the one before.
    samples: Vec<SVector<f64, 7>>,
    slopes: Vec<SVector<f64, 7>>,
}

impl Trajectory {
    /// Nothing, unless there are two and all are finite.
    pub fn new(poses: impl IntoIterator<Item = (f64, Pose)>) -> Option<Self> {
        let (mut times, mut samples, mut last) = (Vec::new(), Vec::<SVector<f64, 7>>::new(), Quaternion::identity());
        for (time, pose) in poses {
            last = *pose.rotation * pose.rotation.quaternion().dot(&last).signum();
            samples.push(SVector::from_iterator(pose.translation.vector.iter().chain(&(last.coords * ARM)).copied()));
            times.push(time);
        }
        if times.len() < 2 || !samples.iter().all(|sample| sample.norm().is_finite()) {
            return None;
        }
        let channels: [Vec<f64>; 7] = std::array::from_fn(|channel| {
            slopes(&times, &samples.iter().map(|sample| sample[channel]).collect::<Vec<_>>())
        });
        let slopes = (0..times.len()).map(|at| SVector::from_fn(|channel, _| channels[channel][at])).collect();
        Some(Self { times, samples, slopes })
    }

    pub fn times(&self) -> &[f64] {
        &self.times
    }

    pub fn span(&self) -> [f64; 2] {
        [self.times[0], self.times[self.times.len() - 1]]
    }

    /// Beyond its span, it goes on straight.
    pub fn at(&self, time: f64) -> Pose {
        let after = self.times.partition_point(|other| *other <= time).clamp(1, self.times.len() - 1);
        let (ends, within) = ([after - 1, after], time.clamp(self.times[after - 1], self.times[after]));
        let span = self.times[after] - self.times[after - 1];
        let done = (within - self.times[after - 1]) / span;
        let sample = hermite(ends.map(|at| self.samples[at]), ends.map(|at| self.slopes[at] * span), done)
            + self.slopes[ends[usize::from(time > within)]] * (time - within);
        let turn = Quaternion::from(sample.fixed_rows::<4>(3).into_owned());
        Pose::from_parts(sample.xyz().into(), UnitQuaternion::from_quaternion(turn))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Vec3d, joint_pose};

    #[test]
    fn steady_motion_stays_steady_between_uneven_samples_and_beyond_them() {
        let path =
            Trajectory::new([0.0, 0.1, 0.15, 0.6].map(|time| (time, Pose::from(Vec3d::x() * 50.0 * time)))).unwrap();
        for time in [-0.1, 0.03, 0.12, 0.4, 0.7] {
            assert!((path.at(time).translation.x - 50.0 * time).abs() < 1e-9);
        }
    }

    #[test]
    fn a_run_at_24_samples_a_second_keeps_its_acceleration() {
        let (pace, step) = (std::f64::consts::TAU * 2.8, 1e-3);
        let sample =
            |at: i32| (f64::from(at) / 24.0, Pose::from(Vec3d::y() * 30.0 * (pace * f64::from(at) / 24.0).sin()));
        let path = Trajectory::new((0..48).map(sample)).unwrap();
        for time in (200..1800).map(|at| f64::from(at) * step) {
            let [before, now, after] = [time - step, time, time + step].map(|time| path.at(time).translation.y);
            let found = (before - 2.0 * now + after) / (step * step * pace * pace * 30.0);
            assert!((found + (pace * time).sin()).abs() < 0.06, "{time}");
        }
    }

    #[test]
    fn nothing_rings_before_a_drop_or_around_a_cut() {
        let place = |at: f64| Vec3d::new(at + if at > 10.0 { 5e3 } else { 0.0 }, (10.0 - at).clamp(-3.0, 0.0), 0.0);
        let path = Trajectory::new((0..24).map(f64::from).map(|at| (at / 60.0, Pose::from(place(at))))).unwrap();
        for at in [2.3, 6.3, 9.3, 13.3, 20.3] {
            let miss = path.at(at / 60.0).translation.vector - place(at);
            assert!(miss.x.abs() < 0.3 && miss.y == 0.0, "{at}: {miss}");
        }
    }

    #[test]
    fn a_hold_is_still_and_a_turn_past_half_a_circle_takes_the_short_way() {
        let turns = [(0.0, 170.0), (1.0, 170.0), (2.0, -170.0), (3.0, -170.0)];
        let path =
            Trajectory::new(turns.map(|(time, turn)| (time, joint_pose([0.0, turn, 0.0, 0.0, 0.0, 0.0])))).unwrap();
        let degrees = |time: f64| path.at(time).rotation.angle_to(&path.at(0.0).rotation).to_degrees();
        assert!(degrees(0.7) < 1e-5 && (degrees(1.5) - 10.0).abs() < 1e-5 && (degrees(2.3) - 20.0).abs() < 1e-5);
    }
}
