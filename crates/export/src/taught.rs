//! An artist's poses, as an exporter holds them.

use std::path::Path;
use std::sync::{Arc, Mutex};

use mimetic_core::{Curve, Error, Result};
use mimetic_retarget::{Lessons, Poses};
use mimetic_rig::Puppet;
use mimetic_shoot::RigFile;

use crate::sculpt::with_sculpts;

/// The poses for one actor's takes, and what the character does in each of them untaught.
pub type Prepared = (Lessons, Vec<Curve>);

#[derive(Default)]
pub struct Taught {
    pub poses: Poses,
    pub sculpted: Option<Puppet>,
    /// For each pose, why its sculpt is of no use. That stops only the takes of its own actor.
    pub faults: Vec<Option<Error>>,
    /// The next take most likely needs the same.
    pub last: Mutex<Option<(String, Arc<Prepared>)>>,
}

impl Taught {
    pub fn read(file: Option<&Path>, character: Option<&RigFile>) -> Result<Self> {
        let mut poses = file.map(Poses::read).transpose()?.unwrap_or_default();
        let (sculpted, faults) =
            character.map(|character| with_sculpts(&character.puppet, &mut poses.0)).unwrap_or_default();
        Ok(Self { poses, sculpted, faults, last: Mutex::default() })
    }

    pub fn sculpts(&self) -> impl Iterator<Item = &Path> {
        self.poses.0.iter().filter_map(|pose| Some(pose.sculpt.as_ref()?.0.as_path()))
    }
}
