//! Videos that are given by themselves.

use crate::shoot::Shoot;

#[test]
fn each_video_is_a_take_named_after_its_stem_and_in_no_session() {
    let shoot = Shoot::new();
    shoot.film("take", 2);
    ["me.mp4", "day/you.v2.MOV", "day/Me.webm"].iter().for_each(|to| shoot.copy("take/first.mp4", to));
    shoot.write("day/session.toml", "not = 'read'");
    for out in ["out", ".", "day"] {
        let listed =
            shoot.run(&format!("farm commands me.mp4 day/you.v2.MOV --rig rig.glb --mirrored --face 2 -o {out}"));
        let commands = listed.ok().stdout.replace('\'', "");
        let endings = commands.lines().map(|line| line.split_once(" --mirrored ").unwrap().1);
        assert!(endings.eq(["--face=2 --only=me", "--face=2 --only=you.v2"]), "{commands}");
    }
    shoot.solve("me.mp4 day/Me.webm").fails(2, &["me.mp4 and day/Me.webm would both be written here", "rename one"]);
    shoot.solve("rig.glb").fails(2, &["neither a take nor a video"]);
    shoot.solve("take --mirrored").fails(2, &["for loose videos", "mirrored = true"]);
}

#[test]
fn a_result_finds_its_video_where_it_was_or_where_it_has_gone() {
    let shoot = Shoot::new();
    shoot.film("take", 2);
    shoot.solve("take").ok();
    shoot.run("review out --footage take/first.mp4").fails(1, &["its cameras are not those of the solve"]);
    shoot.copy("take/first.mp4", "me.mp4");
    shoot.edit("out/take/result.json", "/take\"", "/me.mp4\"");
    shoot.run("export out/take --session -o a.csv").ok();
    std::fs::rename(shoot.path("me.mp4"), shoot.path("take/me.mp4")).unwrap();
    std::fs::remove_file(shoot.path("take/take.toml")).unwrap();
    shoot.run("export out/take --session -o a.csv").fails(2, &["not found at me.mp4", "--footage"]);
    for place in ["take", "take/me.mp4"] {
        shoot.run(&format!("export out/take --session -o a.csv --footage {place}")).ok();
    }
}

#[test]
fn a_mirrored_camera_is_flipped_back_and_saying_so_changes_the_footage() {
    let shoot = Shoot::new();
    shoot.film("take", 6);
    shoot.ffmpeg("-i take/second.mp4 -vf hflip -crf 10 take/flipped.mp4");
    shoot.edit("take/take.toml", "second.mp4\"", "flipped.mp4\"\nmirrored = true");
    shoot.solve("take").ok();
    shoot.assert_accurate("take", 6);
    shoot.edit("take/take.toml", "mirrored = true", "");
    assert_eq!(shoot.run("check take --rig rig.glb -o out --json").takes("standing"), "take outdated");
}
