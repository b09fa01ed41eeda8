//! Disparity below a pixel. The second view is warped onto the first, so slant does not blur a match.

use mimetic_core::Image;
use mimetic_core::filter::{box_mean, detail};

const ROUNDS: usize = 4;

fn window(image: &Image) -> Image {
    box_mean::<3>(&box_mean::<3>(image))
}

/// Improves `disparity`, and returns how alike the views then are at each pixel, from 0 to 1.
pub fn refine(views: [&Image; 2], disparity: &mut Image) -> Image {
    let (width, height) = (disparity.width, disparity.height);
    let [first, second] = views.map(detail);
    let slope =
        Image::from_fn(width, height, |x, y| (first.at((x + 1).min(width - 1), y) - first.at(x.max(1) - 1, y)) / 2.0);
    let known = disparity.map(|value| f32::from(!value.is_nan()));
    let warp = |disparity: &Image| {
        Image::from_fn(width, height, |x, y| known.at(x, y) * second.sample(x as f32 - disparity.at(x, y), y as f32))
    };
    let stiffness = window(&slope.zip(&known, |slope, known| slope * slope * known));
    for _ in 0..ROUNDS {
        *disparity = smoothed(disparity);
        let pull = window(
            &warp(disparity)
                .zip(&first, |a, b| a - b)
                .zip(&slope, |miss, slope| miss * slope)
                .zip(&known, |a, b| a * b),
        );
        let step = pull.zip(&stiffness, |pull, stiffness| (pull / (stiffness + 0.02)).clamp(-0.7, 0.7));
        *disparity = disparity.zip(&step, |value, step| value + step);
    }
    let warped = warp(disparity);
    let energies = window(&first.map(|a| a * a)).zip(&window(&warped.map(|b| b * b)), |a, b| (a * b).sqrt());
    window(&first.zip(&warped, |a, b| a * b))
        .zip(&energies, |shared, energy| (shared / (energy + 1e-3)).clamp(0.0, 1.0))
}

/// Averages each pixel with pairs of opposite neighbours on its own surface, which keeps planes.
fn smoothed(disparity: &Image) -> Image {
    const PAIRS: [(isize, isize); 8] = [(1, 0), (0, 1), (2, 2), (2, -2), (3, 0), (0, 3), (1, 2), (2, -1)];
    const REACH: usize = 3;
    let (width, height) = (disparity.width, disparity.height);
    let mut bordered = Image::filled(width + 2 * REACH, height + 2 * REACH, f32::NAN);
    (0..height).for_each(|y| bordered.row_mut(y + REACH)[REACH..][..width].copy_from_slice(disparity.row(y)));
    let mut sums = disparity.clone();
    for y in 0..height {
        let near = |dx: isize, dy: isize| {
            &bordered.row((y + REACH).wrapping_add_signed(dy))[REACH.wrapping_add_signed(dx)..][..width]
        };
        let (own, sums, mut counts) = (disparity.row(y), sums.row_mut(y), vec![1.0f32; width]);
        for (before, after) in PAIRS.map(|(dx, dy)| (near(dx, dy), near(-dx, -dy))) {
            for x in 0..width {
                let middle = (before[x] + after[x]) / 2.0;
                let is_near = (middle - own[x]).abs() < 1.0;
                sums[x] += if is_near { middle } else { 0.0 };
                counts[x] += f32::from(is_near);
            }
        }
        sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum /= count);
    }
    sums
}
