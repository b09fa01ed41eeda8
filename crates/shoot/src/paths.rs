//! How a shoot's folders and files are named.

use std::path::{Component, Path, PathBuf};

use mimetic_core::{IoContext, Result};
use mimetic_files::resolved;

pub const SESSION_FILE: &str = "session.toml";
pub const TAKE_FILE: &str = "take.toml";

pub fn is_video(name: &str) -> bool {
    mimetic_media::is_video(Path::new(name))
}

/// Whether a path is a video's, and so a take by itself.
pub fn is_loose(path: &Path) -> bool {
    mimetic_media::is_video(path) && !path.is_dir()
}

/// Where a take's own settings are: its take.toml, or for a loose video, its whole name with `.toml` after it.
pub fn settings_file(take: &Path) -> PathBuf {
    if is_loose(take) { take.with_added_extension("toml") } else { take.join(TAKE_FILE) }
}

/// A take's or a session's folder, given that or its file.
pub fn take_folder(input: &Path) -> &Path {
    match input.parent().filter(|_| input.ends_with(TAKE_FILE) || input.ends_with(SESSION_FILE)) {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        Some(parent) => parent,
        _ => input,
    }
}

/// A path from the root, through the links that it was typed through.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let mut whole = PathBuf::new();
    for part in std::path::absolute(Path::new(".").join(path)).reading(path)?.components() {
        match part {
            Component::ParentDir => whole = resolved(&whole.join(part))?,
            _ => whole.push(part),
        }
    }
    Ok(whole)
}

/// A path from the root, shortened if it is in the working folder.
pub fn shown(whole: &Path) -> PathBuf {
    std::env::current_dir().ok().and_then(|here| whole.strip_prefix(here).ok()).unwrap_or(whole).to_owned()
}
