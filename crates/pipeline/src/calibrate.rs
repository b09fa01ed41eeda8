//! From two recordings of a board to a calibration file and its picture.

use std::path::{Path, PathBuf};

use mimetic_capture::{Overlap, cut_short};
use mimetic_core::{Error, Image, Optics, Picture, Result, text};
use mimetic_media::{Clip, Half};
use mimetic_review::{Canvas, side_by_side, write_label};
pub use mimetic_vision::{Board, Calibrated};
use mimetic_vision::{Point, Sighting, calibrate, calibration};
use rayon::prelude::*;

use crate::{check_picture, check_writable, write_file};

/// Frames are thinned evenly to this many.
const MOST_VIEWS: usize = 300;
const AT_ONCE: usize = 8;
/// A board that has moved less than this share of the picture shows nothing new.
const SAME_PLACE: f64 = 0.004;
/// In pixels: the error that earns a warning, and the error that is refused.
const ERRORS: [f64; 2] = [0.8, 2.0];
/// The same for the focal lengths' uncertainty.
const DOUBTS: [f64; 2] = [0.01, 0.05];
const LEAST_COVERAGE: f64 = 0.15;
/// In degrees.
const LEAST_TILT: f64 = 6.0;
const PANEL: usize = 800;

pub struct BoardShoot<'a> {
    pub media: [&'a Path; 2],
    pub board: &'a Board,
    pub is_fisheye: Option<bool>,
    /// How many frames after the first recording the second begins, if the user says.
    pub delay: Option<i64>,
    /// Whether one recording has its two views one above the other.
    pub is_stacked: bool,
    pub output: &'a Path,
    pub force: bool,
}

pub struct Survey {
    pub calibrated: Calibrated,
    pub names: [String; 2],
    pub frames: usize,
    /// In how many of those each camera saw the board.
    pub found: [usize; 2],
    pub summary: String,
    pub warnings: Vec<String>,
}

type Views = Vec<(usize, [Option<Sighting>; 2])>;

fn has_moved(a: &Option<Sighting>, b: &Option<Sighting>, reach: f64) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a.is_some() };
    let is_still = |(_, pixel): &(usize, Point)| b.iter().any(|(_, other)| (other - pixel).norm() < reach);
    !a.iter().all(is_still)
}

impl BoardShoot<'_> {
    pub fn picture(&self) -> PathBuf {
        self.output.with_extension("png")
    }

    /// Refuses, before any work is done, files that could not or should not be written.
    pub fn check(&self) -> Result<()> {
        if text::extension(self.output) != "toml" {
            return Err(
                Error::in_file(self.output, "a calibration is written as TOML").remedy("end its name with .toml")
            );
        }
        check_writable(self.output, &self.media)?;
        if self.output.exists()
            && !self.force
            && !text::read(self.output).is_ok_and(|source| source.starts_with("# mimetic calibrate"))
        {
            return Err(Error::in_file(self.output, "this exists, and `mimetic calibrate` did not write it")
                .remedy("write to another name, or replace it with --force"));
        }
        check_picture(&self.picture())
    }

    fn names(&self, clips: &[Clip; 2]) -> [String; 2] {
        let named = |name: &dyn Fn(&Path, &Clip) -> Option<String>| {
            let [first, second] = clips.each_ref().map(|clip| name(&crate::session::absolute(&clip.path).ok()?, clip));
            first.zip(second).filter(|(first, second)| text::plain(first) != text::plain(second)).map(Into::into)
        };
        named(&|path, _| Some(if path.is_dir() { path.file_name() } else { path.file_stem() }?.display().to_string()))
            .or_else(|| named(&|_, clip| Some(Half::NAMES[clip.half? as usize].to_owned())))
            .or_else(|| named(&|path, _| Some(path.parent()?.file_name()?.display().to_string())))
            .unwrap_or(["first", "second"].map(str::to_owned))
    }

    /// Each frame that was looked at, by its number in the first recording, and a picture from each camera.
    fn watch(
        &self,
        clips: &[Clip; 2],
        delay: i64,
        progress: &dyn Fn(usize, usize),
    ) -> Result<(Views, [Option<Picture>; 2])> {
        let starts = [delay.max(0) as usize, delay.min(0).unsigned_abs() as usize];
        let frames = (0..2).map(|view| clips[view].periods().saturating_sub(starts[view])).min().unwrap_or(0);
        let filled: Vec<usize> =
            (0..frames).filter(|frame| (0..2).any(|view| clips[view].has(starts[view] + frame))).collect();
        let wanted: Vec<usize> = filled.iter().copied().step_by(filled.len().div_ceil(MOST_VIEWS).max(1)).collect();
        if wanted.is_empty() {
            return Err(Error::new(format!("the recordings do not overlap: they start {} frames apart", delay.abs()))
                .remedy("if their timecodes or numbers are not in step, give --offset"));
        }
        let stream = |view: usize| clips[view].pictures(starts[view]..starts[view] + frames);
        let mut pairs = stream(0)?
            .zip(stream(1)?)
            .enumerate()
            .filter(|(frame, (a, b))| a.is_err() || b.is_err() || wanted.binary_search(frame).is_ok());
        let (mut views, mut samples) = (Views::new(), [None, None]);
        loop {
            let batch = pairs.by_ref().take(AT_ONCE).map(|(frame, (first, second))| Ok((frame, [first?, second?])));
            let batch: Vec<(usize, [Option<Picture>; 2])> = batch.collect::<Result<_>>()?;
            if batch.is_empty() {
                return Ok((views, samples));
            }
            let found: Views = batch
                .par_iter()
                .map(|(frame, pair)| {
                    (starts[0] + frame, pair.each_ref().map(|picture| self.board.find(picture.as_ref()?)))
                })
                .collect();
            if let Some(((_, pair), _)) =
                batch.into_iter().zip(&found).find(|(_, (_, seen))| seen.iter().all(Option::is_some))
            {
                samples = pair;
            }
            views.extend(found);
            progress(views.len(), wanted.len());
        }
    }

    pub fn run(&self, progress: &dyn Fn(usize, usize)) -> Result<Survey> {
        let (mut clips, mut warnings) = ([Clip::open(self.media[0])?, Clip::open(self.media[1])?], Vec::new());
        if crate::session::resolved(self.media[0])? == crate::session::resolved(self.media[1])? {
            (0..2).for_each(|view| clips[view].half = Some(Half::ALL[view + 2 * usize::from(self.is_stacked)]));
        }
        if let Some((first, second)) = clips[0].rate.zip(clips[1].rate).filter(|(first, second)| first != second) {
            return Err(Error::new(format!("the recordings have {first} and {second} frames a second"))
                .remedy("record both cameras at one rate"));
        }
        warnings.extend(clips.iter().filter_map(cut_short));
        let Overlap { starts, .. } =
            Overlap::find(&clips, &[self.delay, None], clips[0].rate.is_some(), &mut warnings)?;
        let delay = starts[0] as i64 - starts[1] as i64;
        let mut warnings: Vec<String> = warnings
            .iter()
            .map(|text| text.replace("A camera's `offset`", "--offset").replace("a camera an `offset`", "--offset"))
            .collect();
        let ((views, samples), sizes) = (self.watch(&clips, delay, progress)?, clips.each_ref().map(Clip::size));
        let (frames, found) =
            (views.len(), [0, 1].map(|view| views.iter().filter(|(_, seen)| seen[view].is_some()).count()));
        if let Some(blind) = found.iter().position(|count| *count == 0) {
            return Err(Error::in_file(self.media[blind], format!("the board was found in none of {frames} frames")).remedy(
                "check --board: a chessboard counts inner corners and must show whole; a ChArUco board counts squares, across and then down, and may be :inverted. No picture may be mirrored, and views one above the other need --stacked",
            ));
        }
        let mut distinct = Views::new();
        for (number, seen) in views {
            let is_new = |(_, other): &(_, [Option<Sighting>; 2])| {
                (0..2).any(|view| has_moved(&seen[view], &other[view], SAME_PLACE * sizes[view][0] as f64))
            };
            if seen.iter().any(Option::is_some) && distinct.iter().all(is_new) {
                distinct.push((number + clips[0].first_number.unwrap_or(0) as usize, seen));
            }
        }
        let calibrated = calibrate(self.board, sizes, &distinct, self.is_fisheye)?;
        warnings.extend(judge(&calibrated)?);

        let (names, Calibrated { cameras, pairs, .. }) = (self.names(&clips), &calibrated);
        let summary = format!(
            "{:.3} px RMS over {pairs} pairs of views. The cameras are {:.2} mm apart, turned by {:.1} degrees, with {} lenses.",
            calibrated.error(0..2),
            cameras[1].position().norm(),
            cameras[1].pose.rotation.angle().to_degrees(),
            if cameras[0].lens.optics == Optics::Fisheye { "fisheye" } else { "pinhole" }
        );
        let panels = [0, 1].map(|view| draw(&calibrated, view, samples[view].as_ref(), &names[view]));
        let height = panels[0].height.max(panels[1].height);
        let panels = panels.map(|panel| {
            Image::from_fn(panel.width, height, |x, y| panel.nearest(x as f32, y as f32).unwrap_or_default())
        });
        write_file(&self.picture(), |out| mimetic_media::write_colour_png(out, &side_by_side(&panels)))?;
        let source = calibration::to_toml(cameras, &names, &format!("mimetic calibrate: {summary}"));
        write_file(self.output, |out| out.write_all(source.as_bytes()))?;
        Ok(Survey { calibrated, names, frames, found, summary, warnings })
    }
}

/// Fails on a calibration that should not be used, and gives warnings for one that is doubtful.
fn judge(calibrated: &Calibrated) -> Result<Vec<String>> {
    let (error, doubt) = (calibrated.error(0..2), calibrated.focal_doubt[0].max(calibrated.focal_doubt[1]));
    let findings = [
        (
            error,
            ERRORS,
            format!("the corners miss by {error:.2} px"),
            "check that the recordings are in step and not mirrored, and the board flat, sharp and held still",
        ),
        (
            doubt,
            DOUBTS,
            format!("the views fix a focal length only to {:.1}%", 100.0 * doubt),
            "tilt the board further each way, and bring it nearer",
        ),
    ];
    let mut warnings = Vec::new();
    if calibrated.tilt < LEAST_TILT {
        return Err(Error::new(format!(
            "the board was never tilted by more than {:.1} degrees, so it shows no focal length",
            calibrated.tilt
        ))
        .remedy("tilt it by 20 degrees or more each way"));
    }
    for (value, [doubtful, most], cause, remedy) in findings {
        if value.is_nan() || value > most {
            return Err(Error::new(format!("the calibration failed: {cause}")).remedy(remedy));
        }
        warnings.extend((value > doubtful).then(|| format!("{cause}; {remedy}")));
    }
    if calibrated.cameras[1].position().norm() < 1.0 {
        return Err(Error::new("both recordings are from one camera").remedy("give each camera's own"));
    }
    let covered = calibrated.coverage(0).min(calibrated.coverage(1));
    warnings.extend((covered < LEAST_COVERAGE).then(|| {
        format!("the board covered only {:.0}% of a picture, and the lens is a guess elsewhere", 100.0 * covered)
    }));
    Ok(warnings)
}

/// Every corner that was used, from green to red at a pixel of error, over one of the camera's pictures.
fn draw(calibrated: &Calibrated, view: usize, sample: Option<&Picture>, name: &str) -> Canvas {
    let [width, height] = calibrated.cameras[view].size;
    let shrink = width.max(height) as f32 / PANEL as f32;
    let level = shrink.log2().max(0.0) as usize;
    let (backdrop, step) = (sample.map(|picture| picture.level(level)), shrink / (1 << level) as f32);
    let grey = |x: usize, y: usize| {
        [backdrop.as_ref().map_or(0, |image| (140.0 * image.sample(x as f32 * step, y as f32 * step)) as u8); 3]
    };
    let mut panel = Image::from_fn((width as f32 / shrink) as usize, (height as f32 / shrink) as usize, grey);
    for [pixel, miss] in &calibrated.corners[view] {
        let [x, y] = [pixel.x, pixel.y].map(|at| (at as f32 / shrink) as usize);
        let colour = [(510.0 * miss.norm()) as u8, (510.0 * (1.0 - miss.norm())).max(40.0) as u8, 40];
        for row in y.saturating_sub(1)..panel.height.min(y + 2) {
            panel.row_mut(row).iter_mut().skip(x.saturating_sub(1)).take(3).for_each(|out| *out = colour);
        }
    }
    write_label(
        &mut panel,
        &format!(
            "{name}: {:.2} px, {:.0}% covered",
            calibrated.error(view..view + 1),
            100.0 * calibrated.coverage(view)
        ),
    );
    panel
}
