use nalgebra::{DMatrix, DVector};

/// The mean and the strongest directions of some samples.
#[derive(Debug, Clone)]
pub struct Pca {
    pub mean: DVector<f64>,
    /// Unit columns, the strongest first.
    pub directions: DMatrix<f64>,
    /// The samples' summed squares along each direction that they vary in, kept or not.
    pub energies: Vec<f64>,
}

impl Pca {
    /// Each column is a sample.
    pub fn fit(samples: &DMatrix<f64>, components: usize) -> Self {
        Self::about(samples.column_mean(), samples, components)
    }

    /// [`Self::fit`], with the mean given.
    pub fn about(mean: DVector<f64>, samples: &DMatrix<f64>, components: usize) -> Self {
        let centred =
            DMatrix::from_fn(samples.nrows(), samples.ncols(), |row, column| samples[(row, column)] - mean[row]);
        // A mesh has far more numbers than there are samples, and the small product has the same eigenvalues.
        let is_tall = centred.nrows() > centred.ncols();
        let eigen =
            if is_tall { centred.transpose() * &centred } else { &centred * centred.transpose() }.symmetric_eigen();
        let floor = 1e-10 * eigen.eigenvalues.max();
        let mut order: Vec<usize> = (0..eigen.eigenvalues.len()).filter(|&at| eigen.eigenvalues[at] > floor).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let energies = order.iter().map(|&at| eigen.eigenvalues[at]).collect();
        order.truncate(components);
        let mut directions = eigen.eigenvectors.select_columns(&order);
        if is_tall {
            directions = centred * directions;
            directions.column_iter_mut().for_each(|mut column| _ = column.normalize_mut());
        }
        Self { mean, directions, energies }
    }

    /// Keeps the fewest directions that hold this share of the variance, and gives the share that they do.
    pub fn keep(&mut self, share: f64) -> f64 {
        let total: f64 = self.energies.iter().sum();
        let held = |count: usize| self.energies[..count].iter().sum::<f64>() / total;
        let count = (1..self.directions.ncols()).find(|&count| held(count) >= share).unwrap_or(self.directions.ncols());
        self.directions = self.directions.columns(0, count).into_owned();
        held(count)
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
