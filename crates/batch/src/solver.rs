//! Solves one take of a batch, into its folder or into memory.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use mimetic_core::{ErrorKind, Result};
use mimetic_engine::log::{Log, note, timed};
use mimetic_engine::{Actor, Config, Measurement, Scout, Slate, Solver, Spill, Spool, Tracking, Watcher};
use mimetic_export::files_of_rig;
use mimetic_files::{DraftFolder, canonical, signature};
use mimetic_shoot::{Job, SUPPLIERS, Setup, Take, hull, networks};
use mimetic_store::{Flags, Journal, Label, Record, Solved, Stamps, Standing, Summary, check_replaceable};

use crate::fingerprint::Fingerprint;

/// Frames in which a face is looked for, to check a take that has no rig yet.
const GLANCES: usize = 8;

/// What one take is to be solved from.
#[derive(Debug, Clone)]
pub struct Plan {
    pub take: Take,
    pub stamps: Stamps,
    /// A part of the take, which may reach past its end, or none for all of it.
    pub wanted: Option<Range<usize>>,
    /// Whether to track and solve it even if nothing changed.
    pub force: bool,
    pub flags: Flags,
}

impl Plan {
    pub fn standing(&self, stored: Option<&Solved>) -> Standing {
        Standing::of(stored, &self.stamps, self.wanted.as_ref(), self.force)
    }

    /// Refuses a result's folder that this solve may not replace.
    pub fn check_folder(&self, folder: &Path) -> Result<()> {
        let Setup { bindings, config, rig, .. } = &self.take.setup;
        let inputs: Vec<&Path> = [bindings, config, rig].into_iter().filter_map(Option::as_deref).collect();
        check_replaceable(folder, &inputs, self.take.points.as_ref().is_some_and(|points| points.is_file()))
    }
}

/// The engine's solver, with what a result records of its rig.
pub struct TakeSolver<'a> {
    pub engine: Solver<'a>,
    /// The copy of the rig that each result keeps.
    rig_file: Arc<[u8]>,
    fingerprint: Fingerprint,
}

impl<'a> TakeSolver<'a> {
    pub fn new(actor: &'a Actor, config: &'a Config) -> Result<Self> {
        let (engine, rig_file) = rayon::join(|| Solver::new(actor, config, SUPPLIERS), || actor.to_glb());
        let engine = engine?;
        let rig_file = rig_file.map_err(|error| error.at(actor.file.display()).of_kind(ErrorKind::Rig))?;
        Ok(Self {
            fingerprint: Fingerprint::new(&rig_file, &engine.skin, config.tracking),
            engine,
            rig_file: rig_file.into(),
        })
    }

    /// Refuses one that the losses cannot follow.
    pub fn slate(&self, take: &Take) -> Result<Slate> {
        let slate = take.slate()?;
        self.engine.check_losses(&slate.file, !slate.landmarks.is_empty()).map(|()| slate)
    }

    /// Finds the face as a solve would. Gives how far it is from the rig, and any warnings.
    pub fn check_face(&self, take: &Take) -> Result<(f32, Vec<String>)> {
        let (engine, actor) = (&self.engine, self.engine.actor);
        if actor.is_stand_in {
            let brief = take.brief()?;
            Scout { brief: &brief, networks: networks()? }.glance(&engine.skin, GLANCES)?;
            return Ok((0.0, brief.footage.warnings));
        }
        let Tracking { reference, misfit, mut warnings, .. } = take.capture()?.source(engine)?.tracking();
        warnings.extend(engine.judge(&take.file, &reference, misfit)?);
        Ok((misfit.millimetres, [actor.warnings.clone(), warnings].concat()))
    }

    /// Writes nothing but a temporary file.
    pub fn solve_in_memory(&self, job: &Job, plan: &Plan, log: &Log, progress: Watcher) -> Result<Summary> {
        let slate = self.slate(&plan.take)?;
        let measured = self.measure(plan, &slate, plan.wanted.clone(), &Spill::new()?, progress)?;
        let (record, warnings) = self.record(job, plan, (&measured, slate), log, progress)?;
        let solved = record.hold(measured.points);
        Ok(Summary { warnings, ..Summary::of(&solved, Standing::New) })
    }

    pub fn solve(&self, job: &Job, plan: &Plan, draft: DraftFolder, log: &Log, progress: Watcher) -> Result<Summary> {
        // Another run may have solved or locked it since the plan was made.
        let stored = Solved::open(&job.result).ok();
        let standing = plan.standing(stored.as_ref());
        if let Some(stored) = stored.as_ref().filter(|_| !standing.needs_solving()) {
            return Ok(Summary::of(stored, standing));
        }
        note(format_args!("result: {standing}{}", if plan.force { ", and the solve is forced" } else { "" }));
        let slate = self.slate(&plan.take)?;
        plan.check_folder(&job.result)?;
        // Asking for other frames never takes away those that were solved from the same footage.
        let had = stored.as_ref().filter(|stored| stored.manifest.inputs.has_footage_of(&plan.stamps));
        let wanted = plan.wanted.clone().map(|wanted| hull(wanted, had.map(|stored| stored.tracking().range())));
        let reusable = stored.filter(|stored| {
            let obstacle = self.obstacle_to_reuse(stored, plan);
            match obstacle {
                Some(obstacle) => note(format_args!("stored points: not used, since {obstacle}")),
                None => note("stored points: used again, since nothing that they depend on has changed"),
            }
            obstacle.is_none()
        });
        let reused_points = reusable.is_some();
        let measured = match reusable {
            Some(stored) => {
                stored.tracking().recount();
                Measurement { points: stored.point_file(), tracking: stored.manifest.tracking, resumed_at: None }
            }
            None => {
                let journal = Journal { draft: &draft, fingerprint: &self.fingerprint.of(&plan.stamps) };
                self.measure(plan, &slate, wanted, &journal, progress)?
            }
        };
        let (record, warnings) = self.record(job, plan, (&measured, slate), log, progress)?;
        let summary = Summary::of(&timed("writing", || record.publish(draft, &job.result))?, standing);
        Ok(Summary { reused_points, resumed_at: measured.resumed_at, warnings, ..summary })
    }

    fn measure(
        &self,
        plan: &Plan,
        slate: &Slate,
        wanted: Option<Range<usize>>,
        spool: &dyn Spool,
        progress: Watcher,
    ) -> Result<Measurement> {
        let capture = timed("opening the take", || plan.take.capture())?;
        let mut measured = self.engine.measure((&*capture, slate), wanted, spool, progress)?;
        measured.tracking.fingerprint = self.fingerprint.of(&plan.stamps);
        Ok(measured)
    }

    /// Solves the losses. Also gives the warnings.
    fn record(
        &self,
        job: &Job,
        Plan { take, stamps, flags, .. }: &Plan,
        (measured, slate): (&Measurement, Slate),
        log: &Log,
        progress: Watcher,
    ) -> Result<(Record, Vec<String>)> {
        let (solution, rig) = (self.engine.solve(measured, slate, progress)?, &self.engine.actor.file);
        let label = Label {
            take: job.name.clone(),
            actor: take.setup.actor.clone(),
            clips: take.clip_names(),
            inputs: stamps.clone(),
            flags: flags.clone(),
            take_folder: job.whereabouts(),
            rig_file: canonical(rig).ok().filter(|path| path.to_str().is_some()),
            sources: files_of_rig(rig).iter().chain(&take.files()).filter_map(|file| signature(file)).collect(),
        };
        let warnings = solution.warnings();
        Ok((Record::new(label, &self.engine, self.rig_file.clone(), solution, log)?, warnings))
    }

    /// None if an earlier result's points are whole, came from the same inputs, and cover what is wanted.
    fn obstacle_to_reuse(&self, stored: &Solved, plan: &Plan) -> Option<&'static str> {
        let (tracking, (_, frames)) = (stored.tracking(), stored.tracking().whole());
        let wanted = plan.wanted.clone().unwrap_or(0..frames);
        if plan.force {
            Some("the solve is forced")
        } else if !stored.points().is_ok_and(|points| points.holds(tracking.frames.len())) {
            Some("their file is not whole")
        } else if tracking.fingerprint != self.fingerprint.of(&plan.stamps) {
            Some("they came from other footage, another rig or other settings for tracking")
        } else if tracking.imported.is_none() && !tracking.anchors.starts_with(&self.engine.skin.anchors) {
            Some("they are of other points on the skin")
        } else if hull(wanted.start..wanted.end.min(frames), Some(tracking.range())) != tracking.range() {
            Some("they do not cover the frames that are wanted")
        } else {
            None
        }
    }
}
