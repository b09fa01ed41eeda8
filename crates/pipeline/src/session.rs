use std::path::{Component, Path, PathBuf};

use mimetic_core::{Error, IoContext, Result};
use walkdir::WalkDir;

use crate::take::{TAKE_FILE, Take};

/// One take to solve.
#[derive(Debug, Clone)]
pub struct Job {
    /// Its path below the session, or its folder's name.
    pub name: String,
    pub folder: PathBuf,
    pub result: PathBuf,
}

/// A take's folder, given that or its `take.toml`.
pub(crate) fn take_folder(input: &Path) -> &Path {
    match input.parent() {
        Some(parent) if input.ends_with(TAKE_FILE) && parent.as_os_str().is_empty() => {
            Path::new(".")
        }
        Some(parent) if input.ends_with(TAKE_FILE) => parent,
        _ => input,
    }
}

/// Where a path leads, whether or not its last parts exist yet.
fn resolved(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).writing(path)?.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

pub(crate) fn keep_outside(output: &Path, input: &Path) -> Result<()> {
    if resolved(output)?.starts_with(resolved(input)?) {
        return Err(Error::in_file(
            output,
            format!("this is inside {}, and input folders are never written to", input.display()),
        )
        .remedy("give -o a folder outside the footage"));
    }
    Ok(())
}

/// The folders that a take reads pictures from, which may lie outside its own.
pub(crate) fn input_folders(folder: &Path) -> Vec<PathBuf> {
    let media =
        Take::read(folder).into_iter().flat_map(|take| take.cameras).map(|camera| camera.media);
    media.filter(|media| media.is_dir()).chain([folder.to_owned()]).collect()
}

/// Every take in or below `inputs`, in order of name, each with its place in `out`.
pub fn find_takes(inputs: &[PathBuf], out: &Path) -> Result<Vec<Job>> {
    let mut jobs: Vec<Job> = Vec::new();
    let mut protected = Vec::new();
    for input in inputs.iter().map(|input| take_folder(input)) {
        let real = input.canonicalize().reading(input)?;
        let folders = takes_below(input);
        if folders.is_empty() {
            return Err(Error::in_file(input, format!("there is no {TAKE_FILE} here or below"))
                .remedy("give a take's folder, or a session folder that holds takes"));
        }
        protected.push(input.to_owned());
        for folder in folders {
            let below =
                folder.strip_prefix(input).ok().filter(|below| !below.as_os_str().is_empty());
            let name = below.unwrap_or(Path::new(real.file_name().unwrap_or("take".as_ref())));
            let job = Job {
                name: name.to_string_lossy().into_owned(),
                result: out.join(name),
                folder: folder.clone(),
            };
            match jobs.iter().find(|other| {
                other.result.starts_with(&job.result) || job.result.starts_with(&other.result)
            }) {
                None => jobs.push(job),
                Some(other) if other.folder.canonicalize().ok() == folder.canonicalize().ok() => {}
                Some(other) => {
                    let cause = format!(
                        "{} and {} would both be written here",
                        other.folder.display(),
                        folder.display()
                    );
                    return Err(Error::in_file(&job.result, cause).remedy(
                        "give the session folder that holds both, or solve them into two folders",
                    ));
                }
            }
            protected.extend(input_folders(&folder));
        }
    }
    let protected: Vec<(PathBuf, &PathBuf)> =
        protected.iter().map(|input| Ok((resolved(input)?, input))).collect::<Result<_>>()?;
    for job in &jobs {
        let result = resolved(&job.result)?;
        protected
            .iter()
            .filter(|(real, _)| result.starts_with(real))
            .try_for_each(|(_, input)| keep_outside(&job.result, input))?;
    }
    Ok(jobs)
}

/// A folder that cannot be listed counts as a take, so that it is reported and not passed over.
fn takes_below(input: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    let mut walk = WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() => {}
            Ok(entry)
                if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") =>
            {
                walk.skip_current_dir()
            }
            Ok(entry) if entry.path().join(TAKE_FILE).symlink_metadata().is_ok() => {
                folders.push(entry.into_path());
                walk.skip_current_dir();
            }
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => folders.extend(error.path().map(Path::to_owned)),
        }
    }
    folders
}
