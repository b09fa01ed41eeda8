//! Local means and local contrast.

use crate::{Image, vectorised};

/// The mean over a square of `2 R + 1` pixels, with the border repeated.
pub fn box_mean<const R: usize>(image: &Image) -> Image {
    let (width, height) = (image.width, image.height);
    let mut mean = Image::filled(width, height, 0.0);
    let mut line = vec![0.0f32; width + 2 * R];
    let share = 1.0 / ((2 * R + 1) * (2 * R + 1)) as f32;
    vectorised(
        #[inline(always)]
        || {
            for y in 0..height {
                let inner = &mut line[R..R + width];
                inner.copy_from_slice(image.row(y));
                for reach in 1..=R {
                    let (above, below) = (image.row(y.saturating_sub(reach)), image.row((y + reach).min(height - 1)));
                    for ((sum, above), below) in inner.iter_mut().zip(above).zip(below) {
                        *sum += above + below;
                    }
                }
                let (first, last) = (inner[0], inner[width - 1]);
                line[..R].fill(first);
                line[R + width..].fill(last);
                for (out, window) in mean.row_mut(y).iter_mut().zip(line.windows(2 * R + 1)) {
                    *out = window.iter().sum::<f32>() * share;
                }
            }
        },
    );
    mean
}

/// Fine detail at an even contrast: the same under any smooth change of light.
///
/// Pores then count as much as a wrinkle or a shadow's edge, which are far stronger but less true
/// to the skin.
pub fn detail(image: &Image) -> Image {
    // Keeps noise in black areas, and the rounding of flat ones, from being raised to full contrast.
    const DARKEST: f32 = 0.02;
    const FAINTEST: f32 = 0.003;
    let (width, height) = (image.width, image.height);
    // Only the last few rows of each step are kept, so that they stay in the nearest cache.
    let (mut bands, mut energies) = (Image::filled(width, 4, 0.0f32), Image::filled(width, 7, 0.0f32));
    let (mut found, mut line) = (Image::filled(width, height, 0.0), vec![0.0f32; width + 6]);
    let within = |y: usize, above: usize| y.saturating_sub(above).min(height - 1);
    vectorised(
        #[inline(always)]
        || {
            for y in 0..height + 3 {
                if y < height {
                    let rows: [_; 5] = std::array::from_fn(|row| image.row(within(y + row, 2)));
                    add_rows(rows, &mut line[3..][..width]);
                    let band = bands.row_mut(y % 4);
                    add_neighbours::<5>(&mut line, band);
                    for ((band, value), square) in band.iter_mut().zip(image.row(y)).zip(&mut line[3..]) {
                        let mean = *band * (1.0 / 25.0);
                        *band = (value - mean) / (mean + DARKEST);
                        *square = *band * *band;
                    }
                    add_neighbours::<7>(&mut line, energies.row_mut(y % 7));
                }
                if let Some(y) = y.checked_sub(3) {
                    let (rows, out): ([_; 7], _) =
                        (std::array::from_fn(|row| energies.row(within(y + row, 3) % 7)), found.row_mut(y));
                    add_rows(rows, out);
                    for (out, band) in out.iter_mut().zip(bands.row(y % 4)) {
                        *out = band / (*out * (1.0 / 49.0) + FAINTEST * FAINTEST).sqrt();
                    }
                }
            }
        },
    );
    found
}

#[inline(always)]
fn add_rows<const N: usize>(mut rows: [&[f32]; N], sums: &mut [f32]) {
    for row in &mut rows {
        *row = &row[..sums.len()];
    }
    for x in 0..sums.len() {
        let mut sum = rows[0][x];
        for row in &rows[1..] {
            sum += row[x];
        }
        sums[x] = sum;
    }
}

/// The `N` around each value of a `line` that has room at each end, where its border is repeated.
#[inline(always)]
fn add_neighbours<const N: usize>(line: &mut [f32], sums: &mut [f32]) {
    let (room, width) = ((line.len() - sums.len()) / 2, sums.len());
    let (first, last) = (line[room], line[room + width - 1]);
    line[..room].fill(first);
    line[room + width..].fill(last);
    add_rows::<N>(std::array::from_fn(|at| &line[room - N / 2 + at..]), sums);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_box_spreads_a_pixel_evenly() {
        let mean = box_mean::<1>(&Image::from_fn(7, 7, |x, y| if (x, y) == (3, 3) { 9.0 } else { 0.0 }));
        assert_eq!(mean.row(2), [0.0, 0.0, 1.0, 1.0, 1.0, 0.0, 0.0]);
        assert_eq!(mean.row(1), [0.0; 7]);
    }

    #[test]
    fn detail_ignores_the_light() {
        let skin = Image::from_fn(32, 32, |x, y| 0.7 + 0.02 * ((x * 7 + y * y * 3) % 5) as f32);
        let (bright, dim) = (detail(&skin), detail(&skin.map(|value| value * 0.5)));
        assert!(bright.pixels.iter().any(|value| value.abs() > 1.0));
        assert!(bright.pixels.iter().zip(&dim.pixels).all(|(a, b)| (a - b).abs() < 0.01));
    }

    #[test]
    fn detail_is_the_band_over_its_local_strength_up_to_the_border() {
        for (width, height) in [(37, 21), (2, 9), (5, 1)] {
            let skin = Image::from_fn(width, height, |x, y| 0.4 + 0.05 * ((x * 7 + y * y * 3) % 5) as f32);
            let band = skin.zip(&box_mean::<2>(&skin), |value, mean| (value - mean) / (mean + 0.02));
            let wanted =
                band.zip(&box_mean::<3>(&band.map(|own| own * own)), |own, energy| own / (energy + 9e-6).sqrt());
            assert!(detail(&skin).pixels.iter().zip(&wanted.pixels).all(|(a, b)| (a - b).abs() < 1e-4));
        }
    }
}
