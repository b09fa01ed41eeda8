//! Keeps the footage as a take, which opens however the run ends.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use mimetic_core::text::toml_string;
use mimetic_core::{Clock, Error, FileSpace, Image, Picture, Result};
use mimetic_files::{DraftFolder, Gate, resolved};
use mimetic_media::Encoder;
use mimetic_shoot::TAKE_FILE;

use crate::source::Stage;
use crate::{Moment, Shot};

const CALIBRATION: &str = "calibration.toml";

enum Tape {
    Grey(Encoder<u16>),
    Colour(Encoder<[u8; 3]>),
}

impl Tape {
    fn write(&mut self, shot: &Shot) -> Result<()> {
        match (self, shot.colour()) {
            (Self::Colour(encoder), colour) => colour.map_or(Ok(()), |colour| encoder.write(colour)),
            (Self::Grey(encoder), _) => encoder.write(&match shot.grey(false) {
                Picture::Eight(image) => image.map(|level| 257 * u16::from(level)),
                Picture::Sixteen(image) => image,
            }),
        }
    }

    fn finish(self) -> Result<()> {
        match self {
            Self::Grey(encoder) => encoder.finish(),
            Self::Colour(encoder) => encoder.finish(),
        }
    }
}

pub struct Recorder<'a> {
    pub folder: &'a Path,
    pub stage: &'a Stage,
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

    /// Each view has a video of its own.
    fn begin(&self) -> Result<()> {
        let (Stage { cameras, is_calibrated, setup, neutral_frame, face, .. }, mut text) = (self.stage, String::new());
        let mut line = |key: &str, value: Option<String>| _ = value.map(|value| writeln!(text, "{key} = {value}"));
        let path = |file: &Option<PathBuf>| Some(toml_string(resolved(file.as_ref()?).ok()?.to_str()?));
        line("actor", setup.actor.as_deref().map(toml_string));
        line("rig", path(&setup.rig));
        let unit = FileSpace::UNITS.iter().find(|(_, millimetres)| Some(*millimetres) == setup.millimetres);
        line("units", unit.map(|(name, _)| toml_string(name)));
        line("atlas", path(&setup.atlas));
        line("calibration", is_calibrated.then(|| toml_string(CALIBRATION)));
        line("neutral_frame", neutral_frame.filter(|frame| *frame == 0).map(|frame| frame.to_string()));
        line("face", face.map(|face| (face + 1).to_string()));
        for (number, is_mirrored) in (1..).zip(&self.stage.mirrored) {
            _ = writeln!(text, "\n[[camera]]\nname = \"camera{number}\"\nmedia = \"camera{number}.mkv\"");
            _ = writeln!(text, "offset = 0\nmirrored = {is_mirrored}");
        }
        Self::check(self.folder)?;
        if *is_calibrated {
            let names = Vec::from_iter((1..=cameras.len()).map(|number| format!("camera{number}")));
            let calibration = mimetic_vision::calibration::to_toml(cameras, &names, "The cameras of this recording.");
            Gate::default().write(&self.folder.join(CALIBRATION), |out| out.write_all(calibration.as_bytes()))?;
        }
        Gate::default().write(&self.folder.join(TAKE_FILE), |out| out.write_all(text.as_bytes()))
    }

    fn tapes(&self, first: &Moment, clock: Clock) -> Result<Vec<Tape>> {
        let is_grey = first.shots.iter().flatten().any(|shot| shot.colour().is_none());
        let tape = |(view, camera): (usize, &mimetic_core::Camera)| {
            let aspect = if self.stage.is_calibrated { 1.0 } else { camera.lens.focal[1] / camera.lens.focal[0] };
            let (file, form, is_mirrored) = (self.video(view), (camera.size, aspect), self.stage.mirrored[view]);
            Ok(match is_grey {
                true => Tape::Grey(Encoder::for_keeping(&file, form, is_mirrored, &clock)?),
                false => Tape::Colour(Encoder::for_keeping(&file, form, is_mirrored, &clock)?),
            })
        };
        self.stage.cameras.iter().enumerate().map(tape).collect()
    }

    /// Until no more `moments` come. A picture is held over those that are missing, which keeps the time. Gives how
    /// many frames were recorded, and how many of those never reached this.
    pub fn record(&self, moments: &Receiver<Arc<Moment>>, clock: &dyn Fn() -> Clock) -> Result<[usize; 2]> {
        let Ok(first) = moments.recv() else { return Ok([0; 2]) };
        self.begin()?;
        let mut tapes = self.tapes(&first, clock())?;
        let black = Vec::from_iter(
            self.stage.cameras.iter().map(|own| Shot::Colour(Image::filled(own.size[0], own.size[1], [0; 3]))),
        );
        let (mut held, mut written, mut missed) = (vec![None::<Arc<Moment>>; tapes.len()], 0, 0);
        for moment in [first].into_iter().chain(moments) {
            missed += moment.frame - written;
            for frame in written..=moment.frame {
                for (view, (tape, held)) in tapes.iter_mut().zip(&mut held).enumerate() {
                    if frame == moment.frame && moment.shots[view].is_some() {
                        *held = Some(moment.clone());
                    }
                    tape.write(held.as_ref().and_then(|held| held.shots[view].as_ref()).unwrap_or(&black[view]))?;
                }
            }
            written = moment.frame + 1;
        }
        tapes.into_iter().try_for_each(Tape::finish).map(|()| [written, missed])
    }
}
