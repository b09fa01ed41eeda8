//! A few frames of a performance as they would be exported, without the cost of the whole take.

use std::ops::Range;

use mimetic_capture::Footage;
use mimetic_core::{Curve, Curves, Result};
use mimetic_media::Sound;
use mimetic_retarget::{Lessons, Timing};
use mimetic_rig::Anatomy;
use mimetic_store::Solved;

use crate::exporter::Exporter;
use crate::fault::Fault;
use crate::performance::Performance;

/// So many more frames are matched at each end, since the match smooths.
const MARGIN: usize = 20;

pub struct Preview {
    /// Among the performance's.
    first: usize,
    /// With the edits.
    pub muscles: Vec<Curve>,
    pub controls: Vec<Curve>,
    /// Those that turn the head.
    pub neck: Vec<String>,
    /// Where the character's face was found to be.
    pub framing: Option<Anatomy>,
    pub notes: Vec<String>,
    pub of_poses: Vec<String>,
}

impl Preview {
    fn at(&self, curves: &[Curve], frame: usize) -> Vec<Curve> {
        curves
            .iter()
            .map(|curve| Curve::new(&curve.name, curve.control, vec![curve.values[frame - self.first]]))
            .collect()
    }

    /// As curves of one frame.
    pub fn controls_at(&self, frame: usize) -> Vec<Curve> {
        self.at(&self.controls, frame)
    }

    pub fn muscles_at(&self, frame: usize) -> Vec<Curve> {
        self.at(&self.muscles, frame)
    }
}

impl Exporter {
    /// `frames` are among the performance's own.
    pub fn preview(&self, performance: &Performance, frames: Range<usize>) -> Result<Preview> {
        let (mut performance, Curves { clock, frames: all, .. }) = (performance.clone(), &performance.activations);
        let margin = MARGIN + (Lessons::FADE_SECONDS * clock.rate.fps()) as usize;
        let (first, end) = (frames.start.saturating_sub(margin), (frames.end + margin).min(*all));
        let timing = Timing { clock: clock.skip(first), frames: end - first, from: first as f64, step: 1.0 };
        let driven = self.drive_over(&mut performance, timing, None).map_err(Fault::into_error)?;
        let muscles = performance.activations.curves;
        Ok(Preview {
            first,
            muscles,
            controls: driven.controls,
            neck: driven.neck,
            framing: driven.framing,
            notes: driven.notes,
            of_poses: driven.of_poses,
        })
    }

    /// A result's sound between these seconds of its own, from the recorder's files if there are any.
    pub fn sound(&self, solved: &Solved, footage: Option<&Footage>, seconds: Range<f64>) -> Option<Sound> {
        let clock = solved.tracking().clock;
        let after = |start: f64| start + seconds.start..start + seconds.end;
        let recorded =
            self.recordings.as_ref().and_then(|own| own.find(after(clock.seconds()), &solved.manifest.take).ok());
        recorded.map(|(sound, _)| sound).or_else(|| footage?.sound(after(clock.first as f64 / clock.rate.fps())))
    }

    /// The whole of each muscle's curve, with the edits.
    pub fn edited(&self, performance: &Performance) -> Result<Vec<Curve>> {
        let mut performance = performance.clone();
        performance.edit(&self.edits, self.has_controls(), &self.atlas)?;
        Ok(performance.activations.curves)
    }
}
