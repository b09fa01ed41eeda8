//! Sparse, symmetric, positive definite systems.

use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::Llt;
use faer::sparse::{SparseColMat, Triplet};
use faer::{MatMut, Side};
use mimetic_core::{Error, Result};

#[derive(Default)]
pub struct Entries(Vec<Triplet<usize, usize, f64>>);

impl Entries {
    /// Repeats add up. Entries above the diagonal are implied, and are ignored.
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        if column <= row {
            self.0.push(Triplet::new(row, column, value));
        }
    }

    /// Adds the curvature of `weight` times the square of a sum of unknowns.
    pub fn add_square(&mut self, weight: f64, terms: &[(usize, f64)]) {
        for &(row, a) in terms {
            terms.iter().for_each(|&(column, b)| self.add(row, column, weight * a * b));
        }
    }

    pub fn factorise(self, size: usize) -> Result<Factor> {
        let matrix = SparseColMat::try_new_from_triplets(size, size, &self.0).ok();
        let factor = matrix.and_then(|matrix| matrix.sp_cholesky(Side::Lower).ok());
        factor.map(|factor| Factor { factor, size }).ok_or_else(|| {
            Error::new("the mesh has triangles too thin to compute with")
                .remedy("merge its doubled vertices, or remesh it")
        })
    }
}

pub struct Factor {
    factor: Llt<usize, f64>,
    size: usize,
}

impl Factor {
    /// `columns` holds any number of right-hand sides, one after another.
    pub fn solve(&self, columns: &mut [f64]) {
        let count = columns.len() / self.size;
        self.factor.solve_in_place(MatMut::from_column_major_slice_mut(columns, self.size, count));
    }
}
