//! Puts wheels' files in place, each wheel whole or not at all.

use std::fs;
use std::path::Path;

use mimetic_core::{Error, IoContext, Result};

use super::pip;
use super::wheel::Wheel;

const LOCK: &str = ".mimetic-lock";
/// How the names of unfinished installs begin.
const UNFINISHED: &str = ".mimetic-unfinished-";

pub fn install(wheels: &[Wheel], folder: &Path, from: Option<&Path>, say: &dyn Fn(&str)) -> Result<()> {
    let is_wanting = |wheel: &&Wheel| !wheel.is_whole(&wheel.home(folder));
    // A folder that is complete may be read-only.
    if !wheels.iter().any(|wheel| is_wanting(&wheel)) {
        return Ok(());
    }
    let _lock = lock(folder, say).map_err(|error| {
        error.remedy("set MIMETIC_MODELS to a folder that you may write in, and run `mimetic models install`")
    })?;
    for entry in fs::read_dir(folder).reading(folder)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(UNFINISHED) {
            // What a killed install left does no harm if it has to stay.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
    for wheel in wheels.iter().filter(is_wanting) {
        let (home, work) = (wheel.home(folder), tempfile::TempDir::with_prefix_in(UNFINISHED, folder).writing(folder)?);
        if home.exists() {
            say(&format!("{} is damaged, and will be replaced", home.display()));
        }
        let by_hand = pip::by_hand(wheels);
        let remedy = match from {
            Some(from) => {
                say(&format!("Installing {} from {}", wheel.about, from.join(wheel.file_name()).display()));
                format!("fill the folder by `{by_hand}`, and run `mimetic models install --from DIR`")
            }
            None => {
                say(&format!("Fetching {}: {} from pip's package index", wheel.about, wheel.requirement()));
                format!(
                    "run `mimetic models install` with pip and a network; or bring a folder that `{by_hand}` \
                     has filled elsewhere, and add `--from DIR`"
                )
            }
        };
        let (file, unpacked) = (from.unwrap_or(work.path()).join(wheel.file_name()), work.path().join("new"));
        let fetched = match from {
            Some(_) if !file.is_file() => Err(Error::in_file(&file, "no such file")),
            Some(_) => Ok(()),
            None => pip::download(wheel, work.path()),
        };
        fetched
            .and_then(|()| wheel.unpack(&file, &unpacked))
            .map_err(|error| if error.help().is_some() { error } else { error.remedy(remedy) })?;
        if home.symlink_metadata().is_ok() {
            fs::rename(&home, work.path().join("old")).writing(&home)?;
        }
        fs::rename(&unpacked, &home).writing(&home)?;
    }
    Ok(())
}

/// Held until the file is dropped, or the process ends.
fn lock(folder: &Path, say: &dyn Fn(&str)) -> Result<fs::File> {
    let path = folder.join(LOCK);
    fs::create_dir_all(folder).writing(folder)?;
    let file = fs::File::options().create(true).append(true).open(&path).writing(&path)?;
    if let Err(refusal) = file.try_lock() {
        if matches!(refusal, fs::TryLockError::WouldBlock) {
            say(&format!("Waiting for another install into {}", folder.display()));
        }
        file.lock().writing(&path)?;
    }
    Ok(file)
}
