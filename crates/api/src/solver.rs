use std::path::{Path, PathBuf};

use mimetic_authoring::make_rig;
use mimetic_batch::{Batch, Ended, Event, Request, Task};
use mimetic_core::{Error, Result, isolated};
use mimetic_engine::log::Log;
use mimetic_engine::{Slate, Spill};
use mimetic_shoot::{MOST_FACES, Overrides, SUPPLIERS, Selection};
use mimetic_store::{Label, Record, Standing};

use crate::config::Config;
use crate::points::Points;
use crate::progress::{OnProgress, tell};
use crate::rig::{Rig, check_unit};
use crate::solved::Solved;

/// Solves takes as `mimetic solve` does. Each field is one of that command's flags.
///
/// Write one with `..Solver::default()`, since later releases may add fields.
#[derive(Clone, Default)]
pub struct Solver<'a> {
    /// The actor's rig. With none, a take has its session's, or else one is made from the footage.
    pub rig: Option<PathBuf>,
    /// The millimetres in one of that rig's units, in place of what its file says.
    pub unit_mm: Option<f64>,
    /// An atlas in place of the built-in one.
    pub atlas: Option<PathBuf>,
    /// The losses and the settings.
    pub config: Config,
    /// Each take's result goes in `out/NAME`, and one that is up to date there is not solved again. With none, results
    /// are held in memory, and nothing is written but a temporary file of points.
    pub out: Option<PathBuf>,
    /// Whether to solve even the takes that are up to date, though not those that are locked.
    pub force: bool,
    /// Whether loose videos are mirrored.
    pub mirrored: bool,
    /// Which face to follow in loose videos, counted from 1 at the picture's left. With none, it is the largest.
    pub face: Option<usize>,
    /// The names of the takes that are meant, in which `*` stands for anything. With none, all are.
    pub only: Vec<String>,
    /// The part of each that is meant.
    pub selection: Selection,
    /// Hears how far each take has come, and may cancel. A cancelled take in `out` carries on in the next solve.
    pub progress: Option<OnProgress<'a>>,
}

/// How each take of a session ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Session {
    /// Each one's name and result, in order of name.
    pub takes: Vec<(String, Result<Solved>)>,
    /// What concerns the session and no one take.
    pub warnings: Vec<String>,
    /// Selects that were meant for these takes, and could not be placed.
    pub errors: Vec<Error>,
}

impl Solver<'_> {
    /// Solves one take: a video, or a folder with a `take.toml`.
    pub fn solve(&self, take: impl AsRef<Path>) -> Result<Solved> {
        let batch = self.plan(&[take.as_ref().to_owned()])?;
        if batch.tasks.len() != 1 {
            let cause = format!("it holds {} takes, and one is wanted", batch.tasks.len());
            return Err(Error::in_file(take.as_ref(), cause).remedy("give one of them, or solve it as a session"));
        }
        let Session { mut takes, warnings, mut errors } = self.finish(batch)?;
        let solved = takes.remove(0).1?;
        errors.pop().map_or(Ok(solved.warned(warnings)), Err)
    }

    /// Solves every take in or below these folders, and each video among them. One take's failure does not stop the
    /// others. An error means that a rig or the configuration is bad, or that the work was cancelled.
    pub fn solve_session(&self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Session> {
        self.finish(self.plan(&Vec::from_iter(inputs.into_iter().map(|input| input.as_ref().to_owned())))?)
    }

    /// Finds the activations that take a rig's vertices to these points. It uses `config`, `out` and `progress` alone.
    pub fn solve_points(&self, rig: &Rig, points: &Points) -> Result<Solved> {
        let (config, pinned, name) = (self.config.load()?, points.pinned()?, &points.name);
        if Path::new(name).file_name() != Some(name.as_ref()) {
            return Err(Error::new(format!("`{name}` cannot name a result")).remedy("give a plain name, such as T001"));
        }
        let progress = |progress| tell(self.progress, name, progress);
        let held = isolated(|| {
            let log = Log::begin(name);
            let solver = mimetic_engine::Solver::new(&rig.actor, &config, SUPPLIERS)?;
            let slate = Slate { file: name.into(), ..Slate::default() };
            solver.check_losses(&slate.file, false)?;
            let measured = solver.measure((&pinned, &slate), None, &Spill::new()?, &progress)?;
            let solution = solver.solve(&measured, slate, &progress)?;
            let label = Label { take: name.clone(), ..rig.label.clone() };
            Ok::<_, Error>(
                Record::new(label, &solver, rig.actor.to_glb()?.into(), solution, &log)?.hold(measured.points),
            )
        });
        let solved = Solved::of(held??, self.atlas.clone())?;
        self.out.as_ref().map_or(Ok(solved.clone()), |out| solved.save(out.join(name)))
    }

    #[doc(hidden)]
    pub fn request(&self, inputs: &[PathBuf]) -> Request {
        let Self { rig, unit_mm, atlas, out, force, mirrored, face, only, selection, .. } = self.clone();
        let overrides =
            Overrides { rig, millimetres: unit_mm, atlas, is_mirrored: mirrored, face, ..self.config.overrides() };
        Request { inputs: inputs.to_vec(), output: out, overrides, only, selection, force }
    }

    /// Reads no picture and loads no rig.
    #[doc(hidden)]
    pub fn plan(&self, inputs: &[PathBuf]) -> Result<Batch> {
        check_unit(self.unit_mm)?;
        self.selection.check()?;
        if inputs.is_empty() {
            return Err(Error::new("there is nothing to solve").remedy("give a video, a take or a session"));
        } else if let Some(face) = self.face.filter(|face| !(1..=MOST_FACES).contains(face)) {
            return Err(Error::new(format!("there is no face {face}")).remedy("count from 1 at the picture's left"));
        }
        Batch::plan(&self.request(inputs), &self.config.registry)
    }

    /// Solves a plan. `listen` hears more than `progress` does.
    #[doc(hidden)]
    pub fn run(&self, batch: &Batch, listen: &(dyn Fn(&Task, Event) + Sync)) -> Result<Vec<Ended>> {
        batch.solve(make_rig, &|task, event| {
            if let Event::Casting(progress) | Event::Progress(progress) = event {
                tell(self.progress, task.name(), progress)?;
            }
            listen(task, event);
            Ok(())
        })
    }

    /// A warning, if a lock kept a result from being solved as it was asked to be.
    fn kept_by_lock(&self, standing: &Standing) -> Option<String> {
        let is_kept = matches!(standing, Standing::Locked(changed) if self.force || !changed.is_empty());
        is_kept
            .then(|| format!("The result is {standing}, so these are its earlier curves. Unlock it to solve it again."))
    }

    fn finish(&self, batch: Batch) -> Result<Session> {
        let ends = self.run(&batch, &|_, _| ())?;
        let unlisted = batch.write_index(&ends).err().map(|error| error.to_string());
        let opened = |(task, Ended { outcome, .. }): (&Task, Ended)| {
            let solved = outcome.and_then(|summary| {
                let result = summary.held.map_or_else(|| mimetic_store::Solved::open(task.result()), Ok)?;
                Ok(Solved::of(result, self.atlas.clone())?.warned(self.kept_by_lock(&summary.standing)))
            });
            (task.name().to_owned(), solved)
        };
        let takes = batch.tasks.iter().zip(ends).map(opened).collect();
        let unmatched = batch.findings.unmatched.iter().map(|select| format!("not found: {select}"));
        let warnings = batch.findings.warnings.iter().cloned().chain(unmatched).chain(unlisted).collect();
        Ok(Session { takes, warnings, errors: batch.findings.errors })
    }
}
