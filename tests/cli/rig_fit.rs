use mimetic_core::{Image, MorphMesh, Shape, Surface, Vec3};

use crate::shoot::Shoot;

fn hill(at: Vec3, centre: [f32; 2], size: f32) -> f32 {
    (-((at.x.abs() - centre[0]).hypot(at.y - centre[1]) / size).powi(2)).exp() * f32::from(at.z > 0.0)
}

const MODES: [fn(Vec3) -> Vec3; 3] =
    [|at| Vec3::x() * 0.04 * at.x, |at| Vec3::y() * 0.04 * at.y, |at| Vec3::z() * 3.0 * hill(at, [0.0, -35.0], 18.0)];

/// A table of where the first camera sees some vertices.
fn sightings(shoot: &Shoot, vertices: &[usize], frames: usize) -> String {
    let mut table = "frame,landmark,x,y\n".to_owned();
    for frame in 0..frames {
        let posed = shoot.studio.rig.posed(&shoot.studio.activations(frame));
        for (mark, &vertex) in vertices.iter().enumerate() {
            let [x, y] = shoot.studio.cameras[0]
                .project(&shoot.studio.pose(frame).transform_point(&posed[vertex].cast().into()).coords);
            table += &format!("{frame},{mark},{x},{y}\n");
        }
    }
    table
}

fn give_landmarks(shoot: &Shoot, frames: usize) {
    shoot.run("rig landmarks rig.glb -o marks.txt").ok();
    let marks: Vec<usize> = shoot.read("marks.txt").lines().map(|line| line.parse().unwrap()).collect();
    shoot.write("take/first.csv", &sightings(shoot, &marks, frames));
    shoot.edit("take/take.toml", "media = \"first.mp4\"", "media = \"first.mp4\"\nlandmarks = \"first.csv\"");
}

#[test]
fn a_generic_head_is_fitted_to_another_face_and_to_nothing_else() {
    let mut shoot = Shoot::new();
    let mut model = shoot.studio.neutral();
    model.shapes = (0..3)
        .map(|at| Shape::from_dense(format!("identity{at}"), model.vertices.iter().copied().map(MODES[at])))
        .collect();
    shoot.write_mesh("model.glb", &model);
    // The cheek's bump is beyond the model.
    let actor = shoot.reshaped(|at| {
        at + MODES[0](at) - MODES[1](at) * 0.7 + MODES[2](at) + Vec3::z() * 2.0 * hill(at, [40.0, -42.0], 14.0)
    });
    shoot.studio.rig.mesh.vertices.clone_from(&actor.vertices);
    shoot.film("take", 1);
    give_landmarks(&shoot, 1);
    let fit = |take: &str| shoot.run(&format!("rig fit {take} --generic rig.glb --identities model.glb -o fitted.glb"));
    fit("take").ok();
    let MorphMesh { vertices, triangles, shapes } = shoot.mesh("fitted.glb");
    shoot.assert_made_from_its_rig(&shapes);
    let front = vertices.iter().copied().zip(actor.vertices.iter().copied()).filter(|(_, at)| at.z > 50.0);
    let motion = mimetic_rigging::rigid::fit(front).0;
    let vertices: Vec<Vec3> = vertices.iter().map(|at| motion.transform_point(&(*at).into()).coords).collect();
    let surface = Surface::new(&vertices, &triangles);
    let cheeks: Vec<&Vec3> = actor.vertices.iter().filter(|at| hill(**at, [38.0, -42.0], 14.0) > 0.5).collect();
    let miss = cheeks.iter().map(|at| (surface.around(**at, 9.0).next().unwrap().position - *at).norm()).sum::<f32>()
        / cheeks.len() as f32;
    assert!(miss < 0.4, "{miss} mm");

    shoot
        .film_with("wall", 1, |view, _| Image::from_fn(576, 720, |x, y| ((x * 7 + view * 90) % 61 + y * y % 47) as u8));
    fit("wall").fails(1, &["the fit failed"]);
    shoot.write("small.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    shoot
        .run("rig fit take --generic rig.glb --identities small.obj -o other.glb")
        .fails(2, &["small.obj: it has 3 vertices"]);
}

#[test]
fn another_trackers_landmarks_alone_solve_a_take() {
    let shoot = Shoot::new();
    shoot.film("take", 14);
    shoot.write("marks.toml", "[[loss]]\ntype = 'landmark'\n[[loss]]\ntype = 'rest'\nweight = 0.001");
    shoot.solve("take --config marks.toml").fails(1, &["only landmarks"]);
    give_landmarks(&shoot, 14);
    shoot.solve("take --config marks.toml").ok();
    assert!((shoot.curve("take", "mandible_depression")[13] - 0.75).abs() < 0.05);
    shoot.solve("take --config marks.toml --set loss.rest.weight=1000").ok();
    assert!(shoot.curve("take", "mandible_depression")[13] < 0.2);
    shoot.write("take/first.csv", "frame,x_0,y_0,x_1,y_1\n0,20,30,25,30\n");
    shoot.solve("take").fails(1, &["first.csv", "follow the face"]);
}

#[test]
fn refining_gives_a_weak_muscle_the_actors_range() {
    let shoot = Shoot::new();
    shoot.film("take", 40);
    let mut weak = shoot.studio.rig.mesh.clone();
    let smile = weak.shapes.iter().position(|shape| shape.name == "mouthSmileLeft").unwrap();
    weak.shapes[smile]
        .offsets
        .iter_mut()
        .for_each(|(_, offset)| *offset = Vec3::new(0.7 * offset.x, 0.7 * offset.y, 0.4 * offset.z));
    shoot.write_mesh("weak.glb", &weak);
    shoot.run("solve take --rig weak.glb -o out").ok();
    shoot.run("rig refine out --rig rig.glb -o refined.glb").fails(2, &["another rig"]);
    let run = shoot.run("rig refine out --rig weak.glb -o refined.glb").ok();
    let (said, refined) = (run.stderr, shoot.mesh("refined.glb"));
    assert!(run.stdout.contains("On 6 of 40 frames that were held back"), "{}", run.stdout);
    // The pucker comes later in the performance.
    assert!(said.split_once("never exercise").unwrap().1.contains("incisivus_labii"), "{said}");
    let puckers = [&refined, &weak].map(|mesh| crate::shoot::moves(mesh, "mouthPucker"));
    assert!(crate::shoot::furthest(&puckers[0], &puckers[1]) < 1e-4);
    assert!(said.contains("widened: zygomaticus_major_L"), "{said}");
    let miss = |mesh: &MorphMesh| {
        let [own, true_one] = [mesh, &shoot.studio.rig.mesh].map(|mesh| crate::shoot::moves(mesh, "mouthSmileLeft"));
        own.iter().zip(true_one).map(|(own, true_one)| (own - true_one).norm()).sum::<f32>()
    };
    assert!(miss(&refined) < 0.65 * miss(&weak));
}
