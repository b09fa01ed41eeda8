use mimetic_core::{Camera, Error, FrameState, HeadFrame, Picture, Result, SurfacePoint};
use mimetic_vision::DepthMap;

use crate::locate::{Located, locate};
use crate::register::register;
use crate::stage::{Stage, both, pixel_mm};
use crate::stereo::{match_views, surface};
use crate::texture::{Paint, Texture, paint};
use crate::{Pyramid, Settings, Skin};

/// Dense stereo for finding the head uses at most this many pixels.
const SEARCH_PIXELS: usize = 330_000;
/// Below this share of the face lying on the measured surface, there is no face.
const LEAST_FIT: f64 = 0.3;

/// The face in one stereo frame, which every other frame is matched against.
pub struct Reference<'a> {
    pub(crate) stage: Stage<'a>,
    pub(crate) state: FrameState,
    pictures: [Pyramid; 2],
    paint: [Vec<Paint>; 2],
    /// How far outside the rig each anchor's depth was measured here. That is the rig's and the
    /// calibration's error, not motion.
    pub(crate) surface_bias: Vec<Option<f32>>,
}

/// The head in a stereo frame, if there is one.
pub(crate) fn find_head(
    skin: &Skin,
    cameras: &[Camera; 2],
    pictures: [&Picture; 2],
) -> Option<Located> {
    let depth = DepthMap::measure(cameras, pictures, SEARCH_PIXELS);
    let located = locate(skin, &depth, cameras[0].position());
    located.filter(|located| located.fit >= LEAST_FIT)
}

impl<'a> Reference<'a> {
    /// Finds the head in a frame where the face is neutral.
    pub fn new(
        skin: &'a Skin<'a>,
        cameras: &[Camera; 2],
        pictures: [Picture; 2],
        settings: &Settings,
    ) -> Result<Self> {
        let located = find_head(skin, cameras, pictures.each_ref()).ok_or_else(|| {
            Error::new("no face that fits the rig was found").remedy(
                "check that both cameras see the face, that they are listed in the calibration's order, and that the rig is this actor's",
            )
        })?;
        let head = HeadFrame { base: located.pose, pivot: skin.anatomy.centre.cast() };
        let level =
            (settings.pixel_mm / pixel_mm(&cameras[0], &head)).log2().round().max(0.0) as usize;
        let neutral = FrameState::neutral(skin.rig.muscles().len());
        let matches_at = |stage: &Stage, pictures: &[Pyramid; 2], scale: usize| {
            let posed = stage.pose(&neutral);
            let painted = paint(stage, &posed, 1, &pictures[1]);
            let seen = |anchor: &mimetic_core::Anchor| {
                anchor.vertices.iter().all(|&vertex| painted[vertex as usize].seen)
            };
            let visible: Vec<bool> = skin.local_anchors.iter().map(seen).collect();
            (match_views(stage, &posed, pictures.each_ref(), scale, &visible), posed)
        };
        // Any error here is in every frame, so it is worth pictures of twice the usual size.
        let mut stage = Stage::new(skin, cameras, head, level.saturating_sub(1));
        let large = both(|view| Pyramid::new(pictures[view].clone(), stage.level));
        for scale in [2, 1, 0] {
            let (mut head, mut cameras) = (stage.head(), stage.cameras.clone());
            register(&matches_at(&stage, &large, scale).0, &mut head, &mut cameras);
            stage.place(head, cameras);
        }
        stage.level = level;
        let pictures = pictures.map(|picture| Pyramid::new(picture, level));

        let (matches, posed) = matches_at(&stage, &pictures, 0);
        let surface = surface(&stage, &matches, 0);
        let bias = |(surface, point): (&SurfacePoint, &mimetic_core::Vec3d)| {
            (surface.confidence > 0.2)
                .then(|| surface.normal.dot(&(surface.position - point.cast())))
        };
        let paint = both(|view| paint(&stage, &posed, view, &pictures[view]));
        Ok(Self {
            surface_bias: surface.iter().zip(&posed.points).map(bias).collect(),
            stage,
            state: neutral,
            pictures,
            paint,
        })
    }

    pub(crate) fn texture(&self, view: usize) -> Texture<'_> {
        Texture { picture: &self.pictures[view], paint: &self.paint[view] }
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
