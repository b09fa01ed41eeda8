//! What the page is told of a session, a take and two of its solves.

use std::ffi::OsStr;
use std::path::Path;

use mimetic_batch::Request;
use mimetic_core::Result;
use mimetic_core::document::Node;
use mimetic_export::{ExportOptions, Format, MatchBy};
use mimetic_retarget::Poses;
use mimetic_review::{Entry, search_names};
use mimetic_shoot::{Overrides, settings_file, shown};
use mimetic_store::{Comparison, SETTINGS, Solved, list_versions};
use serde_json::{Value, json};

use crate::desk::{Desk, Files, Opened, STRETCH};

pub fn entry(Entry { name, quality, failure, version, locked, .. }: &Entry) -> Value {
    let verdict =
        quality.as_ref().filter(|_| failure.is_none()).map_or(json!("failed"), |quality| json!(quality.verdict));
    let figures =
        quality.as_ref().map(|quality| json!({ "frames": quality.frames, "fit_error": quality.fit_error[0] }));
    json!({ "name": name, "verdict": verdict, "failure": failure, "figures": figures, "version": version, "is_locked": locked })
}

/// A line for each of a file's tables of one kind. A file that cannot be read is reported where it is used.
fn tables(file: Option<&Path>, key: &str) -> Vec<String> {
    let line = |table: &Node| {
        let entries = table.entries().unwrap_or_default().iter();
        entries
            .map(|entry| format!("{} {}", entry.key, entry.text().map_or(entry.canonical(), str::to_owned)))
            .collect::<Vec<_>>()
            .join(" · ")
    };
    let root = file.and_then(|file| Node::read(file).ok());
    root.iter().flat_map(|root| root.tables(key).unwrap_or_default()).map(line).collect()
}

fn losses(solved: &Solved) -> Result<Value> {
    let root = Node::parse(&solved.text(SETTINGS)?, SETTINGS)?;
    let loss = |table: &Node| {
        Ok(json!({ "name": table.require("name")?.text()?, "weight": table.require("weight")?.number()? }))
    };
    root.tables("loss")?.iter().map(loss).collect()
}

/// A command line. Each flag that has no value is left out.
fn command<'a>(words: &[&OsStr], flags: impl IntoIterator<Item = (&'a str, Option<String>)>) -> String {
    let flags = flags
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
        .flatten()
        .filter(|word| !word.is_empty());
    let quoted = |word: String| shlex::try_quote(&word).map_or(word.clone(), Into::into);
    words.iter().map(|word| word.display().to_string()).chain(flags).map(quoted).collect::<Vec<_>>().join(" ")
}

fn named(file: &Option<std::path::PathBuf>) -> Option<String> {
    file.as_deref().map(|file| shown(file).display().to_string())
}

fn solve_command(solved: &Solved, files: &Files) -> Result<String> {
    let Request { inputs, output, overrides, only, selection, .. } =
        Request::again(solved, &files.take.clone()?, None)?;
    let Overrides { rig, atlas, config, sets, is_mirrored, face, .. } = &overrides;
    let flags = [
        ("--only", only.into_iter().find(|name| name.contains('/'))),
        ("--rig", named(rig)),
        ("--atlas", named(atlas)),
        ("--config", named(config)),
        ("--mirrored", is_mirrored.then(String::new)),
        ("--face", face.map(|face| face.to_string())),
        ("--frames", selection.frames),
        ("-o", named(&output)),
    ];
    let sets = sets.iter().map(|set| ("--set", Some(set.clone())));
    Ok(command(&["mimetic".as_ref(), "solve".as_ref(), shown(&inputs[0]).as_ref()], flags.into_iter().chain(sets)))
}

fn export_command(solved: &Solved, options: &ExportOptions) -> String {
    let ExportOptions { character, map, edits, poses, atlas, matching, .. } = options;
    let files = [
        ("--character", character),
        ("--map", map),
        ("--edits", edits),
        ("--poses", poses),
        ("--atlas", atlas),
        ("--config", &matching.file),
    ];
    let more = [
        ("--match", (matching.by == MatchBy::Names).then(|| "names".to_owned())),
        ("--still-head", options.still_head.then(String::new)),
    ];
    let sets = matching.sets.iter().map(|set| ("--set", Some(set.clone())));
    let flags = files.map(|(flag, file)| (flag, named(file))).into_iter().chain(more).chain(sets);
    command(&["mimetic".as_ref(), "export".as_ref(), shown(&solved.folder).as_ref()], flags)
}

impl Desk<'_> {
    pub fn take(&self, opened: &Opened) -> Result<Value> {
        let (solved, present) = (&opened.gauge.solved, self.open(&opened.name, None)?);
        let (tracking, muscles, files) = (solved.tracking(), opened.gauge.rig.muscles(), self.files(solved));
        let muscle = |(muscle, names): (&mimetic_rig::Muscle, Vec<String>)| json!({ "name": muscle.name, "source": muscle.source, "region": muscle.region, "side": muscle.side, "names": names });
        let camera = |view: usize| tracking.names.get(view).cloned().unwrap_or_else(|| format!("camera {}", view + 1));
        let timecodes: Vec<String> =
            (0..tracking.frames.len()).map(|frame| tracking.clock.timecode(frame).to_string()).collect();
        let settings = files.take.as_deref().ok().map(settings_file);
        let poses = files.options.poses.iter().flat_map(|file| Poses::read(file)).flat_map(|poses| poses.0);
        let pose = |pose: mimetic_retarget::TaughtPose| json!({ "name": pose.name, "take": pose.take, "frame": pose.frame, "controls": pose.controls.len() });
        let regions = opened.anatomy.regions.iter().map(|region| &region.name);
        Ok(json!({
            "name": opened.name, "revision": self.revision(&present), "is_locked": present.gauge.solved.is_locked(),
            "version": solved.manifest.version, "present": present.gauge.solved.manifest.version,
            "versions": list_versions(&present.gauge.solved.folder).iter().map(|own| own.number).collect::<Value>(),
            "first": tracking.clock.first, "fps": tracking.clock.rate.fps(), "timecodes": timecodes.join(" "), "stretch": STRETCH,
            "quality": solved.manifest.quality, "poor_fit": tracking.poor_fit(),
            "cameras": (0..tracking.cameras.len()).map(camera).collect::<Value>(), "frontal": solved.frontal_view(&opened.anatomy),
            "muscles": muscles.iter().zip(search_names(muscles)).map(muscle).collect::<Value>(), "regions": regions.collect::<Vec<_>>(),
            "rig": solved.manifest.inputs.get(mimetic_store::Stamps::RIG), "character": named(&files.options.character),
            "losses": losses(&present.gauge.solved)?, "constraints": tables(settings.as_deref(), "constraint"),
            "edits": tables(files.options.edits.as_deref(), "edit"), "poses": poses.map(pose).collect::<Value>(),
            "files": { "settings": named(&settings), "edits": named(&Some(files.edits.clone())), "poses": named(&Some(files.poses.clone())) },
            "commands": { "solve": solve_command(&present.gauge.solved, &files).ok(), "export": export_command(solved, &files.options) },
            "formats": Format::endings(),
        }))
    }

    /// What the user should know of the edits, the character and the poses.
    pub fn notes(&self, opened: &Opened, frame: usize) -> Result<Value> {
        let (exporter, preview) = self.preview(opened, frame)?;
        let is_present = opened.gauge.solved.folder == self.result(&opened.name)?;
        let stale = is_present.then(|| exporter.stale_edits(&opened.performance)).flatten();
        Ok(json!({ "warnings": stale.iter().chain(&preview.of_poses).collect::<Vec<_>>(), "remarks": preview.notes }))
    }
}

pub fn comparison(solves: [&Solved; 2]) -> Result<Value> {
    let comparison = Comparison::new(solves, 0.01)?;
    let Comparison { versions, changed, differences, peaks, notes, .. } = &comparison;
    let muscles = differences.iter().map(|own| json!({ "name": own.muscle, "largest": own.largest, "at": own.at }));
    Ok(json!({
        "verdict": comparison.verdict(&versions.map(|number| format!("version {number}"))), "changed": changed, "peaks": peaks,
        "notes": notes, "muscles": muscles.collect::<Value>(),
    }))
}

pub fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().display().to_string()
}
