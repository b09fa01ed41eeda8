use mimetic_core::{Lens, Pose};
use rand::{Rng, SeedableRng};

use super::*;

const NAMES: [&str; 16] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p"];
const AWAY: f64 = 500.0;

/// On an arc, each looking at its middle.
fn cameras(count: usize, degrees_apart: f64) -> Vec<Camera> {
    let camera = |at: usize| {
        let own = at as f64;
        let lens = Lens::new([1500.0 + 9.0 * own; 2], [520.0 - own, 495.0 + 2.0 * own], &[-0.2, 0.1], false);
        let turn = Pose::rotation(Vec3d::y() * (degrees_apart * own).to_radians());
        let pose = Pose::translation(0.0, 0.0, AWAY) * turn * Pose::translation(0.0, 0.0, -AWAY);
        Camera { lens, size: [1024; 2], pose }
    };
    (0..count).map(camera).collect()
}

/// A board that is printed with a `shear`, shown in turn to each of `facing`. Every other camera numbers it from its far end.
fn moments(cameras: &[Camera], shear: f64, facing: &[usize], sees: impl Fn(usize, usize) -> bool) -> Vec<Moment> {
    let mut random = rand_pcg::Pcg32::seed_from_u64(3);
    let moment = |(number, towards): (usize, &usize)| {
        let mut within = |reach: [f64; 3]| Vec3d::from(reach.map(|reach| random.random_range(-reach..reach)));
        let place = Pose::new(within([70.0, 70.0, 50.0]) + Vec3d::z() * AWAY, within([0.5, 0.4, 0.2]));
        let pose = cameras[*towards].pose.inverse() * place;
        let sighting = |(at, camera): (usize, &Camera)| {
            let corner = |corner: usize| {
                let (x, y) = ((corner % 9) as f64 * 10.0 - 40.0, (corner / 9) as f64 * 10.0 - 25.0);
                let pixel = camera.project(&pose.transform_point(&[x + shear * y, y, 0.0].into()).coords);
                (if at % 2 == 1 { 53 - corner } else { corner }, Point::from(pixel) + within([0.1; 3]).xy())
            };
            Some((0..54).map(corner).collect()).filter(|_| sees(number, at))
        };
        Moment { number: number as i64, sightings: cameras.iter().enumerate().map(sighting).collect() }
    };
    facing.iter().enumerate().map(moment).collect()
}

fn calibrated(moments: &[Moment]) -> Result<Calibrated> {
    let subjects = NAMES.map(|name| Subject { name, size: [1024; 2] });
    let board = "chessboard:9x6:10mm".parse().unwrap();
    calibrate(&board, &subjects[..moments[0].sightings.len()], moments, Some(false))
}

#[track_caller]
fn assert_near(found: &[Camera], wanted: &[Camera], millimetres: f64, pixels: f64) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        let apart =
            |pick: fn(&Lens) -> [f64; 2]| (Point::from(pick(&found.lens)) - Point::from(pick(&wanted.lens))).amax();
        let away = (found.position() - wanted.position()).norm();
        assert!(
            away < millimetres && apart(|lens| lens.centre).max(apart(|lens| lens.focal)) < pixels,
            "{away} {found:?}"
        );
    }
}

#[test]
fn a_board_that_is_printed_askew_moves_no_centre() {
    for count in 1..=3 {
        let cameras = cameras(count, 13.0);
        let found = calibrated(&moments(&cameras, 0.005, &[count / 2; 20], |_, _| true)).unwrap();
        assert_near(&found.cameras, &cameras, 2.0, 8.0);
        assert_eq!((found.views, found.rejected.len()), (20, 0));
    }
}

#[test]
fn sixteen_cameras_are_chained_through_their_neighbours() {
    let (cameras, facing) = (cameras(16, 12.0), Vec::from_iter((0..96usize).map(|view| view / 6)));
    let sees = |view: usize, camera: usize| facing[view].abs_diff(camera) <= 1;
    let found = calibrated(&moments(&cameras, 0.0, &facing, sees)).unwrap();
    assert_near(&found.cameras, &cameras, 6.0, 10.0);
    assert!(found.error(0..16) < 0.09 && found.turned > 0);
}

#[test]
fn a_late_camera_is_outvoted_and_a_lonely_one_is_named() {
    let cameras = cameras(3, 13.0);
    let mut seen = moments(&cameras, 0.0, &[1; 14], |_, _| true);
    seen[4].sightings[2].iter_mut().flatten().for_each(|(_, pixel)| pixel.y += 6.0);
    let found = calibrated(&seen).unwrap();
    assert_eq!((found.views, found.rejected), (14, vec![(4, Some(2))]));
    let apart = moments(&cameras, 0.0, &[1; 20], |view, camera| if camera == 2 { view >= 8 } else { view < 10 });
    let error = calibrated(&apart).err().unwrap();
    assert!(error.cause().starts_with("together with a or b, c saw the board well in only 2"), "{error}");
}
