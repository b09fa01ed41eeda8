use mimetic_core::{MorphMesh, Vec3};

use crate::shoot::{Shoot, furthest, moves};

const ATLAS: &str = "[[muscle]]\nname = 'smile'\nkind = 'linear'\nside = 'left'
[[muscle.fibres]]\norigin = 'eye_outer 12 -22'\ninsertion = 'mouth_corner 2 0'\ncontraction = 0.2
[[muscle]]\nname = 'open'\nside = 'centre'\njaw_turn = [15, 0]
[[muscle]]\nname = 'blink'\nside = 'left'\nlids = [0.9, 0.1]";

fn landmarks(shoot: &Shoot, mesh: &str) -> Vec<usize> {
    shoot.run(&format!("rig landmarks {mesh} -o marks.txt --force")).ok();
    shoot.read("marks.txt").lines().map(|line| line.parse().unwrap()).collect()
}

/// Between two landmarks, with a shape at full weight.
fn gap(mesh: &MorphMesh, shape: &str, marks: &[usize], pair: [usize; 2]) -> f32 {
    let [a, b] = pair.map(|mark| mesh.vertices[marks[mark]] + moves(mesh, shape)[marks[mark]]);
    a.y - b.y
}

#[test]
fn landmarks_do_not_depend_on_units_axes_or_eyeballs() {
    let shoot = Shoot::new();
    let (rest, marks) = (&shoot.studio.rig.mesh.vertices, landmarks(&shoot, "rig.glb"));
    assert!((rest[marks[54]].xy() - Vec3::new(24.0, -66.0, 0.0).xy()).norm() < 2.5 && rest[marks[36]].x < -40.0);
    shoot.write_mesh("turned.obj", &shoot.reshaped(|at| Vec3::new(at.x, -at.z, at.y + 1500.0)));
    let mut hollow = shoot.studio.neutral();
    let pieces = mimetic_core::Topology::new(rest, &hollow.triangles).part;
    hollow.triangles.retain(|triangle| pieces[triangle[0] as usize] == 0);
    shoot.write_mesh("hollow.glb", &hollow);
    shoot.write_mesh("wide.glb", &shoot.reshaped(|at| Vec3::new(1.3 * at.x, 0.85 * at.y, at.z)));
    assert!(shoot.run("rig landmarks wide.glb -o wide.txt").ok().stdout.contains("1400 of eyeballs"));
    for mesh in ["turned.obj", "hollow.glb"] {
        let places = |marks: &[usize]| marks[27..].iter().map(|&vertex| rest[vertex]).collect::<Vec<_>>();
        assert!(furthest(&places(&landmarks(&shoot, mesh)), &places(&marks)) < 5.0, "{mesh}");
    }
    shoot.run("rig inspect rig.glb --muscles muscles.png --sheet sheet.png").ok();
    assert!(["muscles.png", "sheet.png"].iter().all(|file| shoot.path(file).metadata().unwrap().len() > 100_000));
}

#[test]
fn a_built_rig_follows_its_anatomy_and_its_tissue() {
    let shoot = Shoot::new();
    let build = |atlas: &str, flags: &str| {
        shoot.write("atlas.toml", atlas);
        let printed = shoot.run(&format!("rig build rig.glb --atlas atlas.toml -o built.glb{flags}")).ok().stdout;
        (shoot.mesh("built.glb"), printed)
    };
    let (marks, (built, printed)) = (landmarks(&shoot, "rig.glb"), build(ATLAS, ""));
    let corner = |mesh: &MorphMesh| moves(mesh, "smile")[marks[54]];
    assert!(corner(&built).y > 4.0 && corner(&built).x > 1.0 && moves(&built, "smile")[marks[48]].norm() < 2.0);
    let gaps = [gap(&built, "open", &marks, [62, 66]), gap(&built, "blink", &marks, [43, 47])];
    assert!(gaps[0] > 10.0 && gaps[1].abs() < 1.0, "{gaps:?}");
    assert!(
        built.shapes.iter().any(|shape| shape.name == "open_50")
            && built.shapes.iter().any(|shape| shape.name == "smile_open")
    );
    let volume: f32 = printed.split("more than ").nth(1).unwrap().split('%').next().unwrap().parse().unwrap();
    assert!(volume < 3.0, "{printed}");
    assert!(furthest(&built.vertices, &shoot.studio.rig.mesh.vertices) < 1e-3);

    let smile_alone = ATLAS.split("[[muscle]]\nname = 'open'").next().unwrap();
    assert!(
        corner(&build(smile_alone, " --set tissue.stiffness=40 --landmarks marks.txt").0).norm()
            < 0.8 * corner(&built).norm()
    );
    assert!(corner(&build(&smile_alone.replace("2 0'", "14 25'"), "").0).norm() < 0.8 * corner(&built).norm());
}

#[test]
fn a_transfer_scales_its_shapes_and_keeps_what_names_do_not_say() {
    let shoot = Shoot::new();
    shoot.write_character("studio.glb", |name| {
        ["jawOpen", "jawOpen_50", "eyeBlinkLeft", "mouthSmileLeft"]
            .iter()
            .position(|kept| *kept == name)
            .map(|at| format!("S{at}"))
    });
    let toml = "shape = [{name = 'S0', muscle = 'jawOpen'}, {name = 'S2', muscle = 'blink_L'}, {name = 'S3', muscle = 'smile_L'}]";
    shoot.write("studio.rig.toml", &format!("{toml}\nin_between = [{{name = 'S1', of = 'S0', at = 0.5}}]"));
    let mut giant = mimetic_sample::character();
    giant.vertices.iter_mut().for_each(|vertex| *vertex *= 1.5);
    shoot.write_mesh("giant.obj", &giant);
    let mut sculpt = giant.clone();
    sculpt.vertices[5000].z += 7.0;
    shoot.write_mesh("sculpts/mouthSmile_L.obj", &sculpt);
    let said = shoot.run("rig transfer studio.glb --to giant.obj --sculpt sculpts -o giant.glb").ok().stderr;
    assert!(said.contains("mouthSmile_L.obj replaces") && said.contains("quite unlike it"), "{said}");

    let (rig, marks) = (shoot.mesh("giant.glb"), landmarks(&shoot, "giant.obj"));
    assert!(furthest(&rig.vertices, &giant.vertices) < 0.01);
    let opening = gap(&rig, "S0", &marks, [62, 66])
        / gap(&shoot.studio.rig.mesh, "jawOpen", &landmarks(&shoot, "rig.glb"), [62, 66]);
    assert!((1.2..1.6).contains(&opening) && gap(&rig, "S2", &marks, [43, 47]).abs() < 1.5, "{opening}");
    assert_eq!(moves(&rig, "S3").iter().filter(|moved| moved.norm() > 0.01).count(), 1);
    let read = shoot.run("rig inspect giant.glb").ok().stdout;
    assert!(read.contains("mandible_depression") && read.contains("in-betweens: 1"), "{read}");
}

#[test]
fn what_cannot_become_a_rig_is_refused() {
    let shoot = Shoot::new();
    let mut egg = shoot.reshaped(|at| at.component_mul(&Vec3::new(5.0, 7.0, 6.0)));
    egg.triangles = egg
        .triangles
        .iter()
        .copied()
        .filter(|corners| {
            corners.iter().all(|&at| {
                ((shoot.studio.rig.mesh.vertices[at as usize] - Vec3::new(31.0, 0.0, 69.0)).norm() - 15.0).abs() < 0.01
            })
        })
        .collect();
    shoot.write_mesh("egg.obj", &egg);
    shoot.write("flat.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3");
    shoot.write("dots.obj", "v 0 0 0\nv 0 0 0");
    for mesh in ["egg.obj", "flat.obj", "dots.obj"] {
        shoot.run(&format!("rig build {mesh} -o new.glb")).fails(2, &[mesh, "no human-like face"]);
    }
    shoot.run("rig transfer rig.glb --to egg.obj -o new.glb").fails(2, &["egg.obj", "no human-like face"]);
    let marks = landmarks(&shoot, "rig.glb");
    let lines = |marks: &mut dyn Iterator<Item = usize>| marks.map(|vertex| format!("{vertex}\n")).collect::<String>();
    for (text, said) in [
        (lines(&mut marks.iter().copied().take(67)), "not 68 landmarks"),
        (lines(&mut marks.iter().copied().rev()), "not laid out like a face"),
        (lines(&mut marks.iter().map(|vertex| vertex + 1)), "count from 1"),
        (lines(&mut marks.iter().map(|vertex| vertex + 90_000)), "the mesh's last"),
    ] {
        shoot.write("wrong.txt", &text);
        shoot.run("rig build rig.glb --landmarks wrong.txt -o new.glb").fails(2, &["wrong.txt", said]);
    }
    shoot.write("jawOpen.obj", &shoot.read("flat.obj"));
    shoot
        .run("rig transfer rig.glb --to rig.glb --sculpt jawOpen.obj -o new.glb")
        .fails(2, &["jawOpen.obj: it has 3 vertices"]);
    shoot.run("rig transfer egg.obj --to rig.glb -o new.glb").fails(2, &["give the rig first"]);
    shoot.write("skin.png", "a texture");
    shoot.run("rig inspect rig.glb --sheet skin.png").fails(2, &["no record of writing it"]);
    (0..2).for_each(|_| drop(shoot.run("rig landmarks rig.glb --picture marks.png").ok()));
    shoot.run("rig build rig.glb -o rig.glb").fails(2, &["one of the inputs"]);
    shoot.copy("rig.glb", "artists.glb");
    shoot.run("rig build egg.obj -o artists.glb").fails(2, &["--force"]);
    shoot.run("rig build rig.glb -o new.glb --set tissue.stifness=2").fails(2, &["mean `stiffness`"]);
    assert!(!shoot.path("new.glb").exists());
}

#[test]
fn strain_is_zero_at_rest_and_falls_in_a_smile() {
    let shoot = Shoot::new();
    shoot.write("pose.csv", "time,mouthSmileLeft\n0,0\n0.04,1\n");
    shoot.run("export pose.csv --character rig.glb --strain -o strain.csv").ok();
    let [left, right] = ["L", "R"].map(|side| shoot.column("strain.csv", &format!("zygomaticus_major_{side}_fibre_1")));
    assert!(left[0] == 0.0 && left[1] < -0.05 && right[1].abs() < 0.01, "{left:?} {right:?}");
    shoot
        .run("export pose.csv --character rig.glb --strain -o strain.glb")
        .fails(2, &["no place for curves of strain"]);
}

#[test]
fn a_made_rig_keeps_its_uvs_materials_and_skeleton_with_its_vertices_in_order() {
    use mimetic_core::{Material, Paint};

    let shoot = Shoot::new();
    let mut scene = crate::matching::jointed(&shoot);
    let (vertices, triangles) = (scene.mesh.vertices.clone(), scene.mesh.triangles.clone());
    scene.materials =
        ["skin", "stripe"].map(|name| Material { name: name.to_owned(), colour: [0.5; 3], picture: None }).to_vec();
    // The two halves have a seam between them, and a stripe runs across it.
    let paint = |corners: &[u32; 3]| {
        let (at, first) = (corners.map(|vertex| vertices[vertex as usize]), vertices[corners[0] as usize]);
        let uvs = at.map(|at| [at.x / 400.0 + if first.x > 0.0 { 0.6 } else { 0.3 }, 0.5 + at.y / 500.0]);
        Paint { uvs: Some(uvs), material: Some(usize::from((20.0..30.0).contains(&first.y))) }
    };
    scene.paint = triangles.iter().map(paint).collect();
    crate::matching::write_scene(&shoot, "neutral.glb", &scene);
    let mut fbx = Vec::new();
    let playback = mimetic_core::Playback {
        scene: &scene,
        clock: shoot.studio.clock,
        frames: 1,
        weights: Vec::new(),
        held: Vec::new(),
        labels: Vec::new(),
        in_betweens: &[],
        skeleton: mimetic_core::Skeleton::new(
            &scene,
            mimetic_core::Bone::root(),
            (0..scene.joints.len()).map(|joint| (joint, std::array::from_fn(|_| vec![0.0]))).collect(),
        ),
    };
    mimetic_formats::fbx::write_playback(&mut fbx, &playback, &[], Default::default()).unwrap();
    std::fs::write(shoot.path("neutral.fbx"), fbx).unwrap();
    for neutral in ["neutral.glb", "neutral.fbx"] {
        shoot.run(&format!("rig transfer rig.glb --to {neutral} -o made.glb")).ok();
        let [given, made] =
            [neutral, "made.glb"].map(|file| mimetic_shoot::MeshFile::open(&shoot.path(file), None).unwrap().scene);
        let count = given.mesh.vertices.len();
        assert!(crate::shoot::furthest(&made.mesh.vertices[..count], &given.mesh.vertices) < 0.01, "{neutral}");
        let painted = |scene: &mimetic_core::Scene| {
            let corner = |paint: &Paint| {
                (scene.materials[paint.material.unwrap()].name.clone(), paint.uvs.unwrap()[0][0].to_bits())
            };
            scene.paint.iter().map(corner).collect::<std::collections::BTreeSet<_>>()
        };
        assert!(painted(&made) == painted(&given), "{neutral}");
        let jaw = |scene: &mimetic_core::Scene| scene.carried_by(scene.joint("j1").unwrap());
        assert!(jaw(&made).iter().zip(jaw(&given)).all(|(a, b)| (a - b).abs() < 1e-4), "{neutral}");
        shoot.assert_made_from_its_rig(&made.mesh.shapes);
        assert!(made.mesh.shapes[0].peak() > 1.0);
    }
}
