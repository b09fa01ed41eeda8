use std::sync::LazyLock;

use mimetic_core::Topology;
use mimetic_detect::Models;
use mimetic_rig::{Anatomy, eyeballs};
use rand::SeedableRng;

use super::*;
use crate::graph::bounds;
use crate::head::{Head, Marks, mirrored};
use crate::{Likeness, sample_identity};

fn data() -> std::path::PathBuf {
    Models::ensure(&|_| {}).unwrap().head_data()
}

static STOCK: LazyLock<Stock> = LazyLock::new(|| Stock::load(&data(), &Atlas::built_in()).unwrap());

/// The average head, and some others whose eyes, teeth and tongue were given in the wrong place.
static RIGS: LazyLock<Vec<Rig>> = LazyLock::new(|| {
    let mut random = rand_pcg::Pcg32::seed_from_u64(1);
    let other = |_| {
        let mut vertices = sample_identity(&STOCK.identities, &mut random);
        vertices[STOCK.skin().end..].fill(Vec3::zeros());
        STOCK.rig_on(vertices, &Atlas::built_in()).unwrap()
    };
    (0..4).map(other).chain([STOCK.rig.clone()]).collect()
});

/// With the muscles whose names start in these ways at this activation.
fn posed(rig: &Rig, starts: &str, at: f64) -> Vec<Vec3> {
    let names = || rig.muscles().iter().map(|muscle| &muscle.source);
    assert!(starts.split(' ').all(|start| names().any(|name| name.starts_with(start))), "{starts}");
    rig.posed(
        &names().map(|name| at * f64::from(starts.split(' ').any(|start| name.starts_with(start)))).collect::<Vec<_>>(),
    )
}

fn widest(pairs: &[[usize; 2]], at: &[Vec3]) -> f32 {
    pairs.iter().map(|&[upper, lower]| (at[upper] - at[lower]).norm()).fold(0.0, f32::max)
}

fn marks<const N: usize>(numbers: [usize; N]) -> [usize; N] {
    numbers.map(|mark| STOCK.rig.reading.landmarks[mark] as usize)
}

fn centre(eye: &StockEye, at: &[Vec3]) -> Vec3 {
    (at[eye.pupil] + at[eye.ball.end - 1]) / 2.0
}

#[test]
fn the_average_head_is_life_size_and_even() {
    let (at, [right, left]) = (&STOCK.rig.mesh.vertices, STOCK.eyes());
    let (least, most) = bounds(at.iter().copied());
    assert!((220.0..330.0).contains(&(most.y - least.y)));
    assert!((61.0..65.0).contains(&(at[left.pupil].x - at[right.pupil].x)));
    assert!((centre(&left, at) + centre(&right, at)).norm() < 0.01);
    assert!(left.iris.clone().all(|edge| (2.0 * (at[edge] - at[left.pupil]).xy().norm() - 11.7).abs() < 0.01));
    let reflected = |point: Vec3| Vec3::new(-point.x, point.y, point.z);
    let (smile, other) = (
        posed(&STOCK.rig, "mouthSmileLeft mouthLeft jawLeft", 1.0),
        posed(&STOCK.rig, "mouthSmileRight mouthRight jawRight", 1.0),
    );
    for [own, twin] in (0..68).map(|mark| marks([mark, mirrored(mark)])) {
        assert!((at[own] - reflected(at[twin])).norm() < 0.1 && (smile[own] - reflected(other[twin])).norm() < 0.5);
    }
}

#[test]
fn the_head_is_understood_as_any_other_is() {
    let (atlas, rig) = (Atlas::built_in(), &STOCK.rig);
    assert!(rig.muscles().len() == 54 && rig.muscles().iter().all(|muscle| muscle.anatomy.is_some()));
    assert!(rig.primaries().all(|(_, shape)| shape.peak() > 2.0));
    assert_eq!(Rig::new(rig.mesh.clone(), &atlas).unwrap().reading.roles, rig.reading.roles);
    let anatomy = Anatomy::new(rig, &atlas);
    assert_eq!(anatomy.axes, [Vec3::x(), Vec3::y(), Vec3::z()]);
    assert_eq!(anatomy.seams.iter().map(|seam| seam.name).collect::<Vec<_>>(), ["lips", "left_lids", "right_lids"]);
    assert!(anatomy.regions.iter().all(|region| region.skin.contains(&true)));
    assert_eq!(eyeballs(&rig.mesh, &anatomy), STOCK.eyes().map(|eye| eye.ball.collect::<Vec<_>>()));
    assert!(Topology::new(&rig.mesh.vertices, &rig.mesh.triangles).part[STOCK.skin()].iter().all(|part| *part == 0));

    // The landmarks that are found from the head's form alone are near those that it states.
    let found = Head::new(&rig.mesh, None).unwrap().landmarks();
    for (mark, found) in found.iter().enumerate().skip(27) {
        let miss = found.blend(&rig.mesh.vertices) - rig.mesh.vertices[marks([mark])[0]];
        assert!(miss.norm() < 7.0, "{mark}: {miss}");
    }
    let head = Head::new(&rig.mesh, Some(&Marks::Vertices(rig.reading.landmarks.clone()))).unwrap();
    assert!(head.warnings().is_empty() && head.census().len() == 7, "{:?}", head.census());
    let likeness = Likeness { generic: rig, anatomy: &anatomy, head, identities: STOCK.identities.clone() };
    let carried = likeness.rig(RIGS[0].mesh.vertices.clone(), &atlas).unwrap();
    let (shut, [upper, lower]) = (posed(&carried, "eyeBlink", 1.0), marks([43, 47]));
    assert!((-1.5..0.5).contains(&(shut[upper].y - shut[lower].y)), "{}", shut[upper] - shut[lower]);
}

#[test]
fn the_lips_meet_until_a_muscle_parts_them() {
    let (lips, inner) = (STOCK.lips(), [[61, 67], [62, 66], [63, 65]].map(marks));
    assert!(inner.iter().all(|pair| lips.contains(pair)));
    for rig in RIGS.iter() {
        assert!(widest(&lips, &rig.mesh.vertices) < 0.05);
        for shut in ["jawOpen mouthClose", "mouthSmile", "mouthPucker mouthLeft", "mouthFrown mouthPress", "cheekPuff"]
        {
            assert!([0.4, 1.0].iter().all(|&at| widest(&lips, &posed(rig, shut, at)) < 0.1), "{shut}");
        }
        for (open, least) in [("jawOpen", 24.0), ("mouthFunnel", 6.0), ("mouthUpperUp", 4.0), ("mouthLowerDown", 5.0)] {
            let at = posed(rig, open, 1.0);
            assert!(inner.iter().all(|&[upper, lower]| at[upper].y - at[lower].y > least), "{open}");
        }
    }
}

#[test]
fn the_mouth_goes_as_far_as_a_real_one() {
    let (rest, [corner, middle]) = (&STOCK.rig.mesh.vertices, marks([54, 62]));
    let moved = |muscles: &str, vertex: usize| posed(&STOCK.rig, muscles, 1.0)[vertex] - rest[vertex];
    assert!(moved("mouthSmile", corner).xy().min() > 7.0 && moved("mouthFrown", corner).y < -5.0);
    assert!(moved("mouthPucker", corner).x < -7.0 && moved("mouthPucker", middle).z > 6.0);
    assert!(moved("mouthLeft", middle).x > 11.0 && moved("mouthRight", middle).x < -11.0);
    assert!(moved("mouthSmileRight", corner).y.abs() < 0.5);
}

#[test]
fn teeth_and_tongue_go_rigidly_with_their_jaws() {
    let (upper, lower) = (STOCK.layout.range(2), STOCK.layout.range(3).start..STOCK.rig.mesh.vertices.len());
    for rig in RIGS.iter() {
        let (rest, open) = (&rig.mesh.vertices, posed(rig, "jawOpen mouthSmile", 1.0));
        let jaw = crate::rigid::fit(lower.clone().map(|vertex| (rest[vertex], open[vertex]))).0;
        assert!(lower.clone().all(|at| (rest[at] + crate::rigid::offset(&jaw, rest[at]) - open[at]).norm() < 0.05));
        assert!(jaw.rotation.angle() > 0.2 && open[upper.clone()] == rest[upper.clone()]);
        let behind = rest[marks([62])[0]].z - bounds(rest[upper.clone()].iter().copied()).1.z;
        assert!((5.0..10.0).contains(&behind), "{behind}");
    }
}

#[test]
fn a_blink_shuts_the_lids_over_the_eyeballs_whatever_else_the_face_does() {
    assert!([[43, 47], [44, 46]].map(marks).iter().all(|pair| STOCK.eyes()[1].lids.contains(pair)));
    let others =
        ["eyeSquint cheekSquint", "eyeLookDown", "eyeLookUp eyeWide browInnerUp", "browDown noseSneer mouthSmile"];
    for (rig, eye) in RIGS.iter().flat_map(|rig| STOCK.eyes().map(|eye| (rig, eye))) {
        assert!((6.0..14.0).contains(&widest(&eye.lids, &rig.mesh.vertices)));
        for other in others.into_iter().chain(["eyeBlink"]) {
            let at = posed(rig, &format!("eyeBlink {other}"), 1.0);
            assert!(widest(&eye.lids, &at) < 0.1, "{other}");
            let (centre, radius) = (centre(&eye, &at), (at[eye.pupil] - centre(&eye, &at)).norm());
            // A lid's edge goes in a straight line, and may dip into the eyeball behind the lashes.
            let rings = &STOCK.layout.lids[usize::from(centre.x > 0.0)].rim.ring;
            let outside = STOCK.skin().filter(|&vertex| rings[vertex] > 0);
            let nearest = outside.map(|vertex| (at[vertex] - centre).norm() - radius).fold(f32::MAX, f32::min);
            assert!((0.0..2.5).contains(&nearest), "{other}: {nearest}");
        }
    }
}

#[test]
fn the_eyes_turn_35_degrees_and_the_lids_follow() {
    let (rig, eye, [lid]) = (&RIGS[0], &STOCK.eyes()[1], marks([44]));
    let rest = &rig.mesh.vertices;
    for (muscle, way) in [("Up", Vec3::y()), ("Down", -Vec3::y()), ("Out", Vec3::x()), ("In", -Vec3::x())] {
        for share in [0.3, 1.0] {
            let at = posed(rig, &format!("eyeLook{muscle}Left"), share.into());
            let gaze = at[eye.pupil] - centre(eye, rest);
            assert!((gaze.dot(&way).atan2(gaze.z).to_degrees() - 35.0 * share).abs() < 0.1);
            assert!((gaze.norm() - 13.0).abs() < 0.2);
            assert!((at[lid].y - rest[lid].y) * way.y >= 2.0 * share * way.y.abs());
        }
    }
}

#[test]
fn people_differ_as_adults_do_with_their_lips_shut_and_their_eyes_seated() {
    let (mut random, eyes) = (rand_pcg::Pcg32::seed_from_u64(2), STOCK.eyes());
    let heads: Vec<_> = (0..200).map(|_| sample_identity(&STOCK.identities, &mut random)).collect();
    let deviation = |measure: &dyn Fn(&[Vec3]) -> f32| {
        let squares = heads.iter().map(|head| (measure(head) - measure(&STOCK.identities.vertices)).powi(2));
        (squares.sum::<f32>() / heads.len() as f32).sqrt()
    };
    assert!((0.03..0.05).contains(&deviation(&|at| STOCK.layout.size(at))));
    assert!((2.5..4.5).contains(&deviation(&|at| at[eyes[1].pupil].x - at[eyes[0].pupil].x)));
    assert!(deviation(&|at| widest(&eyes[1].lids, at)) < 1.4);
    for head in &heads {
        assert!(widest(&STOCK.lips(), head) < 0.05);
        assert!((STOCK.layout.lids[1].centre(head) - centre(&eyes[1], head)).norm() < 0.7);
    }
}

#[test]
fn the_scene_splits_no_vertex_and_its_picture_shows_each_place_once() {
    let (uvs, scene) = (STOCK.uvs(), STOCK.scene(&RIGS[0], None, [90, 60, 30]));
    assert_eq!(scene.parts.last().unwrap().vertices.end as usize, scene.mesh.vertices.len());
    let mut painted = vec![None; uvs.len()];
    for (triangle, paint) in scene.mesh.triangles.iter().zip(&scene.paint) {
        for (&vertex, uv) in triangle.iter().zip(paint.uvs.unwrap()) {
            assert!(*painted[vertex as usize].get_or_insert(uv) == uv && uv.iter().all(|at| (0.0..1.0).contains(at)));
        }
    }
    assert_eq!(painted[STOCK.skin()], uvs[STOCK.skin()]);
    for triangle in &scene.mesh.triangles[scene.parts[0].triangles.clone()] {
        let [a, b, c] = triangle.map(|vertex| nalgebra::Vector2::from(uvs[vertex as usize].unwrap()));
        assert!((b - a).perp(&(c - a)) > -1e-9);
    }
    let picture = image::load_from_memory(scene.materials[0].picture.as_ref().unwrap()).unwrap().into_rgb8();
    for vertex in marks([30, 57, 14]) {
        let [u, v] = uvs[vertex].unwrap();
        let pixel =
            picture.get_pixel((u * picture.width() as f32) as u32, ((1.0 - v) * picture.height() as f32) as u32);
        assert!((paint::linear(pixel.0) - STOCK.complexion()[vertex]).norm() < 0.03);
    }
}

#[test]
fn damaged_data_and_other_heads_are_refused() {
    let (atlas, folder) = (Atlas::built_in(), tempfile::tempdir().unwrap());
    let refusal = || Stock::load(folder.path(), &atlas).err().unwrap().to_string();
    assert!(refusal().contains("base.obj: no such file") && refusal().contains("mimetic models install"));
    let base = folder.path().join("mpfb2/3dobjs/base.obj");
    std::fs::create_dir_all(base.parent().unwrap()).unwrap();
    for (text, cause) in [("v 0 0 0\n", "not MakeHuman's"), ("v 0 0 0\nv 0 nan 0\n", "line 2"), ("f 1 2 3 0", "line 1")]
    {
        std::fs::write(&base, text).unwrap();
        assert!(refusal().contains(cause), "{}", refusal());
    }
    let rest = &STOCK.rig.mesh.vertices;
    for vertices in [rest[1..].to_vec(), scaled(rest, 0.001), scaled(rest, f32::NAN)] {
        assert!(STOCK.rig_on(vertices, &atlas).is_err());
    }
}
