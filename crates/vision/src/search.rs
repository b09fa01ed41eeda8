//! Semi-global matching over every disparity, for small rectified pictures.

use std::ops::Range;

use mimetic_core::filter::{box_mean, detail};
use mimetic_core::{Image, vectorised};

/// Penalties for a step of one disparity and for a jump, where a wrong match costs about 100.
const STEP: u16 = 24;
const JUMP: u16 = 400;
const UNSEEN: f32 = 0.8;
/// Smaller islands of disparity are mismatches.
const SMALLEST_ISLAND: usize = 120;

/// The first view's disparities, NaN where the two views do not agree on one.
pub fn search(views: [&Image; 2], range: Range<i32>) -> Image {
    let (width, height, depth) = (views[0].width, views[0].height, range.len());
    let costs = matching_costs(views, &range);
    let (mut totals, upwards) =
        rayon::join(|| aggregate(&costs, width, depth, false), || aggregate(&costs, width, depth, true));
    totals.iter_mut().zip(upwards).for_each(|(total, more)| *total += more);

    // The edge of the black surround is in both views, and would match.
    let surround = views.map(|view| box_mean::<5>(&view.map(|brightness| f32::from(brightness == 0.0))));
    let mut disparity = Image::filled(width, height, f32::NAN);
    for (y, row) in totals.chunks(width * depth).enumerate() {
        // The best total that any pixel offers each pixel of the second view, and its disparity.
        let mut claims = vec![(u16::MAX, 0); width + depth];
        let best = |cell: &[u16]| {
            let least = cell.iter().copied().min().unwrap_or(0);
            cell.iter().position(|&total| total == least).unwrap_or(0)
        };
        let winners: Vec<usize> = row.chunks(depth).map(best).collect();
        for (x, &d) in winners.iter().enumerate() {
            claims[x + depth - d] = claims[x + depth - d].min((row[x * depth + d], d));
        }
        for (x, &d) in winners.iter().enumerate() {
            let other = surround[1].nearest((x as i32 - range.start - d as i32) as f32, y as f32).unwrap_or(1.0);
            let agreed = claims[x + depth - d].1.abs_diff(d) <= 1;
            if agreed && d > 0 && d + 1 < depth && surround[0].at(x, y) + other == 0.0 {
                let [before, at, after] = [d - 1, d, d + 1].map(|d| f32::from(row[x * depth + d]));
                let fraction = (before - after) / (2.0 * (before + after - 2.0 * at)).max(1.0);
                disparity.row_mut(y)[x] = (range.start + d as i32) as f32 + fraction;
            }
        }
    }
    remove_islands(&mut disparity, |island| island.len() >= SMALLEST_ISLAND);
    disparity
}

/// By row, then column, then disparity.
fn matching_costs(views: [&Image; 2], range: &Range<i32>) -> Vec<u8> {
    const BATCH: usize = 16;
    let (width, depth) = (views[0].width, range.len());
    let details = views.map(detail);
    let plane = |disparity: i32| {
        let mut difference = Image::filled(width, views[0].height, UNSEEN);
        let start = disparity.clamp(0, width as i32) as usize;
        let other_start = (-disparity).clamp(0, width as i32) as usize;
        for y in 0..difference.height {
            let pairs = details[0].row(y)[start..].iter().zip(&details[1].row(y)[other_start..]);
            difference.row_mut(y)[start..]
                .iter_mut()
                .zip(pairs)
                .for_each(|(out, (a, b))| *out = (a - b).abs().min(1.6));
        }
        box_mean::<2>(&difference)
    };
    let mut costs = vec![0; views[0].pixels.len() * depth];
    for first in (0..depth).step_by(BATCH) {
        let planes: Vec<Image> = (first..depth.min(first + BATCH)).map(|d| plane(range.start + d as i32)).collect();
        for (pixel, cell) in costs.chunks_mut(depth).enumerate() {
            cell[first..].iter_mut().zip(&planes).for_each(|(cost, plane)| *cost = (plane.pixels[pixel] * 128.0) as u8);
        }
    }
    costs
}

/// Sums the cheapest paths that reach each pixel along its row and down its column.
fn aggregate(costs: &[u8], width: usize, depth: usize, backwards: bool) -> Vec<u16> {
    let count = costs.len() / depth;
    let mut totals = vec![0u16; costs.len()];
    // A path's costs so far, between two guards, for each column and then for the row.
    let mut fresh = vec![0u16; depth + 2];
    (fresh[0], fresh[depth + 1]) = (JUMP * 4, JUMP * 4);
    let mut paths = vec![fresh.clone(); width + 1];
    let mut next = fresh.clone();
    vectorised(
        #[inline(always)]
        || {
            for step in 0..count {
                let pixel = if backwards { count - 1 - step } else { step };
                if step % width == 0 {
                    paths[width].copy_from_slice(&fresh);
                }
                let (costs, totals) = (&costs[pixel * depth..][..depth], &mut totals[pixel * depth..][..depth]);
                for path in [step % width, width] {
                    let last = &paths[path][..depth + 2];
                    let least = last.iter().fold(u16::MAX, |least, &cost| least.min(cost));
                    let out = &mut next[1..=depth];
                    for d in 0..depth {
                        let way = last[d + 1].min(last[d].min(last[d + 2]) + STEP).min(least + JUMP);
                        out[d] = u16::from(costs[d]) + way - least;
                        totals[d] += out[d];
                    }
                    std::mem::swap(&mut paths[path], &mut next);
                }
            }
        },
    );
    totals
}

/// Removes each connected piece of surface that `keep`, given its pixels, refuses.
pub fn remove_islands(disparity: &mut Image, keep: impl Fn(&[usize]) -> bool) {
    let (width, pixels) = (disparity.width, &mut disparity.pixels);
    let mut visited: Vec<bool> = pixels.iter().map(|value| value.is_nan()).collect();
    for seed in 0..pixels.len() {
        if std::mem::replace(&mut visited[seed], true) {
            continue;
        }
        let (mut island, mut next) = (vec![seed], 0);
        while let Some(&pixel) = island.get(next) {
            next += 1;
            for near in [pixel.wrapping_sub(1), pixel + 1, pixel.wrapping_sub(width), pixel + width] {
                if visited.get(near) == Some(&false) && (pixels[near] - pixels[pixel]).abs() < 1.5 {
                    visited[near] = true;
                    island.push(near);
                }
            }
        }
        if !keep(&island) {
            island.into_iter().for_each(|pixel| pixels[pixel] = f32::NAN);
        }
    }
}
