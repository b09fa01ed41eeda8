use std::path::{Path, PathBuf};

use mimetic_api::tools::{
    ExportOptions, Exporters, Fault, Gate, Screening, isolated, refresh_index, review, session_options, text,
};
use mimetic_api::{Error, Export, Registry};

use crate::console::{Voice, note, progress_bar, show};
use crate::failure::{Failure, Outcome};
use crate::review_arguments::Review;

fn video_of(take: &str, output: &Path) -> Result<PathBuf, Error> {
    let filled = output.to_str().map_or(output.to_owned(), |pattern| pattern.replace("{take}", take).into());
    match text::extension(output).as_str() {
        "mp4" => Ok(filled),
        _ if output.is_dir() || output.extension().is_none() => Ok(filled.join(take).with_added_extension("mp4")),
        _ => Err(Error::in_file(output, "a review is an .mp4").remedy("end its name with that, or give a folder")),
    }
}

pub fn run(arguments: &Review, gate: &Gate, registry: &Registry) -> Outcome {
    let Review { results, output, frames, camera, footage, drive, .. } = arguments;
    if drive.map.is_some() && drive.character.is_none() && !drive.session {
        return Err(Failure::Usage(Error::new("a map shows only on a character").remedy("add --character RIG")));
    }
    let takes = Export::find(results).map_err(Failure::Take)?;
    let videos = output.iter().flat_map(|output| takes.iter().map(move |(name, _)| video_of(name, output)));
    let videos: Vec<PathBuf> = videos.collect::<Result<_, _>>().map_err(Failure::Usage)?;
    gate.check(&videos).map_err(Failure::Usage)?;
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
                let screening = Screening {
                    footage: footage.as_deref(),
                    frames: frames.as_deref(),
                    camera: camera.as_deref(),
                    has_side: arguments.side,
                    has_grid: !arguments.no_grid,
                    output: videos.get(index).map(PathBuf::as_path),
                    gate,
                };
                review(&performance, screening, exporter, &|done, frames| {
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
