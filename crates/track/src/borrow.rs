//! Uses another take's neutral frame as the reference, if it still looks like the face.

use mimetic_core::filter::box_mean;

use crate::redraw::repaint;
use crate::{Reference, Tracker};

/// Another take's reference must match at least this well, against the take's own on its own frame.
const LEAST_LIKENESS: f32 = 0.33;
/// Skin whose brightness is off by this factor has gained or lost a mark. Wrinkles are fainter.
const MARK_CONTRAST: f32 = 1.35;
const MOST_MARKED: f32 = 0.003;

impl Reference<'_> {
    /// Takes on `other`'s appearance, and with it that take's zero. If the face no longer matches
    /// it, nothing changes and the answer is false.
    pub fn borrow_from(&mut self, mut other: Reference) -> bool {
        if other.stage.pairs != self.stage.pairs {
            return false;
        }
        let pictures = self.appearance.pictures.clone();
        let shown: Vec<_> = pictures.iter().map(Option::as_ref).collect();
        let follow = |reference: &Reference| {
            let mut tracker = Tracker::new(reference);
            tracker.track(&shown);
            tracker.track(&shown)
        };
        let own = follow(self);
        std::mem::swap(&mut self.appearance, &mut other.appearance);
        let borrowed = follow(self);

        let (posed, mut skin, mut marked) = (self.stage.pose(&borrowed.state), 0, 0);
        for (view, picture) in shown.iter().enumerate().filter_map(|(view, picture)| Some((view, (*picture)?))) {
            let painted = repaint(&self.stage, view, picture, &posed, &self.appearance.texture(view), 1);
            let ([x, y], drawn) = (painted.origin, &painted.brightness);
            let ratio = drawn
                .zip(&picture.brightness[1].cropped(x..x + drawn.width, y..y + drawn.height), |drawn, seen| {
                    ((drawn + 0.02) / (seen + 0.02)).ln()
                });
            // A change of light is smooth, and edges are never drawn quite in place.
            let (light, inner) = (box_mean::<5>(&ratio), box_mean::<2>(&painted.trust));
            for ((ratio, light), _) in
                ratio.pixels.iter().zip(&light.pixels).zip(&inner.pixels).filter(|(_, trust)| **trust > 0.99)
            {
                skin += 1;
                marked += usize::from((ratio - light).abs() > MARK_CONTRAST.ln());
            }
        }
        let matches =
            borrowed.confidence() > LEAST_LIKENESS * own.confidence() && (marked as f32) < MOST_MARKED * skin as f32;
        if matches {
            self.state = borrowed.state;
        } else {
            self.appearance = other.appearance;
        }
        matches
    }
}
