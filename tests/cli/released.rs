//! The files in `tests/released`, which earlier releases wrote, must open in every build.

use std::path::Path;

use mimetic::{ErrorKind, Solved};
use mimetic_vision::calibration::Calibration;
use walkdir::WalkDir;

use crate::shoot::Shoot;

/// The newest file of each format, the key of its version, and a command that reads it.
const FORMATS: [(&str, &str, &str); 8] = [
    ("format-2/filmed/result.json", "format_version", "export format-2/filmed -o a.csv"),
    ("format-1/made.glb", "format_version", "rig inspect format-1/made.glb"),
    ("format-2/curves.json", "\"version\"", "export format-2/curves.json -o b.csv"),
    ("format-1/markers/bindings.toml", "format_version", "solve format-1/marker-take --rig rig.glb -o c"),
    (
        "format-1/prior.safetensors",
        "format_version",
        "solve format-1/marker-take --rig rig.glb -o d --set loss.prior.file=format-1/prior.safetensors",
    ),
    (
        "format-1/flesh.safetensors",
        "format_version",
        "flesh train rig.glb --from format-1/flesh.safetensors --steps 1 -o e.safetensors",
    ),
    (
        "format-2/network.safetensors",
        "format_version",
        "solve format-1/marker-take --rig rig.glb -o g --set solver.network=format-2/network.safetensors",
    ),
    ("format-1/calibration.toml", "format_version", "solve take --rig fine.glb -o f"),
];

/// With a copy of every set, and their actor's rig.
fn copied() -> Shoot {
    let (shoot, root) = (Shoot::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released"));
    for file in WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()) {
        let copy = shoot.path("").join(file.strip_prefix(&root).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).and_then(|()| std::fs::copy(&file, copy)).unwrap();
    }
    std::fs::copy(root.join("format-1/filmed/rig.glb"), shoot.path("rig.glb")).unwrap();
    shoot
}

#[test]
fn each_set_gives_the_exports_that_its_release_gave() {
    let shoot = copied();
    for line in shoot.read("exports.txt").lines() {
        let (expected, arguments) = line.split_once(": ").unwrap();
        let name = expected.rsplit('/').next().unwrap();
        shoot.run(&format!("export {arguments} --force -o {name}")).ok();
        assert_eq!(shoot.read(name), shoot.read(expected), "{line}");
    }
}

#[test]
fn an_old_result_claims_nothing_that_it_did_not_record() {
    let shoot = copied();
    for folder in ["format-1/filmed", "format-1/filmed/versions/v001", "format-1/markers", "format-2/filmed"] {
        let solved = Solved::open(shoot.path(folder)).unwrap();
        assert_eq!((solved.convergence(), solved.log().unwrap()), (None, None), "{folder}");
        assert_eq!(solved.tracked_points(solved.frames()).unwrap().len(), 4);
        assert_eq!(solved.rig().unwrap().muscles().len(), solved.muscles().len());
    }
    assert!(mimetic_store::Solved::open(&shoot.path("format-1/filmed")).unwrap().is_whole());
    let old = shoot.read("format-1/expected/earlier.csv");
    shoot.run("versions format-1/filmed --restore 1").ok();
    shoot.run("export format-1/filmed -o restored.csv").ok();
    assert_eq!(shoot.read("restored.csv"), old);

    // Every release wrote this, so it is never guessed.
    shoot.edit("format-1/markers/result.json", "\"take_frames\":4,", "");
    let error = Solved::open(shoot.path("format-1/markers")).unwrap_err();
    assert!(error.kind() == ErrorKind::Input && error.cause().contains("take_frames"), "{error}");
}

#[test]
fn an_old_calibration_places_its_cameras() {
    let (shoot, media) = (copied(), Path::new("media"));
    let file = shoot.path("format-1/calibration.toml");
    let sizes = shoot.studio.cameras.each_ref().map(|camera| (camera.size, media));
    let (found, _) = Calibration::read(&[file], None).unwrap().cameras(&sizes).unwrap();
    assert!((found[1].position() - shoot.studio.cameras[1].position()).norm() < 0.5, "{found:?}");
}

/// If a format's version is raised, the one after its newest file's is no longer refused, until a file is added.
#[test]
fn every_format_opens_and_has_a_file_of_its_present_version() {
    let shoot = copied();
    shoot.film("take", 2);
    shoot.studio.write_rig(&shoot.path("fine.glb")).unwrap();
    shoot.edit("take/take.toml", "calibration.yml", "../format-1/calibration.toml");
    for (file, key, command) in FORMATS {
        shoot.run(command).ok();
        let bytes = std::fs::read(shoot.path(file)).unwrap();
        let (mut later, start) = (bytes.clone(), bytes.windows(key.len()).position(|at| at == key.as_bytes()).unwrap());
        *later[start..].iter_mut().find(|byte| byte.is_ascii_digit()).unwrap() += 1;
        std::fs::write(shoot.path(file), later).unwrap();
        let run = shoot.run(command);
        let is_refused = run.status != 0 && (run.stdout + &run.stderr).contains("upgrade Mimetic");
        assert!(is_refused, "{file} is not of its format's newest version: see tests/released/README.md");
        std::fs::write(shoot.path(file), bytes).unwrap();
    }
}
