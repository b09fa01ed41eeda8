//! Finds one small patch of a drawing in the picture, by Lucas-Kanade steps.

use mimetic_core::Image;
use mimetic_core::simd::{LANES, Wide, prefetch};
use nalgebra::{Matrix2, Vector2};

use crate::options::PatchOptions;
use crate::redraw::Drawing;

/// How many pixels away an edge still shows in the detail.
const BLEED: usize = 2;

/// In pixels of the scale that was matched.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Match {
    /// From the drawing to the picture.
    pub shift: Vector2<f32>,
    /// The inverse of the shift's covariance. An edge gives none along itself.
    pub information: Matrix2<f32>,
}

/// A vector of a patch that is `N` pixels wide, from a pixel of an image: one row, or two.
#[inline(always)]
fn rows<V: Wide, const N: usize>(zero: V, image: &Image, pixel: usize) -> V {
    let pixels = &image.pixels[pixel..];
    if N == LANES { zero.load(pixels) } else { zero.load_halves(pixels, &pixels[image.width..]) }
}

/// Each pixel's weight, which falls towards the patch's edges.
const fn taper<const N: usize, const VECTORS: usize>() -> [[f32; LANES]; VECTORS] {
    const fn along(index: usize, length: f32) -> f32 {
        let off_centre = (2.0 * index as f32 + 1.0 - length) / (length + 1.0);
        1.0 - off_centre * off_centre
    }
    let (mut weights, mut pixel) = ([[0.0; LANES]; VECTORS], 0);
    while pixel < N * N {
        weights[pixel / LANES][pixel % LANES] = along(pixel % N, N as f32) * along(pixel / N, N as f32);
        pixel += 1;
    }
    weights
}

/// The corner of an `N` by `N` patch, if it is clear of the image's border.
#[inline(always)]
fn corner<const N: usize>(image: &Image, at: Vector2<f32>) -> Option<[usize; 2]> {
    let (near, far) = (BLEED as f32, (N + BLEED) as f32);
    let inside = at.x >= near && at.y >= near && at.x + far < image.width as f32 && at.y + far < image.height as f32;
    inside.then_some([at.x as i32 as usize, at.y as i32 as usize])
}

/// The trust in a loose part, away from the skin's edge: a closing lid must not drag the iris along.
#[inline(always)]
fn clear_of_skin<V: Wide, const N: usize>(zero: V, trust: &Image, here: usize) -> V {
    let (mut most, down) = (rows::<V, N>(zero, trust, here), BLEED * trust.width);
    for near in [here - BLEED, here + BLEED, here - down, here + down] {
        most = most.max(rows::<V, N>(zero, trust, near));
    }
    zero - most
}

/// The [`rows`] from a share of the way to the next pixel.
#[inline(always)]
fn shifted<V: Wide, const N: usize>(image: &Image, pixel: usize, right: V) -> V {
    rows::<V, N>(right, image, pixel).towards(rows::<V, N>(right, image, pixel + 1), right)
}

/// Matches the patch around `centre`, starting from `guess`. Only pixels of the anchor's own layer,
/// skin or `loose`, count. It is `N` pixels square, which is `VECTORS` in all.
#[inline(always)]
pub(crate) fn find<V: Wide, const N: usize, const VECTORS: usize>(
    zero: V,
    drawing: &Drawing,
    picture: &Image,
    centre: Vector2<f32>,
    loose: bool,
    guess: Vector2<f32>,
    options: &PatchOptions,
) -> Option<Match> {
    let PatchOptions { most_steps, longest_step_px, settled_px2, least_gain, pixels_per_sample, .. } = *options;
    let half = N as f32 / 2.0;
    let offset = Vector2::from(drawing.origin).cast::<f32>();
    let [left, top] = corner::<N>(&drawing.detail, centre.add_scalar(1.0 - half) - offset)?;
    let (taper, Drawing { detail, trust, .. }) = (const { &taper::<N, VECTORS>() }, drawing);

    let origin = Vector2::new(left as f32, top as f32) + offset;
    if let Some([x, y]) = corner::<N>(picture, origin + guess) {
        for row in y..=y + N {
            prefetch(&picture.pixels, row * picture.width + x);
            prefetch(&picture.pixels, row * picture.width + x + N);
        }
    }

    // The weights, and the weighted drawing with its two slopes.
    let mut template = [[zero; 4]; VECTORS];
    let (mut sums, mut slopes) = ([zero; 4], [zero; 4]);
    for (vector, out) in template.iter_mut().enumerate() {
        let here = (top + vector * LANES / N) * detail.width + left;
        let trust = if loose { clear_of_skin::<V, N>(zero, trust, here) } else { rows::<V, N>(zero, trust, here) };
        let (weight, value) = (trust.max(zero) * zero.with(taper[vector]), rows::<V, N>(zero, detail, here));
        let across = (rows::<V, N>(zero, detail, here + 1) - rows::<V, N>(zero, detail, here - 1)) * zero.splat(0.5);
        let down = (rows::<V, N>(zero, detail, here + detail.width) - rows::<V, N>(zero, detail, here - detail.width))
            * zero.splat(0.5);
        *out = [weight, weight * value, weight * across, weight * down];
        sums = [
            sums[0] + weight,
            out[1].mul_add(value, sums[1]),
            out[2].mul_add(value, sums[2]),
            out[3].mul_add(value, sums[3]),
        ];
        slopes =
            [out[2].mul_add(across, slopes[0]), out[2].mul_add(down, slopes[1]), out[3].mul_add(down, slopes[2]), zero];
    }
    let ([area, energy, with_across, with_down], [xx, xy, yy, _]) = (V::sums(sums), V::sums(slopes));
    if area < pixels_per_sample || energy < options.least_energy * area {
        return None;
    }
    // A change of gain can pass for a shift along this direction, so it is projected out.
    let overlap = Vector2::new(with_across, with_down);
    let structure = Matrix2::new(xx, xy, xy, yy) - overlap * overlap.transpose() / energy;
    let inverse = (structure + Matrix2::identity() * (options.damping * (xx + yy))).try_inverse()?;

    let (mut shift, mut likeness) = (guess, 0.0);
    for _ in 0..most_steps {
        let at = origin + shift;
        let [x0, y0] = corner::<N>(picture, at)?;
        let (right, below) = (zero.splat(at.x - x0 as f32), zero.splat(at.y - y0 as f32));
        let (mut sums, start) = ([zero; 4], y0 * picture.width + x0);
        let mut lower = shifted::<V, N>(picture, start, right);
        for (vector, &[weight, drawn, across, down]) in template.iter().enumerate() {
            let here = start + vector * LANES / N * picture.width;
            let upper = if N == LANES { lower } else { shifted::<V, N>(picture, here, right) };
            lower = shifted::<V, N>(picture, here + picture.width, right);
            let seen = upper.towards(lower, below);
            sums = [
                drawn.mul_add(seen, sums[0]),
                (weight * seen).mul_add(seen, sums[1]),
                across.mul_add(seen, sums[2]),
                down.mul_add(seen, sums[3]),
            ];
        }
        let [shared, seen_energy, across, down] = V::sums(sums);
        let seen_energy = seen_energy + 1e-6;
        likeness = shared / (energy * seen_energy).sqrt();
        let gain = likeness.max(least_gain) * (seen_energy / energy).sqrt();
        let step = (inverse * (overlap * (shared / energy) - Vector2::new(across, down)) / gain)
            .cap_magnitude(longest_step_px);
        shift += step;
        if step.norm_squared() < settled_px2 {
            break;
        }
    }
    // Unrelated patches reach some likeness by chance, and more of it the smaller they are.
    let samples = area / pixels_per_sample;
    let chance = (options.chance + options.chance_of_one_sample / samples.sqrt()).min(options.most_chance);
    let belief = ((likeness - chance) / options.convincing).min(1.0);
    let signal = likeness * likeness / (options.noise_ceiling - likeness * likeness);
    (belief > 0.0).then(|| Match { shift, information: structure * (belief * signal * samples / energy) })
}
