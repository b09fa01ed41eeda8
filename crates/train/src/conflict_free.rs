//! ConFIG (Liu, Chu and Thuerey, 2025): one step that lowers every loss, whatever their scales.

use nalgebra::{DMatrix, DVector};

/// With the unit gradients as the rows of U, it is U⁺·`says`, as long as the gradients' sum is along it.
pub fn conflict_free(gradients: &[DVector<f64>], says: &[f64]) -> DVector<f64> {
    let units: Vec<DVector<f64>> =
        gradients.iter().map(|gradient| gradient / gradient.norm().max(f64::MIN_POSITIVE)).collect();
    let units = DMatrix::from_columns(&units);
    let shares = units.tr_mul(&units).pseudo_inverse(1e-9).expect("the tolerance is positive")
        * DVector::from_column_slice(says);
    let direction = (units * shares).try_normalize(1e-9).unwrap_or_else(|| &gradients[0] * 0.0);
    &direction * gradients.iter().map(|gradient| gradient.dot(&direction)).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_loss_has_its_say_where_the_sum_would_go_against_one() {
        let gradients =
            [[100.0, 0.0, 0.0], [-1.0, 0.5, 0.0], [0.0, 0.01, 0.02]].map(|entries| DVector::from(entries.to_vec()));
        assert!(gradients.iter().sum::<DVector<f64>>().dot(&gradients[1]) < 0.0);
        for says in [[1.0; 3], [0.1, 0.1, 1.0]] {
            let step = conflict_free(&gradients, &says);
            let along = [0, 1, 2].map(|loss| gradients[loss].normalize().dot(&step) / says[loss]);
            assert!(along[0] > 0.0 && along.iter().all(|other| (other - along[0]).abs() < 1e-9));
        }
    }

    #[test]
    fn opposite_gradients_give_no_step() {
        assert_eq!(
            conflict_free(&[DVector::from(vec![1.0, 0.0]), DVector::from(vec![-3.0, 0.0])], &[1.0; 2]).norm(),
            0.0
        );
    }
}
