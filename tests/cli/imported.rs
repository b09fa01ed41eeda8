use std::fmt::Write;

use mimetic_core::{MorphMesh, Pose, Vec3, Vec3d};

use crate::shoot::{Shoot, assert_near};

const FRAMES: usize = 90;

/// The actor, on a stage with z up, turns right round.
fn head_pose(frame: usize) -> Pose {
    Pose::new(Vec3d::new(400.0 + 3.0 * frame as f64, -900.0, 1600.0), Vec3d::z() * (2.0 + 0.05 * frame as f64))
        * Pose::rotation(Vec3d::x() * 1.5)
}

pub fn posed(shoot: &Shoot, frame: usize, size: f32) -> Vec<Vec3> {
    let pose = head_pose(frame).cast::<f32>();
    shoot
        .studio
        .rig
        .posed(&shoot.studio.activations(frame))
        .iter()
        .map(|vertex| pose.rotation * vertex * size + pose.translation.vector)
        .collect()
}

/// The skin's vertices under a grid, and on each upper lid.
pub fn marked(shoot: &Shoot) -> Vec<usize> {
    let mesh = &shoot.studio.rig.mesh;
    let foremost = |(x, y): (i32, i32)| {
        let near = (0..mesh.vertices.len())
            .filter(|&at| (mesh.vertices[at].x - x as f32).hypot(mesh.vertices[at].y - y as f32) < 2.5);
        near.max_by(|&a, &b| mesh.vertices[a].z.total_cmp(&mesh.vertices[b].z))
    };
    let grid =
        [-84, -70, -56, -40, -20, 26, 40, 56].into_iter().flat_map(|y| [-48, -30, -13, 2, 15, 31, 47].map(|x| (x, y)));
    let lids = mesh.shapes.iter().filter(|shape| ["eyeBlinkLeft", "eyeBlinkRight"].contains(&shape.name.as_str()));
    let furthest = lids.filter_map(|shape| shape.offsets.iter().max_by(|a, b| a.1.norm().total_cmp(&b.1.norm())));
    grid.filter_map(foremost).chain(furthest.map(|(vertex, _)| *vertex as usize)).collect()
}

/// In centimetres, of an actor 4% larger than the rig, with a marker on the chest, one hidden at first, and gaps.
fn write_markers(shoot: &Shoot, take: &str, frames: std::ops::Range<usize>) {
    let vertices = marked(shoot);
    let mut table = (0..vertices.len())
        .fold("frame,chest_x,chest_y,chest_z".to_owned(), |row, at| row + &format!(",m{at}_x,m{at}_y,m{at}_z"));
    for frame in frames.filter(|frame| *frame != 50) {
        let posed = posed(shoot, frame, 1.04);
        write!(table, "\n{},40,-90,135", frame + 101).unwrap();
        for (marker, at) in vertices.iter().map(|&vertex| posed[vertex] / 10.0).enumerate() {
            table += &match (marker, frame) {
                (9, 0..5) => ",,,".to_owned(),
                (10..14, 10..16) => ",0,0,0".to_owned(),
                _ => format!(",{},{},{}", at.x, at.y, at.z),
            };
        }
    }
    shoot.write(&format!("{take}/face.csv"), &table);
    shoot.write(&format!("{take}/take.toml"), "points = 'face.csv'\nfps = 30\nneutral_frame = 0\n");
}

/// The worst error of any of these muscles in any frame but the gap.
pub fn worst(shoot: &Shoot, take: &str, first: usize, shapes: &[&str]) -> f64 {
    let (muscles, solved) = (shoot.studio.rig.muscles(), shoot.solved(take).activations().unwrap());
    let miss = |frame: usize, shape: &&str| {
        let muscle = muscles.iter().position(|muscle| muscle.source == *shape).unwrap();
        (solved[frame][muscle] - shoot.studio.activations(first + frame)[muscle]).abs()
    };
    (0..solved.len())
        .filter(|frame| first + frame != 50)
        .flat_map(|frame| shapes.iter().map(move |shape| miss(frame, shape)))
        .fold(0.0, f64::max)
}

pub const PLAIN: [&str; 4] = ["jawOpen", "jawLeft", "mouthSmileLeft", "browOuterUpRight"];

#[test]
fn a_long_gap_is_bridged_and_does_not_fall_to_rest() {
    let shoot = Shoot::new();
    write_markers(&shoot, "take", 0..45);
    let table = shoot.read("take/face.csv");
    let rows = table.lines().enumerate().filter(|(line, _)| !(34..43).contains(line)).map(|(_, row)| row);
    shoot.write("take/face.csv", &Vec::from_iter(rows).join("\n"));
    for preset in ["default", "raw"] {
        assert!(shoot.solve(&format!("take --config {preset}")).ok().stderr.contains("bridged: 33..41."));
        let smile = shoot.curve("take", "zygomaticus_major_L");
        assert!(smile[32..43].iter().all(|value| (0.7..1.0).contains(value)), "{smile:?}");
    }
}

#[test]
fn markers_bind_themselves_and_an_artist_can_correct_them() {
    let shoot = Shoot::new();
    write_markers(&shoot, "take", 0..FRAMES);
    shoot.run("check take --rig rig.glb").ok();
    let run = shoot.solve("take --json").ok();
    assert!(run.stderr.contains("left out: chest.") && run.stderr.contains("bridged: 50."), "{}", run.stderr);
    let figures = &run.events("take")[0]["markers"];
    let [motion, residual, left_out] =
        ["motion_mm", "residual_mm", "left_out_mm"].map(|key| figures[key].as_f64().unwrap());
    assert!(residual < 0.15 * motion && residual < left_out, "{figures}");
    assert!(worst(&shoot, "take", 0, &PLAIN) < 0.12, "{}", worst(&shoot, "take", 0, &PLAIN));
    assert!(shoot.curve("take", "rectus_lateralis_L").iter().all(|gaze| *gaze < 0.01));
    for (frame, pose) in shoot.solved("take").poses().unwrap().iter().enumerate().filter(|(frame, _)| *frame != 50) {
        assert!(pose.rotation.angle_to(&head_pose(frame).rotation) < 0.03, "{frame}");
    }
    assert_eq!(shoot.column("out/take/markers.csv", "frames_seen")[8..11], [89.0, 84.0, 83.0]);
    shoot.run("review out/take").ok();
    shoot.run("export out/take -o take.trc").ok();
    assert!(shoot.read("take.trc").contains("\tm0\t\t\tm1\t"));
    shoot.run("export out/take -o take.csv --plate").fails(1, &["has no footage"]);
    shoot.run("points take -o clouds").fails(1, &["needs footage"]);

    let (jaw, bindings) = (shoot.curve("take", "mandible_depression"), shoot.read("out/take/bindings.toml"));
    let scale: f64 = bindings.split("scale = ").nth(1).unwrap()[..6].parse().unwrap();
    assert!((scale - 1.04).abs() < 0.01, "{scale}");
    shoot.write(
        "take/mine.toml",
        &bindings.replace("name = \"m3\"", "name = 'M3'\nignore = true").replace("name = \"m4\"", "name = 'gone'"),
    );
    shoot.edit("take/take.toml", "fps", "bindings = 'mine.toml'\nfps");
    let run = shoot.solve("take").ok();
    assert!(run.stdout.contains("changed: bindings") && run.stderr.contains("lacks: gone."), "{}", run.stderr);
    assert_near(&shoot.curve("take", "mandible_depression"), &jaw, 0.02);
    let names = shoot.read("out/take/markers.csv");
    assert!(!names.contains("\nm3,") && names.contains("\nm4,"));
    assert_eq!(shoot.read("out/take/versions/v001/bindings.toml"), bindings);
    shoot.write("take/mine.toml", &bindings.replace("\"m5\"", "'other'").replace("\"m50\"", "'m5'"));
    shoot.solve("take").fails(1, &["`m5` is placed", "from where it is seen"]);
    shoot.write("take/mine.toml", "[[marker]]\nname = 'm1'\nat = [1, 2, 3]");
    shoot.solve("take").fails(1, &["mine.toml:3: `m1` is placed off the rig's skin"]);
}

#[test]
fn markers_share_a_neutral_and_refuse_what_is_no_face() {
    let shoot = Shoot::new();
    write_markers(&shoot, "rest", 0..2);
    write_markers(&shoot, "line", 12..48);
    shoot.edit("line/take.toml", "neutral_frame = 0", "neutral_take = '../rest'\ntimecode = '01:00:00:00'");
    shoot.solve("line").ok();
    assert!(worst(&shoot, "line", 12, &PLAIN) < 0.2, "{}", worst(&shoot, "line", 12, &PLAIN));
    assert!(shoot.read("out/line/curves.csv").contains("\n30,01:00:01:00,"));
    shoot.edit("rest/take.toml", "fps = 30", "points_units = 'mm'");
    shoot.solve("rest").fails(1, &["has no frame rate"]);
    shoot.edit("rest/take.toml", "points_units", "fps = 30\npoints_units");
    shoot.solve("rest").fails(1, &["do not form the rig's face", "points_units"]);
}

#[test]
fn a_stray_marker_stays_in_its_frames_and_half_a_face_moves_no_other_muscles() {
    let shoot = Shoot::new();
    write_markers(&shoot, "take", 0..FRAMES);
    let table = shoot.read("take/face.csv");
    let rewrite = |change: &dyn Fn(usize, &mut Vec<&str>)| {
        let row = |(at, line): (usize, &str)| {
            let mut cells = line.split(',').collect();
            change(at, &mut cells);
            cells.join(",") + "\n"
        };
        shoot.write("take/face.csv", &table.lines().enumerate().map(row).collect::<String>());
        shoot.solve("take").ok().stderr
    };
    let warnings = rewrite(&|row, cells| {
        (0..3).filter(|_| (31..41).contains(&row)).for_each(|axis| cells[4 + 3 * 16 + axis] = cells[4 + 3 * 18 + axis])
    });
    assert!(
        warnings.contains("`m16` is over 12 mm from the rig, and may be swapped with another: 30..39."),
        "{warnings}"
    );
    let outside =
        || shoot.solved("take").activations().map(|rows| [&rows[..25], &rows[45..]].concat().concat()).unwrap();
    let swapped = outside();
    rewrite(&|_, _| ());
    assert_near(&swapped, &outside(), 0.1);
    let warnings = rewrite(&|_, cells| drop(cells.drain(1..4 + 3 * 35)));
    assert!(warnings.contains("cover only a part of the face") && warnings.contains("stay at rest"), "{warnings}");
}

pub fn write_sequence(shoot: &Shoot, take: &str, frames: usize, file: impl Fn(usize, MorphMesh)) {
    shoot.write(&format!("{take}/take.toml"), "points = 'meshes'\nfps = 30\nneutral_frame = 0\n");
    std::fs::create_dir(shoot.path(&format!("{take}/meshes"))).unwrap();
    (0..frames)
        .for_each(|frame| file(frame, MorphMesh { vertices: posed(shoot, frame, 1.0), ..shoot.studio.neutral() }));
}

#[test]
fn registered_meshes_of_any_topology_are_followed() {
    let shoot = Shoot::new();
    write_sequence(&shoot, "own", 38, |frame, mesh| {
        shoot.write_mesh(&format!("own/meshes/face.{}.obj", frame + 7), &mesh)
    });
    write_sequence(&shoot, "other", 26, |frame, mut mesh| {
        mesh.vertices.push(Vec3::x());
        mesh.vertices.reverse();
        mesh.triangles.iter_mut().flatten().for_each(|corner| *corner = mesh.vertices.len() as u32 - 1 - *corner);
        shoot.write_mesh(&format!("other/meshes/{frame}.obj"), &mesh);
    });
    shoot.solve("own other").ok();
    let (own, other) = (
        worst(&shoot, "own", 0, &[&PLAIN[..], &["eyeBlinkLeft", "eyeLookOutLeft"]].concat()),
        worst(&shoot, "other", 0, &PLAIN),
    );
    assert!(own < 0.1 && other < 0.06, "{own} {other}");
    shoot.write("other/meshes/3.obj", "v 1 2 3");
    shoot.solve("other").fails(1, &["3.obj: it has 1 vertices", "registered = false"]);
}

#[test]
fn raw_clouds_are_followed_across_a_gap() {
    let shoot = Shoot::new();
    shoot.film("filmed", 14);
    shoot.run("points filmed -o take/clouds --quick").ok();
    std::fs::remove_file(shoot.path("take/clouds/000012.ply")).unwrap();
    shoot.write("take/take.toml", "points = 'clouds'\nfps = 30\n");
    let warnings = shoot.solve("take").ok().stderr;
    assert!(warnings.contains("frame 0 was taken to be at rest") && warnings.contains("bridged: 12."), "{warnings}");
    assert!(shoot.solve("take --json").events("take")[0]["fit_error_mm"].as_f64() > Some(0.01));
    let solved = shoot.solved("take");
    let [skin, _] = shoot.studio.errors(&solved.activations().unwrap(), &solved.poses().unwrap());
    assert!(
        skin < 0.5 && worst(&shoot, "take", 0, &["jawOpen"]) < 0.06,
        "{skin} {}",
        worst(&shoot, "take", 0, &["jawOpen"])
    );
}
