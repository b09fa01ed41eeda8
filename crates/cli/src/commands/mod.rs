//! One module for each command that is more than a few lines.

mod demo;
mod inspect;
mod points;
mod prior;
mod solve;

use mimetic_core::text;
use mimetic_pipeline::{Format, PRESETS, Solved};
use mimetic_solve::{Registry, describe};

use crate::arguments::{Command, Export, Names, Prior, Rig, Space};
use crate::console::show;
use crate::failure::{Failure, Outcome};

pub fn run(command: Command, registry: &Registry) -> Outcome {
    match command {
        Command::Demo { output } => demo::run(&output, registry),
        Command::Solve(arguments) => solve::run(&arguments, registry),
        Command::Export(arguments) => export(&arguments),
        Command::Points(arguments) => points::run(&arguments),
        Command::Rig(Rig::Inspect { rig, atlas, json }) => inspect::run(&rig, atlas.as_deref(), json),
        Command::Prior(Prior::Train(arguments)) => prior::train(&arguments),
        Command::Losses => {
            show("Every [[loss]] table takes `type`, `weight` (default 1) and `name` (default: its type).\n");
            registry.types().iter().for_each(|kind| show(describe(kind)));
            Ok(())
        }
        Command::Preset { name } => {
            let (names, files): (Vec<&str>, Vec<&str>) =
                PRESETS.into_iter().chain([("atlas", mimetic_rig::BUILT_IN_ATLAS)]).unzip();
            show(files[text::choose("preset", &name, &names).map_err(Failure::Usage)?].trim_end());
            Ok(())
        }
    }
}

fn export(arguments: &Export) -> Outcome {
    let format = Format::of(&arguments.output).map_err(Failure::Usage)?;
    let names = match arguments.names {
        Names::Muscles => mimetic_pipeline::Names::Muscles,
        Names::Source => mimetic_pipeline::Names::Source,
    };
    let space = match arguments.space {
        Space::Head => mimetic_pipeline::Space::Head,
        Space::Capture => mimetic_pipeline::Space::Capture,
    };
    let solved = Solved::open(&arguments.result).map_err(Failure::Take)?;
    mimetic_pipeline::export(&solved, &arguments.output, format, names, space).map_err(Failure::Take)
}
