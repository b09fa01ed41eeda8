//! Cuts a network's input out of a picture.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{Image, with_wide};
use nalgebra::{Rotation2, Vector2};

pub type Point = Vector2<f32>;

/// How much finer than a crop the picture is left when it is shrunk. Finer would alias, and coarser blur.
const OVERSAMPLING: f32 = 1.5;

/// A square on a picture, in pixels.
#[derive(Debug, Clone, Copy)]
pub struct Square {
    pub centre: Point,
    pub side: f32,
    /// The angle of its top edge, in radians from the picture's x axis towards its y axis.
    pub roll: f32,
}

/// What a crop shows outside the picture.
#[derive(Clone, Copy, PartialEq)]
pub enum Beyond {
    Black,
    Edge,
}

/// The centre and size of the least box at this roll around some points.
pub fn turned_box(points: impl Iterator<Item = Point>, roll: f32) -> (Point, Point) {
    let turn = Rotation2::new(roll);
    let (least, most) = points
        .map(|point| turn.inverse() * point)
        .fold((Point::repeat(f32::MAX), Point::repeat(f32::MIN)), |(least, most), at| (least.inf(&at), most.sup(&at)));
    (turn * (least + most) / 2.0, most - least)
}

impl Square {
    pub fn grown(self, factor: f32) -> Self {
        Self { side: self.side * factor, ..self }
    }

    pub fn turned(self, angle: f32) -> Self {
        Self { roll: self.roll + angle, ..self }
    }

    /// Takes a place on a crop of `size` pixels, measured from its outer corner, into the picture.
    pub fn placing(self, size: usize) -> impl Fn(f32, f32) -> Point {
        let step = Rotation2::new(self.roll).into_inner() * (self.side / size as f32);
        let corner = self.centre - step * Point::repeat(size as f32 / 2.0);
        move |x, y| corner + step * Point::new(x, y)
    }

    /// `size` rows of `size` colours, from `black` to 1. `size` is a multiple of sixteen, and the picture has a pixel.
    pub fn cut(self, picture: &Image<[u8; 3]>, size: usize, beyond: Beyond, black: f32) -> Vec<f32> {
        with_wide!(|zero| self.cut_with(zero, picture, size, beyond, black))
    }

    #[inline(always)]
    fn cut_with<V: Wide>(self, zero: V, picture: &Image<[u8; 3]>, size: usize, beyond: Beyond, black: f32) -> Vec<f32> {
        let shrink = (self.side / size as f32 / OVERSAMPLING).max(1.0);
        let reach = self.side / 2.0 * (self.roll.cos().abs() + self.roll.sin().abs());
        let columns = Cells::covering(self.centre.x, reach, shrink, picture.width);
        let rows = Cells::covering(self.centre.y, reach, shrink, picture.height);
        let small = shrunk(picture, &columns, &rows);

        let (place, gain) = (self.placing(size), (1.0 - black) / 255.0);
        let step = Rotation2::new(self.roll) * Point::new(self.side / size as f32, 0.0);
        let lanes = zero.with(std::array::from_fn(|lane| lane as f32));
        // Each colour is written with its spare value, which the next covers.
        let mut crop = vec![black; size * size * 3 + 1];
        for first in (0..size * size).step_by(LANES) {
            let start = place((first % size) as f32 + 0.5, (first / size) as f32 + 0.5);
            let x = zero.splat(start.x) + lanes * zero.splat(step.x);
            let y = zero.splat(start.y) + lanes * zero.splat(step.y);
            let ((left, across), (top, down)) = (columns.locate(x), rows.locate(y));
            let cells = (top * zero.splat(columns.count as f32) + left).to_array();
            let (x, y, across, down) = (x.to_array(), y.to_array(), across.to_array(), down.to_array());
            let colours = &mut crop[first * 3..][..LANES * 3 + 1];
            for lane in 0..LANES {
                let square = &small[cells[lane] as u32 as usize..][..columns.count + 2];
                let (upper, lower) = (square[..2].as_flattened(), square[columns.count..].as_flattened());
                let pair: [f32; 8] =
                    std::array::from_fn(|at| (upper[at] + down[lane] * (lower[at] - upper[at])) * gain + black);
                let colour: Colour = std::array::from_fn(|at| pair[at] + across[lane] * (pair[at + 4] - pair[at]));
                let is_black = beyond == Beyond::Black && picture.nearest(x[lane], y[lane]).is_none();
                colours[lane * 3..][..4].copy_from_slice(&if is_black { [black; 4] } else { colour });
            }
        }
        crop.pop();
        crop
    }
}

/// A colour with a spare value, which suits the CPU's vectors.
type Colour = [f32; 4];

/// A stretch of one of a picture's axes, divided into equal cells of a pixel or more.
struct Cells {
    first_pixel: usize,
    pixels: usize,
    count: usize,
    per_pixel: f32,
    /// How many pixels a cell may touch.
    taps: usize,
    /// Each cell's first pixel, counted from the stretch's.
    starts: Vec<usize>,
    /// The share of each cell that each of its taps covers.
    shares: Vec<f32>,
}

impl Cells {
    fn covering(centre: f32, reach: f32, width: f32, limit: usize) -> Self {
        let first_pixel = ((centre - reach - width) as usize).min(limit - 1);
        let pixels = ((centre + reach + width + 2.0) as usize).clamp(first_pixel + 1, limit) - first_pixel;
        let count = (pixels as f32 / width).ceil().max(1.0) as usize;
        let width = pixels as f64 / count as f64;
        let taps = if count == pixels { 1 } else { (width as usize + 2).min(pixels) };
        let starts: Vec<usize> = (0..count).map(|cell| ((cell as f64 * width) as usize).min(pixels - taps)).collect();
        let share = |cell: usize, pixel: usize| {
            let (from, pixel) = (cell as f64 * width, pixel as f64);
            (((from + width).min(pixel + 1.0) - from.max(pixel)).max(0.0) / width) as f32
        };
        let shares = (0..count * taps).map(|at| share(at / taps, starts[at / taps] + at % taps)).collect();
        Self { first_pixel, pixels, count, per_pixel: (1.0 / width) as f32, taps, starts, shares }
    }

    #[inline(always)]
    fn each(&self, taps: usize) -> impl Iterator<Item = (usize, &[f32])> {
        self.starts.iter().copied().zip(self.shares.chunks_exact(taps))
    }

    /// The cell at or before each coordinate of the picture, and how far that is towards the next.
    #[inline(always)]
    fn locate<V: Wide>(&self, at: V) -> (V, V) {
        let at = (at + at.splat(0.5 - self.first_pixel as f32)) * at.splat(self.per_pixel) - at.splat(0.5);
        let at = at.max(at.splat(0.0)).min(at.splat((self.count - 1) as f32));
        (at.floor(), at - at.floor())
    }
}

/// The mean colour of each cell, row by row. Spare cells follow, so that each has some below and to its right.
#[inline(always)]
fn shrunk(picture: &Image<[u8; 3]>, columns: &Cells, rows: &Cells) -> Vec<Colour> {
    let count = columns.count * (rows.count + 1) + 1;
    let mut small = Vec::with_capacity(count);
    let (mut line, mut means) = (vec![0.0f32; columns.pixels * 3 + 1], vec![[0.0; 4]; columns.count]);
    for (top, shares) in rows.each(rows.taps) {
        line.fill(0.0);
        for (row, &share) in (rows.first_pixel + top..).zip(shares).filter(|(_, share)| **share > 0.0) {
            let bytes = picture.row(row)[columns.first_pixel..][..columns.pixels].as_flattened();
            for (sum, &byte) in line.iter_mut().zip(bytes) {
                *sum += share * f32::from(byte);
            }
        }
        // Short loops are much quicker with a fixed count.
        match columns.taps {
            1 => shrink_line(&line, columns, 1, &mut means),
            3 => shrink_line(&line, columns, 3, &mut means),
            4 => shrink_line(&line, columns, 4, &mut means),
            taps => shrink_line(&line, columns, taps, &mut means),
        }
        small.extend_from_slice(&means);
    }
    small.resize(count, [0.0; 4]);
    small
}

#[inline(always)]
fn shrink_line(line: &[f32], columns: &Cells, taps: usize, means: &mut [Colour]) {
    for (mean, (left, shares)) in means.iter_mut().zip(columns.each(taps)) {
        let (pixels, mut sum) = (&line[left * 3..][..taps * 3 + 1], [0.0; 4]);
        for tap in 0..taps {
            sum = std::array::from_fn(|channel| sum[channel] + shares[tap] * pixels[tap * 3 + channel]);
        }
        *mean = sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crop_shows_the_places_that_it_says_at_any_scale_and_roll() {
        let picture = Image::from_fn(256, 250, |x, y| [x as u8, y as u8, 51]);
        for (side, roll) in [(9.0, 0.3), (16.0, 0.0), (27.0, 1.0), (61.0, -2.5), (150.0, 3.0)] {
            let square = Square { centre: Point::new(120.3, 131.8), side, roll };
            for (at, colour) in square.cut(&picture, 16, Beyond::Edge, 0.0).chunks(3).enumerate() {
                let place = square.placing(16)((at % 16) as f32 + 0.5, (at / 16) as f32 + 0.5);
                let shown = Point::new(colour[0], colour[1]) * 255.0;
                assert!((shown - place).amax() < 0.12 && (colour[2] - 0.2).abs() < 1e-5, "{side}: {shown} {place}");
            }
        }
    }

    #[test]
    fn fine_stripes_shrink_to_grey() {
        let picture = Image::from_fn(900, 900, |x, y| [(x % 2 * 255) as u8, (y % 2 * 255) as u8, 128]);
        let crop = Square { centre: Point::repeat(450.0), side: 500.0, roll: 0.2 }.cut(&picture, 32, Beyond::Edge, 0.0);
        assert!(crop.iter().all(|value| (value - 0.5).abs() < 0.06));
    }

    #[test]
    fn beyond_the_picture_is_black_or_its_edge() {
        for (width, height, centre) in [(1, 1, 30.0), (40, 3, -1e9), (5, 70, 1e9)] {
            let picture = Image::filled(width, height, [255; 3]);
            let square = Square { centre: Point::repeat(centre), side: 20.0, roll: 0.5 };
            assert!(square.cut(&picture, 16, Beyond::Black, -1.0).iter().all(|&value| value == -1.0));
            assert!(square.cut(&picture, 16, Beyond::Edge, -1.0).iter().all(|value| (value - 1.0).abs() < 1e-5));
        }
    }
}
