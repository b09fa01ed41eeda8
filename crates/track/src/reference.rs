use mimetic_core::{Camera, FrameState, HeadFrame, Picture, SurfacePoint, Vec3d};

use crate::eyes::eyes_are_open;
use crate::locate::{find_head, find_head_despite_a_bump};
use crate::misfit::misfit_and_noise;
use crate::options::ReferenceOptions;
use crate::placing::{place_exactly, place_others};
use crate::pyramid::{each_pyramid, pyramids};
use crate::register::Doubt;
use crate::stage::{Stage, pixel_mm};
use crate::stereo::{match_pair, surface};
use crate::texture::{Paint, Texture, paint};
use crate::views::each;
use crate::{Pyramid, Settings, Skin};

/// The face in one frame, which every other frame is matched against.
#[derive(Clone)]
pub struct Reference<'a> {
    pub(crate) stage: Stage<'a>,
    /// The face in that frame.
    pub(crate) state: FrameState,
    pub(crate) appearance: Appearance,
}

/// What the skin looks like. It holds for any take of the same face under the same make-up.
#[derive(Debug, Clone)]
pub(crate) struct Appearance {
    /// Of each camera that had one.
    pub pictures: Vec<Option<Pyramid>>,
    paint: Vec<Vec<Paint>>,
    /// For each pair of views, how far outside the rig each anchor's depth was measured at rest. That is the rig's
    /// and the calibration's error, not motion.
    pub surface_bias: Vec<Vec<f32>>,
    misfit: f32,
    noise: f32,
    matched: f32,
    /// Judged where the pictures were taken, since another take's head is elsewhere.
    eyes_are_open: bool,
}

impl Appearance {
    /// A view that has no picture of its own borrows the first.
    pub fn texture(&self, view: usize) -> Texture<'_> {
        let own = |view: usize| Some(Texture { picture: self.pictures.get(view)?.as_ref()?, paint: &self.paint[view] });
        own(view).or_else(|| (0..self.pictures.len()).find_map(own)).expect("a reference has a picture")
    }
}

/// How many times to halve a camera's pictures, for the size of pixel that the settings ask for.
pub(crate) fn level_for(camera: &Camera, head: &HeadFrame, settings: &Settings) -> usize {
    (settings.pixel_mm / pixel_mm(camera, head)).log2().round().max(0.0) as usize
}

/// A stage with the head roughly in place, if the pictures show one.
pub(crate) fn set_stage<'a>(
    skin: &'a Skin<'a>,
    cameras: &[Camera; 2],
    pictures: &[Picture; 2],
    settings: &Settings,
) -> Option<Stage<'a>> {
    let (base, cameras) = find_head_despite_a_bump(skin, cameras, pictures.each_ref())?;
    let head = HeadFrame { base, pivot: skin.anatomy.centre.cast() };
    Some(Stage::new(skin, &cameras, head, level_for(&cameras[0], &head, settings)))
}

impl<'a> Reference<'a> {
    /// From a frame where the face is at rest, unless no face is found in it.
    pub fn at_rest(
        skin: &'a Skin<'a>,
        cameras: &[Camera; 2],
        pictures: &[Picture; 2],
        settings: &Settings,
    ) -> Option<Self> {
        let mut stage = set_stage(skin, cameras, pictures, settings)?;
        let neutral = FrameState::neutral(skin.rig.muscles().len());
        place_exactly(&mut stage, cameras, pictures, &neutral, skin.options.reference.scales);
        let pictures = pyramids(pictures, stage.level).map(Some).into();
        let mut reference = Self::new(stage, neutral, pictures);
        reference.survey(true);
        Some(reference)
    }

    /// With a take's further cameras, after the two that it was found by.
    pub fn widened(self, cameras: &[Camera], pictures: &[Option<Picture>], is_at_rest: bool) -> Self {
        let (Stage { skin, level, .. }, found) = (&self.stage, &self.stage.cameras);
        let mut stage = Stage::new(skin, &[found, &cameras[found.len()..]].concat(), self.head(), *level);
        let pictures = each_pyramid(pictures, stage.level);
        place_others(&mut stage, &pictures, &self.state, 0, found.len()..cameras.len(), Doubt::SecondAlone);
        let mut reference = Self::new(stage, self.state, pictures);
        reference.survey(is_at_rest);
        reference
    }

    /// At least one view must have a picture.
    pub(crate) fn new(stage: Stage<'a>, state: FrameState, pictures: Vec<Option<Pyramid>>) -> Self {
        let posed = stage.pose(&state);
        let paint = each(pictures.len(), |view| {
            pictures[view].as_ref().map(|picture| paint(&stage, &posed, view, picture)).unwrap_or_default()
        });
        let eyes_are_open = (pictures.iter().enumerate())
            .find_map(|(view, picture)| Some(eyes_are_open(&stage, &posed, view, picture.as_ref()?)))
            .unwrap_or(true);
        let surface_bias = vec![vec![0.0; posed.points.len()]; stage.pairs.len()];
        let appearance =
            Appearance { pictures, paint, surface_bias, misfit: 0.0, noise: 0.0, matched: 0.0, eyes_are_open };
        Self { appearance, stage, state }
    }

    /// Measures how far outside the rig the skin is. Unless the expression `is_known`, that may be its error.
    pub(crate) fn survey(&mut self, is_known: bool) {
        let (stage, posed) = (&self.stage, self.stage.pose(&self.state));
        let ReferenceOptions { least_confidence, telling_pair_percent, .. } = stage.options().reference;
        let height = |(found, point): (&SurfacePoint, &Vec3d)| {
            f32::from(found.confidence > least_confidence) * found.normal.dot(&(found.position - point.cast()))
        };
        let heights = each(stage.pairs.len(), |at| {
            let pair = stage.pairs[at];
            let [first, second] = pair.map(|view| self.appearance.pictures[view].as_ref());
            let matches = first.zip(second).map(|pictures| match_pair(stage, &posed, pair, pictures.into(), 0));
            surface(stage, &matches.unwrap_or_default(), 0).iter().zip(&posed.points).map(height).collect::<Vec<_>>()
        });
        let matched = |heights: &Vec<f32>| heights.iter().filter(|height| **height != 0.0).count();
        let best = heights.iter().map(matched).max().unwrap_or(0);
        // A camera that is out of step, or has moved, is no sign of another face.
        let misfits = heights
            .iter()
            .filter(|own| 100 * matched(own) > telling_pair_percent * best)
            .map(|own| misfit_and_noise(stage.skin, own));
        [self.appearance.misfit, self.appearance.noise] =
            misfits.min_by(|a, b| a[0].total_cmp(&b[0])).unwrap_or_default();
        self.appearance.matched = best as f32 / posed.points.len() as f32;
        // On faint skin it is mostly the noise of that one frame.
        if is_known && !stage.is_faint {
            self.appearance.surface_bias = heights;
        }
    }

    /// The head's slip, wherever dense stereo finds it in each camera's picture of another frame.
    pub fn search(&self, pictures: &[Option<&Picture>]) -> Option<[f64; 6]> {
        let stage = &self.stage;
        let search = |&pair @ [first, second]: &[usize; 2]| {
            find_head(stage.skin, &pair.map(|view| stage.cameras[view].clone()), [pictures[first]?, pictures[second]?])
        };
        stage.pairs.iter().find_map(search).map(|pose| stage.head().slip(&pose))
    }

    /// Whether enough of the skin's grain shows for patches alone to follow it.
    pub fn is_clear(&self) -> bool {
        !self.stage.is_faint && self.appearance.matched >= self.stage.options().reference.clear_share
    }

    /// How far stereo scatters about the skin, in millimetres.
    pub fn noise(&self) -> f32 {
        self.appearance.noise
    }

    /// The share of the skin that two views of this frame agree on.
    pub fn matched(&self) -> f32 {
        self.appearance.matched
    }

    /// How far the skin in this frame is from the rig, in millimetres. By default, a quarter of it is further.
    pub fn misfit(&self) -> f32 {
        self.appearance.misfit
    }

    pub fn eyes_are_open(&self) -> bool {
        self.appearance.eyes_are_open
    }

    pub fn head(&self) -> HeadFrame {
        self.stage.head()
    }

    /// The calibration, with its small turn corrected.
    pub fn cameras(&self) -> &[Camera] {
        &self.stage.cameras
    }

    /// How many times to halve pictures for a [`Pyramid`].
    pub fn level(&self) -> usize {
        self.stage.level
    }
}
