//! Which files an export reads, and which it writes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use mimetic_core::{Error, Result};

use super::Format;
use crate::result::{self, find_results, no_results};
use crate::session::resolved;

const PLACEHOLDER: &str = "{take}";

/// One take to export.
#[derive(Debug, Clone)]
pub struct ExportJob {
    /// Its path below the session, or its own name.
    pub name: String,
    /// A result's folder, or a curve file.
    pub input: PathBuf,
    pub outputs: Vec<(PathBuf, Format)>,
}

/// Each take in `inputs`, with its name.
pub fn find_performances(inputs: &[PathBuf]) -> Result<Vec<(String, PathBuf)>> {
    let mut found: Vec<(String, PathBuf)> = Vec::new();
    for input in inputs {
        // A result's own files stand for it, since it knows its rate and its rig.
        let is_own = input.ends_with(result::MANIFEST) || input.ends_with(result::CURVES);
        let input = if is_own && input.with_file_name(result::MANIFEST).exists() {
            &Path::new(".").join(input).with_file_name("")
        } else {
            input
        };
        let (real, takes) =
            (resolved(input)?, if input.is_file() { vec![input.clone()] } else { find_results(input)? });
        if takes.is_empty() {
            return Err(no_results(input));
        }
        let own_name = if input.is_file() { input.file_stem() } else { real.file_name() };
        for take in takes {
            let below = take.strip_prefix(input).ok().filter(|below| !below.as_os_str().is_empty());
            let name = below.map(Path::as_os_str).or(own_name).unwrap_or("take".as_ref());
            found.push((name.to_string_lossy().into_owned(), take));
        }
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|(_, take)| seen.insert(take.canonicalize().ok()));
    Ok(found)
}

/// With `formats`, `output` is a folder. Otherwise it is a file, whose name may hold `{take}`.
pub fn plan_export(
    takes: Vec<(String, PathBuf)>,
    output: &Path,
    formats: &[Format],
    protected: &[&Path],
) -> Result<Vec<ExportJob>> {
    let pattern = output.to_str().filter(|text| text.contains(PLACEHOLDER));
    if takes.len() > 1 && pattern.is_none() && formats.is_empty() {
        return Err(Error::in_file(output, format!("this is one file, and there are {} takes", takes.len()))
            .remedy("write -o 'curves/{take}.fbx', or -o curves --format fbx,csv"));
    }
    if !formats.is_empty() && Format::of(output).is_ok() && !output.is_dir() {
        return Err(Error::in_file(output, "this names a format, and so does --format")
            .remedy("give -o a folder, or leave --format out"));
    }
    let mut writers: HashMap<String, &Path> = HashMap::new();
    let inputs: Vec<&Path> = takes.iter().map(|(_, input)| input.as_path()).chain(protected.iter().copied()).collect();
    let mut jobs = Vec::new();
    for (name, input) in &takes {
        let base = pattern.map(|pattern| PathBuf::from(pattern.replace(PLACEHOLDER, name)));
        let mut outputs = Vec::new();
        for &format in formats {
            let mut path = base.clone().unwrap_or_else(|| output.join(name)).into_os_string();
            path.push(format.ending());
            outputs.push((PathBuf::from(path), format));
        }
        if formats.is_empty() {
            outputs.push((base.unwrap_or(output.to_owned()), Format::of(output)?));
        }
        for (path, _) in &outputs {
            check_writable(path, &inputs)?;
            // An animator's disk may not tell letter cases apart.
            if let Some(other) =
                writers.insert(resolved(path)?.to_string_lossy().to_lowercase(), input).filter(|other| other != input)
            {
                return Err(Error::in_file(
                    path,
                    format!("{} and {} would both be written here", other.display(), input.display()),
                )
                .remedy("give the folder that holds both, or export them one at a time"));
            }
        }
        jobs.push(ExportJob { name: name.clone(), input: input.clone(), outputs });
    }
    Ok(jobs)
}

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

/// Forgetting `--character` in `--character hero.glb -o hero.glb` must not cost anyone their character.
pub fn check_not_a_rig(path: &Path, format: Format) -> Result<()> {
    let (start, ours): (&[&[u8]], &[u8]) = match format {
        Format::Glb => (&[b"glTF"], b"\"start_timecode\""),
        Format::Fbx => (&[b"Kaydara", b"; FBX"], b"Mimetic"),
        _ => return Ok(()),
    };
    let bytes = std::fs::read(path).unwrap_or_default();
    if start.iter().any(|start| bytes.starts_with(start)) && !bytes.windows(ours.len()).any(|window| window == ours) {
        return Err(Error::in_file(path, "this exists, and is not an earlier export")
            .remedy("write to another name, or replace it with --force"));
    }
    Ok(())
}
