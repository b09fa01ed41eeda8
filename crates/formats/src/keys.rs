//! Key reduction.

/// The frames to key so that straight lines between them keep every curve within `tolerance`. With
/// none, every frame.
pub fn keys<Curve: AsRef<[f64]>>(curves: &[Curve], tolerance: Option<f64>) -> Vec<usize> {
    let frames = curves.first().map_or(0, |curve| curve.as_ref().len());
    let Some(tolerance) = tolerance.filter(|_| frames > 2) else { return (0..frames).collect() };
    let (mut keys, mut last) = (vec![0], 0);
    while last < frames - 1 {
        // The slopes from the last key that pass near enough to every frame so far.
        let (mut cones, mut furthest) = (vec![(f64::NEG_INFINITY, f64::INFINITY); curves.len()], last + 1);
        for frame in last + 1..frames {
            let (run, mut reachable, mut open) = ((frame - last) as f64, true, true);
            for (curve, (least, most)) in curves.iter().zip(&mut cones) {
                let rise = curve.as_ref()[frame] - curve.as_ref()[last];
                reachable &= (*least..=*most).contains(&(rise / run));
                (*least, *most) = (least.max((rise - tolerance) / run), most.min((rise + tolerance) / run));
                open &= least <= most;
            }
            if reachable {
                furthest = frame;
            }
            // Looking much further than the best key so far would make a noisy hold take quadratic time.
            if !open || frame - furthest > 64 + furthest - last {
                break;
            }
        }
        keys.push(furthest);
        last = furthest;
    }
    keys
}

#[cfg(test)]
mod tests {
    use mimetic_core::through;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_corners_are_keyed() {
        assert_eq!(keys(&[[0.0, 0.0, 0.0, 0.5, 1.0, 0.0, 0.0, 0.0]], Some(0.01)), [0, 2, 4, 5, 7]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_frame_stays_within_the_tolerance(steps in prop::collection::vec([-0.1..0.1f64, -0.02..0.02], 1..80), tolerance in 0.0..0.2) {
            let walk = |curve: usize| steps.iter().scan(0.0, |sum, step| { *sum += step[curve]; Some(*sum) }).collect::<Vec<f64>>();
            let curves = [walk(0), walk(1)];
            let keyed = keys(&curves, Some(tolerance));
            for curve in &curves {
                let points: Vec<[f64; 2]> = keyed.iter().map(|&frame| [frame as f64, curve[frame]]).collect();
                for (frame, value) in curve.iter().enumerate() {
                    prop_assert!((through(&points, frame as f64) - value).abs() <= tolerance + 1e-12);
                }
            }
        }
    }
}
