//! Calibrations from any of several programs, and the cameras of one that a take uses.

mod colmap;
mod kalibr;
mod opencv;
mod tables;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::{Path, PathBuf};

pub use kalibr::is_camchain;
use mimetic_core::document::Node;
use mimetic_core::{Camera, Error, FileSpace, IoContext, Lens, Pose, Result, Vec3d, median, text};
use nalgebra::{Matrix3, Rotation3, UnitQuaternion};
pub use opencv::to_yaml;
pub use tables::to_toml;

/// How far apart two cameras that film a face may be, in millimetres.
const BASELINES: std::ops::RangeInclusive<f64> = 12.0..=5000.0;

/// One camera, as a file gives it.
#[derive(Debug, Clone)]
struct Entry {
    /// The first is its own.
    names: Vec<String>,
    lens: Lens,
    size: Option<[usize; 2]>,
    pose: Pose,
}

fn lens_of(matrix: &[f64], terms: &[f64], is_fisheye: bool) -> Result<Lens> {
    let counts: &[usize] = if is_fisheye { &[4] } else { &[4, 5, 8, 12, 14] };
    if !counts.contains(&terms.len()) || !terms.iter().all(|term| term.abs() < 1e9) {
        return Err(Error::new(format!("a lens has the distortion coefficients {terms:?}"))
            .remedy("give 4, 5, 8, 12 or 14 numbers, or 4 for a fisheye"));
    }
    match *matrix {
        [fx, _, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]
            if [fx, fy].iter().all(|focal| (10.0..1e6).contains(focal)) && cx.hypot(cy) < 1e6 =>
        {
            Ok(Lens::new([fx, fy], [cx, cy], terms, is_fisheye))
        }
        _ => Err(Error::new(format!("{matrix:?} is not a camera matrix"))
            .remedy("give [fx 0 cx; 0 fy cy; 0 0 1], in pixels")),
    }
}

/// `turn` is a matrix by rows, or a rotation vector.
fn pose_of(turn: &[f64], shift: &[f64]) -> Result<Pose> {
    let wrong =
        |cause: &str| Error::new(cause).remedy("give 9 or 3 numbers for the rotation, and 3 for the translation");
    if shift.len() != 3 || !shift.iter().chain(turn).all(|value| value.abs() < 1e9) {
        return Err(wrong("a camera's pose is not whole"));
    }
    let matrix = (turn.len() == 9)
        .then(|| Matrix3::from_row_slice(turn))
        .filter(|matrix| matrix.is_orthogonal(1e-2) && matrix.determinant() > 0.0);
    let turn = match (turn, matrix) {
        (&[x, y, z], _) => UnitQuaternion::new(Vec3d::new(x, y, z)),
        (_, Some(matrix)) => {
            UnitQuaternion::new_normalize(*UnitQuaternion::from(Rotation3::from_matrix_unchecked(matrix)))
        }
        _ => return Err(wrong("a camera's rotation is not one")),
    };
    Ok(Pose::from_parts(Vec3d::from_column_slice(shift).into(), turn))
}

/// The millimetres in a unit that is named, or given as that number.
pub fn unit_of(node: &Node) -> Result<f64> {
    match node.text() {
        Ok(_) => Ok(FileSpace::UNITS[node.choice("unit", &FileSpace::UNITS.map(|(name, _)| name))?].1),
        Err(_) => node.number_within(1e-6, 1e9),
    }
}

/// The files that these paths stand for: one of a pair, or a folder, stands for both.
pub fn files(given: &[PathBuf]) -> Vec<PathBuf> {
    const PAIRS: [[&str; 2]; 2] = [["cameras.txt", "images.txt"], ["intrinsics", "extrinsics"]];
    let [given] = given else { return given.to_vec() };
    let pair = |[first, second]: [&str; 2]| {
        let starts = ["", ".yml", ".yaml", ".xml"]
            .map(|ending| if given.is_dir() { given.join(format!("{first}{ending}")) } else { given.clone() });
        starts.iter().find_map(|start| {
            let name = start.file_name()?.to_str().filter(|name| name.contains(first) || name.contains(second))?;
            let both =
                [name.replace(second, first), name.replace(first, second)].map(|name| start.with_file_name(name));
            both.iter().all(|file| file.is_file()).then(|| both.to_vec())
        })
    };
    PAIRS.into_iter().find_map(pair).unwrap_or(vec![given.clone()])
}

/// What a take knows of one of its cameras.
pub struct Wanted<'a> {
    pub name: Option<&'a str>,
    pub media: &'a Path,
}

#[derive(Debug, Clone)]
pub struct Calibration {
    place: String,
    entries: Vec<Entry>,
    /// How far apart its cameras are, or the chosen ones if there are several, in its own unit.
    spacing: Option<f64>,
    /// In one of its units, if that is stated.
    millimetres: Option<f64>,
}

/// `2`, `cam_2` and `Camera 2` are one name.
fn is_same_name(a: &str, b: &str) -> bool {
    let bare = |name: &str| {
        let name = text::plain(name);
        ["camera", "cam", "port"].iter().find_map(|word| name.strip_prefix(word)).unwrap_or(&name).to_owned()
    };
    bare(a) == bare(b)
}

/// The usual distance from a camera to its nearest neighbour.
fn spacing(entries: &[Entry]) -> Option<f64> {
    let places: Vec<Vec3d> = entries.iter().map(|entry| entry.pose.inverse().translation.vector).collect();
    let nearest = |own: usize| {
        let others = (0..places.len()).filter(|other| *other != own);
        others.map(|other| (places[other] - places[own]).norm()).reduce(f64::min)
    };
    median((0..places.len()).filter_map(nearest))
}

impl Calibration {
    /// `millimetres`, in one of its units, overrides what the files say.
    pub fn read(given: &[PathBuf], millimetres: Option<f64>) -> Result<Self> {
        let (files, place) =
            (files(given), given.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" and "));
        files.iter().try_for_each(|file| file.metadata().reading(file).map(drop))?;
        let read = || match (&files[..], text::extension(&files[0]).as_str()) {
            ([file], "toml") => tables::read(file),
            ([a, b], "txt") if b.ends_with("cameras.txt") => Ok((colmap::read(b, a)?, None)),
            ([a, b], "txt") => Ok((colmap::read(a, b)?, None)),
            ([file], ending) if file.is_dir() || ["bin", "txt"].contains(&ending) => {
                Err(Error::new("this is no whole calibration").remedy(
                    "give a calibration's file, or a folder with COLMAP's cameras.txt and images.txt, exported as text",
                ))
            }
            ([file], _) if kalibr::is_camchain(file) => Ok((kalibr::read(file)?, Some(1000.0))),
            _ => Ok((opencv::read(&files)?, None)),
        };
        let (entries, stated) = read().map_err(|error| error.at(&place))?;
        if entries.is_empty() {
            return Err(Error::new("it places no camera").at(place).remedy("calibrate the cameras together"));
        }
        Ok(Self { place, spacing: spacing(&entries), entries, millimetres: millimetres.or(stated) })
    }

    /// Its files, as messages give them.
    pub fn place(&self) -> &str {
        &self.place
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn name(&self, view: usize) -> Option<&str> {
        self.entries[view].names.first().map(String::as_str)
    }

    /// The camera of that name. Its media's name serves where it has none, or if this is to be lenient.
    fn find(&self, Wanted { name, media }: &Wanted, is_lenient: bool) -> Option<usize> {
        let named = |is_it: &dyn Fn(&str) -> bool| {
            self.entries.iter().position(|entry| entry.names.iter().any(|name| is_it(name)))
        };
        let stem = media.file_stem().unwrap_or_default().to_string_lossy();
        match name.and_then(|name| named(&|own| is_same_name(own, name))) {
            None if name.is_none() || is_lenient => {
                named(&|own| is_same_name(own, &stem)).or_else(|| named(&|own| text::mentions(&stem, own)))
            }
            found => found,
        }
    }

    /// Whether it names this camera.
    pub fn has(&self, wanted: &Wanted) -> bool {
        self.find(wanted, false).is_some()
    }

    /// Keeps the take's cameras, in its order: by name where all have names, or else as they come.
    pub fn choose(mut self, wanted: &[Wanted]) -> Result<Self> {
        let (count, own) = (self.entries.len(), wanted.len());
        if count < own {
            let cameras = if count == 1 { "camera" } else { "cameras" };
            return Err(Error::new(format!("it places {count} {cameras}, and the take has {own}"))
                .at(self.place)
                .remedy("calibrate them all together"));
        }
        let found: Vec<Option<usize>> = wanted.iter().map(|wanted| self.find(wanted, count == own)).collect();
        let is_named = (0..own).all(|view| found[view].is_some() && !found[..view].contains(&found[view]));
        let is_in_order = (0..own).all(|view| found[view].is_none_or(|at| at == view));
        let chosen: Vec<usize> = match found[..] {
            _ if is_named => found.iter().flatten().copied().collect(),
            [Some(1), None] | [None, Some(0)] if count == 2 => vec![1, 0],
            _ if count == own && (count == 2 || is_in_order) => (0..own).collect(),
            _ => {
                let names: Vec<&str> = (0..count.min(16)).filter_map(|view| self.name(view)).collect();
                return Err(Error::new(format!("it has {count} cameras, and the take does not say which are its own"))
                    .at(&self.place)
                    .remedy(format!("give each [[camera]] a `name` from among {}", names.join(", "))));
            }
        };
        self.entries = chosen.into_iter().map(|at| self.entries[at].clone()).collect();
        self.spacing = spacing(&self.entries).or(self.spacing);
        Ok(self)
    }

    /// The size of pictures that a chosen camera was calibrated for, or about that.
    pub fn likely_size(&self, view: usize) -> [usize; 2] {
        let Entry { size, lens, .. } = &self.entries[view];
        size.unwrap_or(lens.centre.map(|middle| (2.0 * middle) as usize))
    }

    /// The chosen cameras in millimetres, and the millimetres in the file's unit. `sizes` are the pictures', with their
    /// files.
    pub fn cameras(&self, sizes: &[([usize; 2], &Path)]) -> Result<(Vec<Camera>, f64)> {
        let units = self.millimetres.map_or(vec![1.0, 10.0, 1000.0], |stated| vec![stated]);
        let apart = self.spacing.unwrap_or(0.0);
        let likely = units.iter().copied().find(|unit| BASELINES.contains(&(apart * unit)));
        // No length is measured by where a lone camera stands.
        let unit = likely.or((sizes.len() == 1).then_some(units[0])).ok_or_else(|| {
            Error::new(format!("it puts the cameras {:.4} mm apart", apart * units[0]))
                .at(&self.place)
                .remedy("give its unit as `calibration_units`; they may be 12 to 5000 mm apart")
        })?;
        let camera = |view: usize| {
            let (Entry { lens, size: stated, mut pose, .. }, (size @ [width, height], media)) =
                (self.entries[view].clone(), sizes[view]);
            pose.translation.vector *= unit;
            let is_off_centre = (0..2).any(|axis| (lens.centre[axis] / size[axis] as f64 - 0.5).abs() > 0.15);
            let [likely_width, likely_height] = self.likely_size(view);
            let mismatch = match stated {
                Some(stated) if stated != size => "the calibration is for",
                None if is_off_centre => {
                    "the calibration has no image_width and image_height, and its centre suggests about"
                }
                _ => return Ok(Camera { lens, size, pose }),
            };
            Err(Error::new(format!(
                "{mismatch} {likely_width}x{likely_height} images, but {} is {width}x{height}",
                media.display()
            ))
            .at(&self.place)
            .remedy("use the calibration made at the take's own size and orientation"))
        };
        Ok(((0..sizes.len()).map(camera).collect::<Result<_>>()?, unit))
    }

    pub fn states_its_unit(&self) -> bool {
        self.millimetres.is_some()
    }
}
