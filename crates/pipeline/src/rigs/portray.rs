//! An actor's rig, from footage and the built-in head.

use std::path::Path;

use mimetic_authoring::{Portrayal, Portrayer};
use mimetic_core::Result;
use mimetic_engine::Brief;
use mimetic_rig::Atlas;

use super::Output;
use crate::models::{built_in_head, networks};
use crate::session::take_folder;
use crate::take::Take;
use crate::{Config, Overrides, Progress};

/// Gives what the user should know.
pub(crate) fn portray(
    takes: &[Brief],
    config: &Config,
    atlas: &Atlas,
    output: Output,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<String>> {
    let portrayer = Portrayer {
        networks: networks()?,
        stock: &built_in_head(atlas)?,
        atlas,
        settings: config.tracking,
        losses: &config.losses,
        progress: &|stage, done, frames| progress(Progress { stage, done, frames }),
    };
    let Portrayal { rig, scene } = portrayer.portray(takes)?;
    output.write_rig(&rig, atlas, &scene, None)
}

/// From one take or video, with the face at rest in `frame` if that is given.
pub fn fit_built_in(
    (take, flags): (&Path, &Overrides),
    frame: Option<usize>,
    (config, atlas): (&Config, &Atlas),
    output: Output,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<String>> {
    let take = Take::read(take_folder(take))?.overridden(flags);
    flags.check(take.is_loose())?;
    let take = if frame.or(take.neutral_frame).is_none() { take.neutral_source()?.unwrap_or(take) } else { take };
    let brief = Brief { neutral_frame: frame.or(take.neutral_frame), ..take.brief()? };
    let warnings = brief.footage.warnings.clone();
    Ok([warnings, portray(&[brief], config, atlas, output, progress)?].concat())
}
