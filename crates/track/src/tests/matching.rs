//! From two pictures to matches, and from those to depth.

use mimetic_core::filter::detail;
use mimetic_core::{Image, Observation, Vec3, Vec3d, with_wide};
use nalgebra::Vector2;

use crate::matching::Comparison;
use crate::options::PatchOptions;
use crate::patch::{Match, find};
use crate::pyramid::pyramids;
use crate::redraw::{Drawing, repaint};
use crate::scene::*;
use crate::stage::Stage;
use crate::stereo::{match_unaided, surface};
use crate::{Tracker, slack};

const SIDE: usize = 48;

/// Smooth grain, moved by `shift` pixels.
fn grain(seed: u64, [right, down]: [f32; 2]) -> Image {
    let phases = speckles(seed, 12);
    let wave = |x: f32, y: f32, row: &[f32]| (row[0] * x + row[1] * y + 3.0 * row[2]).sin();
    let at = |x: f32, y: f32| 0.5 + 0.02 * (0..12).map(|row| wave(x, y, phases.row(row))).sum::<f32>();
    Image::from_fn(SIDE, SIDE, |x, y| at(x as f32 - right, y as f32 - down))
}

/// Of the patch in the middle, from no shift.
fn matched(drawn: &Image, seen: &Image, options: &PatchOptions) -> Option<Match> {
    let drawing = Drawing { origin: [0; 2], detail: detail(drawn), trust: Image::filled(SIDE, SIDE, 1.0) };
    let (seen, middle) = (detail(seen), Vector2::repeat(SIDE as f32 / 2.0));
    with_wide!(|zero| find::<_, 16, 16>(zero, &drawing, &seen, middle, false, Vector2::zeros(), options))
}

#[test]
fn a_patch_is_found_to_a_small_part_of_a_pixel_in_any_light() {
    for (shift, light) in [([0.3, -0.2], 1.0), ([-1.2, 0.7], 1.0), ([0.6, 0.9], 0.5)] {
        let found = matched(&grain(1, [0.0; 2]), &grain(1, shift).map(|pixel| light * pixel), &PatchOptions::DEFAULT);
        assert_below((found.unwrap().shift - Vector2::from(shift)).norm(), 0.04);
    }
}

#[test]
fn a_patch_goes_no_further_than_its_options_allow() {
    let options = PatchOptions { most_steps: 2, longest_step_px: 0.25, ..Default::default() };
    let found = matched(&grain(1, [0.0; 2]), &grain(1, [0.9, 0.0]), &options).unwrap();
    assert_below((found.shift.norm() - 0.5).abs(), 0.01);
}

#[test]
fn an_edge_says_nothing_along_itself() {
    let edge = |at: f32| Image::from_fn(SIDE, SIDE, |x, _| 0.5 + 0.2 * ((x as f32 - at) / 2.0).tanh());
    let found = matched(&edge(24.0), &edge(24.4), &PatchOptions::DEFAULT).unwrap();
    assert_below((found.shift.x - 0.4).abs(), 0.03);
    assert_below(found.information[(1, 1)] / found.information[(0, 0)], 1e-3);
}

#[test]
fn blank_or_unrelated_patches_hardly_match() {
    let (drawn, options) = (grain(1, [0.0; 2]), &PatchOptions::DEFAULT);
    let sureness = |seen: &Image| matched(&drawn, seen, options).map_or(0.0, |found| found.information.trace());
    assert_below(mean((2..22).map(|seed| sureness(&grain(seed, [0.0; 2])).into())), 0.02 * f64::from(sureness(&drawn)));
    assert!(matched(&Image::filled(SIDE, SIDE, 0.5), &drawn, options).is_none());
}

#[test]
fn the_reference_redrawn_on_an_expression_looks_like_it() {
    let (stage, state) = (&REFERENCE.stage, performance(6));
    let picture = &actor().pyramids(&pair()[..1], &state)[0];
    let difference = |state| {
        let drawn = repaint(stage, 0, picture, &stage.pose(state), &REFERENCE.appearance.texture(0), 0);
        let ([x, y], Image { width, height, .. }) = (drawn.origin, &drawn.brightness);
        let misses = drawn.brightness.zip(&picture.brightness[0].cropped(x..x + width, y..y + height), |a, b| a - b);
        let trusted = misses.pixels.iter().zip(&drawn.trust.pixels).filter(|(_, trust)| **trust > 0.99);
        mean(trusted.map(|(miss, _)| miss.abs().into()))
    };
    assert_below(difference(&state), 0.01);
    assert_above(difference(&rest()), 0.03);
}

#[test]
fn every_anchor_is_sighted_where_the_skin_has_gone() {
    let (stage, state) = (&REFERENCE.stage, slipped([0.0, 0.0, 0.0, 0.4, -0.3, 0.0]));
    let (picture, posed) = (&actor().pyramids(&pair()[..1], &state)[0], stage.pose(&rest()));
    let comparison = Comparison::new(stage, 0, picture, &posed, &REFERENCE.appearance.texture(0), 0..2);
    for (scale, limit_px) in [(0, 0.1), (1, 0.2)] {
        let sightings = comparison.sightings(scale, &posed.points).into_iter().zip(truth(&RIG, &SKIN.anchors, &state));
        let miss = |(seen, truth): (Option<_>, Vec3d)| {
            seen.map(|seen: crate::triangulate::Sighting| {
                (seen.pixel - Vector2::from(stage.cameras[0].project(&truth))).norm()
            })
        };
        let misses: Vec<f64> = sightings.filter_map(miss).collect();
        assert_above(misses.len() as f64 / SKIN.anchors.len() as f64, 0.9);
        assert_below(mimetic_core::median(misses).unwrap(), limit_px);
    }
}

#[test]
fn what_the_rig_misses_is_passed_on_unless_it_is_noise() {
    for (miss, expected) in [(3.0, 2.6), (0.1, 0.0)] {
        let fitted = truth(&RIG, &SKIN.anchors, &rest());
        let seen = fitted[..SKIN.coarse].iter().map(|at| Observation::point((at + Vec3d::x() * miss).cast(), 1.0));
        let mut guesses = fitted.clone();
        slack::follow(&SKIN.coarse_neighbours, &Vec::from_iter(seen), &mut guesses, PIXEL_MM, &SKIN.options.slack);
        for ((guess, fitted), near) in guesses.iter().zip(fitted).zip(&SKIN.coarse_neighbours) {
            let expected = if near.is_some() { expected } else { 0.0 };
            assert!((guess - fitted - Vec3d::x() * expected).norm() < 0.05, "{}", guess - fitted);
        }
    }
}

/// A millimetre high, on the forehead.
fn swelling(at: Vec3) -> f32 {
    mask::hill(at.x, at.y, [0.0, 30.0, 25.0, 15.0])
}

/// The mean error of the heights at which the surface was found, where the swelling is.
fn height_error(found: impl Iterator<Item = mimetic_core::SurfacePoint>, swollen: &mimetic_rig::Rig) -> f64 {
    let found = found.zip(truth(swollen, &SKIN.anchors, &rest())).zip(&SKIN.anchors);
    let on_it = found.filter(|(_, anchor)| swelling(anchor.blend(&RIG.mesh.vertices)) > 0.5);
    mean(on_it.map(|((found, truth), _)| match found.confidence > 0.0 {
        true => found.normal.dot(&(found.position - truth.cast())).abs().into(),
        false => 1.0,
    }))
}

#[test]
fn stereo_measures_a_swelling_that_the_rig_lacks() {
    let rig = reshaped(|at| at + Vec3::z() * swelling(at));
    let (pictures, stage) = (Actor { rig: &rig, ..actor() }.stereo(&rest()), Stage::new(&SKIN, &pair(), head(), 0));
    let pictures = pyramids(&pictures, 0);
    let found = surface(&stage, &match_unaided(&stage, &stage.pose(&rest()), &pictures, 0), 0);
    assert_below(height_error(found.into_iter(), &rig), 0.08);

    let mut tracked = Tracker::new(&REFERENCE).track(&shown(&pictures));
    tracked.measure_depth(&REFERENCE, &shown(&pictures));
    assert_below(height_error(tracked.observations.iter().map(|seen| seen.surface), &rig), 0.1);
}
