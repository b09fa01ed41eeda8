//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use mimetic_core::{IoContext, Result};
use tempfile::TempDir;

/// A hidden folder beside `target`, on the same disk so that a rename is all it takes.
fn scratch_beside(target: &Path) -> Result<TempDir> {
    let parent = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(parent).writing(parent)?;
    tempfile::Builder::new().prefix(".mimetic-partial-").tempdir_in(parent).writing(parent)
}

fn fill(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write(&mut file)?;
    file.into_inner()?.sync_all()
}

pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    make_file(path, |draft| fill(draft, write).writing(path))
}

/// For a file that another program writes, at the path that `make` is given.
pub fn make_file(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let scratch = scratch_beside(path)?;
    let draft = scratch.path().join("draft");
    make(&draft)?;
    fs::rename(&draft, path).writing(path)
}

/// A folder being filled, which vanishes unless it is published.
pub struct DraftFolder {
    scratch: TempDir,
    target: PathBuf,
}

impl DraftFolder {
    pub fn new(target: &Path) -> Result<Self> {
        let draft = Self { scratch: scratch_beside(target)?, target: target.to_owned() };
        fs::create_dir(draft.path()).writing(target)?;
        Ok(draft)
    }

    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("draft")
    }

    pub fn write(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        fill(&self.path().join(name), write).writing(&self.target.join(name))
    }

    /// Takes the target's place. Whatever else a user kept in the old folder stays, unless it is `outdated`.
    pub fn publish(self, outdated: &[&str]) -> Result<()> {
        if !self.target.exists() {
            return fs::rename(self.path(), &self.target).writing(&self.target);
        }
        // Through a link, it is the folder behind it that is replaced.
        let target = self.target.canonicalize().writing(&self.target)?;
        let kept = || -> std::io::Result<()> {
            for entry in walkdir::WalkDir::new(&target).min_depth(1) {
                let entry = entry?;
                let copy = self.path().join(entry.path().strip_prefix(&target).expect("the walk stays inside"));
                if entry.file_type().is_dir() {
                    fs::create_dir_all(copy)?;
                } else if !copy.exists() && outdated.iter().all(|name| entry.path() != target.join(name)) {
                    fs::hard_link(entry.path(), &copy).or_else(|_| fs::copy(entry.path(), &copy).map(drop))?;
                }
            }
            Ok(())
        };
        kept().and_then(|()| self.swap_with(&target)).writing(&self.target)
    }

    fn swap_with(&self, target: &Path) -> std::io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, self.path(), CWD, target, RenameFlags::EXCHANGE).or_else(|_| {
            // Network disks cannot swap in one step.
            let old = self.scratch.path().join("old");
            fs::rename(target, &old)?;
            fs::rename(self.path(), target).inspect_err(|_| drop(fs::rename(&old, target)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_changes_only_when_published_and_keeps_other_files() {
        let root = tempfile::tempdir().unwrap();
        let target = root.path().join("take");
        let draft = |text: &str| {
            let draft = DraftFolder::new(&target).unwrap();
            draft.write("curves", |out| out.write_all(text.as_bytes())).unwrap();
            draft
        };
        let read = |name: &str| fs::read_to_string(target.join(name)).unwrap();
        draft("first").publish(&[]).unwrap();
        write_file(&target.join("notes/mine"), |out| out.write_all(b"keep")).unwrap();
        drop(draft("abandoned"));
        assert_eq!(read("curves"), "first");
        draft("second").publish(&[]).unwrap();
        assert_eq!((read("curves"), read("notes/mine")), ("second".into(), "keep".into()));
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }
}
