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
    const PAIRS: [(f32, f32); 8] =
        [(1.0, 0.0), (0.0, 1.0), (2.0, 2.0), (2.0, -2.0), (3.0, 0.0), (0.0, 3.0), (1.0, 2.0), (2.0, -1.0)];
    Image::from_fn(disparity.width, disparity.height, |x, y| {
        let own = disparity.at(x, y);
        let near = |dx: f32, dy: f32| disparity.nearest(x as f32 + dx, y as f32 + dy).unwrap_or(f32::NAN);
        let middles = PAIRS.iter().map(|&(dx, dy)| (near(dx, dy) + near(-dx, -dy)) / 2.0);
        let (sum, count) =
            middles.filter(|middle| (middle - own).abs() < 1.0).fold((own, 1.0), |(sum, n), d| (sum + d, n + 1.0));
        sum / count
    })
}
