//! OpenCV's calibration of one, two or three cameras, as `FileStorage` writes it in YAML or XML.

use std::path::PathBuf;

use mimetic_core::{Camera, Error, Lens, Pose, Result, text};
use yaml_rust2::Yaml;

use super::yaml::{self, numbers};
use super::{Entry, lens_of, pose_of};

/// Each entry's numbers, if it has only numbers, and its text.
struct Storage(Vec<(String, Option<Vec<f64>>, String)>);

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(cause)
        .remedy("give OpenCV's stereo calibration, with M1, D1, M2, D2, R and T, in one file or a list of two")
}

fn from_yaml(source: &str) -> Result<Storage> {
    let documents = yaml::parse(source).map_err(invalid)?;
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

    fn cameras(&self) -> Result<Vec<Entry>> {
        if self.get(&["camera_matrix"]).is_some() && self.get(&["T"]).is_none() {
            let terms = self.numbers(&["distortion_coefficients", "dist_coeffs"])?;
            let lens = self.lens(self.numbers(&["camera_matrix"])?, terms, "distortion_coefficients")?;
            return Ok(vec![Entry { names: Vec::new(), lens, size: self.size(), pose: Pose::identity() }]);
        }
        // A take may use only some of three, so those have their numbers for names.
        let count = (3..).find(|number| self.get(&[format!("T1{number}")]).is_none()).unwrap_or(3) - 1;
        let named = |index: usize| {
            Ok(Entry { names: Vec::from_iter((count > 2).then(|| (index + 1).to_string())), ..self.camera(index)? })
        };
        (0..count).map(named).collect()
    }

    fn lens(&self, matrix: &[f64], terms: &[f64], key: &str) -> Result<Lens> {
        if matches!(terms, [_, _, p1, p2] if p1.abs().max(p2.abs()) > 0.02) && !self.is_fisheye() {
            return Err(Error::new(format!("`{key}` looks like a fisheye's, and the file does not say that it is"))
                .remedy("add an entry `fisheye_model: 1`; or for a pinhole lens, a fifth coefficient of 0"));
        }
        lens_of(matrix, terms, self.is_fisheye())
    }

    fn camera(&self, index: usize) -> Result<Entry> {
        let number = (index + 1).to_string();
        let sides = [["left", "l"], ["right", "r"]];
        let suffixes: Vec<&str> =
            [&*number].into_iter().chain(sides.into_iter().nth(index).into_iter().flatten()).collect();
        let numbered = |stems: &[&str]| {
            self.numbers(
                &suffixes
                    .iter()
                    .flat_map(|end| stems.iter().map(move |stem| format!("{stem}{end}")))
                    .collect::<Vec<_>>(),
            )
        };
        let (matrix, terms) = (numbered(&["M", "K", "cameraMatrix", "mtx"])?, numbered(&["D", "dist", "distCoeffs"])?);
        let lens = self.lens(matrix, terms, &format!("D{number}"))?;
        let from_first = |key: &str| {
            let spellings = [key.to_owned(), format!("{key}1{number}")];
            self.numbers(&spellings[usize::from(index > 1)..])
        };
        let pose = if index == 0 { Pose::identity() } else { pose_of(from_first("R")?, from_first("T")?)? };
        Ok(Entry { names: Vec::new(), lens, size: self.size(), pose })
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
    storage.cameras()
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
