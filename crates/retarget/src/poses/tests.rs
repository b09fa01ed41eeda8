use mimetic_core::{Control, Curve};
use mimetic_rig::{Atlas, name_muscles};
use rand::{Rng, SeedableRng};

use super::*;

const SHAPES: [&str; 6] =
    ["mouthSmileLeft", "mouthSmileRight", "mouthPucker", "mouthUpperUpLeft", "browInnerUp", "eyeSquintLeft"];

fn pose<const N: usize>(face: [f64; N], control: &str, value: f64) -> TaughtPose {
    let muscles = SHAPES.iter().map(|name| name.to_string()).zip(face).collect();
    TaughtPose {
        name: format!("{value}"),
        muscles,
        controls: vec![(control.to_owned(), value)],
        ..TaughtPose::default()
    }
}

/// A character whose controls are the muscles, in each of these faces.
fn played<const N: usize>(poses: &[TaughtPose], faces: &[[f64; N]]) -> Vec<Vec<f64>> {
    let atlas = Atlas::built_in();
    let place = |control: &str| atlas.identify(control).and_then(|muscle| Some((muscle.region?, muscle.side)));
    let lessons = Lessons::new(poses, &name_muscles(&SHAPES[..N], &atlas), &atlas, &place);
    let curves = |faces: Vec<&[f64]>| -> Vec<Curve> {
        (0..N).map(|at| Curve::new(SHAPES[at], Control::Shape, faces.iter().map(|face| face[at]).collect())).collect()
    };
    let muscles = curves(faces.iter().map(|face| &face[..]).collect());
    let mut controls = muscles.clone();
    lessons.apply(&muscles, &curves(lessons.faces.iter().map(Vec::as_slice).collect()), &mut controls, 30.0);
    controls.into_iter().map(|curve| curve.values).collect()
}

#[test]
fn a_pose_comes_in_with_its_expression_and_never_overshoots() {
    let smile = [0.8, 0.7, 0.0, 0.3, 0.0];
    for wanted in [1.0, 0.3] {
        let ramp: Vec<[f64; 5]> = (0..=50).map(|step| smile.map(|value| value * f64::from(step) / 50.0)).collect();
        let curve = &played(&[pose(smile, SHAPES[0], wanted)], &ramp)[0];
        assert!(curve[0] == 0.0 && (curve[50] - wanted).abs() < 1e-6, "{curve:?}");
        assert!(curve.windows(2).all(|pair| (-0.005..0.05).contains(&(pair[1] - pair[0]))), "{curve:?}");
    }
}

#[test]
fn it_heeds_its_own_part_of_the_face_and_changes_nothing_else() {
    let taught = [pose([0.5, 0.5, 0.0, 0.4, 0.0], SHAPES[0], 0.9)];
    let alike = [[0.5, 0.5, 0.0, 0.4, 0.9], [0.5, 0.0, 0.0, 0.4, 0.0], [0.49, 0.5, 0.01, 0.41, 0.0]];
    assert!(played(&taught, &alike)[0].iter().all(|value| (value - 0.9).abs() < 0.02));
    let unlike = [[0.02; 5], [0.0, 0.0, 0.0, 0.6, 0.0], [0.2, 0.2, 0.9, 0.0, 0.0], [0.0, 0.8, 0.0, 0.0, 0.5]];
    assert_eq!(played(&taught, &unlike), played(&[], &unlike));
    assert_eq!(played(&taught, &alike)[1..], played(&[], &alike)[1..]);

    let brows = [pose([0.6, 0.6, 0.0, 0.0, 0.0], SHAPES[4], 0.5)];
    let found = &played(&brows, &[[0.6, 0.6, 0.0, 0.0, 0.0], [0.0; 5], [0.0, 0.0, 0.6, 0.0, 0.0]])[4];
    assert!((found[0] - 0.5).abs() < 1e-6 && found[1..] == [0.0; 2], "{found:?}");
}

#[test]
fn a_squint_that_is_taught_on_a_smile_follows_the_smile_and_not_the_lids() {
    let taught = [pose([0.9, 0.9, 0.0, 0.0, 0.0, 0.2], SHAPES[5], 0.8)];
    assert_eq!(played(&taught, &[[0.0, 0.0, 0.0, 0.0, 0.0, 0.2]])[5], [0.2]);
    assert!((played(&taught, &[[0.9, 0.9, 0.0, 0.0, 0.0, 0.0]])[5][0] - 0.6).abs() < 0.01);
}

#[test]
fn a_slight_pose_does_not_flicker_with_slight_motion_and_leaves_the_rest_alone() {
    let taught = [pose([0.2, 0.0, 0.0, 0.0, 0.0], SHAPES[0], 0.7)];
    let speech: Vec<[f64; 5]> =
        (0..40).map(|frame| [0.2, 0.0, if frame % 8 < 2 { 0.25 } else { 0.09 }, 0.0, 0.0]).collect();
    let curve = &played(&taught, &speech)[0];
    assert!(curve.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.11) && curve[5] > 0.35, "{curve:?}");
    assert_eq!(played(&taught, &[[0.09, 0.0, 0.0, 0.0, 0.0]])[0], [0.09]);
}

#[test]
fn each_of_fifty_poses_is_met() {
    let mut random = rand_pcg::Pcg32::seed_from_u64(1);
    let faces: Vec<[f64; 5]> = (0..50).map(|_| std::array::from_fn(|_| random.random_range(0.05..1.0))).collect();
    let poses: Vec<_> = faces.iter().map(|face| pose(*face, SHAPES[2], random.random())).collect();
    let found = &played(&poses, &faces)[2];
    assert!(poses.iter().zip(found).all(|(pose, found)| (pose.controls[0].1 - found).abs() < 0.005));
}

#[test]
fn contradictions_are_named_and_the_later_of_two_at_one_face_is_used() {
    let at = |smile: f64, value: f64| pose([smile, 0.5, 0.0, 0.0, 0.0], SHAPES[0], value);
    let said = |poses: &[TaughtPose]| Poses(poses.to_vec()).contradictions(&Atlas::built_in()).concat();
    assert!(said(&[at(0.5, 0.2), at(0.55, 0.9)]).contains("`0.2` and `0.9` contradict each other in mouthSmileLeft"));
    assert_eq!(said(&[at(0.5, 0.6), at(0.6, 0.75), at(0.9, 0.1)]), "");
    assert!(said(&[at(0.5, 0.2), at(0.5, 0.9)]).ends_with("the later is used"));
    assert!((played(&[at(0.5, 0.2), at(0.5, 0.9)], &[[0.5, 0.5, 0.0, 0.0, 0.0]])[0][0] - 0.9).abs() < 1e-6);
}

#[test]
fn a_pose_reads_back_as_it_was_written_and_mistakes_name_their_line() {
    let own = TaughtPose { take: Some("a \"b\"".into()), frame: Some(4), ..pose([0.5; 5], "rig:Öl.rotateX", -12.5) };
    let text = format!("{}[[pose]]\n{}", Poses::HEADER, own.to_toml());
    let read = |text: &str| Poses::parse(text, "p.toml".as_ref());
    assert_eq!(read(&text).unwrap().0, [TaughtPose { place: "p.toml:3".into(), ..own }]);
    for (from, to, said) in [
        ("\"rig:Öl.rotateX\"", "jaw.rotateX", "in quotes"),
        ("= 0.5", "= 0.01", "at rest"),
        ("controls.", "contrls.", "did you mean `controls`"),
        ("version = 1", "version = 2", "upgrade"),
    ] {
        let error = read(&text.replace(from, to)).unwrap_err().to_string();
        assert!(error.starts_with("p.toml:") && error.contains(said), "{error}");
    }
}
