//! A scratch folder with a rig, in which tests film takes and run `mimetic`.

use std::path::PathBuf;

use assert_cmd::Command;
use mimetic_core::{Image, MorphMesh, Vec3};
use mimetic_sample::{Mount, Studio};
use mimetic_store::Solved;
use serde_json::Value;

pub struct Shoot {
    pub studio: Studio,
    folder: tempfile::TempDir,
    /// Of fitted characters.
    pub cache: tempfile::TempDir,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The lines of `--json` that are of this kind. Every line must be JSON.
    pub fn events(&self, kind: &str) -> Vec<Value> {
        let events = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        events.filter(|event| event["event"] == kind).collect()
    }

    /// Each take's name and these fields, in order of name.
    pub fn takes(&self, fields: &str) -> String {
        let line = |event: &Value| {
            ["take"]
                .into_iter()
                .chain(fields.split(' '))
                .map(|key| event[key].to_string())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let mut lines: Vec<String> = self.events("take").iter().map(line).collect();
        lines.sort();
        lines.join("; ").replace('"', "")
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, mentions: &[&str]) -> Self {
        assert_eq!(self.status, status, "{}", self.stderr);
        for text in mentions {
            assert!(self.stderr.contains(text), "no `{text}` in: {}", self.stderr);
        }
        self
    }
}

impl Shoot {
    pub fn new() -> Self {
        Self::mounted(Mount::default())
    }

    pub fn mounted(mount: Mount) -> Self {
        let [folder, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let shoot = Self { studio: Studio::new(mount), folder, cache };
        shoot.studio.write_rig(&shoot.path("rig.glb")).unwrap();
        shoot
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from));
        self.write(name, &self.read(name).replace(from, to));
    }

    pub fn film(&self, take: &str, frames: usize) {
        self.film_with(take, frames, |view, frame| self.studio.film(view, frame));
    }

    pub fn film_with(&self, take: &str, frames: usize, picture: impl Fn(usize, usize) -> Image<u8> + Sync) {
        self.studio.write_take(&self.path(take), frames, picture).unwrap();
    }

    pub fn set_clock(&mut self, rate: &str, start: &str) {
        self.studio.clock = mimetic_core::Clock::new(rate.parse().unwrap(), start.parse().unwrap());
    }

    pub fn copy(&self, from: &str, to: &str) {
        std::fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        Command::new("cp").current_dir(self.folder.path()).args(["-a", from, to]).assert().success();
    }

    /// What ffmpeg decodes, with these arguments, from a file.
    pub fn decode(&self, file: &str, arguments: &str) -> Vec<u8> {
        self.ffmpeg(&format!("-y -i {file} {arguments} decoded.raw"));
        std::fs::read(self.path("decoded.raw")).unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("mimetic");
        command.current_dir(self.folder.path()).env("MIMETIC_CACHE", self.cache.path()).args(arguments.split(' '));
        command
    }

    /// `arguments` are split at spaces.
    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn solve(&self, arguments: &str) -> Run {
        self.run(&format!("solve {arguments} --rig rig.glb -o out"))
    }

    pub fn ffmpeg(&self, arguments: &str) {
        Command::new("ffmpeg")
            .current_dir(self.folder.path())
            .args(["-v", "error"])
            .args(arguments.split(' '))
            .assert()
            .success();
    }

    pub fn mesh(&self, file: &str) -> MorphMesh {
        mimetic_shoot::MeshFile::single(&self.path(file), None).unwrap().scene.mesh
    }

    /// As .glb or .obj.
    pub fn write_mesh(&self, file: &str, mesh: &MorphMesh) {
        mimetic_authoring::write_neutral(&self.path(file), mesh).unwrap();
    }

    /// The demo's head with no shapes, and each vertex put elsewhere.
    pub fn reshaped(&self, place: impl Fn(Vec3) -> Vec3) -> MorphMesh {
        MorphMesh {
            vertices: self.studio.rig.mesh.vertices.iter().copied().map(place).collect(),
            ..self.studio.neutral()
        }
    }

    /// Each frame of a point cache of the demo's head.
    pub fn cache(&self, file: &str) -> Vec<Vec<Vec3>> {
        let (bytes, vertices) = (std::fs::read(self.path(file)).unwrap(), self.studio.rig.mesh.vertices.len());
        let words = bytes.as_chunks::<4>().0;
        let [version, count, frames] = [3, 4, 7].map(|word| u32::from_le_bytes(words[word]) as usize);
        assert_eq!((&bytes[..12], version, count), (&b"POINTCACHE2\0"[..], 1, vertices));
        assert_eq!(words.len(), 8 + 3 * vertices * frames);
        let points = words[8..].as_chunks::<3>().0.chunks(vertices);
        points.map(|frame| frame.iter().map(|xyz| xyz.map(f32::from_le_bytes).into()).collect()).collect()
    }

    pub fn solved(&self, take: &str) -> Solved {
        Solved::open(&self.path("out").join(take)).unwrap()
    }

    /// One muscle's curve.
    pub fn curve(&self, take: &str, muscle: &str) -> Vec<f64> {
        let solved = self.solved(take);
        let column = solved.muscle_names().iter().position(|name| *name == muscle).unwrap();
        solved.activations().unwrap().iter().map(|row| row[column]).collect()
    }

    /// A column of any table.
    #[track_caller]
    pub fn column(&self, file: &str, name: &str) -> Vec<f64> {
        let table = mimetic_formats::table::Table::read(&self.path(file), &[]).unwrap();
        (0..table.row_count()).map(|row| table.number(row, table.column(name).unwrap()).unwrap()).collect()
    }

    /// The demo's rig, with only the shapes that `rename` names.
    pub fn write_character(&self, file: &str, rename: impl Fn(&str) -> Option<String>) {
        let mut mesh = self.studio.rig.mesh.clone();
        mesh.shapes.retain_mut(|shape| rename(&shape.name).map(|name| shape.name = name).is_some());
        std::fs::write(self.path(file), mimetic_formats::gltf::to_glb(&mesh).unwrap()).unwrap();
    }

    /// They are the demo rig's, and then only correctives of its blinks.
    #[track_caller]
    pub fn assert_made_from_its_rig(&self, shapes: &[mimetic_core::Shape]) {
        let source = &self.studio.rig.mesh.shapes;
        let (kept, added) = shapes.split_at(source.len());
        assert!(kept.iter().zip(source).all(|(made, own)| made.name == own.name));
        assert!(added.iter().all(|shape| shape.name.starts_with("eyeBlink") && shape.name.contains('_')));
    }

    /// A column of `confidence.csv`.
    pub fn confidence(&self, take: &str, column: &str) -> Vec<f64> {
        self.column(&format!("out/{take}/confidence.csv"), column)
    }

    /// The worst error of any activation in a solved frame, against a frame of the performance.
    pub fn worst_miss(&self, take: &str, frame: usize, performed: usize) -> f64 {
        let solved = &self.solved(take).activations().unwrap()[frame];
        solved.iter().zip(self.studio.activations(performed)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }

    /// The take follows the performance from its first frame.
    #[track_caller]
    pub fn assert_accurate(&self, take: &str, frames: usize) {
        let solved = self.solved(take);
        let activations = solved.activations().unwrap();
        assert_eq!(activations.len(), frames);
        let [skin, curves] = self.studio.errors(&activations, &solved.poses().unwrap());
        assert!(skin < 0.1 && curves < 0.02, "{skin} mm, {curves}");
    }

    /// Every file below a folder, with its bytes.
    pub fn snapshot(&self, folder: &str) -> Vec<(PathBuf, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().map(Result::unwrap);
        entries.map(|entry| (entry.path().to_owned(), std::fs::read(entry.path()).unwrap_or_default())).collect()
    }
}

pub fn write_png(path: &std::path::Path, picture: &Image<u8>) -> image::ImageResult<()> {
    image::save_buffer(path, &picture.pixels, picture.width as u32, picture.height as u32, image::ColorType::L8)
}

/// One shape's motion of every vertex.
#[track_caller]
pub fn moves(mesh: &MorphMesh, shape: &str) -> Vec<Vec3> {
    mesh.shapes.iter().find(|other| other.name == shape).unwrap().to_dense(mesh.vertices.len())
}

pub fn furthest(a: &[Vec3], b: &[Vec3]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).norm()).fold(0.0, f32::max)
}

#[track_caller]
pub fn assert_near(found: &[f64], wanted: &[f64], within: f64) {
    let near = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= within);
    assert!(near, "{found:?} against {wanted:?}");
}
