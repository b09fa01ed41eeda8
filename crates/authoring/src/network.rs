//! From a rig, and any takes that were solved on it, to the solver's network.

use std::path::{Path, PathBuf};

use mimetic_core::{Error, Result, text};
use mimetic_engine::{Actor, Watcher};
use mimetic_files::Gate;
use mimetic_shoot::teach;
use mimetic_solve::Model;
use mimetic_solve::network::{Guess, Sight};
use mimetic_store::Solved;
use mimetic_train::{Learned, Recording};

use crate::solves::Solves;

/// Writes `output`. Also gives how many of the takes' frames it learned from.
pub fn train_network(
    actor: &Actor,
    results: &[PathBuf],
    seed: u64,
    (output, gate): (&Path, &Gate),
    progress: Watcher,
) -> Result<(Learned, usize)> {
    if text::extension(output) != "safetensors" {
        return Err(Error::in_file(output, "a network cannot be written in that format")
            .remedy("end its name with .safetensors"));
    }
    gate.check([output])?;
    let solves = Solves::open(results, &actor.rig, actor.file.display())?;
    let recording = |take: &Solved| {
        let (tracking, frames) = (take.tracking(), solves.frames(take)?);
        let model = Model::new(&actor.rig, &tracking.anchors, tracking.head, &[]);
        let sights = frames.iter().map(|(_, seen)| Sight::new(&model, seen)).collect();
        let solved = frames
            .into_iter()
            .map(|(state, _)| Guess { pose: tracking.head.pose(&state.slip), activations: state.activations });
        Ok(Recording { model, coarseness: tracking.coarseness(), sights, solved: solved.collect() })
    };
    let mut recordings: Vec<Recording> = solves.takes.iter().map(recording).collect::<Result<_>>()?;
    recordings.retain(|recording| !recording.sights.is_empty());
    let learned = teach(actor, &recordings, seed, progress)?;
    gate.write(output, |out| out.write_all(&learned.network.to_bytes()))?;
    Ok((learned, recordings.iter().map(|recording| recording.sights.len()).sum()))
}
