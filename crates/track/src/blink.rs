//! Measures each blink from the outline of the eye, by drawing the lid at several heights and keeping the likest.
//!
//! Patches cannot do it: most of a closing lid was folded away in the reference, and the rest shows little but shading,
//! which stays behind as the skin moves.

use mimetic_core::filter::box_mean;
use mimetic_core::{FrameState, Image, Observation, Vec3, ease};
use mimetic_render::project;

use crate::options::BlinkOptions;
use crate::redraw::{corner, shaded};
use crate::skin::Eyelid;
use crate::views::each;
use crate::{Pictures, Pyramid, Reference, Skin};

/// One camera's picture of an eye.
struct Window<'a> {
    view: usize,
    origin: Vec3,
    seen: Image,
    blurred: Image,
    corners: Vec<[f32; 4]>,
    source: &'a Image,
}

impl Eyelid {
    fn window<'a>(
        &self,
        reference: &'a Reference,
        state: &FrameState,
        view: usize,
        picture: &Pyramid,
    ) -> Option<Window<'a>> {
        let (stage, whole, texture) = (&reference.stage, &picture.brightness[0], reference.appearance.texture(view));
        let (pupil, options) = (self.eyeball.pupil.blend(&stage.skin.rig.mesh.vertices), stage.options());
        let centre = project(&[pupil], &stage.head().pose(&state.slip), &stage.cameras[view], stage.level)[0];
        let half = options.blink.window * self.eyeball.radius / stage.pixel_mm(0) as f32;
        if !(whole.contains(centre.x - half, centre.y - half) && whole.contains(centre.x + half, centre.y + half)) {
            return None;
        }
        let [across, down] = [centre.x, centre.y].map(|at| (at - half) as usize..(at + half) as usize);
        let corner = |&at: &usize| corner(&texture.paint[at], stage.skin.loose[at], 0, options.drawing.unseen_trust);
        let (origin, seen) = (Vec3::new(across.start as f32, down.start as f32, 0.0), whole.cropped(across, down));
        Some(Window {
            view,
            origin,
            blurred: box_mean::<1>(&seen),
            seen,
            corners: self.vertices.iter().map(corner).collect(),
            source: &texture.picture.brightness[0],
        })
    }

    /// How unlike the pictures the eye is drawn in this state, whatever the strength of the light.
    fn unlikeness(&self, reference: &Reference, windows: &[Window], state: &FrameState) -> f64 {
        let stage = &reference.stage;
        let (places, pose) =
            (self.basis.positions(&stage.skin.rig.mix(&state.activations)), stage.head().pose(&state.slip));
        let of_view = |window: &Window| {
            let mut screen = project(&places, &pose, &stage.cameras[window.view], stage.level);
            screen.iter_mut().for_each(|point| *point -= window.origin);
            let mesh = (&screen[..], &window.corners[..], &self.triangles[..]);
            let (drawn, trust, _) =
                shaded(mesh, window.source, stage.options().drawing.unseen_trust, window.seen.clone());
            let pixels = box_mean::<1>(&drawn).pixels.into_iter().zip(&window.blurred.pixels).zip(trust.pixels);
            let [shared, drawn, seen] =
                pixels.filter(|(_, trust)| *trust != 0.0).fold([1e-9; 3], |sums, ((drawn, seen), _)| {
                    let (drawn, seen) = (f64::from(drawn), f64::from(*seen));
                    [sums[0] + drawn * seen, sums[1] + drawn * drawn, sums[2] + seen * seen]
                });
            1.0 - shared * shared / (drawn * seen)
        };
        windows.iter().map(of_view).sum()
    }

    /// How far down the lid is with the anchors at these `places`, in blinks. Any muscle may have put it there.
    fn lowering(&self, skin: &Skin, places: &[Vec3]) -> f32 {
        let along = |(at, travel): &(usize, Vec3)| {
            travel.dot(&(places[*at] - skin.anchors[*at].blend(&skin.rig.mesh.vertices)))
        };
        self.edge.iter().map(along).sum::<f32>()
            / self.edge.iter().map(|(_, travel)| travel.norm_squared()).sum::<f32>()
    }

    /// The blink's activation, unless something hides the eye.
    fn measure(
        &self,
        reference: &Reference,
        pictures: Pictures,
        state: &FrameState,
        seen: &[Observation],
    ) -> Option<f64> {
        let options = &reference.stage.options().blink;
        let confidence: f32 = self.around.iter().map(|&at| seen[at].confidence()).sum();
        let windows =
            pictures.iter().enumerate().filter_map(|(view, own)| self.window(reference, state, view, (*own)?));
        let (windows, mut tried) = (windows.collect::<Vec<_>>(), state.clone());
        let is_clear = !windows.is_empty() && confidence > options.least_confidence * self.around.len() as f32;
        is_clear.then(|| {
            descend(state.activations[self.muscle], options, |blink| {
                tried.activations[self.muscle] = blink;
                self.unlikeness(reference, &windows, &tried)
            })
        })
    }
}

/// Walks downhill from `start`, in ever smaller steps, to the least cost between 0 and 1.
fn descend(start: f64, options: &BlinkOptions, mut cost: impl FnMut(f64) -> f64) -> f64 {
    let (mut best, mut least) = (start, cost(start));
    for &step in options.steps {
        let mut beside = [None; 2];
        for (side, way) in [(1, step), (0, -step)] {
            while beside[side].is_none() && best != (best + way).clamp(0.0, 1.0) {
                let next = (best + way).clamp(0.0, 1.0);
                match cost(next) {
                    // Past shut, a lid looks much the same wherever it is.
                    own if own < least * (1.0 - options.least_gain) => {
                        (beside[1 - side], best, least) = (Some(least), next, own)
                    }
                    own => beside[side] = Some(own),
                }
            }
        }
        if let [Some(below), Some(above)] = beside
            && options.steps.last() == Some(&step)
            && below + above > 2.0 * least
        {
            best += step * ((below - above) / (2.0 * (below + above - 2.0 * least))).clamp(-0.5, 0.5);
        }
    }
    best.clamp(0.0, 1.0)
}

impl Reference<'_> {
    /// Sets each blink in `state`, and puts the anchors on the lids' edges where that has them. Gives whether it moved
    /// any. A state that `is_by_marks` is believed where it has an eye shut, since dark lashes can pass for an iris.
    pub(crate) fn measure_blinks(
        &self,
        pictures: Pictures,
        state: &mut FrameState,
        seen: &mut [Observation],
        is_by_marks: bool,
    ) -> bool {
        let (stage, skin) = (&self.stage, self.stage.skin);
        let found = each(skin.eyelids.len(), |at| {
            let (eyelid, [ajar, shut]) = (&skin.eyelids[at], skin.options.blink.shut_by_marks);
            let (drawn, fitted) = (eyelid.measure(self, pictures, state, seen)?, state.activations[eyelid.muscle]);
            Some(
                drawn + f64::from(f32::from(is_by_marks) * ease(ajar, shut, fitted as f32)) * (fitted - drawn).max(0.0),
            )
        });
        let places = |state: &FrameState| stage.fine.basis.positions(&skin.rig.mix(&state.activations));
        let ([hardly, plainly], pose) = (skin.options.blink.lowerings, stage.head().pose(&state.slip).cast::<f32>());
        let mut drawn = state.clone();
        let measured = || skin.eyelids.iter().zip(&found).filter_map(|(eyelid, blink)| Some((eyelid, (*blink)?)));
        measured().for_each(|(eyelid, blink)| drawn.activations[eyelid.muscle] = blink);
        let (before, after, mut has_moved) = (places(state), places(&drawn), false);
        for (eyelid, blink) in measured() {
            let share = ease(hardly, plainly, eyelid.lowering(skin, &before).max(eyelid.lowering(skin, &after)));
            state.activations[eyelid.muscle] += f64::from(share) * (blink - state.activations[eyelid.muscle]);
            for &(at, _) in eyelid.edge.iter().filter(|_| share > 0.0) {
                let place = pose.transform_point(&before[at].lerp(&after[at], share).into()).coords;
                let Observation { position, certainty, .. } = Observation::point(place, 1.0);
                seen[at] = Observation { position, certainty, ..seen[at] };
            }
            has_moved |= share > 0.0;
        }
        has_moved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_descent_finds_a_valley_or_a_bound_and_stops_on_a_plain() {
        let from = |start: f64, cost: fn(f64) -> f64| descend(start, &BlinkOptions::DEFAULT, cost);
        for start in [0.0, 0.4, 1.0] {
            assert!((from(start, |at| (at - 0.637).powi(2)) - 0.637).abs() < 1e-3);
            assert_eq!([from(start, |at| 1.0 + at), from(start, |at| 2.0 - at)], [0.0, 1.0]);
            assert_eq!(from(start, |_| 1.0), start);
        }
    }
}
