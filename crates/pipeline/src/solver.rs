use std::path::Path;

use mimetic_core::{Error, Result};
use mimetic_formats::{curves, gltf};
use mimetic_review::{Frame, Quality, Report, VIDEO, Verdict};
use mimetic_solve::{Model, Objective, SolvedFrame, Subject, constrain, solve_take};
use mimetic_track::Skin;

use crate::atomic::DraftFolder;
use crate::confidence::{Confidence, warning};
use crate::coverage::Coverage;
use crate::fingerprint::Fingerprint;
use crate::footage::Footage;
use crate::landmarks::{self, Landmarks};
use crate::points::PointReader;
use crate::result::{self, Manifest, Tracking};
use crate::take::Take;
use crate::tracking::track;
use crate::{Actor, Config, Job, Solved, constraints};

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
    actor: &'a Actor,
    config: &'a Config,
    skin: Skin<'a>,
    /// The copy of the rig that each result keeps.
    rig_file: Vec<u8>,
    fingerprint: Fingerprint,
}

impl<'a> Solver<'a> {
    /// Refuses a configuration that does not suit the rig, before any take is read.
    pub fn new(actor: &'a Actor, config: &'a Config) -> Result<Self> {
        let skin =
            Skin::new(&actor.rig, &actor.anatomy, &config.tracking).map_err(|error| error.at(actor.file.display()))?;
        let rig_file = gltf::to_glb(&actor.rig.mesh).map_err(|error| error.at(actor.file.display()))?;
        let solver =
            Self { fingerprint: Fingerprint::new(&rig_file, &skin, config.tracking), actor, config, skin, rig_file };
        Objective::new(&config.losses, solver.subject(60.0))?;
        Ok(solver)
    }

    fn subject(&self, frame_rate: f64) -> Subject<'_> {
        let Skin { rig, anatomy, anchors, .. } = &self.skin;
        Subject { rig, anatomy, anchors, landmarks: 0, frame_rate }
    }

    pub fn solve(&self, job: &Job, progress: &(dyn Fn(Progress) + Sync)) -> Result<Summary> {
        let take = Take::read(&job.folder)?;
        let sightings = landmarks::read(&take)?;
        let has_landmarks = take.cameras.iter().any(|camera| camera.landmarks.is_some());
        if !self.config.losses.iter().any(|loss| loss.follows_the_face(self.config.tracking.depth, has_landmarks)) {
            return Err(Error::in_file(&take.file, "the losses follow only landmarks, and no camera has any")
                .remedy("give a [[camera]] its `landmarks`, or add a `tracked_point` loss"));
        }
        check_replaceable(&job.result)?;
        let draft = DraftFolder::new(&job.result)?;
        let (fingerprint, points) = (self.fingerprint.of(&take)?, draft.path().join(result::POINTS));
        let stored = self.stored_tracking(&job.result, &fingerprint);
        let reused_points = stored.is_some();
        let (tracking, points) = match stored {
            // Publishing carries the old file over.
            Some(tracking) => (tracking, job.result.join(result::POINTS)),
            None => {
                let footage = Footage::open(&take)?;
                // A slip of the pen should not wait for tracking to end.
                constraints::place(
                    &take.constraints,
                    self.subject(footage.clock.rate.fps()),
                    &footage.clock,
                    footage.frames,
                )?;
                (track(&take, &footage, &self.skin, self.config.tracking, fingerprint, &points, progress)?, points)
            }
        };

        let (rig, frames) = (self.skin.rig, tracking.frames.len());
        let points = PointReader::open(&points, &tracking.cameras, rig.muscles().len(), tracking.anchors.len())?;
        let landmarks = Landmarks::bind(&take, sightings, rig, &tracking, &|range| points.read(range))?;
        let anchors = [&tracking.anchors[..], &landmarks.anchors].concat();
        let model = Model::new(rig, &anchors, tracking.head, &tracking.cameras);
        let subject = Subject {
            anchors: &anchors,
            landmarks: landmarks.anchors.len(),
            ..self.subject(tracking.clock.rate.fps())
        };
        let read = |range: std::ops::Range<usize>| {
            let mut measured = points.read(range.clone())?;
            measured
                .iter_mut()
                .zip(range)
                .for_each(|(measured, frame)| measured.observations.extend(landmarks.observe(frame)));
            Ok(measured)
        };
        let (objective, iterations) = (Objective::new(&self.config.losses, subject)?, self.config.iterations);
        let regions = objective.regions.clone();
        let mut solved = Vec::with_capacity(frames);
        solve_take(&model, &objective, 0..frames, iterations, &read, &mut |frame, result| {
            solved.push(result);
            progress(Progress { stage: "solving", done: frame + 1, frames });
        })?;
        // Judged before the constraints, which depart from the points on purpose.
        let confidence = Confidence::new(&regions, &rig.reading.clusters, &tracking.frames, &solved);
        let flags = confidence.flags(&solved, subject.frame_rate);
        let troubles = flags.iter().filter(|flag| flag.verdict > Verdict::Good).map(warning);
        let warnings = tracking.warnings.iter().cloned().chain(troubles).collect();
        let coverage = Coverage::new(&model, self.skin.anatomy, &tracking.anchors, &solved, &read)?;
        let names = objective.names.clone();
        let cost = |loss: usize| solved.iter().map(|frame| frame.costs[loss]).sum();
        let losses: Vec<(&str, f64)> =
            names.iter().enumerate().map(|(loss, name)| (name.as_str(), cost(loss))).collect();
        draft.write(result::CONFIDENCE, |out| {
            curves::write(out, &tracking.clock, &confidence.columns(), (0..frames).map(|frame| confidence.row(frame)))
        })?;
        let constraints = constraints::place(&take.constraints, subject, &tracking.clock, frames)?;
        constrain(&model, objective, &constraints, iterations, &read, &mut solved)?;

        let shown: Vec<Frame> = solved
            .iter()
            .map(|frame| Frame { state: &frame.state, fit_error: frame.fit_error, region_errors: &frame.region_errors })
            .collect();
        let quality = Quality::new(tracking.clock, &shown, flags, tracking.warnings.clone());
        let report = Report {
            take: &job.name,
            reference: &tracking.reference,
            quality: &quality,
            muscles: rig.muscles(),
            frames: &shown,
            regions: &regions.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>(),
            losses: &losses,
            points: &coverage.points,
            unseen: &coverage.unseen_muscles,
            settings: &self.config.to_toml(),
        };
        draft.write(result::REPORT, |out| out.write_all(report.to_html().as_bytes()))?;
        let summary = Summary { frames, fit_error: quality.fit_error, reused_points, warnings };
        let manifest = Manifest {
            format_version: result::FORMAT_VERSION,
            mimetic_version: env!("CARGO_PKG_VERSION").to_owned(),
            take: job.name.clone(),
            take_folder: job.folder.canonicalize().ok().filter(|path| path.to_str().is_some()),
            rig_file: self.actor.file.canonicalize().ok().filter(|path| path.to_str().is_some()),
            space: self.actor.space,
            reading: rig.reading.clone(),
            quality: Some(quality),
            tracking,
        };
        self.write(&draft, &manifest, &solved)?;
        draft.publish(&[VIDEO])?;
        Ok(summary)
    }

    /// An earlier result's tracking, if it is whole and came from the same inputs.
    fn stored_tracking(&self, folder: &Path, fingerprint: &str) -> Option<Tracking> {
        let stored = Solved::open(folder).ok()?;
        let whole = stored.points().ok()?.holds(stored.tracking().frames.len());
        let tracking = stored.manifest.tracking;
        (whole && tracking.fingerprint == fingerprint && tracking.anchors == self.skin.anchors).then_some(tracking)
    }

    fn write(&self, draft: &DraftFolder, manifest: &Manifest, solved: &[SolvedFrame]) -> Result<()> {
        let (rig, clock) = (self.skin.rig, &manifest.tracking.clock);
        let names: Vec<&str> = rig.muscles().iter().map(|muscle| muscle.name.as_str()).collect();
        let activations: Vec<&[f64]> = solved.iter().map(|frame| &frame.state.activations[..]).collect();
        let slips = solved.iter().map(|frame| -> [f64; 6] {
            std::array::from_fn(
                |axis| {
                    if axis < 3 { frame.state.slip[axis].to_degrees() } else { frame.state.slip[axis] }
                },
            )
        });
        draft.write(result::CURVES, |out| curves::write(out, clock, &names, activations.iter()))?;
        draft.write(result::HEAD, |out| curves::write(out, clock, &result::SLIP_COLUMNS, slips))?;
        draft.write(result::RIG, |out| out.write_all(&self.rig_file))?;
        draft.write(result::SETTINGS, |out| out.write_all(self.config.to_toml().as_bytes()))?;
        draft.write(result::MANIFEST, |out| Ok(serde_json::to_writer(out, manifest)?))
    }
}

/// A new result may only replace an older one, never files of the user's that share its names.
fn check_replaceable(folder: &Path) -> Result<()> {
    // A damaged result is still a result, but a later version's may hold what this one would lose.
    if folder.join(result::MANIFEST).exists() && folder.join(result::POINTS).exists() {
        return result::check_version(folder);
    }
    match result::FILES.iter().map(|name| folder.join(name)).find(|path| path.exists()) {
        Some(path) if Solved::open(folder).is_err() => {
            Err(Error::in_file(&path, "this is in the way, and is not part of a result")
                .remedy("move it, or give -o another folder"))
        }
        _ => Ok(()),
    }
}
