//! Where to look for faces, and which answers to believe.

use std::f32::consts::{FRAC_PI_2, PI};

use mimetic_core::{Image, Result};
use nalgebra::Rotation2;

use crate::crop::{Point, Square};
use crate::detector::{Detector, Sighting};
use crate::face::{Face, POINTS};
use crate::mesh::Mesh;
use crate::models::Models;

const LEAST_PRESENCE: f32 = 0.5;
/// The least and the most that a face may measure: in pixels, and in longer sides of the picture.
const SIZES: (f32, f32) = (8.0, 4.0);
/// A face has moved much when a corner of its bounds has moved by this share of their side.
const MUCH: f32 = 0.06;
/// The most runs of the mesh on a face from the last frame, and on a new one.
const FOLLOWING_RUNS: usize = 2;
const SETTLING_RUNS: usize = 5;
/// The detector sees best in a view this much larger than the face.
const BEST_VIEW: f32 = 2.5;
/// The sides of the tiles, in shorter sides of the picture.
const TILES: [f32; 2] = [1.0, 0.5];
/// The most that tiles are apart, in their own sides. A face too large for their overlap shows in larger views.
const TILE_STEP: f32 = 0.6;
const MOST_TILES_ALONG: usize = 16;
const QUARTER_TURNS: [f32; 4] = [0.0, FRAC_PI_2, -FRAC_PI_2, PI];

/// The networks, ready to run. A call uses only its own thread, and gives the same bits on any.
pub struct Networks {
    detector: Detector,
    mesh: Mesh,
}

impl Networks {
    pub fn load(models: &Models) -> Result<Self> {
        let load = || Ok(Self { detector: Detector::load(&models.detector())?, mesh: Mesh::load(&models.mesh())? });
        load().map_err(|error: mimetic_core::Error| error.remedy("run `mimetic models install`"))
    }

    /// Every face in the picture, the largest first: at any roll, and from about a tenth of the picture's
    /// shorter side to filling it.
    ///
    /// It looks at the whole picture upright, then turned and from further back, then in tiles. Unless
    /// `thorough`, it stops at the first of those that shows a face.
    pub fn find(&self, picture: &Image<[u8; 3]>, thorough: bool) -> Vec<Face> {
        self.search(picture, searches(picture.width as f32, picture.height as f32), thorough)
    }

    /// The faces that show in a few views: the whole picture, and around where one was `last` seen.
    pub fn glance(&self, picture: &Image<[u8; 3]>, last: Option<&Face>) -> Vec<Face> {
        let [mut views, ..] = searches(picture.width as f32, picture.height as f32);
        views.extend(last.into_iter().flat_map(|last| [1.0, 2.0].map(|wider| last.bounds().grown(wider * BEST_VIEW))));
        self.search(picture, [views], false)
    }

    fn search<const N: usize>(&self, picture: &Image<[u8; 3]>, groups: [Vec<Square>; N], thorough: bool) -> Vec<Face> {
        let mut faces: Vec<Face> = Vec::new();
        if picture.pixels.is_empty() {
            return faces;
        }
        for views in groups {
            let mut sightings: Vec<Sighting> =
                views.into_iter().flat_map(|view| self.detector.look(picture, view)).collect();
            sightings.sort_by(|a, b| b.score.total_cmp(&a.score));
            for sighting in sightings {
                let is_new = |square: Square| faces.iter().all(|face| !overlap(face.bounds(), square));
                if is_new(sighting.square) {
                    let face = self.confirm(picture, sighting.square).filter(|face| is_new(face.bounds()));
                    faces.extend(face);
                }
            }
            if !thorough && !faces.is_empty() {
                break;
            }
        }
        faces.sort_by(|a, b| b.bounds().side.total_cmp(&a.bounds().side));
        faces
    }

    /// The face about where `last` was, if there is one.
    pub fn follow(&self, picture: &Image<[u8; 3]>, last: &Face) -> Option<Face> {
        let is_whole = last.points.len() == POINTS && last.points.iter().flatten().all(|value| value.is_finite());
        is_whole.then(|| self.settle(picture, last.bounds(), FOLLOWING_RUNS))?
    }

    /// Both networks can take a face that is upside down for an upright one, so each way up is tried.
    fn confirm(&self, picture: &Image<[u8; 3]>, sighted: Square) -> Option<Face> {
        let best = QUARTER_TURNS
            .into_iter()
            .flat_map(|turn| self.detector.look(picture, sighted.grown(BEST_VIEW).turned(turn)))
            .filter(|sighting| overlap(sighting.square, sighted))
            .max_by(|a, b| a.score.total_cmp(&b.score))?;
        self.settle(picture, best.square, SETTLING_RUNS)
    }

    /// Runs the mesh on its own answer until that stays put.
    fn settle(&self, picture: &Image<[u8; 3]>, mut bounds: Square, most_runs: usize) -> Option<Face> {
        let sizes = SIZES.0..SIZES.1 * picture.width.max(picture.height) as f32;
        let mut face = None;
        for _ in 0..most_runs {
            if picture.pixels.is_empty() || !sizes.contains(&bounds.side) {
                return None;
            }
            let before = bounds;
            bounds = face.insert(self.mesh.place(picture, bounds)).bounds();
            if movement(before, bounds) < MUCH {
                break;
            }
        }
        face.filter(|face| face.presence >= LEAST_PRESENCE)
    }
}

/// Whether the smaller has its centre inside the larger.
fn overlap(a: Square, b: Square) -> bool {
    (a.centre - b.centre).norm() < a.side.max(b.side) / 2.0
}

/// The furthest that a corner moves, in sides.
fn movement(from: Square, to: Square) -> f32 {
    let corner = |square: Square| Rotation2::new(square.roll) * Point::repeat(square.side / 2.0);
    ((to.centre - from.centre).norm() + (corner(to) - corner(from)).norm()) / from.side
}

/// The views to look through, in groups from the likeliest.
fn searches(width: f32, height: f32) -> [Vec<Square>; 4] {
    let shorter = width.min(height);
    let whole = Square { centre: Point::new(width - 1.0, height - 1.0) / 2.0, side: width.max(height), roll: 0.0 };
    let from_afar = Square { side: whole.side.max(shorter * 1.5) * 1.4, ..whole };
    let mut tiles = Vec::new();
    for side in TILES.map(|share| share * shorter).into_iter().filter(|&side| side < whole.side) {
        let along = |length: f32| {
            let steps = (((length - side) / (side * TILE_STEP)).ceil() as usize).min(MOST_TILES_ALONG - 1);
            (0..=steps).map(move |step| (side - 1.0) / 2.0 + (length - side) * step as f32 / steps.max(1) as f32)
        };
        tiles.extend(
            along(height).flat_map(|y| along(width).map(move |x| Square { centre: Point::new(x, y), side, roll: 0.0 })),
        );
    }
    let turned = |views: &[Square]| -> Vec<Square> {
        views.iter().flat_map(|view| QUARTER_TURNS[1..].iter().map(|&turn| view.turned(turn))).collect()
    };
    [vec![whole], [vec![from_afar], turned(&[whole, from_afar])].concat(), tiles.clone(), turned(&tiles)]
}
