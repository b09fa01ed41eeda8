//! Tells whether stored points still belong to a take's inputs.

use std::os::unix::fs::MetadataExt;

use mimetic_core::{IoContext, Result};
use mimetic_track::{REVISION, Settings, Skin};
use xxhash_rust::xxh3::Xxh3;

use crate::take::Take;

/// A digest of everything that tracking depends on, apart from the take.
#[derive(Clone)]
pub struct Fingerprint(Xxh3);

impl Fingerprint {
    pub fn new(rig_file: &[u8], skin: &Skin, settings: Settings) -> Self {
        let mut digest = Xxh3::new();
        digest.update(rig_file);
        let rest = (REVISION, &skin.rig.reading, &skin.anchors, settings.to_toml());
        digest.update(&serde_json::to_vec(&rest).expect("these all serialise"));
        Self(digest)
    }

    pub fn of(&self, take: &Take) -> Result<String> {
        let mut whole = self.clone();
        take.neutral_source()?.iter().chain([take]).try_for_each(|take| whole.add(take))?;
        Ok(format!("{:032x}", whole.0.digest128()))
    }

    /// Footage is known by its size and time of change, since reading it is what this saves.
    fn add(&mut self, take: &Take) -> Result<()> {
        let digest = &mut self.0;
        digest.update(&std::fs::read(&take.calibration).reading(&take.calibration)?);
        digest.update(format!("{:?} {:?}", take.neutral_frame, take.rate.map(String::from)).as_bytes());
        for camera in &take.cameras {
            digest.update(format!("camera {:?}", camera.offset).as_bytes());
            std::fs::metadata(&camera.media).reading(&camera.media)?;
            for entry in walkdir::WalkDir::new(&camera.media).max_depth(1).sort_by_file_name().into_iter().flatten() {
                let Some(file) = std::fs::metadata(entry.path()).ok().filter(std::fs::Metadata::is_file) else {
                    continue;
                };
                digest.update(entry.file_name().as_encoded_bytes());
                digest.update(format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec()).as_bytes());
            }
        }
        Ok(())
    }
}
