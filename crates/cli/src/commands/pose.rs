use std::path::Path;

use mimetic_api::tools::{
    Demonstration, ExportOptions, Exporter, Poses, Rewrite, forget_poses, load_atlas, session_options,
};
use mimetic_api::{Error, Export, Registry, Result};

use crate::console::{note, show, show_table};
use crate::drive_arguments::Drive;
use crate::review_arguments::{AddPose, Pose};

/// The rest of a pose's controls are in its file.
const LISTED: usize = 4;

fn warn(poses: &Poses, atlas: Option<&Path>) -> Result<()> {
    poses.contradictions(&load_atlas(atlas)?).iter().for_each(|text| note(format_args!("warning: {text}")));
    Ok(())
}

fn add(arguments: &AddPose, registry: &Registry) -> Result<()> {
    let AddPose { file, take, frame, character, controls, sculpt, name, session, map, edits, units, atlas } = arguments;
    let mut rewrite = Rewrite::begin(file, Poses::HEADER)?;
    let [(take, input)] = &Export::find(std::slice::from_ref(take))?[..] else {
        return Err(Error::in_file(take, "it holds several takes").remedy("give one, as OUT/NAME"));
    };
    let [character, map, edits, atlas] = [character, map, edits, atlas].map(Clone::clone);
    let drive = Drive { character, map, edits, atlas, units: *units, ..Drive::default() };
    let base = if *session { session_options(input, None)? } else { ExportOptions::default() };
    let options = ExportOptions { poses: file.exists().then(|| file.clone()), ..drive.export(registry).over(base) };
    let exporter = Exporter::new(options)?;
    let shown =
        Demonstration { frame: frame.clone(), name: name.clone(), controls: controls.clone(), sculpt: sculpt.clone() };
    let name = exporter.teach(&exporter.open(input, take)?, &shown, &mut rewrite)?;
    let poses = Poses::parse(&rewrite.save()?, file)?;
    show(format_args!("{}: added `{name}` as pose {}", file.display(), poses.0.len()));
    warn(&poses, exporter.options.atlas.as_deref())
}

fn list(file: &Path, atlas: Option<&Path>) -> Result<()> {
    let poses = Poses::read(file)?;
    let rows = (1..).zip(&poses.0).map(|(number, pose): (usize, _)| {
        let mut taught: Vec<String> = pose.sculpt.iter().map(|(mesh, _)| mesh.display().to_string()).collect();
        taught.extend(pose.controls.iter().take(LISTED).map(|(name, value)| format!("{name}={value}")));
        taught.extend(pose.controls.get(LISTED).map(|_| format!("and {} more", pose.controls.len() - LISTED)));
        let frame = pose.frame.map_or(String::new(), |frame| frame.to_string());
        vec![number.to_string(), pose.name.clone(), pose.take.clone().unwrap_or_default(), frame, taught.join(", ")]
    });
    show_table(&["", "pose", "take", "frame", "teaches"], rows);
    warn(&poses, atlas)
}

pub fn run(command: &Pose, registry: &Registry) -> Result<()> {
    match command {
        Pose::Add(arguments) => add(arguments, registry),
        Pose::List { file, atlas } => list(file, atlas.as_deref()),
        Pose::Remove { file, poses } => {
            let mut rewrite = Poses::read(file).and_then(|_| Rewrite::begin(file, ""))?;
            let names = forget_poses(&mut rewrite, poses)?;
            rewrite.save()?;
            names.iter().for_each(|name| show(format_args!("{}: removed `{name}`", file.display())));
            Ok(())
        }
    }
}
