use mimetic_core::{Camera, Observation, PixelMatch, Vec3d};
use nalgebra::{Matrix2, Matrix3, Vector2};

/// Where one camera saw a point, in full-size pixels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sighting {
    pub pixel: Vector2<f64>,
    /// The inverse of its covariance.
    pub information: Matrix2<f64>,
}

/// The point that best explains the sightings, near `guess`, which decides what they leave open.
///
/// No point counts as better known than `tolerance` millimetres, since no rig fits better than that.
pub(crate) fn triangulate(
    cameras: &[Camera; 2],
    sightings: [Option<Sighting>; 2],
    guess: &Vec3d,
    tolerance: f64,
) -> Observation {
    let rays = [0, 1].map(|view| {
        let sighting = sightings[view]?;
        let (pixel, slope) = cameras[view].project_with_slope(guess);
        Some((sighting.pixel - Vector2::from(pixel), slope, sighting.information))
    });
    let (mut information, mut pull) = (Matrix3::zeros(), Vec3d::zeros());
    for (miss, slope, weight) in rays.iter().flatten() {
        information += slope.transpose() * weight * slope;
        pull += slope.transpose() * (weight * miss);
    }
    let unit = tolerance * tolerance;
    let Some(covariance) =
        (information + Matrix3::identity() * (0.01 / unit)).try_inverse().filter(|_| information.trace() > 0.0)
    else {
        return Observation::default();
    };
    let shift = covariance * pull;

    // Sightings off each other's epipolar line cannot both be right.
    let left_over = rays
        .iter()
        .flatten()
        .map(|(miss, slope, weight)| (miss - slope * shift).dot(&(weight * (miss - slope * shift))));
    let agreement = (1.0 + left_over.sum::<f64>() / 8.0).powi(-2);
    let capped = Matrix3::identity()
        - (information * unit + Matrix3::identity()).try_inverse().unwrap_or_else(Matrix3::identity);
    let Some(root) = (capped * agreement + Matrix3::identity() * 1e-9).cholesky().map(|factor| factor.unpack()) else {
        return Observation::default();
    };
    let view = |index: usize| {
        let (sighting, (_, slope, weight)) = sightings[index].zip(rays[index])?;
        let weakest = weight.determinant() / weight.trace() * slope.norm_squared() * unit;
        Some(PixelMatch {
            pixel: sighting.pixel.cast().into(),
            confidence: (agreement * weakest / (1.0 + weakest)).max(0.0) as f32,
        })
    };
    Observation {
        position: (guess + shift).cast(),
        certainty: [0, 1, 2, 4, 5, 8].map(|entry| root[entry] as f32),
        views: [0, 1].map(|index| view(index).unwrap_or_default()),
        ..Observation::default()
    }
}

#[cfg(test)]
mod tests {
    use mimetic_core::{Lens, Pose};

    use super::*;

    #[test]
    fn confidence_follows_what_was_seen() {
        let lens = Lens { focal: [1000.0; 2], centre: [500.0; 2], distortion: [0.0; 12], optics: Default::default() };
        let poses = [Pose::identity(), Pose::translation(-70.0, 0.0, 0.0)];
        let cameras = poses.map(|pose| Camera { lens: lens.clone(), size: [1000; 2], pose });
        let (point, guess) = (Vec3d::new(10.0, 5.0, 250.0), Vec3d::new(10.3, 4.6, 251.0));
        let see = |view: usize, off: f64| {
            let pixel = Vector2::from(cameras[view].project(&point)) + Vector2::y() * off;
            Some(Sighting { pixel, information: Matrix2::identity() * 400.0 })
        };
        let solve = |sightings| triangulate(&cameras, sightings, &guess, 0.2);
        let stereo = solve([see(0, 0.0), see(1, 0.0)]);
        assert!((stereo.position.cast() - point).norm() < 0.02 && stereo.confidence() > 0.9);
        assert!((solve([see(0, 0.0), None]).confidence() - 2.0 / 3.0).abs() < 0.01);
        assert!(solve([see(0, 0.0), see(1, 2.0)]).confidence() < 0.01);
        assert_eq!(solve([None, None]).confidence(), 0.0);
    }
}
