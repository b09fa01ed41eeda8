//! A rig, adapted to the takes that were solved on it.

use std::path::PathBuf;

use mimetic_core::{Error, Result};
use mimetic_rig::Atlas;
use mimetic_rigging::{Refined, Refiner, Rehearsal};
use mimetic_shoot::RigFile;
use mimetic_solve::LossSpec;
use mimetic_store::Solved;

use super::Output;
use crate::solves::Solves;

const LEAST_FRAMES: usize = 20;

/// Also gives how many frames it learned from.
pub fn refine(
    file: &RigFile,
    results: &[PathBuf],
    losses: &[LossSpec],
    atlas: &Atlas,
    output: Output,
) -> Result<(Refined, usize, Vec<String>)> {
    output.check(&["glb"], &file.files().collect::<Vec<_>>())?;
    let rig = &file.puppet.rig;
    let solves = Solves::open(results, rig, file.path.display())?;
    let solved = &solves.takes;
    if let Some(odd) = solved.iter().find(|take| take.tracking().anchors != solved[0].tracking().anchors) {
        return Err(Error::in_file(&odd.folder, "it was tracked at other points than the takes before it").remedy(
            "solve them all with one `tracking.points`, and refine on helmet takes or on other footage, not on both",
        ));
    }
    let rehearsal = |take: &Solved| {
        let tracking = take.tracking();
        Ok(Rehearsal {
            head: tracking.head,
            cameras: tracking.cameras.clone(),
            seconds_apart: solves.stride as f64 / tracking.clock.rate.fps(),
            rest_is_estimated: tracking.misfit.expression_is_estimated,
            frames: solves.frames(take)?,
        })
    };
    let mut takes: Vec<Rehearsal> = solved.iter().map(rehearsal).collect::<Result<_>>()?;
    let frames = takes.iter().map(|take| take.frames.len()).sum();
    if frames < LEAST_FRAMES {
        return Err(Error::in_file(
            &results[0],
            format!("only {frames} frames were seen well, and {LEAST_FRAMES} is the least"),
        )
        .remedy("add a range of motion"));
    }
    let first = solved[0].tracking();
    let coarseness = first.guidance.as_ref().map_or(1.0, |guidance| guidance.coarseness);
    let refiner = Refiner {
        anatomy: &file.anatomy,
        atlas,
        anchors: &first.anchors,
        openings: first.openings(),
        teeth: first.teeth(),
        tongue: first.tongue,
        losses,
        coarseness,
    };
    let refined = refiner.refine(rig, &mut takes)?;
    let notes = output.write_rig(&refined.rig, atlas, &file.puppet.scene, file.original.as_ref())?;
    Ok((refined, frames, notes))
}
