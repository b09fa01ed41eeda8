//! Cholesky factorisation of a banded matrix whose rows each start where they need to.

use mimetic_core::vectorised;

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    (sums[0] + sums[2])
        + (sums[1] + sums[3])
        + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The lower triangle of a symmetric matrix, each row from its `first` column to the diagonal.
pub struct Envelope {
    first: Vec<usize>,
    starts: Vec<usize>,
    entries: Vec<f64>,
}

impl Envelope {
    pub fn zeros(first: Vec<usize>) -> Self {
        let mut starts = vec![0];
        first
            .iter()
            .enumerate()
            .for_each(|(row, first)| starts.push(starts[row] + row + 1 - first));
        Self { entries: vec![0.0; starts[first.len()]], first, starts }
    }

    #[inline]
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries[self.starts[row] + column - self.first[row]] += value;
    }

    /// Solves for `values` in place, unless the matrix is not positive definite.
    pub fn solve(mut self, values: &mut [f64]) -> Option<()> {
        vectorised(
            #[inline(always)]
            || {
                // Diagonals are kept as their reciprocals.
                for (index, &first) in self.first.iter().enumerate() {
                    let (done, rest) = self.entries.split_at_mut(self.starts[index]);
                    let (diagonal, row) = rest[..=index - first].split_last_mut()?;
                    for column in first..index {
                        let from = first.max(self.first[column]);
                        let (reciprocal, above) =
                            done[self.starts[column]..self.starts[column + 1]].split_last()?;
                        let shared = dot(
                            &row[from - first..column - first],
                            &above[from - self.first[column]..],
                        );
                        row[column - first] = (row[column - first] - shared) * reciprocal;
                    }
                    *diagonal = Some(*diagonal - dot(row, row))
                        .filter(|pivot| *pivot > 0.0)?
                        .sqrt()
                        .recip();
                    values[index] = (values[index] - dot(row, &values[first..index])) * *diagonal;
                }
                for (index, &first) in self.first.iter().enumerate().rev() {
                    let (reciprocal, row) =
                        self.entries[self.starts[index]..self.starts[index + 1]].split_last()?;
                    values[index] *= reciprocal;
                    let solved = values[index];
                    values[first..index]
                        .iter_mut()
                        .zip(row)
                        .for_each(|(value, entry)| *value -= entry * solved);
                }
                Some(())
            },
        )
    }
}
