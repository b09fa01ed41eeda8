//! Motion between samples, smooth enough to take accelerations from.

use nalgebra::{Quaternion, SVector, UnitQuaternion};

use crate::Pose;

/// The cubic between the middle two of four samples, which never overshoots them (Fritsch and Butland, 1984). At
/// the end of a series, repeat its last time. Beyond the two, it goes on straight.
pub fn monotone<const N: usize>(times: [f64; 4], values: [SVector<f64, N>; 4], time: f64) -> SVector<f64, N> {
    let (span, chord) = (times[2] - times[1], (values[2] - values[1]) / (times[2] - times[1]));
    let [first, last] = [0, 2].map(|from| {
        let beside = times[from + 1] - times[from];
        if beside == 0.0 {
            return chord;
        }
        chord.zip_map(&((values[from + 1] - values[from]) / beside), |own, other| match own * other > 0.0 {
            true => 3.0 * (span + beside) / ((span + 2.0 * beside) / own + (2.0 * span + beside) / other),
            false => 0.0,
        })
    });
    let done = ((time - times[1]) / span).clamp(0.0, 1.0);
    let bow = ((first - chord) * (1.0 - done) - (last - chord) * done) * done * (1.0 - done) * span;
    values[1] + chord * (time - times[1]) + bow
}

/// Poses at two or more rising times, in seconds.
#[derive(Debug, Clone)]
pub struct Trajectory {
    times: Vec<f64>,
    /// A position, and then a quaternion on the same side as the one before.
    samples: Vec<SVector<f64, 7>>,
}

impl Trajectory {
    /// Nothing, unless there are two and all are finite.
    pub fn new(poses: impl IntoIterator<Item = (f64, Pose)>) -> Option<Self> {
        let (mut times, mut samples, mut last) = (Vec::new(), Vec::<SVector<f64, 7>>::new(), Quaternion::identity());
        for (time, pose) in poses {
            last = *pose.rotation * pose.rotation.quaternion().dot(&last).signum();
            samples.push(SVector::from_iterator(pose.translation.vector.iter().chain(&last.coords).copied()));
            times.push(time);
        }
        let is_whole = times.len() > 1 && samples.iter().all(|sample| sample.norm().is_finite());
        is_whole.then_some(Self { times, samples })
    }

    pub fn times(&self) -> &[f64] {
        &self.times
    }

    pub fn span(&self) -> [f64; 2] {
        [self.times[0], self.times[self.times.len() - 1]]
    }

    pub fn at(&self, time: f64) -> Pose {
        let last = self.times.len() - 1;
        let after = self.times.partition_point(|other| *other <= time).clamp(1, last);
        let around = [after.saturating_sub(2), after - 1, after, (after + 1).min(last)];
        let sample = monotone(around.map(|at| self.times[at]), around.map(|at| self.samples[at]), time);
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
    fn a_hold_is_still_and_a_turn_past_half_a_circle_takes_the_short_way() {
        let turns = [(0.0, 170.0), (1.0, 170.0), (2.0, -170.0), (3.0, -170.0)];
        let path =
            Trajectory::new(turns.map(|(time, turn)| (time, joint_pose([0.0, turn, 0.0, 0.0, 0.0, 0.0])))).unwrap();
        let degrees = |time: f64| path.at(time).rotation.angle_to(&path.at(0.0).rotation).to_degrees();
        assert!(degrees(0.7) < 1e-5 && (degrees(1.5) - 10.0).abs() < 1e-5 && (degrees(2.3) - 20.0).abs() < 1e-5);
    }
}
