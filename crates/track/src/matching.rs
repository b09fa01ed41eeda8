//! Matches every anchor of one view.

use std::ops::Range;

use mimetic_core::{Vec3d, to_level, with_wide};
use nalgebra::Vector2;
use rayon::prelude::*;

use crate::redraw::{Drawing, repaint};
use crate::stage::{Posed, Stage};
use crate::texture::Texture;
use crate::triangulate::Sighting;
use crate::views::ANCHORS_AT_ONCE;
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
        let drawings = painting.into_drawings(scales.len().max(1 + usize::from(stage.is_faint && scales.start == 0)));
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
        guess: impl Fn(usize) -> Option<Vector2<f64>> + Sync,
    ) -> Vec<Option<Sighting>> {
        let (skin, wider_share) = (self.stage.skin, self.stage.options().patch.wider_share);
        let mut sightings = vec![None; count];
        // Going down the picture keeps the rows in cache.
        let mut order: Vec<usize> = (0..count).filter(|&anchor| self.visible[anchor]).collect();
        order.sort_unstable_by_key(|&anchor| self.drawn_at[anchor].y as i32);
        let sighting = |&anchor: &usize| {
            let (drawn_at, guess) = (self.drawn_at[anchor], guess(anchor)?);
            let loose = skin.loose[skin.local_anchors[anchor].vertices[0] as usize];
            // A lid is too small for a wider patch.
            let is_helped = scale == 0 && self.stage.is_faint && skin.coarse_neighbours[anchor].is_some();
            let wider = is_helped.then(|| self.find(1, true, drawn_at, loose, guess)).flatten();
            let wider = wider.map(|seen| Sighting { information: seen.information * wider_share, ..seen });
            // Pores are faint, so the finest scale needs more of them.
            let own = self.find(scale, scale == 0, drawn_at, loose, wider.map_or(guess, |seen| seen.pixel));
            own.into_iter().chain(wider).reduce(Sighting::joined)
        };
        let found: Vec<_> = order.par_iter().with_min_len(ANCHORS_AT_ONCE).map(sighting).collect();
        order.into_iter().zip(found).for_each(|(anchor, found)| sightings[anchor] = found);
        sightings
    }

    fn find(
        &self,
        scale: usize,
        is_large: bool,
        drawn_at: Vector2<f64>,
        loose: bool,
        guess: Vector2<f64>,
    ) -> Option<Sighting> {
        let (drawing, picture) = (&self.drawings[scale - self.finest], &self.picture.detail[scale]);
        let (level, size) = (self.stage.level + scale, f64::from(1 << (self.stage.level + scale)));
        let (centre, guess) = (drawn_at.map(|at| to_level(at as f32, level)), ((guess - drawn_at) / size).cast());
        let options = &self.stage.options().patch;
        let found = match is_large {
            true => with_wide!(|zero| patch::find::<_, 16, 16>(zero, drawing, picture, centre, loose, guess, options)),
            false => with_wide!(|zero| patch::find::<_, 8, 4>(zero, drawing, picture, centre, loose, guess, options)),
        }?;
        Some(Sighting {
            pixel: drawn_at + found.shift.cast() * size,
            information: found.information.cast() / (size * size),
        })
    }
}
