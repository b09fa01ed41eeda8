use std::fmt::Display;
use std::path::Path;

use mimetic_api::tools::{self, Atlas, Gate, MeshFile, MuscleRig, RigFile, Role, load_atlas};
use mimetic_api::{Error, Registry, Result};

use crate::console::{note, progress_bar, show};
use crate::failure::{Failure, Outcome};
use crate::rig_arguments::{
    Align, Build, Compress, Fit, Identities, Landmarks, Reading, Refine, Rig, Segment, Transfer,
};

pub fn run(command: &Rig, gate: &Gate, registry: &Registry) -> Outcome {
    match command {
        Rig::Fit(arguments) => return fit(arguments, gate, registry),
        Rig::Inspect(arguments) => super::inspect::run(arguments, gate),
        Rig::Refine(arguments) => refine(arguments, gate, registry),
        Rig::Transfer(arguments) => transfer(arguments, gate, registry),
        Rig::Build(arguments) => build(arguments, gate, registry),
        Rig::Landmarks(arguments) => landmarks(arguments, gate),
        Rig::Identities(command) => identities(command, gate),
        Rig::Compress(arguments) => compress(arguments, gate),
        Rig::Segment(arguments) => segment(arguments, gate),
        Rig::Align(arguments) => align(arguments, gate, registry),
    }
    .map_err(Failure::Usage)
}

fn open(rig: &Path, reading: &Reading) -> Result<(RigFile, Atlas)> {
    let atlas = load_atlas(reading.atlas.as_deref())?;
    Ok((RigFile::open(rig, &atlas, reading.units)?, atlas))
}

fn report(path: &Path, summary: impl Display, notes: &[String]) {
    show(format_args!("{}: {summary}", path.display()));
    notes.iter().for_each(|text| note(format_args!("note: {text}")));
}

fn census(rig: &MuscleRig) -> String {
    let (all, muscles) = (rig.reading.roles.len(), rig.muscles().len());
    let correctives = rig.reading.roles.iter().filter(|role| matches!(role, Role::Corrective(_))).count();
    format!("{muscles} muscles, {} in-betweens and {correctives} correctives", all - muscles - correctives)
}

fn fit_built_in(
    Fit { take, frame, loose, destination, marked, tuning, reading, .. }: &Fit,
    gate: &Gate,
    registry: &Registry,
) -> Outcome {
    let prepare = || {
        if marked.file().is_some() || reading.units.is_some() {
            return Err(Error::new("--landmarks and --units are about a generic rig")
                .remedy("give --generic, or leave them out"));
        }
        destination.output(gate).check(&["glb"], &[])?;
        Ok((tuning.config(registry).load()?, load_atlas(reading.atlas.as_deref())?))
    };
    let ((config, atlas), bar) = (prepare().map_err(Failure::Usage)?, progress_bar("fitting", 1));
    let notes =
        tools::fit_built_in((take, &loose.overrides()), *frame, (&config, &atlas), destination.output(gate), &|done| {
            super::solve::advance(&bar, done);
            Ok(())
        });
    drop(bar);
    report(&destination.output, "the built-in head, fitted to the footage.".to_owned(), &notes.map_err(Failure::Take)?);
    Ok(())
}

fn fit(arguments: &Fit, gate: &Gate, registry: &Registry) -> Outcome {
    let (Some(generic), Some(identities)) = (&arguments.generic, &arguments.identities) else {
        return fit_built_in(arguments, gate, registry);
    };
    let (output, losses) =
        (arguments.destination.output(gate), arguments.tuning.recipe(registry).for_fit().map_err(Failure::Usage)?);
    let (generic, atlas) = open(generic, &arguments.reading).map_err(Failure::Usage)?;
    output
        .check(&["glb"], &generic.files().chain([identities.as_path()]).collect::<Vec<_>>())
        .map_err(Failure::Usage)?;
    let fit =
        tools::Fit::new(&generic, arguments.marked.file(), identities, &losses, &atlas).map_err(Failure::Usage)?;
    let bar = progress_bar("fitting", 1);
    let step = |steps: usize| (bar.set_length(steps as u64), bar.inc(1)).1;
    let fitted = fit.run(&arguments.take, arguments.frame, output, &step).map_err(Failure::Take)?;
    drop(bar);
    let summary = format!(
        "fitted to frame {}. Stereo bears out {:.0}% of the face, to a median of {:.2} mm. It is {:.1} standard deviations from the average.",
        fitted.frame,
        100.0 * fitted.support,
        fitted.distance,
        fitted.deviation
    );
    report(output.path, summary, &fitted.notes);
    Ok(())
}

fn refine(arguments: &Refine, gate: &Gate, registry: &Registry) -> Result<()> {
    let config = arguments.tuning.config(registry).load()?;
    let ((file, atlas), output) = (open(&arguments.rig, &arguments.reading)?, arguments.destination.output(gate));
    let (refined, frames, mut notes) = tools::refine(&file, &arguments.results, &config.losses, &atlas, output)?;
    let widened: Vec<String> = refined.widened.iter().map(|(name, factor)| format!("{name} by {factor:.2}")).collect();
    for (what, names) in [
        ("these ranges were widened", &widened),
        ("the takes never exercise these muscles, so they are as they were; film them to refine them", &refined.unused),
    ] {
        notes.extend((!names.is_empty()).then(|| format!("{what}: {}", names.join(", "))));
    }
    let ([before, after], held, rounds) = (refined.held_error, refined.held_frames, refined.rounds);
    let summary = format!(
        "{}. On {held} of {frames} frames that were held back, the fit error went from {before:.3} to {after:.3} mm: \
         {:.0}% less, in {rounds} rounds.",
        census(&refined.rig),
        100.0 * (1.0 - after / before.max(1e-9))
    );
    report(output.path, summary, &notes);
    Ok(())
}

pub fn transfer(arguments: &Transfer, gate: &Gate, registry: &Registry) -> Result<()> {
    let (losses, atlas) =
        (arguments.tuning.recipe(registry).for_align()?, load_atlas(arguments.reading.atlas.as_deref())?);
    let neutral = MeshFile::neutral(&arguments.to, arguments.reading.units)?;
    let source = RigFile::open(&arguments.rig, &atlas, None).map_err(|error| {
        match RigFile::open(&arguments.to, &atlas, None) {
            Ok(_) if MeshFile::neutral(&arguments.rig, None).is_ok() => Error::in_file(
                &arguments.rig,
                format!(
                    "it is no rig, and {} is one ({})",
                    arguments.to.display(),
                    error.to_string().lines().next().unwrap_or_default()
                ),
            )
            .remedy("give the rig first, and the bare head after --to"),
            _ => error,
        }
    })?;
    let (landmarks, output) =
        ([arguments.source_landmarks.as_deref(), arguments.marked.file()], arguments.destination.output(gate));
    let (rig, miss, notes) = tools::transfer(&source, neutral, landmarks, &arguments.sculpts, &losses, &atlas, output)?;
    report(output.path, format!("{}. One face was laid within {miss:.2} mm of the other.", census(&rig)), &notes);
    Ok(())
}

pub fn build(arguments: &Build, gate: &Gate, registry: &Registry) -> Result<()> {
    let (material, atlas) =
        (arguments.tuning.recipe(registry).tissue()?, load_atlas(arguments.reading.atlas.as_deref())?);
    let (neutral, output) =
        (MeshFile::neutral(&arguments.neutral, arguments.reading.units)?, arguments.destination.output(gate));
    let bar = progress_bar("simulating", 1);
    let step = |poses: usize| (bar.set_length(poses as u64), bar.inc(1)).1;
    let (built, notes) = tools::build(neutral, arguments.marked.file(), &material, &atlas, output, &step)?;
    drop(bar);
    let summary = format!(
        "{}. No muscle changes its tissue's volume by more than {:.1}%.",
        census(&built.rig),
        100.0 * built.volume_change
    );
    report(output.path, summary, &notes);
    Ok(())
}

fn landmarks(arguments: &Landmarks, gate: &Gate) -> Result<()> {
    let [output, picture, muscles] =
        [&arguments.output, &arguments.picture, &arguments.muscle_picture].map(Option::as_deref);
    tools::check_pictures(gate, &[picture, muscles], &[output])?;
    let atlas = load_atlas(arguments.reading.atlas.as_deref())?;
    let mut file = MeshFile::neutral(&arguments.mesh, arguments.reading.units)?;
    let head = file.head(arguments.marked.file())?;
    tools::write_landmarks(&file, &head, output, picture, gate)?;
    muscles.iter().try_for_each(|path| tools::draw_muscles(&file.scene.mesh, &head, &atlas, path, gate))?;
    let parts: Vec<String> = head.census().iter().map(|(name, count)| format!("{count} of {name}")).collect();
    report(
        &file.path,
        format!("the head is {:.2} times an average one's size. Its vertices are {}.", head.size(), parts.join(", ")),
        &head.warnings(),
    );
    Ok(())
}

fn losses_of(kept: &tools::Kept) -> String {
    let [typical, worst] = kept.error;
    format!(
        "{} components hold {:.2}% of the variance. The error is {typical:.3} mm RMS, and {worst:.3} mm at worst.",
        kept.components,
        100.0 * kept.variance
    )
}

fn identities(command: &Identities, gate: &Gate) -> Result<()> {
    match command {
        Identities::Learn { heads, variance, units, destination } => {
            let (count, kept, notes) = tools::learn_identities(heads, *units, *variance, destination.output(gate))?;
            report(&destination.output, format!("of {count} heads, {}", losses_of(&kept)), &notes);
        }
        Identities::Sample { model, count, seed, output, .. } => {
            let files = tools::sample_identities(model, usize::from(*count), *seed, output, gate, &Atlas::built_in())?;
            files.iter().for_each(|file| show(file.display()));
        }
    }
    Ok(())
}

fn compress(arguments: &Compress, gate: &Gate) -> Result<()> {
    let ((file, atlas), output) = (open(&arguments.rig, &arguments.reading)?, arguments.destination.output(gate));
    let (kept, notes) = tools::compress(&file, arguments.variance, &atlas, output, arguments.basis.as_deref())?;
    report(output.path, format!("of {} shapes, {}", file.puppet.rig.mesh.shapes.len(), losses_of(&kept)), &notes);
    Ok(())
}

fn segment(arguments: &Segment, gate: &Gate) -> Result<()> {
    let (toml, clusters) = tools::segment(
        &arguments.rig,
        usize::from(arguments.count),
        arguments.seed,
        arguments.picture.as_deref(),
        gate,
    )?;
    report(&toml, format!("{} regions, from patch_1 at the top. Solve again to use them.", clusters.len()), &[]);
    Ok(())
}

fn align(arguments: &Align, gate: &Gate, registry: &Registry) -> Result<()> {
    let (losses, output) = (arguments.tuning.recipe(registry).for_align()?, arguments.destination.output(gate));
    let (mesh, target) = (
        MeshFile::single(&arguments.mesh, arguments.units)?,
        MeshFile::neutral(&arguments.to, arguments.target_units)?,
    );
    let (aligned, notes) = tools::align(
        mesh,
        target,
        [arguments.marked.file(), arguments.target_landmarks.as_deref()],
        arguments.rigid,
        &losses,
        output,
    )?;
    report(
        output.path,
        format!(
            "{:.0}% of the mesh lies on the target, at a mean of {:.3} mm.",
            100.0 * aligned.overlap,
            aligned.distance
        ),
        &notes,
    );
    Ok(())
}
