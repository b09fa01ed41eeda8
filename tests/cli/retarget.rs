use crate::shoot::{Shoot, assert_near};

const POSES: &str = "time,jawOpen,mouthSmileLeft,mouthSmileRight,browInnerUp,mouthFrownLeft
0,0,0,0,0,0
0.04,0.5,1,0,0.4,0
0.08,1,0.5,0.5,1,0
0.12,0,0,0,0,1
";

fn posed() -> Shoot {
    let shoot = Shoot::new();
    shoot.write("poses.csv", POSES);
    shoot
}

#[test]
fn a_character_merges_and_splits_sides_and_the_rest_is_listed() {
    let shoot = posed();
    let names = [
        ("mouthSmileLeft", "smile"),
        ("browInnerUpLeft", "AU1_L"),
        ("browInnerUpRight", "AU1_R"),
        ("jawOpen", "JawOpen"),
    ];
    shoot.write_character("hero.glb", |name| {
        names.iter().find(|(own, _)| *own == name).map(|(_, new)| (*new).to_owned())
    });
    let said = shoot.run("export poses.csv --character hero.glb --names source -o hero.csv").ok().stderr;
    assert!(said.contains("found no control: depressor_anguli_oris_L\n"), "{said}");
    assert_eq!(shoot.column("hero.csv", "smile"), [0.0, 0.5, 0.5, 0.0]);
    assert_eq!(shoot.column("hero.csv", "AU1_R"), [0.0, 0.4, 1.0, 0.0]);

    shoot.run("retarget match --rig rig.glb --character hero.glb -o hero.toml").ok();
    shoot.run("export poses.csv --map hero.toml -o mapped.csv").ok();
    assert_eq!(shoot.read("mapped.csv"), shoot.read("hero.csv"));

    shoot.write("part.toml", "automatic = true\n[[control]]\nshape = 'jawopen'\nweights = { jawOpen = 0.5 }");
    shoot.run("export poses.csv --character hero.glb --map part.toml -o part.csv").ok();
    assert_eq!(shoot.column("part.csv", "JawOpen"), [0.0, 0.25, 0.5, 0.0]);
    assert_eq!(shoot.column("part.csv", "smile"), shoot.column("hero.csv", "smile"));
    shoot.edit("part.toml", "'jawopen'", "'jawopn'");
    shoot
        .run("export poses.csv --character hero.glb --map part.toml -o part.csv")
        .fails(2, &["part.toml:3", "`JawOpen`"]);
}

#[test]
fn the_sample_map_drives_shapes_joints_and_attributes_with_no_mesh() {
    let shoot = posed();
    shoot.write("map.toml", include_str!("../../samples/map.toml"));
    shoot.run("export poses.csv --map map.toml -o mapped.csv").ok();
    for (control, wanted) in [
        ("grin", [0.0, 0.35, 0.35, 0.0]),
        ("grin_open", [0.0, 0.25, 0.5, 0.0]),
        ("jaw.rotateX", [0.0, 11.0, 22.0, 0.0]),
        ("brow_ctrl.translateY", [0.1, 0.9, 2.0, 0.1]),
    ] {
        assert_near(&shoot.column("mapped.csv", control), &wanted, 1e-6);
    }
}

#[test]
fn a_map_is_learned_from_examples_and_reads_back() {
    let shoot = posed();
    let row = |pose: usize| {
        let [jaw, left, brow] = [7, 11, 13].map(|base| (pose % base) as f64 / (base - 1) as f64);
        format!("{jaw},{left},{brow},{},{}\n", 2.0 + 20.0 * jaw, 0.5 * left + 0.5 * left * jaw)
    };
    let heading = "muscle:jawOpen,muscle:mouthSmileLeft,muscle:browInnerUp,joint:jaw.rotateX,shape:grin\n";
    shoot.write("examples.csv", &(heading.to_owned() + &(0..80).map(row).collect::<String>()));
    assert!(shoot.run("retarget learn examples.csv --nonlinear -o map.toml").ok().stdout.contains("cross-validated"));
    shoot.run("export poses.csv --map map.toml -o mapped.csv").ok();
    assert_near(&shoot.column("mapped.csv", "jaw.rotateX"), &[2.0, 12.0, 22.0, 2.0], 0.05);
    assert_near(&shoot.column("mapped.csv", "grin"), &[0.0, 0.75, 0.5, 0.0], 0.01);
    assert!(!shoot.read("map.toml").contains("browInnerUp"), "a muscle that does nothing gets no weight");

    shoot.run("export poses.csv --fps 100 -o muscles.csv").ok();
    shoot.edit("mapped.csv", "00:00:00:03", "00:00:01:00");
    shoot
        .run("retarget learn --muscles muscles.csv --controls mapped.csv -o again.toml")
        .fails(2, &["mapped.csv", "another timecode"]);
    shoot.run("export muscles.csv --source-fps 100 --map map.toml -o keyed.csv").ok();
    shoot.run("retarget learn --muscles muscles.csv --controls keyed.csv -o again.toml").ok();
    assert!(shoot.read("again.toml").contains("joint = \"jaw.rotateX\""));
    shoot.run("export poses.csv --map again.toml --names arkit -o link.csv").fails(2, &["would not move"]);
}

#[test]
fn a_rig_of_the_same_head_needs_no_examples() {
    let shoot = posed();
    shoot.write_character("hero.glb", |name| (!name.contains('_')).then(|| name.chars().rev().collect()));
    shoot
        .run("export poses.csv --character hero.glb --match names -o hero.csv")
        .fails(2, &["no muscle of the take found"]);
    shoot.run("retarget learn --rig rig.glb --character hero.glb --test poses.csv --picture hero.png -o map.toml").ok();
    shoot.run("export poses.csv --character hero.glb --map map.toml -o hero.csv").ok();
    assert_near(&shoot.column("hero.csv", "nepOwaj"), &[0.0, 0.5, 1.0, 0.0], 0.05);
    assert!(std::fs::read(shoot.path("hero.png")).unwrap().starts_with(b"\x89PNG"));
}

#[test]
fn a_rigs_toml_says_what_its_names_do_not() {
    let shoot = posed();
    let names = [
        ("jawOpen", "open"),
        ("jawOpen_50", "open_half"),
        ("mouthSmileLeft", "corner"),
        ("jawOpen_mouthSmileLeft", "crease"),
        ("jawLeft", "test_1"),
    ];
    shoot.write_character("actor.glb", |name| {
        names.iter().find(|(own, _)| *own == name).map(|(_, new)| (*new).to_owned())
    });
    shoot.write("actor.rig.toml", include_str!("../../samples/actor.rig.toml"));
    for rig in ["actor.glb", "actor.rig.toml"] {
        shoot.run(&format!("export poses.csv --character {rig} --names source --correctives -o own.csv")).ok();
        assert!(shoot.read("own.csv").starts_with("frame,timecode,corner,open,crease\n"));
        assert_eq!(shoot.column("own.csv", "corner"), [0.0, 1.0, 0.5, -0.5]);
        assert_eq!(shoot.column("own.csv", "crease"), [0.0, 0.5, 0.5, 0.0]);
    }
}

#[test]
fn a_starter_suggests_muscles_from_geometry_and_is_never_overwritten() {
    let shoot = posed();
    shoot.write_character("hero.glb", |name| (!name.contains('_')).then(|| name.chars().rev().collect()));
    shoot.run("rig inspect hero.glb --starter").ok();
    shoot.run("rig inspect hero.glb --starter").fails(2, &["hero.rig.toml", "an artist's work"]);
    shoot.run("export poses.csv --character hero.glb --names source -o hero.csv").ok();
    for name in ["jawOpen", "mouthSmileLeft", "mouthSmileRight", "mouthFrownLeft"] {
        assert_eq!(shoot.column("hero.csv", &name.chars().rev().collect::<String>()), shoot.column("poses.csv", name));
    }
}

#[test]
fn a_folder_of_shapes_solves_and_exports_in_its_own_units() {
    let shoot = Shoot::new();
    shoot.film("take", 10);
    let mesh = &shoot.studio.rig.mesh;
    let faces: String = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)).collect();
    let neutral = mimetic_core::Shape { name: "neutral".into(), offsets: Vec::new() };
    for shape in mesh.shapes.iter().chain([&neutral]) {
        let points = mesh
            .vertices
            .iter()
            .zip(shape.to_dense(mesh.vertices.len()))
            .map(|(vertex, offset)| (vertex + offset) / 10.0);
        let obj: String = points.map(|point| format!("v {} {} {}\n", point.x, -point.z, point.y)).collect();
        shoot.write(&format!("shapes/{}.obj", shape.name), &(obj + &faces));
    }
    shoot.write("shapes/rig.toml", "up = 'Z'");
    shoot.write(
        "shapes/moved.obj",
        &(mesh.vertices.iter().map(|point| format!("v {} {} {}\n", point.x, point.y, point.z)).collect::<String>()
            + &faces),
    );
    shoot.run("solve take --rig shapes -o out").fails(2, &["moved.obj", "another place, scale"]);
    shoot.write("shapes/rig.toml", "up = 'Z'\nleave_out = ['moved']");
    shoot.run("solve take --rig shapes -o out").ok();
    assert!((shoot.curve("take", "mandible_depression")[9] - mimetic_sample::performance("jawOpen", 0.3)).abs() < 0.02);
    shoot.run("export out/take -o head.pc2").ok();
    let bytes = std::fs::read(shoot.path("head.pc2")).unwrap();
    let first: Vec<f64> = bytes[32..44].as_chunks().0.iter().map(|word| f32::from_le_bytes(*word).into()).collect();
    let rest = mesh.vertices[0].cast::<f64>() / 10.0;
    assert_near(&first, &[rest.x, -rest.z, rest.y], 0.02);
}
