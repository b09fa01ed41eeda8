//! The first half of a solve: from a take's footage or points to points on the rig's skin.

use std::ops::Range;

use mimetic_capture::Footage;
use mimetic_core::{Clock, Error, IoContext, Result};

use crate::Progress;
use crate::atomic::{DraftFolder, link};
use crate::checkpoint::Checkpoint;
use crate::imported::{Follower, Imported};
use crate::reference::{Chosen, Misfit, choose_reference};
use crate::result::{POINTS, Tracking};
use crate::solver::{Plan, Solver};
use crate::take::Take;
use crate::tracking::track;

impl Solver<'_> {
    pub(crate) fn judge(&self, take: &Take, source: &str, misfit: Misfit) -> Result<Option<String>> {
        misfit.judge(take, &self.actor.file, source, self.config.most_misfit)
    }

    fn reference<'b>(&'b self, take: &Take, footage: &'b Footage) -> Result<Chosen<'b>> {
        let mut chosen = choose_reference(take, footage, &self.skin, self.config.tracking, |source, misfit| {
            self.judge(take, source, misfit)
        })?;
        chosen.warnings.splice(0..0, footage.warnings.iter().cloned());
        Ok(chosen)
    }

    /// Finds the face as a solve would. Gives how far it is from the rig, and any warnings.
    pub fn check_face(&self, take: &Take) -> Result<(f32, Vec<String>)> {
        let (source, misfit, mut warnings) = match Imported::open(take)? {
            Some(imported) => Follower::new(take, &imported, &self.skin, self.actor)
                .map(|found| (found.source, found.misfit, found.warnings))?,
            None => self.reference(take, &take.footage()?).map(|found| (found.source, found.misfit, found.warnings))?,
        };
        warnings.extend(self.judge(take, &source, misfit)?);
        Ok((misfit.millimetres, warnings))
    }

    /// Leaves the points in the draft. Gives the frame from which it resumed, if it did.
    pub(crate) fn track(
        &self,
        Plan { take, stamps, .. }: &Plan,
        wanted: Option<Range<usize>>,
        draft: &DraftFolder,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<(Tracking, Option<usize>)> {
        let fingerprint = self.fingerprint.of(stamps);
        let begin = |clock: Clock, length: usize| {
            // A slip of the pen should not wait for tracking to end.
            self.check_constraints(take, (clock, length))?;
            let frames = wanted.map_or(0..length, |wanted| wanted.start..wanted.end.min(length));
            if frames.is_empty() {
                let cause = format!("frame {} is wanted, but the last is {}", frames.start, length - 1);
                return Err(Error::in_file(&take.file, cause).remedy("copy the footage from the recorder again"));
            }
            let (first, checkpoint) = (frames.start, Checkpoint::resume(&draft.claim, &fingerprint, frames));
            Ok((clock.skip(first), (checkpoint.done() > 0).then(|| first + checkpoint.done()), checkpoint))
        };
        let measured = if let Some(imported) = Imported::open(take)? {
            let (clock, resumed_at, mut checkpoint) = begin(imported.clock, imported.frames)?;
            let follower = Follower::new(take, &imported, &self.skin, self.actor)?;
            self.judge(take, &follower.source, follower.misfit)?;
            follower.track(&mut checkpoint, &draft.claim, progress)?;
            let Follower { head, anchors, provenance, source, misfit, warnings, .. } = follower;
            let (take_frames, frames, imported) = (Some(imported.frames), checkpoint.statuses(), Some(provenance));
            let (starts, cameras) = Default::default();
            (
                Tracking {
                    fingerprint,
                    clock,
                    take_frames,
                    misfit,
                    starts,
                    cameras,
                    imported,
                    head,
                    reference: source,
                    warnings,
                    frames,
                    anchors,
                },
                resumed_at,
            )
        } else {
            let footage = take.footage()?;
            let (clock, resumed_at, mut checkpoint) = begin(footage.clock, footage.frames)?;
            let Chosen { reference, source, misfit, warnings } = self.reference(take, &footage)?;
            track(&footage, &reference, self.config.tracking, &mut checkpoint, &draft.claim, progress)?;
            let (head, cameras, anchors) = (reference.head(), reference.cameras().to_vec(), self.skin.anchors.clone());
            let (take_frames, frames, starts) =
                (Some(footage.frames), checkpoint.statuses(), [0, 1].map(|view| footage.starts[view]));
            (
                Tracking {
                    fingerprint,
                    clock,
                    take_frames,
                    misfit,
                    starts,
                    cameras,
                    imported: None,
                    head,
                    reference: source,
                    warnings,
                    frames,
                    anchors,
                },
                resumed_at,
            )
        };
        let points = draft.path().join(POINTS);
        link(&draft.claim.scratch(POINTS), &points).writing(&points)?;
        Ok(measured)
    }
}
