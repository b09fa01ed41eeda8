//! The formats. A new one is a file here, and a line in [`WRITERS`].

mod anim;
mod csv;
mod fbx;
mod glb;
mod json;
mod pc2;
mod tracks;
mod trc;
mod usda;
mod vrma;

use std::path::{Path, PathBuf};

use mimetic_core::{Error, Result, text};

use crate::deliver::Delivery;
use crate::drive::Driven;
use crate::exporter::Exporter;
use crate::options::{ExportOptions, Space};
use crate::performance::Performance;

static WRITERS: &[&dyn Writer] =
    &[&csv::Csv, &json::Json, &anim::Anim, &usda::Usda, &fbx::Fbx, &glb::Glb, &vrma::Vrma, &pc2::Pc2, &trc::Trc];

/// What a format cannot do, in words that follow its ending, and the remedy.
type Refusal = (&'static str, &'static str);

pub(crate) trait Writer: Sync {
    /// Its extension, with the point.
    fn ending(&self) -> &'static str;

    /// Adds to `notes` whatever the user should know.
    fn write(&self, delivery: &Delivery, path: &Path, notes: &mut Vec<String>) -> Result<()>;

    /// For options that it would have to ignore, where that would mislead.
    fn refusal(&self, _: &ExportOptions) -> Option<Refusal> {
        None
    }

    /// Fails, before any file is written, on a performance that it could not hold.
    fn prepare(&self, _: &Exporter, _: &Performance, _: &Driven) -> Result<()> {
        Ok(())
    }

    /// Whether it may leave frames out, and has a place inside for where it came from. A bare table has neither.
    fn has_keys(&self) -> bool {
        true
    }

    fn holds_mesh(&self, _: &Delivery) -> bool {
        false
    }

    fn holds_tracks(&self) -> bool {
        false
    }
}

/// That of a format of points or of a mesh, which has no curves by themselves.
fn refuse_curves(options: &ExportOptions) -> Option<Refusal> {
    let alone = ("cannot hold curves alone", "use .fbx or .usda, or leave --animation-only out");
    let strain = ("has no place for curves of strain", "use .csv, .json or .anim");
    options.animation_only.then_some(alone).or(options.strain.then_some(strain))
}

fn refuse_capture_space(options: &ExportOptions) -> Option<Refusal> {
    let remedy = "use .pc2 or .trc for capture space, or --head-pose for the slip";
    (options.space == Space::Capture).then_some(("is always in the rig's own space", remedy))
}

/// That of a format which holds a mesh, or else curves alone.
fn refuse_in_a_scene(options: &ExportOptions) -> Option<Refusal> {
    let strain = ("with a mesh has no place for curves of strain", "add --animation-only");
    refuse_capture_space(options).or((options.strain && !options.animation_only).then_some(strain))
}

/// One of the [`WRITERS`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Format(usize);

impl Format {
    pub fn endings() -> Vec<&'static str> {
        WRITERS.iter().map(|writer| writer.ending()).collect()
    }

    /// `name` is an extension, with or without its point.
    pub fn named(name: &str) -> Result<Self> {
        let ending = format!(".{}", name.trim().trim_start_matches('.'));
        text::choose("export format", &ending, &Self::endings()).map(Self)
    }

    pub fn of(path: &Path) -> Result<Self> {
        let format = Self::named(&text::extension(path)).map_err(|error| error.at(path.display()));
        match path.extension() {
            Some(_) => format,
            None => format.map_err(|error| {
                let endings = Self::endings().join(", ");
                error.remedy(format!("end the name with one of {endings}, or for a folder add --format"))
            }),
        }
    }

    pub(crate) fn writer(self) -> &'static dyn Writer {
        WRITERS[self.0]
    }

    pub fn ending(self) -> &'static str {
        self.writer().ending()
    }

    pub(crate) fn check(self, options: &ExportOptions) -> Result<()> {
        let no_tracks = options.tracks && !self.writer().holds_tracks();
        let refusal = no_tracks.then_some(("has no place for tracks", "use .csv")).or(self.writer().refusal(options));
        refusal.map_or(Ok(()), |(cause, remedy)| Err(Error::new(format!("{} {cause}", self.ending())).remedy(remedy)))
    }

    /// Where the origin of the file at `path` goes, if it has no place inside.
    pub(crate) fn origin_beside(self, path: &Path) -> Option<PathBuf> {
        (!self.writer().has_keys()).then(|| path.with_added_extension("origin.toml"))
    }
}
