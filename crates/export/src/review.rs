//! A result's video: the footage or the points with the solved skin, the shaded rig, and any character.

use std::path::{Path, PathBuf};

use mimetic_capture::Footage;
use mimetic_core::{Curves, Error, Image, Observation, Picture, Playback, Pose, Result, Vec3, Vec3d, text};
use mimetic_files::DraftFolder;
use mimetic_media::Encoder;
use mimetic_review::{Canvas, Overlay, Portrait, VIDEO, titled, with_video, write_label};
use mimetic_rig::Anatomy;
use mimetic_store::{REPORT, Solved};
use rayon::prelude::*;

use crate::exporter::Exporter;
use crate::fault::Fault;
use crate::performance::Performance;
use crate::whence::footage_of;

const PANEL: [usize; 2] = [640, 768];
/// The panel follows a free head's mean place over this long either way.
const FOLLOW_SECONDS: f64 = 0.2;
const FRAMES_AT_ONCE: usize = 16;

/// Writes the video and points the report at it. Gives its path, and what the user should know.
/// Edits and maps show on the shaded panels; the lines on the footage are always the solve's own.
pub fn review(
    mut performance: Performance,
    footage: Option<&Path>,
    exporter: &Exporter,
    progress: &dyn Fn(usize, usize),
) -> Result<(PathBuf, Vec<String>), Fault> {
    let not_solved =
        || Error::new(format!("`{}` is a curve file, with no footage", performance.name)).remedy("give a solved take");
    let solved = performance.solved.clone().ok_or_else(not_solved).map_err(Fault::Take)?;
    let folder = &solved.folder;
    // No new solve may slip in under the video.
    let held = DraftFolder::wait_for(folder).map_err(Fault::Take)?;
    if Solved::open(folder).map_err(Fault::Take)?.manifest.solve != solved.manifest.solve {
        return Err(Fault::Take(Error::in_file(folder, "it has just been solved again").remedy("review it again")));
    }
    let footage =
        solved.tracking().imported.is_none().then(|| footage_of(&solved, footage)).transpose().map_err(Fault::Take)?;
    let (driven, _) = exporter.drive(&mut performance, None, None)?;
    let edited = performance.activations;
    let controls = Curves { clock: edited.clock, frames: edited.frames, curves: driven.controls };
    let character = exporter.character.as_ref().map(|character| {
        Ok((
            Portrait::new(&character.puppet.rig, driven.framing.as_ref().unwrap_or(&character.anatomy), PANEL),
            character.puppet.playback(&controls, None)?,
        ))
    });
    let (character, video, report) =
        (character.transpose().map_err(Fault::Setup)?, folder.join(VIDEO), folder.join(REPORT));
    let render = || {
        let page = with_video(&text::read(&report)?);
        held.amend_by(VIDEO, |draft| {
            film(draft, &solved, footage.as_ref(), &edited, character.as_ref(), exporter, progress)
        })?;
        held.amend(REPORT, |out| out.write_all(page.as_bytes()))
    };
    render().map_err(Fault::Take)?;
    Ok((video, driven.notes))
}

fn film(
    path: &Path,
    solved: &Solved,
    footage: Option<&Footage>,
    edited: &Curves,
    character: Option<&(Portrait, Playback)>,
    exporter: &Exporter,
    progress: &dyn Fn(usize, usize),
) -> Result<()> {
    let (rig, activations, poses, tracking) =
        (solved.rig()?, solved.activations()?, solved.poses()?, solved.tracking());
    let (anatomy, seat) = (Anatomy::new(&rig, &exporter.atlas), &tracking.head.base);
    let (range, fps, points) = (tracking.range(), tracking.clock.rate.fps(), solved.points()?);
    let view = footage.map(|footage| (footage, solved.frontal_view(&anatomy)));
    let overlay_at =
        |seat: &Pose| view.map(|(_, view)| Overlay::new(&rig, &anatomy, &tracking.cameras[view], seat, PANEL));
    let overlay = overlay_at(seat);
    // A free head would leave the panel, so the panel goes with it, smoothly.
    let follow = |frame: usize| {
        let (reach, centre) = ((FOLLOW_SECONDS * fps) as usize, nalgebra::Point3::from(tracking.head.pivot));
        let near = &poses[frame.saturating_sub(reach)..poses.len().min(frame + reach + 1)];
        let moved = near.iter().map(|pose| pose * centre - seat * centre).sum::<Vec3d>() / near.len() as f64;
        overlay_at(&(Pose::from(moved) * seat))
    };
    let portrait = Portrait::new(&rig, &anatomy, PANEL);
    let dots = |frame: usize| -> Result<Vec<Vec3>> {
        let place = |seen: &Observation| match (seen.confidence() > 0.0, seen.surface.confidence > 0.0) {
            (true, _) => Some(seen.position),
            (_, is_seen) => is_seen.then_some(seen.surface.position),
        };
        let on_rig = |point: Vec3| poses[frame].inverse_transform_point(&point.cast().into()).coords.cast();
        Ok(points.read(frame..frame + 1)?[0].observations.iter().filter_map(place).map(on_rig).collect())
    };
    let draw = |frame: usize, picture: &[Picture]| -> Result<Canvas> {
        let shown: Vec<f64> = edited.curves.iter().map(|curve| curve.values[frame]).collect();
        let followed = tracking.is_head_free.then(|| follow(frame)).flatten();
        // A camera that was bumped sees the head as the unmoved one would see it swung about.
        let swing = view.map(|(_, view)| tracking.cameras[view].pose.inverse() * tracking.camera_at(view, frame).pose);
        let measured = match followed.as_ref().or(overlay.as_ref()).zip(swing) {
            Some((overlay, swing)) => overlay.draw(picture, &rig.posed(&activations[frame]), &(swing * poses[frame])),
            None => portrait.dotted(&rig.posed(&activations[frame]), &dots(frame)?),
        };
        let mut panels = vec![measured, portrait.draw(&rig.posed(&shown))];
        panels.extend(character.map(|(portrait, playback)| portrait.draw(&playback.posed(frame))));
        let camera = view.map_or("points".to_owned(), |(_, view)| {
            format!("camera {}{}", view + 1, if picture.is_empty() { ": dropped" } else { "" })
        });
        let labels = [camera.as_str(), if exporter.has_edits() { "rig, edited" } else { "rig" }, "character"];
        panels.iter_mut().zip(labels).for_each(|(panel, label)| write_label(panel, label));
        let flag = solved.manifest.quality.flag_at(frame);
        Ok(titled(
            &panels,
            &solved.manifest.take,
            &format!("{}  {}", range.start + frame, tracking.clock.timecode(frame)),
            flag.map(|flag| flag.label.as_str()),
        ))
    };

    let (sample, sound) =
        (draw(0, &[])?, footage.and_then(|footage| footage.sound(range.start as f64 / fps..range.end as f64 / fps)));
    let mut encoder = Encoder::for_viewing(path, [sample.width, sample.height], &tracking.clock, sound.as_ref())?;
    let planes = |picture: Image<[u8; 3]>| [0, 1, 2].map(|part| Picture::Eight(picture.map(|pixel| pixel[part])));
    let mut pictures: Box<dyn Iterator<Item = Result<Vec<Picture>>>> = match view {
        Some((footage, view)) if tracking.guidance.is_some() => Box::new(
            footage.colours(view, range.clone())?.map(|picture| Ok(picture?.into_iter().flat_map(planes).collect())),
        ),
        Some((footage, view)) => {
            Box::new(footage.pictures(view, range.clone())?.map(|picture| Ok(Vec::from_iter(picture?))))
        }
        None => Box::new(range.clone().map(|_| Ok(Vec::new()))),
    };
    for first in (0..range.len()).step_by(FRAMES_AT_ONCE) {
        let batch: Vec<Vec<Picture>> = pictures.by_ref().take(FRAMES_AT_ONCE).collect::<Result<_>>()?;
        let drawn: Vec<Canvas> =
            batch.par_iter().enumerate().map(|(at, picture)| draw(first + at, picture)).collect::<Result<_>>()?;
        drawn.iter().try_for_each(|canvas| encoder.write(canvas))?;
        progress(first + drawn.len(), range.len());
    }
    encoder.finish()
}
