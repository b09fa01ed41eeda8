//! Runs the tracker over a take, with each camera decoding on a thread of its own.

use std::sync::mpsc::sync_channel;

use mimetic_capture::Footage;
use mimetic_core::{Error, Result};
use mimetic_track::{Memory, Pyramid, Reference, Settings, Tracked, Tracker};

use crate::Progress;
use crate::checkpoint::Checkpoint;
use crate::claim::Claim;
use crate::points::PointWriter;
use crate::result::POINTS;

/// Frames between checkpoints.
const SAVE_EVERY: usize = 24;
/// Frames in which the tracker finds its feet, before a part that starts midway.
const RUN_UP: usize = 6;
/// Pictures decoded ahead of the tracker, for each camera.
const AHEAD: usize = 6;

type Pair = [Option<Pyramid>; 2];

/// Recorders fill a dropped frame with a copy of the last, which the other camera gives away.
fn fresh<'a>(pair: &'a Pair, last: &Pair) -> [Option<&'a Pyramid>; 2] {
    let repeats =
        [0, 1].map(|view| pair[view].as_ref().zip(last[view].as_ref()).is_some_and(|(new, old)| new.repeats(old)));
    [0, 1].map(|view| pair[view].as_ref().filter(|_| !repeats[view] || repeats[1 - view]))
}

/// Tracks the checkpoint's frames from where it stands, into the claim's scratch folder.
pub fn track(
    footage: &Footage,
    reference: &Reference,
    settings: Settings,
    checkpoint: &mut Checkpoint,
    claim: &Claim,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<()> {
    let (frames, level, path) = (checkpoint.frames.clone(), reference.level(), claim.scratch(POINTS));
    let kept_from = frames.start + checkpoint.done();
    let mut tracker = if frames.start == 0 { Tracker::new(reference) } else { Tracker::midway(reference) };
    let (decoded_from, tracked_from) = match checkpoint.memory.take() {
        Some(memory) => {
            tracker.memory = memory;
            // The picture before shows whether the first is a copy of it.
            (kept_from - 1, kept_from)
        }
        None => (kept_from.saturating_sub(RUN_UP), kept_from.saturating_sub(RUN_UP)),
    };
    let mut points = PointWriter::after(checkpoint.bytes, &path, reference.cameras())?;
    std::thread::scope(|scope| {
        let decode = |view: usize| {
            let (pictures, (sender, receiver)) =
                (footage.pictures(view, decoded_from..frames.end)?, sync_channel(AHEAD));
            let mut pyramids = pictures.map(move |picture| Ok(picture?.map(|picture| Pyramid::new(picture, level))));
            scope.spawn(move || pyramids.try_for_each(|pyramid: Result<_>| sender.send(pyramid)).is_ok());
            Ok::<_, Error>(receiver)
        };
        let mut store = |(mut frame, memory): (Tracked, Memory), pair: &Pair| {
            if settings.depth {
                frame.measure_depth(reference, pair.each_ref().map(Option::as_ref));
            }
            points.push(&frame)?;
            checkpoint.push(frame.status);
            let done = checkpoint.done();
            if done.is_multiple_of(SAVE_EVERY) || done == frames.len() {
                (checkpoint.bytes, checkpoint.memory) = (points.save()?, Some(memory));
                checkpoint.save(claim)?;
            }
            progress(Progress { stage: "tracking", done, frames: frames.len() });
            Ok(())
        };
        let (mut waiting, mut last): (Option<(Tracked, Memory)>, Pair) = (None, [None, None]);
        for (number, (first, second)) in (decoded_from..).zip(decode(0)?.into_iter().zip(decode(1)?)) {
            let pair = [first?, second?];
            let (frame, stored): (_, Option<Result<()>>) = rayon::join(
                || (number >= tracked_from).then(|| tracker.track(fresh(&pair, &last))),
                || waiting.take().map(|frame| store(frame, &last)),
            );
            stored.transpose()?;
            (waiting, last) =
                (frame.filter(|_| number >= kept_from).map(|frame| (frame, tracker.memory.clone())), pair);
        }
        waiting.map_or(Ok(()), |frame| store(frame, &last))
    })
}
