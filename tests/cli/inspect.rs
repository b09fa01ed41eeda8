use serde_json::{Value, json};

use crate::shoot::Shoot;

fn inspect(shoot: &Shoot, flags: &str) -> Value {
    serde_json::from_str(&shoot.run(&format!("rig inspect rig.glb --json{flags}")).ok().stdout).unwrap()
}

fn muscle<'a>(rig: &'a Value, source: &str) -> &'a Value {
    rig["muscles"].as_array().unwrap().iter().find(|muscle| muscle["source"] == source).unwrap()
}

#[test]
fn inspect_shows_how_each_shape_was_read() {
    let shoot = Shoot::new();
    let rig = inspect(&shoot, "");
    let smile = muscle(&rig, "mouthSmileLeft");
    assert_eq!([&smile["name"], &smile["side"], &smile["facs"]], ["zygomaticus_major_L", "left", "AU12"]);
    assert_eq!(smile["antagonists"], json!(["depressor_anguli_oris_L"]));
    assert_eq!(rig["in_betweens"][2], json!({"source": "jawOpen_50", "muscle": "mandible_depression", "at": 0.5}));
    assert_eq!(rig["correctives"][0]["muscles"], json!(["mandible_depression", "zygomaticus_major_L"]));
    assert!(shoot.run("rig inspect rig.glb").ok().stdout.contains("temporomandibular"));
}

#[test]
fn another_atlas_replaces_the_built_in_one() {
    let shoot = Shoot::new();
    shoot.write("mine.toml", include_str!("../../samples/atlas.toml"));
    let rig = inspect(&shoot, " --atlas mine.toml");
    assert_eq!(muscle(&rig, "mouthSmileRight")["region"], "muzzle");
    assert_eq!(muscle(&rig, "eyeBlinkLeft")["name"], "eyeBlinkLeft");
    shoot.write("copy.toml", &shoot.run("preset atlas").ok().stdout);
    assert_eq!(inspect(&shoot, " --atlas copy.toml"), inspect(&shoot, ""));
}

#[test]
fn a_rig_solves_wherever_it_lies_and_whatever_its_names() {
    let shoot = Shoot::new();
    shoot.film("take", 10);
    let mut mesh = shoot.studio.rig.mesh.clone();
    let z_up = |point: mimetic_core::Vec3| mimetic_core::Vec3::new(point.x, -point.z, point.y);
    mesh.vertices.iter_mut().for_each(|vertex| *vertex = z_up(*vertex).add_scalar(1500.0));
    for (index, shape) in mesh.shapes.iter_mut().enumerate() {
        shape.offsets.iter_mut().for_each(|(_, offset)| *offset = z_up(*offset));
        shape.name = if shape.name.contains("jawOpen") {
            shape.name.replace("jawOpen", "=口,open")
        } else {
            format!("key{index}")
        };
    }
    mesh.shapes.retain(|shape| !shape.name.contains("Smile"));
    std::fs::write(shoot.path("rig.glb"), mimetic_formats::gltf::to_glb(&mesh).unwrap()).unwrap();
    shoot.solve("take").ok();
    assert!(shoot.read("out/take/curves.csv").contains(",\"'=口,open\","));
    let (solved, truth) = (shoot.curve("take", "=口,open")[9], mimetic_sample::performance("jawOpen", 0.3));
    assert!((solved - truth).abs() < 0.02, "{solved} against {truth}");
}

#[test]
fn losses_lists_the_registry() {
    let listed = Shoot::new().run("losses").ok().stdout;
    for kind in mimetic::Registry::built_in().types() {
        assert!(listed.contains(&format!("\n{}\n", kind.name())));
    }
    assert!(listed.contains("cauchy") && listed.contains("radius"));
}
