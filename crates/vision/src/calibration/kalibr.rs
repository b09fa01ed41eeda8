//! Kalibr's `camchain.yaml`, in which each camera is placed from the one before, in metres.

use std::path::Path;

use mimetic_core::{Error, Lens, Pose, Result, text};
use yaml_rust2::Yaml;

use super::{Entry, lens_of, pose_of, yaml};

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(cause).remedy("give the camchain.yaml that Kalibr wrote")
}

fn get<'a>(table: &'a Yaml, key: &str) -> Option<&'a Yaml> {
    let is_it = |own: &Yaml| own.as_str().is_some_and(|own| text::plain(own) == text::plain(key));
    table.as_hash()?.iter().find(|(own, _)| is_it(own)).map(|(_, value)| value)
}

fn number_of(key: &str) -> Option<usize> {
    text::plain(key).strip_prefix("cam")?.parse().ok()
}

pub fn is_camchain(file: &Path) -> bool {
    let is_camera = |line: &str| line.split_once(':').is_some_and(|(key, _)| number_of(key).is_some());
    text::read(file).is_ok_and(|source| source.lines().any(is_camera))
}

struct Table<'a> {
    name: String,
    keys: &'a Yaml,
}

impl Table<'_> {
    fn require(&self, key: &str) -> Result<&Yaml> {
        get(self.keys, key).ok_or_else(|| invalid(format!("{} has no `{key}`", self.name)))
    }

    fn numbers<const N: usize>(&self, key: &str) -> Result<[f64; N]> {
        let numbers = yaml::numbers(self.require(key)?).and_then(|numbers| numbers.try_into().ok());
        numbers.ok_or_else(|| invalid(format!("{}'s `{key}` is not {N} numbers", self.name)))
    }

    fn model(&self, key: &str, known: &[&str]) -> Result<usize> {
        let model = self.require(key)?.as_str().unwrap_or_default();
        known.iter().position(|own| own.eq_ignore_ascii_case(model.trim())).ok_or_else(|| {
            Error::new(format!("{}'s `{key}` is `{model}`, which is not read", self.name))
                .remedy("calibrate with Kalibr's pinhole-radtan or pinhole-equi")
        })
    }

    fn lens(&self) -> Result<Lens> {
        self.model("camera_model", &["pinhole"])?;
        let model = self.model("distortion_model", &["radtan", "equidistant", "none"])?;
        let terms = if model == 2 { [0.0; 4] } else { self.numbers("distortion_coeffs")? };
        let [fx, fy, cx, cy] = self.numbers("intrinsics")?;
        lens_of(&[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0], &terms, model == 1)
    }

    /// From the space of the camera before.
    fn step(&self) -> Result<Pose> {
        let matrix: [f64; 16] = self.numbers("T_cn_cnm1")?;
        if matrix[12..] != [0.0, 0.0, 0.0, 1.0] {
            return Err(invalid(format!("{}'s `T_cn_cnm1` does not end in the row [0, 0, 0, 1]", self.name)));
        }
        pose_of(&[0, 1, 2, 4, 5, 6, 8, 9, 10].map(|at| matrix[at]), &[3, 7, 11].map(|at| matrix[at]))
    }

    /// The words of its topic, such as `left` in `/stereo/left/image_raw`.
    fn topic(&self) -> Vec<&str> {
        let topic = get(self.keys, "rostopic").and_then(Yaml::as_str).unwrap_or_default();
        topic.split('/').filter(|word| !word.is_empty()).collect()
    }
}

/// Each camera is known by its key, and by any word of its topic that is in no other's.
pub fn read(file: &Path) -> Result<Vec<Entry>> {
    let documents = yaml::parse(&text::read(file)?).map_err(invalid)?;
    let root = documents.iter().find(|document| document.is_hash()).unwrap_or(&Yaml::Null);
    let keys = root.as_hash().into_iter().flat_map(|table| table.keys());
    let table = |number: usize| {
        let name = format!("cam{number}");
        Ok(Table { keys: get(root, &name).ok_or_else(|| invalid(format!("{name} is missing from the chain")))?, name })
    };
    let count = keys.filter_map(|key| number_of(key.as_str()?)).count();
    let tables: Vec<Table> = (0..count).map(table).collect::<Result<_>>()?;
    let mut entries: Vec<Entry> = Vec::new();
    for table in &tables {
        let is_its_own = |word: &&str| {
            number_of(word).is_none() && tables.iter().filter(|other| other.topic().contains(word)).count() == 1
        };
        let words = table.topic().into_iter().filter(is_its_own).map(str::to_owned);
        let (lens, before) = (table.lens()?, entries.last().map(|last| last.pose));
        entries.push(Entry {
            names: [table.name.clone()].into_iter().chain(words).collect(),
            lens,
            size: Some(table.numbers("resolution")?.map(|length| length as usize)),
            pose: before.map_or(Ok(Pose::identity()), |before| table.step().map(|step| step * before))?,
        });
    }
    Ok(entries)
}
