//! Fetches wheels with the user's own pip, so that their mirror, proxy and certificates apply.

use std::path::Path;
use std::process::{Command, Stdio};

use mimetic_core::{Error, Result};

use super::wheel::Wheel;

/// One Python and one platform, so that every machine gets the same files.
const DOWNLOAD: &str = "download --no-deps --only-binary=:all: --python-version 3.11 --platform manylinux_2_28_x86_64";
/// With no network, pip's own settings would keep trying for minutes.
const BRIEFLY: &str = "--retries 1 --timeout 10 --no-input --disable-pip-version-check --quiet";
const WAYS_TO_RUN: [&[&str]; 5] =
    [&["python3", "-m", "pip"], &["pip3"], &["pip"], &["python", "-m", "pip"], &["py", "-m", "pip"]];

/// The command that puts these wheels in the folder `DIR`.
pub fn by_hand(wheels: &[Wheel]) -> String {
    let requirements: Vec<String> = wheels.iter().map(Wheel::requirement).collect();
    format!("pip {DOWNLOAD} -d DIR {}", requirements.join(" "))
}

pub fn download(wheel: &Wheel, into: &Path) -> Result<()> {
    let command = |words: &[&str]| {
        let mut command = Command::new(words[0]);
        // Python would import a `pip.py` from the folder that it starts in.
        command.args(&words[1..]).current_dir(into).stdin(Stdio::null());
        command
    };
    let failed = |why: &str| Error::new(format!("{} cannot be fetched: {why}", wheel.about));
    let works = |words: &&[&str]| command(words).arg("--version").output().is_ok_and(|ran| ran.status.success());
    let pip = WAYS_TO_RUN.into_iter().find(works).ok_or_else(|| failed("pip is not installed"))?;
    let ran = (command(pip).args(DOWNLOAD.split(' ')).args(BRIEFLY.split(' ')))
        .args(["-d", ".", &wheel.requirement()])
        .output()
        .map_err(|error| failed(&error.to_string()))?;
    if ran.status.success() && into.join(wheel.file_name()).is_file() {
        return Ok(());
    }
    Err(match String::from_utf8_lossy(&ran.stderr).lines().rfind(|line| !line.trim().is_empty()) {
        Some(last) => failed(&format!("pip says \"{}\"", last.trim())),
        None => failed(&format!("pip did not bring {}", wheel.file_name())),
    })
}
