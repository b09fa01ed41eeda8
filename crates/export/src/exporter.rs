//! From a [`Performance`] to an animator's files: edits, then the rate, then the character and its poses, then names.

use std::ops::Index;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mimetic_core::{FileSpace, Result};
use mimetic_files::canonical;
use mimetic_retarget::{Edits, Fit, Map, Ruler, Settings, Timing};
use mimetic_rig::{Atlas, Puppet, Rig};
use mimetic_shoot::{Cut, RigFile, load_atlas};

use crate::drive::Driven;
use crate::fault::Fault;
use crate::flesh::{FleshSetup, Stretch};
use crate::gate::files_of_rig;
use crate::input::Input;
use crate::options::{ExportOptions, Names};
use crate::origin::Origin;
use crate::performance::Performance;
use crate::sound::Recordings;
use crate::taught::Taught;

/// Exports takes under one set of options.
pub struct Exporter {
    pub options: ExportOptions,
    pub atlas: Atlas,
    pub character: Option<Arc<RigFile>>,
    pub(crate) matching: Settings,
    /// The character, fitted to the built-in head for the curve files that need it.
    pub(crate) stand_in: OnceLock<Result<Arc<Fit>>>,
    pub(crate) map: Option<Map>,
    pub(crate) edits: Edits,
    pub(crate) taught: Taught,
    pub(crate) flesh: Option<FleshSetup>,
    pub(crate) recordings: Option<Arc<Recordings>>,
    /// The part that every take shares.
    pub(crate) origin: Origin,
}

/// One exporter for each set of options, among which a character or a folder of sound is read once.
#[derive(Default)]
pub struct Exporters(Vec<Exporter>);

impl Exporters {
    /// Gives its index.
    pub fn add(&mut self, options: ExportOptions) -> Result<usize> {
        if let Some(known) = self.0.iter().position(|exporter| exporter.options == options) {
            return Ok(known);
        }
        self.0.push(Exporter::beside(options, &self.0)?);
        Ok(self.0.len() - 1)
    }

    /// A note for each entry of an edit's `takes` that fits none of these names.
    pub fn idle_edits(&self, names: &[String]) -> Vec<String> {
        let example = names.first().map_or(String::new(), |name| format!(", such as `{name}`"));
        let idle: std::collections::BTreeSet<_> =
            self.0.iter().flat_map(|exporter| exporter.edits.idle(names)).collect();
        idle.iter()
            .map(|(place, pattern)| format!("{place}: note: `{pattern}` is none of these takes{example}"))
            .collect()
    }

    pub(crate) fn inputs(&self) -> Vec<PathBuf> {
        let named: std::collections::BTreeSet<_> = self.0.iter().flat_map(Exporter::inputs).collect();
        named.into_iter().flat_map(files_of_rig).collect()
    }
}

impl Index<usize> for Exporters {
    type Output = Exporter;

    fn index(&self, index: usize) -> &Exporter {
        &self.0[index]
    }
}

impl Exporter {
    pub fn new(options: ExportOptions) -> Result<Self> {
        Self::beside(options, &[])
    }

    fn beside(options: ExportOptions, others: &[Self]) -> Result<Self> {
        let atlas = load_atlas(options.atlas.as_deref())?;
        let rig = |of: &ExportOptions| {
            (of.character.as_deref().map(canonical).and_then(Result::ok), of.millimetres, of.atlas.clone())
        };
        let character = options.character.as_deref().map(|path| {
            let loaded = others
                .iter()
                .filter(|other| rig(&other.options) == rig(&options))
                .find_map(|other| other.character.clone());
            loaded.map_or_else(|| RigFile::character(path, &atlas, options.millimetres).map(Arc::new), Ok)
        });
        let recordings = options.sound_from.as_deref().filter(|_| options.sound || options.plate).map(|path| {
            let listed = others.iter().filter_map(|other| other.recordings.clone()).find(|other| other.path == path);
            listed.map_or_else(|| Recordings::list(path).map(Arc::new), Ok)
        });
        let character = character.transpose()?;
        Ok(Self {
            taught: Taught::read(options.poses.as_deref(), character.as_deref())?,
            character,
            matching: options.matching.settings()?,
            stand_in: OnceLock::new(),
            map: options.map.as_deref().map(Map::read).transpose()?,
            edits: options.edits.as_deref().map(Edits::read).transpose()?.unwrap_or_default(),
            flesh: FleshSetup::new(&options.flesh, options.landmarks.as_deref())?,
            recordings: recordings.transpose()?,
            origin: Origin::of_options(&options)?,
            atlas,
            options,
        })
    }

    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let ExportOptions { map, edits, poses, atlas, landmarks, flesh, matching, .. } = &self.options;
        let tomls =
            [map, edits, poses, atlas, landmarks, &matching.file, &flesh.model, &flesh.config, &flesh.head_motion]
                .into_iter()
                .flatten()
                .map(PathBuf::as_path);
        let sounds = self.recordings.iter().flat_map(|recordings| recordings.files());
        tomls
            .chain(self.character.iter().flat_map(|character| character.files()))
            .chain(sounds)
            .chain(self.taught.sculpts())
    }

    /// The character, with a shape for each sculpted pose.
    pub fn puppet(&self) -> Option<&Puppet> {
        self.taught.sculpted.as_ref().or(self.character.as_ref().map(|character| &character.puppet))
    }

    pub(crate) fn has_controls(&self) -> bool {
        self.character.is_some() || self.map.is_some()
    }

    pub(crate) fn has_edits(&self) -> bool {
        self.options.edits.is_some()
    }

    /// `name` is what this command calls it, which edits may use as well as the name that it was solved under.
    pub fn open(&self, input: &Input, name: &str) -> Result<Performance> {
        let mut performance = Performance::open(input, self.options.foreign, &self.atlas)?;
        performance.aliases.push(name.to_owned());
        Ok(performance)
    }

    /// Edits the performance, cuts it, changes its rate, and carries it to the character. Also gives where its new
    /// frames lie among the old. `actor` is the rig of a take that is yet to be solved.
    pub(crate) fn drive(
        &self,
        performance: &mut Performance,
        cut: Option<&Cut>,
        actor: Option<&Rig>,
    ) -> Result<(Driven, Timing), Fault> {
        let timing = performance.timing(cut, self.options.rate, self.options.start_frame)?;
        let mut driven = self.drive_over(performance, timing, actor)?;
        driven.notes.append(&mut driven.of_poses);
        Ok((driven, timing))
    }

    pub(crate) fn drive_over(
        &self,
        performance: &mut Performance,
        timing: Timing,
        actor: Option<&Rig>,
    ) -> Result<Driven, Fault> {
        let ((clock, frames), first) = (performance.whole(), performance.activations.clock.first);
        let character = self.puppet();
        performance.edit(&self.edits, self.has_controls(), &self.atlas).map_err(Fault::Setup)?;
        performance.retime(timing);
        let mut driven = self.driven(performance, actor).map_err(Fault::Setup)?;
        self.apply_poses(performance, actor, &mut driven).map_err(Fault::Setup)?;
        if self.has_edits() {
            let (take, mut controls) = (
                (&performance.aliases[..], &performance.muscles[..]),
                [&performance.others[..], &driven.controls].concat(),
            );
            let ruler = Ruler { clock, frames, timing: Timing { from: timing.from + first as f64, ..timing } };
            if self.edits.apply_to_controls(take, &mut controls, character, ruler, &self.atlas).map_err(Fault::Setup)? {
                driven.replace_controls(controls.split_off(performance.others.len()));
                performance.others = controls;
            }
        }
        driven.check(self.options.names).map_err(Fault::Setup)?;
        if self.options.names == Names::Arkit && (self.has_edits() || self.options.poses.is_some()) {
            driven.forget_turns();
        }
        Ok(driven)
    }

    /// Fails where adding its flesh would.
    pub(crate) fn try_flesh(&self, stretch: Stretch, actor: &Rig) -> Result<()> {
        let Some(flesh) = &self.flesh else { return Ok(()) };
        flesh.motion(stretch, FileSpace::default(), &mut Vec::new())?;
        match &self.character {
            Some(character) => flesh.flesh(&character.puppet).map(drop),
            None => flesh.flesh(&Puppet::of(actor.clone())).map(drop),
        }
    }
}
