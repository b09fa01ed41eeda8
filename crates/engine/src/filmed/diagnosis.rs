//! Looks for what is wrong with a calibration under which the rig's face was not found.

use mimetic_core::{Camera, Error, FileSpace, Picture, Result};
use mimetic_track::{Relief, Skin};
use mimetic_vision::MOST_TURN;

use super::Brief;

/// With this share of the rig's face on the measured surface, it is that face.
const CONVINCING: f64 = 0.6;
/// The distances between the cameras that are tried, in millimetres, and the ratio of each to the last.
const BASELINES: [f64; 2] = [20.0, 600.0];
const STEP: f64 = 1.12;
/// Where the views agree on less of the picture than this, they agree by chance.
const LEAST_AGREEMENT: f64 = 0.08;

/// No calibration is right to within this many degrees, so a smaller correction goes unsaid.
const BUMPED: f64 = 0.15;

/// A warning, if a camera was put right by enough `degrees` since the calibration of this `name`.
pub fn bump(name: &str, degrees: f64) -> Option<String> {
    (degrees > BUMPED).then(|| format!("A camera has turned by {degrees:.2} degrees since {name}, as if it was bumped. That was corrected from the footage."))
}

/// The warning for cameras that the footage has turned to `found`, or an error if that is too far.
pub fn check_turn(take: &Brief, found: &[Camera]) -> Result<Option<String>> {
    let from_first = |cameras: &[Camera], view: usize| cameras[view].pose.rotation / cameras[0].pose.rotation;
    let turn = (1..found.len())
        .map(|view| from_first(found, view).angle_to(&from_first(&take.footage.cameras, view)).to_degrees())
        .fold(0.0, f64::max);
    if turn <= MOST_TURN {
        return Ok(bump(&take.calibration, turn));
    }
    let cause = format!(
        "the face fits only with a camera turned by {turn:.1} degrees from {}, which is too far for a bump",
        take.calibration
    );
    Err(Error::in_file(&take.file, cause).remedy(
        "give the calibration of these cameras on this day; check too that the rig is this actor's, at life size",
    ))
}

pub fn is_out_of_line(cameras: &[Camera; 2], pictures: &[Picture; 2]) -> bool {
    Relief::new(cameras, pictures).agreement() < LEAST_AGREEMENT
}

/// What can be told of a calibration with no face to go by.
pub fn doubt(calibration: &str, cameras: &[Camera; 2], pictures: &[Picture; 2]) -> Option<String> {
    let is_swapped =
        || cameras[0].size == cameras[1].size && !is_out_of_line(cameras, &[1, 0].map(|view| pictures[view].clone()));
    let cause = is_out_of_line(cameras, pictures)
        .then(|| if is_swapped() { "the cameras seem to be swapped" } else { "it may be another camera rig's" })?;
    Some(format!("The views of frame 0 hardly line up under {calibration}: {cause}."))
}

/// The factor on the calibration's lengths at which the face fits best, and how well.
fn best_scale(relief: &Relief, skin: &Skin, cameras: &[Camera; 2]) -> (f64, f64) {
    let least = BASELINES[0] / (cameras[0].position() - cameras[1].position()).norm();
    let best = |scales: Vec<f64>| {
        scales
            .into_iter()
            .map(|scale| (scale, relief.fit(skin, scale)))
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .expect("there are scales")
    };
    let coarse =
        best((0..=(BASELINES[1] / BASELINES[0]).log(STEP) as i32).map(|step| least * STEP.powi(step)).collect());
    [2.0, 4.0, 8.0, 16.0, 32.0]
        .into_iter()
        .fold(coarse, |(scale, _), part| best([-1.0, 0.0, 1.0].map(|way| scale * STEP.powf(way / part)).into()))
}

/// None if the calibration seems not to be at fault.
pub fn diagnose(take: &Brief, skin: &Skin, pictures: &[Picture; 2]) -> Option<Error> {
    let (cameras, name) = (take.footage.stereo()?, &take.calibration);
    let fault = |cause: String, remedy: String| Some(Error::in_file(&take.file, cause).remedy(remedy));
    let relief = Relief::new(cameras, pictures);
    if relief.fit(skin, 1.0) > CONVINCING {
        return None;
    }
    let swapped =
        (cameras[0].size == cameras[1].size).then(|| Relief::new(cameras, &[1, 0].map(|view| pictures[view].clone())));
    if swapped.is_some_and(|swapped| swapped.fit(skin, 1.0) > CONVINCING / 2.0 + relief.fit(skin, 1.0)) {
        let cause = format!("the cameras are swapped: the face fits {name} only with the two recordings exchanged");
        return fault(cause, "exchange the two cameras' `media`".to_owned());
    }
    if relief.agreement() < LEAST_AGREEMENT {
        let is_blank = |picture: &Picture| {
            mimetic_core::filter::detail(&picture.level(2)).pixels.iter().all(|detail| detail.abs() < 1.0)
        };
        return fault(
            format!("the two views do not line up under {name}, so it is another camera rig's, or a camera has moved far"),
            "give the calibration of this helmet on this day, or calibrate again; check too that both recordings are of this take, and that a fisheye's file says so".to_owned(),
        )
        .filter(|_| !pictures.iter().any(is_blank));
    }
    let (scale, fit) = best_scale(&relief, skin, cameras);
    let unit = scale * take.footage.unit;
    let named = FileSpace::UNITS.iter().find(|(_, size)| (unit / size - 1.0).abs() < 0.03);
    fault(
        format!("by {name} the head is {:.3} times the rig's size, so their units differ", 1.0 / scale),
        format!(
            "add calibration_units = {}, unless it is the rig that is not life size",
            named.map_or(format!("{unit:.3}"), |(name, _)| format!("\"{name}\""))
        ),
    )
    .filter(|_| fit > CONVINCING && (scale - 1.0).abs() > 0.03)
}
