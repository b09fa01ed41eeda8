//! Characters that are driven by what their controls do.

use mimetic_core::{Bone, Joint, MorphMesh, Pose, Scene, Shape, Skeleton, Vec3, Vec3d};
use mimetic_formats::gltf::Document;
use nalgebra::Similarity3;

use crate::shoot::{Shoot, assert_near, furthest, moves};

/// After a frame of rest, each is held for three frames.
const POSES: [(&str, f64); 5] = [
    ("jawOpen", 0.6),
    ("eyeBlinkLeft", 1.0),
    ("mouthSmileRight", 0.8),
    ("browInnerUpLeft", 0.7),
    ("eyeLookOutLeft", 0.5),
];
pub const FRAMES: usize = 1 + 3 * POSES.len();

/// The frame in the middle of a pose.
pub fn frame_of(muscle: &str) -> usize {
    2 + 3 * POSES.iter().position(|(name, _)| *name == muscle).unwrap()
}

/// With `out/take`, which has just those poses.
pub fn posed() -> Shoot {
    let shoot = Shoot::new();
    shoot.film("take", FRAMES);
    shoot.solve("take").ok();
    let edit = |(at, (name, value)): (usize, (&str, f64))| {
        format!("{{muscles = '{name}', range = '{}..{}', blend = 0, offset = {value}}},", 1 + 3 * at, 3 + 3 * at)
    };
    let edits: String = POSES.into_iter().enumerate().map(edit).collect();
    shoot.write("poses.toml", &format!("edit = [{{muscles = '*', mute = true}}, {edits}]"));
    shoot.run("export out/take --edits poses.toml -o posed.csv").ok();
    shoot.write("out/take/curves.csv", &shoot.read("posed.csv"));
    shoot
}

pub fn write_scene(shoot: &Shoot, file: &str, scene: &Scene) {
    let skeleton =
        Skeleton::new(scene, Bone::root(), (0..scene.joints.len()).map(|joint| (joint, Default::default())).collect());
    std::fs::write(shoot.path(file), Document::from_scene(scene, &skeleton).unwrap().into_glb().unwrap()).unwrap();
}

fn backwards(name: &str) -> String {
    name.chars().rev().collect()
}

/// The demo's head with a longer face, and primaries under names that mean nothing.
fn nameless(shoot: &Shoot) -> MorphMesh {
    let (mut mesh, stretch) = (shoot.studio.rig.mesh.clone(), Vec3::new(1.0, 1.1, 1.0));
    mesh.shapes.retain(|shape| !shape.name.contains('_'));
    mesh.vertices.iter_mut().for_each(|vertex| vertex.component_mul_assign(&stretch));
    for shape in &mut mesh.shapes {
        shape.name = backwards(&shape.name);
        shape.offsets.iter_mut().for_each(|(_, offset)| offset.component_mul_assign(&stretch));
    }
    mesh
}

#[track_caller]
fn assert_follows(shoot: &Shoot, file: &str, name_of: impl Fn(&str) -> String) {
    for (muscle, value) in POSES {
        let curve = shoot.column(file, &name_of(muscle));
        assert!((curve[frame_of(muscle)] - value).abs() < 0.15 && curve[0] == 0.0, "{muscle}: {curve:?}");
        assert!(POSES.iter().all(|(other, _)| *other == muscle || curve[frame_of(other)] < 0.1), "{muscle}: {curve:?}");
    }
}

#[test]
fn shapes_are_used_for_what_they_do_wherever_the_character_stands() {
    let shoot = posed();
    let mut mesh = nameless(&shoot);
    mesh.shapes.push(Shape::from_dense("Slider", mesh.vertices.iter().map(|vertex| vertex * 0.1)));
    mesh.shapes.push(Shape { name: "blank".to_owned(), offsets: Vec::new() });
    let places = [(Vec3::zeros(), 1.0), (Vec3::x() * 90f32.to_radians(), 0.1), (Vec3::y() * 0.6, 25.0)];
    for (turn, scale) in places {
        shoot.write_mesh(
            "hero.glb",
            &mesh.clone().placed(&Similarity3::new(Vec3::new(300.0, 1500.0, -80.0) * scale, turn, scale)),
        );
        let said = shoot.run("export out/take --character hero.glb -o hero.csv").ok().stderr;
        assert!(said.contains("move nothing: blank\n") && said.contains("left alone: Slider\n"), "{said}");
        assert_follows(&shoot, "hero.csv", backwards);
        assert_eq!(shoot.column("hero.csv", "Slider"), [0.0; FRAMES]);
    }
    shoot.run("export out/take --character hero.glb --match names -o hero.csv").fails(2, &["found a control"]);
    let listed = shoot.run("rig inspect hero.glb --sheet sheet.png").ok().stdout;
    assert!(
        listed.lines().any(|line| line.contains("nepOwaj") && line.contains("like mandible_depression")),
        "{listed}"
    );
}

#[test]
fn a_fit_is_kept_and_a_damaged_one_is_made_again() {
    let shoot = posed();
    shoot.write_mesh("hero.glb", &nameless(&shoot));
    let export = || {
        shoot.run("export out/take --character hero.glb -o hero.csv").ok();
        let kept = Vec::from_iter(std::fs::read_dir(shoot.cache.path()).unwrap().map(|entry| entry.unwrap().path()));
        assert_eq!(kept.len(), 1);
        (shoot.read("hero.csv"), kept[0].metadata().unwrap().modified().unwrap(), kept[0].clone())
    };
    let first = export();
    assert_eq!(export(), first);
    std::fs::write(&first.2, "{").unwrap();
    assert_eq!(export().0, first.0);
}

#[test]
fn lids_shut_without_crossing_and_wrong_names_do_no_harm() {
    let shoot = posed();
    let mut mesh = shoot.studio.rig.mesh.clone();
    mesh.shapes.retain(|shape| !shape.name.contains('_'));
    let swapped = |name: &str| match name {
        "mouthSmileRight" => "browInnerUpLeft".to_owned(),
        "browInnerUpLeft" => "mouthSmileRight".to_owned(),
        _ => name.to_owned(),
    };
    for shape in &mut mesh.shapes {
        shape.name = swapped(&shape.name);
        let gain = if shape.name == "eyeBlinkLeft" { 1.6 } else { 1.0 };
        shape.offsets.iter_mut().for_each(|(_, offset)| *offset *= gain);
    }
    shoot.write_mesh("hero.glb", &mesh);
    let said = shoot.run("export out/take --character hero.glb --names source -o hero.csv").ok().stderr;
    assert!(said.contains("browInnerUpLeft (like zygomaticus_major_R)"), "{said}");
    let at = |control: &str, muscle: &str| shoot.column("hero.csv", control)[frame_of(muscle)];
    assert_near(
        &[at("eyeBlinkLeft", "eyeBlinkLeft"), at("browInnerUpLeft", "mouthSmileRight")],
        &[1.0 / 1.6, 0.8],
        0.1,
    );

    shoot.run("export out/take --character hero.glb --names source --set loss.hint.weight=1000 -o hero.csv").ok();
    assert!(at("eyeBlinkLeft", "eyeBlinkLeft") > 0.95);
    shoot
        .run("export out/take --character hero.glb --set loss.hnit.weight=1 -o hero.csv")
        .fails(2, &["did you mean `hint`"]);
    shoot.write("solve.toml", &shoot.run("preset default").ok().stdout);
    shoot.run("export out/take --character hero.glb --config solve.toml -o hero.csv").ok();
}

/// The demo's head with no shapes, on a neck, a head, a jaw, two lids and two eyes whose axes are all askew.
pub fn jointed(shoot: &Shoot) -> Scene {
    let mesh = &shoot.studio.rig.mesh;
    let mut scene = Scene::from(shoot.studio.neutral());
    let mut left = vec![1.0f32; mesh.vertices.len()];
    let reach = |shape: &str| {
        let lengths: Vec<f32> = moves(mesh, shape).iter().map(Vec3::norm).collect();
        let peak = lengths.iter().copied().fold(0.0, f32::max);
        lengths.into_iter().map(|length| (1.2 * length / peak).min(1.0)).collect::<Vec<f32>>()
    };
    let anatomy = mimetic_rig::Anatomy::new(&shoot.studio.rig, &mimetic_rig::Atlas::built_in());
    let mut parts = vec![("j1".to_owned(), anatomy.centre + Vec3::new(0.0, -10.0, -70.0), reach("jawOpen"))];
    for ball in mimetic_rig::eyeballs(mesh, &anatomy) {
        let points = || ball.iter().map(|&vertex| mesh.vertices[vertex]);
        let centre = (points().reduce(|a, b| a.inf(&b)).unwrap() + points().reduce(|a, b| a.sup(&b)).unwrap()) / 2.0;
        let side = if centre.x > 0.0 { "Left" } else { "Right" };
        parts.push((
            format!("ball{side}"),
            centre,
            (0..left.len()).map(|vertex| f32::from(ball.contains(&vertex))).collect(),
        ));
        parts.push((format!("lid{side}"), centre + Vec3::z() * 14.0, reach(&format!("eyeBlink{side}"))));
    }
    let joint = |name: &str, parent: Option<usize>, at: Vec3, weights: &[f32]| Joint {
        name: name.to_owned(),
        parent,
        rest: Pose::new(at.cast(), Vec3d::new(0.3, -0.8, 1.1)),
        weights: (0..).zip(weights.iter().copied()).filter(|(_, weight)| *weight > 0.0).collect(),
        ..Joint::default()
    };
    let neck = anatomy.centre + Vec3::new(0.0, -110.0, -80.0);
    scene.joints = vec![joint("Neck", None, neck, &[]), Joint::default()];
    for (name, at, mut weights) in parts {
        weights
            .iter_mut()
            .zip(&mut left)
            .for_each(|(weight, left)| (*weight, *left) = (weight.min(*left), (*left - *weight).max(0.0)));
        scene.joints.push(joint(&name, Some(1), at, &weights));
    }
    scene.joints[1] = joint("Head", Some(0), neck + Vec3::y() * 60.0, &left);
    scene
}

/// The cosine between the demo head's own motion and a character's.
fn likeness(own: &[Vec3], frames: &[Vec<Vec3>], frame: usize) -> f32 {
    let moved: Vec<Vec3> = frames[frame].iter().zip(&frames[0]).map(|(posed, rest)| posed - rest).collect();
    let dot = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.dot(b)).sum::<f32>();
    dot(own, &moved) / (dot(own, own) * dot(&moved, &moved)).sqrt()
}

#[test]
fn a_face_on_joints_follows_a_solve_and_a_curve_file() {
    let shoot = posed();
    write_scene(&shoot, "hero.glb", &jointed(&shoot));
    for input in ["out/take", "posed.csv --source-fps 30"] {
        shoot.run(&format!("export {input} --character hero.glb -o hero.pc2")).ok();
        let frames = shoot.cache("hero.pc2");
        let rest: Vec<Vec3> = shoot.studio.rig.mesh.vertices.iter().map(|vertex| vertex / 1000.0).collect();
        assert!(furthest(&frames[0], &rest) < 1e-6);
        for muscle in ["jawOpen", "eyeBlinkLeft", "eyeLookOutLeft"] {
            let found = likeness(&moves(&shoot.studio.rig.mesh, muscle), &frames, frame_of(muscle));
            assert!(found > 0.8, "{muscle} from {input}: {found}");
        }
    }
    assert!(shoot.run("rig inspect hero.glb").ok().stdout.contains("turns the left eye"));
    shoot.run("solve take --rig hero.glb -o other").fails(2, &["no morph targets"]);
}

#[test]
fn a_heads_turn_goes_to_the_neck_and_the_head() {
    let shoot = Shoot::new();
    write_scene(&shoot, "hero.glb", &jointed(&shoot));
    shoot.write("turn.csv", "time,jawOpen,head_pose.rotateY,head_pose.rotateX\n0,0,0,0\n0.04,0,30,10\n0.08,1,0,0\n");
    let wanted = mimetic_core::joint_pose([10.0, 30.0, 0.0, 0.0, 0.0, 0.0]).rotation.cast();
    for (flags, turn) in [("", wanted), (" --head-pose", wanted), (" --still-head", Default::default())] {
        shoot.run(&format!("export turn.csv --character hero.glb -o hero.pc2{flags}")).ok();
        let frames = shoot.cache("hero.pc2");
        let (motion, _) = mimetic_core::rigid_fit(frames[0].iter().copied().zip(frames[1].iter().copied()));
        assert!(motion.rotation.angle_to(&turn) < 0.01, "{flags}: {motion}");
    }
    shoot.run("export turn.csv --character hero.glb -o hero.csv").ok();
    let heading = shoot.read("hero.csv").lines().next().unwrap().to_owned();
    assert!(heading.contains("Neck.rotateY") && heading.contains("Head.rotateY") && !heading.contains("head_pose"));
}

#[test]
fn a_file_with_no_face_is_refused_for_that() {
    let shoot = posed();
    let vertices = vec![Vec3::zeros(), Vec3::x() * 100.0, Vec3::y() * 100.0, Vec3::z() * 100.0];
    let triangles = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    for shapes in [vec![], vec![Shape::from_dense("dent", [Vec3::x()])]] {
        shoot.write_mesh("box.glb", &MorphMesh { vertices: vertices.clone(), triangles: triangles.clone(), shapes });
        for input in ["out/take", "posed.csv --source-fps 30"] {
            shoot
                .run(&format!("export {input} --character box.glb -o a.csv"))
                .fails(2, &["box.glb", "no human-like face"]);
        }
    }
    shoot.write_mesh(
        "box.glb",
        &MorphMesh { vertices, triangles, shapes: vec![Shape::from_dense("jawOpen", [Vec3::x()])] },
    );
    assert!(shoot.run("export out/take --character box.glb -o a.csv").ok().stderr.contains("names alone"));
    assert_eq!(shoot.column("a.csv", "mandible_depression")[frame_of("jawOpen")], 0.6);
}

#[test]
fn edits_reach_a_characters_own_controls_and_add_curves() {
    let shoot = posed();
    let mut mesh = nameless(&shoot);
    mesh.shapes.push(Shape::from_dense("ears", mesh.vertices.iter().map(|vertex| vertex * 0.1)));
    mesh.shapes.push(Shape::from_dense("tongueOut", [Vec3::z()]));
    shoot.write_mesh("hero.glb", &mesh);
    let added = "{muscles = 'tongueOut', set = [[4, 0], [8, 1]], blend = 0}";
    shoot.write("edits.toml", &format!("edit = [{{controls = 'NEPOWAJ', mute = true}}, {{muscles = 'ears', set = [[4, 0], [8, 1]], blend = 0}}, {added}]"));
    shoot.run("export out/take --character hero.glb --edits edits.toml --frames 4..11 --fps 15 -o hero.csv").ok();
    for control in ["ears", "genioglossus"] {
        assert_near(&shoot.column("hero.csv", control)[..2], &[0.0, 0.5], 0.1);
    }
    shoot.run("export out/take --character hero.glb --edits edits.toml -o hero.csv").ok();
    assert_eq!(shoot.column("hero.csv", "nepOwaj"), [0.0; FRAMES]);
    shoot.edit("edits.toml", "'ears'", "'eras'");
    shoot
        .run("export out/take --character hero.glb --edits edits.toml -o hero.csv")
        .fails(2, &["edits.toml:1", "`eras`"]);

    shoot.write("edits.toml", &format!("edit = [{added}, {{controls = 'blush', offset = 0.5}}]"));
    shoot.run("export out/take --edits edits.toml -o own.csv").ok();
    assert_eq!([shoot.column("own.csv", "genioglossus")[6], shoot.column("own.csv", "blush")[0]], [0.5, 0.5]);
}

#[test]
fn a_metahumans_curves_are_written_and_read_back() {
    let shoot = Shoot::new();
    let names = ["jawOpen", "mouthClose", "mouthPucker", "eyeLookInLeft", "mouthSmileRight", "mouthRollLower"];
    shoot.write("a.csv", &format!("time,{}\n0,0,0,0,0,0,0\n0.04,0.5,0.25,0.3,0.6,0.7,0.2\n", names.join(",")));
    for format in ["csv", "json", "fbx"] {
        shoot.run(&format!("export a.csv --names metahuman -o mh.{format}")).ok();
        shoot
            .run(&format!(
                "export mh.{format} --source-fps 25 --character rig.glb --match names --names source -o back.csv"
            ))
            .ok();
        assert_near(
            &[shoot.column("back.csv", "jawOpen")[1], shoot.column("back.csv", "mouthSmileRight")[1]],
            &[0.5, 0.7],
            1e-6,
        );
        shoot.run(&format!("export mh.{format} --source-fps 25 --names arkit -o back.csv")).ok();
        names.iter().for_each(|name| assert_near(&shoot.column("back.csv", name), &shoot.column("a.csv", name), 1e-6));
    }
    let at = |name: &str| shoot.column("mh.csv", &format!("CTRL_expressions_{name}"))[1];
    let found =
        ["mouthLipsTogetherDL", "mouthLipsPurseUR", "eyeLookRightL", "mouthCornerPullR", "mouthCornerPullL"].map(at);
    assert_eq!(found, [0.5, 0.3, 0.6, 0.7, 0.0]);
}

#[test]
fn a_curve_that_goes_by_name_brings_its_jaw_bone_and_its_companion() {
    let shoot = Shoot::new();
    let (mut scene, own) = (jointed(&shoot), moves(&shoot.studio.rig.mesh, "jawOpen"));
    let behind = (0..own.len()).min_by(|&a, &b| scene.mesh.vertices[a].z.total_cmp(&scene.mesh.vertices[b].z)).unwrap();
    let hidden = (0..own.len()).map(|vertex| Vec3::x() * 0.3 * f32::from(vertex == behind));
    scene.mesh.shapes = vec![
        Shape::from_dense("Jaw_Open", own.iter().map(|moved| moved * 0.1)),
        Shape::from_dense("t_Jaw_Open", hidden),
    ];
    scene.parts[0].shapes = vec![0, 1];
    write_scene(&shoot, "hero.glb", &scene);
    shoot.write("a.csv", "time,jawOpen,eyeLookOutLeft\n0,0,0\n0.04,0.5,1\n");
    shoot.run("export a.csv --character hero.glb --names source -o a --format csv,pc2,json").ok();
    assert_eq!([shoot.column("a/a.csv", "Jaw_Open"), shoot.column("a/a.csv", "t_Jaw_Open")], [[0.0, 0.5]; 2]);
    let frames = shoot.cache("a/a.pc2");
    assert!(furthest(&frames[0], &frames[1]) > 0.3 * own.iter().map(Vec3::norm).fold(0.0, f32::max) / 1000.0);

    shoot.run("export a/a.json --character hero.glb --names source -o again.csv").ok();
    assert_eq!(shoot.read("again.csv").matches("j1.rotateX").count(), 1);
    shoot.run("export a.csv --character hero.glb --names arkit -o link.csv").ok();
    assert_eq!(shoot.column("link.csv", "EyeLookOutLeft"), [0.0, 1.0]);
}

#[test]
fn a_head_pose_turns_about_the_characters_own_axes() {
    let shoot = Shoot::new();
    let backwards = Similarity3::new(Vec3::zeros(), Vec3::y() * std::f32::consts::PI, 1.0);
    shoot.write_mesh("hero.glb", &nameless(&shoot).placed(&backwards));
    shoot.write("nod.csv", "time,jawOpen,head_pose.rotateX\n0,0,0\n0.04,0,20\n0.08,1,0\n");
    shoot.run("export nod.csv --character hero.glb --head-pose -o hero.pc2").ok();
    let frames = shoot.cache("hero.pc2");
    let (motion, _) = mimetic_core::rigid_fit(frames[0].iter().copied().zip(frames[1].iter().copied()));
    assert!((motion.rotation.scaled_axis() - Vec3::x() * -20f32.to_radians()).norm() < 0.01, "{motion}");
}
