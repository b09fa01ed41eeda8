//! The slow and accurate way to disparity: at each size, search near what the last size found, then fit a surface.

mod bands;
mod drift;
mod likeness;
mod matching;
mod plate;
mod signature;
mod surface;
mod tidy;

use std::ops::Range;

use mimetic_core::filter::box_mean;
use mimetic_core::{Image, vectorised};
use rayon::prelude::*;

use self::bands::Bands;
use self::likeness::Octaves;
use crate::rectify::{Drift, doubled};

/// The first view, its disparities and their confidence. `range` is for pictures halved `levels` times, which is at
/// least once. `redraw` gives both views at full size, once it has removed one more drift between their rows.
pub fn measure(levels: usize, range: Range<i32>, mut redraw: impl FnMut(&Drift) -> [Image; 2]) -> [Image; 3] {
    let mut views = redraw(&Drift::default());
    let mut expected = Image::filled(views[0].width >> levels, views[0].height >> levels, f32::NAN);
    let mut bands = Bands::whole(&expected, &range);
    for level in (1..=levels).rev() {
        let small = views.map(|view| (0..level).fold(view, |view, _| halved(&view)));
        let (disparity, _) = at_one_size(&small, &bands, &expected, level);
        views = redraw(&drift::between(&small, &disparity));
        expected = doubled(&disparity);
        bands = Bands::around(&expected);
    }
    let (mut disparity, confidence) = at_one_size(&views, &bands, &expected, 0);
    let [first, _] = views;
    tidy::clear_backdrop(&first, &mut disparity);
    [first, disparity, confidence]
}

fn at_one_size(views: &[Image; 2], bands: &Bands, expected: &Image, level: usize) -> (Image, Image) {
    let tones = views.each_ref().map(tone);
    let mut disparity = matching::search(views, &tones, bands, expected);
    let octaves = Octaves::new(&tones);
    let faint = tidy::mend(views, &octaves, &mut disparity, expected);
    let likeness = surface::fit(&octaves, &mut disparity, &faint, level);
    let confidence = tidy::judge(&mut disparity, &likeness, level);
    (disparity, confidence)
}

/// Keeps the surround exactly 0, and unmixed with the picture.
fn halved(view: &Image) -> Image {
    let outside = view.map(|value| f32::from(value == 0.0)).halved();
    view.halved().zip(&outside, |value, outside| if outside < 0.3 { value / (1.0 - outside) } else { 0.0 })
}

/// An image made row by row, on every thread.
fn by_rows<T: Copy + Default + Send>(like: &Image, pixel: impl Fn(usize, usize) -> T + Sync) -> Image<T> {
    let mut image = Image::filled(like.width, like.height, T::default());
    image.pixels.par_chunks_mut(like.width).enumerate().for_each(|(y, row)| {
        vectorised(
            #[inline(always)]
            || row.iter_mut().enumerate().for_each(|(x, out)| *out = pixel(x, y)),
        );
    });
    image
}

/// The logarithm of brightness, which exposure only shifts. The surround takes the brightness next to it.
fn tone(view: &Image) -> Image {
    // Keeps noise in black areas from being raised to full contrast.
    const DARKEST: f32 = 0.03;
    let (near, inside) = (box_mean::<4>(view), box_mean::<4>(&view.map(|value| f32::from(value > 0.0))));
    // Further out it takes the mean: an edge there would be in both views, and would match.
    let total = |image: &Image| image.pixels.iter().map(|&value| f64::from(value)).sum::<f64>();
    let mean = (total(&near) / total(&inside).max(1.0)) as f32;
    by_rows(view, |x, y| {
        let own = view.at(x, y);
        (DARKEST + if own > 0.0 { own } else { (near.at(x, y) + 1e-3 * mean) / (inside.at(x, y) + 1e-3) }).ln()
    })
}

/// A share of the way to the mean of each pixel's neighbourhood.
fn softened(image: &Image, share: f32) -> Image {
    image.zip(&box_mean::<1>(image), |own, mean| own + share * (mean - own))
}

fn known(disparity: &Image) -> Image {
    disparity.map(|value| f32::from(!value.is_nan()))
}

fn tent<const R: usize>(image: &Image) -> Image {
    box_mean::<R>(&box_mean::<R>(image))
}
