//! What a take's points are, and what they were measured against.

use std::ops::Range;

use mimetic_core::{Anchor, Camera, Clock, HeadFrame, Result, Vec3, Vec3d, median};
use mimetic_rig::Rig;
use mimetic_solve::losses::Rest;
use mimetic_solve::{Kernel, Measured, Model, Objective, Subject, mean_miss, misses};
use mimetic_track::{Marks, Reference, Skin, Status};
use serde::{Deserialize, Serialize};

use crate::{Misfit, ReadFrames};

/// The default losses suit points that are at least so many.
const AMPLE_POINTS: f64 = 400.0;
/// And tracked skin that the rig follows to about this many millimetres.
const USUAL_RESIDUAL: f64 = 0.2;
const COARSEST: f64 = 4.0;
/// A fit error above this many millimetres means that the rig is not following such points.
const POOR_FIT: f64 = 0.6;
/// A take is judged by so many of its frames.
const SAMPLED: usize = 120;
/// No helmet holds a camera further from the face than this many millimetres.
pub(crate) const LONGEST_BOOM: f64 = 400.0;
/// Nor does one slip, for a tenth of a take, by more than these degrees or millimetres.
const MOST_SLIP: [f64; 2] = [3.0, 10.0];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Tracking {
    pub fingerprint: String,
    /// Of the part that was tracked.
    pub clock: Clock,
    /// The whole take's length.
    pub take_frames: usize,
    pub misfit: Misfit,
    /// Where frame 0 is in each recording.
    pub starts: Vec<usize>,
    /// None for points that were `imported`.
    pub cameras: Vec<Camera>,
    /// How they turned during the take.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bumps: Vec<Bump>,
    /// The cameras'. Format version 1 has none.
    #[serde(default)]
    pub names: Vec<String>,
    /// Whether each camera's pictures were flipped back. The cameras are of the world as it is. Format version 1
    /// has none.
    #[serde(default)]
    pub mirrored: Vec<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported: Option<Provenance>,
    /// If the landmark network guided the tracker.
    pub guidance: Option<Guidance>,
    /// The muscle of the tongue, if the tracker looked for that. Each frame's first guess then has its activation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tongue: Option<usize>,
    pub head: HeadFrame,
    /// Whether the head moved before fixed cameras. If not, its motion is a helmet's slip, as in format version 1.
    #[serde(default)]
    pub is_head_free: bool,
    /// The frame that the others were matched against, in words.
    pub reference: String,
    pub warnings: Vec<String>,
    /// One for each frame.
    pub frames: Vec<Status>,
    pub anchors: Vec<Anchor>,
}

/// From this frame of the take until the next bump, each camera is turned by a rotation vector in its own axes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bump {
    pub frame: usize,
    pub turns: Vec<Vec3d>,
}

/// The network's marks then follow the skin's anchors.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Guidance {
    /// Pairs of anchors on opposite edges of the lips and of the lids.
    pub openings: Vec<[usize; 2]>,
    /// The anchor on the lower incisors, if the rig has teeth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub teeth: Option<usize>,
    /// How many times less exactly than a scanned rig's skin in a studio this rig follows the points.
    pub coarseness: f64,
}

/// What a result keeps of how its points were imported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Provenance {
    /// How many times less exactly than tracked skin the rig can follow them.
    pub coarseness: f64,
    /// The actor's size over the rig's.
    pub scale: f64,
    /// For each anchor, its marker's name and offset. Meshes and clouds have none.
    pub markers: Vec<(String, Vec3)>,
    pub ignored: Vec<String>,
    /// The muscles that are kept at rest.
    pub idle: Vec<usize>,
    /// The markers' RMS motion from the first frame after rigid alignment, at the rig's size.
    pub motion: f64,
}

impl Guidance {
    /// All that a tracker follows: the skin's anchors, and then any marks and the teeth.
    pub(crate) fn with_anchors(
        skin: &Skin,
        reference: &Reference,
        marks: Option<&Marks>,
    ) -> (Vec<Anchor>, Option<Self>) {
        let Some(marks) = marks else { return (skin.anchors.clone(), None) };
        let anchors = [skin.anchors.clone(), marks.anchors(), Vec::from_iter(reference.teeth())].concat();
        let openings = marks.openings.iter().map(|pair| pair.map(|mark| skin.anchors.len() + mark)).collect();
        let teeth = reference.teeth().map(|_| anchors.len() - 1);
        (anchors, Some(Self { openings, teeth, coarseness: 1.0 }))
    }

    pub(crate) fn of<'a>(&'a self, subject: Subject<'a>) -> Subject<'a> {
        Subject { has_marks: true, openings: &self.openings, teeth: self.teeth, ..subject }
    }

    /// From some frames as they were tracked.
    pub fn judge_noise<'a>(&mut self, model: &Model, frames: impl Iterator<Item = &'a Measured>) {
        // The default losses suit a frame that patches tracked alone.
        let residual =
            |frame: &Measured| match self.openings.iter().any(|[mark, _]| frame.observations[*mark].confidence() > 0.0)
            {
                true => mean_miss(misses(model, &frame.start, &frame.observations).into_iter()),
                false => Some(USUAL_RESIDUAL),
            };
        self.coarseness = (median(frames.filter_map(residual)).unwrap_or(0.0) / USUAL_RESIDUAL).clamp(1.0, COARSEST);
    }
}

impl Tracking {
    /// Of a take of so many frames, with nothing else known yet.
    pub fn new((clock, frames): (Clock, usize), head: HeadFrame, anchors: Vec<Anchor>) -> Self {
        Self {
            fingerprint: String::new(),
            clock,
            take_frames: frames,
            misfit: Misfit::default(),
            starts: Vec::new(),
            cameras: Vec::new(),
            bumps: Vec::new(),
            names: Vec::new(),
            mirrored: Vec::new(),
            imported: None,
            guidance: None,
            tongue: None,
            head,
            is_head_free: false,
            reference: String::new(),
            warnings: Vec::new(),
            frames: Vec::new(),
            anchors,
        }
    }

    /// The take's frames that were tracked.
    pub fn range(&self) -> Range<usize> {
        self.clock.first..self.clock.first + self.frames.len()
    }

    pub fn whole(&self) -> (Clock, usize) {
        (self.clock.whole(), self.take_frames)
    }

    pub fn openings(&self) -> &[[usize; 2]] {
        self.guidance.as_ref().map_or(&[], |guidance| &guidance.openings)
    }

    pub fn teeth(&self) -> Option<usize> {
        self.guidance.as_ref()?.teeth
    }

    /// How many times less exactly than usual the rig follows these points.
    pub fn coarseness(&self) -> f64 {
        let guided = self.guidance.as_ref().map(|guidance| guidance.coarseness);
        self.imported.as_ref().map(|imported| imported.coarseness).or(guided).unwrap_or(1.0)
    }

    /// The fit error above which a frame is flagged, in millimetres.
    pub fn poor_fit(&self) -> f64 {
        POOR_FIT * self.coarseness() + f64::from(self.misfit.noise)
    }

    /// Suits the losses to the points' noise.
    pub fn adapt(&self, mut objective: Objective) -> Objective {
        self.guidance.iter().for_each(|guidance| objective.coarsen(guidance.coarseness));
        objective.bridged = self.frames.iter().map(|status| status.is_bridged()).collect();
        self.tongue.iter().for_each(|&muscle| objective.hold(muscle));
        let Some(Provenance { coarseness, idle, .. }) = &self.imported else { return objective };
        objective.forgive(*coarseness, (coarseness.powi(2) * AMPLE_POINTS / self.anchors.len() as f64).max(1.0));
        objective.with(Rest { muscles: idle.clone() }, 1e3, (Kernel::None, 1.0), 1)
    }

    /// Tells from the frames, once they are tracked, whether the head is free and how noisy the footage is.
    pub fn judge_footage(&mut self, rig: &Rig, read: ReadFrames) -> Result<()> {
        let seen: Vec<usize> = (0..self.frames.len()).filter(|&frame| self.frames[frame].cameras() > 0).collect();
        if self.imported.is_some() || seen.is_empty() {
            return Ok(());
        }
        let sampled = seen.iter().step_by(seen.len().div_ceil(SAMPLED));
        let frames: Vec<Measured> = sampled.map(|&at| Ok(read(at..at + 1)?.remove(0))).collect::<Result<_>>()?;
        let has_moved = |kind: usize, unit: f64| {
            let slips = || frames.iter().map(|frame| Vec3d::from_column_slice(&frame.start.slip[3 * kind..][..3]));
            let usual = Vec3d::from_fn(|axis, _| median(slips().map(|slip| slip[axis])).unwrap_or(0.0));
            10 * slips().filter(|slip| (slip - usual).norm() * unit > MOST_SLIP[kind]).count() > frames.len()
        };
        self.is_head_free =
            reach(&self.cameras, &self.head) > LONGEST_BOOM || has_moved(0, 1f64.to_degrees()) || has_moved(1, 1.0);
        if let Some(guidance) = &mut self.guidance {
            guidance.judge_noise(&Model::new(rig, &self.anchors, self.head, &self.cameras), frames.iter());
        }
        Ok(())
    }
}

/// How far the nearest camera is from the face, in millimetres.
pub(crate) fn reach(cameras: &[Camera], head: &HeadFrame) -> f64 {
    let face = head.base.transform_point(&head.pivot.into()).coords;
    cameras.iter().map(|camera| (camera.position() - face).norm()).fold(f64::MAX, f64::min)
}
