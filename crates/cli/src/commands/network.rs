use mimetic_api::Result;
use mimetic_api::tools::{Gate, Progress, load_actor, train_network};

use crate::arguments::TrainNetwork;
use crate::console::{progress_bar, show};

pub fn train(TrainNetwork { results, rig, atlas, seed, output, .. }: &TrainNetwork, gate: &Gate) -> Result<()> {
    let (actor, bar) = (load_actor(rig, atlas.as_deref(), None)?, progress_bar("training", 1));
    let progress = |Progress { done, frames, .. }| {
        bar.set_length(frames as u64);
        bar.set_position(done as u64);
        Ok(())
    };
    let (learned, solved_frames) = train_network(&actor, results, *seed, (output, gate), &progress)?;
    drop(bar);
    let (count, mock_frames, [active, resting]) =
        (learned.network.parameter_count(), learned.mock_frames, learned.errors);
    show(format_args!(
        "{}: {count} parameters, from {mock_frames} mock frames and {solved_frames} solved ones.",
        output.display()
    ));
    show(format_args!(
        "On mock takes that were held back, active curves are off by {active:.3}, and resting ones by {resting:.3}."
    ));
    Ok(())
}
