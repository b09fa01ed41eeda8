//! The layer of flesh under a face's skin, as columns that run down to the bone.

use mimetic_core::{Error, Result, Vec3, ease};
use mimetic_render::Raster;
use nalgebra::{DMatrix, Similarity3};

use crate::Tissue;
use crate::chart::{Chart, Place, RADIAN, freedom};
use crate::tissue::Matter;

/// The skin's distance from the centre is kept for bearings up to this, at this pitch.
const FURTHEST: f32 = 2.1 * RADIAN;
const PITCH: f32 = 2.0;
const SIDE: usize = (2.0 * FURTHEST / PITCH) as usize + 1;
/// Against an average head.
const SIZES: std::ops::RangeInclusive<f32> = 0.25..=4.0;

/// A neutral head, in face space: left, up and forward from between the eyes, at an average head's size.
#[derive(Debug, Clone)]
pub struct Face {
    pub vertices: Vec<Vec3>,
    pub skin: Vec<[u32; 3]>,
    pub landmarks: Vec<Vec3>,
    /// How far each vertex may follow the flesh.
    pub softness: Vec<f32>,
    /// From the rig's space.
    pub space: Similarity3<f32>,
}

impl Face {
    /// Of the skin around each vertex.
    pub(crate) fn areas(&self) -> Vec<f32> {
        let mut areas = vec![0.0; self.vertices.len()];
        for triangle in &self.skin {
            let [a, b, c] = triangle.map(|vertex| self.vertices[vertex as usize]);
            triangle.iter().for_each(|&vertex| areas[vertex as usize] += (b - a).cross(&(c - a)).norm() / 6.0);
        }
        areas
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Column {
    pub place: Place,
    pub top: Vec3,
    /// From the skin to the bone.
    pub down: Vec3,
    pub freedom: f32,
    pub matter: Matter,
}

impl Column {
    /// Heights run from 0 on the bone to 1 on the skin.
    pub fn at(&self, height: f32) -> Vec3 {
        self.top + self.down * (1.0 - height)
    }

    /// The share of a field that reaches a height, and its rate. It is how the column leans under its own weight.
    pub fn profile(&self, height: f32) -> [f32; 2] {
        let slack = self.matter.slack / self.matter.thickness;
        [slack + height - 0.5 * height * height, 1.0 - height].map(|value| self.freedom * value / (slack + 0.5))
    }
}

/// It knows nothing of the mesh's topology, and spans the mouth, so that the lips move as one.
pub struct Layer {
    pub face: Face,
    chart: Chart,
    radii: DMatrix<f32>,
}

/// The outermost skin at each bearing, and 1 where there is any.
fn outermost(face: &Face, chart: &Chart) -> [DMatrix<f32>; 2] {
    let to_screen =
        |vertex: &Vec3| (chart.bearing(*vertex).add_scalar(FURTHEST) / PITCH).push(-(vertex - chart.centre).norm());
    let screen: Vec<Vec3> = face.vertices.iter().map(to_screen).collect();
    let radii: Vec<[f32; 1]> = screen.iter().map(|at| [-at.z]).collect();
    // A chest is not the face's.
    let is_near = |vertex: &u32| {
        let at = face.vertices[*vertex as usize];
        at.y > face.landmarks[8].y - 50.0 && chart.bearing(at).norm() < FURTHEST
    };
    let near = face.skin.iter().filter(|triangle| triangle.iter().all(is_near));
    let both_sides: Vec<[u32; 3]> = near.flat_map(|&[a, b, c]| [[a, b, c], [a, c, b]]).collect();
    let raster = Raster::draw(&screen, &radii, &both_sides, SIDE, SIDE);
    let map = |value: fn([f32; 1]) -> f32| DMatrix::from_fn(SIDE, SIDE, |x, y| raster.values(x, y).map_or(0.0, value));
    [map(|[radius]| radius), map(|_| 1.0)]
}

fn blurred(map: &DMatrix<f32>) -> DMatrix<f32> {
    let across = |map: &DMatrix<f32>| {
        DMatrix::from_fn(SIDE, SIDE, |y, x| {
            0.25 * (map[(x.max(1) - 1, y)] + 2.0 * map[(x, y)] + map[((x + 1).min(SIDE - 1), y)])
        })
    };
    across(&across(map))
}

/// Smooths over nostrils and creases, and carries the skin across holes and past its edge.
fn filled([mut sums, mut shares]: [DMatrix<f32>; 2]) -> DMatrix<f32> {
    let (mut total, mut weight) = (sums.map(|_| 1e-20 * RADIAN), shares.map(|_| 1e-20));
    for round in 0..12 {
        for _ in 0..6 + 2 * round {
            [sums, shares] =
                [&sums, &shares].map(|map| blurred(map).map(|value| if value < 1e-12 { 0.0 } else { value }));
        }
        total += &sums * 0.05f32.powi(round);
        weight += &shares * 0.05f32.powi(round);
    }
    total.component_div(&weight)
}

impl Layer {
    pub fn new(face: Face) -> Result<Self> {
        let size = 1.0 / face.space.scaling();
        if !SIZES.contains(&size) {
            let cause = format!(
                "the eyes are {:.3} mm apart, and flesh needs a head between a quarter and four times life size",
                63.0 * size
            );
            return Err(Error::new(cause).remedy("state the rig's units with --units"));
        }
        let chart = Chart::new(&face.landmarks).ok_or_else(|| {
            Error::new("this face is too far from a human's to lay flesh on")
                .remedy("look at its landmarks with `mimetic rig inspect`, and correct them with --landmarks")
        })?;
        Ok(Self { radii: filled(outermost(&face, &chart)), chart, face })
    }

    /// Against an average head's.
    pub(crate) fn size(&self) -> f32 {
        1.0 / self.face.space.scaling()
    }

    fn skin_at(&self, bearing: Place) -> Vec3 {
        let cell = (bearing.add_scalar(FURTHEST) / PITCH).map(|at| at.clamp(0.0, SIDE as f32 - 1.001));
        let corners = self.radii.fixed_view::<2, 2>(cell.x as usize, cell.y as usize);
        let [across, up] = [cell.x, cell.y].map(|at| Place::new(1.0 - at.fract(), at.fract()));
        self.chart.centre + Chart::ray(bearing) * across.dot(&(corners * up))
    }

    pub(crate) fn column(&self, place: Place, tissue: &Tissue) -> Column {
        let (bearing, matter) = (self.chart.bearing_at(place), tissue.at(place));
        let [across, up] = [Place::x(), Place::y()]
            .map(|axis| self.skin_at(bearing + axis * 3.0) - self.skin_at(bearing - axis * 3.0));
        // Columns point at the centre, so that none cross, and are longer where the skin is steep.
        let (ray, top) = (Chart::ray(bearing), self.skin_at(bearing));
        let length = matter.thickness / across.cross(&up).normalize().dot(&ray).max(0.5);
        Column {
            place,
            top,
            down: -ray * length.min(0.7 * (top - self.chart.centre).norm()),
            freedom: freedom(place),
            matter,
        }
    }

    /// The place of a point, and the share of a field that it gets. It depends on position alone, so
    /// that what touches at rest moves together.
    pub(crate) fn reach(&self, point: Vec3, tissue: &Tissue) -> Option<(Place, f32)> {
        let column = self.column(self.chart.place(point).filter(|place| freedom(*place) > 0.0)?, tissue);
        let (length, depth) = (column.down.norm(), (point - column.top).dot(&column.down.normalize()));
        let fade = ease(length + 12.0, length, depth) * ease(-50.0, -20.0, depth);
        Some((column.place, fade * column.profile((1.0 - depth / length).clamp(0.0, 1.0))[0]))
            .filter(|(_, share)| *share > 0.0)
    }
}
