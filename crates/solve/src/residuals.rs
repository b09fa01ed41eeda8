use crate::Kernel;
use crate::chain::PointPull;
use crate::normal::FrameNormal;

/// An unknown. `frame` counts within the frames that the loss was given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variable {
    /// A muscle's activation.
    Muscle { frame: usize, muscle: usize },
    /// One of the six values of [`Frame::slip`](crate::Frame::slip).
    Slip { frame: usize, axis: usize },
}

impl Variable {
    /// A muscle in the first frame, which for most losses is the only one.
    pub fn muscle(muscle: usize) -> Self {
        Self::Muscle { frame: 0, muscle }
    }
}

/// Takes a loss's residuals, and applies its weight, its robust kernel and the chain rule.
pub struct Residuals<'a> {
    pub(crate) weight: f64,
    /// One over the number of points chosen, which makes a point loss a mean.
    pub(crate) point_share: f64,
    pub(crate) kernel: Kernel,
    pub(crate) scale: f64,
    pub(crate) muscles: usize,
    pub(crate) cost: f64,
    /// Absent when only the cost is wanted.
    pub(crate) derivatives: Option<(&'a mut FrameNormal, &'a mut [PointPull])>,
}

fn column(variable: Variable, muscles: usize) -> usize {
    match variable {
        Variable::Muscle { frame, muscle } => frame * (muscles + 6) + muscle,
        Variable::Slip { frame, axis } => frame * (muscles + 6) + muscles + axis,
    }
}

impl Residuals<'_> {
    /// Adds the square of `residual`, given its derivative by each unknown that it depends on.
    pub fn squared(&mut self, residual: f64, derivatives: &[(Variable, f64)]) {
        let (cost, slope) = self.kernel.apply(residual * residual, self.scale);
        self.cost += self.weight * cost;
        let Some((normal, _)) = &mut self.derivatives else { return };
        for (index, &(variable, by_row)) in derivatives.iter().enumerate() {
            let (row, pull) = (column(variable, self.muscles), self.weight * slope * by_row);
            normal.gradient[row] += pull * residual;
            normal.add(row, row, pull * by_row);
            for &(other, by_column) in &derivatives[..index] {
                // An unknown may be listed twice.
                let other = column(other, self.muscles);
                normal.add_between(row, other, pull * by_column * if other == row { 2.0 } else { 1.0 });
            }
        }
    }

    /// Adds `cost` as it is, with no square and no kernel. It should be straight, or nearly so.
    pub fn linear(&mut self, cost: f64, derivatives: &[(Variable, f64)]) {
        self.cost += self.weight * cost;
        let Some((normal, _)) = &mut self.derivatives else { return };
        for &(variable, derivative) in derivatives {
            normal.gradient[column(variable, self.muscles)] += 0.5 * self.weight * derivative;
        }
    }

    /// Adds half a second derivative of a cost that was given to [`Self::linear`].
    pub(crate) fn curvature(&mut self, row: Variable, by: Variable, half: f64) {
        let Some((normal, _)) = &mut self.derivatives else { return };
        normal.add(column(row, self.muscles), column(by, self.muscles), self.weight * half);
    }

    /// Adds the squared length of `residual`, averaged over the chosen points. `derivative` is by
    /// the point's [`position`](crate::Frame::position) in the first frame.
    #[inline]
    pub fn on_point<const N: usize>(&mut self, point: usize, residual: [f64; N], derivative: [[f64; 3]; N]) {
        let (cost, slope) = self.kernel.apply(residual.iter().map(|part| part * part).sum(), self.scale);
        let weight = self.weight * self.point_share;
        self.cost += weight * cost;
        if let Some((_, pulls)) = &mut self.derivatives {
            residual.iter().zip(&derivative).for_each(|(part, row)| pulls[point].add(weight * slope, *part, row));
        }
    }
}
