//! From a [`Performance`] to an animator's files: edits, then the rate, then the character, then names.

mod deliver;
mod drive;
mod format;
mod jobs;
mod markers;
mod performance;
mod strain;

use std::path::{Path, PathBuf};

pub use format::Format;
pub use jobs::{ExportJob, check_writable, find_performances, plan_export};
use mimetic_core::{Curves, Error, Rate, Result};
use mimetic_retarget::{Edits, Map, resample};
use mimetic_rig::Atlas;
pub use performance::{Foreign, Performance};

use crate::{RigFile, load_atlas};
use deliver::Delivery;
use drive::Driven;

/// An hour and a quarter at 240 frames a second.
const MOST_FRAMES: usize = 1_080_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Names {
    #[default]
    Muscles,
    Source,
    Arkit,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Space {
    #[default]
    Head,
    Capture,
}

#[derive(Debug, Clone, Default)]
pub struct ExportOptions {
    pub character: Option<PathBuf>,
    /// In one of the character's units.
    pub millimetres: Option<f64>,
    pub map: Option<PathBuf>,
    pub edits: Option<PathBuf>,
    pub atlas: Option<PathBuf>,
    pub names: Names,
    pub space: Space,
    pub rate: Option<Rate>,
    pub tolerance: Option<f64>,
    pub head_pose: bool,
    pub correctives: bool,
    pub strain: bool,
    /// The driven rig's, which place its fibres.
    pub landmarks: Option<PathBuf>,
    pub animation_only: bool,
    pub foreign: Foreign,
    /// Whether a rig that is in the way may be replaced.
    pub force: bool,
}

/// Whose fault it is that a take was not exported.
pub enum Fault {
    /// The edits, map or character do not suit the take.
    Setup(Error),
    Take(Error),
}

impl Fault {
    pub fn into_error(self) -> Error {
        let (Self::Setup(error) | Self::Take(error)) = self;
        error
    }
}

/// Exports takes under one set of options.
pub struct Exporter {
    options: ExportOptions,
    pub(crate) atlas: Atlas,
    pub(crate) character: Option<RigFile>,
    map: Option<Map>,
    edits: Edits,
}

impl Exporter {
    pub fn new(options: ExportOptions) -> Result<Self> {
        let atlas = load_atlas(options.atlas.as_deref())?;
        Ok(Self {
            character: options
                .character
                .as_deref()
                .map(|path| RigFile::open(path, &atlas, options.millimetres))
                .transpose()?,
            map: options.map.as_deref().map(Map::read).transpose()?,
            edits: options.edits.as_deref().map(Edits::read).transpose()?.unwrap_or_default(),
            atlas,
            options,
        })
    }

    pub fn inputs(&self) -> Vec<&Path> {
        let tomls = [&self.options.map, &self.options.edits, &self.options.atlas, &self.options.landmarks]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path);
        tomls.chain(self.character.iter().flat_map(RigFile::files)).collect()
    }

    /// Refuses options that a format would have to ignore, where that would mislead.
    pub fn check(&self, format: Format) -> Result<()> {
        let (options, ending) = (&self.options, format.ending());
        let (cause, remedy) = match format {
            Format::Trc if self.character.is_some() || self.map.is_some() || options.edits.is_some() => (
                "holds the points as they were tracked, which no character, map or edit changes",
                "export it by itself",
            ),
            Format::Glb | Format::Pc2 | Format::Trc if options.animation_only => {
                ("cannot hold curves alone", "use .fbx or .usda, or leave --animation-only out")
            }
            Format::Glb | Format::Fbx | Format::Usda if options.space == Space::Capture => {
                ("is always in the rig's own space", "use .pc2 or .trc for capture space, or --head-pose for the slip")
            }
            Format::Glb | Format::Pc2 | Format::Trc if options.strain => {
                ("has no place for curves of strain", "use .csv, .json or .anim")
            }
            Format::Fbx | Format::Usda if options.strain && !options.animation_only => {
                ("with a mesh has no place for curves of strain", "add --animation-only")
            }
            Format::Csv if options.names == Names::Arkit && options.strain => {
                ("for Live Link has fixed columns, and none for strain", "leave --names arkit out")
            }
            Format::Csv if options.names == Names::Arkit && options.correctives => (
                "for Live Link has fixed columns, and none for correctives",
                "export those as .fbx with --animation-only",
            ),
            _ => return Ok(()),
        };
        Err(Error::new(format!("{ending} {cause}")).remedy(remedy))
    }

    pub(crate) fn has_edits(&self) -> bool {
        self.options.edits.is_some()
    }

    /// A note for each entry of an edit's `takes` that fits none of these names.
    pub fn idle_edits(&self, names: &[String]) -> Vec<String> {
        let example = names.first().map_or(String::new(), |name| format!(", such as `{name}`"));
        self.edits
            .idle(names)
            .iter()
            .map(|(place, pattern)| format!("{place}: note: `{pattern}` is none of these takes{example}"))
            .collect()
    }

    /// `name` is what this command calls it, which edits may use as well as the name that it was solved under.
    pub fn open(&self, input: &Path, name: &str) -> Result<Performance> {
        let mut performance = Performance::open(input, self.options.foreign, &self.atlas)?;
        performance.aliases.push(name.to_owned());
        Ok(performance)
    }

    /// Edits the performance, changes its rate, and carries it to the character.
    pub(crate) fn drive(&self, performance: &mut Performance) -> Result<Driven> {
        self.edits.apply(&performance.aliases, &performance.muscles, &mut performance.activations, &self.atlas)?;
        if let Some(rate) = self.options.rate {
            let Curves { clock, frames, .. } = performance.activations;
            let length = mimetic_retarget::resampled_length(frames, clock.rate, rate);
            if length > MOST_FRAMES.max(frames) {
                return Err(Error::new(format!("that rate makes {length} frames, and the most is {MOST_FRAMES}"))
                    .remedy("give --fps a lower rate"));
            }
            let at_rate =
                |curves: &mut Vec<_>| resample(Curves { clock, frames, curves: std::mem::take(curves) }, rate);
            performance.head = at_rate(&mut performance.head).curves;
            performance.others = at_rate(&mut performance.others).curves;
            performance.activations = at_rate(&mut performance.activations.curves);
        }
        Driven::new(
            performance,
            self.character.as_ref().map(|character| &character.puppet),
            self.map.as_ref(),
            &self.atlas,
        )
    }

    /// Gives what the user should know.
    pub fn export(&self, mut performance: Performance, outputs: &[(PathBuf, Format)]) -> Result<Vec<String>, Fault> {
        let actor = performance.solved.as_ref().and_then(|solved| solved.manifest.rig_file.as_deref());
        outputs.iter().try_for_each(|(path, _)| check_writable(path, actor.as_slice())).map_err(Fault::Setup)?;
        outputs
            .iter()
            .filter(|_| !self.options.force)
            .try_for_each(|(path, format)| jobs::check_not_a_rig(path, *format))
            .map_err(Fault::Setup)?;
        let mut driven = self.drive(&mut performance).map_err(Fault::Setup)?;
        if self.options.names == Names::Arkit {
            driven.check_arkit().map_err(Fault::Setup)?;
            if self.has_edits() {
                driven.forget_turns();
            }
        }
        let mut notes = [performance.warnings.clone(), driven.notes.clone()].concat();
        if self.options.head_pose && performance.head.is_empty() {
            notes.push("it has no head pose to export".to_owned());
        }
        for (path, format) in outputs {
            if self.options.tolerance.is_some() && !format.has_keys() {
                notes.push(format!("{} holds every frame, so --reduce leaves it whole", format.ending()));
            }
            Delivery { exporter: self, performance: &performance, driven: &driven }
                .write(path, *format, &mut notes)
                .map_err(Fault::Take)?;
        }
        Ok(notes)
    }
}
