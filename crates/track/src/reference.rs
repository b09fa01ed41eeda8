use mimetic_core::{Camera, FrameState, HeadFrame, Picture, SurfacePoint, Vec3d};

use crate::eyes::eyes_are_open;
use crate::locate::find_head_despite_a_bump;
use crate::placing::place_exactly;
use crate::stage::{Stage, both, pixel_mm};
use crate::stereo::{match_unaided, surface};
use crate::texture::{Paint, Texture, paint};
use crate::{Pyramid, Settings, Skin};

/// The face in one stereo frame, which every other frame is matched against.
pub struct Reference<'a> {
    pub(crate) stage: Stage<'a>,
    /// The face in that frame.
    pub(crate) state: FrameState,
    pub(crate) appearance: Appearance,
}

/// What the skin looks like. It holds for any take of the same face under the same make-up.
#[derive(Debug, Clone)]
pub(crate) struct Appearance {
    pub pictures: [Pyramid; 2],
    paint: [Vec<Paint>; 2],
    /// How far outside the rig each anchor's depth was measured at rest. That is the rig's and the
    /// calibration's error, not motion.
    pub surface_bias: Vec<f32>,
    pub misfit: f32,
    /// Judged where the pictures were taken, since another take's head is elsewhere.
    eyes_are_open: bool,
}

impl Appearance {
    pub fn texture(&self, view: usize) -> Texture<'_> {
        Texture { picture: &self.pictures[view], paint: &self.paint[view] }
    }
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
    let level = (settings.pixel_mm / pixel_mm(&cameras[0], &head)).log2().round().max(0.0) as usize;
    Some(Stage::new(skin, &cameras, head, level))
}

pub(crate) fn pyramids(pictures: &[Picture; 2], level: usize) -> [Pyramid; 2] {
    both(|view| Pyramid::new(pictures[view].clone(), level))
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
        place_exactly(&mut stage, cameras, pictures, &neutral, &[2, 1, 0]);
        let mut reference = Self::new(stage, neutral, pictures);

        reference.appearance.surface_bias = reference.heights();
        reference.appearance.misfit = misfit(skin, &reference.appearance.surface_bias);
        Some(reference)
    }

    pub(crate) fn new(stage: Stage<'a>, state: FrameState, pictures: &[Picture; 2]) -> Self {
        let (pictures, posed) = (pyramids(pictures, stage.level), stage.pose(&state));
        let paint = both(|view| paint(&stage, &posed, view, &pictures[view]));
        let (surface_bias, eyes_are_open) =
            (vec![0.0; posed.points.len()], eyes_are_open(&stage, &posed, &pictures[0]));
        Self { appearance: Appearance { pictures, paint, surface_bias, misfit: 0.0, eyes_are_open }, stage, state }
    }

    /// How far outside the rig the skin was measured at each anchor, or 0 where it was not.
    pub(crate) fn heights(&self) -> Vec<f32> {
        let (stage, posed) = (&self.stage, self.stage.pose(&self.state));
        let depth = surface(stage, &match_unaided(stage, &posed, &self.appearance.pictures, 0), 0);
        let height = |(found, point): (&SurfacePoint, &Vec3d)| {
            f32::from(found.confidence > 0.2) * found.normal.dot(&(found.position - point.cast()))
        };
        depth.iter().zip(&posed.points).map(height).collect()
    }

    /// A quarter of the skin in this frame is further than this many millimetres from the rig.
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
    pub fn cameras(&self) -> &[Camera; 2] {
        &self.stage.cameras
    }

    /// How many times to halve pictures for a [`Pyramid`].
    pub fn level(&self) -> usize {
        self.stage.level
    }
}

/// The upper quartile of the heights, each first averaged with its neighbours: noise cancels, and another face's
/// form does not.
pub(crate) fn misfit(skin: &Skin, heights: &[f32]) -> f32 {
    const REACH_MM: f32 = 8.0;
    let measured = skin.anchors.iter().zip(heights).filter(|(_, height)| **height != 0.0);
    let measured: Vec<_> = measured.map(|(anchor, height)| (anchor.blend(&skin.rig.mesh.vertices), *height)).collect();
    let quantile = |mut values: Vec<f32>, share: f32| {
        values.sort_by(f32::total_cmp);
        values.get((values.len() as f32 * share) as usize).copied().unwrap_or(0.0)
    };
    let local = measured.iter().map(|(centre, _)| {
        let near = measured.iter().filter(|(other, _)| (other - centre).norm_squared() < REACH_MM * REACH_MM);
        quantile(near.map(|(_, height)| *height).collect(), 0.5).abs()
    });
    quantile(local.collect(), 0.75)
}
