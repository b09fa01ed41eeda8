//! Decodes each camera on a thread of its own, ahead of the tracker.

use std::ops::Range;
use std::sync::mpsc::sync_channel;

use mimetic_core::{Error, Result};
use mimetic_detect::Face;
use mimetic_track::{Bite, Pyramid, Spotter};

use super::Filmed;
use super::scout::grey;
use crate::{Memory, Part, Sink};

/// Frames in which the tracker finds its feet, before a part that starts midway.
const RUN_UP: usize = 6;
/// Pictures decoded ahead of the tracker, for all the cameras together.
const AHEAD: usize = 12;

/// One camera's frame.
#[derive(Default)]
pub(super) struct Shot {
    pub pyramid: Option<Pyramid>,
    pub face: Option<Face>,
    pub bite: Option<Bite>,
    pub spotter: Spotter,
}

type Shots<'a> = Box<dyn Iterator<Item = Result<Shot>> + Send + 'a>;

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
                .and_then(|picture| spotter.spot(networks, picture, follows, &self.skin.options.guided.spotter));
            follows = true;
            let shown = picture.as_ref().zip(face.as_ref());
            Ok(Shot {
                bite: shown.map(|(picture, face)| Bite::of(picture, face, &self.skin.options.teeth)),
                pyramid: picture.map(|picture| Pyramid::new(grey(&picture), level)),
                face,
                spotter: spotter.clone(),
            })
        })))
    }

    pub(super) fn stream(&self, Part { frames, memory }: Part, sink: Sink) -> Result<()> {
        // On resuming, the picture before shows whether the first is a copy of it.
        let run_up = frames.start.saturating_sub(RUN_UP);
        let (decoded_from, tracked_from) =
            if memory.is_some() { (frames.start - 1, frames.start) } else { (run_up, run_up) };
        let (views, spotters) = match (&memory, &self.guided) {
            (Some(Memory::Guided(_, spotters, _)), _) => (spotters.len(), spotters.clone()),
            (_, guided) => (
                self.footage.cameras.len(),
                guided.iter().flat_map(|(staged, _)| staged.spotters(frames.start)).collect(),
            ),
        };
        std::thread::scope(|scope| {
            let decode = |view: usize| {
                let mut shots = self.shots(view, decoded_from..frames.end, tracked_from, spotters.get(view))?;
                let (sender, receiver) = sync_channel(AHEAD / views.max(2));
                scope.spawn(move || shots.all(|shot| sender.send(shot).is_ok()));
                Ok(receiver)
            };
            let cameras: Vec<_> = (0..views).map(decode).collect::<Result<_>>()?;
            // A decoder that has panicked sends nothing, and the scope passes its panic on.
            let next = || {
                cameras
                    .iter()
                    .map(|camera| camera.recv().unwrap_or_else(|_| Err(Error::new("a decoder stopped"))))
                    .collect()
            };
            let last =
                if decoded_from < tracked_from { next()? } else { (0..views).map(|_| Shot::default()).collect() };
            self.follow(tracked_from..frames.end, frames.start, (last, &next), memory, sink)
        })
    }
}
