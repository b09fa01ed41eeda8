use std::ops::Range;

use crate::simd::{LANES, Wide, prefetch};
use crate::vectorised;

/// One channel, row by row. Pixel centres lie on whole coordinates.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Image<T = f32> {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<T>,
}

/// A full-size pixel coordinate, in the image halved `level` times.
#[inline]
pub fn to_level(coordinate: f32, level: usize) -> f32 {
    (coordinate + 0.5) / (1 << level) as f32 - 0.5
}

#[inline]
pub fn from_level(coordinate: f32, level: usize) -> f32 {
    (coordinate + 0.5) * (1 << level) as f32 - 0.5
}

impl<T: Copy> Image<T> {
    pub fn filled(width: usize, height: usize, value: T) -> Self {
        Self { width, height, pixels: vec![value; width * height] }
    }

    pub fn from_fn(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> T) -> Self {
        let mut pixels = Vec::with_capacity(width * height);
        for y in 0..height {
            pixels.extend((0..width).map(|x| pixel(x, y)));
        }
        Self { width, height, pixels }
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> T {
        self.pixels[y * self.width + x]
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[T] {
        &self.pixels[y * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.pixels[y * self.width..][..self.width]
    }

    pub fn cropped(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let (width, height) = (columns.len(), rows.len());
        Self { width, height, pixels: rows.map(|y| &self.row(y)[columns.clone()]).collect::<Vec<_>>().concat() }
    }

    /// The pixel that holds a position, if any does.
    #[inline]
    pub fn nearest(&self, x: f32, y: f32) -> Option<T> {
        let (x, y) = (x + 0.5, y + 0.5);
        let inside = x >= 0.0 && y >= 0.0 && x < self.width as f32 && y < self.height as f32;
        inside.then(|| self.at(x as usize, y as usize))
    }

    #[inline(always)]
    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Image<U> {
        let pixels = self.pixels.iter().map(|&pixel| change(pixel)).collect();
        Image { width: self.width, height: self.height, pixels }
    }

    #[inline(always)]
    pub fn zip<U: Copy, V>(&self, other: &Image<U>, combine: impl Fn(T, U) -> V) -> Image<V> {
        let pixels = self.pixels.iter().zip(&other.pixels).map(|(&a, &b)| combine(a, b)).collect();
        Image { width: self.width, height: self.height, pixels }
    }
}

impl<T: Copy + Into<f32>> Image<T> {
    /// Half the size, filtered against aliasing.
    pub fn halved(&self) -> Image {
        self.halved_times(1.0)
    }

    fn halved_times(&self, gain: f32) -> Image {
        let mut half = Image::filled((self.width / 2).max(1), (self.height / 2).max(1), 0.0);
        let mut line = vec![0.0f32; self.width + 3];
        vectorised(
            #[inline(always)]
            || {
                for y in 0..half.height {
                    let [a, b, c, d] = [0, 1, 2, 3].map(|k| self.row((2 * y + k).clamp(1, self.height) - 1));
                    let inner = &mut line[1..=self.width];
                    for x in 0..self.width {
                        inner[x] = a[x].into() + d[x].into() + 3.0 * (b[x].into() + c[x].into());
                    }
                    (line[0], line[self.width + 1]) = (line[1], line[self.width]);
                    let pairs = line.as_chunks::<2>().0;
                    for ((out, left), right) in half.row_mut(y).iter_mut().zip(pairs).zip(&pairs[1..]) {
                        *out = (left[0] + right[1] + 3.0 * (left[1] + right[0])) * (gain / 64.0);
                    }
                }
            },
        );
        half
    }
}

impl Image {
    #[inline]
    pub fn contains(&self, x: f32, y: f32) -> bool {
        x >= 0.0 && y >= 0.0 && x <= (self.width - 1) as f32 && y <= (self.height - 1) as f32
    }

    /// Bilinear, with the border repeated. Needs two pixels each way.
    #[inline(always)]
    pub fn sample(&self, x: f32, y: f32) -> f32 {
        let x = x.min(self.width as f32 - 1.001).max(0.0);
        let y = y.min(self.height as f32 - 1.001).max(0.0);
        let (column, row) = (x as i32, y as i32);
        let (across, down) = (x - column as f32, y - row as f32);
        let corners = &self.pixels[row as usize * self.width + column as usize..][..self.width + 2];
        let top = corners[0] + across * (corners[1] - corners[0]);
        let bottom = corners[self.width] + across * (corners[self.width + 1] - corners[self.width]);
        top + down * (bottom - top)
    }

    /// [`Self::sample`] at sixteen positions. It is quickest where they lie within a few pixels of each other.
    #[inline(always)]
    pub fn sample_wide<V: Wide>(&self, x: V, y: V) -> V {
        let x = x.max(x.splat(0.0)).min(x.splat((self.width as f32 - 1.0).next_down()));
        let y = y.max(x.splat(0.0)).min(x.splat((self.height as f32 - 1.0).next_down()));
        let (columns, rows) = (x.floor(), y.floor());
        // A table is quick only where it stays in registers.
        let near = if V::REGISTERS > 16 { self.corners_by_table(columns, rows) } else { None };
        let corners = match near {
            Some(corners) => corners,
            None => self.corners_by_pairs(columns, rows),
        };
        corners[0].towards(corners[1], x - columns).towards(corners[2].towards(corners[3], x - columns), y - rows)
    }

    /// Each pixel, the next, and the two below those, if all are within one small square.
    #[inline(always)]
    fn corners_by_table<V: Wide>(&self, columns: V, rows: V) -> Option<[V; 4]> {
        const NEAR: usize = 8;
        let (left, top, width) = (columns.least(), rows.least(), self.width);
        let (across, down) = (columns - columns.splat(left), rows - rows.splat(top));
        let start = top as i32 as usize * width + left as i32 as usize;
        let near = self.pixels.get(start..start + (NEAR - 1) * width + NEAR)?;
        if across.max(down).lanes_below(down.splat(NEAR as f32 - 1.0)) != u16::MAX {
            return None;
        }
        self.prefetch_below(start);
        let mut table = [down; 4];
        for (pair, rows) in table.iter_mut().enumerate() {
            *rows = down.load_halves(&near[2 * pair * width..], &near[(2 * pair + 1) * width..]);
        }
        let upper = down.mul_add(down.splat(NEAR as f32), across);
        let (lower, one) = (upper + down.splat(NEAR as f32), down.splat(1.0));
        Some([
            upper.look_up(&table),
            (upper + one).look_up(&table),
            lower.look_up(&table),
            (lower + one).look_up(&table),
        ])
    }

    /// The same, wherever they are. Two neighbours are read as one word.
    #[inline(always)]
    fn corners_by_pairs<V: Wide>(&self, columns: V, rows: V) -> [V; 4] {
        // No start is past the last, but saying so saves checking each one.
        let last = (self.pixels.len() - self.width - 2) as u32;
        let (across, down, mut starts) = (columns.to_indices(), rows.to_indices(), [0; LANES]);
        for lane in 0..LANES {
            starts[lane] = (down[lane] * self.width as u32 + across[lane]).min(last);
        }
        self.prefetch_below(starts[0] as usize);
        let mut corners = [rows; 4];
        for row in 0..2 {
            let (pixels, mut pairs) = (&self.pixels[row * self.width..][..last as usize + 2], [0; LANES]);
            for (pair, start) in pairs.iter_mut().zip(starts) {
                let start = start as usize;
                *pair = u64::from_le(bytemuck::pod_read_unaligned(bytemuck::cast_slice(&pixels[start..start + 2])));
            }
            let (mut left, mut right) = ([0.0; LANES], [0.0; LANES]);
            for lane in 0..LANES {
                left[lane] = f32::from_bits(u32::from_le(pairs[lane] as u32));
                right[lane] = f32::from_bits(u32::from_le((pairs[lane] >> 32) as u32));
            }
            (corners[2 * row], corners[2 * row + 1]) = (rows.with(left), rows.with(right));
        }
        corners
    }

    /// Most likely the rows below a pixel come next, and the processor follows too few rows to foresee that.
    #[inline(always)]
    fn prefetch_below(&self, pixel: usize) {
        for row in 8..12 {
            prefetch(&self.pixels, pixel + row * self.width);
        }
    }
}

/// A grey frame at the depth that it was decoded in.
#[derive(Debug, Clone, PartialEq)]
pub enum Picture {
    Eight(Image<u8>),
    Sixteen(Image<u16>),
}

impl Picture {
    /// Brightness from 0 to 1, halved `level` times.
    pub fn level(&self, level: usize) -> Image {
        match self {
            Self::Eight(image) => reduced(image, level, 1.0 / 255.0),
            Self::Sixteen(image) => reduced(image, level, 1.0 / 65535.0),
        }
    }
}

fn reduced<T: Copy + Into<f32>>(image: &Image<T>, level: usize, gain: f32) -> Image {
    match level {
        0 => image.map(|pixel| pixel.into() * gain),
        _ => (1..level).fold(image.halved_times(gain), |image, _| image.halved()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ramp_keeps_its_place_at_every_level() {
        let picture = Picture::Eight(Image::from_fn(101, 80, |x, y| (x + y) as u8));
        for level in 0..4 {
            let value = picture.level(level).sample(to_level(50.25, level), to_level(37.0, level));
            assert!((value * 255.0 - 87.25).abs() < 1e-3, "level {level}: {value}");
        }
    }

    #[test]
    fn a_table_and_pairs_give_the_same_corners() {
        let (image, zero) = (Image::from_fn(40, 30, |x, y| (100 * y + x) as f32), crate::simd::Portable::default());
        let [columns, rows] = [4, 7].map(|period| zero.with(std::array::from_fn(|lane| (9 + lane % period) as f32)));
        let pairs = image.corners_by_pairs(columns, rows).map(Wide::to_array);
        assert_eq!(pairs.map(|corner| corner[5]), [1410.0, 1411.0, 1510.0, 1511.0]);
        assert_eq!(image.corners_by_table(columns, rows).map(|table| table.map(Wide::to_array)), Some(pairs));
        assert!(image.corners_by_table(columns + columns + columns, rows).is_none());
    }

    #[test]
    fn many_samples_are_as_each_alone_however_they_are_spread() {
        let image = Image::from_fn(40, 30, |x, y| ((x * 7 + y * y * 3) % 11) as f32);
        for (start, step) in [(3.2, 0.37), (-2.0, 0.4), (24.5, 0.45), (1.1, 2.3)] {
            let [x, y] = [1.0, 0.9].map(|gain| std::array::from_fn(|lane| start + gain * step * lane as f32));
            let found = crate::with_wide!(|zero| image.sample_wide(zero.with(x), zero.with(y)).to_array());
            assert!((0..LANES).all(|lane| (found[lane] - image.sample(x[lane], y[lane])).abs() < 0.02), "{start}");
        }
    }
}
