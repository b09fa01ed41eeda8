use mimetic_core::Vec3;

use crate::shoot::Shoot;

#[test]
fn each_take_gets_its_actors_and_its_days_files_and_only_what_changed_is_redone() {
    let shoot = Shoot::new();
    shoot.film("s/day1/T1", 3);
    shoot.copy("s/day1/T1/calibration.yml", "s/one.yml");
    shoot.copy("s/one.yml", "s/two.yml");
    shoot.edit("s/day1/T1/take.toml", "calibration = \"calibration.yml\"", "actor = 'anna'");
    ["s/day1/T2", "s/day2/T1"].iter().for_each(|take| shoot.copy("s/day1/T1", take));
    shoot.edit("s/day1/T2/take.toml", "'anna'", "'Ben'\nset = 'loss.rest.weight=0.1'");
    shoot.write_character("s/ben.glb", |name| (name != "mouthPucker").then(|| name.to_owned()));
    let session = "calibration = 'one.yml'\n[actors.anna]\nrig = '../rig.glb'\n[actors.ben]\nrig = 'ben.glb'\n\
        [days.day2]\ncalibration = 'two.yml'\n[days.day3]\n";
    shoot.write("s/session.toml", session);
    let solve = |flags: &str| shoot.run(&format!("solve s -o out --json{flags}")).ok();
    let redone = |flags: &str| solve(flags).takes("status changed reused_points").replace(" skipped [] false", "");

    assert!(solve("").stderr.contains("no folder is named `day3`"));
    assert_eq!(shoot.solved("day1/T2").muscle_names().len() + 1, shoot.solved("day2/T1").muscle_names().len());
    assert!(shoot.read("out/day1/T2/settings.toml") != shoot.read("out/day1/T1/settings.toml"));
    let before = shoot.snapshot("out");
    shoot.write("s/session.toml", &format!("# only a comment\n{session}"));
    assert_eq!(redone(""), "day1/T1; day1/T2; day2/T1");
    assert!(shoot.snapshot("out") == before);

    shoot.write("s/two.yml", &(shoot.read("s/two.yml") + "\n"));
    assert_eq!(redone(""), "day1/T1; day1/T2; day2/T1 solved [calibration] false");
    shoot.edit("s/day1/T2/take.toml", "0.1", "0.2");
    assert_eq!(redone(""), "day1/T1; day1/T2 solved [settings] true; day2/T1");
    shoot.copy("rig.glb", "s/ben.glb");
    shoot.ffmpeg("-y -i s/day2/T1/first.mp4 -c copy s/day1/T1/first.mp4");
    assert_eq!(redone(""), "day1/T1 solved [footage] false; day1/T2 solved [rig] false; day2/T1");
    assert_eq!(redone(" --only day2 --force"), "day2/T1 solved [] false");
    std::fs::remove_file(shoot.path("out/day2/T1/curves.csv")).unwrap();
    assert_eq!(redone(" --only */t1"), "day1/T1; day2/T1 solved [result's files] true");

    // A session that has moved is the same session.
    std::fs::rename(shoot.path("s"), shoot.path("moved")).unwrap();
    assert!(!shoot.run("solve moved -o out").ok().stdout.contains("solved"));
    shoot.run("export out/day1/T1 -o T1.csv --plate").ok();
}

#[test]
fn one_days_take_does_not_replace_anothers() {
    let shoot = Shoot::new();
    shoot.film("day1/T1", 1);
    shoot.film("day2/T1", 2);
    shoot.solve("day1").ok();
    let before = shoot.snapshot("out");
    shoot.solve("day2").fails(2, &["this is the result of", "day1/T1"]);
    shoot.solve("day1 --only T2").fails(2, &["`T2` is none of these takes"]);
    shoot.write("day1/session.toml", "calibrtion = 'a'");
    let run = shoot.solve("day1 --json").fails(2, &["session.toml:1", "did you mean `calibration`"]);
    assert_eq!(run.events("failed")[0]["status"], 2);
    assert!(shoot.snapshot("out") == before);
}

#[test]
fn a_check_finds_what_would_fail_tonight_and_writes_nothing() {
    let shoot = Shoot::new();
    shoot.film("s/good", 3);
    for take in ["s/late", "s/lost", "s/mistyped", "s/swapped"] {
        shoot.copy("s/good", take);
    }
    shoot.edit("s/late/take.toml", "neutral_frame = 0", "neutral_frame = 30");
    std::fs::remove_file(shoot.path("s/lost/second.mp4")).unwrap();
    shoot.edit("s/mistyped/take.toml", "neutral_frame", "edits = '../edits.toml'\nneutral_frame");
    shoot.write("s/edits.toml", "[[edit]]\nmuscles = 'jawOpn'\ngain = 2");
    shoot.copy("s/good/first.mp4", "s/swapped/second.mp4");
    shoot.copy("s/good/second.mp4", "s/swapped/first.mp4");
    shoot.write("s/session.toml", "rig = '../rig.glb'");
    let before = shoot.snapshot("");
    let faults = [
        "the last frame is 2",
        "second.mp4: no such file",
        "did you mean `jawOpen`",
        "swapped/take.toml: the cameras are swapped",
        "4 of 5",
    ];
    let run = shoot.run("check s -o out --json").fails(1, &faults);
    assert!(
        run.takes("status start_timecode end_timecode standing")
            .starts_with("good ok 10:00:00:00 10:00:00:02 new; late failed")
    );
    assert!(shoot.snapshot("") == before);
}

#[test]
fn another_face_is_given_no_curves() {
    let shoot = Shoot::new();
    shoot.film("s/neutral", 2);
    shoot.copy("s/neutral", "s/estimated");
    shoot.edit("s/estimated/take.toml", "neutral_frame = 0", "");
    let mut other = shoot.studio.rig.mesh.clone();
    other.vertices.iter_mut().for_each(|at| *at += Vec3::z() * 2.5 * (at.x / 14.0).cos() * (at.y / 17.0).sin());
    shoot.write_mesh("other.glb", &other);
    for command in ["check", "solve"] {
        let run = shoot.run(&format!("{command} s --rig other.glb -o out"));
        run.fails(
            1,
            &["neutral/take.toml: this is not the rig's face", "estimated/take.toml: this is not the rig's face"],
        );
    }
    assert!(!shoot.path("out/neutral").exists() && !shoot.path("out/estimated").exists());
    let run = shoot.run("solve s/neutral --rig other.glb -o out --set solver.most_misfit_mm=5").ok();
    assert!(run.stderr.contains("The curves may be wrong"));
}

#[test]
fn the_sample_session_is_read_and_shells_get_completions() {
    let shoot = Shoot::new();
    shoot.write("s/session.toml", include_str!("../../samples/session.toml"));
    shoot.write("s/day1/anna/T1/take.toml", "[[camera]]\nmedia = 'a'\n[[camera]]\nmedia = 'b'");
    shoot.run("check s").fails(2, &["rigs/anna.glb: no such file"]);
    for shell in ["zsh", "fish", "bash"] {
        shoot.write("completions", &shoot.run(&format!("completions {shell}")).ok().stdout);
        assert!(shoot.read("completions").contains("selects"));
    }
    let complete = "source completions; COMP_WORDS=(mimetic solve --hand); COMP_CWORD=2; _mimetic mimetic --hand solve; echo $COMPREPLY";
    assert_cmd::Command::new("bash").current_dir(shoot.path("")).args(["-c", complete]).assert().stdout("--handles\n");
}
