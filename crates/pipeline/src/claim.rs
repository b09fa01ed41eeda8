//! One writer at a time for each output, on any number of machines that share its disk.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mimetic_core::{IoContext, Result};
use xxhash_rust::xxh3::xxh3_64;

const LOCK: &str = "lock";
/// While a scratch folder holds this, it outlasts its claim.
pub const CHECKPOINT: &str = "checkpoint.json";

/// The right to write one path, and a scratch folder beside it. The system frees the lock of a killed
/// process, and the next claim inherits its folder.
pub struct Claim {
    scratch: PathBuf,
    _lock: File,
}

/// A hidden path of ours that belongs to `target`, on the same disk so that a rename is all it takes.
pub fn hidden_beside(target: &Path, kind: &str) -> PathBuf {
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    target.with_file_name(format!(".mimetic-{kind}-{:016x}", xxh3_64(name)))
}

pub fn scratch_of(target: &Path) -> PathBuf {
    hidden_beside(target, "partial")
}

impl Claim {
    pub fn wait_for(target: &Path) -> Result<Self> {
        Ok(Self::take(target, true)?.expect("it waited"))
    }

    /// None if another process has it, unless this is to `wait`.
    pub fn take(target: &Path, wait: bool) -> Result<Option<Self>> {
        const ATTEMPTS: usize = 1000;
        let scratch = scratch_of(target);
        let path = scratch.join(LOCK);
        let attempt = || {
            fs::create_dir_all(&scratch)?;
            let lock = File::options().append(true).create(true).open(&path)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) if wait => lock.lock()?,
                Err(TryLockError::WouldBlock) => return Ok(None),
                other => other?,
            }
            let is_current = fs::metadata(&path)?.ino() == lock.metadata()?.ino();
            if is_current { Ok(Some(lock)) } else { Err(std::io::Error::from(ErrorKind::NotFound)) }
        };
        // The last holder removes the lock and its folder, perhaps just as we reach for them.
        let is_race = |error: &std::io::Error| {
            [ErrorKind::NotFound, ErrorKind::AlreadyExists, ErrorKind::StaleNetworkFileHandle].contains(&error.kind())
        };
        let settled = (1..ATTEMPTS).map(|_| attempt()).find(|outcome| !outcome.as_ref().is_err_and(is_race));
        let lock = settled.unwrap_or_else(attempt).writing(target)?;
        Ok(lock.map(|lock| Self { scratch, _lock: lock }))
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.join(name)
    }

    /// That path, cleared of whatever a killed run left there.
    pub fn fresh(&self, name: &str) -> PathBuf {
        let path = self.scratch(name);
        remove(&path);
        path
    }
}

/// What cannot be removed is only litter.
fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.scratch(CHECKPOINT).exists() {
            let entries = fs::read_dir(&self.scratch).into_iter().flatten().flatten();
            entries.filter(|entry| entry.file_name() != LOCK).for_each(|entry| remove(&entry.path()));
            remove(&self.scratch(LOCK));
            let _ = fs::remove_dir(&self.scratch);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rivals_take_turns_and_leave_nothing_behind() {
        let root = tempfile::tempdir().unwrap();
        let count = root.path().join("count");
        fs::write(&count, "0").unwrap();
        let add = || {
            let _claim = Claim::wait_for(&count).unwrap();
            assert!(Claim::take(&count, false).unwrap().is_none());
            let was: usize = fs::read_to_string(&count).unwrap().parse().unwrap();
            fs::write(&count, (was + 1).to_string()).unwrap();
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..100).for_each(|_| add())))));
        assert_eq!(fs::read_to_string(&count).unwrap(), "400");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }
}
