//! Each muscle fibre's strain, as curves.

use std::path::Path;

use mimetic_core::{Control, Curve, FileSpace, Result};
use mimetic_rig::{Atlas, Rig};
use mimetic_rigging::Gauge;
use rayon::prelude::*;

use crate::mesh_file::find_head;

/// `controls` are the curves of the rig's file, which is in `space`.
pub fn curves(
    rig: &Rig,
    space: FileSpace,
    landmarks: Option<&Path>,
    atlas: &Atlas,
    controls: &[Curve],
    frames: usize,
) -> Result<Vec<Curve>> {
    let gauge = Gauge::new(rig, &find_head(&rig.mesh, space, landmarks, &rig.reading.landmarks)?, atlas);
    let driver = |muscle: &mimetic_rig::Muscle| {
        muscle
            .settings()
            .iter()
            .find_map(|setting| Some((controls.iter().find(|curve| curve.name == setting.name)?, setting.at)))
    };
    let drivers: Vec<Option<(&Curve, f64)>> = rig.muscles().iter().map(driver).collect();
    let row = |frame: usize| {
        let activations: Vec<f64> = drivers
            .iter()
            .map(|driver| driver.map_or(0.0, |(curve, at)| (curve.values[frame] / at).max(0.0)))
            .collect();
        gauge.strains(&rig.mix(&activations).weights)
    };
    let rows: Vec<Vec<f64>> = (0..frames).into_par_iter().map(row).collect();
    Ok(gauge
        .names
        .iter()
        .enumerate()
        .map(|(at, name)| Curve::new(name, Control::Attribute, rows.iter().map(|row| row[at]).collect()))
        .collect())
}
