//! The second half of a solve: from points to activations and head pose, and how far to trust them.

use std::ops::Range;

use mimetic_core::{Result, Verdict};
use mimetic_solve::{SolvedFrame, Window};

use crate::log::{detail, note, timed};
use crate::solving::Solving;
use crate::{
    Assessment, Convergence, Landmarks, MarkerFigures, Measurement, Method, Slate, Solver, Tracking, Watcher,
    convergence, span, warning,
};

pub struct Solution {
    pub tracking: Tracking,
    pub frames: Vec<SolvedFrame>,
    /// The head's, in each frame.
    pub slips: Vec<[f64; 6]>,
    pub assessment: Assessment,
    /// None if the network solved every frame.
    pub convergence: Option<Convergence>,
    /// Of a take of markers, with a row for each.
    pub markers: Option<(MarkerFigures, Vec<Vec<String>>)>,
    /// What concerns the whole take.
    pub doubts: Vec<String>,
}

impl Solution {
    /// Its doubts, and each range of frames that is in trouble.
    pub fn warnings(&self) -> Vec<String> {
        let troubles = self.assessment.flags.iter().filter(|flag| flag.verdict > Verdict::Good);
        self.doubts.iter().cloned().chain(troubles.map(|flag| warning(flag, self.tracking.clock.first))).collect()
    }
}

impl Solver<'_> {
    pub fn solve(&self, measured: &Measurement, slate: Slate, progress: Watcher) -> Result<Solution> {
        let (rig, tracking) = (self.skin.rig, &measured.tracking);
        let mut doubts = [&self.actor.warnings[..], &tracking.warnings].concat();
        doubts.extend(self.judge(&slate.file, &tracking.reference, tracking.misfit)?);
        let points = measured.points.reader(tracking, rig.muscles().len())?;
        let read = |frames: Range<usize>| points.read(frames);
        let landmarks = Landmarks::bind(slate.landmarks, rig, tracking, &read)?;
        let solving = Solving::new((rig, self.skin.anatomy), &self.config.losses, tracking, &landmarks, &read)?;
        let network = self.network(progress)?;
        if let Some((file, _)) = &self.config.network {
            note(format_args!(
                "network: {}, for the {}",
                file.display(),
                if self.config.method == Method::Network { "solve" } else { "first guess" }
            ));
        }
        let (mut frames, mut windows) = timed("solving", || {
            let inference = network.as_deref().map(|network| solving.inference(network)).transpose()?;
            match (self.config.method, &inference) {
                (Method::Network, Some(inference)) => {
                    let read = |frames: Range<usize>| points.read_without_pixels(frames);
                    Ok((solving.infer(inference, &read, progress)?, Vec::new()))
                }
                _ => solving.optimise(self.config.iterations, inference.as_ref(), progress),
            }
        })?;
        crate::tongue::steady(tracking, &mut frames);
        let marked = tracking.imported.as_ref().filter(|imported| !imported.markers.is_empty());
        let markers = marked.map(|imported| {
            let Solving { model, objective, .. } = &solving;
            MarkerFigures::measure(imported, tracking.clock.first, model, objective, &frames, &|at| solving.read(at))
        });
        let markers = markers.transpose()?;
        doubts.extend(markers.iter().flat_map(|(figures, _)| figures.warnings()));
        let mut assessment = timed("assessing", || solving.assess(&frames))?;
        if !slate.constraints.is_empty() {
            let constrain = || solving.constrain(&slate.constraints, self.config.iterations, &mut frames);
            windows.extend(timed("constraining", constrain)?);
        }
        for Window { frames, summary } in &windows {
            let frames = [frames.start, frames.end - 1].map(|frame| tracking.clock.first + frame);
            detail(format_args!("window {}: {summary}", span(frames)));
        }
        let convergence = (!windows.is_empty()).then(|| Convergence::of(&windows, tracking.clock.first));
        convergence.iter().for_each(|convergence| note(format_args!("optimiser: {convergence}")));
        assessment.flags.extend(convergence::flags(&windows));
        let slips = tracking.slips(&read, &frames)?;
        Ok(Solution { tracking: tracking.clone(), frames, slips, assessment, convergence, markers, doubts })
    }
}
