use nalgebra::SVector;
use rand::SeedableRng;
use rand::seq::IndexedRandom;

const TRIES: usize = 4;
const MOST_ROUNDS: usize = 60;

fn nearest<const N: usize>(centres: &[SVector<f32, N>], point: &SVector<f32, N>) -> (usize, f32) {
    let distances = centres.iter().map(|centre| (centre - point).norm_squared()).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((0, 1.0))
}

/// The centres of weighted points, from k-means++ starts. There are fewer if the distinct points are.
pub fn k_means<const N: usize>(points: &[(SVector<f32, N>, f32)], count: usize, seed: u64) -> Vec<SVector<f32, N>> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let attempt = |_| {
        let mut centres = Vec::new();
        for _ in 0..count {
            let far = points.choose_weighted(&mut random, |(point, weight)| weight * nearest(&centres, point).1);
            centres.extend(far.map(|(point, _)| *point));
        }
        let mut cost = f64::INFINITY;
        for _ in 0..MOST_ROUNDS {
            let (mut sums, before) =
                (vec![(SVector::<f64, N>::zeros(), 0.0); centres.len()], std::mem::take(&mut cost));
            for (point, weight) in points.iter().filter(|(_, weight)| *weight > 0.0) {
                let ((centre, squared), weight) = (nearest(&centres, point), f64::from(*weight));
                sums[centre] = (sums[centre].0 + point.cast() * weight, sums[centre].1 + weight);
                cost += weight * f64::from(squared);
            }
            for (centre, (sum, weight)) in centres.iter_mut().zip(sums).filter(|(_, (_, weight))| *weight > 0.0) {
                *centre = (sum / weight).cast();
            }
            if cost >= before * (1.0 - 1e-5) {
                break;
            }
        }
        (cost, centres)
    };
    (0..TRIES).map(attempt).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, centres)| centres).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn centres_are_the_weighted_means_of_separate_crowds() {
        let points =
            [(0.0, 1.0), (4.0, 3.0), (50.0, 1.0), (52.0, 1.0), (900.0, 0.0)].map(|(at, weight)| ([at].into(), weight));
        let mut centres: Vec<f32> = k_means::<1>(&points, 2, 0).iter().map(|centre| centre.x).collect();
        centres.sort_by(f32::total_cmp);
        assert_eq!(centres, [3.0, 51.0]);
        assert_eq!(k_means(&points, 9, 0).len(), 4);
    }
}
