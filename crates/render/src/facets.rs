//! Which triangles show in a picture, and how each one's corners weigh on a pixel.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Vec3, with_wide};

use crate::TILE;

/// As many triangles as there are lanes.
#[repr(align(64))]
pub(crate) struct Batch {
    /// The first corner's pixel.
    pub origin: [[f32; LANES]; 2],
    /// Of the second corner's weight and then the third's, across and down.
    pub slopes: [[f32; LANES]; 4],
    /// The tiles that it may touch: the first column and row, and the last.
    pub tiles: [[u32; LANES]; 4],
    /// The first and last row of pixels. The first is infinite if it does not show.
    pub rows: [[f32; LANES]; 2],
}

/// A mesh's triangles in one picture, from which any rows of it can be drawn.
pub struct Facets<'a> {
    pub(crate) screen: &'a [Vec3],
    pub(crate) triangles: &'a [[u32; 3]],
    pub(crate) width: usize,
    pub(crate) batches: Vec<Batch>,
}

impl<'a> Facets<'a> {
    /// `screen` has each vertex's pixel and depth. Only triangles that face the camera show.
    pub fn new(screen: &'a [Vec3], triangles: &'a [[u32; 3]], width: usize, height: usize) -> Self {
        let mut batches = Vec::with_capacity(triangles.len().div_ceil(LANES));
        with_wide!(|zero| for triangles in triangles.chunks(LANES) {
            batches.push(Batch::new(zero, screen, triangles, [width, height]));
        });
        Self { screen, triangles, width, batches }
    }
}

/// The first and last pixel between three places, of so many.
#[inline(always)]
fn extent<V: Wide>(zero: V, [a, b, c]: [V; 3], length: usize) -> [V; 2] {
    let first = zero - (zero - a.min(b).min(c).max(zero)).floor();
    [first, a.max(b).max(c).min(zero.splat(length as f32 - 1.0)).floor()]
}

#[inline(always)]
fn tile_of<V: Wide>(pixel: V) -> [u32; LANES] {
    (pixel * pixel.splat(1.0 / TILE as f32)).floor().to_indices()
}

impl Batch {
    #[inline(always)]
    fn new<V: Wide>(zero: V, screen: &[Vec3], triangles: &[[u32; 3]], [width, height]: [usize; 2]) -> Self {
        let (mut x, mut y) = ([[0.0; LANES]; 3], [[0.0; LANES]; 3]);
        for (lane, triangle) in triangles.iter().enumerate().take(LANES) {
            for corner in 0..3 {
                let point = &screen[triangle[corner] as usize];
                (x[corner][lane], y[corner][lane]) = (point.x, point.y);
            }
        }
        let x = [zero.with(x[0]), zero.with(x[1]), zero.with(x[2])];
        let y = [zero.with(y[0]), zero.with(y[1]), zero.with(y[2])];
        let (ab, ac) = ([x[1] - x[0], y[1] - y[0]], [x[2] - x[0], y[2] - y[0]]);
        // With y downwards, a triangle that faces the camera has a negative area.
        let area = ab[0] * ac[1] - ab[1] * ac[0];
        let ([left, right], [top, bottom]) = (extent(zero, x, width), extent(zero, y, height));
        let (never, inverse) = (zero.splat(f32::INFINITY), zero.splat(1.0) / area);
        let shown = (right - left).min(bottom - top).if_below(zero, never, top);
        Self {
            origin: [x[0].to_array(), y[0].to_array()],
            slopes: [
                (ac[1] * inverse).to_array(),
                (zero - ac[0] * inverse).to_array(),
                (zero - ab[1] * inverse).to_array(),
                (ab[0] * inverse).to_array(),
            ],
            tiles: [tile_of(left), tile_of(top), tile_of(right), tile_of(bottom)],
            rows: [area.if_below(zero.splat(-1e-8), shown, never).to_array(), bottom.to_array()],
        }
    }
}
