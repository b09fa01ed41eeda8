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
    vectorised(
        #[inline(always)]
        || {
            let mut band = box_mean::<2>(image);
            for (mean, value) in band.pixels.iter_mut().zip(&image.pixels) {
                *mean = (value - *mean) / (*mean + DARKEST);
            }
            let energy = box_mean::<3>(&band.map(|value| value * value));
            for (value, energy) in band.pixels.iter_mut().zip(&energy.pixels) {
                *value /= (energy + FAINTEST * FAINTEST).sqrt();
            }
            band
        },
    )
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
}
