//! A take's points under the losses.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use mimetic_core::document::Node;
use mimetic_core::{Flag, Observation, Result};
use mimetic_rig::{Anatomy, Rig};
use mimetic_solve::network::{Inference, MuscleNetwork};
use mimetic_solve::{LossSpec, Measured, Model, Objective, SolvedFrame, Subject, Window, constrain, solve_take};
use mimetic_track::Status;

use crate::coverage::Coverage;
use crate::still::{held_still, set_moving};
use crate::{Confidence, Landmarks, Progress, ReadFrames, Tracking, Watcher, constraints, runs};

/// A take's points and the losses on them.
pub struct Solving<'a> {
    pub model: Model<'a>,
    pub objective: Objective,
    subject: Subject<'a>,
    tracking: &'a Tracking,
    landmarks: &'a Landmarks,
    points: ReadFrames<'a>,
}

pub struct Assessment {
    pub confidence: Confidence,
    pub flags: Vec<Flag>,
    pub coverage: Coverage,
    /// Each loss's name, and its cost over the take. The network has none.
    pub losses: Vec<(String, f64)>,
}

impl<'a> Solving<'a> {
    pub fn new(
        (rig, anatomy): (&'a Rig, &'a Anatomy),
        losses: &[LossSpec],
        tracking: &'a Tracking,
        landmarks: &'a Landmarks,
        points: ReadFrames<'a>,
    ) -> Result<Self> {
        let subject = Subject {
            landmarks: landmarks.anchors.len() - tracking.anchors.len(),
            frame_rate: tracking.clock.rate.fps(),
            is_head_free: tracking.is_head_free,
            ..Subject::new(rig, anatomy, &landmarks.anchors)
        };
        let subject = tracking.guidance.as_ref().map_or(subject, |guidance| guidance.of(subject));
        let model = Model::new(rig, subject.anchors, tracking.head, &tracking.cameras);
        Ok(Self {
            model,
            objective: tracking.adapt(Objective::new(losses, subject)?),
            subject,
            tracking,
            landmarks,
            points,
        })
    }

    /// Frames as the losses see them.
    pub fn read(&self, frames: Range<usize>) -> Result<Vec<Measured>> {
        read(self.tracking, self.landmarks, self.points, frames)
    }

    pub fn inference<'b>(&'b self, network: &'b MuscleNetwork) -> Result<Inference<'b>> {
        let (frames, read) = (&self.tracking.frames, |frames: Range<usize>| self.read(frames));
        let seen: Vec<usize> = (0..frames.len()).filter(|&frame| !frames[frame].is_bridged()).collect();
        Inference::new(network, &self.model, (frames.len(), self.tracking.coarseness()), &seen, &read)
    }

    /// `points` need not say where each camera saw them.
    pub fn infer(&self, inference: &Inference, points: ReadFrames, progress: Watcher) -> Result<Vec<SolvedFrame>> {
        let report = |done| progress(Progress { stage: "solving", done, frames: self.tracking.frames.len() });
        let mut solved =
            inference.solve(&self.objective, &|frames| read(self.tracking, self.landmarks, points, frames), &report)?;
        for &muscle in self.tracking.imported.iter().flat_map(|imported| &imported.idle) {
            solved.iter_mut().for_each(|frame| frame.state.activations[muscle] = 0.0);
        }
        Ok(solved)
    }

    pub fn optimise(
        &self,
        iterations: usize,
        guesser: Option<&Inference>,
        progress: Watcher,
    ) -> Result<(Vec<SolvedFrame>, Vec<Window>)> {
        let (frames, done, mut solved) = (self.tracking.frames.len(), AtomicUsize::new(0), Vec::new());
        let report = || progress(Progress { stage: "solving", done: done.load(Ordering::Relaxed), frames });
        let read = |frames: Range<usize>| {
            let mut measured = report().and_then(|()| self.read(frames))?;
            guesser.iter().try_for_each(|guesser| guesser.guess(&self.objective, &mut measured)).map(|()| measured)
        };
        let windows = solve_take(&self.model, &self.objective, 0..frames, iterations, &read, &mut |_, frame| {
            solved.push(frame);
            done.store(solved.len(), Ordering::Relaxed);
        })?;
        report().map(|()| (solved, windows))
    }

    /// Comes before the constraints, which depart from the points on purpose.
    pub fn assess(&self, solved: &[SolvedFrame]) -> Result<Assessment> {
        let Subject { rig, anatomy, .. } = self.subject;
        let confidence = Confidence::new(&self.objective.regions, &rig.reading.clusters, self.tracking, solved);
        let cost = |(loss, name): (usize, &String)| (name.clone(), solved.iter().map(|frame| frame.costs[loss]).sum());
        Ok(Assessment {
            flags: confidence.flags(self.tracking, solved),
            coverage: Coverage::new(&self.model, anatomy, &self.tracking.anchors, solved, &|frames| self.read(frames))?,
            losses: self.objective.names.iter().enumerate().take(solved[0].costs.len()).map(cost).collect(),
            confidence,
        })
    }

    /// Applies a take's `[[constraint]]` tables.
    pub fn constrain(self, tables: &[Node], iterations: usize, solved: &mut [SolvedFrame]) -> Result<Vec<Window>> {
        let Self { model, objective, subject, tracking, landmarks, points } = self;
        let (clock, frames) = tracking.whole();
        let constraints = constraints::within(constraints::place(tables, subject, &clock, frames)?, tracking.range());
        constrain(
            &model,
            objective,
            &constraints,
            iterations,
            &|frames| read(tracking, landmarks, points, frames),
            solved,
        )
    }
}

fn read(tracking: &Tracking, landmarks: &Landmarks, points: ReadFrames, frames: Range<usize>) -> Result<Vec<Measured>> {
    let prepare = |(mut measured, frame): (Measured, usize)| {
        measured.observations.extend(landmarks.observe(frame));
        if tracking.frames[frame] == Status::Stalled {
            measured.observations.fill(Observation::default());
        }
        if tracking.imported.is_some() { held_still(&tracking.head, measured) } else { measured }
    };
    let mut measured = points(frames.clone())?;
    for [first, last] in runs(frames.clone().filter(|frame| tracking.frames[*frame].is_bridged())) {
        let is_seen = |frame: &usize| tracking.frames[*frame].cameras() > 0;
        let ends = (0..first).rfind(is_seen).zip((last..tracking.frames.len()).find(is_seen));
        let Some((before, after)) = ends else { continue };
        // The smoothing losses let a jump through, so a gap that began as a hold would stay one.
        let (from, to) = (points(before..before + 1)?.remove(0).start, points(after..after + 1)?.remove(0).start);
        for frame in first..=last {
            let between = from.towards(&to, (frame - before) as f64 / (after - before) as f64);
            measured[frame - frames.start].start.activations = between.activations;
        }
    }
    Ok(measured.into_iter().zip(frames).map(prepare).collect())
}

impl Tracking {
    /// The head's slip in each frame. Imported points' head gets back the motion that was taken out for the losses.
    pub(crate) fn slips(&self, points: ReadFrames, solved: &[SolvedFrame]) -> Result<Vec<[f64; 6]>> {
        let slip = |(frame, SolvedFrame { state, .. }): (usize, &SolvedFrame)| match self.imported {
            Some(_) => Ok(set_moving(&self.head, &points(frame..frame + 1)?[0].start.slip, &state.slip)),
            None => Ok(state.slip),
        };
        solved.iter().enumerate().map(slip).collect()
    }
}
