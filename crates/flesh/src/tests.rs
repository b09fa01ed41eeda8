use mimetic_core::{Pose, Shape, Trajectory, Vec3, Vec3d};
use mimetic_learn::Matrix;
use nalgebra::Similarity3;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::chart::{Chart, PINS, Place};
use crate::model::NET;
use crate::*;

/// The front of a ball, whose landmarks are where the chart expects them.
fn ball(size: f32) -> Layer {
    let on_ball = |place: Place| Vec3::new(0.0, -45.0, -75.0) + Chart::ray(place) * 85.0;
    let mut landmarks = vec![Vec3::zeros(); 68];
    for ([right, left], [x, y]) in PINS {
        (landmarks[right], landmarks[left]) = (on_ball(Place::new(-x, y)), on_ball(Place::new(x, y)));
    }
    let face = Face {
        vertices: NET.places.iter().copied().map(on_ball).collect(),
        skin: NET.triangles.iter().map(|nodes| nodes.map(|node| node as u32)).collect(),
        softness: vec![1.0; NET.places.len()],
        space: Similarity3::from_scaling(1.0 / size),
        landmarks,
    };
    Layer::new(face).unwrap()
}

fn untrained() -> (Specimen, Model) {
    let head = Specimen::new(&ball(1.0), &Tissue::default());
    let model = Model::untrained(std::slice::from_ref(&head), Tissue::default(), &mut Pcg32::seed_from_u64(0));
    (head, model)
}

/// What the flesh adds after a second of this steady acceleration, with these muscles held.
fn sag(flesh: &Flesh, gravities: f64, muscles: &[(&Shape, &[f64])]) -> Vec<Vec3> {
    let risen = |time: f64| (time, Pose::from(Vec3d::y() * 0.5 * 9810.0 * gravities * time * time));
    let head = Trajectory::new((0..300).map(|step| risen(f64::from(step) / 240.0))).unwrap();
    let mut moves = vec![Vec3::zeros(); NET.places.len()];
    let wobble =
        flesh.run(&Drive { frames: 25, fps: 24.0, head: Some((&head, 0.0)), moves: &|_| moves.clone(), muscles });
    for (shape, curve) in &wobble.shapes {
        shape.offsets.iter().for_each(|&(vertex, offset)| moves[vertex as usize] += offset * curve[24] as f32);
    }
    moves
}

fn furthest(moves: &[Vec3]) -> f32 {
    moves.iter().map(Vec3::norm).fold(0.0, f32::max)
}

#[test]
fn each_losss_gradient_matches_finite_differences() {
    let ((head, model), mut random) = (untrained(), Pcg32::seed_from_u64(1));
    let outputs = model.outputs(&model.tokens(&head), &NET.places) * 3.0;
    for normalises in [true, false] {
        let objective = Objective { blend: 0.0, normalises };
        let at = |outputs: &Matrix| objective.at(&head.quadrature, outputs, &mut Pcg32::seed_from_u64(0));
        for (loss, (_, slope)) in at(&outputs).iter().enumerate() {
            let noise = slope.map(|_| random.random_range(-1.0..1.0f32));
            let step = (slope.normalize() + noise.normalize() * 0.5) * 0.002 * outputs.norm();
            let ratio = (at(&(&outputs + &step))[loss].0 - at(&(&outputs - &step))[loss].0) / 2.0 / slope.dot(&step);
            assert!((ratio - 1.0).abs() < 0.02, "{}: {ratio}", LOSSES[loss]);
        }
    }
}

#[test]
fn a_spectrum_is_that_of_its_eigenvalues() {
    let even = Spectrum::of(&Matrix::identity(16, 16));
    assert_eq!((even.log_condition, even.orthogonality_error), (1.0, 0.0));
    assert!((even.spectral_entropy - 1.0).abs() < 1e-12);
    // Two weights overlap by a half, so two eigenvalues are 0.5 and 1.5.
    let mut gram = Matrix::identity(16, 16);
    (gram[(0, 1)], gram[(1, 0)]) = (0.5, 0.5);
    let uneven = Spectrum::of(&gram);
    assert!((uneven.log_condition - 2.0).abs() < 1e-9 && uneven.orthogonality_error == 0.5 / 256.0);
    assert!(!uneven.is_usable() && !Spectrum::of(&gram.map(|_| f32::NAN)).is_usable());
}

#[test]
fn a_model_survives_its_file_and_a_cut_one_is_refused() {
    let model = untrained().1;
    let bytes = model.to_bytes();
    assert_eq!(Model::from_bytes(&bytes).unwrap(), model);
    assert!((0..bytes.len()).step_by(997).all(|length| Model::from_bytes(&bytes[..length]).is_err()));
}

#[test]
fn flesh_sags_with_its_load_and_the_square_of_its_size() {
    let model = untrained().1;
    let sagged = |size: f32, gravities: f64| {
        let layer = ball(size);
        let moves = sag(&Flesh::on(&Fields::new(&model, &layer), Tissue::default()), gravities, &[]);
        assert!(moves.iter().sum::<Vec3>().normalize().y < -0.9);
        furthest(&moves)
    };
    let plain = sagged(1.0, 0.1);
    for (size, gravities, times) in [(1.0, 0.2, 2.0), (1.5, 0.1, 2.25)] {
        let found = sagged(size, gravities) / plain;
        assert!((found / times - 1.0).abs() < 0.08, "{found} against {times}");
    }
}

#[test]
fn flesh_does_not_move_against_a_muscle_at_work() {
    let (model, layer) = (untrained().1, ball(1.0));
    let flesh = Flesh::on(&Fields::new(&model, &layer), Tissue::default());
    let is_left_cheek = |vertex: &usize| (NET.places[*vertex] - Place::new(45.0, -15.0)).norm() < 20.0;
    let offsets = (0..NET.places.len()).filter(is_left_cheek).map(|vertex| (vertex as u32, Vec3::y())).collect();
    let lift = Shape { name: "lift".into(), offsets };
    let along = |moves: &[Vec3]| lift.offsets.iter().map(|&(vertex, _)| moves[vertex as usize].y).sum::<f32>();
    let [idle, working] = [0.0, 0.5].map(|level| sag(&flesh, 0.5, &[(&lift, &[level; 25])]));
    assert!(along(&idle) < -5.0 && along(&working).abs() < 0.03 * -along(&idle));
    // The other cheek is as free as before.
    assert!(furthest(&working) > 0.9 * furthest(&idle));
}
