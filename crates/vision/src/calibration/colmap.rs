//! COLMAP's text model: `cameras.txt` and `images.txt`.

use std::collections::HashMap;
use std::path::Path;

use mimetic_core::{Error, Lens, Pose, Result, Vec3d, text};
use nalgebra::{Quaternion, UnitQuaternion};

use super::{Entry, lens_of};

/// Each with how many focal lengths and distortion coefficients it has.
const MODELS: [(&str, usize, usize); 9] = [
    ("SIMPLE_PINHOLE", 1, 0),
    ("PINHOLE", 2, 0),
    ("SIMPLE_RADIAL", 1, 1),
    ("RADIAL", 1, 2),
    ("OPENCV", 2, 4),
    ("FULL_OPENCV", 2, 8),
    ("SIMPLE_RADIAL_FISHEYE", 1, 1),
    ("RADIAL_FISHEYE", 1, 2),
    ("OPENCV_FISHEYE", 2, 4),
];

fn malformed() -> Error {
    Error::new("this line is not as COLMAP writes it").remedy("export the model again, as text")
}

fn numbers(words: &[&str]) -> Result<Vec<f64>> {
    words.iter().map(|word| word.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(malformed)).collect()
}

fn each_line(path: &Path, mut read: impl FnMut(&[&str]) -> Result<()>) -> Result<()> {
    for (at, line) in text::read(path)?
        .lines()
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty() && !line.trim().starts_with('#'))
    {
        read(&line.split_whitespace().collect::<Vec<_>>())
            .map_err(|error| error.at(format!("{}:{}", path.display(), at + 1)))?;
    }
    Ok(())
}

fn lens(model: &str, values: &[f64]) -> Result<Lens> {
    let (model, focals, count) = MODELS[text::choose("camera model", model, &MODELS.map(|(name, ..)| name))?];
    if values.len() != focals + 2 + count {
        return Err(malformed());
    }
    // COLMAP's first pixel has its middle at a half, and OpenCV's at zero.
    let matrix =
        [values[0], 0.0, values[focals] - 0.5, 0.0, values[focals - 1], values[focals + 1] - 0.5, 0.0, 0.0, 1.0];
    let mut terms = values[focals + 2..].to_vec();
    terms.resize(count.max(4), 0.0);
    lens_of(&matrix, &terms, model.ends_with("FISHEYE"))
}

/// An entry for each image, in order of name.
pub fn read(cameras: &Path, images: &Path) -> Result<Vec<Entry>> {
    let (mut lenses, mut entries) = (HashMap::new(), Vec::new());
    each_line(cameras, |words| {
        let [id, model, rest @ ..] = words else { return Err(malformed()) };
        let [width, height, values @ ..] = &numbers(rest)?[..] else { return Err(malformed()) };
        lenses.insert((*id).to_owned(), (lens(model, values), [*width as usize, *height as usize]));
        Ok(())
    })?;
    each_line(images, |words| {
        // The line after an image's lists its points.
        if words.len().is_multiple_of(3) && numbers(words).is_ok() {
            return Ok(());
        }
        let (Some(pose), Some([camera, name @ ..])) = (words.get(1..8), words.get(8..).filter(|rest| rest.len() > 1))
        else {
            return Err(malformed());
        };
        let (pose, name) = (numbers(pose)?, name.join(" ").replace('\\', "/"));
        let turn =
            UnitQuaternion::try_new(Quaternion::new(pose[0], pose[1], pose[2], pose[3]), 0.5).ok_or_else(malformed)?;
        let (lens, size) = lenses.get(*camera).ok_or_else(malformed)?.clone();
        let parts = [Path::new(&name).parent().and_then(Path::file_name), Path::new(&name).file_stem()];
        let names = [name.clone()]
            .into_iter()
            .chain(parts.into_iter().flatten().map(|part| part.display().to_string()))
            .collect();
        let lens = lens.map_err(|error| error.at(cameras.display()))?;
        entries.push(Entry {
            names,
            lens,
            size: Some(size),
            pose: Pose::from_parts(Vec3d::from_column_slice(&pose[4..]).into(), turn),
        });
        Ok(())
    })?;
    entries.sort_by(|a, b| a.names.cmp(&b.names));
    Ok(entries)
}
