//! No command loses a file.

use std::collections::BTreeSet;
use std::process::Command;

use crate::shoot::Shoot;

/// It has every word by which Mimetic's own files could be told.
const THEIRS: &str = "# mimetic calibrate Mimetic \"start_timecode\" <meta name=\"generator\" content=\"Mimetic\">";

/// Each command that writes where it is told, with its arguments and all its outputs.
const WRITERS: [(&str, &str, &str); 26] = [
    ("calibrate", "T/first.mp4 --board chessboard:9x6:25mm -o o/c.toml", "c.toml c.png"),
    ("demo", "-o o", "capture/actor.glb capture/demo/first.mp4 capture/video.mp4 solved/character.glb"),
    (
        "export",
        "out/T -o o --format csv,fbx,glb,json,anim,usda",
        "T.csv T.csv.origin.toml T.fbx T.glb T.json T.anim T.usda",
    ),
    (
        "export",
        "out -o o --format pc2,trc --plate --sound",
        "T.pc2 T.pc2.origin.toml T.trc T.trc.origin.toml T.mov T.wav",
    ),
    ("export", "out/T --tracks -o o/t.csv", "t.csv"),
    ("flesh check", "flesh.safetensors rig.glb --picture o/p.png", "p.png"),
    ("flesh train", "rig.glb -o o/f.safetensors", "f.safetensors"),
    ("network train", "--rig rig.glb -o o/n.safetensors", "n.safetensors"),
    ("points", "T -o o", "000000.ply 000002.ply"),
    ("review", "out/T -o o/r.mp4", "r.mp4"),
    ("prior train", "out/T --rig rig.glb -o o/p.safetensors", "p.safetensors"),
    ("retarget learn", "--rig rig.glb --character rig.glb --picture o/p.png -o o/m.toml", "m.toml p.png"),
    ("retarget match", "--rig rig.glb --character rig.glb -o o/m.toml", "m.toml"),
    ("rig align", "rig.glb --to rig.glb -o o/a.obj", "a.obj"),
    ("rig build", "rig.glb -o o/r.glb", "r.glb"),
    ("rig compress", "rig.glb --basis o/b.glb -o o/r.glb", "r.glb b.glb b.weights.csv"),
    ("rig fit", "T -o o/r.glb", "r.glb"),
    ("rig fit", "T --generic rig.glb --identities rig.glb -o o/r.glb", "r.glb"),
    ("rig identities learn", "rig.glb rig.glb rig.glb -o o/i.glb", "i.glb"),
    ("rig identities sample", "modes.glb --count 2 -o o", "face000.obj face001.obj"),
    ("rig inspect", "rig.glb --muscles o/m.png --sheet o/s.png --starter o/r.toml", "m.png s.png r.toml"),
    ("rig landmarks", "rig.glb -o o/l.txt --picture o/p.png --muscles o/m.png", "l.txt p.png m.png"),
    ("rig refine", "out --rig rig.glb -o o/r.glb", "r.glb"),
    ("rig segment", "rig.glb --picture o/p.png", "p.png"),
    ("rig transfer", "rig.glb --to rig.glb -o o/r.glb", "r.glb"),
    ("solve", "T --rig rig.glb -o o", "T/curves.csv T/review.mp4 T/report.html"),
];

/// These write nothing, or only Mimetic's own files. `init` makes no file that is there, and edits session.toml.
/// `pose` and `view` add to TOML files too, as their own tests show.
const OTHERS: [&str; 19] = [
    "check",
    "compare",
    "completions",
    "farm cancel",
    "farm commands",
    "farm status",
    "farm submit",
    "init",
    "live",
    "lock",
    "losses",
    "models install",
    "pose add",
    "pose list",
    "pose remove",
    "preset",
    "unlock",
    "versions",
    "view",
];

/// As the help lists them.
fn commands_below(shoot: &Shoot, command: &str) -> Vec<String> {
    let help = shoot.run(format!("{command} -h").trim()).ok().stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name));
    let below: Vec<String> = names.flat_map(|name| commands_below(shoot, format!("{command} {name}").trim())).collect();
    if below.is_empty() { vec![command.to_owned()] } else { below }
}

fn solved() -> Shoot {
    let shoot = Shoot::new();
    shoot.film("T", 3);
    shoot.solve("T").ok();
    shoot
}

#[test]
fn every_command_stops_before_any_write_if_one_output_is_a_users_file() {
    let shoot = solved();
    let known: BTreeSet<String> = WRITERS.iter().map(|writer| writer.0).chain(OTHERS).map(str::to_owned).collect();
    assert_eq!(BTreeSet::from_iter(commands_below(&shoot, "")), known);
    shoot.write_character("modes.glb", |name| (name == "jawOpen").then(|| "mode".to_owned()));
    for (command, arguments, outputs) in WRITERS {
        for output in outputs.split(' ').map(|output| format!("o/{output}")) {
            shoot.write(&output, THEIRS);
            let before = shoot.snapshot("o");
            let run = shoot.run(&format!("{command} {arguments}"));
            assert!(run.status > 0 && run.stderr.contains(&format!("{output}: this ")), "{command}: {}", run.stderr);
            assert!(shoot.snapshot("o") == before, "{command} wrote beside {output}");
            std::fs::remove_dir_all(shoot.path("o")).unwrap();
        }
    }
    shoot.write("o/index.html", THEIRS);
    assert!(shoot.run("solve T --rig rig.glb -o o").ok().stderr.contains("index.html: this exists"));
    shoot.run("review o").ok();
    assert_eq!(shoot.read("o/index.html"), THEIRS);
}

#[test]
fn an_earlier_output_is_replaced_until_someone_changes_it() {
    let shoot = solved();
    for (arguments, output) in [
        ("export out/T -o a.csv", "a.csv"),
        ("export out/T -o a.csv", "a.csv.origin.toml"),
        ("retarget match --rig rig.glb --character rig.glb -o m.toml", "m.toml"),
        ("rig landmarks rig.glb -o l.txt", "l.txt"),
    ] {
        shoot.run(arguments).ok();
        shoot.run(arguments).ok();
        let written = shoot.read(output);
        shoot.write(output, &format!("{written}\n"));
        shoot.run(arguments).fails(2, &[output, "has been changed", "--force"]);
        shoot.run(&format!("{arguments} --force")).ok();
        assert_eq!(shoot.read(output), written);
    }
}

#[test]
fn no_force_replaces_an_input_or_a_results_file() {
    let shoot = solved();
    shoot.run("export out/T -o raw.trc --space capture").ok();
    shoot.run("export out/T -o a.csv").ok();
    shoot.run("rig landmarks rig.glb -o l.txt").ok();
    shoot.write("M/take.toml", "points = '../raw.trc'");
    shoot.solve("M").ok();
    shoot.write("rig.rig.toml", "");
    shoot.copy("raw.trc", "moved/raw.trc");
    let before = shoot.snapshot("");
    for arguments in [
        "export out/M -o raw.trc",
        "export out/M -o moved/raw.trc",
        "export out/M -o rig.glb",
        "export out/T -o T/../rig.glb",
        "export a.csv -o a.csv",
        "export out/T -o out/M/markers.csv",
        "export out/T -o out/T/head.csv",
        "rig landmarks rig.glb --landmarks l.txt -o l.txt",
        "rig landmarks rig.glb -o out/T/locked.txt",
        "rig fit T -o out/T/rig.glb",
        "review out/T -o T/first.mp4",
        "rig compress rig.glb -o rig.glb",
        "prior train a.csv --rig rig.glb -o a.csv",
        "prior train out/T --rig rig.glb -o T/first.mp4",
        "flesh train rig.glb -o rig.glb",
        "retarget match --rig rig.glb --character rig.glb -o rig.rig.toml",
    ] {
        let arguments = format!("{arguments} --force");
        let run = shoot.run(&arguments).fails(2, &["write to another name"]);
        assert!(!run.stderr.contains("--force") && shoot.snapshot("") == before, "{arguments}");
    }
}

#[test]
fn a_results_files_reach_no_kept_version_and_are_no_input_to_their_own_solve() {
    let shoot = solved();
    shoot.solve("T --config out/T/settings.toml --force").fails(1, &["would rewrite its own input"]);
    shoot.solve("T --set loss.sparsity.weight=0.05").ok();
    shoot.run("versions out/T --restore v1").ok();
    let kept = shoot.snapshot("out/T/versions");
    ["settings.toml", "rig.glb", "locked.txt"].iter().for_each(|name| shoot.write(&format!("out/T/{name}"), "mine"));
    shoot.run("versions out/T --restore v1").ok();
    assert!(shoot.snapshot("out/T/versions") == kept && shoot.read("out/T/locked.txt") == "mine");
}

#[test]
fn a_failed_write_to_standard_output_is_a_failure() {
    for arguments in [&["losses"][..], &["completions", "bash"], &["--help"]] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let run = Command::new(env!("CARGO_BIN_EXE_mimetic")).args(arguments).stdout(full).output().unwrap();
        assert_eq!(run.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&run.stderr).contains("standard output: cannot be written"));
    }
}
