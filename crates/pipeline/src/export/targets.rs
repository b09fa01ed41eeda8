//! What an export may not write over.

use std::io::Read;
use std::path::Path;

use mimetic_core::{Error, Result, text};

use crate::result;

/// Refuses to replace an input, or any result's own file.
pub fn check_writable(path: &Path, inputs: &[&Path]) -> Result<()> {
    let Ok(real) = path.canonicalize() else { return Ok(()) };
    let cause = if result::FILES.iter().any(|name| real.ends_with(name)) && real.with_file_name(result::POINTS).exists()
    {
        "this file is part of the result"
    } else if real.is_dir() {
        "this is a folder"
    } else if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == real)) {
        "this is one of the inputs, which are never replaced"
    } else {
        return Ok(());
    };
    Err(Error::in_file(path, cause).remedy("write to another name"))
}

/// Forgetting `--character` in `--character hero.glb -o hero.glb` must not cost anyone their character, nor a
/// plate their footage.
pub fn check_is_ours(path: &Path) -> Result<()> {
    // Sound, video and pictures have their tags at the front.
    const FRONT: u64 = 32 << 20;
    let (start, ours, length): (&[&[u8]], &[u8], u64) = match text::extension(path).as_str() {
        "glb" => (&[b"glTF"], b"\"start_timecode\"", u64::MAX),
        "fbx" => (&[b"Kaydara", b"; FBX"], b"Mimetic", u64::MAX),
        "wav" | "mov" | "png" => (&[b""], b"Mimetic", FRONT),
        _ => return Ok(()),
    };
    let mut bytes = Vec::new();
    let exists = std::fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).is_ok();
    if exists
        && start.iter().any(|start| bytes.starts_with(start))
        && !bytes.windows(ours.len()).any(|window| window == ours)
    {
        return Err(Error::in_file(path, "this exists, and is not an earlier export")
            .remedy("write to another name, or replace it with --force"));
    }
    Ok(())
}
