//! Keeps the footage as a take, which opens however the run ends.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mimetic_core::text::toml_string;
use mimetic_core::{Clock, Error, FileSpace, Image, Picture, Result};
use mimetic_files::{DraftFolder, Gate, resolved};
use mimetic_media::Tape;
use mimetic_shoot::TAKE_FILE;

use crate::event::Listener;
use crate::reel::Reel;
use crate::source::Stage;
use crate::{Board, Event, Moment, Shot, locked};

const CALIBRATION: &str = "calibration.toml";
/// A video that is nearly all gaps passes for a damaged one, so a picture is repeated after so many.
const LONGEST_GAP: usize = 15;

enum Video {
    Grey(Tape<u8>),
    Colour(Tape<[u8; 3]>),
}

impl Video {
    fn write(&mut self, frame: usize, shot: &Shot) -> Result<()> {
        match (self, shot.colour()) {
            (Self::Colour(tape), colour) => colour.map_or(Ok(()), |colour| tape.write(frame, colour)),
            (Self::Grey(tape), _) => tape.write(
                frame,
                &match shot.grey(false) {
                    Picture::Eight(image) => image,
                    Picture::Sixteen(image) => image.map(|level| (level >> 8) as u8),
                },
            ),
        }
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Grey(tape) => tape.finish(),
            Self::Colour(tape) => tape.finish(),
        }
    }
}

pub struct Recorder<'a> {
    pub folder: &'a Path,
    pub stage: &'a Stage,
    pub board: &'a Board,
    pub listener: Listener<'a>,
}

impl Recorder<'_> {
    /// Footage cannot be shot again, so nothing is ever recorded over.
    pub fn check(folder: &Path) -> Result<()> {
        if folder.exists() && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            return Err(Error::in_file(folder, "this holds something already").remedy("give --record a new folder"));
        }
        DraftFolder::wait_for(folder).map(drop)
    }

    fn video(&self, view: usize) -> PathBuf {
        self.folder.join(format!("camera{}.mkv", view + 1))
    }

    /// Before any picture waits for the disk.
    pub fn begin(&self) -> Result<()> {
        Self::check(self.folder)?;
        if self.stage.is_calibrated {
            let names = Vec::from_iter((1..=self.stage.cameras.len()).map(|number| format!("camera{number}")));
            let text =
                mimetic_vision::calibration::to_toml(&self.stage.cameras, &names, "The cameras of this recording.");
            Gate::default().write(&self.folder.join(CALIBRATION), |out| out.write_all(text.as_bytes()))?;
        }
        self.describe(None)
    }

    /// Each view has a video of its own.
    fn describe(&self, neutral_frame: Option<usize>) -> Result<()> {
        let (Stage { is_calibrated, setup, face, .. }, mut text) = (self.stage, String::new());
        let mut line = |key: &str, value: Option<String>| _ = value.map(|value| writeln!(text, "{key} = {value}"));
        let path = |file: &Option<PathBuf>| Some(toml_string(resolved(file.as_ref()?).ok()?.to_str()?));
        line("actor", setup.actor.as_deref().map(toml_string));
        line("rig", path(&setup.rig));
        let unit = FileSpace::UNITS.iter().find(|(_, millimetres)| Some(*millimetres) == setup.millimetres);
        line("units", unit.map(|(name, _)| toml_string(name)));
        line("atlas", path(&setup.atlas));
        line("calibration", is_calibrated.then(|| toml_string(CALIBRATION)));
        line("neutral_frame", neutral_frame.map(|frame| frame.to_string()));
        line("face", face.map(|face| (face + 1).to_string()));
        for (number, is_mirrored) in (1..).zip(&self.stage.mirrored) {
            _ = writeln!(text, "\n[[camera]]\nname = \"camera{number}\"\nmedia = \"camera{number}.mkv\"");
            _ = writeln!(text, "offset = 0\nmirrored = {is_mirrored}");
        }
        Gate::default().write(&self.folder.join(TAKE_FILE), |out| out.write_all(text.as_bytes()))
    }

    fn tapes(&self, first: &Moment, clock: Clock) -> Result<Vec<Video>> {
        let is_grey = first.shots.iter().flatten().any(|shot| shot.colour().is_none());
        let tape = |(view, camera): (usize, &mimetic_core::Camera)| {
            let aspect = if self.stage.is_calibrated { 1.0 } else { camera.lens.focal[1] / camera.lens.focal[0] };
            let (file, form, is_mirrored) = (self.video(view), (camera.size, aspect), self.stage.mirrored[view]);
            Ok(match is_grey {
                true => Video::Grey(Tape::create(&file, form, is_mirrored, &clock)?),
                false => Video::Colour(Tape::create(&file, form, is_mirrored, &clock)?),
            })
        };
        self.stage.cameras.iter().enumerate().map(tape).collect()
    }

    /// Until no more `moments` come. A recording that fails does not stop the show, so that is said at once.
    pub fn record(&self, moments: &Reel, clock: &OnceLock<Clock>) -> Result<()> {
        let Some((first, clock)) = moments.next().zip(clock.get()) else { return Ok(()) };
        let say = |error: &Error| (self.listener)(Event::Warning(format!("Recording has stopped: {error}")));
        let kept = self.keep(first, moments, *clock);
        moments.close();
        let frames = kept.inspect_err(say)?;
        (self.listener)(Event::Note(format!("Recorded {frames} frames in {}.", self.folder.display())));
        Ok(())
    }

    fn keep(&self, first: Arc<Moment>, moments: &Reel, clock: Clock) -> Result<usize> {
        let black = |camera: &mimetic_core::Camera| Shot::Colour(Image::filled(camera.size[0], camera.size[1], [0; 3]));
        let (mut videos, mut neutral, mut frames) = (self.tapes(&first, clock)?, None, 0);
        // For each view, the last frame that was written, and the last moment that had a picture.
        let mut last = vec![(0, first.clone()); videos.len()];
        for moment in [first].into_iter().chain(std::iter::from_fn(|| moments.next())) {
            for (view, (video, (written, held))) in videos.iter_mut().zip(&mut last).enumerate() {
                if moment.shots[view].is_some() {
                    *held = moment.clone();
                } else if moment.frame > 0 && moment.frame < *written + LONGEST_GAP {
                    continue;
                }
                *written = moment.frame;
                match &held.shots[view] {
                    Some(shot) => video.write(moment.frame, shot)?,
                    None => video.write(moment.frame, &black(&self.stage.cameras[view]))?,
                }
            }
            frames = moment.frame + 1;
            let taken = locked(&self.board.neutral_frame).filter(|frame| *frame < frames);
            if taken.is_some() && taken != std::mem::replace(&mut neutral, taken) {
                self.describe(taken)?;
            }
        }
        videos.into_iter().try_for_each(Video::finish).map(|()| frames)
    }
}
