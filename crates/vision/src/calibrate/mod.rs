//! Two cameras, from their sightings of a board.

mod bundle;

use bundle::{View, adjust};
use mimetic_core::{Camera, Error, Lens, Pose, Result, median};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};

use crate::homography::Homography;
use crate::{Board, Point, Sighting};

const LEAST_PAIRS: usize = 4;
/// A view is bad if its error is this many times the median view's, and over so many pixels.
const BAD: [f64; 2] = [2.5, 0.5];

pub struct Calibrated {
    /// The first is at the origin.
    pub cameras: [Camera; 2],
    /// For each camera, the pixel and the miss of every corner that was used.
    pub corners: [Vec<[Point; 2]>; 2],
    /// The views that both cameras saw and that were used.
    pub pairs: usize,
    /// Views by their numbers.
    pub rejected: Vec<usize>,
    /// How many pairs had the board numbered from different ends.
    pub turned: usize,
    /// One standard deviation of each focal length, as a share of it.
    pub focal_doubt: [f64; 2],
    /// The most that the board was tilted between two views, in degrees.
    pub tilt: f64,
}

fn rms(misses: impl IntoIterator<Item = Point>) -> f64 {
    let (sum, count) =
        misses.into_iter().fold((0.0, 0.0), |(sum, count), miss| (sum + miss.norm_squared(), count + 1.0));
    f64::sqrt(sum / count)
}

impl Calibrated {
    /// The RMS distance in pixels between a corner and where these cameras put it.
    pub fn error(&self, cameras: std::ops::Range<usize>) -> f64 {
        rms(self.corners[cameras].iter().flatten().map(|[_, miss]| *miss))
    }

    /// The share of a picture's tenths by tenths in which a corner was seen.
    pub fn coverage(&self, camera: usize) -> f64 {
        let cell = |[pixel, _]: &[Point; 2]| {
            [0, 1].map(|axis| (10.0 * pixel[axis]) as usize / self.cameras[camera].size[axis])
        };
        self.corners[camera].iter().map(cell).collect::<std::collections::HashSet<_>>().len() as f64 / 100.0
    }
}

/// From the board to the camera.
fn pose_of(lens: &Lens, corners: &[[Point; 2]]) -> Option<Pose> {
    let rays: Vec<[Point; 2]> = corners.iter().map(|[place, pixel]| [*place, lens.ray((*pixel).into()).xy()]).collect();
    let Homography(map) = Homography::fit(&rays)?;
    let map = map * (2.0 / (map.column(0).norm() + map.column(1).norm()));
    let (across, down) = (map.column(0).normalize(), map.column(1).normalize());
    let [sum, difference] = [across + down, across - down].map(|axis| axis.normalize() / 2f64.sqrt());
    let (across, down) = (sum + difference, sum - difference);
    let turn = Rotation3::from_matrix_unchecked(Matrix3::from_columns(&[across, down, across.cross(&down)]));
    // The corners' middle is placed exactly, wherever the board's origin is.
    let middle = corners.iter().map(|[place, _]| place).sum::<Point>() / corners.len() as f64;
    let shift = map * middle.push(1.0) - turn * middle.push(0.0);
    shift.iter().all(|at| at.is_finite()).then(|| Pose::from_parts(shift.into(), UnitQuaternion::from(turn)))
}

/// Each camera by itself, from the focal length that suits its views best.
fn alone(size: [usize; 2], is_fisheye: bool, sightings: &[Vec<[Point; 2]>]) -> Lens {
    let start = |step: i32| {
        let focal = size[0].max(size[1]) as f64 * 0.25 * 1.15f64.powi(step);
        let lens = Lens::new([focal; 2], size.map(|length| length as f64 / 2.0 - 0.5), &[], is_fisheye);
        let view = |corners: &Vec<_>| {
            Some(View { number: 0, pose: pose_of(&lens, corners)?, corners: [corners.clone(), Vec::new()] })
        };
        let (views, camera): (Vec<View>, _) =
            (sightings.iter().filter_map(view).collect(), Camera { lens, size, pose: Pose::identity() });
        let cameras = [camera.clone(), camera];
        let errors = views.iter().map(|view| rms(view.misses(&cameras, 0)).ln_1p());
        (errors.sum::<f64>() + 10.0 * (sightings.len() - views.len()) as f64, cameras, views)
    };
    let (_, mut cameras, mut views) =
        (0..26).map(start).min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).expect("there are starts");
    adjust(&mut cameras, &mut views);
    cameras[0].lens.clone()
}

/// A view under one numbering, with the second camera's pose that it alone would give.
type Reading = (View, Option<Pose>);

fn fit(
    board: &Board,
    sizes: [[usize; 2]; 2],
    seen: &[(usize, [Option<Sighting>; 2])],
    is_fisheye: bool,
) -> Result<Calibrated> {
    let placed =
        |sighting: &Sighting| sighting.iter().map(|(corner, pixel)| [board.place(*corner), *pixel]).collect::<Vec<_>>();
    let lenses = [0, 1].map(|camera| {
        alone(
            sizes[camera],
            is_fisheye,
            &seen.iter().flat_map(|(_, pair)| &pair[camera]).map(placed).collect::<Vec<_>>(),
        )
    });
    let readings_of = |(number, [first, second]): &(usize, [Option<Sighting>; 2])| {
        let seconds = second.as_ref().map_or(vec![Vec::new()], |second| board.readings(second));
        let reading = |second: &Sighting| {
            let corners = [first.as_ref().map_or(Vec::new(), placed), placed(second)];
            let [near, far] = [0, 1].map(|camera| pose_of(&lenses[camera], &corners[camera]));
            let corners =
                [0, 1].map(|camera| if [near, far][camera].is_some() { corners[camera].clone() } else { Vec::new() });
            Some((
                View { number: *number, corners, pose: near.or(far)? },
                near.zip(far).map(|(near, far)| far * near.inverse()),
            ))
        };
        seconds.iter().filter_map(reading).collect::<Vec<Reading>>()
    };
    let readings: Vec<Vec<Reading>> = seen.iter().map(readings_of).filter(|readings| !readings.is_empty()).collect();

    // The right numbering gives the same pair of cameras in every view.
    let with = |pose: Pose| {
        [0, 1].map(|camera| Camera {
            lens: lenses[camera].clone(),
            size: sizes[camera],
            pose: [Pose::identity(), pose][camera],
        })
    };
    let best = |readings: &[Reading], cameras: &[Camera; 2]| {
        let errors = readings.iter().map(|(view, _)| rms(view.misses(cameras, 1)).abs()).enumerate();
        errors.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a reading")
    };
    let paired = || readings.iter().filter(|readings| readings[0].1.is_some());
    let scored =
        |pose: Pose| (median(paired().map(|readings| best(readings, &with(pose)).1)).unwrap_or(f64::NAN), pose);
    let agreed = paired().flatten().filter_map(|(_, pose)| *pose).map(scored).min_by(|a, b| a.0.total_cmp(&b.0));
    let mut cameras = with(agreed.ok_or_else(|| too_few(0))?.1);
    let (mut views, mut turned) = (Vec::new(), 0);
    for readings in &readings {
        let chosen = if readings[0].1.is_some() { best(readings, &cameras).0 } else { 0 };
        let mut view = readings[chosen].0.clone();
        if view.corners[0].is_empty() {
            view.pose = cameras[1].pose.inverse() * view.pose;
        }
        turned += usize::from(chosen > 0);
        views.push(view);
    }

    let (mut rejected, mut doubt) = (Vec::new(), adjust(&mut cameras, &mut views));
    for _ in 0..4 {
        let error = |view: &View| rms((0..2).flat_map(|camera| view.misses(&cameras, camera)));
        let is_paired = |view: &&View| view.corners.iter().all(|corners| !corners.is_empty());
        let limit = (BAD[0] * median(views.iter().filter(is_paired).map(error)).unwrap_or(0.0)).max(BAD[1]);
        let (good, bad): (Vec<View>, Vec<View>) = views.into_iter().partition(|view| error(view) <= limit);
        views = good;
        if bad.is_empty() {
            break;
        }
        rejected.extend(bad.iter().map(|view| view.number));
        doubt = adjust(&mut cameras, &mut views);
    }
    rejected.sort_unstable();
    let pairs = views.iter().filter(|view| view.corners.iter().all(|corners| !corners.is_empty())).count();
    if pairs < LEAST_PAIRS {
        return Err(too_few(pairs));
    }
    let of_view = |view: &View, camera: usize| {
        view.corners[camera]
            .iter()
            .zip(view.misses(&cameras, camera))
            .map(|([_, pixel], miss)| [*pixel, miss])
            .collect::<Vec<_>>()
    };
    let corners = [0, 1].map(|camera| views.iter().flat_map(|view| of_view(view, camera)).collect());
    let normals = || views.iter().map(|view| view.pose.rotation * mimetic_core::Vec3d::z());
    let tilt = normals().flat_map(|one| normals().map(move |other| one.angle(&other))).fold(0.0, f64::max).to_degrees();
    let mut calibrated = Calibrated { tilt, cameras, corners, pairs, rejected, turned, focal_doubt: doubt };
    calibrated.focal_doubt = doubt.map(|doubt| doubt * calibrated.error(0..2));
    Ok(calibrated)
}

fn too_few(pairs: usize) -> Error {
    Error::new(format!(
        "both cameras saw the board well in only {pairs} different places, and {LEAST_PAIRS} is the least"
    ))
    .remedy("film it in 15 or more, tilted each way and held still, where both cameras see it")
}

/// `seen` has each view's number, and what each camera saw then. Unless `is_fisheye` says, the lenses are fisheyes
/// only if that fits clearly better.
pub fn calibrate(
    board: &Board,
    sizes: [[usize; 2]; 2],
    seen: &[(usize, [Option<Sighting>; 2])],
    is_fisheye: Option<bool>,
) -> Result<Calibrated> {
    let pairs = seen.iter().filter(|(_, pair)| pair.iter().all(Option::is_some)).count();
    if pairs < LEAST_PAIRS {
        return Err(too_few(pairs));
    }
    let first = fit(board, sizes, seen, is_fisheye.unwrap_or(false));
    let Some(Ok(fisheye)) = is_fisheye.is_none().then(|| fit(board, sizes, seen, true)) else { return first };
    let is_as_good = |pinhole: &Calibrated| {
        let has_lost_views = pinhole.rejected.len() > fisheye.rejected.len() + seen.len() / 10;
        0.9 * pinhole.error(0..2) < fisheye.error(0..2) * if has_lost_views { 0.9 } else { 1.0 }
            || fisheye.rejected.len() > pinhole.rejected.len()
    };
    Ok(first.ok().filter(is_as_good).unwrap_or(fisheye))
}
