//! VRM avatars, and the animation that any of them can play.

use mimetic_core::{MorphMesh, Scene, Vec3};
use serde_json::{Value, json};

use crate::matching::{frame_of, jointed, posed, write_scene};
use crate::shoot::{Shoot, assert_near};

const SHAPES: [&str; 4] = ["jawOpen", "eyeBlinkLeft", "eyeBlinkRight", "mouthSmileRight"];

fn split(shoot: &Shoot, file: &str) -> (Value, Vec<u8>) {
    let bytes = std::fs::read(shoot.path(file)).unwrap();
    let end = 20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&bytes[20..end]).unwrap(), bytes[end..].to_vec())
}

/// Its shapes have no names, and its eyes turn by half of a gaze. Version 0 faces the other way.
fn write_avatar(shoot: &Shoot, version: u8, has_face: bool) {
    let (mut scene, own) = (jointed(shoot), &shoot.studio.rig.mesh.shapes);
    let shape = |at: usize| mimetic_core::Shape {
        name: format!("s{at}"),
        ..own.iter().find(|shape| shape.name == SHAPES[at]).unwrap().clone()
    };
    let mut mesh = MorphMesh { shapes: (0..SHAPES.len()).map(shape).collect(), ..scene.mesh };
    mesh.triangles.truncate(if has_face { usize::MAX } else { 10 });
    scene.joints.retain(|joint| !joint.name.starts_with("lid") && joint.name != "j1");
    if version == 0 {
        let turn = nalgebra::Similarity3::new(Vec3::zeros(), Vec3::y() * std::f32::consts::PI, 1.0);
        mesh = mesh.placed(&turn);
        scene.joints.iter_mut().for_each(|joint| joint.rest = turn.isometry.cast() * joint.rest);
    }
    write_scene(shoot, "plain.glb", &Scene { joints: scene.joints, ..mesh.into() });
    let (mut file, binary) = split(shoot, "plain.glb");
    let node = |name: &str| file["nodes"].as_array().unwrap().iter().position(|node| node["name"] == name).unwrap();
    let bones = [("neck", "Neck"), ("head", "Head"), ("leftEye", "ballLeft"), ("rightEye", "ballRight")]
        .map(|(bone, name)| (bone, node(name)));
    let ways = ["HorizontalInner", "HorizontalOuter", "VerticalDown", "VerticalUp"];
    file["extensions"] = if version == 0 {
        let group = |(at, preset)| json!({"name": "x", "presetName": preset, "binds": [{"mesh": 0, "index": at, "weight": 100}]});
        let groups: Vec<Value> = ["a", "blink_l", "blink_r", "fun"].into_iter().enumerate().map(group).collect();
        let look = Value::from_iter(ways.map(|way| (format!("lookAt{way}"), json!({"xRange": 90, "yRange": 45}))));
        let bones = bones.map(|(bone, node)| json!({"bone": bone, "node": node}));
        json!({"VRM": {"blendShapeMaster": {"blendShapeGroups": groups}, "firstPerson": look, "humanoid": {"humanBones": bones}}})
    } else {
        let preset =
            |(at, name)| (name, json!({"morphTargetBinds": [{"node": node("head"), "index": at, "weight": 1}]}));
        let presets =
            Value::from_iter(["aa", "blinkLeft", "blinkRight", "relaxed"].into_iter().enumerate().map(preset));
        let look = Value::from_iter(
            ways.map(|way| (format!("rangeMap{way}"), json!({"inputMaxValue": 90, "outputScale": 45}))),
        );
        let bones = Value::from_iter(bones.map(|(bone, node)| (bone, json!({"node": node}))));
        json!({"VRMC_vrm": {"expressions": {"preset": presets}, "lookAt": look, "humanoid": {"humanBones": bones}}})
    };
    let mut text = file.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [whole, length] = [20 + text.len() + binary.len(), text.len()].map(|bytes| (bytes as u32).to_le_bytes());
    std::fs::write(shoot.path("hero.vrm"), [&b"glTF\x02\0\0\0"[..], &whole, &length, b"JSON", &text, &binary].concat())
        .unwrap();
}

/// The numbers of one key of the channel that moves a node of a `.vrma`.
fn key((file, binary): &(Value, Vec<u8>), node: &Value, size: usize, frame: usize) -> Vec<f64> {
    let animation = &file["animations"][0];
    let channel = animation["channels"]
        .as_array()
        .unwrap()
        .iter()
        .find(|channel| channel["target"]["node"] == node["node"])
        .unwrap();
    let index = |value: &Value| value.as_u64().unwrap() as usize;
    let accessor = &file["accessors"][index(&animation["samplers"][index(&channel["sampler"])]["output"])];
    let start = 8 + index(&file["bufferViews"][index(&accessor["bufferView"])]["byteOffset"]) + 4 * size * frame;
    binary[start..][..4 * size].as_chunks().0.iter().map(|word| f32::from_le_bytes(*word).into()).collect()
}

#[test]
fn an_avatar_of_either_version_plays_by_its_expressions_and_its_look_at() {
    let shoot = posed();
    let ball: Vec<u32> = jointed(&shoot)
        .joints
        .into_iter()
        .find(|joint| joint.name == "ballLeft")
        .unwrap()
        .weights
        .iter()
        .map(|(vertex, _)| *vertex)
        .collect();
    let turn = |file: &str| {
        let frames = shoot.cache(file);
        let pair = |&vertex: &u32| {
            (frames[0][vertex as usize] * 1000.0, frames[frame_of("eyeLookOutLeft")][vertex as usize] * 1000.0)
        };
        f64::from(mimetic_core::rigid_fit(ball.iter().map(pair)).0.rotation.scaled_axis().y.to_degrees())
    };
    shoot.run("export out/take -o actor.pc2").ok();
    for (version, has_face) in [(1, true), (0, true), (0, false)] {
        write_avatar(&shoot, version, has_face);
        let said = shoot.run("export out/take --character hero.vrm -o hero --format csv,pc2,vrma").ok().stderr;
        assert_eq!(said.contains("names alone"), !has_face, "{said}");
        let at = |shape: &str, muscle: &str| shoot.column("hero/take.csv", shape)[frame_of(muscle)];
        let found =
            [at("s0", "jawOpen"), at("s1", "eyeBlinkLeft"), at("s2", "eyeBlinkLeft"), at("s3", "mouthSmileRight")];
        assert_near(&found, &[0.6, 1.0, 0.0, if has_face { 0.8 } else { 0.4 }], 0.15);
        assert!(
            turn("actor.pc2") > 10.0 && (turn("hero/take.pc2") - turn("actor.pc2") / 2.0).abs() < 2.0,
            "{}",
            turn("hero/take.pc2")
        );

        let animation = split(&shoot, "hero/take.vrma");
        let presets = &animation.0["extensions"]["VRMC_vrm_animation"]["expressions"]["preset"];
        assert_near(&key(&animation, &presets["aa"], 3, frame_of("jawOpen")), &[found[0], 0.0, 0.0], 1e-5);
    }
}

#[test]
fn an_animation_for_any_avatar_needs_no_character() {
    let shoot = Shoot::new();
    shoot.write(
        "a.csv",
        "time,jawOpen,mouthPucker,eyeLookUpLeft,eyeLookUpRight,head_pose.rotateY\n0,0,0,0,0,0\n0.04,1,1,1,1,20\n",
    );
    shoot.run("export a.csv -o a.vrma").ok();
    let animation = split(&shoot, "a.vrma");
    let vrm = &animation.0["extensions"]["VRMC_vrm_animation"];
    assert_eq!(key(&animation, &vrm["expressions"]["preset"]["ou"], 3, 1)[0], 0.5);
    let degrees = |node: &Value, axis: usize| 2.0 * key(&animation, node, 4, 1)[axis].asin().to_degrees();
    let bones = &vrm["humanoid"]["humanBones"];
    assert_near(
        &[degrees(&vrm["lookAt"], 0), degrees(&bones["neck"], 1) + degrees(&bones["head"], 1)],
        &[-24.0, 20.0],
        1e-3,
    );
    shoot.run("export a.csv --names arkit -o a.vrma").fails(2, &["avatar's expressions"]);
}
