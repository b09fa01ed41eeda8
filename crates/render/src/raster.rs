use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Vec3, with_wide};

/// Eight neighbouring pixels of a row.
#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
pub struct Span<const N: usize> {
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
    spans: Vec<Span<N>>,
}

impl Raster<0> {
    pub fn depth_only(screen: &[Vec3], triangles: &[[u32; 3]], width: usize, height: usize) -> Self {
        Self::draw(screen, &vec![[]; screen.len()], triangles, width, height)
    }
}

impl<const N: usize> Raster<N> {
    /// Draws the triangles that face the camera, given each vertex's pixel, depth and values.
    pub fn draw(screen: &[Vec3], values: &[[f32; N]], triangles: &[[u32; 3]], width: usize, height: usize) -> Self {
        let (stride, empty) =
            (width.div_ceil(LANES), Span { depth: [f32::INFINITY; LANES], values: [[0.0; LANES]; N] });
        let mut raster = Self { width, height, stride, spans: vec![empty; stride * height] };
        with_wide!(|zero| for &[a, b, c] in triangles {
            let (a, b, c) = (a as usize, b as usize, c as usize);
            raster.fill(zero, [&screen[a], &screen[b], &screen[c]], [&values[a], &values[b], &values[c]]);
        });
        raster
    }

    #[inline(always)]
    fn fill<V: Wide>(&mut self, zero: V, [a, b, c]: [&Vec3; 3], [at_a, at_b, at_c]: [&[f32; N]; 3]) {
        let (ab, ac) = ([b.x - a.x, b.y - a.y], [c.x - a.x, c.y - a.y]);
        // With y downwards, a triangle that faces the camera has a negative area.
        let area = ab[0] * ac[1] - ab[1] * ac[0];
        let (least, most) = (|a: f32, b: f32| if a < b { a } else { b }, |a: f32, b: f32| if a > b { a } else { b });
        let left = most(least(least(a.x, b.x), c.x), 0.0).ceil();
        let top = most(least(least(a.y, b.y), c.y), 0.0).ceil();
        let right = least(most(most(a.x, b.x), c.x), self.width as f32 - 1.0);
        let bottom = least(most(most(a.y, b.y), c.y), self.height as f32 - 1.0);
        if !((area < -1e-8) & (left <= right) & (top <= bottom)) {
            return;
        }
        let inverse = 1.0 / area;
        let (second_down, third_down) = (zero.splat(-ac[0] * inverse), zero.splat(ab[0] * inverse));
        let (one, margin) = (zero.splat(1.0), zero.splat(-1e-4));
        let (top, rows) = (top as i32, bottom as i32 + 1 - top as i32);
        for column in left as i32 / LANES as i32..right as i32 / LANES as i32 + 1 {
            let across =
                zero.with([0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]) + zero.splat((column * LANES as i32) as f32 - a.x);
            let down = zero.splat(top as f32 - a.y);
            let mut second = across * zero.splat(ac[1] * inverse) + down * second_down;
            let mut third = across * zero.splat(-ab[1] * inverse) + down * third_down;
            let mut index = top as usize * self.stride + column as usize;
            for _ in 0..rows {
                let span = &mut self.spans[index];
                let first = one - second - third;
                let old = zero.with(span.depth);
                let depth = first * zero.splat(a.z) + second * zero.splat(b.z) + third * zero.splat(c.z);
                // The margin closes the cracks that rounding leaves along shared edges.
                let depth = first.min(second).min(third).if_below(margin, old, depth);
                span.depth = depth.min(old).to_array();
                // A plain choice would be compiled to a masked store, which AMD's processors are slow at.
                let gate = depth.if_below(old, zero.splat(f32::INFINITY), zero.splat(f32::NEG_INFINITY));
                for k in 0..N {
                    let value =
                        first * zero.splat(at_a[k]) + second * zero.splat(at_b[k]) + third * zero.splat(at_c[k]);
                    span.values[k] = value.min(gate).max(zero.with(span.values[k]).min(zero - gate)).to_array();
                }
                (second, third, index) = (second + second_down, third + third_down, index + self.stride);
            }
        }
    }

    /// The last span of a row may run past the picture.
    #[inline(always)]
    pub fn row(&self, y: usize) -> &[Span<N>] {
        &self.spans[y * self.stride..][..self.stride]
    }

    #[inline]
    pub fn depth(&self, x: usize, y: usize) -> f32 {
        self.spans[y * self.stride + x / LANES].depth[x % LANES]
    }

    pub fn values(&self, x: usize, y: usize) -> Option<[f32; N]> {
        self.depth(x, y).is_finite().then(|| self.row(y)[x / LANES].values.each_ref().map(|lanes| lanes[x % LANES]))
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
}
