//! A result's video: the footage under the solved skin, the shaded rig, and any character.

use std::path::{Path, PathBuf};

use mimetic_core::{Curves, Error, Picture, Playback, Result, text};
use mimetic_media::Encoder;
use mimetic_review::{Canvas, Overlay, Portrait, VIDEO, titled, with_video, write_label};
use mimetic_rig::Anatomy;
use rayon::prelude::*;

use crate::atomic::make_file;
use crate::footage::Footage;
use crate::result::REPORT;
use crate::session::take_folder;
use crate::take::{TAKE_FILE, Take};
use crate::{Exporter, Fault, Performance, Solved, write_file};

const PANEL: [usize; 2] = [640, 768];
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
    let footage = find_footage(&solved, footage).map_err(Fault::Take)?;
    let driven = exporter.drive(&mut performance).map_err(Fault::Setup)?;
    let edited = performance.activations;
    let controls = Curves { clock: edited.clock, frames: edited.frames, curves: driven.controls };
    let character = exporter.character.as_ref().map(|character| {
        Ok((
            Portrait::new(&character.puppet.rig, &character.anatomy, PANEL),
            character.puppet.playback(&controls, None)?,
        ))
    });
    let (character, video, report) =
        (character.transpose().map_err(Fault::Setup)?, folder.join(VIDEO), folder.join(REPORT));
    let render = || {
        let page = with_video(&text::read(&report)?);
        make_file(&video, |draft| film(draft, &solved, &footage, &edited, character.as_ref(), exporter, progress))?;
        write_file(&report, |out| out.write_all(page.as_bytes()))
    };
    render().map_err(Fault::Take)?;
    Ok((video, driven.notes))
}

fn find_footage(solved: &Solved, given: Option<&Path>) -> Result<Footage> {
    let (manifest, given) = (&solved.manifest, given.map(take_folder));
    let places = given.map_or(Vec::from_iter(manifest.take_folder.clone()), |given| {
        vec![given.join(&manifest.take), given.to_owned()]
    });
    let Some(folder) = places.iter().find(|place| place.join(TAKE_FILE).exists()) else {
        let place = places.first().map_or(String::new(), |place| format!(" at {}", place.display()));
        return Err(Error::in_file(&solved.folder, format!("its take was not found{place}"))
            .remedy("say where it is now, with --footage"));
    };
    let (footage, tracking) = (Footage::open(&Take::read(folder)?)?, solved.tracking());
    if (footage.frames, footage.clock) != (tracking.frames.len(), tracking.clock) {
        let cause = format!(
            "it has {} frames from {}, and the solve has {} from {}",
            footage.frames,
            footage.clock.start,
            tracking.frames.len(),
            tracking.clock.start
        );
        return Err(Error::in_file(folder, cause).remedy("give --footage the take that was solved, or solve this one"));
    }
    Ok(footage)
}

fn film(
    path: &Path,
    solved: &Solved,
    footage: &Footage,
    edited: &Curves,
    character: Option<&(Portrait, Playback)>,
    exporter: &Exporter,
    progress: &dyn Fn(usize, usize),
) -> Result<()> {
    let (rig, activations, poses, tracking) =
        (solved.rig()?, solved.activations()?, solved.poses()?, solved.tracking());
    let (anatomy, seat) = (Anatomy::new(&rig, &exporter.atlas), &tracking.head.base);
    let frontal = |view: usize| {
        anatomy
            .local(&seat.inverse_transform_point(&tracking.cameras[view].position().into()).coords.cast())
            .normalize()
            .z
    };
    let view = usize::from(frontal(1) > frontal(0));
    let (overlay, portrait) =
        (Overlay::new(&rig, &anatomy, &tracking.cameras[view], seat, PANEL), Portrait::new(&rig, &anatomy, PANEL));
    let draw = |frame: usize, picture: Option<&Picture>| -> Canvas {
        let shown: Vec<f64> = edited.curves.iter().map(|curve| curve.values[frame]).collect();
        let mut panels = vec![
            overlay.draw(picture, &rig.posed(&activations[frame]), &poses[frame]),
            portrait.draw(&rig.posed(&shown)),
        ];
        panels.extend(character.map(|(portrait, playback)| portrait.draw(&playback.posed(frame))));
        let camera = format!("camera {}{}", view + 1, if picture.is_some() { "" } else { ": dropped" });
        let labels = [camera.as_str(), if exporter.has_edits() { "rig, edited" } else { "rig" }, "character"];
        panels.iter_mut().zip(labels).for_each(|(panel, label)| write_label(panel, label));
        let flag = solved.manifest.quality.as_ref().and_then(|quality| quality.flag_at(frame));
        titled(
            &panels,
            &solved.manifest.take,
            &format!("{frame}  {}", tracking.clock.timecode(frame)),
            flag.map(|flag| flag.label.as_str()),
        )
    };

    let sample = draw(0, None);
    let mut encoder =
        Encoder::for_viewing(path, [sample.width, sample.height], &tracking.clock, footage.sound().as_ref())?;
    let mut pictures = footage.pictures(view, 0..footage.frames)?;
    for first in (0..footage.frames).step_by(FRAMES_AT_ONCE) {
        let batch: Vec<Option<Picture>> = pictures.by_ref().take(FRAMES_AT_ONCE).collect::<Result<_>>()?;
        let drawn: Vec<Canvas> =
            batch.par_iter().enumerate().map(|(at, picture)| draw(first + at, picture.as_ref())).collect();
        drawn.iter().try_for_each(|canvas| encoder.write(canvas))?;
        progress(first + drawn.len(), footage.frames);
    }
    encoder.finish()
}
