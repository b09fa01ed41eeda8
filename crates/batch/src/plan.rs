//! What a command is to do with each take of a session.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, ErrorKind, Result, isolated};
use mimetic_export::Order;
use mimetic_files::{Naming, resolved};
use mimetic_shoot::{
    Assignment, Findings, Job, Matched, Overrides, SESSION_FILE, Selection, Session, SessionFile, Setup, Source,
    TAKE_FILE, Take, absolute, find_takes, hull, is_loose,
};
use mimetic_solve::Registry;
use mimetic_store::{Flags, Solved, Stamps, Standing, Summary, VERSIONS};
use rayon::prelude::*;
use wildmatch::WildMatch;

use crate::casting::{Casting, Identity};
use crate::fingerprint::{footage_stamp, same_recordings, take_stamps};
use crate::group::Group;
use crate::solver::Plan;

#[derive(Debug, Clone, Default)]
pub struct Request {
    pub inputs: Vec<PathBuf>,
    /// With none, the results are held in memory.
    pub output: Option<PathBuf>,
    pub overrides: Overrides,
    /// Takes' names, or patterns of them. With none, every take is meant.
    pub only: Vec<String>,
    pub selection: Selection,
    pub force: bool,
}

pub struct Task {
    pub(crate) job: Job,
    pub(crate) group: Option<usize>,
    pub(crate) plan: Result<Plan>,
    pub standing: Standing,
    /// Of a result that is left as it is.
    pub(crate) kept: Option<Summary>,
    /// Whether that result records another actor or place for its take.
    pub(crate) is_mislabelled: bool,
}

impl Task {
    pub fn name(&self) -> &str {
        &self.job.name
    }

    pub fn result(&self) -> &Path {
        &self.job.result
    }

    /// Why it cannot be solved, as far as its files show.
    pub fn fault(&self) -> Option<&Error> {
        self.plan.as_ref().err().filter(|_| self.kept.is_none())
    }

    /// The part to solve, or none for all.
    pub fn wanted(&self) -> Option<Range<usize>> {
        self.plan.as_ref().ok()?.wanted.clone()
    }

    fn new(found: Found, group: Option<(usize, &Group)>, request: &Request) -> Result<Self> {
        let Found { job, take, wanted, setup: Setup { rig, config, .. } } = found;
        let take = take.map(|take| Take { setup: Setup { rig, config, ..take.setup }, ..take });
        let stored = request.output.as_ref().and_then(|_| Solved::open(&job.result).ok());
        if let (Ok(take), Some(stored)) = (&take, &stored) {
            check_owner(&job, take, stored)?;
        }
        let plan = take.and_then(|take| {
            let stamps = take_stamps(group.ok_or_else(|| no_rig().at(take.file.display()))?.1.stamps.clone(), &take)?;
            Ok(Plan { take, stamps, wanted, force: request.force, flags: recorded(&request.overrides) })
        });
        let standing = match (&plan, &stored) {
            (Ok(plan), _) => plan.standing(stored.as_ref()),
            // An approved take's footage may have gone to the archive.
            (Err(_), Some(stored)) if stored.is_locked() => Standing::Locked(Vec::new()),
            (Err(_), _) => Standing::New,
        };
        let stored = stored.filter(|_| !standing.needs_solving());
        let is_mislabelled = stored.as_ref().zip(plan.as_ref().ok()).is_some_and(|(Solved { manifest, .. }, plan)| {
            manifest.inputs.has_footage_of(&plan.stamps)
                && (&manifest.actor, &manifest.take_folder) != (&plan.take.setup.actor, &job.whereabouts())
        });
        let kept = stored.map(|stored| Summary::of(&stored, standing.clone()));
        Ok(Self { job, group: group.map(|(index, _)| index), plan, standing, kept, is_mislabelled })
    }
}

fn no_rig() -> Error {
    Error::new("no rig is given, and none can be made from points")
        .of_kind(ErrorKind::Rig)
        .remedy(format!("give --rig, or a line `rig = ...` in {SESSION_FILE} or {TAKE_FILE}"))
}

/// Solving `day1` and then `day2` into one folder must not put one T001 over the other.
fn check_owner(job: &Job, take: &Take, stored: &Solved) -> Result<()> {
    let other = stored.manifest.take_folder.as_ref().filter(|other| resolved(other) != resolved(&job.folder));
    match other.filter(|other| Take::read(other).is_ok_and(|other| !same_recordings(take, &other))) {
        None => Ok(()),
        Some(other) => {
            let cause =
                format!("this is the result of {}, and {} would replace it", other.display(), job.folder.display());
            Err(Error::in_file(&job.result, cause).of_kind(ErrorKind::Protected).remedy(job.remedy_for_clash(other)))
        }
    }
}

fn check_apart_from_versions(jobs: &[Job]) -> Result<()> {
    let is_among_versions = |job: &&Job| {
        let mut stores = job.result.ancestors().filter(|above| above.ends_with(VERSIONS));
        stores.any(|store| jobs.iter().any(|other| store.parent() == Some(&other.result)))
    };
    if let Some(job) = jobs.iter().find(is_among_versions) {
        return Err(Error::in_file(&job.folder, format!("the take above it keeps its earlier solves in `{VERSIONS}`"))
            .remedy("rename that folder"));
    }
    Ok(())
}

/// A take that is yet to be planned.
struct Found {
    job: Job,
    take: Result<Take>,
    /// With the flags. A take that cannot be read has its session's.
    setup: Setup,
    wanted: Option<Range<usize>>,
}

impl Found {
    fn read(job: &Job, request: &Request) -> Self {
        let take = Take::read(&job.folder)
            .and_then(|take| Order::all(&take.setup).map(|_| take.overridden(&request.overrides)));
        let setup = take.as_ref().map(|take| take.setup.clone()).or_else(|_| Setup::of(&job.folder, None));
        let setup = setup.unwrap_or_default().overridden(&request.overrides);
        Self { job: job.clone(), take, setup, wanted: None }
    }

    /// Whose rig is to be made for it, if it has footage and no rig.
    fn identity(&self) -> Option<Identity> {
        Identity::of(self.take.as_ref().ok().filter(|take| self.setup.rig.is_none() && take.points.is_none())?).ok()
    }

    fn source(&self, has_output: bool) -> Result<Source> {
        let take = self.take.as_ref().map_err(Error::clone)?;
        let stored = has_output.then(|| Solved::open(&self.job.result).ok()).flatten();
        let whole = match stored
            .filter(|stored| footage_stamp(take).as_deref() == Ok(stored.manifest.inputs.get(Stamps::FOOTAGE)))
        {
            Some(stored) => stored.tracking().whole(),
            None => take.glance()?.0,
        };
        Ok(Source { name: self.job.name.clone(), clips: take.clip_names(), actor: take.setup.actor.clone(), whole })
    }
}

/// Keeps the takes that the selection touches, each with the frames that it needs.
fn select(mut takes: Vec<Found>, request: &Request, findings: &mut Findings) -> Result<Vec<Found>> {
    let sources: Vec<Result<Source>> =
        takes.par_iter().map(|found| isolated(|| found.source(request.output.is_some())).flatten()).collect();
    let (mut readable, mut places, mut is_chosen) = (Vec::new(), Vec::new(), vec![false; takes.len()]);
    let is_by_list = request.selection.selects.is_some() && sources.iter().any(Result::is_ok);
    for (at, source) in sources.into_iter().enumerate() {
        match source {
            Ok(source) => {
                readable.push(source);
                places.push(at);
            }
            Err(error) if is_by_list => {
                findings.warnings.push(format!("no select can be found in {}: {error}", takes[at].job.name));
            }
            Err(error) => (takes[at].take, is_chosen[at]) = (Err(error), true),
        }
    }
    if !readable.is_empty() {
        let likely =
            takes.iter().flat_map(|found| Order::all(&found.setup).unwrap_or_default()).find_map(|order| order.rate());
        let Matched { cuts, findings: more } = request.selection.find(&readable, likely)?;
        for (source, cut) in cuts {
            let (at, frames) = (places[source], readable[source].whole.1);
            let wanted = cut.frames_to_solve(frames);
            // A header's length may be a little short.
            let wanted = wanted.start..if wanted.end == frames { usize::MAX } else { wanted.end };
            (takes[at].wanted, is_chosen[at]) = (Some(hull(wanted, takes[at].wanted.clone())), true);
        }
        findings.warnings.extend(more.warnings);
        (findings.unmatched, findings.errors) = (more.unmatched, more.errors);
    }
    Ok(takes.into_iter().zip(is_chosen).filter_map(|(found, is_chosen)| is_chosen.then_some(found)).collect())
}

/// The names that any of `patterns` fits. A folder stands for the takes in it.
fn named<'a>(patterns: &[String], names: &[&'a str]) -> Result<Vec<&'a str>> {
    let fitting = |pattern: &String| {
        let pattern = &Naming::HERE.slashed(pattern);
        let typed = pattern.trim_end_matches('/');
        let matchers = [typed.to_owned(), format!("{typed}/*")].map(|text| WildMatch::new_case_insensitive(&text));
        let is_exact = names.contains(&pattern.as_str());
        let fits = |name: &&str| if is_exact { name == pattern } else { matchers.iter().any(|it| it.matches(name)) };
        Some(names.iter().copied().filter(fits).collect::<Vec<_>>()).filter(|found| !found.is_empty()).ok_or_else(
            || {
                let remedy = format!("give a take's name, such as `{}`, or a pattern with *", names[0]);
                Error::new(format!("`{pattern}` is none of these takes")).at("--only").remedy(remedy)
            },
        )
    };
    Ok(patterns.iter().map(fitting).collect::<Result<Vec<_>>>()?.concat())
}

pub struct Batch {
    pub(crate) groups: Vec<Group>,
    pub(crate) output: Option<PathBuf>,
    /// In order of name.
    pub tasks: Vec<Task>,
    pub findings: Findings,
}

impl Batch {
    /// Reads no picture and loads no rig. An error means that nothing should be solved.
    pub fn plan(request: &Request, registry: &Registry) -> Result<Self> {
        let Session { jobs, strays } = find_takes(&request.inputs, request.output.as_deref())?;
        check_apart_from_versions(&jobs)?;
        request.overrides.check(jobs.iter().any(|job| is_loose(&job.folder)))?;
        let names: Vec<&str> = jobs.iter().map(|job| job.name.as_str()).collect();
        let only = Some(named(&request.only, &names)?).filter(|only| !only.is_empty());
        let is_meant = |job: &Job| only.as_ref().is_none_or(|only| only.contains(&job.name.as_str()));

        let (mut findings, mut sessions, mut takes) = (Findings::default(), BTreeMap::new(), Vec::new());
        // Selects are matched among all takes, or one could be found on the wrong day.
        for job in jobs.iter().filter(|job| is_meant(job) || request.selection.selects.is_some()) {
            sessions.extend(SessionFile::around(&job.folder)?.into_iter().map(|file| (file.folder.clone(), file)));
            takes.push(Found::read(job, request));
        }
        sessions.values().try_for_each(Order::check_all)?;
        let stray =
            |folder: &PathBuf| format!("{} holds video but no {TAKE_FILE}, so it is not solved", folder.display());
        findings.warnings.extend(strays.iter().map(stray).chain(sessions.values().flat_map(SessionFile::idle_days)));
        if takes.iter().all(|found| found.setup.rig.is_none() && found.identity().is_none())
            && takes.iter().any(|found| found.take.is_ok())
        {
            return Err(no_rig());
        }
        if !request.selection.is_everything() {
            takes = select(takes, request, &mut findings)?;
            takes.retain(|found| is_meant(&found.job));
            findings
                .warnings
                .extend(takes.is_empty().then(|| "no select is in the takes that --only names".to_owned()));
        }

        let (mut groups, mut known, mut members) = (Vec::new(), HashMap::new(), Vec::new());
        // A rig is made from all its actor's takes, whichever are to be solved, so every run makes the same one.
        let (mut unrigged, folder) = (None, request.output.as_deref().unwrap_or(Path::new("")));
        for found in &takes {
            let identity = found.identity();
            let key = Group::key(&found.setup, identity.as_ref());
            if (found.setup.rig.is_some() || identity.is_some()) && !known.contains_key(&key) {
                let casting = identity.map(|identity| {
                    let all = unrigged
                        .get_or_insert_with(|| jobs.iter().map(|job| Found::read(job, request)).collect::<Vec<_>>());
                    let own = all.iter().filter(|other| other.identity().as_ref() == Some(&identity));
                    let takes = own.flat_map(|other| other.take.clone()).collect();
                    Casting::new(identity, takes, folder)
                });
                known.insert(key.clone(), groups.len());
                groups.push(Group::new(&found.setup, casting, request.output.is_some(), registry)?);
            }
            members.push(known.get(&key).copied());
        }
        let task =
            |(found, group): (Found, Option<usize>)| Task::new(found, group.map(|at| (at, &groups[at])), request);
        let tasks: Vec<Result<Task>> = takes.into_par_iter().zip(members).map(task).collect();
        Ok(Self { tasks: tasks.into_iter().collect::<Result<_>>()?, groups, output: request.output.clone(), findings })
    }

    /// The groups that have a take which is not finished.
    pub(crate) fn open_groups(&self) -> Vec<usize> {
        let is_open = |group: &usize| self.tasks.iter().any(|task| task.group == Some(*group) && task.kept.is_none());
        (0..self.groups.len()).filter(is_open).collect()
    }

    /// Refuses a rig that cannot be read, or a configuration that does not suit its rig.
    pub fn check_rigs(&self) -> Result<()> {
        self.open_groups().into_iter().try_for_each(|group| self.groups[group].with_solver(|_| ()))
    }
}

/// With paths that hold from any folder.
fn recorded(overrides: &Overrides) -> Flags {
    let Overrides { rig, millimetres, atlas, config, config_text, sets, is_mirrored, face } = overrides.clone();
    // A preset's name is no file.
    let whole = |path: Option<PathBuf>| {
        path.map(|path| absolute(&path).ok().filter(|_| path.exists()).unwrap_or(path))
            .filter(|path| path.to_str().is_some())
    };
    let here = std::env::current_dir().unwrap_or_default();
    let sets = sets.iter().map(|set| Assignment::from_folder(set, &here)).collect();
    Flags {
        rig: whole(rig),
        millimetres,
        atlas: whole(atlas),
        config: whole(config),
        config_text,
        sets,
        is_mirrored,
        face,
    }
}
