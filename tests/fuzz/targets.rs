//! Each kind of file that Mimetic parses: a valid sample, and what reads it.

use std::path::Path;
use std::process::ExitCode;

use mimetic_core::{Clock, FileSpace, MorphMesh, Result, Shape, Vec3};
use mimetic_formats::landmarks::{self, Sightings};
use mimetic_formats::markers::Markers;
use mimetic_formats::{edl, gltf, head_motion, ply, recording, trc};
use mimetic_sample::{Mount, Studio};
use mimetic_shoot::MeshFile;
use mimetic_vision::calibration::{self, Calibration};

type Read = fn(&Path) -> Result<()>;

enum Reader {
    Function(Read),
    /// The arguments of a command, split at spaces.
    Command(&'static str),
}

pub struct Target {
    pub file: &'static str,
    /// A slow reader gets so many times fewer rounds.
    pub cost: u64,
    reader: Reader,
}

impl Target {
    /// Says whether the file was accepted.
    pub fn read(&self) -> bool {
        match self.reader {
            Reader::Function(read) => read(Path::new(self.file)).inspect_err(|error| eprintln!("{error}")).is_ok(),
            Reader::Command(arguments) => {
                let is_done = run(arguments);
                // So that no round finds its work done.
                let _ = std::fs::remove_dir_all("made");
                ["new/session.toml", "new/day1/T1/take.toml"].iter().for_each(|file| drop(std::fs::remove_file(file)));
                is_done
            }
        }
    }
}

fn run(arguments: &str) -> bool {
    mimetic::run(&mimetic::Registry::built_in(), format!("mimetic {arguments}").split(' ')) == ExitCode::SUCCESS
}

pub fn targets() -> Vec<Target> {
    let functions: [(&str, u64, Read); 15] = [
        ("markers.c3d markers.trc spaced.trc wide.csv long.csv bodies.csv", 1, |file| Markers::read(file).map(drop)),
        ("text.ply binary.ply mesh.obj", 1, |file| MeshFile::single(file, Some(1.0)).map(drop)),
        ("cut.edl", 1, |file| edl::read(file).map(drop)),
        ("own.csv live_link.csv open_face.csv", 1, |file| recording::read(file, None).map(drop)),
        ("head.csv jointed.gltf", 1, |file| head_motion::read(file, None, FileSpace::default()).map(drop)),
        ("on_mesh.txt", 1, |file| landmarks::read_on_mesh(file, 3).map(drop)),
        ("sightings.csv", 1, |file| Sightings::read(file).map(drop)),
        ("opencv.yml opencv.xml camchain.yaml cameras.toml camera_array.toml", 1, |file| {
            Calibration::read(&[file.to_owned()], None).map(drop)
        }),
        ("colmap/cameras.txt colmap/images.txt", 1, |_| Calibration::read(&["colmap".into()], None).map(drop)),
        ("prior.safetensors", 2, |file| mimetic_learn::Prior::read(file).map(drop)),
        ("network.safetensors", 2, |file| mimetic_solve::network::MuscleNetwork::read(file).map(drop)),
        ("flesh.safetensors", 2, |file| mimetic_flesh::Model::read(file).map(drop)),
        ("actor.rig.toml", 1, |file| mimetic_rig::Declared::read(file).map(drop)),
        ("filmed/first.mp4", 100, |file| mimetic_media::Clip::open(file).map(drop)),
        ("out/marked/result.json", 2, |_| mimetic_store::Solved::open(Path::new("out/marked"))?.poses().map(drop)),
    ];
    let commands = [
        ("small.glb", 10, "rig inspect small.glb"),
        ("small.fbx", 10, "rig inspect small.fbx"),
        ("jointed.gltf", 10, "export own.csv --character jointed.gltf -o made/a.glb"),
        ("atlas.toml", 10, "rig inspect small.glb --atlas atlas.toml"),
        ("own.csv", 10, "export own.csv --fps 24 -o made/a.fbx"),
        ("live_link.csv", 10, "export live_link.csv --names arkit -o made/a.csv"),
        ("curves.json", 10, "export curves.json -o made/a.usda"),
        ("curves.fbx", 10, "export curves.fbx -o made/a.anim"),
        ("map.toml", 20, "export live_link.csv --map map.toml -o made/a.json"),
        ("edits.toml", 20, "export live_link.csv --edits edits.toml -o made/a.json"),
        ("poses.toml", 20, "pose list poses.toml"),
        ("cut.edl", 20, "export out/marked --selects cut.edl -o made/{shot}.csv"),
        ("selects.csv", 20, "export out/marked --selects selects.csv -o made/{shot}.csv"),
        ("out/marked/result.json out/marked/curves.csv out/marked/head.csv", 40, "export out/marked -o made/a.glb"),
        ("out/marked/result.json out/marked/points.bin", 40, "export out/marked -o made/a.trc"),
        ("new/log.csv", 10, "init new"),
        ("filmed/take.toml", 40, "farm commands filmed --rig rig.glb -o made"),
        ("shoot/session.toml", 40, "farm commands shoot -o made"),
        ("config.toml", 40, "farm commands marked --rig rig.glb --config config.toml -o made"),
        ("marked/take.toml marked/bindings.toml marked/face.trc", 200, "solve marked --rig rig.glb -o made"),
    ];
    let functions = functions.into_iter().flat_map(|(files, cost, read)| {
        files.split(' ').map(move |file| Target { file, cost, reader: Reader::Function(read) })
    });
    let commands = commands.into_iter().flat_map(|(files, cost, arguments)| {
        files.split(' ').map(move |file| Target { file, cost, reader: Reader::Command(arguments) })
    });
    functions.chain(commands).collect()
}

fn c3d() -> Vec<u8> {
    let record = |group: i8, name: &str, body: &[u8]| {
        [&[name.len() as u8, group as u8], name.as_bytes(), &[body.len() as u8 + 3, 0], body, &[0]].concat()
    };
    let header =
        [&[2, 0x50, 2, 0, 0, 0, 1, 0, 3, 0, 0, 0][..], &(-1f32).to_le_bytes(), &[3, 0, 0, 0], &60f32.to_le_bytes()];
    let parameters = [
        vec![1, 0x50, 1, 84],
        record(-1, "POINT", &[]),
        record(1, "LABELS", b"\xff\x02\x04\x02ChinLip "),
        record(1, "UNITS", b"\xff\x01\x02mm"),
        record(1, "FRAMES", &[2, 0, 3, 0]),
    ];
    let points = (1..=24u8).flat_map(|value| f32::from(value).to_le_bytes()).collect();
    let block = |bytes: Vec<u8>| bytes.into_iter().chain(std::iter::repeat(0)).take(512);
    [header.concat(), parameters.concat(), points].into_iter().flat_map(block).collect()
}

/// Markers on every so many of the face's vertices.
fn marked(studio: &Studio, clock: Clock) -> Vec<u8> {
    let vertices = &studio.rig.mesh.vertices;
    let front = || (0..vertices.len()).filter(|&at| vertices[at].z > 40.0 && vertices[at].y.abs() < 70.0);
    let chosen: Vec<usize> = front().step_by(front().count() / 24).collect();
    let (names, mut bytes) = (Vec::from_iter((0..chosen.len()).map(|at| format!("m{at}"))), Vec::new());
    let frame = |frame: usize| {
        let posed = studio.rig.posed(&studio.activations(3 * frame));
        Ok(chosen.iter().map(|&at| Some(posed[at])).collect())
    };
    trc::write(&mut bytes, "take", clock, &names, (0..6).map(frame)).unwrap();
    bytes
}

/// Those in `samples/` here and at the root, and others that Mimetic writes.
pub fn write_samples(folder: &Path) {
    let (root, studio) = (Path::new(env!("CARGO_MANIFEST_DIR")), Studio::new(Mount::default()));
    let write = |file: &str, bytes: &[u8]| {
        std::fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        std::fs::write(folder.join(file), bytes).unwrap();
    };
    let read = |file: &Path| std::fs::read(file).unwrap();
    let texts = String::from_utf8(read(&root.join("tests/fuzz/samples.txt"))).unwrap();
    for (file, text) in texts.split("==== ").filter_map(|part| part.split_once('\n')) {
        write(file, text.as_bytes());
    }
    for file in ["actor.rig.toml", "atlas.toml", "map.toml", "edits.toml", "poses.toml"] {
        write(file, &read(&root.join("samples").join(file)));
    }
    write("opencv.yml", &read(&root.join("samples/calibration.yml")));
    write("cameras.toml", calibration::to_toml(&studio.cameras, &["top", "bottom"].map(str::to_owned), "").as_bytes());
    write("markers.c3d", &c3d());
    write("marked/face.trc", &marked(&studio, studio.clock));
    let mut cloud = Vec::new();
    ply::write(&mut cloud, ["x", "y", "z"], &[[1.0, 2.0, 3.0], [40.0, 5.0, 6.0], [7.0, 80.0, 9.0]]).unwrap();
    write("binary.ply", &cloud);
    let shape =
        |(name, vertex): (&str, u32)| Shape { name: name.to_owned(), offsets: vec![(vertex, Vec3::repeat(5.0))] };
    let small = MorphMesh {
        vertices: [[-70.0, -90.0, 0.0], [70.0, -90.0, 9.0], [70.0, 90.0, 0.0], [-70.0, 90.0, 9.0]]
            .map(Vec3::from)
            .into(),
        triangles: vec![[0, 1, 2], [0, 2, 3]],
        shapes: [("jawOpen", 0), ("jawOpen_50", 0), ("eyeBlinkLeft", 2), ("jawOpen_eyeBlinkLeft", 1)].map(shape).into(),
    };
    write("small.glb", &gltf::to_glb(&small).unwrap());
    studio.write_rig(&folder.join("rig.glb")).unwrap();
    let mut jaw = studio.rig.mesh.clone();
    jaw.shapes.retain(|shape| shape.name == "jawOpen");
    write("jaw.glb", &gltf::to_glb(&jaw).unwrap());
    studio.write_take(&folder.join("filmed"), 2, |view, frame| studio.film(view, frame)).unwrap();
    write("filmed/take.toml", &read(&root.join("samples/take.toml")));
    ["filmed/top.mp4", "filmed/bottom.mp4"].iter().for_each(|file| write(file, b""));
    let rows: String = (0..200).map(|frame| format!("{frame},0.{frame},0.{},0.{}\n", 200 - frame, frame % 7)).collect();
    write("rom.csv", format!("frame,jawOpen,eyeBlinkLeft,jawLeft\n{rows}").as_bytes());
    for arguments in [
        "solve marked --rig rig.glb -o out",
        "export own.csv -o curves.json",
        "export own.csv -o curves.fbx",
        "export own.csv --character small.glb -o small.fbx",
        "export out/marked --names arkit -o live_link.csv",
        "prior train rom.csv --rig rig.glb -o prior.safetensors",
        "network train --rig jaw.glb -o network.safetensors",
        "flesh train rig.glb --steps 1 -o flesh.safetensors",
    ] {
        assert_cmd::cargo::cargo_bin_cmd!("mimetic").current_dir(folder).args(arguments.split(' ')).assert().success();
    }
}
