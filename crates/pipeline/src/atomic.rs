//! Output that appears whole or not at all.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use mimetic_core::{IoContext, Result};

use crate::claim::{CHECKPOINT, Claim};
use crate::session::resolved;

const DRAFT: &str = "draft";
/// Where a folder waits while another is moved into its place.
const OLD: &str = "old";

pub fn fill(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write(&mut file)?;
    file.into_inner()?.sync_all()
}

pub fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
    make_file(path, |draft| fill(draft, write).writing(path))
}

/// For a file that another program writes, at the path that `make` is given.
pub fn make_file(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let claim = Claim::wait_for(path)?;
    // That program may outlive a killed run, so each run has a name of its own.
    let draft = claim.fresh(&format!("{DRAFT}-{}", std::process::id()));
    make(&draft)?;
    fs::rename(&draft, path).writing(path)
}

/// A second name for a file, or a copy on a disk that has no such thing.
pub fn link(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::hard_link(from, to).or_else(|_| fs::copy(from, to).and_then(|_| File::open(to)?.sync_all()))
}

/// A folder being filled, which vanishes unless it is published. Nothing else changes its target meanwhile.
pub struct DraftFolder {
    pub claim: Claim,
    /// As the user knows it.
    target: PathBuf,
    /// Through a link, it is the folder behind it that is replaced.
    real: PathBuf,
}

impl DraftFolder {
    pub fn wait_for(target: &Path) -> Result<Self> {
        Ok(Self::new(target, true)?.expect("it waited"))
    }

    /// None if another process is writing the target, unless this is to `wait`.
    pub fn new(target: &Path, wait: bool) -> Result<Option<Self>> {
        let real = resolved(target)?;
        let Some(claim) = Claim::take(&real, wait)? else { return Ok(None) };
        if claim.scratch(OLD).exists() && !real.exists() {
            fs::rename(claim.scratch(OLD), &real).writing(target)?;
        }
        fs::create_dir(claim.fresh(DRAFT)).writing(target)?;
        Ok(Some(Self { claim, target: target.to_owned(), real }))
    }

    pub fn path(&self) -> PathBuf {
        self.claim.scratch(DRAFT)
    }

    pub fn write(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> std::io::Result<()>) -> Result<()> {
        fill(&self.path().join(name), write).writing(&self.target.join(name))
    }

    /// Takes the target's place. Whatever else a user kept in the old folder stays, unless it is `outdated`.
    pub fn publish(self, outdated: &[&str]) -> Result<()> {
        let publish = || {
            if self.real.exists() {
                self.carry_over(outdated)?;
                self.swap()?;
            } else {
                fs::rename(self.path(), &self.real)?;
            }
            self.claim.fresh(CHECKPOINT);
            Ok(())
        };
        publish().writing(&self.target)
    }

    fn carry_over(&self, outdated: &[&str]) -> std::io::Result<()> {
        for entry in walkdir::WalkDir::new(&self.real).min_depth(1) {
            let entry = entry?;
            let copy = self.path().join(entry.path().strip_prefix(&self.real).expect("the walk stays inside"));
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy)?;
            } else if !copy.exists() && outdated.iter().all(|name| entry.path() != self.real.join(name)) {
                link(entry.path(), &copy)?;
            }
        }
        Ok(())
    }

    fn swap(&self) -> std::io::Result<()> {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        renameat_with(CWD, self.path(), CWD, &self.real, RenameFlags::EXCHANGE).or_else(|_| {
            // Network disks cannot swap in one step.
            let old = self.claim.fresh(OLD);
            fs::rename(&self.real, &old)?;
            fs::rename(self.path(), &self.real).inspect_err(|_| drop(fs::rename(&old, &self.real)))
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
            let draft = DraftFolder::wait_for(&target).unwrap();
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

        // As a run leaves it that is killed between its two renames.
        let scratch = crate::claim::scratch_of(&target);
        fs::create_dir(&scratch).and_then(|()| fs::rename(&target, scratch.join(OLD))).unwrap();
        drop(draft("abandoned"));
        assert_eq!(read("curves"), "second");
    }
}
