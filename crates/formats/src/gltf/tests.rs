use mimetic_core::{MorphMesh, Result, Shape, Vec3};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{Document, to_glb};

fn parse(bytes: &[u8]) -> Result<MorphMesh> {
    Ok(Document::parse(bytes, ".".as_ref())?.scene()?.mesh)
}

fn triangle() -> MorphMesh {
    MorphMesh {
        vertices: vec![Vec3::zeros(), Vec3::x() * 125.0, Vec3::y() * 125.0],
        triangles: vec![[0, 1, 2]],
        shapes: vec![
            Shape { name: "jawOpen".into(), offsets: vec![(1, Vec3::x() * 250.0)] },
            Shape { name: "笑, \"still\"".into(), offsets: vec![] },
        ],
    }
}

fn edited(edit: impl FnOnce(&mut Value)) -> Vec<u8> {
    let mut document = Document::parse(&to_glb(&triangle()).unwrap(), ".".as_ref()).unwrap();
    edit(&mut document.json);
    document.into_glb().unwrap()
}

#[test]
fn a_mesh_survives_a_round_trip() {
    assert_eq!(parse(&to_glb(&triangle()).unwrap()).unwrap(), triangle());
}

#[test]
fn meshes_join_in_node_order_under_their_transforms() {
    let half = 0.5f64.sqrt();
    let bytes = edited(|document| {
        document["scenes"][0]["nodes"] = json!([2, 1]);
        document["nodes"] = json!([
            {"mesh": 0, "rotation": [0, 0, half, half]},
            {"children": [0], "translation": [0, 0, 1], "scale": [2, 2, 2]},
            {"mesh": 0, "scale": [-1, 1, 1]},
            {"mesh": 0, "name": "outside the scene"},
        ]);
    });
    let mesh = parse(&bytes).unwrap();
    assert_eq!(mesh.triangles, [[0, 1, 2], [3, 5, 4]]);
    assert!((mesh.vertices[1] - Vec3::new(0.0, 250.0, 1000.0)).norm() < 1e-3);
    let [(1, turned), (4, mirrored)] = mesh.shapes[0].offsets[..] else { panic!("{:?}", mesh.shapes) };
    assert!((turned - Vec3::y() * 500.0).norm() < 1e-3);
    assert_eq!(mirrored, Vec3::x() * -250.0);
}

#[test]
fn a_damaged_file_is_an_error() {
    let edits: [fn(&mut Value); 5] = [
        |document| document["accessors"][0]["count"] = json!(4),
        |document| document["accessors"][3]["count"] = json!(u64::MAX),
        |document| document["nodes"][0]["children"] = json!([0]),
        |document| document["nodes"][0]["mesh"] = json!(7),
        |document| document["bufferViews"][0]["byteOffset"] = json!(u64::MAX),
    ];
    for edit in edits {
        assert!(parse(&edited(edit)).is_err());
    }
    let whole = to_glb(&triangle()).unwrap();
    assert!((0..whole.len()).all(|length| parse(&whole[..length]).is_err()));
}

#[test]
fn a_count_past_the_limit_is_refused_before_it_is_read() {
    let error = parse(&edited(|document| document["accessors"][0]["count"] = json!(4_000_001))).unwrap_err();
    assert_eq!(error.cause(), "it has 4000001 vertices, and the limit is 4000000");
}

/// Hips that turn a quarter about y in a second, with a head that rests askew 0.5 m in front of them.
fn body(interpolation: &str) -> Document {
    let (mut document, half) = (Document::parse(&to_glb(&triangle()).unwrap(), ".".as_ref()).unwrap(), 0.5f32.sqrt());
    let (from, to, flat) = ([0.0, 0.0, 0.0, 1.0], [0.0, half, 0.0, half], [0.0; 4]);
    let turns = if interpolation == "CUBICSPLINE" { vec![flat, from, flat, flat, to, flat] } else { vec![from, to] };
    let (input, output) =
        (document.add(&[0f32, 1.0], 5126, "SCALAR").unwrap(), document.add(&turns, 5126, "VEC4").unwrap());
    document.json["scenes"][0]["nodes"] = json!([0]);
    document.json["nodes"] = json!([
        {"name": "body:Hips", "children": [1]},
        {"name": "body:Head", "translation": [0, 0, 0.5], "rotation": [half, 0, 0, half]},
    ]);
    document.json["animations"] = json!([{
        "samplers": [{"input": input, "output": output, "interpolation": interpolation}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "rotation"}}],
    }]);
    document
}

#[test]
fn a_head_is_carried_along_an_arc_by_its_parents() {
    for (interpolation, degrees) in [("LINEAR", 45f64), ("CUBICSPLINE", 45.0), ("STEP", 0.0)] {
        let poses = body(interpolation).node_motion(None).unwrap();
        let (time, pose) = poses[poses.len() / 2];
        let forward = mimetic_core::Vec3d::new(degrees.to_radians().sin(), 0.0, degrees.to_radians().cos());
        assert!(time == 0.5 && (pose.translation.vector - forward * 500.0).norm() < 1e-3, "{interpolation}");
        assert!((pose * mimetic_core::Vec3d::z() - forward).norm() < 1e-5);
    }
    assert_eq!(body("LINEAR").node_motion(Some("hips")).unwrap()[5].1.translation.vector.norm(), 0.0);
    assert!(body("LINEAR").node_motion(Some("neck")).unwrap_err().to_string().contains("unknown node"));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn a_changed_byte_gives_an_error_or_motion_in_order(at: prop::sample::Index, byte in prop_oneof![any::<u8>(), b'0'..=b'9']) {
        let mut bytes = body("CUBICSPLINE").into_glb().unwrap();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(poses) = Document::parse(&bytes, ".".as_ref()).and_then(|document| document.node_motion(None)) {
            prop_assert!(poses.windows(2).all(|pair| pair[0].0 < pair[1].0));
        }
    }

    #[test]
    fn a_changed_byte_gives_an_error_or_whole_triangles(at: prop::sample::Index, byte in prop_oneof![any::<u8>(), b'0'..=b'9']) {
        let mut bytes = to_glb(&triangle()).unwrap();
        *at.get_mut(&mut bytes) = byte;
        if let Ok(mesh) = parse(&bytes) {
            prop_assert!(mesh.triangles.iter().flatten().all(|&corner| (corner as usize) < mesh.vertices.len()));
        }
    }
}

#[test]
fn targets_go_by_their_accessors_names_if_no_others_tell_them_apart() {
    for (given, wanted) in
        [(["blink", "smile"], ["blink", "smile"]), (["POSITION"; 2], ["mesh0target0", "mesh0target1"])]
    {
        let bytes = edited(|document| {
            document["meshes"][0]["extras"] = json!({});
            for (target, name) in given.into_iter().enumerate() {
                let accessor = document["meshes"][0]["primitives"][0]["targets"][target]["POSITION"].as_u64().unwrap();
                document["accessors"][accessor as usize]["name"] = name.into();
            }
        });
        assert!(parse(&bytes).unwrap().shapes.iter().map(|shape| &shape.name).eq(wanted));
    }
}

#[test]
fn a_nodes_weights_overrule_its_meshs_and_each_is_held() {
    let bytes = edited(|document| {
        document["meshes"][0]["weights"] = json!([0.5, 0]);
        document["scenes"][0]["nodes"] = json!([0, 1]);
        document["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [0.25, 0]}]);
    });
    let scene = Document::parse(&bytes, ".".as_ref()).unwrap().scene().unwrap();
    let playback = mimetic_core::Playback {
        scene: &scene,
        clock: mimetic_core::Clock::new("24".parse().unwrap(), Default::default()),
        frames: 1,
        weights: vec![vec![0.0]; 2],
        held: vec![0],
        labels: vec!["a".into(), "b".into()],
        in_betweens: &[],
        skeleton: Default::default(),
    };
    assert_eq!([1, 4].map(|vertex| playback.posed(0)[vertex].x), [250.0, 187.5]);
    let mut usd = Vec::new();
    crate::usd::write_playback(&mut usd, &playback, crate::Export::default()).unwrap();
    let usd = String::from_utf8(usd).unwrap();
    assert!(usd.contains("0: [0.5, 0.25, 0],") && usd.contains("skel:blendShapes = [\"a_2\", \"b\"]"), "{usd}");
}
