//! OpenCV's stereo calibration, as `FileStorage` writes it in YAML.

use std::path::Path;

use mimetic_core::{Camera, Error, Lens, Pose, Result, Vec3d, text};
use nalgebra::{Matrix3, Rotation3};
use yaml_rust2::{Yaml, YamlLoader};

/// The two cameras, the first at the origin. `sizes` are the pictures', with their files.
pub fn read(path: &Path, sizes: [([usize; 2], &Path); 2]) -> Result<[Camera; 2]> {
    parse(&text::read(path)?, sizes).map_err(|error| error.at(path.display()))
}

struct Storage(Vec<(String, Yaml)>);

fn number(value: &Yaml) -> Option<f64> {
    value.as_f64().or(value.as_i64().map(|whole| whole as f64)).filter(|number| number.is_finite())
}

fn invalid(cause: String) -> Error {
    Error::new(cause).remedy("give OpenCV's stereo calibration as YAML, with M1, D1, M2, D2, R and T")
}

impl Storage {
    fn get(&self, spellings: &[&str]) -> Option<&Yaml> {
        let plain = |name: &str| name.to_lowercase().replace('_', "");
        spellings
            .iter()
            .find_map(|name| self.0.iter().find(|(key, _)| plain(key) == plain(name)))
            .map(|(_, value)| value)
    }

    fn numbers(&self, spellings: &[&str], counts: &[usize]) -> Result<Vec<f64>> {
        let name = spellings[0];
        let value = self.get(spellings).ok_or_else(|| invalid(format!("`{name}` is missing")))?;
        let items = value.as_vec().or(value["data"].as_vec());
        let numbers: Option<Vec<f64>> = items.and_then(|items| items.iter().map(number).collect());
        let numbers = numbers.ok_or_else(|| invalid(format!("`{name}` is not a matrix of numbers")))?;
        if !counts.contains(&numbers.len()) {
            let counts: Vec<String> = counts.iter().map(usize::to_string).collect();
            return Err(invalid(format!("`{name}` has {} numbers, not {}", numbers.len(), counts.join(" or "))));
        }
        Ok(numbers)
    }

    fn lens(&self, camera: usize) -> Result<Lens> {
        let numbered = |stems: [&str; 3], counts: &[usize]| {
            self.numbers(&stems.map(|stem| format!("{stem}{camera}")).each_ref().map(String::as_str), counts)
        };
        let matrix = numbered(["M", "K", "cameraMatrix"], &[9])?;
        let terms = numbered(["D", "dist", "distCoeffs"], &[4, 5, 8, 12, 14])?;
        if matrix[0] <= 0.0 || matrix[4] <= 0.0 || matrix[6..] != [0.0, 0.0, 1.0] {
            return Err(invalid(format!("`M{camera}` is not a camera matrix, [fx 0 cx; 0 fy cy; 0 0 1]")));
        }
        if terms.iter().skip(12).any(|&tilt| tilt != 0.0) {
            return Err(Error::new(format!("`D{camera}` models a tilted sensor"))
                .remedy("calibrate without CALIB_TILTED_MODEL"));
        }
        let distortion = std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0));
        Ok(Lens { focal: [matrix[0], matrix[4]], centre: [matrix[2], matrix[5]], distortion })
    }

    fn second_pose(&self) -> Result<Pose> {
        let shift = Vec3d::from_vec(self.numbers(&["T"], &[3])?);
        if !(12.0..=5000.0).contains(&shift.norm()) {
            return Err(Error::new(format!("`T` puts the cameras {:.4} mm apart", shift.norm()))
                .remedy("give T in millimetres: calibrate with the board's squares measured in them"));
        }
        let numbers = self.numbers(&["R"], &[9, 3])?;
        if let [x, y, z] = numbers[..] {
            return Ok(Pose::new(shift, Vec3d::new(x, y, z)));
        }
        let matrix = Matrix3::from_row_slice(&numbers);
        if !matrix.is_orthogonal(1e-2) || matrix.determinant() < 0.0 {
            return Err(invalid("`R` is not a rotation".to_owned()));
        }
        let rotation = nalgebra::UnitQuaternion::from(Rotation3::from_matrix_unchecked(matrix));
        Ok(Pose::from_parts(shift.into(), nalgebra::UnitQuaternion::new_normalize(rotation.into_inner())))
    }

    fn size(&self) -> Option<[usize; 2]> {
        let apart =
            || Some([number(self.get(&["image_width", "width"])?)?, number(self.get(&["image_height", "height"])?)?]);
        let together = || self.numbers(&["image_size"], &[2]).ok()?.try_into().ok();
        apart().or_else(together).map(|size| size.map(|length| length as usize))
    }
}

fn parse(source: &str, sizes: [([usize; 2], &Path); 2]) -> Result<[Camera; 2]> {
    if source.trim_start().starts_with('<') || source.contains("!!binary") {
        return Err(invalid("it is saved as XML or as base64, which are not read".to_owned()));
    }
    // OpenCV's `%YAML:1.0` and its escaped apostrophes are not YAML.
    let documents = YamlLoader::load_from_str(&source.replacen("%YAML", "#", 1).replace("\\'", "'"));
    let documents = documents.map_err(|error| invalid(format!("not valid YAML: {error}")))?;
    let entries = documents.into_iter().filter_map(Yaml::into_hash).flatten();
    let storage = Storage(entries.filter_map(|(key, value)| Some((key.into_string()?, value))).collect());

    let camera = |index: usize, pose: Pose| {
        let (lens, (size @ [width, height], media)) = (storage.lens(index + 1)?, sizes[index]);
        let off_centre = (0..2).any(|axis| (lens.centre[axis] / size[axis] as f64 - 0.5).abs() > 0.15);
        let mismatch = match storage.size() {
            Some(stated) if stated != size => {
                format!("the calibration is for {}x{} images", stated[0], stated[1])
            }
            None if off_centre => format!(
                "the calibration has no image_width and image_height, and its centre suggests about {:.0}x{:.0} images",
                2.0 * lens.centre[0],
                2.0 * lens.centre[1]
            ),
            _ => return Ok(Camera { lens, size, pose }),
        };
        Err(Error::new(format!("{mismatch}, but {} is {width}x{height}", media.display()))
            .remedy("use the calibration made at the take's own size and orientation"))
    };
    Ok([camera(0, Pose::identity())?, camera(1, storage.second_pose()?)?])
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
        yaml += &matrix(&format!("D{number}"), 1, &lens.distortion);
    }
    let pose = cameras[1].pose;
    yaml + &matrix("R", 3, pose.rotation.to_rotation_matrix().matrix().transpose().as_slice())
        + &matrix("T", 3, pose.translation.vector.as_slice())
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../../../samples/calibration.yml");

    fn read_for(source: &str, size: [usize; 2]) -> Result<[Camera; 2]> {
        parse(source, [(size, Path::new("top.mp4")); 2])
    }

    #[test]
    fn the_sample_reads_and_survives_a_round_trip() {
        let cameras = read_for(SAMPLE, [1080, 1440]).unwrap();
        assert_eq!(cameras[1].lens.centre, [536.0, 724.5]);
        assert!((cameras[1].position() - Vec3d::new(0.0, 70.0, 0.0)).norm() < 1e-9);
        let again = read_for(&to_yaml(&cameras).replace('\n', "\r\n"), [1080, 1440]).unwrap();
        assert_eq!(again[0], cameras[0]);
        assert!((again[1].pose.to_matrix() - cameras[1].pose.to_matrix()).norm() < 1e-9);
    }

    #[test]
    fn another_image_size_is_refused_even_when_unstated() {
        let error = read_for(SAMPLE, [1440, 1080]).unwrap_err();
        assert_eq!(error.cause(), "the calibration is for 1080x1440 images, but top.mp4 is 1440x1080");
        let unstated = SAMPLE.replace("image_", "# ");
        assert!(read_for(&unstated, [1080, 1440]).is_ok());
        assert!(read_for(&unstated, [540, 720]).unwrap_err().cause().contains("suggests about"));
    }

    #[test]
    fn metres_are_not_taken_for_millimetres() {
        let error = read_for(&SAMPLE.replace("-67.2, 19.6", "-0.0672, 0.0196"), [1080, 1440]).unwrap_err();
        assert!(error.cause().contains("0.0700 mm apart"), "{error}");
        assert!(read_for(&SAMPLE.replace("-67.2, 19.6", "-6.72, 1.96"), [1080, 1440]).is_err());
    }

    #[test]
    fn other_entries_make_no_difference() {
        assert_eq!(read_for(&format!("{SAMPLE}note: \"day\\'s rig\"\n"), [1080, 1440]), read_for(SAMPLE, [1080, 1440]));
    }
}
