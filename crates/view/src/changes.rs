//! What the page may change: the user's TOML files, and by those a take's solve. Each change can be undone.

use std::path::PathBuf;
use std::sync::Mutex;

use mimetic_authoring::make_rig;
use mimetic_batch::{Batch, Event, Request};
use mimetic_core::{Error, ErrorKind, Result};
use mimetic_export::{Demonstration, ExportOptions, ExportPlan, ExportRequest, Fault, Format, Input, gate};
use mimetic_retarget::Poses;
use mimetic_shoot::{Rewrite, settings_file, shown};
use mimetic_store::{Standing, refresh_index};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::cache::locked;
use crate::desk::{Desk, Opened};

/// Below the folder of results.
const EXPORTS: &str = "exports";

#[derive(Deserialize)]
pub struct Asked {
    take: String,
    /// Of the take as the page last saw it.
    revision: String,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    Weigh { loss: String, weight: f64 },
    Add { kind: Kind, fields: Map<String, Value> },
    Remove { kind: Kind, index: usize },
    Teach { frame: usize, version: Option<usize>, name: Option<String>, controls: Vec<(String, f64)> },
    Undo,
    Export { format: String, names: String, version: Option<usize> },
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Constraint,
    Edit,
    Pose,
}

impl Kind {
    fn key(self) -> &'static str {
        ["constraint", "edit", "pose"][self as usize]
    }
}

/// A change that was made.
struct Step {
    label: String,
    take: String,
    file: PathBuf,
    /// Its text before, and after.
    texts: [String; 2],
    /// How the take was solved before, if it was solved again.
    solve: Option<Request>,
}

#[derive(Default)]
pub struct Changes {
    /// Held for the whole of a change.
    turn: Mutex<()>,
    steps: Mutex<Vec<Step>>,
    pub progress: Mutex<Option<String>>,
}

fn table(fields: &Map<String, Value>) -> Result<String> {
    let is_plain = |value: &Value| value.is_string() || value.is_number() || value.is_boolean();
    let line = |(key, value): (&String, &Value)| {
        let is_toml = is_plain(value) || value.as_array().is_some_and(|items| items.iter().all(is_plain));
        let is_key = !key.is_empty() && key.bytes().all(|letter| letter.is_ascii_lowercase());
        (is_toml && is_key)
            .then(|| format!("{key} = {value}\n"))
            .ok_or_else(|| Error::new(format!("`{key}` cannot be {value}")))
    };
    fields.iter().map(line).collect()
}

impl Step {
    /// Puts the file back as it was, unless it has been changed since.
    fn restore(&self) -> Result<()> {
        let mut file = Rewrite::begin(&self.file, "")?;
        if file.before.replace('\r', "") != self.texts[1].replace('\r', "") {
            return Err(Error::in_file(&self.file, "it has been changed elsewhere since, so it is left as it is")
                .of_kind(ErrorKind::Protected)
                .remedy("take the change out of the file itself"));
        }
        file.text.clone_from(&self.texts[0]);
        file.save().map(drop)
    }
}

fn check_unlocked(opened: &Opened) -> Result<()> {
    match opened.gauge.solved.is_locked() {
        true => Err(Error::new(format!("`{}` is locked", opened.name))
            .of_kind(ErrorKind::Protected)
            .remedy("run `mimetic unlock` on it first")),
        false => Ok(()),
    }
}

impl Changes {
    /// What an undo would take back.
    pub fn last(&self) -> Option<String> {
        locked(&self.steps).last().map(|step| format!("{}: {}", step.take, step.label))
    }

    /// Gives what the user should be told.
    pub fn make(&self, desk: &Desk, Asked { take, revision, action }: Asked) -> Result<Value> {
        let _turn = locked(&self.turn);
        let opened = desk.open(&take, None)?;
        if desk.revision(&opened) != revision {
            return Err(Error::new("the take or one of its files has been changed elsewhere, so nothing was saved")
                .of_kind(ErrorKind::Protected)
                .remedy("the page now shows it as it is: look, and try again"));
        }
        let files = desk.files(&opened.gauge.solved);
        let begin = |kind: Kind| match kind {
            Kind::Constraint => {
                check_unlocked(&opened).and_then(|()| Rewrite::begin(&settings_file(&files.take.clone()?), ""))
            }
            Kind::Edit => Rewrite::begin(&files.edits, ""),
            Kind::Pose => Rewrite::begin(&files.poses, Poses::HEADER),
        };
        let (label, kind, file, setting) = match action {
            Action::Undo => return self.undo(desk),
            Action::Export { format, names, version } => {
                return export(desk, &*desk.open(&take, version)?, version, &format, &names);
            }
            Action::Weigh { loss, weight } => {
                let (mut file, setting) = (begin(Kind::Constraint)?, format!("loss.{loss}.weight"));
                file.assign(&setting, weight)?;
                (format!("set the weight of {loss} to {weight}"), Kind::Constraint, file, Some(setting))
            }
            Action::Add { kind, fields } => {
                let mut file = begin(kind)?;
                file.append(kind.key(), &table(&fields)?)?;
                (format!("added the {}", kind.key()), kind, file, None)
            }
            Action::Remove { kind, index } => {
                let mut file = begin(kind)?;
                file.remove(kind.key(), index)?;
                (format!("removed the {}", kind.key()), kind, file, None)
            }
            Action::Teach { frame, version, name, controls } => {
                let (mut file, shown) =
                    (begin(Kind::Pose)?, Demonstration { frame: frame.to_string(), name, controls, sculpt: None });
                let name =
                    desk.exporter(&opened)?.1.teach(&desk.open(&take, version)?.performance, &shown, &mut file)?;
                (format!("taught `{name}`"), Kind::Pose, file, None)
            }
        };
        let again = |freed: Option<&str>| {
            (kind == Kind::Constraint)
                .then(|| Request::again(&opened.gauge.solved, &files.take.clone()?, freed))
                .transpose()
        };
        let (solve, new_solve, path, before) =
            (again(None)?, again(setting.as_deref())?, file.path.clone(), file.before.clone());
        // A file that was wrong already may be mended a step at a time.
        let was_sound = desk.preview(&opened, 0).is_ok();
        let step = Step { label, take, file: path, texts: [before, file.save()?], solve };
        let tried = match &new_solve {
            Some(request) => self.solve(desk, request),
            None if was_sound => desk.preview(&opened, 0).map(drop),
            None => Ok(()),
        };
        tried.or_else(|error| step.restore().and(Err(error)))?;
        let said = json!({ "said": format!("{}, in {}", step.label, shown(&step.file).display()) });
        locked(&self.steps).push(step);
        Ok(said)
    }

    fn undo(&self, desk: &Desk) -> Result<Value> {
        let step = locked(&self.steps).pop().ok_or_else(|| Error::new("there is nothing to undo"))?;
        let is_free = step.solve.as_ref().map_or(Ok(()), |_| check_unlocked(&*desk.open(&step.take, None)?));
        // It stays the last, so that a second try takes back no earlier change.
        if let Err(error) = is_free.and_then(|()| step.restore()) {
            locked(&self.steps).push(step);
            return Err(error);
        }
        step.solve.iter().try_for_each(|request| self.solve(desk, request))?;
        Ok(json!({ "said": format!("undone for {}: {}", step.take, step.label) }))
    }

    fn solve(&self, desk: &Desk, request: &Request) -> Result<()> {
        let listen = |task: &mimetic_batch::Task, event: Event| {
            if let Event::Progress(own) = event {
                *locked(&self.progress) =
                    Some(format!("{}: {}, {} of {}", task.name(), own.stage, own.done, own.frames));
            }
            Ok(())
        };
        let ends = Batch::plan(request, desk.viewer.registry).and_then(|batch| batch.solve(make_rig, &listen));
        *locked(&self.progress) = None;
        for ended in ends? {
            if let Standing::Locked(_) = ended.outcome?.standing {
                return Err(Error::new("the take has just been locked").of_kind(ErrorKind::Protected));
            }
        }
        // The solve stands, whether or not the list of reports can be written.
        _ = refresh_index(&desk.folder);
        Ok(())
    }
}

fn export(desk: &Desk, opened: &Opened, version: Option<usize>, format: &str, names: &str) -> Result<Value> {
    let (solved, mut folder) = (&opened.gauge.solved, desk.folder.join(EXPORTS));
    folder.extend(version.map(|number| format!("v{number:03}")));
    let options = ExportOptions { names: names.parse()?, ..desk.files(solved).options };
    let request = ExportRequest {
        output: &folder,
        formats: &[Format::named(format)?],
        selection: Default::default(),
        footage: desk.viewer.footage,
        session: false,
        gate: &gate(false, [&solved.folder]),
        flags: &|_| options.clone(),
    };
    let plan = ExportPlan::new(&[(opened.name.clone(), Input::Path(solved.folder.clone()))], &request)?;
    plan.failures.first().map_or(Ok(()), |(_, error)| Err(error.clone()))?;
    let notes =
        plan.jobs.iter().map(|job| plan.run(job).notes.map_err(Fault::into_error)).collect::<Result<Vec<_>>>()?;
    let files: Vec<String> =
        plan.jobs.iter().flat_map(|job| job.files()).map(|file| shown(file).display().to_string()).collect();
    Ok(json!({ "said": format!("wrote {}", files.join(", ")), "notes": notes.concat() }))
}
