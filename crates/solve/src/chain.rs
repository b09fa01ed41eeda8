//! The chain rule from skin points to activations and slip, shared by every point loss.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{FrameState, HeadFrame, with_wide};
use mimetic_rig::{BLOCK, Block, Lanes, Mix};
use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::Model;
use crate::model::Posed;
use crate::normal::FrameNormal;

/// What all the losses want of one point, in capture space.
#[derive(Debug, Clone, Copy, Default)]
pub struct PointPull {
    /// xx, xy, xz, yy, yz, zz.
    curvature: [f64; 6],
    gradient: [f64; 3],
}

impl PointPull {
    #[inline(always)]
    pub fn add(&mut self, weight: f64, residual: f64, &[x, y, z]: &[f64; 3]) {
        self.curvature
            .iter_mut()
            .zip([x * x, x * y, x * z, y * y, y * z, z * z])
            .for_each(|(sum, v)| *sum += weight * v);
        self.gradient.iter_mut().zip([x, y, z]).for_each(|(sum, v)| *sum += weight * residual * v);
    }
}

const ZERO: Lanes = [[0.0; BLOCK]; 3];
/// A lone frame's blocks are shared among threads in parts of at least so many, and at most so many parts.
const LEAST_PART: usize = 16;
const MOST_PARTS: usize = 8;

/// What takes the pulls on one frame's points to its unknowns.
pub struct Chain<'a> {
    model: &'a Model<'a>,
    posed: &'a Posed,
    pulls: &'a [PointPull],
    muscles: usize,
    turns: Matrix3<f32>,
    shifts: Matrix3<f32>,
}

/// For each point of a block, three residuals and their rows in the rig's axes, which have its pull.
struct Rows {
    residuals: Lanes,
    rows: [Lanes; 3],
}

impl<'a> Chain<'a> {
    pub fn new(model: &'a Model, state: &FrameState, posed: &'a Posed, pulls: &'a [PointPull]) -> Self {
        let (turns, shifts) = HeadFrame::slip_slopes(&state.slip);
        Self { model, posed, pulls, muscles: state.activations.len(), turns: turns.cast(), shifts: shifts.cast() }
    }

    /// A frame that `is_alone` has the threads to itself. Its parts do not depend on how many there are.
    pub fn add_to(&self, normal: &mut FrameNormal, is_alone: bool) {
        let blocks = &self.model.basis.blocks;
        let parts = (blocks.len() / LEAST_PART).min(MOST_PARTS);
        if !is_alone || parts < 2 {
            return with_wide!(|zero| self.add_blocks(zero, blocks, normal));
        }
        let part = |blocks: &[Block]| {
            let mut own = FrameNormal::new(self.muscles + 6, 1);
            with_wide!(|zero| self.add_blocks(zero, blocks, &mut own));
            own
        };
        let parts: Vec<_> = blocks.par_chunks(blocks.len().div_ceil(parts)).map(part).collect();
        parts.iter().for_each(|part| normal.absorb(part));
    }

    #[inline(always)]
    fn add_blocks<V: Wide>(&self, zero: V, blocks: &[Block], normal: &mut FrameNormal) {
        let mut jacobian = BlockJacobian { slot: vec![None; self.muscles], ..BlockJacobian::default() };
        for block in blocks {
            let Some(rows) = self.rows(block) else { continue };
            jacobian.start_with_muscles(zero, block, &self.posed.mix);
            let (mut arms, pivot) = (ZERO, self.model.head.pivot.cast::<f32>());
            for (lane, &point) in block.points.iter().enumerate().take(BLOCK) {
                [arms[0][lane], arms[1][lane], arms[2][lane]] = (self.posed.on_rig[point] - pivot).into();
            }
            for axis in 0..6 {
                let mut column = ZERO;
                for (k, lanes) in column.iter_mut().enumerate() {
                    let (next, last) = ((k + 1) % 3, (k + 2) % 3);
                    for lane in 0..BLOCK {
                        lanes[lane] = match axis {
                            0..3 => {
                                self.turns[(next, axis)] * arms[last][lane]
                                    - self.turns[(last, axis)] * arms[next][lane]
                            }
                            _ => self.shifts[(k, axis - 3)],
                        };
                    }
                }
                jacobian.unknowns.push(self.muscles + axis);
                jacobian.columns.push(Column(column));
            }
            jacobian.add_to(zero, normal, &rows);
        }
    }

    /// By Cholesky's factor of each curvature, unless nothing pulls on the block.
    #[inline(always)]
    fn rows(&self, block: &Block) -> Option<Rows> {
        let (mut curvatures, mut gradients, mut is_pulled) = ([[0.0; BLOCK]; 6], [[0.0; BLOCK]; 3], false);
        for (lane, &point) in block.points.iter().enumerate().take(BLOCK) {
            let PointPull { curvature, gradient } = &self.pulls[point];
            (0..6).for_each(|at| curvatures[at][lane] = curvature[at]);
            (0..3).for_each(|at| gradients[at][lane] = gradient[at]);
            is_pulled |= curvature[0] + curvature[3] + curvature[5] > 0.0;
        }
        if !is_pulled {
            return None;
        }
        let ([xx, xy, xz, yy, yz, zz], turn) = (&curvatures, self.posed.turn.matrix().data.0);
        let mut found = Rows { residuals: ZERO, rows: [ZERO; 3] };
        for lane in 0..BLOCK {
            let size = xx[lane] + yy[lane] + zz[lane];
            // Most losses leave some direction unmeasured, which needs a pivot all the same.
            let (floor, kept) = (size * 1e-9 + 1e-30, if size > 0.0 { 1.0 } else { 0.0 });
            let a = (xx[lane] + floor).sqrt();
            let (b, c) = (xy[lane] / a, xz[lane] / a);
            let d = ((yy[lane] - b * b).max(0.0) + floor).sqrt();
            let e = (yz[lane] - b * c) / d;
            let f = ((zz[lane] - c * c - e * e).max(0.0) + floor).sqrt();
            let first = gradients[0][lane] / a;
            let second = (gradients[1][lane] - b * first) / d;
            (found.residuals[0][lane], found.residuals[1][lane]) = (first as f32, second as f32);
            found.residuals[2][lane] = ((gradients[2][lane] - c * first - e * second) / f) as f32;
            for (axis, [x, y, z]) in turn.into_iter().enumerate() {
                found.rows[0][axis][lane] = (kept * (a * x + b * y + c * z)) as f32;
                found.rows[1][axis][lane] = (kept * (d * y + e * z)) as f32;
                found.rows[2][axis][lane] = (kept * f * z) as f32;
            }
        }
        Some(found)
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Column(Lanes);

/// How a block's points move with each unknown that moves them at all, in their order.
#[derive(Default)]
struct BlockJacobian {
    unknowns: Vec<usize>,
    columns: Vec<Column>,
    /// Each muscle's column, while the muscles are being gathered.
    slot: Vec<Option<usize>>,
    products: Vec<[f32; 4]>,
}

impl BlockJacobian {
    #[inline(always)]
    fn start_with_muscles<V: Wide>(&mut self, zero: V, block: &Block, mix: &Mix) {
        self.unknowns.clear();
        for &(muscle, _) in block.shapes.iter().flat_map(|&shape| &mix.slopes[shape]) {
            self.unknowns.extend(self.slot[muscle].replace(0).is_none().then_some(muscle));
        }
        self.unknowns.sort_unstable();
        self.unknowns.iter().enumerate().for_each(|(slot, &muscle)| self.slot[muscle] = Some(slot));
        self.columns.clear();
        self.columns.resize(self.unknowns.len(), Column(ZERO));
        for (&shape, offsets) in block.shapes.iter().zip(&block.offsets) {
            for &(muscle, slope) in &mix.slopes[shape] {
                let slot = self.slot[muscle].unwrap_or_default();
                let (sums, offsets) = (self.columns[slot].0.as_flattened_mut(), offsets.as_flattened());
                for at in (0..3 * BLOCK).step_by(LANES) {
                    zero.load(&offsets[at..]).mul_add(zero.splat(slope), zero.load(&sums[at..])).store(&mut sums[at..]);
                }
            }
        }
        self.unknowns.iter().for_each(|&muscle| self.slot[muscle] = None);
    }

    #[inline(always)]
    fn add_to<V: Wide>(&mut self, zero: V, normal: &mut FrameNormal, Rows { residuals, rows }: &Rows) {
        for Column(column) in &mut self.columns {
            for at in (0..BLOCK).step_by(LANES) {
                let (x, y, z) = (zero.load(&column[0][at..]), zero.load(&column[1][at..]), zero.load(&column[2][at..]));
                for (out, [by_x, by_y, by_z]) in column.iter_mut().zip(rows) {
                    let sum = y.mul_add(zero.load(&by_y[at..]), z * zero.load(&by_z[at..]));
                    x.mul_add(zero.load(&by_x[at..]), sum).store(&mut out[at..]);
                }
            }
        }
        // The columns that make up the last four are zero, and so add nothing wherever they go.
        let count = self.columns.len();
        self.columns.resize(count.next_multiple_of(4), Column(ZERO));
        self.unknowns.resize(self.columns.len(), 0);
        self.products.resize(self.columns.len() / 4, [0.0; 4]);
        let (fours, products) = (self.columns.as_chunks::<4>().0, &mut self.products);
        add_products(zero, residuals, (fours, &self.unknowns), products, &mut normal.gradient);
        for (index, (Column(column), &unknown)) in self.columns.iter().zip(&self.unknowns).enumerate().take(count) {
            add_products(zero, column, (&fours[..=index / 4], &self.unknowns), products, normal.row_mut(unknown));
        }
    }
}

/// All the `products` are found before any is added, so that they need not wait for the totals to come from memory.
#[inline(always)]
fn add_products<V: Wide>(
    zero: V,
    own: &Lanes,
    (others, unknowns): (&[[Column; 4]], &[usize]),
    products: &mut [[f32; 4]],
    totals: &mut [f64],
) {
    let products = &mut products[..others.len()];
    for (columns, products) in others.iter().zip(&mut *products) {
        let mut sums = [zero; 4];
        for at in (0..3 * BLOCK).step_by(LANES) {
            let own = zero.load(&own.as_flattened()[at..]);
            for (sum, Column(other)) in sums.iter_mut().zip(columns) {
                *sum = own.mul_add(zero.load(&other.as_flattened()[at..]), *sum);
            }
        }
        *products = V::sums(sums);
    }
    for (&unknown, &product) in unknowns.iter().zip(products.as_flattened()) {
        totals[unknown] += f64::from(product);
    }
}
