use mimetic_api::tools::{ExportOptions, Exporters, Fault, isolated, refresh_index, review, session_options};
use mimetic_api::{Error, Export, Registry};

use crate::arguments::Review;
use crate::console::{Voice, note, progress_bar, show};
use crate::failure::{Failure, Outcome};

pub fn run(Review { results, footage, drive }: &Review, registry: &Registry) -> Outcome {
    if drive.map.is_some() && drive.character.is_none() && !drive.session {
        return Err(Failure::Usage(Error::new("a map shows only on a character").remedy("add --character RIG")));
    }
    let takes = Export::find(results).map_err(Failure::Take)?;
    let (mut exporters, mut names, mut faults) = (Exporters::default(), Vec::new(), Vec::new());
    for (index, (name, folder)) in takes.iter().enumerate() {
        let base =
            if drive.session { session_options(folder, footage.as_deref()) } else { Ok(ExportOptions::default()) };
        let exporter = base.map(|base| exporters.add(drive.export(registry).over(base)));
        let exporter =
            exporter.map_or_else(|error| Ok(Err(Fault::Take(error))), |added| added.map(Ok)).map_err(Failure::Usage)?;
        let bar = progress_bar(format_args!("[{}/{}] {name}", index + 1, takes.len()), 1);
        let film = || {
            exporter.map(|at| &exporters[at]).and_then(|exporter| {
                let performance = exporter.open(folder, name).map_err(Fault::Take)?;
                names.extend(performance.aliases.clone());
                exporter
                    .stale_edits(&performance)
                    .iter()
                    .for_each(|text| note(format_args!("{name}: warning: {text}")));
                review(performance, footage.as_deref(), exporter, &|done, frames| {
                    bar.set_length(frames as u64);
                    bar.set_position(done as u64);
                })
            })
        };
        let outcome = isolated(film).map_err(Fault::Take).flatten();
        drop(bar);
        match outcome {
            Ok((video, notes)) => {
                notes.iter().for_each(|text| note(format_args!("{name}: note: {text}")));
                show(video.display());
            }
            Err(fault) => faults.push((name.as_str(), fault)),
        }
    }
    exporters.idle_edits(&names).iter().for_each(note);
    results.iter().try_for_each(|folder| refresh_index(folder)).map_err(Failure::Take)?;
    super::export::conclude(faults, takes.len(), Voice::default())
}
