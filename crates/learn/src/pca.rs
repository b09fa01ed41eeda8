use nalgebra::{DMatrix, DVector};

/// The mean and the strongest directions of some samples.
#[derive(Debug, Clone)]
pub struct Pca {
    mean: DVector<f64>,
    directions: DMatrix<f64>,
}

impl Pca {
    /// Each column is a sample.
    pub fn fit(samples: &DMatrix<f64>, components: usize) -> Self {
        let mean = samples.column_mean();
        let centred =
            DMatrix::from_fn(samples.nrows(), samples.ncols(), |row, column| samples[(row, column)] - mean[row]);
        let eigen = (&centred * centred.transpose()).symmetric_eigen();
        let mut order: Vec<usize> = (0..mean.len()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        order.truncate(components);
        Self { mean, directions: eigen.eigenvectors.select_columns(&order) }
    }

    /// The nearest that the model comes to each column.
    pub fn reconstruct(&self, samples: &DMatrix<f64>) -> DMatrix<f64> {
        let means = DMatrix::from_fn(samples.nrows(), samples.ncols(), |row, _| self.mean[row]);
        &self.directions * (self.directions.transpose() * (samples - &means)) + means
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_component_holds_a_line_and_drops_what_is_off_it() {
        let line = DMatrix::from_fn(3, 10, |row, column| [1.0, 2.0, 0.0][row] * column as f64 + 5.0);
        let point = Pca::fit(&line, 1).reconstruct(&DMatrix::from_column_slice(3, 1, &[6.0, 7.0, 9.0]));
        assert!((point - DMatrix::from_column_slice(3, 1, &[6.0, 7.0, 5.0])).norm() < 1e-9);
    }
}
