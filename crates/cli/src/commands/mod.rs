//! One module for each command that is more than a few lines.

mod demo;
mod export;
mod inspect;
mod points;
mod prior;
mod retarget;
mod review;
mod rig;
mod solve;

use mimetic_core::text;
use mimetic_pipeline::{PRESETS, RECIPES};
use mimetic_solve::{Registry, describe};

use crate::arguments::{Command, Prior};
use crate::console::show;
use crate::failure::{Failure, Outcome};

pub fn run(command: Command, registry: &Registry) -> Outcome {
    match command {
        Command::Demo { output } => demo::run(&output, registry),
        Command::Solve(arguments) => solve::run(&arguments, registry),
        Command::Export(arguments) => export::run(&arguments),
        Command::Review(arguments) => review::run(&arguments),
        Command::Retarget(command) => retarget::run(&command).map_err(Failure::Usage),
        Command::Points(arguments) => points::run(&arguments),
        Command::Rig(command) => rig::run(&command, registry),
        Command::Prior(Prior::Train(arguments)) => prior::train(&arguments),
        Command::Losses => {
            show("Every [[loss]] table takes `type`, `weight` (default 1) and `name` (default: its type).\n");
            registry.types().iter().for_each(|kind| show(describe(kind)));
            Ok(())
        }
        Command::Preset { name } => {
            let (names, files): (Vec<&str>, Vec<&str>) =
                PRESETS.into_iter().chain(RECIPES).chain([("atlas", mimetic_rig::BUILT_IN_ATLAS)]).unzip();
            show(files[text::choose("preset", &name, &names).map_err(Failure::Usage)?].trim_end());
            Ok(())
        }
    }
}
