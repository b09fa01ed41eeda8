//! Expressions for a rig that has never been seen to move.

use mimetic_rig::Muscle;
use rand::Rng;
use rand::seq::IndexedRandom;

/// The share of the poses that vary one of the user's, if there are any.
const RECORDED: f64 = 0.4;

pub struct Poses<'a> {
    pub muscles: &'a [Muscle],
    pub recorded: Vec<&'a [f64]>,
}

impl Poses<'_> {
    pub fn draw(&self, random: &mut impl Rng) -> Vec<f64> {
        let recorded = self.recorded.choose(random).filter(|_| random.random_bool(RECORDED));
        let busy = if recorded.is_some() { 0.04 } else { random.random_range(0.02..0.5) };
        // A working face is seldom wholly slack anywhere.
        let tone = if recorded.is_some() { 0.0 } else { random.random_range(-0.15f64..0.3).max(0.0) };
        let mut pose = recorded.map_or(vec![0.0; self.muscles.len()], |pose| pose.to_vec());
        for (at, muscle) in self.muscles.iter().enumerate() {
            let twin = muscle.mirror.filter(|&twin| twin < at && recorded.is_none() && random.random_bool(0.75));
            let level = match twin {
                Some(twin) => pose[twin],
                // Most work is slight, and a blink is whole.
                None if random.random_bool(busy) => 1.15 * random.random::<f64>().powf(2.5),
                None if random.random_bool(0.5) => pose[at] + tone * random.random::<f64>().powi(2),
                None => pose[at],
            };
            pose[at] = (level * random.random_range(0.85..1.2)).min(1.0);
        }
        for (at, muscle) in self.muscles.iter().enumerate() {
            for &other in muscle.antagonists.iter().filter(|&&other| other < at) {
                if pose[at] > 0.0 && pose[other] > 0.0 && random.random_bool(0.9) {
                    pose[if random.random() { at } else { other }] = 0.0;
                }
            }
        }
        pose
    }
}
