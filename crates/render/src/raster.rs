use std::hint::select_unpredictable;
use std::ops::Range;

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Vec3, with_wide};

use crate::facets::Batch;
use crate::{Facets, TILE};

/// A square of pixels, row by row.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Tile<const N: usize> {
    /// Infinite where nothing was drawn.
    pub depth: [f32; LANES],
    pub values: [[f32; LANES]; N],
}

/// A depth buffer, with `N` values of the nearest surface at each pixel.
#[derive(Debug, Clone)]
pub struct Raster<const N: usize> {
    pub width: usize,
    pub height: usize,
    stride: usize,
    tiles: Vec<Tile<N>>,
}

impl Raster<0> {
    pub fn depth_only(screen: &[Vec3], triangles: &[[u32; 3]], width: usize, height: usize) -> Self {
        Self::draw(screen, &vec![[]; screen.len()], triangles, width, height)
    }

    /// Bands of one picture, from its top.
    pub fn stacked(width: usize, bands: &[Self]) -> Self {
        let tiles = Vec::from_iter(bands.iter().map(|band| &band.tiles[..])).concat();
        Self { width, height: bands.iter().map(|band| band.height).sum(), stride: width.div_ceil(TILE), tiles }
    }
}

impl<const N: usize> Raster<N> {
    /// Draws the triangles that face the camera, given each vertex's pixel, depth and values.
    pub fn draw(screen: &[Vec3], values: &[[f32; N]], triangles: &[[u32; 3]], width: usize, height: usize) -> Self {
        Self::band(&Facets::new(screen, triangles, width, height), values, 0..height)
    }

    /// Some rows of a picture, from a multiple of [`TILE`]. They are just as in the whole.
    pub fn band(facets: &Facets, values: &[[f32; N]], rows: Range<usize>) -> Self {
        let (width, height, stride) = (facets.width, rows.len(), facets.width.div_ceil(TILE));
        let empty = Tile { depth: [f32::INFINITY; LANES], values: [[0.0; LANES]; N] };
        let mut raster = Self { width, height, stride, tiles: vec![empty; stride * height.div_ceil(TILE)] };
        with_wide!(|zero| for (batch, triangles) in facets.batches.iter().zip(facets.triangles.chunks(LANES)) {
            let mut lanes = zero.with(batch.rows[0]).lanes_below(zero.splat(rows.end as f32))
                & !zero.with(batch.rows[1]).lanes_below(zero.splat(rows.start as f32));
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize % LANES;
                let [a, b, c] = triangles[lane];
                let (a, b, c) = (a as usize, b as usize, c as usize);
                let depths = [facets.screen[a].z, facets.screen[b].z, facets.screen[c].z];
                raster.fill(zero, (batch, lane), rows.start / TILE, depths, [&values[a], &values[b], &values[c]]);
                lanes &= lanes - 1;
            }
        });
        raster
    }

    /// `skipped` rows of tiles lie above this raster.
    #[inline(always)]
    fn fill<V: Wide>(
        &mut self,
        zero: V,
        (Batch { origin, slopes, tiles, .. }, lane): (&Batch, usize),
        skipped: usize,
        depths: [f32; 3],
        [at_a, at_b, at_c]: [&[f32; N]; 3],
    ) {
        let (left, right) = (tiles[0][lane] as usize, tiles[2][lane] as usize);
        let (mut column, mut row) = (left, skipped.max(tiles[1][lane] as usize));
        let end = (tiles[3][lane] as usize + 1).min(skipped + self.height.div_ceil(TILE));
        // Most triangles touch a few tiles, and two loops' ends would both be mispredicted.
        while row < end {
            let across = zero.with([0., 1., 2., 3., 0., 1., 2., 3., 0., 1., 2., 3., 0., 1., 2., 3.])
                + zero.splat((column * TILE) as i32 as f32 - origin[0][lane]);
            let down = zero.with([0., 0., 0., 0., 1., 1., 1., 1., 2., 2., 2., 2., 3., 3., 3., 3.])
                + zero.splat((row * TILE) as i32 as f32 - origin[1][lane]);
            let second = across.mul_add(zero.splat(slopes[0][lane]), down * zero.splat(slopes[1][lane]));
            let third = across.mul_add(zero.splat(slopes[2][lane]), down * zero.splat(slopes[3][lane]));
            let weights = [zero.splat(1.0) - second - third, second, third];
            let tile = &mut self.tiles[(row - skipped) * self.stride + column];
            let old = zero.with(tile.depth);
            // The margin closes the cracks that rounding leaves along shared edges.
            let depth = weights[0].min(second).min(third).if_below(zero.splat(-1e-4), old, blend(weights, depths));
            tile.depth = depth.min(old).to_array();
            for k in 0..N {
                let (value, was) = (blend(weights, [at_a[k], at_b[k], at_c[k]]), zero.with(tile.values[k]));
                // A plain choice is compiled to a masked store, which AMD's processors were slow at before AVX-512.
                // Taking zero away changes no value, and keeps the compiler from seeing that the old one is put back.
                let was = if V::REGISTERS > 16 { was } else { was - zero };
                tile.values[k] = depth.if_below(old, value, was).to_array();
            }
            row += usize::from(column == right);
            column = select_unpredictable(column == right, left, column + 1);
        }
    }

    /// The tiles that hold a row of pixels. They may run past the picture.
    #[inline(always)]
    pub fn tiles(&self, y: usize) -> &[Tile<N>] {
        &self.tiles[y / TILE * self.stride..][..self.stride]
    }

    #[inline(always)]
    fn pixel(&self, x: usize, y: usize) -> (&Tile<N>, usize) {
        (&self.tiles[y / TILE * self.stride + x / TILE], y % TILE * TILE + x % TILE)
    }

    #[inline]
    pub fn depth(&self, x: usize, y: usize) -> f32 {
        let (tile, lane) = self.pixel(x, y);
        tile.depth[lane]
    }

    #[inline]
    pub fn values(&self, x: usize, y: usize) -> Option<[f32; N]> {
        let (tile, lane) = self.pixel(x, y);
        tile.depth[lane].is_finite().then(|| tile.values.each_ref().map(|lanes| lanes[lane]))
    }

    pub fn without_values(&self) -> Raster<0> {
        let tiles = self.tiles.iter().map(|tile| Tile { depth: tile.depth, values: [] }).collect();
        Raster { width: self.width, height: self.height, stride: self.stride, tiles }
    }

    /// Whether a point, as pixel and depth, is in the picture and at most `slack` behind the surface.
    #[inline]
    pub fn shows(&self, point: &Vec3, slack: f32) -> bool {
        if !(point.x >= 0.0
            && point.y >= 0.0
            && point.x < self.width as f32 - 1.0
            && point.y < self.height as f32 - 1.0)
        {
            return false;
        }
        // On a slope, the furthest of the four pixels around lies behind any point between them.
        let (x, y) = (point.x as usize, point.y as usize);
        [(0, 0), (1, 0), (0, 1), (1, 1)].iter().any(|(dx, dy)| point.z <= self.depth(x + dx, y + dy) + slack)
    }
}

#[inline(always)]
fn blend<V: Wide>([first, second, third]: [V; 3], [a, b, c]: [f32; 3]) -> V {
    first.mul_add(first.splat(a), second.mul_add(first.splat(b), third * first.splat(c)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_front_face_wins() {
        let corners = |z: f32| [Vec3::new(0.0, 0.0, z), Vec3::new(0.0, 20.0, z), Vec3::new(20.0, 0.0, z)];
        let screen = [corners(5.0), corners(3.0), corners(1.0)].concat();
        let values: Vec<[f32; 1]> = (0..9).map(|vertex| [vertex as f32]).collect();
        let raster = Raster::draw(&screen, &values, &[[3, 4, 5], [0, 1, 2], [6, 8, 7]], 12, 12);
        assert!((raster.values(10, 5).unwrap()[0] - 4.25).abs() < 1e-5);
        assert_eq!(raster.values(11, 11), None);
        assert!(raster.shows(&Vec3::new(2.0, 2.0, 3.0), 0.1) && !raster.shows(&Vec3::new(2.0, 2.0, 5.0), 0.1));
    }

    #[test]
    fn bands_make_up_the_whole_picture() {
        let place = |at: u32| Vec3::new((at * 37 % 61) as f32 - 9.3, (at * 23 % 53) as f32 - 5.6, at as f32 + 1.0);
        let (screen, values): (Vec<_>, Vec<_>) = (0..40).map(|at| (place(at), [at as f32])).unzip();
        let triangles = Vec::from_iter((0..38).map(|at| [at, at + 1, at + 2]));
        let (whole, facets) =
            (Raster::draw(&screen, &values, &triangles, 43, 30), Facets::new(&screen, &triangles, 43, 30));
        let bands = [0..12, 12..24, 24..30].map(|rows| Raster::band(&facets, &values, rows));
        let depths = Raster::stacked(43, &bands.each_ref().map(Raster::without_values));
        let pixels = || (0..43).flat_map(|x| (0..30).map(move |y| (x, y)));
        assert!(pixels().filter(|&(x, y)| whole.values(x, y).is_some()).count() > 400);
        for (x, y) in pixels() {
            assert_eq!((bands[y / 12].values(x, y % 12), depths.depth(x, y)), (whole.values(x, y), whole.depth(x, y)));
        }
    }
}
