//! Where a bundle starts: each lens by itself, then each camera placed by those before it.

use mimetic_core::{Camera, Lens, Pose, Result, median};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
use rayon::prelude::*;

use super::bundle::{Bundle, Corners, View, misses};
use super::shape::Shape;
use super::{Moment, Subject, chain, rms};
use crate::homography::Homography;
use crate::{Board, Point, Sighting};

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

/// From the focal length that suits the camera's views best.
fn alone(size: [usize; 2], is_fisheye: bool, shape: Shape, sightings: &[Corners]) -> Camera {
    let start = |step: i32| {
        let focal = size[0].max(size[1]) as f64 * 0.25 * 1.15f64.powi(step);
        let lens = Lens::new([focal; 2], size.map(|length| length as f64 / 2.0 - 0.5), &[], is_fisheye);
        let view = |corners: &Corners| {
            Some(View { number: 0, pose: pose_of(&lens, corners)?, corners: vec![corners.clone()] })
        };
        let views: Vec<View> = sightings.iter().filter_map(view).collect();
        let bundle = Bundle {
            cameras: vec![Camera { lens, size, pose: Pose::identity() }],
            shape,
            looseness: 0.0,
            is_held: false,
        };
        let errors = views.iter().map(|view| rms(bundle.misses(view, 0)).ln_1p());
        (errors.sum::<f64>() + 10.0 * (sightings.len() - views.len()) as f64, bundle, views)
    };
    let (_, mut bundle, mut views) =
        (0..26).map(start).min_by(|a, b| a.0.abs().total_cmp(&b.0.abs())).expect("there are starts");
    bundle.adjust(&mut views);
    bundle.cameras.remove(0)
}

/// A sighting under one numbering, with the pose from the board to the camera that it gives.
type Reading = (Corners, Pose);

/// Which reading of a board at `pose` suits the camera, and its error.
fn best(camera: &Camera, shape: &Shape, pose: &Pose, readings: &[Reading]) -> (usize, f64) {
    let errors = readings.iter().map(|(corners, _)| rms(misses(camera, shape, pose, corners)).abs());
    errors.enumerate().min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a reading")
}

/// The right numbering puts a camera in one place in every view. `shared` are its readings of boards already placed.
fn agreed(camera: &Camera, shape: &Shape, shared: &[(Pose, &[Reading])]) -> Option<Pose> {
    let scored = |pose: Pose| {
        let camera = Camera { pose, ..camera.clone() };
        let errors = shared.iter().map(|(board, readings)| best(&camera, shape, board, readings).1);
        (median(errors).unwrap_or(f64::NAN), pose)
    };
    let poses = shared.iter().flat_map(|(board, readings)| readings.iter().map(|(_, pose)| pose * board.inverse()));
    poses.map(scored).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pose)| pose)
}

/// Also counts the views in which cameras numbered the board from different ends.
pub fn start(
    board: &Board,
    subjects: &[Subject],
    moments: &[Moment],
    is_fisheye: bool,
) -> Result<(Bundle, Vec<View>, usize)> {
    let shape = Shape::flat(board.middle());
    let placed = |sighting: &Sighting| -> Corners {
        sighting.iter().map(|(corner, pixel)| [board.place(*corner), *pixel]).collect()
    };
    let by_itself = |(at, subject): (usize, &Subject)| {
        let sightings = || moments.iter().map(|moment| moment.sightings[at].as_ref());
        let camera = alone(subject.size, is_fisheye, shape, &sightings().flatten().map(placed).collect::<Vec<_>>());
        let readings = |sighting: Option<&Sighting>| -> Vec<Reading> {
            let numberings = sighting.map_or(Vec::new(), |sighting| board.readings(sighting));
            let reading = |corners: Corners| pose_of(&camera.lens, &corners).map(|pose| (corners, pose));
            numberings.iter().map(placed).filter_map(reading).collect()
        };
        let readings: Vec<Vec<Reading>> = sightings().map(readings).collect();
        (camera, readings)
    };
    let (mut cameras, readings): (Vec<Camera>, Vec<_>) = subjects.par_iter().enumerate().map(by_itself).unzip();

    let (mut views, mut is_turned) = (vec![None::<View>; moments.len()], vec![false; moments.len()]);
    for at in chain(subjects, moments.len(), |moment, camera| !readings[camera][moment].is_empty())? {
        let seen = || readings[at].iter().enumerate().filter(|(_, readings)| !readings.is_empty());
        let shared: Vec<(Pose, &[Reading])> =
            seen().filter_map(|(moment, readings)| Some((views[moment].as_ref()?.pose, &readings[..]))).collect();
        cameras[at].pose = agreed(&cameras[at], &shape, &shared).unwrap_or_default();
        for (moment, readings) in seen() {
            let chosen = views[moment].as_ref().map_or(0, |view| best(&cameras[at], &shape, &view.pose, readings).0);
            let (corners, pose) = &readings[chosen];
            let view = views[moment].get_or_insert_with(|| View {
                number: moments[moment].number,
                corners: vec![Vec::new(); subjects.len()],
                pose: cameras[at].pose.inverse() * pose,
            });
            view.corners[at].clone_from(corners);
            is_turned[moment] |= chosen > 0;
        }
    }
    let turned = is_turned.iter().filter(|is_turned| **is_turned).count();
    Ok((Bundle { cameras, shape, looseness: 0.0, is_held: false }, views.into_iter().flatten().collect(), turned))
}
