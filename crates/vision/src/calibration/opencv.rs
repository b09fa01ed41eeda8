//! OpenCV's stereo calibration, as `FileStorage` writes it in YAML or XML.

use std::path::PathBuf;

use mimetic_core::{Camera, Error, Pose, Result, text};
use yaml_rust2::{Yaml, YamlLoader};

use super::{Entry, lens_of, pose_of};

/// Each entry's numbers, if it has only numbers, and its text.
struct Storage(Vec<(String, Option<Vec<f64>>, String)>);

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(cause)
        .remedy("give OpenCV's stereo calibration, with M1, D1, M2, D2, R and T, in one file or a list of two")
}

fn from_yaml(source: &str) -> Result<Storage> {
    // OpenCV's `%YAML:1.0` and its escaped apostrophes are not YAML.
    let documents = YamlLoader::load_from_str(&source.replacen("%YAML", "#", 1).replace("\\'", "'"));
    let documents = documents.map_err(|error| invalid(format!("not valid YAML: {error}")))?;
    fn numbers(value: &Yaml) -> Option<Vec<f64>> {
        match value.as_vec().or(value["data"].as_vec()) {
            Some(items) => Some(items.iter().map(numbers).collect::<Option<Vec<_>>>()?.concat()),
            None => value
                .as_f64()
                .or(value.as_i64().map(|whole| whole as f64))
                .or(value.as_bool().map(f64::from))
                .map(|number| vec![number]),
        }
    }
    let entry = |(key, value): (Yaml, Yaml)| {
        Some((key.into_string()?, numbers(&value), value.as_str().unwrap_or_default().to_owned()))
    };
    Ok(Storage(documents.into_iter().filter_map(Yaml::into_hash).flatten().filter_map(entry).collect()))
}

fn from_xml(source: &str) -> Result<Storage> {
    let document =
        roxmltree::Document::parse(source.trim_start()).map_err(|error| invalid(format!("not valid XML: {error}")))?;
    let entry = |node: roxmltree::Node| {
        let text = node.children().find(|child| child.has_tag_name("data")).unwrap_or(node).text().unwrap_or_default();
        (
            node.tag_name().name().to_owned(),
            text.split_whitespace().map(|word| word.parse().ok()).collect(),
            text.to_owned(),
        )
    };
    Ok(Storage(document.root_element().children().filter(roxmltree::Node::is_element).map(entry).collect()))
}

impl Storage {
    fn get<S: AsRef<str>>(&self, spellings: &[S]) -> Option<&(String, Option<Vec<f64>>, String)> {
        spellings.iter().find_map(|name| self.0.iter().find(|(key, ..)| text::plain(key) == text::plain(name.as_ref())))
    }

    fn numbers<S: AsRef<str>>(&self, spellings: &[S]) -> Result<&[f64]> {
        let name = spellings[0].as_ref();
        let (_, numbers, _) = self.get(spellings).ok_or_else(|| invalid(format!("`{name}` is missing")))?;
        numbers.as_deref().ok_or_else(|| invalid(format!("`{name}` is not a matrix of plain numbers")))
    }

    fn is_fisheye(&self) -> bool {
        let model = self.get(&["distortion_model", "camera_model", "model"]).map(|(.., name)| text::plain(name));
        self.numbers(&["fisheye_model", "fisheye"]).is_ok_and(|flag| flag != [0.0])
            || model.is_some_and(|name| name.contains("fisheye") || name == "equidistant")
    }

    fn size(&self) -> Option<[usize; 2]> {
        let apart = || {
            Some([
                *self.numbers(&["image_width", "width"]).ok()?.first()?,
                *self.numbers(&["image_height", "height"]).ok()?.first()?,
            ])
        };
        let together = || self.numbers(&["image_size"]).ok()?.try_into().ok();
        apart().or_else(together).map(|size| size.map(|length| length as usize))
    }

    fn camera(&self, index: usize) -> Result<Entry> {
        let suffixes = [["1", "left", "l"], ["2", "right", "r"]][index];
        let numbered = |stems: &[&str]| {
            self.numbers(
                &suffixes
                    .iter()
                    .flat_map(|end| stems.iter().map(move |stem| format!("{stem}{end}")))
                    .collect::<Vec<_>>(),
            )
        };
        let (matrix, terms) = (numbered(&["M", "K", "cameraMatrix", "mtx"])?, numbered(&["D", "dist", "distCoeffs"])?);
        if matches!(terms, [_, _, p1, p2] if p1.abs().max(p2.abs()) > 0.02) && !self.is_fisheye() {
            return Err(Error::new(format!(
                "`D{}` looks like a fisheye's, and the file does not say that it is",
                index + 1
            ))
            .remedy("add an entry `fisheye_model: 1`; or for a pinhole lens, a fifth coefficient of 0"));
        }
        let pose = if index == 0 { Pose::identity() } else { pose_of(self.numbers(&["R"])?, self.numbers(&["T"])?)? };
        Ok(Entry { names: Vec::new(), lens: lens_of(matrix, terms, self.is_fisheye())?, size: self.size(), pose })
    }
}

/// The files' entries are read as one file's.
pub fn read(files: &[PathBuf]) -> Result<Vec<Entry>> {
    let mut storage = Storage(Vec::new());
    for file in files {
        let source = text::read(file)?;
        let own = match source.trim_start().starts_with('<') {
            _ if source.contains("!!binary") || source.contains("\"binary\"") => {
                Err(Error::new("it is saved as base64").remedy("save it without OpenCV's BASE64 flag"))
            }
            true => from_xml(&source),
            false => from_yaml(&source),
        };
        storage.0.extend(own.map_err(|error| error.at(file.display()))?.0);
    }
    Ok(vec![storage.camera(0)?, storage.camera(1)?])
}

/// The pair as OpenCV would save it. The first camera must be at the origin.
pub fn to_yaml(cameras: &[Camera; 2]) -> String {
    let matrix = |name: &str, rows: usize, values: &[f64]| {
        format!(
            "{name}: !!opencv-matrix\n   rows: {rows}\n   cols: {}\n   dt: d\n   data: {values:?}\n",
            values.len() / rows
        )
    };
    let [width, height] = cameras[0].size;
    let mut yaml = format!("%YAML:1.0\n---\nimage_width: {width}\nimage_height: {height}\n");
    for (number, Camera { lens, .. }) in (1..).zip(cameras) {
        let ([fx, fy], [cx, cy]) = (lens.focal, lens.centre);
        yaml += &matrix(&format!("M{number}"), 3, &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]);
        yaml += &matrix(&format!("D{number}"), 1, &lens.terms());
    }
    let pose = cameras[1].pose;
    yaml + &matrix("R", 3, pose.rotation.to_rotation_matrix().matrix().transpose().as_slice())
        + &matrix("T", 3, pose.translation.vector.as_slice())
}
