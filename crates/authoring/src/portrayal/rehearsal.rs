//! Tracks takes with a first rig, so that its muscles can be adapted to them.

use mimetic_core::Result;
use mimetic_engine::{Brief, Filmed, Part, Progress, Source, stretches};
use mimetic_rig::{Anatomy, Rig};
use mimetic_rigging::{Refiner, Rehearsal};
use mimetic_solve::{Measured, Model};
use mimetic_track::Skin;

use super::Portrayer;

/// Frames that are tracked at most, and how many of them are learned from.
const TRACKED: usize = 900;
const LEARNED: [usize; 2] = [20, 300];

impl Portrayer<'_> {
    /// The rig as it is, if the takes are too short to learn from.
    pub(crate) fn adapted(&self, rig: Rig, takes: &[&Brief]) -> Result<Rig> {
        let parts: Vec<_> = takes.iter().map(|take| stretches(take.footage.frames, TRACKED / takes.len())).collect();
        let frames: usize = parts.iter().flatten().map(ExactSizeIterator::len).sum();
        if frames < LEARNED[0] {
            return Ok(rig);
        }
        let (anatomy, stride) = (Anatomy::new(&rig, self.atlas), frames.div_ceil(LEARNED[1]));
        let settings = self.settings;
        let skin = Skin::new(&rig, &anatomy, &settings)?;
        let (mut rehearsals, mut last, mut done) = (Vec::new(), None, 0);
        for (take, parts) in takes.iter().zip(parts) {
            let Some(filmed) = Filmed::guided(take, &skin, settings, self.networks, &|_, _| Ok(None))? else {
                continue;
            };
            let (mut tracking, mut seen) = (filmed.tracking(), Vec::new());
            for part in parts {
                filmed.track(Part { frames: part, memory: None }, &mut |frame, _| {
                    if done % stride == 0 && frame.status.cameras() > 0 {
                        seen.push(Measured { start: frame.state, observations: frame.observations });
                    }
                    done += 1;
                    (self.progress)(Progress { stage: "learning the face", done, frames })
                })?;
            }
            let model = Model::new(&rig, &tracking.anchors, tracking.head, &tracking.cameras);
            tracking.guidance.iter_mut().for_each(|guidance| guidance.judge_noise(&model, seen.iter()));
            rehearsals.push(Rehearsal {
                head: tracking.head,
                cameras: tracking.cameras.clone(),
                seconds_apart: stride as f64 / tracking.clock.rate.fps(),
                rest_is_estimated: tracking.misfit.expression_is_estimated,
                frames: seen.into_iter().map(|frame| (frame.start, frame.observations)).collect(),
            });
            last = Some(tracking);
        }
        let Some(tracking) =
            last.filter(|_| rehearsals.iter().map(|take| take.frames.len()).sum::<usize>() >= LEARNED[0])
        else {
            return Ok(rig);
        };
        let refiner = Refiner {
            anatomy: &anatomy,
            atlas: self.atlas,
            anchors: &tracking.anchors,
            openings: tracking.openings(),
            teeth: tracking.teeth(),
            tongue: tracking.tongue,
            losses: self.losses,
            coarseness: tracking.coarseness(),
        };
        Ok(refiner.refine(&rig, &mut rehearsals)?.rig)
    }
}
