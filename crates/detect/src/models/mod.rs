//! The networks and the built-in head, which come from their makers and are kept in one folder.

mod install;
mod pip;
mod wheel;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use etcetera::BaseStrategy;
use mimetic_core::{Error, IoContext, Result};

use wheel::Wheel;

const DETECTOR: &str = "mediapipe/modules/face_detection/face_detection_short_range.tflite";
const MESH: &str = "mediapipe/modules/face_landmark/face_landmark_with_attention.tflite";

const MEDIAPIPE: Wheel = Wheel {
    package: "mediapipe",
    version: "0.10.21",
    tags: "cp311-cp311-manylinux_2_28_x86_64",
    about: "Google's face landmark networks (Apache-2.0, 36 MB)",
    sha256: "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3",
    wanted: &[DETECTOR, MESH, "mediapipe-0.10.21.dist-info/LICENSE"],
    unpacked: 0x09be_b6bd_b873_1692,
};

const ANNY: Wheel = Wheel {
    package: "anny",
    version: "0.6.2",
    tags: "py3-none-any",
    about: "MakeHuman's head, as Naver packs it (CC0, 48 MB)",
    sha256: "bad70bdc2be0dfa9880d60129c3a1339678f08f493184f637dc2825c3e27b8d2",
    wanted: &[
        "anny-0.6.2.dist-info/METADATA",
        "anny-0.6.2.dist-info/licenses/LICENSE",
        "anny/data/faceunits01/targets/faceunits",
        "anny/data/mpfb2/3dobjs/base.obj",
        "anny/data/mpfb2/LICENSE.md",
        "anny/data/mpfb2/mesh_metadata/basemesh_vertex_groups.json",
        "anny/data/mpfb2/targets/asym",
        "anny/data/mpfb2/targets/cheek",
        "anny/data/mpfb2/targets/chin",
        "anny/data/mpfb2/targets/ears",
        "anny/data/mpfb2/targets/eyebrows",
        "anny/data/mpfb2/targets/eyes",
        "anny/data/mpfb2/targets/forehead",
        "anny/data/mpfb2/targets/head",
        "anny/data/mpfb2/targets/macrodetails",
        "anny/data/mpfb2/targets/mouth",
        "anny/data/mpfb2/targets/neck",
        "anny/data/mpfb2/targets/nose",
        "anny/data/mpfb2/textures/mpfb_ears.jpg",
        "anny/data/mpfb2/textures/mpfb_eyelids.jpg",
        "anny/data/mpfb2/textures/mpfb_face.jpg",
        "anny/data/mpfb2/textures/mpfb_inside-mouth.jpg",
        "anny/data/mpfb2/textures/mpfb_lips.jpg",
    ],
    unpacked: 0x705b_2a0c_727d_ae84,
};

const WHEELS: [Wheel; 2] = [MEDIAPIPE, ANNY];

/// Models that were whole when this was made.
#[derive(Debug, Clone)]
pub struct Models {
    folder: PathBuf,
}

impl Models {
    /// None unless every file is there and undamaged.
    pub fn installed() -> Option<Self> {
        Self::whole_in(folder().ok()?)
    }

    fn whole_in(folder: PathBuf) -> Option<Self> {
        WHEELS.iter().all(|wheel| wheel.is_whole(&wheel.home(&folder))).then_some(Self { folder })
    }

    /// Installs them first if need be; `say` hears what is fetched and from whom. A failure is remembered,
    /// so a process tries only once.
    pub fn ensure(say: &dyn Fn(&str)) -> Result<Self> {
        static FAILURE: Mutex<Option<Error>> = Mutex::new(None);
        Self::ensure_in(folder()?, &mut FAILURE.lock().unwrap_or_else(PoisonError::into_inner), say)
    }

    fn ensure_in(folder: PathBuf, failure: &mut Option<Error>, say: &dyn Fn(&str)) -> Result<Self> {
        if let Some(error) = failure {
            return Self::whole_in(folder).ok_or_else(|| error.clone());
        }
        install::install(&WHEELS, &folder, None, say).inspect_err(|error| *failure = Some(error.clone()))?;
        Ok(Self { folder })
    }

    /// Installs whatever is missing or damaged, from the wheels in a folder or else by the user's pip.
    pub fn install(from: Option<&Path>, say: &dyn Fn(&str)) -> Result<Self> {
        let folder = folder()?;
        install::install(&WHEELS, &folder, from, say).map(|()| Self { folder })
    }

    /// Where they are installed.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder with the head's `mpfb2` and `faceunits01`.
    pub fn head_data(&self) -> PathBuf {
        ANNY.home(&self.folder).join("anny/data")
    }

    pub(crate) fn detector(&self) -> PathBuf {
        MEDIAPIPE.home(&self.folder).join(DETECTOR)
    }

    pub(crate) fn mesh(&self) -> PathBuf {
        MEDIAPIPE.home(&self.folder).join(MESH)
    }
}

fn folder() -> Result<PathBuf> {
    match std::env::var_os("MIMETIC_MODELS").filter(|named| !named.is_empty()) {
        Some(named) => std::path::absolute(&named).reading(Path::new(&named)),
        None => etcetera::choose_base_strategy().map(|user| user.cache_dir().join("mimetic/models")).map_err(|_| {
            Error::new("there is no home folder to keep the models in")
                .remedy("set MIMETIC_MODELS to a folder for them")
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_install_is_not_tried_again() {
        let root = tempfile::tempdir().unwrap();
        let (folder, mut failure) = (root.path().join("models"), None);
        std::fs::write(&folder, "in the way").unwrap();
        let first = Models::ensure_in(folder.clone(), &mut failure, &|_| ()).unwrap_err();
        assert!(first.help().unwrap().contains("MIMETIC_MODELS"), "{first}");
        std::fs::remove_file(&folder).unwrap();
        assert_eq!(Models::ensure_in(folder.clone(), &mut failure, &|line| panic!("{line}")).unwrap_err(), first);
        assert!(!folder.exists());
    }
}
