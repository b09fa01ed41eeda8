//! The tongue's curve. Each frame is measured by itself, and no loss acts on it.

use mimetic_core::median;
use mimetic_solve::SolvedFrame;

use crate::Tracking;

/// A frame that two cameras did not see takes its value from those within so many seconds.
const BRIDGED: f64 = 0.25;

/// Drops what lasts for a single frame, and smooths the rest. Photographs are left as they are.
pub fn steady(tracking: &Tracking, solved: &mut [SolvedFrame]) {
    let reach = (BRIDGED * tracking.clock.rate.fps()) as usize;
    let Some(muscle) = tracking.tongue.filter(|_| reach >= 2) else { return };
    let seen: Vec<usize> = (0..solved.len()).filter(|&frame| tracking.frames[frame].cameras() > 1).collect();
    let middle = |frame: usize| {
        let first = seen.partition_point(|&other| other < frame).saturating_sub(1);
        let nearest = seen[first.min(seen.len().saturating_sub(3))..].iter().take(3);
        let near = nearest.filter(|other| other.abs_diff(frame) <= reach);
        median(near.map(|&other| solved[other].state.activations[muscle])).unwrap_or(0.0)
    };
    let curve: Vec<f64> = (0..solved.len()).map(middle).collect();
    for (at, frame) in solved.iter_mut().enumerate() {
        let [before, after] = [at.saturating_sub(1), (at + 1).min(curve.len() - 1)].map(|other| curve[other]);
        frame.state.activations[muscle] = (before + 2.0 * curve[at] + after) / 4.0;
    }
}
