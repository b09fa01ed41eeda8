//! Moves lenses, the second camera and every pose of the board, until the corners fall where they were seen.

use mimetic_core::{Camera, Lens, Optics, Pose, Vec3d};
use nalgebra::{DMatrix, DVector, Matrix6};
use rayon::prelude::*;

use crate::Point;

/// Focal lengths, centre, and five coefficients.
const LENS: usize = 9;
/// Both lenses, then the second camera's pose.
const SHARED: usize = 2 * LENS + 6;
/// The usual error of a corner, in pixels. Larger ones count less.
const NOISE: f64 = 0.3;

/// One moment.
#[derive(Clone)]
pub struct View {
    pub number: usize,
    /// For each camera, its corners on the board and in the picture.
    pub corners: [Vec<[Point; 2]>; 2],
    /// From the board to capture space.
    pub pose: Pose,
}

fn nudged(pose: &Pose, step: &[f64]) -> Pose {
    pose * Pose::new(Vec3d::from_column_slice(&step[3..6]) * 100.0, Vec3d::from_column_slice(&step[..3]))
}

fn stepped(cameras: &[Camera; 2], step: &[f64]) -> [Camera; 2] {
    let mut cameras = cameras.clone();
    for (Camera { lens, .. }, step) in cameras.iter_mut().zip(step.chunks(LENS)) {
        lens.focal.iter_mut().chain(&mut lens.centre).zip(step).for_each(|(value, step)| *value += 1000.0 * step);
        lens.distortion.iter_mut().zip(&step[4..]).for_each(|(value, step)| *value += step);
    }
    cameras[1].pose = nudged(&cameras[1].pose, &step[2 * LENS..]);
    cameras
}

/// What lenses are usually like, which decides only what the views do not.
fn oddities(cameras: &[Camera; 2]) -> DVector<f64> {
    let oddity = |Camera { lens: Lens { focal, centre, distortion, optics }, size, .. }: &Camera| {
        let spreads =
            if *optics == Optics::Fisheye { [0.2, 0.1, 0.05, 0.02, 1.0] } else { [0.5, 0.3, 0.005, 0.005, 0.1] };
        let off_centre = [0, 1].map(|axis| ((centre[axis] + 0.5) / size[axis] as f64 - 0.5) / 0.04);
        let terms: [f64; 5] = std::array::from_fn(|term| distortion[term] / spreads[term]);
        [(focal[0] / focal[1] - 1.0) / 0.01].into_iter().chain(off_centre).chain(terms)
    };
    DVector::from_vec(cameras.iter().flat_map(oddity).collect()) * NOISE
}

impl View {
    /// In pixels, for each corner of one camera.
    pub fn misses(&self, cameras: &[Camera; 2], camera: usize) -> Vec<Point> {
        self.misses_at(&self.pose, &cameras[camera], camera).collect()
    }

    fn misses_at(&self, pose: &Pose, camera: &Camera, index: usize) -> impl Iterator<Item = Point> {
        let to_camera = camera.pose * pose;
        self.corners[index].iter().map(move |[place, pixel]| {
            Point::from(camera.lens.pixel(&to_camera.transform_point(&place.push(0.0).into()).coords)) - pixel
        })
    }

    fn residuals(&self, cameras: &[Camera; 2], pose: &Pose) -> DVector<f64> {
        let misses = (0..2).flat_map(|index| self.misses_at(pose, &cameras[index], index));
        // Squared, these are a soft L1 loss.
        let softened =
            misses.map(|miss| miss * (2.0 / (1.0 + (1.0 + miss.norm_squared() / (2.0 * NOISE).powi(2)).sqrt())).sqrt());
        DVector::from_vec(softened.flat_map(|miss| [miss.x, miss.y]).collect())
    }
}

/// The normal equations of `residuals` at zero, by differences.
fn linearised(count: usize, residuals: impl Fn(&[f64]) -> DVector<f64>) -> (DMatrix<f64>, DVector<f64>) {
    const STEP: f64 = 1e-7;
    let here = residuals(&vec![0.0; count]);
    let column = |unknown: usize| {
        (residuals(DVector::from_fn(count, |at, _| if at == unknown { STEP } else { 0.0 }).as_slice()) - &here) / STEP
    };
    let slopes = DMatrix::from_columns(&(0..count).map(column).collect::<Vec<_>>());
    (slopes.tr_mul(&slopes), slopes.tr_mul(&here))
}

fn cost(cameras: &[Camera; 2], views: &[View]) -> f64 {
    oddities(cameras).norm_squared()
        + views.iter().map(|view| view.residuals(cameras, &view.pose).norm_squared()).sum::<f64>()
}

/// Levenberg-Marquardt, with the board's poses eliminated. Gives each focal length's relative uncertainty, for each
/// pixel of error in the corners.
pub fn adjust(cameras: &mut [Camera; 2], views: &mut Vec<View>) -> [f64; 2] {
    let (mut damping, mut least, mut doubt) = (1e-3, cost(cameras, views), [f64::INFINITY; 2]);
    for _ in 0..80 {
        let eliminated = |view: &View| {
            let (mut curvature, gradient) = linearised(SHARED + 6, |step| {
                view.residuals(&stepped(cameras, step), &nudged(&view.pose, &step[SHARED..]))
            });
            curvature.set_diagonal(&(curvature.diagonal() * (1.0 + damping)));
            let own: Matrix6<f64> = curvature.fixed_view::<6, 6>(SHARED, SHARED).into_owned();
            let (inverse, cross) =
                (own.try_inverse().unwrap_or_default(), curvature.fixed_view::<6, SHARED>(SHARED, 0));
            let (follow, alone) = (inverse * cross, inverse * gradient.fixed_rows::<6>(SHARED));
            (
                curvature.view((0, 0), (SHARED, SHARED)) - cross.tr_mul(&follow),
                gradient.rows(0, SHARED) - cross.tr_mul(&alone),
                follow,
                alone,
            )
        };
        let parts: Vec<_> = views.par_iter().map(eliminated).collect();
        let (mut curvature, mut gradient) = linearised(SHARED, |step| oddities(&stepped(cameras, step)));
        curvature += DMatrix::identity(SHARED, SHARED) * 1e-6;
        for (more, pull, ..) in &parts {
            curvature += more;
            gradient += pull;
        }
        let Some(factor) = curvature.cholesky() else { break };
        let (step, spread) = (-factor.solve(&gradient), factor.inverse());
        let moved = |(view, (_, _, follow, alone)): (
            &View,
            &(_, _, nalgebra::SMatrix<f64, 6, SHARED>, nalgebra::Vector6<f64>),
        )| View { pose: nudged(&view.pose, (-alone - follow * &step).as_slice()), ..view.clone() };
        let (tried, poses) =
            (stepped(cameras, step.as_slice()), views.iter().zip(&parts).map(moved).collect::<Vec<_>>());
        let now = cost(&tried, &poses);
        if now <= least {
            doubt = [0, 1]
                .map(|camera| 1000.0 * spread[(camera * LENS, camera * LENS)].sqrt() / cameras[camera].lens.focal[0]);
            let has_settled = least - now < 1e-7 * least && damping < 1e-8;
            (*cameras, *views, least, damping) = (tried, poses, now, damping / 10.0);
            if has_settled {
                break;
            }
        } else if now - least < 1e-7 * least {
            break;
        } else {
            damping *= 10.0;
        }
    }
    doubt
}
