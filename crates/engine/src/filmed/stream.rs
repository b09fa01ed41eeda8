//! Runs a tracker over a take, with each camera decoding on a thread of its own.

use std::ops::Range;
use std::sync::mpsc::sync_channel;

use mimetic_core::Result;
use mimetic_detect::Face;
use mimetic_track::{GuidedTracker, Pyramid, Spotter, Tracked, Tracker};

use super::scout::grey;
use super::{Filmed, is_film};
use crate::{Memory, Part, Sink};

/// Frames in which the tracker finds its feet, before a part that starts midway.
const RUN_UP: usize = 6;
/// Pictures decoded ahead of the tracker, for all the cameras together.
const AHEAD: usize = 12;

/// One camera's frame.
#[derive(Default)]
struct Shot {
    pyramid: Option<Pyramid>,
    face: Option<Face>,
    spotter: Spotter,
}

type Shots<'a> = Box<dyn Iterator<Item = Result<Shot>> + Send + 'a>;

enum Follower<'a> {
    Patches(Tracker<'a>),
    Guided(Box<GuidedTracker<'a>>),
}

fn pyramids(shots: &[Shot]) -> Vec<Option<&Pyramid>> {
    shots.iter().map(|shot| shot.pyramid.as_ref()).collect()
}

/// Recorders fill a dropped frame with a copy of the last, which the other cameras give away.
fn fresh<'a>(now: &'a [Shot], last: &[Shot]) -> Vec<Option<&'a Pyramid>> {
    let pairs = pyramids(now).into_iter().zip(pyramids(last));
    let repeats: Vec<bool> = pairs.map(|(new, old)| new.zip(old).is_some_and(|(new, old)| new.repeats(old))).collect();
    let all_do = !repeats.contains(&false);
    pyramids(now).into_iter().zip(repeats).map(|(pyramid, repeats)| pyramid.filter(|_| all_do || !repeats)).collect()
}

impl Follower<'_> {
    fn track(&mut self, now: &[Shot], last: &[Shot]) -> (Tracked, Memory) {
        match self {
            Self::Patches(tracker) => (tracker.track(&fresh(now, last)), Memory::Patches(tracker.memory.clone())),
            Self::Guided(tracker) => {
                let (faces, spotters): (Vec<_>, _) =
                    now.iter().map(|shot| (shot.face.clone(), shot.spotter.clone())).unzip();
                (
                    tracker.track(&fresh(now, last), &faces, &pyramids(last)),
                    Memory::Guided(tracker.trail.clone(), spotters),
                )
            }
        }
    }
}

impl Filmed<'_> {
    /// The face is looked for from frame `tracked_from` on.
    fn shots(
        &self,
        view: usize,
        frames: Range<usize>,
        tracked_from: usize,
        spotter: Option<&Spotter>,
    ) -> Result<Shots<'_>> {
        let level = self.chosen.reference.level();
        let (Some((_, networks)), Some(mut spotter)) = (&self.guided, spotter.cloned()) else {
            let shot = move |picture: Option<_>| Shot {
                pyramid: picture.map(|picture| Pyramid::new(picture, level)),
                ..Shot::default()
            };
            return Ok(Box::new(self.footage.pictures(view, frames)?.map(move |picture| picture.map(shot))));
        };
        // A spotter that was not carried over from the frame before may be from long ago.
        let mut follows = frames.start < tracked_from;
        Ok(Box::new(self.footage.colours(view, frames.clone())?.zip(frames).map(move |(picture, frame)| {
            let picture = picture?;
            let face = picture
                .as_ref()
                .filter(|_| frame >= tracked_from)
                .and_then(|picture| spotter.spot(networks, picture, follows));
            follows = true;
            Ok(Shot {
                pyramid: picture.map(|picture| Pyramid::new(grey(&picture), level)),
                face,
                spotter: spotter.clone(),
            })
        })))
    }

    /// With each camera's spotter, if the network guides it.
    fn follower(&self, memory: Option<Memory>, first: usize) -> (Follower<'_>, Vec<Spotter>) {
        let reference = &self.chosen.reference;
        let Some((staged, _)) = &self.guided else {
            let mut tracker = if first == 0 { Tracker::new(reference) } else { Tracker::midway(reference) };
            if let Some(Memory::Patches(memory)) = memory {
                tracker.memory = memory;
            }
            return (Follower::Patches(tracker), Vec::new());
        };
        let mut tracker = Box::new(GuidedTracker::new(reference, &staged.seated.marks, is_film(self.footage)));
        let Some(Memory::Guided(trail, spotters)) = memory else {
            return (Follower::Guided(tracker), staged.spotters(first));
        };
        tracker.trail = trail;
        (Follower::Guided(tracker), spotters)
    }

    pub(super) fn stream(&self, Part { frames, memory }: Part, sink: Sink) -> Result<()> {
        // On resuming, the picture before shows whether the first is a copy of it.
        let run_up = frames.start.saturating_sub(RUN_UP);
        let (decoded_from, tracked_from) =
            if memory.is_some() { (frames.start - 1, frames.start) } else { (run_up, run_up) };
        let (views, (mut follower, spotters)) = (self.footage.cameras.len(), self.follower(memory, frames.start));
        std::thread::scope(|scope| {
            let decode = |view: usize| {
                let mut shots = self.shots(view, decoded_from..frames.end, tracked_from, spotters.get(view))?;
                let (sender, receiver) = sync_channel(AHEAD / views.max(2));
                scope.spawn(move || shots.all(|shot| sender.send(shot).is_ok()));
                Ok(receiver)
            };
            let cameras: Vec<_> = (0..views).map(decode).collect::<Result<_>>()?;
            let mut store = |(mut frame, memory): (Tracked, Memory), shots: &[Shot]| {
                if self.settings.depth {
                    frame.measure_depth(&self.chosen.reference, &pyramids(shots));
                }
                sink(frame, memory)
            };
            let (mut waiting, mut last) = (None, Vec::from_iter((0..views).map(|_| Shot::default())));
            for number in decoded_from..frames.end {
                let now: Vec<Shot> = cameras.iter().flat_map(|camera| camera.recv()).collect::<Result<_>>()?;
                let (frame, stored): (_, Option<Result<()>>) = rayon::join(
                    || (number >= tracked_from).then(|| follower.track(&now, &last)),
                    || waiting.take().map(|frame| store(frame, &last)),
                );
                stored.transpose()?;
                (waiting, last) = (frame.filter(|_| number >= frames.start), now);
            }
            waiting.map_or(Ok(()), |frame| store(frame, &last))
        })
    }
}
