use mimetic_core::{Error, Result};
use mimetic_pipeline::{
    ExportJob, ExportOptions, Exporter, Fault, Foreign, Names, Space, failed_takes, find_performances, plan_export,
};

use crate::arguments::{self, Drive, Export};
use crate::console::{note, progress_bar, show};
use crate::failure::{Failure, Outcome};

impl Drive {
    pub fn options(&self) -> ExportOptions {
        ExportOptions {
            character: self.character.clone(),
            millimetres: self.units,
            map: self.map.clone(),
            edits: self.edits.clone(),
            atlas: self.atlas.clone(),
            ..ExportOptions::default()
        }
    }
}

fn options(arguments: &Export) -> ExportOptions {
    ExportOptions {
        names: match arguments.names {
            arguments::Names::Muscles => Names::Muscles,
            arguments::Names::Source => Names::Source,
            arguments::Names::Arkit => Names::Arkit,
        },
        space: match arguments.space {
            arguments::Space::Head => Space::Head,
            arguments::Space::Capture => Space::Capture,
        },
        rate: arguments.fps,
        tolerance: arguments.reduce,
        head_pose: arguments.head_pose,
        correctives: arguments.correctives,
        strain: arguments.strain,
        landmarks: arguments.landmarks.clone(),
        animation_only: arguments.animation_only,
        foreign: Foreign { rate: arguments.source_fps, percent: arguments.percent },
        force: arguments.force,
        ..arguments.drive.options()
    }
}

pub fn run(arguments: &Export) -> Outcome {
    let exporter = Exporter::new(options(arguments)).map_err(Failure::Usage)?;
    let takes = find_performances(&arguments.inputs).map_err(Failure::Take)?;
    let plan = || -> Result<Vec<ExportJob>> {
        let jobs = plan_export(takes, &arguments.output, &arguments.format, &exporter.inputs())?;
        jobs[0].outputs.iter().try_for_each(|(_, format)| exporter.check(*format))?;
        Ok(jobs)
    };
    let jobs = plan().map_err(Failure::Usage)?;

    let bar = progress_bar("exporting", jobs.len());
    let (mut names, mut said, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for job in &jobs {
        let outcome = exporter.open(&job.input, &job.name).map_err(Fault::Take).and_then(|performance| {
            names.extend(performance.aliases.clone());
            exporter.export(performance, &job.outputs)
        });
        bar.suspend(|| match outcome {
            Ok(notes) => {
                job.outputs.iter().for_each(|(path, _)| show(path.display()));
                // Two hundred takes need not repeat one list of muscles.
                for text in notes {
                    if !said.contains(&text) {
                        note(format_args!("{}: note: {text}", job.name));
                        said.push(text);
                    }
                }
            }
            Err(fault) => faults.push((&job.name, fault)),
        });
        bar.inc(1);
    }
    drop(bar);
    exporter.idle_edits(&names).iter().for_each(note);
    arguments
        .inputs
        .iter()
        .flat_map(|input| failed_takes(input))
        .for_each(|text| note(format_args!("warning: {text}")));
    conclude(faults, jobs.len())
}

/// Reports each take's fault. It is the user's set-up that is wrong if it suited no take.
pub fn conclude(mut faults: Vec<(&String, Fault)>, takes: usize) -> Outcome {
    let is_setup = faults.len() == takes && faults.iter().all(|(_, fault)| matches!(fault, Fault::Setup(_)));
    let error = match (faults.len(), takes) {
        (0, _) => return Ok(()),
        (_, 1) => faults.remove(0).1.into_error(),
        (failed, _) => {
            faults.into_iter().for_each(|(name, fault)| note(format_args!("{name}: error: {}", fault.into_error())));
            Error::new(format!("{failed} of {takes} takes failed"))
        }
    };
    Err(if is_setup { Failure::Usage(error) } else { Failure::Take(error) })
}
