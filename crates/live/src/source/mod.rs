//! Where the moments come from: a file that is played, or cameras and streams.

mod feeds;
mod pacing;
mod player;
mod stage;

use feeds::Feeds;
use mimetic_capture::Footage;
use mimetic_core::{Clock, Error, Result};
use mimetic_media::Origin;
use mimetic_shoot::{Setup, Take, take_folder};
pub use stage::{Sink, Stage};

use crate::Request;
use crate::event::Listener;

/// What a request names, before any of it is opened.
pub struct Input {
    /// With no cameras, if there are `origins`.
    pub take: Take,
    origins: Vec<Origin>,
}

pub enum Source {
    File { footage: Box<Footage>, is_paced: bool },
    Feeds(Feeds),
}

impl Input {
    pub fn named(request: &Request) -> Result<Self> {
        let Request { inputs, overrides, calibration, size, rate, .. } = request;
        let origins = inputs.iter().map(|input| Origin::named(&input.to_string_lossy()));
        let origins: Vec<Origin> = origins.filter_map(Result::transpose).collect::<Result<_>>()?;
        let refuse = |cause: &str, remedy: &str| Err(Error::new(cause).remedy(remedy));
        match (&inputs[..], origins.len()) {
            ([file], 0) if calibration.is_some() || size.is_some() || rate.is_some() => {
                let cause = "--calibration, --size and --fps are for cameras and streams";
                Err(Error::in_file(file, cause).remedy("leave them out; a take's own file gives its calibration"))
            }
            ([file], 0) => {
                let take = Take::read(take_folder(file))?.overridden(overrides);
                overrides.check(take.is_loose())?;
                Ok(Self { take: Take { setup: take.setup.overridden(overrides), ..take }, origins })
            }
            (_, count) if count != inputs.len() => {
                refuse("only one file can be played", "for a pair, give the take that names both videos")
            }
            _ if request.every_frame => {
                refuse("a camera or a stream cannot wait for the solver", "leave --every-frame out")
            }
            _ if size.is_some() && origins.iter().all(|origin| matches!(origin, Origin::Stream(_))) => {
                refuse("a stream cannot be asked for a size", "leave --size out, and set it where the stream is made")
            }
            ([_, _, ..], _) if calibration.is_none() => {
                refuse("several cameras need a calibration", "give --calibration; `mimetic calibrate` makes one")
            }
            _ => {
                let setup = Setup { calibration: Vec::from_iter(calibration.clone()), ..Setup::default() }
                    .overridden(overrides);
                Ok(Self { take: Take { setup, face: overrides.face, ..Take::default() }, origins })
            }
        }
    }

    pub fn has_one_view(&self) -> bool {
        self.take.cameras.len() == 1 || (self.origins.len() == 1 && self.take.setup.calibration.is_empty())
    }

    pub fn open(&self, request: &Request, listener: Listener) -> Result<(Stage, Source)> {
        if !self.origins.is_empty() {
            let (stage, feeds) = Feeds::open(&self.origins, &self.take, request, listener)?;
            return Ok((stage, Source::Feeds(feeds)));
        }
        let footage = self.take.footage()?;
        let stage = Stage {
            cameras: footage.cameras.clone(),
            is_calibrated: footage.is_calibrated,
            names: footage.names.clone(),
            mirrored: footage.mirrored.clone(),
            warnings: footage.warnings.clone(),
            ..Stage::of(&self.take, (self.take.file.clone(), self.take.name()), footage.clock.rate)
        };
        Ok((stage, Source::File { footage: Box::new(footage), is_paced: !request.every_frame }))
    }
}

impl Source {
    /// The clock and the frames that edits count by. A feed is taken to last for up to a day from about now.
    pub fn span(&self, stage: &Stage) -> (Clock, usize) {
        match self {
            Self::File { footage, .. } => (footage.clock, footage.frames),
            Self::Feeds(_) => (feeds::time_of_day(stage.rate), (86_000.0 * stage.rate.fps()) as usize),
        }
    }

    /// Until it ends, or no more is wanted.
    pub fn play(self, stage: &Stage, sink: Sink) -> Result<()> {
        match self {
            Self::File { footage, is_paced } => player::play(&footage, is_paced, sink),
            Self::Feeds(feeds) => {
                feeds.play(stage, sink);
                Ok(())
            }
        }
    }
}
