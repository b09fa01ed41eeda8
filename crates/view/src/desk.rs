//! The takes in a folder, and each one opened with the user's files as they now are.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use mimetic_core::{Error, ErrorKind, IoContext, Result, text};
use mimetic_export::{ExportOptions, Exporter, Input, Performance, Preview, find_take, session_options};
use mimetic_files::canonical;
use mimetic_formats::gltf::Document;
use mimetic_review::{Entry, Grid};
use mimetic_rig::Anatomy;
use mimetic_shoot::{SESSION_FILE, load_atlas, settings_file};
use mimetic_solve::Registry;
use mimetic_store::{
    Gauge, MANIFEST, RIG, Solved, digest, find_results, find_version, is_result, list_takes, no_results,
};

use crate::cache::{Cache, locked};
use crate::model::Model;

/// A character is matched so many frames at a time, so that a long take answers as soon as a short one.
pub const STRETCH: usize = 240;

pub struct Viewer<'a> {
    /// One result, or a folder of them.
    pub results: &'a Path,
    /// Where the takes are now, if they have moved.
    pub footage: Option<&'a Path>,
    pub registry: &'a Registry,
    /// Puts the command's flags over a session's choices.
    pub flags: &'a (dyn Fn(ExportOptions) -> ExportOptions + Sync),
}

pub struct Desk<'a> {
    pub viewer: Viewer<'a>,
    /// The folder that takes' names start from.
    pub folder: PathBuf,
    /// The name of the only take, if one result was given.
    only: Option<String>,
    listed: Mutex<(String, Arc<Vec<Entry>>)>,
    opened: Cache<Opened>,
    exporters: Cache<Exporter>,
    models: Cache<Model>,
    previews: Cache<Preview>,
}

/// One solve of a take.
pub struct Opened {
    pub name: String,
    pub key: String,
    pub gauge: Gauge,
    pub anatomy: Anatomy,
    pub grid: Grid,
    pub performance: Performance,
}

/// Where a take's choices are kept. Each of those files may not be there yet.
pub struct Files {
    /// The take's folder or its video, unless that has gone.
    pub take: Result<PathBuf>,
    pub edits: PathBuf,
    pub poses: PathBuf,
    /// With those that are there.
    pub options: ExportOptions,
}

fn stamp(file: &Path) -> String {
    format!("{:?}", file.metadata().ok().map(|own| (own.len(), own.modified().ok())))
}

impl Files {
    /// Changes whenever the export would.
    fn key(&self) -> String {
        let ExportOptions { character, map, edits, poses, atlas, matching, sound_from, .. } = &self.options;
        let texts = [map, edits, poses, atlas, &matching.file].map(|file| file.as_deref().map(text::read));
        let sculpts = poses.iter().flat_map(|file| mimetic_retarget::Poses::read(file)).flat_map(|poses| poses.0);
        let meshes = sculpts.filter_map(|pose| Some(pose.sculpt?.0)).chain(character.clone());
        digest(format!(
            "{texts:?} {:?} {character:?} {sound_from:?}",
            meshes.map(|file| stamp(&file)).collect::<Vec<_>>()
        ))
    }
}

impl<'a> Desk<'a> {
    pub fn new(viewer: Viewer<'a>) -> Result<Self> {
        let real = canonical(viewer.results).reading(viewer.results)?;
        if find_results(viewer.results)?.is_empty() {
            return Err(no_results(viewer.results));
        }
        let own = is_result(&real).then(|| Solved::open(&real)).transpose()?.map(|solved| solved.manifest.take);
        let only = own.map(|own| {
            if real.ends_with(&own) { own } else { real.file_name().unwrap_or_default().display().to_string() }
        });
        let folder =
            real.ancestors().nth(only.as_ref().map_or(0, |name| name.split('/').count())).unwrap_or(&real).to_owned();
        let (opened, exporters, models, previews) = (Cache::new(3), Cache::new(2), Cache::new(4), Cache::new(48));
        Ok(Self { viewer, folder, only, listed: Mutex::default(), opened, exporters, models, previews })
    }

    /// The worst first, with what changes whenever that list does.
    pub fn takes(&self) -> Result<(String, Arc<Vec<Entry>>)> {
        let root = self.only.as_ref().map_or(self.folder.clone(), |name| self.folder.join(name));
        let stamps = find_results(&root)?.into_iter().map(|result| stamp(&result.join(MANIFEST)) + &stamp(&result));
        let (key, mut listed) = (digest(stamps.collect::<String>()), locked(&self.listed));
        if listed.0 != key {
            let mut entries = list_takes(&root)?;
            if let Some(name) = &self.only {
                entries.retain(|entry| entry.name.is_empty());
                entries.iter_mut().for_each(|entry| entry.name.clone_from(name));
            }
            *listed = (key, entries.into());
        }
        Ok(listed.clone())
    }

    /// A name from the page is never a path, unless it is one of those listed.
    pub fn result(&self, name: &str) -> Result<PathBuf> {
        let is_listed = locked(&self.listed).1.iter().any(|entry| entry.name == name);
        is_listed
            .then(|| self.folder.join(name))
            .ok_or_else(|| Error::new(format!("there is no take `{name}`")).of_kind(ErrorKind::NotFound))
    }

    /// With no `version`, the present one.
    pub fn open(&self, name: &str, version: Option<usize>) -> Result<Arc<Opened>> {
        let result = self.result(name)?;
        let folder =
            version.map_or(Ok(result.clone()), |number| find_version(&result, number).map(|own| own.folder))?;
        let key =
            format!("{folder:?} {} {}", stamp(&folder.join(MANIFEST)), stamp(&folder.join(mimetic_store::CURVES)));
        self.opened.get(key.clone(), || {
            let gauge = Gauge::new(Solved::open(&folder)?)?;
            let atlas = load_atlas(self.files(&gauge.solved).options.atlas.as_deref())?;
            let mut performance = Performance::open(&Input::Path(folder.clone()), Default::default(), &atlas)?;
            performance.aliases.push(name.to_owned());
            let anatomy = Anatomy::new(&gauge.rig, &atlas);
            Ok(Opened {
                name: name.to_owned(),
                key,
                grid: Grid::new(&gauge.rig, &anatomy),
                gauge,
                anatomy,
                performance,
            })
        })
    }

    pub fn files(&self, solved: &Solved) -> Files {
        let (take, footage) = (find_take(solved, self.viewer.footage), self.viewer.footage);
        let session = session_options(&Input::Solved(solved.clone().into()), footage).unwrap_or_default();
        let mut options = (self.viewer.flags)(session);
        let [edits, poses] =
            [(&mut options.edits, "edits.toml"), (&mut options.poses, "poses.toml")].map(|(named, usual)| {
                let file = named.take().unwrap_or_else(|| self.folder.join(usual));
                *named = file.exists().then(|| file.clone());
                file
            });
        Files { take, edits, poses, options }
    }

    /// Changes whenever anything that the page shows of a take does, so that it can tell when it is behind.
    pub fn revision(&self, opened: &Opened) -> String {
        let (solved, files) = (&opened.gauge.solved, self.files(&opened.gauge.solved));
        let sessions = files.take.iter().flat_map(|take| take.ancestors()).map(|folder| folder.join(SESSION_FILE));
        let texts: Vec<_> = files
            .take
            .iter()
            .map(|take| settings_file(take))
            .chain(sessions)
            .map(|file| text::read(&file).ok())
            .collect();
        digest(format!("{} {} {} {texts:?}", opened.key, solved.is_locked(), files.key()))
    }

    pub fn exporter(&self, opened: &Opened) -> Result<(String, Arc<Exporter>)> {
        let files = self.files(&opened.gauge.solved);
        let (key, sound) = (files.key(), files.options.sound_from.is_some());
        Ok((key.clone(), self.exporters.get(key, || Exporter::new(ExportOptions { sound, ..files.options }))?))
    }

    /// The stretch that holds one of the result's own frames.
    pub fn preview(&self, opened: &Opened, frame: usize) -> Result<(Arc<Exporter>, Arc<Preview>)> {
        let ((key, exporter), first) = (self.exporter(opened)?, frame / STRETCH * STRETCH);
        let make = || exporter.preview(&opened.performance, first..first + STRETCH);
        let preview = self.previews.get(format!("{} {key} {first}", opened.key), make)?;
        Ok((exporter, preview))
    }

    pub fn actor(&self, opened: &Opened) -> Result<Arc<Model>> {
        let Gauge { solved, .. } = &opened.gauge;
        self.models.get(
            format!("{} {}", solved.manifest.inputs.get(mimetic_store::Stamps::RIG), solved.manifest.take),
            || {
                let document = Document::read(&solved.folder.join(RIG))?;
                Ok(Model::new(&document.scene()?, Some(&document), &opened.anatomy))
            },
        )
    }

    pub fn character(&self, exporter: &Exporter, preview: &Preview) -> Result<Arc<Model>> {
        let missing = || Error::new("there is no character").remedy("start the viewer with --character RIG");
        let file = exporter.character.as_ref().ok_or_else(missing)?;
        let anatomy = preview.framing.as_ref().unwrap_or(&file.anatomy);
        let make = || Ok(Model::new(&file.puppet.scene, file.original.as_ref(), anatomy));
        self.models.get(format!("{:?} {}", file.path, stamp(&file.path)), make)
    }
}

impl Opened {
    /// The nearest of its own frames to one of the take's.
    pub fn own(&self, frame: usize) -> usize {
        let range = self.gauge.solved.tracking().range();
        frame.clamp(range.start, range.end - 1) - range.start
    }
}
