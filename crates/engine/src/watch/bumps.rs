//! Puts right a camera that turns in the middle of a take.

use mimetic_core::{Camera, FrameState, Observation, Vec3d};
use mimetic_track::{Reference, Tracked, Turn, turned};
use serde::{Deserialize, Serialize};

use crate::Bump;

/// The muscles take up most of a turn towards the other camera. So a frame is looked into if it seems turned by this
/// many millimetres at the face, beyond so many times what is usual.
const SUSPECT_SHIFT: f64 = 0.04;
const TIMES_USUAL: f64 = 3.0;
/// A turn must then move the face by so many millimetres, and by so many standard deviations.
const LEAST_SHIFT: f64 = 0.2;
const LEAST_SIGNIFICANCE: f64 = 4.0;
/// A frame is looked into, too, if it has less than this share of the usual confidence.
const DOUBTFUL: f32 = 0.6;
/// A doubt that lasts is looked into ever more seldom, down to once in so many frames.
const LONGEST_WAIT: usize = 16;
/// The turn is believed if the frame then has this much more confidence, or this share of the residual.
const MORE_CONFIDENT: f32 = 1.25;
const CLOSER: f64 = 0.85;
/// A turn also takes up some of an expression that the rig cannot make. So a closer fit counts only if it is within so
/// many millimetres, or as good as usual.
const FOLLOWED: f64 = 0.45;
/// And if its residual is then within so many times the usual, and so many millimetres. No turn mends a camera that
/// is out of step.
const AS_GOOD: [f64; 2] = [1.5, 0.1];
/// The lasting residual is the mean of about so many frames.
const LASTING: usize = 200;

/// Tracks the present frame against a reference: in one view, or in all.
pub type Attempt<'a> = &'a dyn Fn(&Reference, Option<usize>) -> Tracked;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bumps {
    pub history: Vec<Bump>,
    usual_confidence: f32,
    usual_shift: f64,
    usual_residual: Option<f64>,
    /// Over some seconds, so that an expression that is held does not become usual.
    lasting_residual: Option<f64>,
    frames_accepted: usize,
    frames_in_doubt: usize,
    last_slip: [f64; 6],
}

fn is_plain(turn: &Turn) -> bool {
    turn.shift > LEAST_SHIFT && turn.significance > LEAST_SIGNIFICANCE
}

impl Bumps {
    /// Each camera's turn since the reference frame, or none.
    pub fn turns(&self) -> &[Vec3d] {
        self.history.last().map_or(&[], |bump| &bump.turns)
    }

    /// Whether a frame that was tracked against this reference is to be [examined](Self::examine).
    pub fn is_suspect(&mut self, reference: &Reference, frame: &Tracked) -> bool {
        let views = reference.cameras().len();
        // Of two cameras, either one's turn shows as the other's.
        let turn = reference.likeliest_turn(usize::from(views == 2)..views, &frame.state, &[&frame.observations]);
        let is_in_doubt = turn.is_none_or(|turn| turn.shift > SUSPECT_SHIFT + TIMES_USUAL * self.usual_shift)
            || frame.confidence() < DOUBTFUL * self.usual_confidence;
        self.usual_shift += turn.map_or(0.0, |turn| {
            0.05 * (turn.shift.min(SUSPECT_SHIFT + TIMES_USUAL * self.usual_shift) - self.usual_shift)
        });
        self.frames_in_doubt = if is_in_doubt { self.frames_in_doubt + 1 } else { 0 };
        is_in_doubt && (self.frames_in_doubt.is_power_of_two() || self.frames_in_doubt.is_multiple_of(LONGEST_WAIT))
    }

    /// Takes note of a frame that stands.
    pub fn accept(&mut self, reference: &Reference, frame: &Tracked) {
        if let Some(residual) = (frame.status.cameras() > 1).then(|| reference.residual(frame)).flatten() {
            self.frames_accepted += 1;
            let slowly = 1.0 / self.frames_accepted.min(LASTING) as f64;
            for (mean, rate) in [(&mut self.usual_residual, 0.1), (&mut self.lasting_residual, slowly)] {
                *mean = Some(mean.map_or(residual, |mean| mean + rate * (residual - mean)));
            }
            self.usual_confidence += 0.2 * (frame.confidence() - self.usual_confidence);
            self.last_slip = frame.state.slip;
        }
    }

    /// Whether a camera has turned at this frame, which was `tracked` against the `present` reference. The `original`
    /// has no turns.
    pub fn examine(
        &mut self,
        frame: usize,
        tracked: &Tracked,
        [original, present]: [&Reference; 2],
        attempt: Attempt,
    ) -> bool {
        let views = present.cameras().len();
        // Views that disagree spoil each other's matches, so each is tracked alone.
        let alone: Vec<Tracked> = (0..views).map(|view| attempt(present, Some(view))).collect();
        let seen: Vec<&[Observation]> = alone.iter().map(|view| &view.observations[..]).collect();
        let surest = alone.iter().max_by(|a, b| a.confidence().total_cmp(&b.confidence())).expect("there are views");
        let state = FrameState { slip: self.last_slip, ..surest.state.clone() };
        let Some(turn) = present.likeliest_turn(0..views, &state, &seen).filter(is_plain) else { return false };
        let mut turns = self.turns().to_vec();
        turns.resize(views, Vec3d::zeros());
        turns[turn.view] += turn.rotation;
        let reference = original.turned(&turns);
        let again = attempt(&reference, None);
        let Some(residual) = reference.residual(&again).filter(|_| again.status.cameras() > 1) else { return false };
        let gain = again.confidence() / tracked.confidence();
        let usual = self.usual_residual.zip(self.lasting_residual).map(|(recent, lasting)| recent.min(lasting));
        let is_followed = usual.is_none_or(|usual| residual < usual.max(FOLLOWED));
        let is_closer = is_followed && present.residual(tracked).is_some_and(|was| residual < CLOSER * was);
        let is_mended = (gain > MORE_CONFIDENT || (gain > 0.9 && is_closer))
            && self.usual_residual.is_none_or(|usual| residual < AS_GOOD[0] * usual + AS_GOOD[1]);
        if is_mended {
            let left = reference.likeliest_turn([turn.view].into_iter(), &again.state, &[&again.observations]);
            turns[turn.view] += left.map_or(Vec3d::zeros(), |left| left.rotation);
            self.history.push(Bump { frame, turns });
            self.frames_in_doubt = 0;
        }
        is_mended
    }

    /// Moves a frame's matches to where the `original` cameras would have had them.
    pub fn undo(&self, original: &[Camera], frame: &mut Tracked) {
        for (view, rotation) in self.turns().iter().enumerate() {
            let now = turned(&original[view], *rotation);
            for Observation { position, views, .. } in &mut frame.observations {
                for found in
                    views.iter_mut().filter(|found| found.confidence > 0.0 && usize::from(found.camera) == view)
                {
                    let [was, is] = [&original[view], &now].map(|camera| camera.project(&position.cast()));
                    found.pixel = [0, 1].map(|axis| found.pixel[axis] + (was[axis] - is[axis]) as f32);
                }
            }
        }
    }
}
