//! The chain rule from skin points to activations and slip, shared by every point loss.

use mimetic_core::simd::{LANES, Wide};
use mimetic_core::{FrameState, HeadFrame, vectorised, with_wide};
use mimetic_rig::{BLOCK, Block, Lanes, Mix};
use nalgebra::Matrix3;

use crate::Model;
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

    /// Three residuals, and their rows, that have this curvature and gradient.
    #[inline(always)]
    fn as_rows(&self) -> ([f64; 3], Matrix3<f64>) {
        let [xx, xy, xz, yy, yz, zz] = self.curvature;
        // Most losses leave some direction unmeasured, which needs a pivot all the same.
        let floor = (xx + yy + zz) * 1e-9 + 1e-30;
        let a = (xx + floor).sqrt();
        let (b, c) = (xy / a, xz / a);
        let d = ((yy - b * b).max(0.0) + floor).sqrt();
        let e = (yz - b * c) / d;
        let f = ((zz - c * c - e * e).max(0.0) + floor).sqrt();
        let first = self.gradient[0] / a;
        let second = (self.gradient[1] - b * first) / d;
        (
            [first, second, (self.gradient[2] - c * first - e * second) / f],
            Matrix3::new(a, b, c, 0.0, d, e, 0.0, 0.0, f),
        )
    }
}

const ZERO: Lanes = [[0.0; BLOCK]; 3];

/// Adds the pulls to a frame's equations. `posed` holds the points in the rig's space.
pub fn add_pulls(
    model: &Model,
    state: &FrameState,
    mix: &Mix,
    posed: &[mimetic_core::Vec3],
    pulls: &[PointPull],
    normal: &mut FrameNormal,
) {
    let muscles = state.activations.len();
    let rotation = model.head.pose(&state.slip).rotation.to_rotation_matrix().into_inner();
    let (turns, shifts) = HeadFrame::slip_slopes(&state.slip);
    let (turns, shifts, pivot) = (turns.cast::<f32>(), shifts.cast::<f32>(), model.head.pivot.cast::<f32>());
    let mut jacobian = BlockJacobian { unknowns: Vec::new(), columns: Vec::new(), slot: vec![None; muscles] };
    vectorised(
        #[inline(always)]
        || {
            for block in &model.basis.blocks {
                let (mut rows, mut residuals, mut arms, mut pulled) = ([ZERO; 3], ZERO, ZERO, false);
                for (lane, &point) in block.points.iter().enumerate() {
                    let [xx, _, _, yy, _, zz] = pulls[point].curvature;
                    if xx + yy + zz > 0.0 {
                        let (parts, matrix) = pulls[point].as_rows();
                        let (matrix, arm) = (matrix * rotation, posed[point] - pivot);
                        for row in 0..3 {
                            (residuals[row][lane], arms[row][lane]) = (parts[row] as f32, arm[row]);
                            (0..3).for_each(|axis| rows[row][axis][lane] = matrix[(row, axis)] as f32);
                        }
                        pulled = true;
                    }
                }
                if !pulled {
                    continue;
                }
                jacobian.start_with_muscles(block, mix);
                for axis in 0..6 {
                    let mut column = ZERO;
                    for k in 0..3 {
                        let (next, last) = ((k + 1) % 3, (k + 2) % 3);
                        for lane in 0..BLOCK {
                            column[k][lane] = match axis {
                                0..3 => turns[(next, axis)] * arms[last][lane] - turns[(last, axis)] * arms[next][lane],
                                _ => shifts[(k, axis - 3)],
                            };
                        }
                    }
                    jacobian.unknowns.push(muscles + axis);
                    jacobian.columns.push(column);
                }
                with_wide!(|zero| jacobian.add_to(zero, normal, &rows, &residuals));
            }
        },
    );
}

/// How a block's points move with each unknown that moves them at all.
struct BlockJacobian {
    unknowns: Vec<usize>,
    columns: Vec<Lanes>,
    /// Each muscle's column, while the muscles are being gathered.
    slot: Vec<Option<usize>>,
}

impl BlockJacobian {
    #[inline(always)]
    fn start_with_muscles(&mut self, block: &Block, mix: &Mix) {
        self.unknowns.clear();
        self.columns.clear();
        for (&shape, offsets) in block.shapes.iter().zip(&block.offsets) {
            for &(muscle, slope) in &mix.slopes[shape] {
                let slot = *self.slot[muscle].get_or_insert(self.columns.len());
                if slot == self.columns.len() {
                    self.unknowns.push(muscle);
                    self.columns.push(ZERO);
                }
                let lanes = self.columns[slot].as_flattened_mut().iter_mut().zip(offsets.as_flattened());
                lanes.for_each(|(sum, offset)| *sum += slope * offset);
            }
        }
        self.unknowns.iter().for_each(|&muscle| self.slot[muscle] = None);
    }

    #[inline(always)]
    fn add_to<V: Wide>(&mut self, zero: V, normal: &mut FrameNormal, rows: &[Lanes; 3], residuals: &Lanes) {
        for column in &mut self.columns {
            let [x, y, z] = *column;
            for (out, [by_x, by_y, by_z]) in column.iter_mut().zip(rows) {
                for lane in 0..BLOCK {
                    out[lane] = by_x[lane] * x[lane] + by_y[lane] * y[lane] + by_z[lane] * z[lane];
                }
            }
        }
        for (index, (column, &unknown)) in self.columns.iter().zip(&self.unknowns).enumerate() {
            normal.gradient[unknown] += dot(zero, column, residuals);
            for (earlier, &other) in self.columns[..=index].iter().zip(&self.unknowns) {
                normal.add(unknown.max(other), unknown.min(other), dot(zero, column, earlier));
            }
        }
    }
}

#[inline(always)]
fn dot<V: Wide>(zero: V, a: &Lanes, b: &Lanes) -> f64 {
    // One sum for each axis, so that no addition waits for the last.
    let mut sums = [zero; 3];
    for start in (0..BLOCK).step_by(LANES) {
        for (sum, (a, b)) in sums.iter_mut().zip(a.iter().zip(b)) {
            *sum = *sum + zero.load(&a[start..]) * zero.load(&b[start..]);
        }
    }
    f64::from((sums[0] + sums[1] + sums[2]).sum())
}
