//! Results to learn from.

use std::path::PathBuf;

use mimetic_core::{Error, FrameState, Observation, Result};
use mimetic_rig::Rig;
use mimetic_store::{Solved, find_results, no_results};

/// Frames are thinned evenly to this many.
const MOST_FRAMES: usize = 1200;

pub type Frames = Vec<(FrameState, Vec<Observation>)>;

/// Takes that were solved on one rig.
pub struct Solves {
    pub takes: Vec<Solved>,
    /// One frame in so many is used.
    pub stride: usize,
}

impl Solves {
    /// Those in or below the `given` folders. `name` is the rig's, for messages.
    pub fn open(given: &[PathBuf], rig: &Rig, name: impl std::fmt::Display) -> Result<Self> {
        let mut takes = Vec::new();
        for given in given {
            let found = Some(find_results(given)?).filter(|found| !found.is_empty());
            let none = || no_results(given).remedy("give what `mimetic solve` wrote: OUT, or OUT/NAME for one take");
            for folder in found.ok_or_else(none)? {
                let take = Solved::open(&folder)?;
                let own = take.rig()?;
                let is_near = |activations: &[f64]| {
                    own.posed(activations).iter().zip(rig.posed(activations)).all(|(a, b)| (a - b).norm() < 0.02)
                };
                let is_alike =
                    own.reading.roles == rig.reading.roles && own.mesh.vertices.len() == rig.mesh.vertices.len();
                if !is_alike || !is_near(&vec![0.5; rig.muscles().len()]) {
                    return Err(Error::in_file(&folder, format!("it was solved on another rig than {name}"))
                        .remedy("solve the take on this one first"));
                }
                takes.push(take);
            }
        }
        let stride = takes.iter().map(|take| take.tracking().frames.len()).sum::<usize>().div_ceil(MOST_FRAMES);
        Ok(Self { takes, stride: stride.max(1) })
    }

    /// Those of one take that were seen well.
    pub fn frames(&self, take: &Solved) -> Result<Frames> {
        let (tracking, activations, slips, points) =
            (take.tracking(), take.activations()?, take.slips()?, take.points()?);
        let frame = |at: usize| {
            let state = FrameState { activations: activations[at].clone(), slip: slips[at] };
            Ok((state, points.read(at..at + 1)?.remove(0).observations))
        };
        let is_seen = |at: &usize| tracking.frames[*at].cameras() >= tracking.cameras.len().clamp(1, 2);
        (0..tracking.frames.len()).step_by(self.stride).filter(is_seen).map(frame).collect()
    }
}
