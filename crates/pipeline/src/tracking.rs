//! Runs the tracker over a take, with each camera decoding on a thread of its own.

use std::path::Path;
use std::sync::mpsc::sync_channel;

use mimetic_core::{Error, Result};
use mimetic_track::{Pyramid, Settings, Skin, Tracked, Tracker};

use crate::Progress;
use crate::footage::Footage;
use crate::points::PointWriter;
use crate::reference::{Chosen, choose_reference};
use crate::result::Tracking;
use crate::take::Take;

/// Pictures decoded ahead of the tracker, for each camera.
const AHEAD: usize = 6;

type Pair = [Option<Pyramid>; 2];

/// Recorders fill a dropped frame with a copy of the last, which the other camera gives away.
fn fresh<'a>(pair: &'a Pair, last: &Pair) -> [Option<&'a Pyramid>; 2] {
    let repeats =
        [0, 1].map(|view| pair[view].as_ref().zip(last[view].as_ref()).is_some_and(|(new, old)| new.repeats(old)));
    [0, 1].map(|view| pair[view].as_ref().filter(|_| !repeats[view] || repeats[1 - view]))
}

/// Writes the tracked points to `path`.
pub fn track(
    take: &Take,
    footage: &Footage,
    skin: &Skin,
    settings: Settings,
    fingerprint: String,
    path: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Tracking> {
    let Chosen { reference, source, warnings } = choose_reference(take, footage, skin, settings)?;

    let (mut tracker, level) = (Tracker::new(&reference), reference.level());
    let mut points = PointWriter::create(path, reference.cameras())?;
    let mut statuses = Vec::new();
    std::thread::scope(|scope| {
        let decode = |view: usize| {
            let (pictures, (sender, receiver)) = (footage.pictures(view, 0..footage.frames)?, sync_channel(AHEAD));
            let mut pyramids = pictures.map(move |picture| Ok(picture?.map(|picture| Pyramid::new(picture, level))));
            scope.spawn(move || pyramids.try_for_each(|pyramid: Result<_>| sender.send(pyramid)).is_ok());
            Ok::<_, Error>(receiver)
        };
        let mut store = |mut frame: Tracked, pair: &Pair| {
            if settings.depth {
                frame.measure_depth(&reference, pair.each_ref().map(Option::as_ref));
            }
            statuses.push(frame.status);
            progress(Progress { stage: "tracking", done: statuses.len(), frames: footage.frames });
            points.push(&frame)
        };
        let (mut waiting, mut last): (Option<Tracked>, Pair) = (None, [None, None]);
        for (first, second) in decode(0)?.into_iter().zip(decode(1)?) {
            let pair = [first?, second?];
            let (frame, stored) =
                rayon::join(|| tracker.track(fresh(&pair, &last)), || waiting.take().map(|frame| store(frame, &last)));
            stored.transpose()?;
            (waiting, last) = (Some(frame), pair);
        }
        waiting.map_or(Ok(()), |frame| store(frame, &last))
    })?;
    points.finish()?;
    Ok(Tracking {
        fingerprint,
        clock: footage.clock,
        starts: footage.starts,
        cameras: reference.cameras().clone(),
        head: reference.head(),
        reference: source,
        warnings: footage.warnings.iter().cloned().chain(warnings).collect(),
        frames: statuses,
        anchors: skin.anchors.clone(),
    })
}
