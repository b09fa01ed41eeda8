//! Skin that follows a few places smoothly, as a Gaussian process over the average head.

use std::collections::BTreeMap;

use mimetic_core::{Result, Vec3, ease};
use nalgebra::{DMatrix, Vector4};

use super::layout::Layout;
use crate::field::Field;

/// Skin moves with the skin within about this many millimetres.
const REACH: f32 = 22.0;
/// The lips touch, but count as twice this far apart in the middle.
const LIPS: f32 = 14.0;
/// Further above or below the mouth than this, skin goes wholly with one lip.
const MOUTH: f32 = 27.0;

pub struct Clay {
    /// Each vertex's place, and which lip it goes with.
    places: Vec<Vector4<f32>>,
}

impl Clay {
    pub fn new(layout: &Layout) -> Result<Self> {
        let at = &layout.skin.points;
        let [middle, corner] = [62, 64].map(|mark| at[layout.cut.landmarks[mark]]);
        let side = |point: usize| match (layout.lips.rim.ring[point], at[point].y - middle.y) {
            (0, _) => Some(layout.lips.side(point) * (1.0 - (at[point].x / corner.x).powi(2)).max(0.0).sqrt()),
            (_, above) => (above.abs() > MOUTH).then_some(above.signum()),
        };
        let sides = Field::through(&layout.skin.laplacian, &(0..at.len()).map(side).collect::<Vec<_>>())?;
        Ok(Self { places: at.iter().zip(sides).map(|(point, side)| point.push(side * LIPS)).collect() })
    }

    /// Matérn's kernel, which bends as a plate does.
    fn kinship(&self, a: usize, b: usize) -> f32 {
        let apart = (self.places[a] - self.places[b]).norm() * 3f32.sqrt() / REACH;
        (1.0 + apart) * (-apart).exp()
    }

    /// Every vertex's motion, given that of some.
    pub fn pulled(&self, handles: &BTreeMap<usize, Vec3>) -> Vec<Vec3> {
        let (points, moves): (Vec<usize>, Vec<Vec3>) = handles.iter().unzip();
        let kinships = DMatrix::from_fn(points.len(), points.len(), |row, column| {
            f64::from(self.kinship(points[row], points[column])) + 1e-4 * f64::from(row == column)
        });
        let wanted = DMatrix::from_fn(3, points.len(), |axis, handle| f64::from(moves[handle][axis]));
        let pulls = (wanted * kinships.cholesky().expect("the kernel is positive").inverse()).cast::<f32>();
        let pulls: Vec<Vec3> = pulls.as_slice().chunks(3).map(Vec3::from_column_slice).collect();
        let moved = |point: usize| points.iter().zip(&pulls).map(|(&at, pull)| pull * self.kinship(point, at)).sum();
        // The kernel has no end, and a shape that moves the whole head is slow to solve.
        (0..self.places.len()).map(moved).map(|moved: Vec3| moved * ease(0.03, 0.15, moved.norm())).collect()
    }
}
