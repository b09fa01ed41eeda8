//! Runs a tracker over the frames, and keeps watch on the cameras.

use std::ops::Range;

use mimetic_core::Result;
use mimetic_track::{GuidedTracker, Pyramid, Reference, Tracked, Tracker};

use super::stream::Shot;
use super::{Filmed, is_film};
use crate::watch::Watch;
use crate::{Memory, Sink};

enum Follower<'a> {
    Patches(Tracker<'a>),
    Guided(Box<GuidedTracker<'a>>),
}

/// One frame, and the one before.
struct Moment<'a> {
    now: &'a [Shot],
    last: &'a [Shot],
    /// The cameras that are left out.
    unused: &'a [bool],
}

fn pyramids(shots: &[Shot]) -> Vec<Option<&Pyramid>> {
    shots.iter().map(|shot| shot.pyramid.as_ref()).collect()
}

/// Photographs may be as alike or unlike as they please, so of those this tells only which are copies.
fn changes(now: &[Shot], last: &[Shot], is_film: bool) -> Vec<Option<f32>> {
    let judged = |change: f32| if is_film { change } else { f32::from(change > 0.0) };
    pyramids(now).into_iter().zip(pyramids(last)).map(|(new, old)| Some(judged(new?.change_from(old?)))).collect()
}

impl Follower<'_> {
    fn track(&mut self, Moment { now, last, unused }: Moment) -> Tracked {
        let used: Vec<_> = pyramids(now).into_iter().zip(unused).map(|(own, unused)| own.filter(|_| !unused)).collect();
        match self {
            Self::Patches(tracker) => tracker.track(&used),
            Self::Guided(tracker) => {
                tracker.track(&used, &now.iter().map(|shot| shot.face.clone()).collect::<Vec<_>>(), &pyramids(last))
            }
        }
    }

    fn memory(&self, shots: &[Shot], watch: Watch) -> Memory {
        match self {
            Self::Patches(tracker) => Memory::Patches(tracker.memory.clone(), watch),
            Self::Guided(tracker) => {
                Memory::Guided(tracker.trail.clone(), shots.iter().map(|shot| shot.spotter.clone()).collect(), watch)
            }
        }
    }
}

impl Filmed<'_> {
    fn follower<'a>(&'a self, reference: &'a Reference, memory: Option<&Memory>, first: usize) -> Follower<'a> {
        let Some((staged, _)) = &self.guided else {
            let mut tracker = if first == 0 { Tracker::new(reference) } else { Tracker::midway(reference) };
            if let Some(Memory::Patches(memory, _)) = memory {
                tracker.memory = memory.clone();
            }
            return Follower::Patches(tracker);
        };
        let mut tracker = Box::new(GuidedTracker::new(reference, &staged.seated.marks, is_film(self.footage)));
        if let Some(Memory::Guided(trail, ..)) = memory {
            tracker.trail = trail.clone();
        }
        Follower::Guided(tracker)
    }

    /// Tracks the `frames`, and hands on those from the `first`. `next` gives the pictures that follow the `last`.
    pub(super) fn follow(
        &self,
        mut frames: Range<usize>,
        first: usize,
        (mut last, next): (Vec<Shot>, &dyn Fn() -> Result<Vec<Shot>>),
        mut memory: Option<Memory>,
        sink: Sink,
    ) -> Result<()> {
        let (original, is_film) = (&self.chosen.reference, is_film(self.footage));
        let mut watch = match &memory {
            Some(Memory::Patches(_, watch) | Memory::Guided(_, _, watch)) => watch.clone(),
            _ => Watch::default(),
        };
        // The frame at which a camera turned, which is tracked again.
        let mut held: Option<(Vec<Shot>, Vec<bool>)> = None;
        while !frames.is_empty() {
            let reference = original.turned(watch.bumps.turns());
            let mut follower = self.follower(&reference, memory.as_ref(), first);
            let mut store = |(mut frame, memory): (Tracked, Memory), shots: &[Shot]| {
                let bites = self.guided.as_ref().map(|_| shots.iter().filter_map(|shot| shot.bite));
                frame.complete(&reference, &pyramids(shots), self.settings.depth, bites);
                sink(frame, memory)
            };
            let mut waiting = None;
            while !frames.is_empty() {
                let (number, may_examine) = (frames.start, held.is_none() && is_film);
                let (now, unused) = match held.take() {
                    Some(held) => held,
                    None => {
                        let now = next()?;
                        let unused = watch.stalls.hear(number, &changes(&now, &last, is_film));
                        (now, unused)
                    }
                };
                let ((mut frame, is_suspect), stored): (_, Option<Result<()>>) = rayon::join(
                    || {
                        let frame = follower.track(Moment { now: &now, last: &last, unused: &unused });
                        let shown =
                            now.iter().zip(&unused).filter(|(shot, unused)| shot.pyramid.is_some() && !**unused);
                        let is_suspect = may_examine && shown.count() > 1 && watch.bumps.is_suspect(&reference, &frame);
                        (frame, is_suspect)
                    },
                    || waiting.take().map(|frame| store(frame, &last)),
                );
                stored.transpose()?;
                let attempt = |reference: &Reference, alone: Option<usize>| {
                    let is_unused = |view: usize| unused[view] || alone.is_some_and(|alone| alone != view);
                    let unused: Vec<bool> = (0..now.len()).map(is_unused).collect();
                    self.follower(reference, memory.as_ref(), first).track(Moment {
                        now: &now,
                        last: &last,
                        unused: &unused,
                    })
                };
                if is_suspect && watch.bumps.examine(number, &frame, [original, &reference], &attempt) {
                    held = Some((now, unused));
                    break;
                }
                watch.bumps.accept(&reference, &frame);
                watch.bumps.undo(original.cameras(), &mut frame);
                let after = memory.insert(follower.memory(&now, watch.clone()));
                (waiting, last) = ((number >= first).then(|| (frame, after.clone())), now);
                frames.start += 1;
            }
            waiting.map_or(Ok(()), |frame| store(frame, &last))?;
        }
        Ok(())
    }
}
