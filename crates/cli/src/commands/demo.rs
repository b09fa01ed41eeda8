use std::path::Path;

use mimetic_core::{Error, IoContext, Result};
use mimetic_pipeline::{Output, REPORT, Solved, built_in_head, load_atlas, write_neutral};
use mimetic_sample::{Mount, Person, Room, SECONDS, Studio};
use mimetic_solve::Registry;

use crate::arguments::{Drive, Export, Review, TrainPrior};
use crate::console::{progress_bar, show};
use crate::failure::{Failure, Outcome};
use crate::rig_arguments::{Destination, Transfer};
use crate::shoot_arguments::{Solve, Work};

/// The seed of the face.
const PERSON: u32 = 3;
const NOTE_NAME: &str = "ABOUT.txt";
const NOTE: &str = "`mimetic demo` rendered this capture, and replaces it each time that it runs.\n";

pub fn run(folder: &Path, registry: &Registry) -> Outcome {
    let capture = folder.join("capture");
    let (take, rig, out) = (capture.join("demo"), capture.join("actor.glb"), folder.join("solved"));
    claim(&capture).map_err(Failure::Usage)?;

    let (elf, character) = (capture.join("character-neutral.glb"), capture.join("character.glb"));
    let make_rigs = || {
        let atlas = load_atlas(None)?;
        let person = Person::new(&built_in_head(&atlas)?, &atlas, PERSON)?;
        show("Making up a person on the built-in head, and transferring the muscles to a character.");
        Output { path: &rig, force: true, splits_seams: false }.write_rig(&person.rig, &atlas, &person.scene, None)?;
        write_neutral(&elf, &mimetic_sample::character())?;
        let destination = Destination { output: character.clone(), force: true, split_seams: false };
        super::rig::transfer(
            &Transfer { rig: rig.clone(), to: elf.clone(), destination, ..Transfer::default() },
            registry,
        )?;
        Ok(person)
    };
    let person = make_rigs().map_err(Failure::Take)?;
    any_video(Room::new(person.clone(), &[0.0]), &capture.join("video.mp4"), &out, registry)?;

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
    let prior = out.join("prior.safetensors");
    super::prior::train(&TrainPrior {
        curves: vec![result.clone()],
        rig: rig.clone(),
        atlas: None,
        seed: 0,
        output: prior.clone(),
    })?;
    solve(vec![format!("loss.prior.file={}", prior.display()), "loss.prior.weight=0.002".to_owned()])?;
    show("Playing the performance on the character.");
    super::review::run(&Review {
        results: vec![result.clone()],
        footage: None,
        drive: Drive { character: Some(character.clone()), ..Drive::default() },
    })?;
    show("The animated character, for Blender or any glTF viewer:");
    super::export::run(&Export {
        inputs: vec![result.clone()],
        output: out.join("character.glb"),
        drive: Drive { character: Some(character), ..Drive::default() },
        ..Export::default()
    })?;
    show(format_args!("Reports: {} and {}", out.join("video").join(REPORT).display(), result.join(REPORT).display()));
    Ok(())
}

fn any_video(room: Room, video: &Path, out: &Path, registry: &Registry) -> Outcome {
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
    super::review::run(&Review { results: vec![result], footage: None, drive: Drive::default() })
}

/// The demo overwrites only what an earlier demo made.
fn claim(capture: &Path) -> Result<()> {
    let note = capture.join(NOTE_NAME);
    if capture.exists() && std::fs::read_to_string(&note).ok().as_deref() != Some(NOTE) {
        return Err(
            Error::in_file(capture, "this exists already, and the demo did not make it").remedy("give -o a new folder")
        );
    }
    std::fs::create_dir_all(capture).and_then(|()| std::fs::write(&note, NOTE)).writing(capture)
}
