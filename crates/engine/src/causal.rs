//! The same tracking and losses for frames as they arrive, with nothing known of those to come.

use std::collections::VecDeque;

use mimetic_core::{Camera, FrameState, HeadFrame, Picture, Rate, Result};
use mimetic_detect::Face;
use mimetic_solve::{LossSpec, Measured, Model, Objective, Subject, solve_frame};
use mimetic_track::{Audition, GuidedTracker, Marks, Pyramid, Reference, Seated, Settings, Skin, Tracker};

use crate::filmed::is_a_helmets;
use crate::{Guidance, Misfit};

/// The tracker's own fit is already near.
const ITERATIONS: usize = 1;
/// The footage's noise is judged from so many frames, one in every so many.
const JUDGED: usize = 15;
const JUDGED_EVERY: usize = 10;

/// What frames are tracked against.
pub struct Footing<'a> {
    skin: &'a Skin<'a>,
    settings: Settings,
    reference: Reference<'a>,
    /// If the landmark network is to guide.
    marks: Option<Marks>,
    pub misfit: Misfit,
}

impl<'a> Footing<'a> {
    /// For patches alone, if these are a helmet's pictures of clear skin.
    pub fn by_patches(
        (skin, settings): (&'a Skin<'a>, Settings),
        cameras: &[Camera],
        pictures: &[Option<Picture>],
        is_neutral: bool,
    ) -> Option<Self> {
        let (two, pair) = (cameras.first_chunk()?, [pictures[0].clone()?, pictures.get(1)?.clone()?]);
        let mut reference = if is_neutral {
            Reference::at_rest(skin, two, &pair, &settings)?
        } else {
            let mut audition = Audition::new(skin, two, settings);
            audition.consider(0, pair);
            audition.finish()?.1
        };
        if cameras.len() > 2 {
            reference = reference.widened(cameras, pictures, is_neutral);
        }
        let misfit = Misfit { millimetres: reference.misfit(), expression_is_estimated: !is_neutral, noise: 0.0 };
        is_a_helmets(&reference).then_some(Self { skin, settings, reference, marks: None, misfit })
    }

    /// `pictures` are those of the best glimpse.
    pub fn guided(
        (skin, settings): (&'a Skin<'a>, Settings),
        mut seated: Seated,
        pictures: &[Option<Picture>],
    ) -> Self {
        let reference = Reference::guided(skin, &mut seated, pictures, &settings);
        Self { misfit: Misfit::by_marks(skin, &reference), skin, settings, reference, marks: Some(seated.marks) }
    }

    pub fn is_guided(&self) -> bool {
        self.marks.is_some()
    }

    pub fn head(&self) -> HeadFrame {
        self.reference.head()
    }

    pub fn cameras(&self) -> &[Camera] {
        self.reference.cameras()
    }

    pub fn pyramid(&self, picture: Picture) -> Pyramid {
        Pyramid::new(picture, self.reference.level())
    }

    /// The head's slip, wherever it is. This takes the time of many frames.
    pub fn search(&self, pictures: &[Option<Picture>]) -> Option<[f64; 6]> {
        self.reference.search(&Vec::from_iter(pictures.iter().map(Option::as_ref)))
    }
}

/// One camera's frame. Only guided tracking needs its face.
#[derive(Default)]
pub struct Sight {
    pub pyramid: Option<Pyramid>,
    pub face: Option<Face>,
}

enum Follower<'a> {
    Patches(Tracker<'a>),
    Guided(Box<GuidedTracker<'a>>),
}

/// Solves each frame from its own pictures and those before. The losses over time have no part in that.
pub struct Causal<'a> {
    footing: &'a Footing<'a>,
    follower: Follower<'a>,
    model: Model<'a>,
    objective: Objective,
    guidance: Option<Guidance>,
    last: Vec<Sight>,
    judged: VecDeque<Measured>,
    solved: usize,
}

impl<'a> Causal<'a> {
    pub fn new(footing: &'a Footing<'a>, losses: &[LossSpec], rate: Rate) -> Result<Self> {
        let Footing { skin, reference, marks, .. } = footing;
        let (anchors, guidance) = Guidance::with_anchors(skin, reference, marks.as_ref());
        let subject = Subject { frame_rate: rate.fps(), ..Subject::new(skin.rig, skin.anatomy, &anchors) };
        let mut objective = Objective::new(losses, guidance.as_ref().map_or(subject, |own| own.of(subject)))?;
        reference.tongue().into_iter().for_each(|muscle| objective.hold(muscle));
        let follower = match marks {
            Some(marks) => Follower::Guided(Box::new(GuidedTracker::new(reference, marks, true))),
            None => Follower::Patches(Tracker::near(reference)),
        };
        let (model, last) = (Model::new(skin.rig, &anchors, reference.head(), reference.cameras()), Vec::new());
        Ok(Self { footing, follower, model, objective, guidance, last, judged: VecDeque::new(), solved: 0 })
    }

    /// How many times less exactly than in a studio the rig follows the points.
    pub fn coarseness(&self) -> f64 {
        self.guidance.as_ref().map_or(1.0, |guidance| guidance.coarseness)
    }

    /// Looks for a lost face where a search has found it.
    pub fn look_at(&mut self, slip: [f64; 6]) {
        if let Follower::Patches(tracker) = &mut self.follower {
            tracker.look_at(slip);
        }
    }

    /// None if the face is not seen.
    pub fn solve(&mut self, sights: Vec<Sight>) -> Option<FrameState> {
        let (reference, mut last) = (&self.footing.reference, std::mem::take(&mut self.last));
        last.resize_with(sights.len(), Sight::default);
        let [now, before] =
            [&sights, &last].map(|sights| Vec::from_iter(sights.iter().map(|own| own.pyramid.as_ref())));
        let faces = Vec::from_iter(sights.iter().map(|own| own.face.clone()));
        let mut frame = match &mut self.follower {
            Follower::Patches(tracker) => tracker.track(&now),
            Follower::Guided(tracker) => tracker.track(&now, &faces, &before),
        };
        if frame.status.cameras() == 0 {
            return None;
        }
        // One frame's teeth may be misread, and with no other frame to outvote them they would shut an open jaw.
        frame.complete(
            reference,
            &now,
            self.footing.settings.depth,
            self.guidance.as_ref().map(|_| std::iter::empty()),
        );
        let measured = Measured { start: frame.state, observations: frame.observations };
        self.judge_noise(&measured);
        (self.last, self.solved) = (sights, self.solved + 1);
        Some(solve_frame(&self.model, &self.objective, &measured, ITERATIONS))
    }

    fn judge_noise(&mut self, measured: &Measured) {
        let Some(guidance) = self.guidance.as_mut().filter(|_| self.solved.is_multiple_of(JUDGED_EVERY)) else {
            return;
        };
        self.judged.truncate(JUDGED - 1);
        self.judged.push_front(measured.clone());
        let before = guidance.coarseness;
        guidance.judge_noise(&self.model, self.judged.iter());
        self.objective.coarsen(guidance.coarseness / before);
    }
}
