use std::ops::Range;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, ErrorKind, Observation, Rate, Result, Timecode, Verdict};
use mimetic_engine::{Actor, Convergence, warning};
use mimetic_export::Input;
use mimetic_shoot::{absolute, load_atlas};
use mimetic_store::{Label, REPORT, Stamps, list_versions};

use crate::curves::Curves;
use crate::export::{Export, Exported};
use crate::rig::Rig;

/// A solved take, in a folder or held in memory. Both give the same values.
///
/// One in a folder reads its files when asked. If the take is solved again meanwhile, it reads its own from among the
/// earlier versions.
#[derive(Debug, Clone)]
pub struct Solved {
    result: mimetic_store::Solved,
    atlas: Option<PathBuf>,
    /// Of the run that solved it, beside those that it keeps.
    more_warnings: Vec<String>,
}

/// A point of the skin, as it was measured in one frame.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct TrackedPoint {
    /// In millimetres, in the calibration's space. None if it was not seen.
    pub position: Option<[f32; 3]>,
    /// From 0 to 1.
    pub confidence: f32,
}

impl Solved {
    /// Opens a result's folder, such as `out/T001`, from this release or any earlier one.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::of(mimetic_store::Solved::open(folder.as_ref())?, None)
    }

    pub(crate) fn of(mut result: mimetic_store::Solved, atlas: Option<PathBuf>) -> Result<Self> {
        // The caller may change its working folder.
        if !result.is_held() {
            result.folder = absolute(&result.folder)?;
        }
        Ok(Self { result, atlas: atlas.as_deref().map(absolute).transpose()?, more_warnings: Vec::new() })
    }

    pub(crate) fn warned(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.more_warnings.extend(warnings);
        self
    }

    /// This solve, wherever among its take's versions it now is.
    fn stored(&self) -> Result<mimetic_store::Solved> {
        let Some(folder) = self.folder() else { return Ok(self.result.clone()) };
        let is_it = |other: &mimetic_store::Solved| other.manifest.solve == self.result.manifest.solve;
        let earlier = || {
            let versions = list_versions(folder).into_iter();
            versions.filter_map(|version| mimetic_store::Solved::open(&version.folder).ok()).find(is_it)
        };
        Some(mimetic_store::Solved::open(folder)?).filter(is_it).or_else(earlier).ok_or_else(|| {
            Error::in_file(folder, "it no longer holds the solve that was opened")
                .of_kind(ErrorKind::NotFound)
                .remedy("open it again")
        })
    }

    /// The take's name.
    pub fn name(&self) -> &str {
        &self.result.manifest.take
    }

    /// None if it is held in memory.
    pub fn folder(&self) -> Option<&Path> {
        (!self.result.is_held()).then_some(&self.result.folder)
    }

    /// What an export calls it: its name, unless its folder was given another.
    fn export_name(&self) -> String {
        let renamed = self.folder().filter(|folder| !folder.ends_with(self.name())).and_then(Path::file_name);
        renamed.map_or(self.name().to_owned(), |name| name.display().to_string())
    }

    /// Which of its take's solves it is, from 1.
    pub fn version(&self) -> usize {
        self.result.manifest.version
    }

    /// Whether its folder is locked, so that no solve replaces what is there.
    pub fn is_locked(&self) -> bool {
        self.result.is_locked()
    }

    /// The muscles' names, in the order of the curves.
    pub fn muscles(&self) -> Vec<&str> {
        self.result.muscle_names()
    }

    /// The take's frames that it holds.
    pub fn frames(&self) -> Range<usize> {
        self.result.tracking().range()
    }

    /// Of those frames.
    pub fn rate(&self) -> Rate {
        self.result.tracking().clock.rate
    }

    /// Of the first of them.
    pub fn timecode(&self) -> Timecode {
        self.result.tracking().clock.start
    }

    /// Whether it can be used as it is.
    pub fn verdict(&self) -> Verdict {
        self.result.manifest.quality.verdict
    }

    /// How many millimetres the solved skin is from the tracked points: the mean over the frames, then the worst frame.
    pub fn fit_error(&self) -> [f64; 2] {
        self.result.manifest.quality.fit_error
    }

    /// Why the optimiser stopped, and whether its answer is usable. None if the network solved it all, and
    /// from a release that did not record this.
    pub fn convergence(&self) -> Option<&Convergence> {
        self.result.manifest.convergence.as_ref()
    }

    /// What to check, in sentences.
    pub fn warnings(&self) -> Vec<String> {
        let quality = &self.result.manifest.quality;
        let flags = quality.flags.iter().filter(|flag| flag.verdict > Verdict::Good);
        let doubts = quality.warnings.iter().chain(&self.more_warnings).cloned();
        doubts.chain(flags.map(|flag| warning(flag, self.frames().start))).collect()
    }

    /// Each muscle's activation in each frame, from 0 to 1: `curves.csv`.
    pub fn curves(&self) -> Result<Curves> {
        let names = self.muscles().into_iter().map(str::to_owned).collect();
        Ok(Curves::new(self.result.tracking().clock, names, self.stored()?.activations()?))
    }

    /// How well each frame and each region of the face was seen: `confidence.csv`.
    pub fn confidence(&self) -> Result<Curves> {
        let (names, rows) = self.stored()?.confidence()?;
        Ok(Curves::new(self.result.tracking().clock, names, rows))
    }

    /// For each frame, the rows of the matrix that takes the posed rig to the calibration's space, in millimetres.
    pub fn head_poses(&self) -> Result<Vec<[[f64; 4]; 4]>> {
        Ok(self.stored()?.poses()?.iter().map(|pose| pose.to_homogeneous().transpose().into()).collect())
    }

    /// The points that were tracked in each of some of its [`frames`](Self::frames).
    pub fn tracked_points(&self, frames: Range<usize>) -> Result<Vec<Vec<TrackedPoint>>> {
        let held = self.frames();
        if frames.start < held.start || frames.end > held.end || frames.end < frames.start {
            return Err(Error::new(format!("frames {frames:?} are wanted, and it holds {held:?}")).at(self.name()));
        }
        let point = |seen: &Observation| {
            let (position, confidence) = match seen.confidence() > 0.0 {
                true => (seen.position, seen.confidence()),
                false => (seen.surface.position, seen.surface.confidence),
            };
            TrackedPoint { position: (confidence > 0.0).then(|| position.into()), confidence: confidence.min(1.0) }
        };
        let stored = self.stored()?;
        let reader = stored.points()?;
        let frame = |at: usize| Ok(reader.read(at..at + 1)?[0].observations.iter().map(point).collect());
        (frames.start - held.start..frames.end - held.start).map(frame).collect()
    }

    /// The rig that it was solved on.
    pub fn rig(&self) -> Result<Rig> {
        let (stored, atlas) = (self.stored()?, load_atlas(self.atlas.as_deref())?);
        let file = stored.manifest.rig_file.clone().unwrap_or(format!("the rig of {}", self.name()).into());
        let actor = Actor { space: stored.manifest.space, ..Actor::new(file, stored.rig()?, atlas) };
        let inputs = Stamps::default().with([(Stamps::RIG, stored.manifest.inputs.get(Stamps::RIG).to_owned())]);
        let (rig_file, sources) = (stored.manifest.rig_file, stored.manifest.sources);
        Ok(Rig { actor: actor.into(), label: Label { inputs, rig_file, sources, ..Label::default() } })
    }

    /// Its report, as a page of HTML.
    pub fn report(&self) -> Result<String> {
        Ok(self.stored()?.text(REPORT)?.into_owned())
    }

    /// What its solve decided and why, and where the time went: `solve.log`. None from a release that kept no log.
    ///
    /// Each line is also an event of the `tracing` crate, at the level `INFO` and within a span named `take`.
    pub fn log(&self) -> Result<Option<String>> {
        Ok(self.stored()?.log()?.map(String::from))
    }

    /// The curves that [`export`](Self::export) would write, with no file.
    pub fn retarget(&self, options: &Export) -> Result<Curves> {
        options.curves_of(&self.export_name(), Input::Solved(self.stored()?.into()))
    }

    /// Writes it for an animator, in the format that the extension of `output` names.
    pub fn export(&self, output: impl AsRef<Path>, options: &Export) -> Result<Exported> {
        let takes = [(self.export_name(), Input::Solved(self.stored()?.into()))];
        let mut exported = options.write_all(&takes, &[], output.as_ref())?;
        exported.failures.pop().map_or(Ok(exported), |(_, error)| Err(error))
    }

    /// Writes one that is held in memory as a result's folder. An earlier solve of the same take there is kept as a
    /// version, and another take's is not replaced.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<Self> {
        let saved = self.result.save(folder.as_ref()).unwrap_or_else(|| {
            Err(Error::in_file(&self.result.folder, "it is saved already").remedy("copy that folder"))
        });
        Self::of(saved?, self.atlas.clone())
    }
}
