//! Takes that the landmark network guides: a rendered person with a free head, before fixed cameras.

use std::sync::LazyLock;

use mimetic_authoring::Output;
use mimetic_core::{Image, Pose, Vec3d};
use mimetic_sample::{Person, Room};
use mimetic_shoot::{built_in_head, load_atlas};

use crate::shoot::{Run, Shoot};

const FRAMES: usize = 45;
const SMILE: &str = "zygomaticus_major_L";

fn room(person: usize, bearings: &[f64]) -> Room {
    static PEOPLE: LazyLock<[Person; 2]> = LazyLock::new(|| {
        let atlas = load_atlas(None).unwrap();
        let stock = built_in_head(&atlas).unwrap();
        [5, 8].map(|seed| Person::new(&stock, &atlas, seed).unwrap())
    });
    Room::new(PEOPLE[person].clone(), bearings)
}

fn write_rig(shoot: &Shoot, file: &str, Room { person, .. }: &Room) {
    let output = Output { path: &shoot.path(file), gate: &Default::default() };
    output.write_rig(&person.rig, &load_atlas(None).unwrap(), &person.scene, None).unwrap();
}

fn error(shoot: &Shoot, take: &str, room: &Room) -> f64 {
    let solved = shoot.solved(take);
    room.error(&solved.muscle_names(), &solved.activations().unwrap())
}

fn worst(found: &[f64], wanted: impl Fn(usize) -> f64) -> f64 {
    found.iter().enumerate().map(|(frame, found)| (found - wanted(frame)).abs()).fold(0.0, f64::max)
}

/// How far the exported landmarks are from the person's own, in pixels: the mean over the nose, eyes and mouth.
fn track_error(shoot: &Shoot, file: &str, room: &Room, view: usize, shown: impl Fn([f64; 2]) -> [f64; 2]) -> f64 {
    let (rig, mut misses) = (&room.person.rig, Vec::new());
    for landmark in 27..68 {
        let [xs, ys] = ["x", "y"].map(|axis| shoot.column(file, &format!("{axis}_{landmark}")));
        for frame in (0..xs.len()).step_by(7) {
            let point: Vec3d = rig.posed(&room.activations(frame))[rig.reading.landmarks[landmark] as usize].cast();
            let [x, y] = shown(room.cameras[view].project(&room.pose(frame).transform_point(&point.into()).coords));
            misses.push((xs[frame] - x).hypot(ys[frame] - y));
        }
    }
    misses.iter().sum::<f64>() / misses.len() as f64
}

#[test]
fn a_video_needs_no_rig_and_its_head_is_solved_apart_from_its_expression() {
    let (shoot, room) = (Shoot::new(), room(0, &[0.0]));
    room.write_video(&shoot.path("me.mp4"), FRAMES, |frame| room.film(0, frame)).unwrap();
    let run = shoot.run("solve me.mp4 -o out --json").ok();
    assert_eq!(run.takes("verdict warnings"), "me good []");
    assert!(run.events("rig")[0]["rig"].as_str().unwrap().ends_with("me.rig.glb"));
    assert!(error(&shoot, "me", &room) < 0.25, "{}", error(&shoot, "me", &room));
    // The head has turned by 15 degrees before the smile begins.
    let smile = shoot.curve("me", SMILE);
    assert!(worst(&[&smile[..3], &smile[20..23]].concat(), |_| 0.0) < 0.1 && smile[36] > 0.6, "{smile:?}");
    // Between those the jaw opens, which a rig from so short a clip takes partly for a smile. docs/figures.md has that.
    assert!(worst(&smile[..21], |_| 0.0) < 0.25, "{smile:?}");
    // At its widest it shows the molars, which must not pass for shut teeth behind lowered lips.
    let (jaw, lip) = (shoot.curve("me", "mandible_depression"), shoot.curve("me", "depressor_labii_inferioris_L"));
    assert!(jaw[5..13].is_sorted() && worst(&lip[..21], |_| 0.0) < 0.4, "{jaw:?} {lip:?}");

    shoot.run("export out/me --names arkit -o live.csv").ok();
    let yaw = shoot.column("live.csv", "HeadYaw");
    assert_eq!(yaw.len(), FRAMES);
    // Live Link counts a turn to the right. One camera guesses the face's depth, and with it the size of a turn.
    assert!(worst(&yaw, |frame| yaw[0] - room.turn(frame).y) < 0.09, "{yaw:?}");
    for gaze in ["LeftEyeYaw", "RightEyeYaw"].map(|eye| shoot.column("live.csv", eye)) {
        assert!(worst(&gaze[..21], |_| 0.0) < 0.15 && gaze[40] - gaze[20] < -0.27, "{gaze:?}");
    }
    shoot.run("export out/me --tracks -o tracks.csv").ok();
    assert!(track_error(&shoot, "tracks.csv", &room, 0, |pixel| pixel) < 4.0);

    assert_eq!(shoot.run("solve me.mp4 -o out --json").ok().takes("status"), "me skipped");
    shoot.run("solve me.mp4 --rig out/me.rig.glb -o again").ok();
    assert_eq!(shoot.read("again/me/curves.csv"), shoot.read("out/me/curves.csv"));

    shoot.ffmpeg("-i me.mp4 -vf hflip -crf 12 selfie.mp4");
    shoot.run("solve selfie.mp4 --mirrored --rig out/me.rig.glb -o out").ok();
    assert!(worst(&shoot.curve("selfie", SMILE), |frame| smile[frame]) < 0.1);
    shoot.run("export out/selfie --tracks -o selfie.csv").ok();
    assert!(track_error(&shoot, "selfie.csv", &room, 0, |[x, y]| [511.0 - x, y]) < 4.0);
}

#[test]
fn frames_with_no_face_are_bridged_and_a_bystander_is_passed_over() {
    let (shoot, [own, other]) = (Shoot::new(), [0, 1].map(|person| room(person, &[0.0])));
    let bystander = other.film(0, 12);
    let picture = |frame: usize| {
        let actor = own.film(0, frame);
        Image::from_fn(768, 640, |x, y| match x.checked_sub(512) {
            Some(x) => bystander.nearest(2.0 * x as f32, 2.0 * y as f32 - 300.0).unwrap_or([90; 3]),
            None if frame < 2 || (30..34).contains(&frame) => [90; 3],
            None => actor.at(x, y),
        })
    };
    own.write_video(&shoot.path("two.mp4"), 40, picture).unwrap();
    write_rig(&shoot, "own.glb", &own);
    let warnings = shoot.run("solve two.mp4 --rig own.glb -o out").ok().stderr;
    assert!(warnings.contains("The face was not seen, and the curves are guessed: 0..1, 30..33."), "{warnings}");
    let smile = shoot.curve("two", SMILE);
    assert!(smile[34] > 0.7 && smile[32] > 0.4, "{smile:?}");

    shoot.ffmpeg("-f lavfi -i color=gray:320x240:d=0.2 wall.mp4");
    shoot.run("solve wall.mp4 -o out").fails(1, &["wall.mp4", "no face"]);
}

#[test]
fn three_cameras_outvote_one_that_is_late_and_name_a_wrong_rig_or_calibration() {
    let (shoot, stranger, room) = (Shoot::new(), room(1, &[0.0]), room(0, &[0.0, 22.0, -22.0]));
    write_rig(&shoot, "rig.glb", &room);
    room.write_take(&shoot.path("take"), 24, |view, frame| room.film(view, frame)).unwrap();
    assert_eq!(shoot.solve("take --json").ok().takes("verdict warnings"), "take good []");
    assert!(error(&shoot, "take", &room) < 0.06, "{}", error(&shoot, "take", &room));
    assert_eq!(shoot.confidence("take", "cameras"), [3.0; 24]);
    shoot.run("export out/take --tracks --camera cam3 -o tracks.csv").ok();
    assert!(track_error(&shoot, "tracks.csv", &room, 2, |pixel| pixel) < 1.0);
    shoot.run("export out/take --tracks --camera cam4 -o tracks.csv").fails(1, &["cam4"]);

    shoot.copy("take", "late");
    room.write_video(&shoot.path("late/cam3.mp4"), 24, |frame| room.film(2, frame.saturating_sub(2))).unwrap();
    shoot.solve("late").ok();
    assert!(error(&shoot, "late", &room) < 0.08, "{}", error(&shoot, "late", &room));

    write_rig(&shoot, "stranger.glb", &stranger);
    shoot.run("solve take --rig stranger.glb -o wrong").fails(1, &["not the rig's face"]);
    shoot.copy("take/cam2.mp4", "late/cam3.mp4");
    shoot.copy("take/cam3.mp4", "late/cam2.mp4");
    shoot.run("solve late -o wrong").fails(1, &["the cameras are swapped", "`cam2` and `cam3`"]);
}

#[test]
fn a_turned_camera_is_named_and_a_rig_from_one_camera_is_not_refused() {
    let (shoot, mut room) = (Shoot::new(), room(0, &[0.0, 20.0]));
    let filmed = room.clone();
    room.write_take(&shoot.path("take"), 2, |view, frame| filmed.film(view, frame)).unwrap();
    shoot.run("rig fit take -o made.glb").ok();
    shoot.run("rig fit take/cam1.mp4 -o guessed.glb").ok();
    let said = shoot.run("solve take --rig guessed.glb -o out").ok().stderr;
    assert!(said.contains("made from one camera") && !said.contains("may be wrong"), "{said}");

    let mut solve_turned = |degrees: f64| {
        room.cameras[1].pose = Pose::rotation(Vec3d::y() * degrees.to_radians()) * filmed.cameras[1].pose;
        room.write_take(&shoot.path("take"), 2, |view, frame| filmed.film(view, frame)).unwrap();
        shoot.run("solve take --rig made.glb -o out")
    };
    assert!(solve_turned(0.7).ok().stderr.contains("as if it was bumped"));
    solve_turned(3.0).fails(1, &["calibration.toml"]);
}

#[test]
fn the_takes_of_one_actor_share_one_rig_and_one_zero() {
    let (shoot, room) = (Shoot::new(), room(0, &[0.0, 20.0]));
    room.write_take(&shoot.path("shoot/rest"), 2, |view, frame| room.film(view, frame)).unwrap();
    room.write_take(&shoot.path("shoot/smile"), 3, |view, frame| room.film(view, 38 + frame)).unwrap();
    shoot.edit("shoot/smile/take.toml", "neutral_frame = 0", "");
    assert_eq!(shoot.run("solve shoot -o out --json").ok().events("rig").len(), 1);
    assert!(shoot.path("out/shoot.rig.glb").exists());
    let [rest, smile] = ["rest", "smile"].map(|take| shoot.curve(take, SMILE));
    assert!(worst(&rest, |_| 0.0) < 0.05 && worst(&smile, |_| 0.9) < 0.25, "{rest:?} {smile:?}");
}

#[test]
fn with_no_models_a_rigged_pair_still_solves_and_anything_else_names_the_command() {
    let (shoot, room) = (Shoot::new(), room(0, &[0.0, 14.0]));
    write_rig(&shoot, "rig.glb", &room);
    room.write_take(&shoot.path("take"), 3, |view, frame| room.film(view, frame)).unwrap();
    let offline = |arguments: &str| {
        let mut command = shoot.command(arguments);
        Run::of(command.env("MIMETIC_MODELS", "none").env("PIP_NO_INDEX", "1").env("PIP_CONFIG_FILE", "/dev/null"))
    };
    offline("solve take --rig rig.glb -o out").ok();
    assert!(shoot.read("out/take/result.json").contains("tracked by patches alone"));
    offline("solve take -o bare").fails(1, &["mimetic models install"]);
    offline("solve take/cam1.mp4 --rig rig.glb -o out").fails(1, &["mimetic models install"]);
}
