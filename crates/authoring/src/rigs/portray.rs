//! An actor's rig, from footage and the built-in head.

use std::path::Path;

use mimetic_core::{ErrorKind, Result, Scene};
use mimetic_engine::{Brief, Config, Watcher};
use mimetic_formats::gltf::Document;
use mimetic_rig::{Atlas, Declared};
use mimetic_shoot::{Overrides, Take, built_in_head, networks, take_folder};

use super::Output;
use crate::portrayal::{Portrayal, Portrayer};

fn portray(takes: &[Brief], config: &Config, atlas: &Atlas, progress: Watcher) -> Result<Portrayal> {
    let (networks, stock) = (networks()?, &built_in_head(atlas)?);
    let portrayer = Portrayer { networks, stock, atlas, settings: config.tracking, losses: &config.losses, progress };
    portrayer.portray(takes).map_err(|error| error.of_kind(ErrorKind::Capture))
}

/// As the bytes of a `.glb`.
pub fn make_rig(takes: &[Brief], config: &Config, atlas: &Atlas, progress: Watcher) -> Result<Vec<u8>> {
    let Portrayal { rig, scene } = portray(takes, config, atlas, progress)?;
    let declared = Declared::text_for(&rig, atlas);
    Document::of_rig(&Scene { mesh: rig.mesh, ..scene }, None)?.0.declaring(&declared).into_glb()
}

/// From one take or video, with the face at rest in `frame` if that is given.
pub fn fit_built_in(
    (take, flags): (&Path, &Overrides),
    frame: Option<usize>,
    (config, atlas): (&Config, &Atlas),
    output: Output,
    progress: Watcher,
) -> Result<Vec<String>> {
    let take = Take::read(take_folder(take))?.overridden(flags);
    flags.check(take.is_loose())?;
    let take = if frame.or(take.neutral_frame).is_none() { take.neutral_source()?.unwrap_or(take) } else { take };
    let brief = Brief { neutral_frame: frame.or(take.neutral_frame), ..take.brief()? };
    let warnings = brief.footage.warnings.clone();
    let Portrayal { rig, scene } = portray(&[brief], config, atlas, progress)?;
    Ok([warnings, output.write_rig(&rig, atlas, &scene, None)?].concat())
}
