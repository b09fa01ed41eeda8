//! Takes that start mid-line, lose the face, or change under the camera.

use mimetic_core::{Image, Pose, Vec3d};

use crate::shoot::Shoot;

#[test]
fn a_take_with_no_neutral_frame_finds_its_own_zero() {
    let shoot = Shoot::new();
    shoot.film_with("take", 14, |view, frame| shoot.studio.film(view, 36 + frame));
    shoot.edit("take/take.toml", "neutral_frame = 0", "");
    shoot.solve("take").ok();
    for frame in [0, 6, 13] {
        let miss = shoot.worst_miss("take", frame, 36 + frame);
        assert!(miss < 0.15, "frame {frame}: {miss}");
    }
}

#[test]
fn another_takes_neutral_is_shared_only_while_it_matches() {
    let shoot = Shoot::new();
    shoot.film("rest", 1);
    shoot.film_with("take", 6, |view, frame| shoot.studio.film(view, 36 + frame));
    shoot.edit("take/take.toml", "neutral_frame = 0", "neutral_take = '../rest'");
    assert!(!shoot.solve("take").ok().stderr.contains("warning"));
    assert!(shoot.read("out/take/report.html").contains("neutral frame 0 of rest"));
    assert!(shoot.worst_miss("take", 2, 38) < 0.06, "{}", shoot.worst_miss("take", 2, 38));

    let made_up = shoot.studio.clone().with_complexion(2);
    shoot.film_with("rest", 1, |view, frame| made_up.film(view, frame));
    assert!(shoot.solve("take").ok().stderr.contains("rest no longer matches"));
    assert!(shoot.worst_miss("take", 2, 38) < 0.15);
}

#[test]
fn the_face_is_found_again_after_it_was_hidden_and_the_helmet_knocked() {
    let shoot = Shoot::new();
    let knock = Pose::new(Vec3d::new(14.0, -9.0, 5.0), Vec3d::new(0.02, -0.03, 0.15));
    shoot.film_with("take", 18, |view, frame| match frame {
        0..4 => shoot.studio.film(view, frame),
        4..11 => Image::from_fn(576, 720, |x, y| (60 + (x * x + y * frame + view * y * x) % 23) as u8),
        _ => shoot
            .studio
            .render(view, &shoot.studio.activations(frame), &(shoot.studio.pose(frame) * knock), frame as u64)
            .map(|grey| grey / 2),
    });
    assert!(shoot.solve("take").ok().stderr.contains("not seen, and the curves are guessed: 4..10."));
    let guessed = shoot.confidence("take", "guessed");
    assert!(
        guessed.iter().enumerate().all(|(frame, flag)| (*flag == 1.0) == (4..11).contains(&frame)),
        "{}",
        shoot.read("out/take/confidence.csv")
    );
    assert!(shoot.worst_miss("take", 13, 13) < 0.06, "{}", shoot.worst_miss("take", 13, 13));
}

#[test]
fn a_covered_mouth_is_flagged_and_spoils_nothing_else() {
    let shoot = Shoot::new();
    shoot.film_with("take", 16, |view, frame| {
        let picture = shoot.studio.film(view, frame);
        Image::from_fn(576, 720, |x, y| if (6..11).contains(&frame) && y > 420 { 150 } else { picture.at(x, y) })
    });
    assert!(shoot.solve("take").ok().stderr.contains("`lips` was mostly unseen"));
    let (lips, brows) = (shoot.confidence("take", "lips"), shoot.confidence("take", "brows"));
    assert!(lips[8] < 0.2 && lips[13] > 0.7 && brows[8] > 0.8, "{lips:?} {brows:?}");
    assert!(
        (shoot.curve("take", "frontalis_medialis_L")[8] - mimetic_sample::performance("browInnerUp", 8.0 / 30.0)).abs()
            < 0.03
    );
    assert!(shoot.worst_miss("take", 12, 12) < 0.06, "{}", shoot.worst_miss("take", 12, 12));
}

#[test]
fn a_take_with_no_face_writes_no_curves() {
    let shoot = Shoot::new();
    shoot.film_with("take", 4, |view, _| {
        Image::from_fn(576, 720, |x, y| ((x * x * 7 + (y + 30 * view).pow(2) * 3) % 97 + 60) as u8)
    });
    shoot.edit("take/take.toml", "neutral_frame = 0", "");
    shoot.solve("take").fails(1, &["no face that fits the rig was found in the take"]);
    assert!(!shoot.path("out/take").exists());
}
