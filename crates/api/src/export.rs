use std::path::{Path, PathBuf};

use mimetic_core::{Error, Rate, Result, isolated};
use mimetic_engine::Progress;
use mimetic_export::{
    ExportOptions, ExportPlan, ExportRequest, Exporters, FleshOptions, Foreign, Format, Input, Keys, LATEST_START,
    LONGEST_OFFSET, MatchBy, Matching, Names, Space, find_performances, gate, session_options,
};
use mimetic_files::Gate;
use mimetic_shoot::Selection;
use mimetic_store::failed_takes;

use crate::config::Config;
use crate::curves::Curves;
use crate::progress::{OnProgress, tell};
use crate::rig::check_unit;

/// How curves are retargeted and written, as by `mimetic export`. Each field is one of that command's flags.
///
/// Write one with `..Export::default()`, since later releases may add fields.
#[derive(Clone, Default)]
pub struct Export<'a> {
    /// A character to play the take on.
    pub character: Option<PathBuf>,
    /// How its controls are found, as by `--match`. With none, they are solved for.
    pub match_by: Option<MatchBy>,
    /// Changes to the losses that do that. Its `file` is a path, and not a preset.
    pub config: Config,
    /// Whether to leave its neck and head joints alone.
    pub still_head: bool,
    /// The millimetres in one of the character's units, in place of what its file says.
    pub unit_mm: Option<f64>,
    /// A TOML map from muscles to controls.
    pub map: Option<PathBuf>,
    /// A TOML layer of an artist's changes.
    pub edits: Option<PathBuf>,
    /// Whether to stop warning that those were made on an earlier solve.
    pub accept_edits: bool,
    /// A TOML file of poses that an artist taught the character.
    pub poses: Option<PathBuf>,
    /// An atlas in place of the built-in one.
    pub atlas: Option<PathBuf>,
    /// Whether to use the character, map, edits and poses that each take's session gives.
    pub session: bool,
    /// Extensions, such as `fbx`. With any, the output is a folder that gets each take in each of them.
    pub formats: Vec<String>,
    /// What to call the curves.
    pub names: Option<Names>,
    /// The space of a `.pc2` or a `.trc`.
    pub space: Option<Space>,
    /// A frame rate to change to.
    pub rate: Option<Rate>,
    /// The part of each take that is meant.
    pub selection: Selection,
    /// The number of the first frame, handles included, such as 1001.
    pub start_frame: Option<usize>,
    /// Leaves out keys, straying no further than this from any curve.
    pub reduce: Option<f64>,
    /// What joins the keys that are left. With none, it is splines.
    pub keys: Option<Keys>,
    /// Whether to leave out the curves that stay at rest.
    pub skip_still: bool,
    /// Whether to add a free head's motion, or its slip within a helmet.
    pub head_pose: bool,
    /// Whether to add a curve for each corrective.
    pub correctives: bool,
    /// Whether to add a curve for each muscle fibre's strain.
    pub strain: bool,
    /// Whether to write the rig's 68 landmarks in a camera's pixels, in place of curves.
    pub tracks: bool,
    /// That camera's name. With none, it is the first.
    pub camera: Option<String>,
    /// A file of the rig's 68 landmarks, which place the fibres, the flesh and the tracks.
    pub landmarks: Option<PathBuf>,
    /// Whether to write `.fbx` or `.usda` with no mesh.
    pub animation_only: bool,
    /// Whether to add the sound, as `.wav`.
    pub sound: bool,
    /// A timecoded Broadcast Wave file to take it from, or a folder of them.
    pub sound_from: Option<PathBuf>,
    /// Whether to add the footage, as `.mov`.
    pub plate: bool,
    /// Where the video, the take or its session is now, if it has moved since the solve.
    pub footage: Option<PathBuf>,
    /// A model from `mimetic flesh train`, to add flesh that lags and settles.
    pub flesh: Option<PathBuf>,
    /// Changes to that model's tissue.
    pub flesh_config: Option<PathBuf>,
    /// The head's motion in the world, which stirs the flesh.
    pub head_motion: Option<PathBuf>,
    /// The node to follow, if that is a glTF file.
    pub head_node: Option<String>,
    /// The time in that motion of the take's frame 0, in seconds.
    pub head_offset: Option<f64>,
    /// The rate of a curve file that does not show its own.
    pub source_rate: Option<Rate>,
    /// Whether a curve file's weights run to 100.
    pub percent: bool,
    /// Whether to replace a file that Mimetic did not write, or that has been changed since.
    pub force: bool,
    /// Hears of each take before it is written, and may cancel.
    pub progress: Option<OnProgress<'a>>,
}

/// What an export did.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Exported {
    /// Those that were written.
    pub files: Vec<PathBuf>,
    /// What the user should know, such as the muscles that found no control.
    pub notes: Vec<String>,
    /// The takes and the selects that could not be exported.
    pub failures: Vec<(String, Error)>,
}

impl Export<'_> {
    /// Exports results, folders of results, or curve files. `output` may hold `{take}`, `{shot}` and `{actor}`. One
    /// take's failure does not stop the others.
    pub fn write(
        &self,
        inputs: impl IntoIterator<Item = impl AsRef<Path>>,
        output: impl AsRef<Path>,
    ) -> Result<Exported> {
        let inputs = Vec::from_iter(inputs.into_iter().map(|input| input.as_ref().to_owned()));
        let mut exported = self.write_all(&Self::find(&inputs)?, &inputs, output.as_ref())?;
        exported.notes.extend(inputs.iter().flat_map(|input| failed_takes(input)));
        Ok(exported)
    }

    pub(crate) fn write_all(&self, takes: &[(String, Input)], inputs: &[PathBuf], output: &Path) -> Result<Exported> {
        let plan = self.plan(takes, inputs, output)?;
        let (mut names, mut notes, mut failures, mut files) =
            (plan.names.clone(), plan.findings.warnings.clone(), plan.failures.clone(), Vec::new());
        for (done, job) in plan.jobs.iter().enumerate() {
            let name = job.shot().unwrap_or(&job.take);
            tell(self.progress, name, Progress { stage: "exporting", done, frames: plan.jobs.len() })?;
            let ran = plan.run(job);
            names.extend(ran.aliases);
            match ran.notes {
                Ok(more) => {
                    notes.extend(more.into_iter().chain(ran.stale));
                    files.extend(job.files().map(Path::to_owned));
                }
                Err(fault) => failures.push((name.to_owned(), fault.into_error())),
            }
        }
        notes.extend(plan.exporters.idle_edits(&names));
        notes.extend(plan.findings.unmatched.iter().map(|select| format!("not found: {select}")));
        let mut said = std::collections::HashSet::new();
        notes.retain(|note| said.insert(note.clone()));
        failures.extend(plan.findings.errors.into_iter().map(|error| ("the selects".to_owned(), error)));
        Ok(Exported { files, notes, failures })
    }

    pub(crate) fn curves_of(&self, name: &str, input: Input) -> Result<Curves> {
        self.check()?;
        let has_media = self.sound || self.plate || self.sound_from.is_some();
        if has_media || self.tracks || self.flesh.is_some() || self.reduce.is_some() || !self.formats.is_empty() {
            let cause =
                "formats, reduced keys, tracks, sound, plates and flesh are for files, and not for curves alone";
            return Err(Error::new(cause).remedy("leave that out, or export"));
        }
        let base = self.session.then(|| session_options(&input, self.footage.as_deref())).transpose()?;
        let (mut exporters, options) = (Exporters::default(), self.over(base.unwrap_or_default()));
        let cut = input.cut(name, &self.selection, &options)?;
        let at = exporters.add(options)?;
        let (curves, notes) = isolated(|| exporters[at].retarget(exporters[at].open(&input, name)?, cut.as_ref()))??;
        let row = |frame: usize| curves.curves.iter().map(|curve| curve.values[frame]).collect();
        let names = curves.curves.iter().map(|curve| curve.name.clone()).collect();
        Ok(Curves { notes, ..Curves::new(curves.clock, names, (0..curves.frames).map(row).collect()) })
    }

    /// Refuses a value that is out of range, or that would be ignored.
    fn check(&self) -> Result<()> {
        check_unit(self.unit_mm)?;
        self.selection.check()?;
        let has_curves = self.names.is_some() || self.space.is_some() || self.strain || self.correctives;
        let is_placed = self.strain || self.tracks || self.flesh.is_some();
        let has_config = self.config.file.is_some() || self.config.toml.is_some() || !self.config.sets.is_empty();
        let faults = [
            (self.reduce.is_some_and(|value| !(0.0..=1.0).contains(&value)), "reduce", "it is not from 0 to 1"),
            (self.start_frame > Some(LATEST_START), "start_frame", "it is too late for the formats to hold"),
            (
                self.head_offset.is_some_and(|at| at.is_nan() || at.abs() > LONGEST_OFFSET),
                "head_offset",
                "it is not within a day",
            ),
            (self.unit_mm.is_some() && self.character.is_none(), "units", "they are a character's, and none is given"),
            (
                self.match_by == Some(MatchBy::Performance) && self.map.is_some(),
                "match",
                "a map says what each control does",
            ),
            (
                has_config && (self.map.is_some() || self.match_by == Some(MatchBy::Names)),
                "config",
                "it is only for matching a performance",
            ),
            (self.landmarks.is_some() && !is_placed, "landmarks", "they are only for strain, tracks and flesh"),
            (self.camera.is_some() && !self.tracks, "camera", "it is only for tracks"),
            (self.tracks && (has_curves || self.head_pose), "tracks", "they take no choice of curves or of space"),
        ];
        let fault = faults.into_iter().find(|(is_so, ..)| *is_so);
        fault.map_or(Ok(()), |(_, name, cause)| Err(Error::new(cause).at(name).remedy("correct it, or leave it out")))
    }

    /// Each take in `inputs`, with its name.
    #[doc(hidden)]
    pub fn find(inputs: &[PathBuf]) -> Result<Vec<(String, Input)>> {
        Ok(find_performances(inputs)?.into_iter().map(|(name, path)| (name, Input::Path(path))).collect())
    }

    /// `takes` were found in `inputs`. An error means that nothing should be exported.
    #[doc(hidden)]
    pub fn plan(&self, takes: &[(String, Input)], inputs: &[PathBuf], output: &Path) -> Result<ExportPlan> {
        self.check()?;
        let formats: Vec<Format> = self.formats.iter().map(|name| Format::named(name)).collect::<Result<_>>()?;
        let request = ExportRequest {
            output,
            formats: &formats,
            selection: self.selection.clone(),
            footage: self.footage.as_deref(),
            session: self.session,
            gate: &self.gate(inputs),
            flags: &|base| self.over(base),
        };
        ExportPlan::new(takes, &request)
    }

    fn gate(&self, inputs: &[PathBuf]) -> Gate {
        let Self {
            character, map, edits, poses, atlas, landmarks, flesh, flesh_config, head_motion, selection, ..
        } = self;
        let named =
            [character, map, edits, poses, atlas, landmarks, flesh, flesh_config, head_motion, &selection.selects];
        gate(self.force, inputs.iter().chain(named.into_iter().flatten()))
    }

    /// These choices, over a session's or the defaults.
    #[doc(hidden)]
    pub fn over(&self, base: ExportOptions) -> ExportOptions {
        let own = self.clone();
        ExportOptions {
            character: own.character.or(base.character),
            millimetres: own.unit_mm,
            matching: Matching {
                by: own.match_by.unwrap_or(base.matching.by),
                file: own.config.file.or(base.matching.file),
                toml: own.config.toml,
                sets: [base.matching.sets, own.config.sets].concat(),
                registry: Some(own.config.registry),
            },
            still_head: own.still_head || base.still_head,
            map: own.map.or(base.map),
            edits: own.edits.or(base.edits),
            poses: own.poses.or(base.poses),
            accept_edits: own.accept_edits,
            atlas: own.atlas.or(base.atlas),
            names: own.names.unwrap_or(base.names),
            space: own.space.unwrap_or(base.space),
            rate: own.rate.or(base.rate),
            start_frame: own.start_frame.or(base.start_frame),
            tolerance: own.reduce.or(base.tolerance),
            keys: own.keys.unwrap_or(base.keys),
            skip_still: own.skip_still || base.skip_still,
            head_pose: own.head_pose || base.head_pose,
            correctives: own.correctives || base.correctives,
            strain: own.strain || base.strain,
            tracks: own.tracks,
            camera: own.camera,
            landmarks: own.landmarks,
            flesh: FleshOptions {
                model: own.flesh.or(base.flesh.model),
                config: own.flesh_config.or(base.flesh.config),
                head_motion: own.head_motion.or(base.flesh.head_motion),
                head_node: own.head_node.or(base.flesh.head_node),
                head_offset: own.head_offset.or(base.flesh.head_offset),
            },
            animation_only: own.animation_only || base.animation_only,
            sound: own.sound || own.sound_from.is_some() || base.sound,
            sound_from: own.sound_from.or(base.sound_from),
            plate: own.plate || base.plate,
            foreign: Foreign { rate: own.source_rate, percent: own.percent },
        }
    }
}
