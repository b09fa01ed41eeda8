use mimetic_core::{FrameState, Observation, Vec3d};

use crate::fit::{Prior, fit};
use crate::matching::Comparison;
use crate::pyramid::SCALES;
use crate::reference::find_head;
use crate::stage::{Posed, both};
use crate::stereo::{match_views, surface};
use crate::triangulate::triangulate;
use crate::{Pyramid, Reference, Settings};

/// Below this mean confidence, the matches are chance.
const LOST_BELOW: f32 = 0.1;
/// Searching dense stereo is slow, so a hidden face is looked for only every so many frames.
const SEARCH_EVERY: usize = 6;

/// The share of its last step that the face is expected to take again.
const MOMENTUM: f64 = 0.6;
const MOST_REDRAWS: usize = 4;
/// Lets muscles that nothing measures relax.
const EFFORT: f64 = 0.0005;

/// How a frame was measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Stereo,
    /// One camera dropped the frame.
    OneCamera,
    /// Both cameras dropped it.
    Dropped,
    /// The face could not be matched.
    Lost,
}

#[derive(Debug, Clone)]
pub struct Tracked {
    pub status: Status,
    /// The tracker's own fit, a good start for the solver.
    pub state: FrameState,
    /// One for each of the skin's anchors.
    pub observations: Vec<Observation>,
}

type Pictures<'a> = [Option<&'a Pyramid>; 2];

/// Follows the face from frame to frame.
pub struct Tracker<'a> {
    reference: &'a Reference<'a>,
    settings: Settings,
    /// The last two states that were measured, the newer last.
    recent: [FrameState; 2],
    frames_lost: usize,
}

/// One round of drawing, matching and fitting.
struct Pass {
    state: FrameState,
    observations: Vec<Observation>,
    /// How far the fit moved the skin from where it was drawn, in pixels of the scale drawn.
    moved: f64,
    posed: Posed,
    /// The anchors that each camera could see.
    visible: [Option<Vec<bool>>; 2],
}

impl Pass {
    fn confidence(&self) -> f32 {
        self.observations.iter().map(Observation::confidence).sum::<f32>()
            / self.observations.len() as f32
    }
}

impl<'a> Tracker<'a> {
    pub fn new(reference: &'a Reference<'a>, settings: Settings) -> Self {
        Self {
            reference,
            settings,
            recent: [reference.state.clone(), reference.state.clone()],
            frames_lost: 0,
        }
    }

    pub fn track(&mut self, pictures: Pictures) -> Tracked {
        if pictures.iter().all(Option::is_none) {
            return self.unmeasured(Status::Dropped);
        }
        let mut pass =
            self.follow(pictures, self.recent[0].towards(&self.recent[1], 1.0 + MOMENTUM));
        if pass.confidence() < LOST_BELOW {
            let Some(found) = self.recover(pictures) else {
                self.frames_lost += 1;
                return self.unmeasured(Status::Lost);
            };
            self.recent[1] = found.state.clone();
            pass = found;
        }
        self.frames_lost = 0;
        self.recent = [self.recent[1].clone(), pass.state.clone()];
        let status =
            if pictures.iter().all(Option::is_some) { Status::Stereo } else { Status::OneCamera };
        let Pass { state, mut observations, posed, visible, .. } = pass;
        if let ([Some(a), Some(b)], [_, Some(visible)], true) =
            (pictures, visible, self.settings.depth)
        {
            let stage = &self.reference.stage;
            let surfaces = surface(stage, &match_views(stage, &posed, [a, b], 0, &visible), 0);
            for ((observation, mut surface), bias) in
                observations.iter_mut().zip(surfaces).zip(&self.reference.surface_bias)
            {
                surface.position -= surface.normal * bias.unwrap_or(0.0);
                observation.surface = surface;
            }
        }
        Tracked { status, state, observations }
    }

    fn unmeasured(&mut self, status: Status) -> Tracked {
        self.recent[0] = self.recent[1].clone();
        let observations = vec![Observation::default(); self.reference.stage.skin.anchors.len()];
        Tracked { status, state: self.recent[1].clone(), observations }
    }

    /// Starts again from dense stereo.
    fn recover(&self, pictures: Pictures) -> Option<Pass> {
        let (stage, [Some(first), Some(second)], 0) =
            (&self.reference.stage, pictures, self.frames_lost % SEARCH_EVERY)
        else {
            return None;
        };
        let located = find_head(stage.skin, &stage.cameras, [&first.picture, &second.picture])?;
        let start =
            FrameState { slip: stage.head().slip(&located.pose), ..self.reference.state.clone() };
        Some(self.follow(pictures, start)).filter(|pass| pass.confidence() >= LOST_BELOW)
    }

    /// Redraws until the skin stops moving: small first, and then at the finest scale.
    fn follow(&self, pictures: Pictures, expected: FrameState) -> Pass {
        let mut pass = self.pass(pictures, &expected, &expected, 1..SCALES);
        for _ in 0..MOST_REDRAWS {
            if pass.moved < 1.0 {
                break;
            }
            pass = self.pass(
                pictures,
                &pass.state,
                &expected,
                1..if pass.moved > 3.0 { SCALES } else { SCALES - 1 },
            );
        }
        pass = self.pass(pictures, &pass.state, &expected, 0..1);
        if pass.moved >= 1.0 {
            pass = self.pass(pictures, &pass.state, &expected, 0..1);
        }
        pass
    }

    fn pass(
        &self,
        pictures: Pictures,
        start: &FrameState,
        expected: &FrameState,
        scales: std::ops::Range<usize>,
    ) -> Pass {
        let stage = &self.reference.stage;
        let posed = stage.pose(start);
        let comparisons = both(|view| {
            Some(Comparison::new(
                stage,
                view,
                pictures[view]?,
                &posed,
                &self.reference.texture(view),
                scales.clone(),
            ))
        });
        let (mut state, mut observations) = (start.clone(), Vec::new());
        for scale in scales.clone().rev() {
            let model = if scale >= 2 { &stage.coarse } else { &stage.fine };
            let (guesses, pixel) = (model.positions(&state), stage.pixel_mm(scale));
            let sightings = both(|view| {
                comparisons[view].as_ref().map(|comparison| comparison.sightings(scale, &guesses))
            });
            let observe = |(anchor, guess): (usize, &Vec3d)| {
                triangulate(
                    &stage.cameras,
                    sightings.each_ref().map(|view| view.as_ref()?[anchor]),
                    guess,
                    0.6 * pixel,
                )
            };
            observations = guesses.iter().enumerate().map(observe).collect();
            let prior = if scale == 0 {
                Prior { expected: expected.clone(), stiffness: 0.002, effort: EFFORT }
            } else {
                Prior { expected: state.clone(), stiffness: 0.01 * pixel * pixel, effort: EFFORT }
            };
            state = fit(model, &observations, state, prior, 1.2 * pixel, 1);
        }
        let shifts = stage
            .coarse
            .positions(&state)
            .into_iter()
            .zip(&posed.points)
            .map(|(after, before)| (after - before).norm());
        let moved = shifts.fold(0.0, f64::max) / stage.pixel_mm(scales.start);
        Pass {
            state,
            observations,
            moved,
            visible: comparisons.map(|comparison| Some(comparison?.visible)),
            posed,
        }
    }
}
