use mimetic_core::{FrameState, Observation};

use crate::fit::{Prior, fit};
use crate::matching::Comparison;
use crate::options::TrackerOptions;
use crate::pyramid::SCALES;
use crate::stage::Posed;
use crate::tracked::{Pictures, mean_confidence};
use crate::triangulate::triangulate_all;
use crate::views::each;
use crate::{Options, Reference, Status, Tracked, slack};

/// Follows the face from frame to frame.
pub struct Tracker<'a> {
    reference: &'a Reference<'a>,
    /// Put back into a new tracker, this makes it carry on exactly as the old one would have.
    pub memory: Memory,
    /// Whether it looks all over the pictures for a lost face, which takes the time of many frames.
    searches: bool,
}

/// All that one frame tells the next.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Memory {
    /// The last two states that were measured, the newer last.
    recent: [FrameState; 2],
    /// The mean confidence of the last few frames that were measured.
    usual_confidence: f32,
    frames_in_doubt: usize,
    lost: bool,
}

/// One round of drawing, matching and fitting.
struct Pass {
    state: FrameState,
    observations: Vec<Observation>,
    /// How far the fit moved the skin from where it was drawn, in pixels of the finest scale.
    moved: f64,
    posed: Posed,
    /// The anchors that each camera could see.
    visible: Vec<Option<Vec<bool>>>,
    /// How many each matched.
    counts: Vec<usize>,
}

impl Pass {
    fn confidence(&self) -> f32 {
        mean_confidence(&self.observations)
    }

    fn into_tracked(self, options: &Options) -> Tracked {
        let Self { state, observations, posed, visible, counts, .. } = self;
        let status = Status::of(&counts, &options.triangulate);
        Tracked { status, state, observations, drawn: (status.cameras() > 1).then_some((posed, visible)) }
    }
}

impl<'a> Tracker<'a> {
    pub fn new(reference: &'a Reference<'a>) -> Self {
        let recent = [reference.state.clone(), reference.state.clone()];
        let usual_confidence = reference.stage.options().tracker.first_confidence;
        Self { reference, memory: Memory { recent, usual_confidence, frames_in_doubt: 0, lost: false }, searches: true }
    }

    /// For a first frame that may be far from the reference's expression and pose.
    pub fn midway(reference: &'a Reference<'a>) -> Self {
        Self { reference, memory: Memory { lost: true, ..Self::new(reference).memory }, searches: true }
    }

    /// One that leaves any [search](Reference::search) to its caller.
    pub fn near(reference: &'a Reference<'a>) -> Self {
        Self { searches: false, ..Self::midway(reference) }
    }

    /// Where to look for the face, if it is still lost.
    pub fn look_at(&mut self, slip: [f64; 6]) {
        if self.memory.lost {
            self.memory.recent.fill(FrameState { slip, ..self.reference.state.clone() });
        }
    }

    pub fn track(&mut self, pictures: Pictures) -> Tracked {
        if pictures.iter().all(Option::is_none) {
            return self.unmeasured(Status::Dropped);
        }
        let options = self.reference.stage.options();
        let TrackerOptions { momentum, lost_below, doubtful_below, adaptation, search_every, .. } = options.tracker;
        let mut pass = self.follow(pictures, self.memory.recent[0].towards(&self.memory.recent[1], 1.0 + momentum));
        if pass.confidence() < (doubtful_below * self.memory.usual_confidence).max(lost_below) {
            let reappeared = self.memory.lost && pass.confidence() >= lost_below;
            let found = (reappeared || self.memory.frames_in_doubt.is_multiple_of(search_every))
                .then(|| self.recover(pictures))
                .flatten();
            self.memory.frames_in_doubt += 1;
            if let Some(found) = found.filter(|found| found.confidence() > pass.confidence()) {
                self.memory.recent[1] = found.state.clone();
                pass = found;
            }
        } else {
            self.memory.frames_in_doubt = 0;
        }
        if self.memory.lost && pass.confidence() >= lost_below {
            // The expression was unknown, so the first match serves only as the guess for a second.
            pass = self.follow(pictures, pass.state);
        }
        if std::mem::replace(&mut self.memory.lost, pass.confidence() < lost_below) && !self.memory.lost {
            // A jump across a gap is no guide to the next step.
            self.memory.recent[1] = pass.state.clone();
        }
        if self.memory.lost {
            return self.unmeasured(Status::Lost);
        }
        self.memory.usual_confidence += adaptation * (pass.confidence() - self.memory.usual_confidence);
        self.memory.recent = [self.memory.recent[1].clone(), pass.state.clone()];
        pass.into_tracked(options)
    }

    /// One frame by itself, from about where the face is `expected`.
    pub(crate) fn refine(&self, pictures: Pictures, expected: FrameState) -> Tracked {
        self.follow(pictures, expected).into_tracked(self.reference.stage.options())
    }

    fn unmeasured(&mut self, status: Status) -> Tracked {
        self.memory.recent[0] = self.memory.recent[1].clone();
        let observations = vec![Observation::default(); self.reference.stage.skin.anchors.len()];
        Tracked { status, state: self.memory.recent[1].clone(), observations, drawn: None }
    }

    /// Starts again from dense stereo.
    fn recover(&self, pictures: Pictures) -> Option<Pass> {
        let whole: Vec<_> = pictures.iter().map(|pyramid| Some(&(*pyramid)?.picture)).collect();
        let slip = self.searches.then(|| self.reference.search(&whole))??;
        Some(self.follow(pictures, FrameState { slip, ..self.reference.state.clone() }))
    }

    /// Redraws until the skin is found about where it was drawn.
    fn follow(&self, pictures: Pictures, expected: FrameState) -> Pass {
        let TrackerOptions { most_redraws, settled_px, near_px, near_scales, .. } =
            self.reference.stage.options().tracker;
        let mut pass = self.pass(pictures, &expected, &expected, SCALES);
        for _ in 0..most_redraws {
            if pass.moved < settled_px {
                break;
            }
            pass = self.pass(pictures, &pass.state, &expected, if pass.moved > near_px { SCALES } else { near_scales });
        }
        self.reference.measure_blinks(pictures, &mut pass.state, &mut pass.observations, false);
        pass
    }

    fn pass(&self, pictures: Pictures, start: &FrameState, expected: &FrameState, scales: usize) -> Pass {
        let stage = &self.reference.stage;
        let (options, own) = (stage.options(), &stage.options().tracker);
        let posed = stage.pose(start);
        let comparisons = each(pictures.len(), |view| {
            Some(Comparison::new(
                stage,
                view,
                pictures[view]?,
                &posed,
                &self.reference.appearance.texture(view),
                0..scales,
            ))
        });
        let (mut state, mut observations, mut counts) = (start.clone(), Vec::new(), vec![0; pictures.len()]);
        for scale in (0..scales).rev() {
            let model = if scale >= 1 { &stage.coarse } else { &stage.fine };
            let (mut guesses, pixel) = (model.positions(&state), stage.pixel_mm(scale));
            if !observations.is_empty() {
                slack::follow(&stage.skin.coarse_neighbours, &observations, &mut guesses, pixel, &options.slack);
            }
            let sightings = each(pictures.len(), |view| {
                comparisons[view].as_ref().map(|comparison| comparison.sightings(scale, &guesses))
            });
            counts.fill(0);
            let tolerance = own.point_tolerance_px * pixel;
            let seen = |anchor: usize| sightings.iter().map(move |view| view.as_ref()?[anchor]);
            observations =
                triangulate_all(&stage.cameras, seen, &guesses, tolerance, &options.triangulate, &mut counts);
            let prior = if scale == 0 {
                Prior::new(expected.clone(), own.stiffness_mm2, own.effort_mm2, options)
            } else {
                Prior::new(state.clone(), own.coarse_stiffness_px2 * pixel * pixel, own.effort_mm2, options)
            };
            state = fit(model, &observations, state, prior, own.fit_tolerance_px * pixel, 1);
        }
        let shifts = stage
            .coarse
            .positions(&state)
            .into_iter()
            .zip(&posed.points)
            .map(|(after, before)| (after - before).norm());
        let moved = shifts.fold(0.0, f64::max) / stage.pixel_mm(0);
        let visible = comparisons.into_iter().map(|comparison| Some(comparison?.visible)).collect();
        Pass { state, observations, moved, visible, counts, posed }
    }
}
