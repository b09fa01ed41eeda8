//! The real networks, on a drawn face.

use std::sync::LazyLock;

use mimetic_core::{Image, Vec3, ease};
use nalgebra::Rotation2;

use crate::crop::{Point, Square};
use crate::mesh::Mesh;
use crate::topology::{INNER_LIPS, LEFT_BROW, LEFT_IRIS, LEFT_LIDS, OUTER_LIPS, RIGHT_BROW, RIGHT_IRIS, RIGHT_LIDS};
use crate::{Face, Models, Networks};

static MODELS: LazyLock<Models> = LazyLock::new(|| Models::ensure(&|_| ()).unwrap_or_else(|error| panic!("{error}")));
static NETWORKS: LazyLock<Networks> = LazyLock::new(|| Networks::load(&MODELS).unwrap());

/// The centre, the radii, the share of those that is soft, and the colour.
type Ellipse = ([f32; 2], [f32; 2], f32, [f32; 3]);

/// Each is mirrored. The face is 1 high.
const PAINT: [Ellipse; 13] = [
    ([0.0, -0.2], [0.48, 0.55], 0.05, [50.0, 35.0, 25.0]),
    ([0.0, 0.6], [0.25, 0.4], 0.1, [160.0, 115.0, 95.0]),
    ([0.0, -0.02], [0.42, 0.54], 0.08, [215.0, 165.0, 140.0]),
    ([0.18, -0.17], [0.17, 0.11], 0.9, [165.0, 120.0, 100.0]),
    ([0.19, -0.28], [0.13, 0.028], 0.5, [60.0, 40.0, 30.0]),
    ([0.18, -0.175], [0.09, 0.04], 0.3, [60.0, 40.0, 35.0]),
    ([0.18, -0.17], [0.075, 0.03], 0.3, [235.0, 230.0, 225.0]),
    ([0.18, -0.172], [0.036, 0.036], 0.3, [45.0, 30.0, 20.0]),
    ([0.0, 0.07], [0.12, 0.07], 0.7, [170.0, 120.0, 100.0]),
    ([0.0, -0.02], [0.05, 0.14], 0.8, [235.0, 190.0, 165.0]),
    ([0.048, 0.085], [0.03, 0.017], 0.6, [80.0, 45.0, 40.0]),
    ([0.0, 0.25], [0.15, 0.055], 0.3, [175.0, 90.0, 90.0]),
    ([0.0, 0.245], [0.15, 0.012], 0.6, [70.0, 30.0, 30.0]),
];

fn at(x: f32, y: f32, side: f32, degrees: f32) -> Square {
    Square { centre: Point::new(x, y), side, roll: degrees.to_radians() }
}

fn drawn(width: usize, height: usize, faces: &[Square]) -> Image<[u8; 3]> {
    let turns: Vec<Rotation2<f32>> = faces.iter().map(|face| Rotation2::new(-face.roll)).collect();
    Image::from_fn(width, height, |x, y| {
        let mut colour = Vec3::new(110.0, 125.0, 140.0);
        for (face, turn) in faces.iter().zip(&turns) {
            let place = turn * (Point::new(x as f32, y as f32) - face.centre) / face.side;
            for (centre, radii, soft, paint) in PAINT {
                let offset = Point::new(place.x.abs(), place.y) - Point::from(centre);
                let radius = offset.component_div(&Point::from(radii)).norm();
                colour = colour.lerp(&Vec3::from(paint), ease(1.0, 1.0 - soft, radius));
            }
        }
        colour.map(|value| value.round() as u8).into()
    })
}

fn assert_on(found: &Face, face: Square) {
    let features = [(RIGHT_IRIS[0], -0.18, -0.172), (LEFT_IRIS[0], 0.18, -0.172), (INNER_LIPS.upper[5], 0.0, 0.245)];
    for (point, x, y) in features {
        let miss = (found.points[point].xy() - face.placing(1)(x + 0.5, y + 0.5)).norm() / face.side;
        assert!(miss < 0.05, "point {point} of {face:?} is {miss} faces away");
    }
}

#[test]
fn the_mesh_gives_mediapipes_points_for_the_same_crop() {
    let picture = drawn(192, 192, &[at(99.0, 93.0, 125.0, 8.0)]);
    let face = Mesh::load(&MODELS.mesh()).unwrap().place(&picture, at(95.5, 95.5, 128.0, 0.0));
    // From the FaceLandmarkCpu graph of MediaPipe 0.10.21, with attention, measured from the picture's corner.
    let theirs = [
        (4, [100.431, 96.217, -25.754]),
        (152, [91.952, 156.282, 4.067]),
        (13, [94.233, 122.460, -8.607]),
        (291, [111.746, 126.206, 2.176]),
        (159, [79.323, 64.494, 0.911]),
        (386, [126.263, 72.056, 1.903]),
        (468, [80.078, 68.781, 2.998]),
        (475, [125.200, 71.311, 3.914]),
    ];
    for (point, place) in theirs {
        let miss = face.points[point] + Vec3::new(0.5, 0.5, 0.0) - Vec3::from(place);
        assert!(miss.amax() < 0.01, "point {point}: {miss}");
    }
}

#[test]
fn a_face_is_found_at_any_roll_and_size_in_colour_or_grey() {
    for (side, degrees) in [(150.0, 0.0), (360.0, 90.0), (200.0, 180.0), (120.0, -135.0), (40.0, 20.0), (40.0, -100.0)]
    {
        let face = at(250.0, 170.0, side, degrees);
        let colour = drawn(640, 360, &[face]);
        for picture in [colour.map(|[_, green, _]| [green; 3]), colour] {
            let found = NETWORKS.find(&picture, false);
            assert_eq!(found.len(), 1, "{face:?}");
            assert_on(&found[0], face);
        }
    }
}

#[test]
fn a_thorough_search_finds_each_face_once_and_the_largest_first() {
    let faces = [at(450.0, 170.0, 200.0, -10.0), at(200.0, 250.0, 90.0, 170.0), at(60.0, 60.0, 42.0, 0.0)];
    let found = NETWORKS.find(&drawn(640, 360, &faces), true);
    assert_eq!(found.len(), 3);
    found.iter().zip(faces).for_each(|(found, face)| assert_on(found, face));
}

#[test]
fn a_face_is_followed_with_the_same_bits_on_any_thread_until_it_is_gone() {
    let last = NETWORKS.find(&drawn(320, 240, &[at(150.0, 120.0, 120.0, 0.0)]), false).remove(0);
    let moved = at(168.0, 112.0, 130.0, 15.0);
    let picture = drawn(320, 240, &[moved]);
    let follow = || NETWORKS.follow(&picture, &last).unwrap();
    let face = follow();
    assert_on(&face, moved);
    std::thread::scope(|scope| {
        for thread in [scope.spawn(follow), scope.spawn(follow)] {
            assert_eq!(thread.join().unwrap().points, face.points);
        }
    });
    for (width, height) in [(320, 240), (1, 1), (0, 0)] {
        let empty = drawn(width, height, &[]);
        assert!(NETWORKS.follow(&empty, &last).is_none() && NETWORKS.find(&empty, false).is_empty());
    }
    for points in [Vec::new(), vec![Vec3::zeros(); 478], vec![Vec3::repeat(f32::NAN); 478]] {
        assert!(NETWORKS.follow(&picture, &Face { points, presence: 1.0 }).is_none());
    }
}

#[test]
fn the_named_points_lie_where_they_are_said_to() {
    let points = NETWORKS.find(&drawn(300, 300, &[at(150.0, 150.0, 180.0, 0.0)]), false).remove(0).points;
    // The actor's left is the picture's right.
    let check = |upper: &[usize], lower: &[usize], direction: f32| {
        for row in [upper, lower] {
            assert!(row.is_sorted_by(|&a, &b| (points[b].x - points[a].x) * direction > 0.0), "{row:?}");
        }
        for (&upper, &lower) in upper.iter().zip(lower) {
            let gap = points[lower] - points[upper];
            assert!(gap.y > -1.0 && gap.x.abs() < 6.0, "{upper} and {lower}: {gap}");
        }
    };
    check(&LEFT_LIDS.upper, &LEFT_LIDS.lower, -1.0);
    check(&RIGHT_LIDS.upper, &RIGHT_LIDS.lower, 1.0);
    check(&LEFT_BROW.upper, &LEFT_BROW.lower, -1.0);
    check(&RIGHT_BROW.upper, &RIGHT_BROW.lower, 1.0);
    check(&INNER_LIPS.upper, &INNER_LIPS.lower, 1.0);
    check(&OUTER_LIPS.upper, &OUTER_LIPS.lower, 1.0);
    for [centre, left, top, right, bottom] in [LEFT_IRIS, RIGHT_IRIS].map(|iris| iris.map(|point| points[point])) {
        assert!(right.x < centre.x && centre.x < left.x && top.y < centre.y && centre.y < bottom.y);
    }
}

#[test]
fn a_broken_network_is_an_error_that_names_its_file() {
    let (whole, file) = (std::fs::read(MODELS.mesh()).unwrap(), tempfile::NamedTempFile::new().unwrap());
    let another = std::fs::read(MODELS.detector()).unwrap();
    for bytes in [&[][..], &whole[..8], &whole[..whole.len() / 2], &another] {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(Mesh::load(file.path()).err().unwrap().place(), file.path().to_str());
    }
}
