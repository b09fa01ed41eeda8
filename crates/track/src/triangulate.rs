use mimetic_core::{Camera, Observation, PixelMatch, Vec3d};
use nalgebra::{Matrix2, Matrix2x3, Matrix3, Vector2};
use rayon::prelude::*;

use crate::options::TriangulateOptions;
use crate::views::ANCHORS_AT_ONCE;

/// Where one camera saw a point, in full-size pixels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sighting {
    pub pixel: Vector2<f64>,
    /// The inverse of its covariance.
    pub information: Matrix2<f64>,
}

impl Sighting {
    /// With another measure of the same point.
    pub fn joined(self, other: Self) -> Self {
        let information = self.information + other.information;
        let spread = (information + Matrix2::identity() * 1e-6).try_inverse().unwrap_or_default();
        Self { pixel: self.pixel + spread * other.information * (other.pixel - self.pixel), information }
    }
}

/// A sighting, seen from the guess.
#[derive(Clone, Copy)]
struct Ray {
    view: usize,
    sighting: Sighting,
    miss: Vector2<f64>,
    slope: Matrix2x3<f64>,
}

struct Meeting {
    information: Matrix3<f64>,
    /// From the guess.
    shift: Vec3d,
    /// The rays' squared misses, in standard deviations.
    left_over: f64,
}

fn meet<'a>(rays: impl Iterator<Item = &'a Ray> + Clone, unit: f64, options: &TriangulateOptions) -> Option<Meeting> {
    let (mut information, mut pull) = (Matrix3::zeros(), Vec3d::zeros());
    for Ray { miss, slope, sighting, .. } in rays.clone() {
        information += slope.transpose() * sighting.information * slope;
        pull += slope.transpose() * (sighting.information * miss);
    }
    let covariance = (information + Matrix3::identity() * (options.guess_weight / unit)).try_inverse();
    let shift = covariance.filter(|_| information.trace() > 0.0)? * pull;
    let left = |Ray { miss, slope, sighting, .. }: &Ray| {
        (miss - slope * shift).dot(&(sighting.information * (miss - slope * shift)))
    };
    Some(Meeting { information, shift, left_over: rays.map(left).sum() })
}

/// Leaves out the rays that the others contradict, while two remain.
fn vote(rays: &mut Vec<Ray>, unit: f64, options: &TriangulateOptions) -> Option<Meeting> {
    let mut meeting = meet(rays.iter(), unit, options)?;
    while rays.len() > 2 && meeting.left_over > options.discord * (rays.len() - 1) as f64 {
        let without = |at: usize| Some((at, meet(rays.iter().filter(|ray| ray.view != rays[at].view), unit, options)?));
        // Of cameras in a row any two agree, and then only the guess tells which are right.
        let cost =
            |(_, rest): &(usize, Meeting)| rest.left_over + rest.shift.norm_squared() / (options.guess_variance * unit);
        let (odd, rest) = (0..rays.len()).filter_map(without).min_by(|a, b| cost(a).total_cmp(&cost(b)))?;
        rays.remove(odd);
        meeting = rest;
    }
    Some(meeting)
}

/// The point that best explains the sightings of each camera, near `guess`, which decides what they leave open.
///
/// No point counts as better known than `tolerance` millimetres, since no rig fits better than that.
pub(crate) fn triangulate(
    cameras: &[Camera],
    sightings: impl IntoIterator<Item = Option<Sighting>>,
    guess: &Vec3d,
    tolerance: f64,
    options: &TriangulateOptions,
) -> Observation {
    triangulate_counting(cameras, sightings, guess, tolerance, options, &mut [])
}

/// The same, adding to the `counts` of the views that saw it well and were not outvoted.
pub(crate) fn triangulate_counting(
    cameras: &[Camera],
    sightings: impl IntoIterator<Item = Option<Sighting>>,
    guess: &Vec3d,
    tolerance: f64,
    options: &TriangulateOptions,
    counts: &mut [usize],
) -> Observation {
    let ray = |(view, sighting): (usize, Option<Sighting>)| {
        let sighting = sighting?;
        let (pixel, slope) = cameras[view].project_with_slope(guess);
        Some(Ray { view, sighting, miss: sighting.pixel - Vector2::from(pixel), slope })
    };
    let (mut rays, unit) = (sightings.into_iter().enumerate().filter_map(ray).collect(), tolerance * tolerance);
    let Some(Meeting { information, shift, left_over }) = vote(&mut rays, unit, options) else {
        return Observation::default();
    };

    // Sightings off each other's epipolar line cannot both be right.
    let agreement = (1.0 + left_over / (options.discord * (rays.len().max(2) - 1) as f64)).powi(-2);
    let capped = Matrix3::identity()
        - (information * unit + Matrix3::identity()).try_inverse().unwrap_or_else(Matrix3::identity);
    let Some(root) = (capped * agreement + Matrix3::identity() * 1e-9).cholesky().map(|factor| factor.unpack()) else {
        return Observation::default();
    };
    let mut views = [PixelMatch::default(); 2];
    for Ray { view, sighting: Sighting { pixel, information }, slope, .. } in rays {
        let weakest = information.determinant() / information.trace() * slope.norm_squared() * unit;
        let confidence = (agreement * weakest / (1.0 + weakest)).max(0.0) as f32;
        counts.get_mut(view).into_iter().for_each(|count| *count += usize::from(confidence > options.well_seen));
        let slot = if view < 2 { view } else { usize::from(views[1].confidence < views[0].confidence) };
        if confidence > views[slot].confidence {
            views[slot] = PixelMatch { pixel: pixel.cast().into(), confidence, camera: view as u8 };
        }
    }
    Observation {
        position: (guess + shift).cast(),
        certainty: [0, 1, 2, 4, 5, 8].map(|entry| root[entry] as f32),
        views,
        ..Observation::default()
    }
}

/// [`triangulate_counting`] for the anchor at each of the `guesses`.
pub(crate) fn triangulate_all<Seen: IntoIterator<Item = Option<Sighting>>>(
    cameras: &[Camera],
    sightings: impl Fn(usize) -> Seen + Sync,
    guesses: &[Vec3d],
    tolerance: f64,
    options: &TriangulateOptions,
    counts: &mut [usize],
) -> Vec<Observation> {
    let mut observations = vec![Observation::default(); guesses.len()];
    let part = |(part, observations): (usize, &mut [Observation])| {
        let mut counts = vec![0; cameras.len()];
        for (anchor, seen) in (part * ANCHORS_AT_ONCE..).zip(observations) {
            *seen = triangulate_counting(cameras, sightings(anchor), &guesses[anchor], tolerance, options, &mut counts);
        }
        counts
    };
    for own in observations.par_chunks_mut(ANCHORS_AT_ONCE).enumerate().map(part).collect::<Vec<_>>() {
        counts.iter_mut().zip(own).for_each(|(count, own)| *count += own);
    }
    observations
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
        let solve = |sightings: [_; 2]| triangulate(&cameras, sightings, &guess, 0.2, &TriangulateOptions::DEFAULT);
        let stereo = solve([see(0, 0.0), see(1, 0.0)]);
        assert!((stereo.position.cast() - point).norm() < 0.02 && stereo.confidence() > 0.9);
        assert!((solve([see(0, 0.0), None]).confidence() - 2.0 / 3.0).abs() < 0.01);
        assert!(solve([see(0, 0.0), see(1, 2.0)]).confidence() < 0.01);
        assert_eq!(solve([None, None]).confidence(), 0.0);
    }

    #[test]
    fn a_camera_that_is_out_of_step_is_outvoted() {
        let lens = Lens::new([1000.0; 2], [500.0; 2], &[], false);
        let cameras = [0.0, -150.0, 150.0].map(|x| Camera {
            lens: lens.clone(),
            size: [1000; 2],
            pose: Pose::translation(x, 0.0, 0.0),
        });
        let point = Vec3d::new(10.0, 5.0, 500.0);
        for (late, moved) in [(0, Vec3d::y()), (2, Vec3d::y()), (0, Vec3d::x()), (1, Vec3d::x())] {
            let see = |view: usize| {
                let pixel = cameras[view].project(&(point + moved * 2.0 * f64::from(view == late))).into();
                Some(Sighting { pixel, information: Matrix2::identity() * 100.0 })
            };
            let (guess, mut counts) = (point.add_scalar(0.2), [0; 3]);
            let seen =
                triangulate_counting(&cameras, (0..3).map(see), &guess, 0.3, &TriangulateOptions::DEFAULT, &mut counts);
            assert!((seen.position.cast() - point).norm() < 0.02 && seen.confidence() > 0.8, "{late}: {seen:?}");
            assert_eq!(counts, [0, 1, 2].map(|view| usize::from(view != late)));
        }
    }
}
