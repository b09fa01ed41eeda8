//! Runs the tracker over a take, with each camera decoding on a thread of its own.

use std::path::Path;
use std::sync::mpsc::sync_channel;

use mimetic_core::{Error, Result};
use mimetic_track::{Pyramid, Reference, Settings, Skin, Tracker};

use crate::Progress;
use crate::footage::Footage;
use crate::points::PointWriter;
use crate::result::Tracking;
use crate::take::Take;

/// Pictures decoded ahead of the tracker, for each camera.
const AHEAD: usize = 6;

/// Writes the tracked points to `path`.
pub fn track(
    take: &Take,
    skin: &Skin,
    settings: Settings,
    fingerprint: String,
    path: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Tracking> {
    let footage = Footage::open(take)?;
    let unusable = |cause: String| {
        Error::in_file(&take.file, cause)
            .remedy("set `neutral_frame` to a frame where both cameras see the face at rest")
    };
    let neutral =
        take.neutral_frame.ok_or_else(|| unusable("the take names no neutral frame".to_owned()))?;
    if neutral >= footage.frames {
        return Err(unusable(format!(
            "`neutral_frame` is {neutral}, but the last frame is {}",
            footage.frames - 1
        )));
    }
    let pictures = footage
        .pair(neutral)?
        .ok_or_else(|| unusable(format!("a camera dropped frame {neutral}")))?;
    let reference = Reference::new(skin, &footage.cameras, pictures, &settings)
        .map_err(|error| error.at(take.file.display()))?;

    let (mut tracker, level) = (Tracker::new(&reference, settings), reference.level());
    let mut points = PointWriter::create(path, reference.cameras())?;
    let mut statuses = Vec::new();
    std::thread::scope(|scope| {
        let decode = |view: usize| {
            let (pictures, (sender, receiver)) =
                (footage.pictures(view, 0..footage.frames)?, sync_channel(AHEAD));
            let mut pyramids = pictures
                .map(move |picture| Ok(picture?.map(|picture| Pyramid::new(picture, level))));
            scope.spawn(move || {
                pyramids.try_for_each(|pyramid: Result<_>| sender.send(pyramid)).is_ok()
            });
            Ok::<_, Error>(receiver)
        };
        for (first, second) in decode(0)?.into_iter().zip(decode(1)?) {
            let (first, second) = (first?, second?);
            // Inside the pool, this thread's work is shared out instead of waited for.
            let frame = rayon::scope(|_| tracker.track([first.as_ref(), second.as_ref()]));
            points.push(&frame)?;
            statuses.push(frame.status);
            progress(Progress { stage: "tracking", done: statuses.len(), frames: footage.frames });
        }
        points.finish()
    })?;
    Ok(Tracking {
        fingerprint,
        clock: footage.clock,
        cameras: reference.cameras().clone(),
        head: reference.head(),
        warnings: footage.warnings.clone(),
        frames: statuses,
        anchors: skin.anchors.clone(),
    })
}
