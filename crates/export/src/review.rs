//! A result's video: the footage or the points with the solved skin, the shaded rig, and any character.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimetic_capture::Footage;
use mimetic_core::{Error, MorphMesh, Observation, Picture, Result, Vec3, text};
use mimetic_files::{DraftFolder, Gate, resolved};
use mimetic_media::Encoder;
use mimetic_review::{Canvas, Clay, Grid, Portrait, VIDEO, titled, with_video, write_label};
use mimetic_rig::Anatomy;
use mimetic_store::{Gauge, REPORT, Solved};
use rayon::prelude::*;

use crate::exporter::Exporter;
use crate::fault::Fault;
use crate::performance::Performance;
use crate::preview::Preview;
use crate::sculpt::played;
use crate::viewfinder::{Viewfinder, planes};
use crate::whence::footage_of;

const PANEL: [usize; 2] = [560, 672];
/// In radians to the head's left.
const SIDE: f64 = 1.35;
const FRAMES_AT_ONCE: usize = 16;

/// What a review shows, and where it goes.
#[derive(Clone, Copy)]
pub struct Screening<'a> {
    /// Where the take is now, if it has moved.
    pub footage: Option<&'a Path>,
    /// As `FIRST..LAST`.
    pub frames: Option<&'a str>,
    /// With none, it is the one that sees the face most squarely.
    pub camera: Option<&'a str>,
    pub has_side: bool,
    pub has_grid: bool,
    /// With none, it is the report's video, or for a part of the take lies beside the result.
    pub output: Option<&'a Path>,
    pub gate: &'a Gate,
}

struct Film<'a> {
    gauge: Gauge,
    footage: Option<Footage>,
    /// Among the result's own.
    frames: Range<usize>,
    preview: Preview,
    exporter: &'a Exporter,
    screening: Screening<'a>,
}

/// Those of the result's own frames that are wanted.
fn wanted(solved: &Solved, frames: Option<&str>) -> Result<Range<usize>> {
    let (held, (clock, all)) = (solved.tracking().range(), solved.tracking().whole());
    let Some(typed) = frames else { return Ok(0..held.len()) };
    let range = clock.parse_range(typed, all).map_err(|error| error.at("--frames"))?;
    let (first, end) = (held.start.max(*range.start()), held.end.min(range.end() + 1));
    let cause = || format!("frames {typed} are wanted, and it holds {}..{}", held.start, held.end - 1);
    (first < end)
        .then(|| first - held.start..end - held.start)
        .ok_or_else(|| Error::in_file(&solved.folder, cause()).remedy("solve those frames first"))
}

/// Writes the video, and points the report at it if it is the report's. Gives its path, and what the user should know.
/// Edits, maps and poses show on the shaded panels; the lines on the footage are always the solve's own.
pub fn review(
    performance: &Performance,
    screening: Screening,
    exporter: &Exporter,
    progress: &dyn Fn(usize, usize),
) -> Result<(PathBuf, Vec<String>), Fault> {
    let not_solved =
        || Error::new(format!("`{}` is a curve file, with no footage", performance.name)).remedy("give a solved take");
    let solved = performance.solved.as_ref().ok_or_else(not_solved).map_err(Fault::Take)?;
    let (folder, tracking) = (&solved.folder, solved.tracking());
    // No new solve may slip in under the video.
    let held = DraftFolder::wait_for(folder).map_err(Fault::Take)?;
    if Solved::open(folder).map_err(Fault::Take)?.manifest.solve != solved.manifest.solve {
        return Err(Fault::Take(Error::in_file(folder, "it has just been solved again").remedy("review it again")));
    }
    let frames = wanted(solved, screening.frames).map_err(Fault::Take)?;
    let footage =
        tracking.imported.is_none().then(|| footage_of(solved, screening.footage)).transpose().map_err(Fault::Take)?;
    let preview = exporter.preview(performance, frames.clone()).map_err(Fault::Setup)?;
    let render = || {
        let ending = format!("{}-{}.mp4", tracking.clock.first + frames.start, tracking.clock.first + frames.end - 1);
        let beside = (frames.len() < tracking.frames.len()).then_some(resolved(folder)?.with_added_extension(ending));
        let film = Film { gauge: Gauge::new(solved.clone())?, footage, frames, preview, exporter, screening };
        let write = |draft: &Path| film.write(draft, progress);
        let video = match screening.output.map(Path::to_owned).or(beside) {
            Some(path) => screening.gate.make(&path, write).map(|()| path)?,
            None => {
                let page = with_video(&text::read(&folder.join(REPORT))?);
                held.amend_by(VIDEO, write)?;
                held.amend(REPORT, |out| out.write_all(page.as_bytes())).map(|()| folder.join(VIDEO))?
            }
        };
        Ok((video, film.preview.notes))
    };
    render().map_err(Fault::Take)
}

impl Film<'_> {
    /// From the front, and perhaps from the side.
    fn portraits<'b>(&self, mesh: &'b MorphMesh, anatomy: &Anatomy) -> Vec<Portrait<'b>> {
        let clay = Arc::new(Clay::new(mesh, anatomy).with_mouth(mesh));
        let yaws = [0.0].into_iter().chain(self.screening.has_side.then_some(SIDE));
        yaws.map(|yaw| Portrait::of_clay(mesh, clay.clone(), anatomy, PANEL, yaw)).collect()
    }

    /// The points that another system measured, in the rig's space.
    fn dots(&self, frame: usize) -> Result<Vec<Vec3>> {
        let place = |seen: &Observation| match (seen.confidence() > 0.0, seen.surface.confidence > 0.0) {
            (true, _) => Some(seen.position),
            (_, is_seen) => is_seen.then_some(seen.surface.position),
        };
        let on_rig = |point: Vec3| self.gauge.poses[frame].inverse_transform_point(&point.cast().into()).coords.cast();
        Ok(self.gauge.solved.measured(frame..frame + 1)?[0].observations.iter().filter_map(place).map(on_rig).collect())
    }

    fn write(&self, path: &Path, progress: &dyn Fn(usize, usize)) -> Result<()> {
        let Self { gauge: gauge @ Gauge { solved, rig, .. }, footage, frames, preview, exporter, screening } = self;
        let (anatomy, tracking) = (&Anatomy::new(rig, &exporter.atlas), solved.tracking());
        let names = footage.as_ref().map_or(&[][..], |footage| &footage.names);
        let view =
            screening.camera.map_or(Ok(solved.frontal_view(anatomy)), |name| text::choose("camera", name, names))?;
        let grid = screening.has_grid.then(|| Grid::new(rig, anatomy));
        let viewfinder = Viewfinder { gauge, anatomy, view, size: PANEL, grid: grid.as_ref() };
        let of_character = || {
            let (puppet, character) = exporter.puppet().zip(exporter.character.as_ref())?;
            Some((puppet, self.portraits(&puppet.rig.mesh, preview.framing.as_ref().unwrap_or(&character.anatomy))))
        };
        let (portraits, character) = rayon::join(|| self.portraits(&rig.mesh, anatomy), of_character);
        let draw = |frame: usize, picture: &[Picture]| -> Result<Canvas> {
            let mut panels = vec![match names.get(view) {
                Some(name) => (
                    viewfinder.draw(frame, picture),
                    format!("{name}{}", if picture.is_empty() { ": dropped" } else { "" }),
                ),
                None => (
                    portraits[0].dotted(&rig.posed(&gauge.activations[frame]), &self.dots(frame)?),
                    "points".to_owned(),
                ),
            }];
            let posed = rig.posed(&preview.muscles_at(frame).iter().map(|curve| curve.values[0]).collect::<Vec<_>>());
            let label = if exporter.has_edits() { "rig, edited" } else { "rig" };
            panels.extend(portraits.iter().map(|portrait| (portrait.draw(&posed), label.to_owned())));
            if let Some((puppet, portraits)) = &character {
                let posed = played(puppet, &preview.controls_at(frame), 1)?.posed(0);
                panels.extend(portraits.iter().map(|portrait| (portrait.draw(&posed), "character".to_owned())));
            }
            panels.iter_mut().for_each(|(panel, label)| write_label(panel, label));
            let time = format!("{}  {}", tracking.clock.first + frame, tracking.clock.timecode(frame));
            let flag = solved.manifest.quality.flag_at(frame).map(|flag| flag.label.as_str());
            Ok(titled(
                &panels.into_iter().map(|(panel, _)| panel).collect::<Vec<_>>(),
                &solved.manifest.take,
                &time,
                flag,
            ))
        };

        let (clock, sample) = (tracking.clock.skip(frames.start), draw(frames.start, &[])?);
        let (filmed, fps) = (clock.first..clock.first + frames.len(), clock.rate.fps());
        let sound =
            footage.as_ref().and_then(|footage| footage.sound(filmed.start as f64 / fps..filmed.end as f64 / fps));
        let mut encoder = Encoder::for_viewing(path, [sample.width, sample.height], &clock, sound.as_ref())?;
        let mut pictures = match footage {
            Some(footage) => planes(solved, footage, view, filmed)?,
            None => Box::new(filmed.map(|_| Ok(Vec::new()))),
        };
        for first in frames.clone().step_by(FRAMES_AT_ONCE) {
            let batch: Vec<Vec<Picture>> = pictures.by_ref().take(FRAMES_AT_ONCE).collect::<Result<_>>()?;
            let drawn: Vec<Canvas> =
                batch.par_iter().enumerate().map(|(at, picture)| draw(first + at, picture)).collect::<Result<_>>()?;
            drawn.iter().try_for_each(|canvas| encoder.write(canvas))?;
            progress(first + drawn.len() - frames.start, frames.len());
        }
        encoder.finish()
    }
}
