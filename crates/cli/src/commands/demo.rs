use std::path::{Path, PathBuf};

use mimetic_api::tools::{
    Gate, Mount, Output, Person, REPORT, Room, SECONDS, Solved, Studio, built_in_head, character_head, load_atlas,
    write_neutral,
};
use mimetic_api::{Registry, Result};

use crate::arguments::{Export, TrainPrior};
use crate::console::{progress_bar, show};
use crate::drive_arguments::Drive;
use crate::failure::{Failure, Outcome};
use crate::review_arguments::Review;
use crate::rig_arguments::{Destination, Transfer};
use crate::shoot_arguments::{Solve, Work};

/// The seed of the face.
const PERSON: u32 = 3;

pub fn run(folder: &Path, gate: &Gate, registry: &Registry) -> Outcome {
    let capture = folder.join("capture");
    let (take, rig, out) = (capture.join("demo"), capture.join("actor.glb"), folder.join("solved"));
    let (elf, character) = (capture.join("character-neutral.glb"), capture.join("character.glb"));
    let (video, prior, animated) =
        (capture.join("video.mp4"), out.join("prior.safetensors"), out.join("character.glb"));
    let footage = Studio::TAKE_FILES.map(|name| take.join(name));
    clear(gate, &[&footage.each_ref()[..], &[&rig, &elf, &character, &video, &prior, &animated]].concat())
        .map_err(Failure::Usage)?;

    let make_rigs = || {
        let atlas = load_atlas(None)?;
        let person = Person::new(&built_in_head(&atlas)?, &atlas, PERSON)?;
        show("Making up a person on the built-in head, and transferring the muscles to a character.");
        Output { path: &rig, gate }.write_rig(&person.rig, &atlas, &person.scene, None)?;
        write_neutral(&elf, &character_head())?;
        let destination = Destination { output: character.clone(), ..Destination::default() };
        super::rig::transfer(
            &Transfer { rig: rig.clone(), to: elf.clone(), destination, ..Transfer::default() },
            gate,
            registry,
        )?;
        Ok(person)
    };
    let person = make_rigs().map_err(Failure::Take)?;
    any_video(Room::new(person.clone(), &[0.0]), &video, &out, gate, registry)?;

    show("\nThe second way in: a calibrated pair, and the actor's own rig.");
    let studio = Studio::new(Mount::default()).with_person(person);
    let frames = (SECONDS * studio.clock.rate.fps()) as usize;
    let bar = progress_bar("rendering", 2 * frames);
    let film = |view: usize, frame: usize| {
        bar.inc(1);
        studio.film(view, frame)
    };
    studio.write_take(&take, frames, film).map_err(Failure::Take)?;
    drop(bar);
    show(format_args!("Rendered {frames} stereo frames of that head into {}.", take.display()));

    let result = out.join("demo");
    let solve = |sets: Vec<String>| {
        let work = Work { inputs: vec![take.clone()], rig: Some(rig.clone()), sets, ..Work::default() };
        super::solve::run(&Solve { work, output: out.clone(), ..Solve::default() }, registry)?;
        let errors =
            Solved::open(&result).and_then(|solved| Ok(studio.errors(&solved.activations()?, &solved.poses()?)));
        let [skin, curves] = errors.map_err(Failure::Take)?;
        show(format_args!(
            "Error against the known performance: {skin:.3} mm over the face, {curves:.3} in the active curves.\n"
        ));
        Ok(())
    };
    solve(Vec::new())?;

    show("Training a prior on those curves, and solving again with it.");
    super::prior::train(
        &TrainPrior {
            curves: vec![result.clone()],
            rig: rig.clone(),
            atlas: None,
            seed: 0,
            output: prior.clone(),
            force: false,
        },
        gate,
    )?;
    solve(vec![format!("loss.prior.file={}", prior.display()), "loss.prior.weight=0.002".to_owned()])?;
    show("Playing the performance on the character.");
    super::review::run(
        &Review {
            results: vec![result.clone()],
            drive: Drive { character: Some(character.clone()), ..Drive::default() },
            ..Review::default()
        },
        gate,
        registry,
    )?;
    show("The animated character, for Blender or any glTF viewer:");
    super::export::run(
        &Export {
            inputs: vec![result.clone()],
            output: animated,
            drive: Drive { character: Some(character), ..Drive::default() },
            ..Export::default()
        },
        registry,
    )?;
    show(format_args!("Reports: {} and {}", out.join("video").join(REPORT).display(), result.join(REPORT).display()));
    Ok(())
}

/// Removes an earlier demo's files, if all of them may go.
fn clear(gate: &Gate, files: &[&PathBuf]) -> Result<()> {
    gate.check(files)?;
    files.iter().try_for_each(|file| gate.remove(file))
}

fn any_video(room: Room, video: &Path, out: &Path, gate: &Gate, registry: &Registry) -> Outcome {
    show("\nThe first way in: any video, with no rig and no calibration.");
    let frames = (SECONDS * room.clock.rate.fps()) as usize;
    room.write_video(video, frames, |frame| room.film(0, frame)).map_err(Failure::Take)?;
    show(format_args!("Rendered {frames} frames of that person into {}.", video.display()));
    let work = Work { inputs: vec![video.to_owned()], ..Work::default() };
    super::solve::run(&Solve { work, output: out.to_owned(), ..Solve::default() }, registry)?;
    let result = out.join("video");
    let error = Solved::open(&result).and_then(|solved| Ok(room.error(&solved.muscle_names(), &solved.activations()?)));
    show(format_args!(
        "From one camera, the active curves are {:.3} from the known ones.",
        error.map_err(Failure::Take)?
    ));
    super::review::run(&Review { results: vec![result], ..Review::default() }, gate, registry)
}
