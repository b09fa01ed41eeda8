//! A thin plate on springs, solved by conjugate gradients.

use mimetic_core::filter::box_mean;
use mimetic_core::{Image, vectorised};
use rayon::prelude::*;

/// Rows that one thread takes at a time. Sums are by strip, so threads do not change them.
const STRIP: usize = 32;
const SIZES: usize = 5;

pub struct Plate {
    pub springs: Image,
    /// Against bending along rows and along columns. It is 0 where a neighbour would be outside.
    pub rigidity: [Image; 2],
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let ((a, rest), (b, other)) = (a.as_chunks::<16>(), b.as_chunks::<16>());
    let lanes = a.iter().zip(b).fold([0.0f32; 16], |sum, (a, b)| std::array::from_fn(|k| sum[k] + a[k] * b[k]));
    lanes.into_iter().chain(rest.iter().zip(other).map(|(a, b)| a * b)).map(f64::from).sum()
}

fn total(strips: impl IndexedParallelIterator<Item = f64>) -> f64 {
    strips.collect::<Vec<_>>().iter().sum()
}

fn add(sum: &mut Image, factor: f32, more: &Image) {
    sum.pixels.iter_mut().zip(&more.pixels).for_each(|(sum, more)| *sum += factor * more);
}

/// The preconditioner: the movements at every size, added up. Returns their product with the load.
/// Without the larger sizes, a broad bend would take hundreds of iterations.
fn guess(gives: &[Image], load: &Image, moved: &mut Image) -> f64 {
    let mut broad = Image::filled(load.width.div_ceil(2), load.height.div_ceil(2), 0.0);
    if gives.len() > 1 {
        guess(&gives[1..], &load.halved(), &mut broad);
    }
    total(moved.pixels.par_chunks_mut(STRIP * load.width).enumerate().map(|(strip, rows)| {
        let (mut line, mut work) = (vec![0.0; broad.width + 2], 0.0);
        for (y, out) in (strip * STRIP..).zip(rows.chunks_mut(load.width)) {
            let other = (y / 2 + y % 2 * 2).clamp(1, broad.height) - 1;
            for ((blend, near), far) in line[1..].iter_mut().zip(broad.row(y / 2)).zip(broad.row(other)) {
                *blend = (3.0 * near + far) / 16.0;
            }
            (line[0], line[broad.width + 1]) = (line[1], line[broad.width]);
            out.iter_mut().zip(load.row(y)).zip(gives[0].row(y)).for_each(|((out, load), give)| *out = load * give);
            for (pair, near) in out.as_chunks_mut::<2>().0.iter_mut().zip(line.windows(3)) {
                *pair = [pair[0] + 3.0 * near[1] + near[0], pair[1] + 3.0 * near[1] + near[2]];
            }
            work += dot(out, load.row(y));
        }
        work
    }))
}

impl Plate {
    /// The movement from `shape` that balances `load`, with the springs at rest in `shape`.
    pub fn settle(&self, shape: &Image, load: Image, iterations: usize) -> Image {
        let (gives, strip) = (self.gives(), STRIP * shape.width);
        let [mut moved, mut way, mut force] = [0; 3].map(|_| shape.map(|_| 0.0));
        self.resist(shape, 0.0, &mut force);
        let (mut left, mut size) = (load.zip(&force, |load, force| load - force), f64::INFINITY);
        for _ in 0..iterations {
            let next = guess(&gives, &left, &mut force);
            let kept = (next / std::mem::replace(&mut size, next)) as f32;
            (way.pixels.par_chunks_mut(strip).zip(force.pixels.par_chunks(strip)))
                .for_each(|(way, fresh)| way.iter_mut().zip(fresh).for_each(|(way, fresh)| *way = fresh + kept * *way));
            let work = self.resist(&way, 1.0, &mut force);
            if work <= 0.0 || size <= 0.0 {
                break;
            }
            let length = (size / work) as f32;
            rayon::join(|| add(&mut moved, length, &way), || add(&mut left, -length, &force));
        }
        moved
    }

    /// About how far the plate gives under a load on one pixel, and on a bump of each doubled size.
    fn gives(&self) -> Vec<Image> {
        let mut springs = self.springs.clone();
        let mut bending = box_mean::<1>(&self.rigidity[0].zip(&self.rigidity[1], |across, down| 6.0 * (across + down)));
        let mut gives = vec![springs.zip(&bending, |spring, bending| 1.0 / (spring + bending))];
        while gives.len() < SIZES && springs.width.is_multiple_of(2) && springs.height.is_multiple_of(2) {
            (springs, bending) = (springs.halved(), bending.halved().map(|bending| bending / 16.0));
            gives.push(springs.zip(&bending, |spring, bending| 1.0 / (spring + bending / 2.0)));
        }
        gives
    }

    /// The force against a shape from bending and from `sprung` times the springs. Returns its product with the shape.
    fn resist(&self, shape: &Image, sprung: f32, force: &mut Image) -> f64 {
        let (width, last) = (shape.width, shape.height - 1);
        total(force.pixels.par_chunks_mut(STRIP * width).enumerate().map(|(strip, rows)| {
            let (mut moments, mut work) = (vec![0.0; width + 2], 0.0);
            vectorised(
                #[inline(always)]
                || {
                    for (y, out) in (strip * STRIP..).zip(rows.chunks_mut(width)) {
                        let near = |k: usize| (y + k).saturating_sub(2).min(last);
                        let (a, b, c) = (shape.row(near(0)), shape.row(near(1)), shape.row(y));
                        let (d, e, down) = (shape.row(near(3)), shape.row(near(4)), &self.rigidity[1]);
                        let (above, here, below) = (down.row(near(1)), down.row(y), down.row(near(3)));
                        let (across, springs) = (self.rigidity[0].row(y), self.springs.row(y));
                        for ((moment, near), rigidity) in moments[2..].iter_mut().zip(c.windows(3)).zip(&across[1..]) {
                            *moment = rigidity * ((near[0] - near[1]) + (near[2] - near[1]));
                        }
                        for (((out, near), spring), own) in out.iter_mut().zip(moments.windows(3)).zip(springs).zip(c) {
                            *out = near[0] - 2.0 * near[1] + near[2] + sprung * spring * own;
                        }
                        for (factor, rigidity, [p, q, r]) in
                            [(1.0, above, [a, b, c]), (-2.0, here, [b, c, d]), (1.0, below, [c, d, e])]
                        {
                            for ((((out, rigidity), p), q), r) in out.iter_mut().zip(rigidity).zip(p).zip(q).zip(r) {
                                *out += factor * rigidity * ((p - q) + (r - q));
                            }
                        }
                        work += dot(out, c);
                    }
                },
            );
            work
        }))
    }
}
