use std::path::Path;

use mimetic_core::{Error, IoContext, Result};
use mimetic_pipeline::{REPORT, RigFile, Solved, load_atlas, write_neutral};
use mimetic_sample::{Mount, SECONDS, Studio};
use mimetic_solve::Registry;

use crate::arguments::{Drive, Export, Review, TrainPrior};
use crate::console::{progress_bar, show};
use crate::failure::{Failure, Outcome};
use crate::rig_arguments::{Build, Destination, Transfer};
use crate::shoot_arguments::{Solve, Work};

const NOTE_NAME: &str = "ABOUT.txt";
const NOTE: &str = "`mimetic demo` rendered this capture, and replaces it each time that it runs.\n";

pub fn run(folder: &Path, registry: &Registry) -> Outcome {
    let capture = folder.join("capture");
    let (take, rig, out) = (capture.join("demo"), capture.join("actor.glb"), folder.join("solved"));
    claim(&capture).map_err(Failure::Usage)?;

    let (sculpt, studio) = (capture.join("neutral.glb"), Studio::new(Mount::default()));
    let (elf, character) = (capture.join("character-neutral.glb"), capture.join("character.glb"));
    let into = |output: &Path| Destination { output: output.to_owned(), force: true, split_seams: false };
    let make_rigs = || {
        write_neutral(&sculpt, &studio.neutral())?;
        write_neutral(&elf, &mimetic_sample::character())?;
        show("Simulating the muscles of a generated head, and transferring them to a character.");
        super::rig::build(&Build { neutral: sculpt.clone(), destination: into(&rig), ..Build::default() }, registry)?;
        super::rig::transfer(
            &Transfer { rig: rig.clone(), to: elf.clone(), destination: into(&character), ..Transfer::default() },
            registry,
        )?;
        RigFile::open(&rig, &load_atlas(None)?, None)
    };
    let actor = make_rigs().map_err(Failure::Take)?;
    let studio = studio.with_rig(actor.puppet.rig);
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
    show(format_args!("Report: {}", result.join(REPORT).display()));
    Ok(())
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
