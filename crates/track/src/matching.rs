//! Matches every anchor of one view.

use std::ops::Range;

use mimetic_core::{Vec3d, to_level, with_wide};
use nalgebra::Vector2;

use crate::redraw::{Drawing, repaint};
use crate::stage::{Posed, Stage};
use crate::texture::Texture;
use crate::triangulate::Sighting;
use crate::{Pyramid, patch};

/// A picture with a texture redrawn over it.
pub(crate) struct Comparison<'a> {
    stage: &'a Stage<'a>,
    view: usize,
    picture: &'a Pyramid,
    finest: usize,
    drawings: Vec<Drawing>,
    /// Where each anchor was drawn, in full-size pixels.
    drawn_at: Vec<Vector2<f64>>,
    pub visible: Vec<bool>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        stage: &'a Stage<'a>,
        view: usize,
        picture: &'a Pyramid,
        posed: &Posed,
        texture: &Texture,
        scales: Range<usize>,
    ) -> Self {
        let mut painting = repaint(stage, view, picture, posed, texture, scales.start);
        let visible = std::mem::take(&mut painting.visible);
        let drawings = painting.into_drawings(scales.len());
        let drawn_at = posed.points.iter().map(|point| stage.cameras[view].project(point).into()).collect();
        Self { stage, view, picture, finest: scales.start, drawings, drawn_at, visible }
    }

    /// Looks for the first anchors, each from where `guesses` puts it in capture space.
    pub fn sightings(&self, scale: usize, guesses: &[Vec3d]) -> Vec<Option<Sighting>> {
        let camera = &self.stage.cameras[self.view];
        self.sightings_from(scale, guesses.len(), |anchor| Some(camera.project(&guesses[anchor]).into()))
    }

    /// Looks for the first `count` anchors, each from a full-size pixel, unless `guess` gives it none.
    pub fn sightings_from(
        &self,
        scale: usize,
        count: usize,
        guess: impl Fn(usize) -> Option<Vector2<f64>>,
    ) -> Vec<Option<Sighting>> {
        let (skin, level) = (self.stage.skin, self.stage.level + scale);
        let (drawing, picture) = (&self.drawings[scale - self.finest], &self.picture.detail[scale]);
        let size = f64::from(1 << level);
        let mut sightings = vec![None; count];
        // Going down the picture keeps the rows in cache.
        let mut order: Vec<usize> = (0..count).filter(|&anchor| self.visible[anchor]).collect();
        order.sort_unstable_by_key(|&anchor| self.drawn_at[anchor].y as i32);
        for anchor in order {
            let (drawn_at, Some(guess)) = (self.drawn_at[anchor], guess(anchor)) else { continue };
            let centre = drawn_at.map(|at| to_level(at as f32, level));
            let guess = ((guess - drawn_at) / size).cast();
            let loose = skin.loose[skin.local_anchors[anchor].vertices[0] as usize];
            // Pores are faint, so the finest scale needs more of them.
            let found = match scale {
                0 => with_wide!(|zero| patch::find::<_, 16, 2>(zero, drawing, picture, centre, loose, guess)),
                _ => with_wide!(|zero| patch::find::<_, 8, 1>(zero, drawing, picture, centre, loose, guess)),
            };
            sightings[anchor] = found.map(|found| Sighting {
                pixel: drawn_at + found.shift.cast() * size,
                information: found.information.cast() / (size * size),
            });
        }
        sightings
    }
}
