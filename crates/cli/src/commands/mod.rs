//! One module for each command that is more than a few lines.

mod calibrate;
mod check;
mod compare;
mod demo;
mod export;
mod farm;
mod flesh;
mod init;
mod inspect;
mod live;
mod models;
mod network;
mod points;
mod pose;
mod prior;
mod retarget;
mod review;
mod rig;
mod solve;
mod versions;
mod view;

use std::path::Path;

use clap::CommandFactory;
use mimetic_api::Registry;
use mimetic_api::tools::{BUILT_IN_ATLAS, Gate, PRESETS, RECIPES, describe, text};

use crate::arguments::{Arguments, Command, Models, Network, Prior};
use crate::console::{show, show_exactly};
use crate::failure::{Failure, Outcome};

pub fn run(command: Command, gate: &Gate, registry: &Registry, program: Option<&Path>) -> Outcome {
    match command {
        Command::Demo { output, .. } => demo::run(&output, gate, registry),
        Command::Calibrate(arguments) => calibrate::run(&arguments, gate),
        Command::Init(arguments) => init::run(&arguments).map_err(Failure::Usage),
        Command::Check(arguments) => check::run(&arguments, registry),
        Command::Farm(command) => farm::run(command, registry, program),
        Command::Versions(arguments) => versions::run(&arguments),
        Command::Compare(arguments) => compare::run(&arguments),
        Command::Lock(takes) => versions::lock(&takes, true),
        Command::Unlock(takes) => versions::lock(&takes, false),
        Command::Solve(arguments) => solve::run(&arguments, registry),
        Command::Export(arguments) => export::run(&arguments, registry),
        Command::Review(arguments) => review::run(&arguments, gate, registry),
        Command::View(arguments) => view::run(&arguments, registry).map_err(Failure::Usage),
        Command::Live(arguments) => live::run(&arguments, registry),
        Command::Pose(command) => pose::run(&command, registry).map_err(Failure::Usage),
        Command::Retarget(command) => retarget::run(&command, gate).map_err(Failure::Usage),
        Command::Points(arguments) => points::run(&arguments, gate),
        Command::Rig(command) => rig::run(&command, gate, registry),
        Command::Flesh(command) => flesh::run(&command, gate, registry).map_err(Failure::Usage),
        Command::Network(Network::Train(arguments)) => network::train(&arguments, gate).map_err(Failure::Usage),
        Command::Prior(Prior::Train(arguments)) => prior::train(&arguments, gate),
        Command::Models(Models::Install { from }) => models::install(from.as_deref()).map_err(Failure::Usage),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mimetic", &mut script);
            show_exactly(String::from_utf8_lossy(&script));
            Ok(())
        }
        Command::Losses => {
            show("Every [[loss]] table takes `type`, `weight` (default 1) and `name` (default: its type).\n");
            registry.types().iter().for_each(|kind| show(describe(kind)));
            Ok(())
        }
        Command::Preset { name } => {
            let (names, files): (Vec<&str>, Vec<&str>) =
                PRESETS.into_iter().chain(RECIPES).chain([("atlas", BUILT_IN_ATLAS)]).unzip();
            show(files[text::choose("preset", &name, &names).map_err(Failure::Usage)?].trim_end());
            Ok(())
        }
    }
}
