//! MakeHuman's files: the base mesh of a whole body, and the targets that morph it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use mimetic_core::{Error, IoContext, Result, Vec3};

/// The base mesh's vertices are known by their numbers, so no other mesh will do.
const VERTICES: usize = 19_158;
/// In one of the files' units.
const MILLIMETRES: f32 = 100.0;
const REMEDY: &str = "install the built-in head again with `mimetic models install`";

pub struct Source {
    folder: PathBuf,
    pub vertices: Vec<Vec3>,
    groups: HashMap<String, Vec<[usize; 4]>>,
}

fn text_of(path: &Path) -> Result<String> {
    let text = std::fs::File::open(path).and_then(|file| match path.extension().is_some_and(|kind| kind == "gz") {
        true => std::io::read_to_string(GzDecoder::new(file)),
        false => std::io::read_to_string(file),
    });
    text.reading(path).map_err(|error| error.remedy(REMEDY))
}

fn damaged(path: &Path, line: usize) -> Error {
    Error::in_file(path, format!("line {} is damaged", line + 1)).remedy(REMEDY)
}

fn point<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<Vec3> {
    let mut number = || words.next()?.parse::<f32>().ok().filter(|number| number.abs() < 100.0);
    Some(Vec3::new(number()?, number()?, number()?) * MILLIMETRES)
}

impl Source {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("mpfb2/3dobjs/base.obj");
        let (text, mut vertices, mut groups, mut group) =
            (text_of(&path)?, Vec::new(), HashMap::<_, Vec<_>>::new(), "");
        for (number, line) in text.lines().enumerate() {
            let mut words = line.split_ascii_whitespace();
            match words.next() {
                Some("v") => vertices.push(point(words).ok_or_else(|| damaged(&path, number))?),
                Some("g") => group = words.next().unwrap_or_default(),
                Some("f") => {
                    let corner = |word: &str| {
                        word.split('/').next()?.parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < VERTICES)
                    };
                    let quad = words.map(corner).collect::<Option<Vec<_>>>().and_then(|quad| quad.try_into().ok());
                    groups.entry(group.to_owned()).or_default().push(quad.ok_or_else(|| damaged(&path, number))?);
                }
                _ => {}
            }
        }
        let source = Self { folder: folder.to_owned(), vertices, groups };
        if source.vertices.len() == VERTICES { Ok(source) } else { Err(source.unknown()) }
    }

    /// The error for a base mesh that lacks something.
    pub fn unknown(&self) -> Error {
        Error::in_file(&self.folder.join("mpfb2/3dobjs/base.obj"), "this is not MakeHuman's whole base mesh")
            .remedy(REMEDY)
    }

    pub fn quads(&self, group: &str) -> Result<&[[usize; 4]]> {
        self.groups.get(group).map(Vec::as_slice).ok_or_else(|| self.unknown())
    }

    /// A modelling target, by its folder and name.
    pub fn target(&self, name: &str) -> Result<Vec<Vec3>> {
        offsets(&self.folder.join(format!("mpfb2/targets/{name}.target.gz")))
    }

    /// An expression, by its ARKit name.
    pub fn unit(&self, name: &str) -> Result<Vec<Vec3>> {
        offsets(&self.folder.join(format!("faceunits01/targets/faceunits/{name}.target")))
    }
}

fn offsets(path: &Path) -> Result<Vec<Vec3>> {
    let mut offsets = vec![Vec3::zeros(); VERTICES];
    for (number, line) in text_of(path)?.lines().enumerate() {
        let mut words = line.split_ascii_whitespace();
        if let Some(first) = words.next().filter(|word| !word.starts_with('#')) {
            let found = first.parse().ok().and_then(|vertex: usize| offsets.get_mut(vertex)).zip(point(words));
            let (place, offset) = found.ok_or_else(|| damaged(path, number))?;
            *place = offset;
        }
    }
    Ok(offsets)
}
