use mimetic_core::Vec3d;

use crate::Point;

pub const TERMS: usize = 5;
/// What a printer and a sheet of card usually do, as a share of half the board's length.
const USUAL: f64 = 0.005;

/// How a board differs from its drawing. A shear of a quarter of a degree, taken for the lens's doing, moves a
/// camera's centre by tens of pixels.
#[derive(Clone, Copy)]
pub struct Shape {
    /// From the first corner to the middle, in millimetres.
    middle: Point,
    /// A stretch that keeps its area, a shear, and three of bow and twist, each as a multiple of the usual.
    pub terms: [f64; TERMS],
}

impl Shape {
    pub fn flat(middle: Point) -> Self {
        Self { middle, terms: [0.0; TERMS] }
    }

    /// Where the point that was drawn at `place` is.
    pub fn point(&self, place: &Point) -> Vec3d {
        let ([stretch, shear, across, twist, down], half) = (self.terms, self.middle.max());
        let [x, y] = ((place - self.middle) / half).into();
        let height = across * x * x + twist * x * y + down * y * y;
        place.push(0.0) + Vec3d::new(stretch * x + shear * y, shear * x - stretch * y, height) * (USUAL * half)
    }
}
