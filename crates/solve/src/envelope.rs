//! Cholesky factorisation of a banded matrix whose rows each start where they need to.

use mimetic_core::vectorised;

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        (0..4).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Rows that are factorised together, so that each earlier row is read once for all of them.
const GROUP: usize = 8;

/// The lower triangle of a symmetric matrix, each row from its `first` column to the diagonal.
pub struct Envelope {
    first: Vec<usize>,
    starts: Vec<usize>,
    entries: Vec<f64>,
}

/// [`dot`] of `row` with each of a group's rows, which are stored column by column.
#[inline(always)]
fn group_dot(columns: &[[f64; GROUP]], row: &[f64]) -> [f64; GROUP] {
    let (mut even, mut odd) = ([0.0; GROUP], [0.0; GROUP]);
    for (columns, entries) in columns.as_chunks::<2>().0.iter().zip(row.as_chunks::<2>().0) {
        for lane in 0..GROUP {
            even[lane] += columns[0][lane] * entries[0];
            odd[lane] += columns[1][lane] * entries[1];
        }
    }
    if let ([column], [entry]) = (columns.as_chunks::<2>().1, row.as_chunks::<2>().1) {
        (0..GROUP).for_each(|lane| even[lane] += column[lane] * entry);
    }
    (0..GROUP).for_each(|lane| even[lane] += odd[lane]);
    even
}

impl Envelope {
    pub fn zeros(mut first: Vec<usize>) -> Self {
        first.chunks_mut(GROUP).for_each(|group| group.fill(group.iter().copied().min().unwrap_or(0)));
        let mut starts = vec![0];
        first.iter().enumerate().for_each(|(row, first)| starts.push(starts[row] + row + 1 - first));
        Self { entries: vec![0.0; starts[first.len()]], first, starts }
    }

    #[inline]
    pub fn add(&mut self, row: usize, column: usize, value: f64) {
        self.entries[self.starts[row] + column - self.first[row]] += value;
    }

    /// The last entry of a factorised row is the reciprocal of its diagonal.
    #[inline(always)]
    fn row(&self, row: usize) -> (f64, &[f64]) {
        let entries = &self.entries[self.starts[row]..self.starts[row + 1]];
        (entries[entries.len() - 1], &entries[..entries.len() - 1])
    }

    /// Factorises the rows from `top`, given all before them.
    #[inline(always)]
    fn factorise_group(&mut self, top: usize, columns: &mut Vec<[f64; GROUP]>) -> Option<()> {
        let (first, end) = (self.first[top], self.first.len().min(top + GROUP));
        columns.clear();
        columns.resize(end - first, [0.0; GROUP]);
        for row in top..end {
            let entries = &self.entries[self.starts[row]..self.starts[row + 1]];
            columns.iter_mut().zip(entries).for_each(|(column, entry)| column[row - top] = *entry);
        }
        for column in first..end {
            if column >= top {
                // This row of the group is complete but for its diagonal.
                let entries = &mut self.entries[self.starts[column]..self.starts[column + 1]];
                entries.iter_mut().zip(columns.iter()).for_each(|(entry, done)| *entry = done[column - top]);
                let (diagonal, row) = entries.split_last_mut()?;
                *diagonal = Some(*diagonal - dot(row, row)).filter(|pivot| *pivot > 0.0)?.sqrt().recip();
            }
            let ((reciprocal, above), from) = (self.row(column), first.max(self.first[column]));
            let shared = group_dot(&columns[from - first..column - first], &above[from - self.first[column]..]);
            let out = &mut columns[column - first];
            (0..GROUP).for_each(|lane| out[lane] = (out[lane] - shared[lane]) * reciprocal);
        }
        Some(())
    }

    /// Solves for `values` in place, unless the matrix is not positive definite.
    pub fn solve(mut self, values: &mut [f64]) -> Option<()> {
        vectorised(
            #[inline(always)]
            || {
                let mut columns = Vec::new();
                for top in (0..values.len()).step_by(GROUP) {
                    self.factorise_group(top, &mut columns)?;
                }
                for (index, &first) in self.first.iter().enumerate() {
                    let (reciprocal, row) = self.row(index);
                    values[index] = (values[index] - dot(row, &values[first..index])) * reciprocal;
                }
                for (index, &first) in self.first.iter().enumerate().rev() {
                    let (reciprocal, row) = self.row(index);
                    values[index] *= reciprocal;
                    let solved = values[index];
                    values[first..index].iter_mut().zip(row).for_each(|(value, entry)| *value -= entry * solved);
                }
                Some(())
            },
        )
    }
}
