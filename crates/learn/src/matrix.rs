//! Products of large single-precision matrices.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

pub type Matrix = nalgebra::DMatrix<f32>;

/// A matrix as it is, or transposed.
#[derive(Clone, Copy)]
pub struct Operand<'a>(MatRef<'a, f32>);

impl<'a> From<&'a Matrix> for Operand<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        Self(MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols()))
    }
}

pub fn transposed(matrix: &Matrix) -> Operand<'_> {
    Operand(Operand::from(matrix).0.transpose())
}

/// On one thread, so that the sums have one order.
pub fn product<'a>(left: impl Into<Operand<'a>>, right: impl Into<Operand<'a>>) -> Matrix {
    let (Operand(left), Operand(right)) = (left.into(), right.into());
    let mut result = Matrix::zeros(left.nrows(), right.ncols());
    let view = MatMut::from_column_major_slice_mut(result.as_mut_slice(), left.nrows(), right.ncols());
    matmul(view, Accum::Replace, left, right, 1.0, Par::Seq);
    result
}
