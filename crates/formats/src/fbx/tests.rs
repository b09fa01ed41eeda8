use mimetic_core::{
    Bone, Clock, Control, Curve, Curves, Joint, MorphMesh, Playback, Pose, Scene, Shape, Skeleton, Vec3, Vec3d,
};

use super::*;
use crate::Export;

const NAME: &str = "=笑, \"big\"";
const EXPORT: Export =
    Export { name: "take 1", tolerance: Some(1e-4), is_spline: true, skips_still: false, origin: &[] };

fn clock() -> Clock {
    Clock::new("29.97".parse().unwrap(), "01:00:59;28".parse().unwrap())
}

fn assert_ramp(curves: &Curves) {
    assert_eq!((curves.clock, curves.frames, curves.curves.len()), (clock(), 4, 1));
    assert_eq!(curves.curves[0].name, NAME);
    assert!(curves.curves[0].values.iter().zip([0.0, 0.25, 0.5, 0.0]).all(|(a, b)| (a - b).abs() < 1e-6));
}

#[test]
fn curves_alone_come_back_with_their_clock() {
    let curves =
        Curves { clock: clock(), frames: 4, curves: vec![Curve::new(NAME, Control::Shape, vec![0.0, 0.25, 0.5, 0.0])] };
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_curves(&mut file, &curves, EXPORT).unwrap();
    assert_ramp(&read_curves(file.path(), None).unwrap());
}

#[test]
fn a_skinned_rig_comes_back_and_a_cut_file_is_an_error() {
    let shapes = vec![Shape { name: NAME.into(), offsets: vec![(1, Vec3::z() * 20.0)] }];
    let mut scene = Scene::from(MorphMesh {
        vertices: vec![Vec3::zeros(), Vec3::x() * 50.0, Vec3::y() * 50.0],
        triangles: vec![[0, 1, 2]],
        shapes,
    });
    let rest = Pose::new(Vec3d::new(10.0, 20.0, 30.0), Vec3d::new(0.3, -0.2, 0.5));
    scene.joints.push(Joint { name: "jaw".into(), rest, weights: vec![(2, 0.75)], ..Joint::default() });
    let skeleton = Skeleton::new(&scene, Bone::root(), vec![(0, [(); 6].map(|()| vec![0.0; 4]))]);
    let weights = vec![vec![0.0, 0.25, 0.5, 0.0]];
    let playback = Playback {
        scene: &scene,
        clock: clock(),
        frames: 4,
        weights,
        held: Vec::new(),
        labels: vec![NAME.into()],
        in_betweens: &[],
        skeleton,
    };
    let mut file = tempfile::NamedTempFile::new().unwrap();
    write_playback(&mut file, &playback, &[], EXPORT).unwrap();

    let found = read_scene(file.path()).unwrap();
    assert!(found.mesh.vertices.iter().zip(&scene.mesh.vertices).all(|(a, b)| (a - b).norm() < 1e-4));
    assert!((found.mesh.shapes[0].offsets[0].1 - Vec3::z() * 20.0).norm() < 1e-4);
    let jaw = &found.joints[found.joint("jaw").unwrap()];
    assert!((jaw.rest.to_homogeneous() - rest.to_homogeneous()).norm() < 1e-6 && jaw.weights == [(2, 0.75)]);
    assert_ramp(&read_curves(file.path(), None).unwrap());

    file.as_file().set_len(2000).unwrap();
    assert!(read_scene(file.path()).unwrap_err().cause().contains("not a whole FBX"));
}

#[test]
fn unreal_counts_each_take_to_its_own_first_frame() {
    for (rate, start, text) in [
        ("29.97", "14:22:59;28", "29.97df"),
        ("59.94", "14:22:59;28", "59.94df"),
        ("29.97", "14:22:59:28", ""),
        ("119.88", "14:22:59;28", ""),
    ] {
        let clock = Clock::new(rate.parse().unwrap(), start.parse().unwrap());
        let mut file = tempfile::NamedTempFile::new().unwrap();
        write_curves(&mut file, &Curves { clock, frames: 1, curves: Vec::new() }, EXPORT).unwrap();
        let scene = read::load(file.path()).unwrap();
        let property = |name: &str| scene.nodes[1].element.props.find_prop(name).unwrap();
        assert_eq!(&*property("TCRate").value_str, text);
        let label = TIMECODE_CURVES.map(|name| property(name).value_vec4.x.to_string()).join(":");
        let label = label.parse::<mimetic_core::Timecode>().unwrap().counted(!text.is_empty());
        assert_eq!(label.count(clock.rate), clock.start.count(clock.rate), "{rate}");
    }
}
