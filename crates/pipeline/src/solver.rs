use std::path::{Path, PathBuf};

use mimetic_core::{Error, Result};
use mimetic_formats::{curves, gltf};
use mimetic_review::Report;
use mimetic_rig::{Anatomy, Atlas, Rig};
use mimetic_solve::{Model, Objective, SolvedFrame, Subject, solve_take};
use mimetic_track::{Skin, Status};

use crate::atomic::DraftFolder;
use crate::fingerprint::Fingerprint;
use crate::points::PointReader;
use crate::result::{self, Manifest, Tracking};
use crate::take::Take;
use crate::tracking::track;
use crate::{Config, Job, Solved};

/// A rig as it was read from its file.
pub struct Actor {
    pub file: PathBuf,
    pub rig: Rig,
    pub anatomy: Anatomy,
}

impl Actor {
    pub fn load(file: &Path, atlas: Option<&Path>) -> Result<Self> {
        let atlas = atlas.map_or_else(|| Ok(Atlas::built_in()), Atlas::read)?;
        let rig = Rig::new(gltf::read(file)?, &atlas).map_err(|error| error.at(file.display()))?;
        Ok(Self { file: file.to_owned(), anatomy: Anatomy::new(&rig, &atlas), rig })
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub frames: usize,
}

#[derive(Debug, Clone)]
pub struct Summary {
    pub frames: usize,
    /// The mean over the frames, and the worst frame, in millimetres.
    pub fit_error: [f64; 2],
    /// Whether an earlier result's points made tracking needless.
    pub reused_points: bool,
    pub warnings: Vec<String>,
}

/// Solves takes of one actor under one configuration.
pub struct Solver<'a> {
    config: &'a Config,
    skin: Skin<'a>,
    /// The copy of the rig that each result keeps.
    rig_file: Vec<u8>,
    fingerprint: Fingerprint,
}

impl<'a> Solver<'a> {
    /// Refuses a configuration that does not suit the rig, before any take is read.
    pub fn new(actor: &'a Actor, config: &'a Config) -> Result<Self> {
        let skin = Skin::new(&actor.rig, &actor.anatomy, &config.tracking)
            .map_err(|error| error.at(actor.file.display()))?;
        let rig_file = gltf::to_glb(&actor.rig.mesh);
        let solver = Self {
            fingerprint: Fingerprint::new(&rig_file, &skin, config.tracking),
            config,
            skin,
            rig_file,
        };
        solver.objective(60.0)?;
        Ok(solver)
    }

    fn objective(&self, frame_rate: f64) -> Result<Objective> {
        let Skin { rig, anatomy, anchors, .. } = &self.skin;
        Objective::new(&self.config.losses, Subject { rig, anatomy, anchors, frame_rate })
    }

    pub fn solve(&self, job: &Job, progress: &(dyn Fn(Progress) + Sync)) -> Result<Summary> {
        let take = Take::read(&job.folder)?;
        check_replaceable(&job.result)?;
        let draft = DraftFolder::new(&job.result)?;
        let (fingerprint, points) =
            (self.fingerprint.of(&take)?, draft.path().join(result::POINTS));
        let stored = self.stored_tracking(&job.result, &fingerprint);
        let reused_points = stored.is_some();
        let (tracking, points) = match stored {
            // Publishing carries the old file over.
            Some(tracking) => (tracking, job.result.join(result::POINTS)),
            None => (
                track(&take, &self.skin, self.config.tracking, fingerprint, &points, progress)?,
                points,
            ),
        };

        let (rig, frames) = (self.skin.rig, tracking.frames.len());
        let points = self.open_points(&points, &tracking)?;
        let model = Model::new(rig, &tracking.anchors, tracking.head, &tracking.cameras);
        let objective = self.objective(tracking.clock.rate.fps())?;
        let mut solved = Vec::with_capacity(frames);
        solve_take(
            &model,
            &objective,
            frames,
            self.config.iterations,
            &|range| points.read(range),
            &mut |frame| {
                solved.push(frame);
                progress(Progress { stage: "solving", done: solved.len(), frames });
            },
        )?;

        let warnings: Vec<String> =
            tracking.warnings.iter().cloned().chain(status_warnings(&tracking.frames)).collect();
        let manifest = Manifest {
            format_version: result::FORMAT_VERSION,
            mimetic_version: env!("CARGO_PKG_VERSION").to_owned(),
            take: job.name.clone(),
            reading: rig.reading.clone(),
            tracking,
        };
        self.write(&draft, &manifest, &solved, &warnings)?;
        draft.publish()?;
        let errors = || solved.iter().filter_map(|frame| frame.fit_error);
        let fit_error =
            [errors().sum::<f64>() / errors().count().max(1) as f64, errors().fold(0.0, f64::max)];
        Ok(Summary { frames, fit_error, reused_points, warnings })
    }

    fn open_points<'t>(&self, path: &Path, tracking: &'t Tracking) -> Result<PointReader<'t>> {
        PointReader::open(
            path,
            &tracking.cameras,
            self.skin.rig.muscles().len(),
            tracking.anchors.len(),
        )
    }

    /// An earlier result's tracking, if it is whole and came from the same inputs.
    fn stored_tracking(&self, folder: &Path, fingerprint: &str) -> Option<Tracking> {
        let tracking = Solved::open(folder).ok()?.manifest.tracking;
        let whole = self
            .open_points(&folder.join(result::POINTS), &tracking)
            .ok()?
            .holds(tracking.frames.len());
        (whole && tracking.fingerprint == fingerprint && tracking.anchors == self.skin.anchors)
            .then_some(tracking)
    }

    fn write(
        &self,
        draft: &DraftFolder,
        manifest: &Manifest,
        solved: &[SolvedFrame],
        warnings: &[String],
    ) -> Result<()> {
        let (rig, clock) = (self.skin.rig, &manifest.tracking.clock);
        let names: Vec<&str> = rig.muscles().iter().map(|muscle| muscle.name.as_str()).collect();
        let activations: Vec<&[f64]> =
            solved.iter().map(|frame| &frame.state.activations[..]).collect();
        let slips = solved.iter().map(|frame| -> [f64; 6] {
            std::array::from_fn(|axis| {
                if axis < 3 { frame.state.slip[axis].to_degrees() } else { frame.state.slip[axis] }
            })
        });
        let settings = self.config.to_toml();
        let report = Report {
            take: &manifest.take,
            clock,
            muscles: rig.muscles(),
            activations: &activations,
            fit_errors: &solved.iter().map(|frame| frame.fit_error).collect::<Vec<_>>(),
            warnings,
            settings: &settings,
        };
        draft.write(result::CURVES, |out| curves::write(out, clock, &names, activations.iter()))?;
        draft.write(result::HEAD, |out| curves::write(out, clock, &result::SLIP_COLUMNS, slips))?;
        draft.write(result::RIG, |out| out.write_all(&self.rig_file))?;
        draft.write(result::SETTINGS, |out| out.write_all(settings.as_bytes()))?;
        draft.write(result::REPORT, |out| out.write_all(report.to_html().as_bytes()))?;
        draft.write(result::MANIFEST, |out| Ok(serde_json::to_writer(out, manifest)?))
    }
}

/// A new result may only replace an older one, never files of the user's that share its names.
fn check_replaceable(folder: &Path) -> Result<()> {
    let clash = result::FILES.iter().map(|name| folder.join(name)).find(|path| path.exists());
    match clash.or(folder.is_file().then(|| folder.to_owned())) {
        Some(path) if Solved::open(folder).is_err() => Err(Error::in_file(
            &path,
            "this is in the way, and is not part of a result that this Mimetic can read",
        )
        .remedy("move it, or give -o another folder")),
        _ => Ok(()),
    }
}

fn status_warnings(statuses: &[Status]) -> impl Iterator<Item = String> {
    const LISTED: usize = 8;
    let meanings = [
        (Status::Lost, "The face was not seen, and the curves are guessed"),
        (Status::Dropped, "Both cameras dropped frames, and the curves are bridged"),
        (Status::OneCamera, "One camera dropped frames, and the other was used alone"),
    ];
    meanings.into_iter().filter_map(|(wanted, meaning)| {
        let frames: Vec<usize> =
            (0..statuses.len()).filter(|&frame| statuses[frame] == wanted).collect();
        let runs = frames.chunk_by(|a, b| a + 1 == *b);
        let mut runs: Vec<String> = runs
            .map(|run| {
                if let [only] = run {
                    only.to_string()
                } else {
                    format!("{}..{}", run[0], run[run.len() - 1])
                }
            })
            .collect();
        if runs.len() > LISTED {
            runs[LISTED] = format!("and {} more ranges", runs.len() - LISTED);
            runs.truncate(LISTED + 1);
        }
        (!runs.is_empty()).then(|| format!("{meaning}: {}.", runs.join(", ")))
    })
}
