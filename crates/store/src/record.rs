//! A solution as the files of a result, which are then held in memory or published in a folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimetic_core::{Error, ErrorKind, IoContext, Result};
use mimetic_engine::log::{Log, note, timed};
use mimetic_engine::{Assessment, BINDINGS_PICTURE, MARKERS, MarkerFigures, Points, Solution, Solver};
use mimetic_files::{DraftFolder, Signature, resolved};
use mimetic_formats::{curves, table};
use mimetic_review::{Frame, Quality, Report, VIDEO, with_video};

use crate::bindings::bindings;
use crate::folder::{check_replaceable, is_result, own_files};
use crate::log::{next_log, own_log};
use crate::manifest::{FORMAT_VERSION, Flags, Manifest};
use crate::names::{
    BINDINGS, CONFIDENCE, CURVES, HEAD, LOGS, MANIFEST, POINTS, REPORT, RIG, SETTINGS, SLIP_COLUMNS, VERSIONS,
};
use crate::solved::{Files, Solved, solve_id};
use crate::stamps::{Stamps, digest};
use crate::versions;

/// What a result records of where it came from. [`Manifest`] explains each field.
#[derive(Clone, Default)]
pub struct Label {
    pub take: String,
    pub actor: Option<String>,
    pub clips: Vec<String>,
    pub inputs: Stamps,
    pub take_folder: Option<PathBuf>,
    pub rig_file: Option<PathBuf>,
    pub sources: Vec<Signature>,
    pub flags: Flags,
}

pub struct Record {
    manifest: Manifest,
    files: Files,
}

/// How good the solution is, and its page.
fn report(take: &str, solver: &Solver, solution: &Solution) -> (Quality, String) {
    let Solution { tracking, frames, assessment, convergence, markers, doubts, .. } = solution;
    let Assessment { confidence, flags, coverage, losses } = assessment;
    let shown: Vec<Frame> = frames
        .iter()
        .map(|frame| Frame { state: &frame.state, fit_error: frame.fit_error, region_errors: &frame.region_errors })
        .collect();
    let quality = Quality::new(tracking.clock, &shown, flags.clone(), doubts.clone());
    let quality = Quality { is_head_free: tracking.is_head_free, ..quality };
    let page = Report {
        take,
        reference: &tracking.reference,
        quality: &quality,
        coarseness: tracking.coarseness(),
        poor_fit: tracking.poor_fit(),
        convergence: convergence.as_ref().map(|own| (own.to_string(), own.is_usable)),
        markers: markers.as_ref().map(|(figures, _)| figures.to_string()),
        muscles: solver.actor.rig.muscles(),
        frames: &shown,
        regions: &confidence.regions(),
        losses: &losses.iter().map(|(name, cost)| (name.as_str(), *cost)).collect::<Vec<_>>(),
        points: &coverage.points,
        unseen: &coverage.unseen_muscles,
        settings: &solver.config.to_toml(),
    }
    .to_html();
    (quality, page)
}

fn tables(solver: &Solver, solution: &Solution) -> Result<Files> {
    let Solution { tracking, frames, slips, assessment: Assessment { confidence, .. }, markers, .. } = solution;
    let (clock, mut files) = (&tracking.clock, Files::new());
    let mut add = |name: &'static str, write: &dyn Fn(&mut dyn Write) -> std::io::Result<()>| {
        let mut bytes = Vec::new();
        write(&mut bytes).writing(Path::new(name))?;
        files.insert(name, bytes.into());
        Ok::<_, Error>(())
    };
    let names: Vec<&str> = solver.actor.rig.muscles().iter().map(|muscle| muscle.name.as_str()).collect();
    add(CURVES, &|out| curves::write(out, clock, &names, frames.iter().map(|frame| &frame.state.activations)))?;
    let in_degrees = |slip: &[f64; 6]| -> [f64; 6] {
        std::array::from_fn(|axis| if axis < 3 { slip[axis].to_degrees() } else { slip[axis] })
    };
    add(HEAD, &|out| curves::write(out, clock, &SLIP_COLUMNS, slips.iter().map(in_degrees)))?;
    add(CONFIDENCE, &|out| {
        curves::write(out, clock, &confidence.columns(), (0..frames.len()).map(|frame| confidence.row(frame)))
    })?;
    if let Some(((_, rows), provenance)) = markers.as_ref().zip(tracking.imported.as_ref()) {
        let (text, picture) = bindings(provenance, &tracking.anchors, solver.actor);
        add(BINDINGS, &|out| out.write_all(text.as_bytes()))?;
        add(BINDINGS_PICTURE, &|out| mimetic_media::write_colour_png(out, &picture))?;
        add(MARKERS, &|out| table::write(out, &MarkerFigures::COLUMNS, rows))?;
    }
    Ok(files)
}

impl Record {
    /// `rig` is the solver's, as a result keeps it. The `log` is kept as far as it has come.
    pub fn new(label: Label, solver: &Solver, rig: Arc<[u8]>, solution: Solution, log: &Log) -> Result<Self> {
        let Label { take, actor, clips, inputs, take_folder, rig_file, sources, flags } = label;
        let ((quality, page), files) =
            timed("reporting", || (report(&take, solver, &solution), tables(solver, &solution)));
        solution.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
        let verdict = format!("{:?}", quality.verdict).to_lowercase();
        note(format_args!("verdict: {verdict}, with a fit error of {:.3} mm", quality.fit_error[0]));
        let mut files = files?;
        files.extend([
            (LOGS[0], log.text().into_bytes().into()),
            (REPORT, page.into_bytes().into()),
            (RIG, rig),
            (SETTINGS, solver.config.to_toml().into_bytes().into()),
        ]);
        let manifest = Manifest {
            format_version: FORMAT_VERSION,
            mimetic_version: env!("CARGO_PKG_VERSION").to_owned(),
            take,
            actor,
            clips,
            version: 1,
            solve: (digest([&files[CURVES][..], &files[HEAD]].concat()), files[CURVES].len() as u64),
            inputs,
            take_folder,
            rig_file,
            sources,
            flags,
            space: solver.actor.space,
            reading: solver.actor.rig.reading.clone(),
            quality,
            convergence: solution.convergence,
            markers: solution.markers.map(|(figures, _)| figures),
            tracking: solution.tracking,
        };
        Ok(Self { manifest, files })
    }

    pub fn hold(self, points: Points) -> Solved {
        let Self { manifest, files } = self;
        Solved { folder: manifest.take.clone().into(), manifest, held: Some((files, points).into()) }
    }

    /// Keeps any solve that was in `folder` as a version. The points are that solve's, unless the `draft` has its own.
    pub fn publish(self, draft: DraftFolder, folder: &Path) -> Result<Solved> {
        let Self { mut manifest, mut files } = self;
        // The same curves again are no new version, and their video still holds.
        let same = Solved::open(folder).ok().filter(|_| solve_id(folder).is_ok_and(|old| old == manifest.solve.0));
        let has_video = same.is_some() && folder.join(VIDEO).exists();
        if has_video {
            files.insert(REPORT, with_video(&String::from_utf8_lossy(&files[REPORT])).into_bytes().into());
        }
        // Only a result's own log is replaced.
        let log = files.remove(LOGS[0]);
        files.extend(next_log(folder).zip(log));
        files.iter().try_for_each(|(name, bytes)| draft.write(name, |out| out.write_all(bytes)))?;
        manifest.version = same.map_or_else(|| versions::keep(folder, &draft), |same| Ok(same.manifest.version))?;
        draft.write(MANIFEST, |out| Ok(serde_json::to_writer(out, &manifest)?))?;
        let (mut outdated, has_points) = (own_files(folder), draft.path().join(POINTS).exists());
        outdated.extend(own_log(folder));
        outdated.retain(|name| !((*name == VIDEO && has_video) || (*name == POINTS && !has_points)));
        draft.publish(&outdated)?;
        Ok(Solved { folder: folder.to_owned(), manifest, held: None })
    }
}

impl Solved {
    /// Refuses a folder that holds another take's result, or a kept version of one.
    fn check_place(&self, folder: &Path) -> Result<()> {
        let is_anothers = |Solved { manifest: other, .. }: Solved| {
            other.take_folder != self.manifest.take_folder && !other.inputs.has_footage_of(&self.manifest.inputs)
        };
        let keeps_versions = |above: &Path| above.ends_with(VERSIONS) && above.parent().is_some_and(is_result);
        let cause = if resolved(folder)?.ancestors().any(keeps_versions) {
            "this is among the earlier versions of a result"
        } else if Solved::open(folder).is_ok_and(is_anothers) {
            "this is the result of another take"
        } else {
            return Ok(());
        };
        Err(Error::in_file(folder, cause).of_kind(ErrorKind::Protected).remedy("save to another folder"))
    }

    /// Publishes one that is held. None for one that has a folder already.
    pub fn save(&self, folder: &Path) -> Option<Result<Self>> {
        let record = Record { manifest: self.manifest.clone(), files: self.held.as_ref()?.0.clone() };
        let busy = || {
            Error::in_file(folder, "another run is writing it")
                .of_kind(ErrorKind::Protected)
                .remedy("wait for that to end, or save to another folder")
        };
        let draft = self.check_place(folder).and_then(|()| DraftFolder::new(folder, false)?.ok_or_else(busy));
        Some(draft.and_then(|draft| {
            check_replaceable(folder, self.manifest.rig_file.as_deref().as_slice(), self.manifest.markers.is_some())?;
            let points = self.points()?;
            draft.write(POINTS, |out| points.copy(self.tracking().frames.len(), out))?;
            record.publish(draft, folder)
        }))
    }
}
