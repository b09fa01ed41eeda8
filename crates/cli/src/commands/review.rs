use mimetic_pipeline::{Exporter, Fault, find_performances, refresh_index, review};

use crate::arguments::Review;
use crate::console::{note, progress_bar, show};
use crate::failure::{Failure, Outcome};

pub fn run(arguments: &Review) -> Outcome {
    if arguments.drive.map.is_some() && arguments.drive.character.is_none() {
        return Err(Failure::Usage(
            mimetic_core::Error::new("a map shows only on a character").remedy("add --character RIG"),
        ));
    }
    let exporter = Exporter::new(arguments.drive.options()).map_err(Failure::Usage)?;
    let takes = find_performances(&arguments.results).map_err(Failure::Take)?;
    let (mut names, mut faults) = (Vec::new(), Vec::new());
    for (index, (name, folder)) in takes.iter().enumerate() {
        let bar = progress_bar(format_args!("[{}/{}] {name}", index + 1, takes.len()), 1);
        let outcome = exporter.open(folder, name).map_err(Fault::Take).and_then(|performance| {
            names.extend(performance.aliases.clone());
            review(performance, arguments.footage.as_deref(), &exporter, &|done, frames| {
                bar.set_length(frames as u64);
                bar.set_position(done as u64);
            })
        });
        drop(bar);
        match outcome {
            Ok((video, notes)) => {
                notes.iter().for_each(|text| note(format_args!("{name}: note: {text}")));
                show(video.display());
            }
            Err(fault) => faults.push((name, fault)),
        }
    }
    exporter.idle_edits(&names).iter().for_each(note);
    arguments.results.iter().try_for_each(|folder| refresh_index(folder)).map_err(Failure::Take)?;
    super::export::conclude(faults, takes.len())
}
