//! The gate for a command's outputs, from its arguments.

use std::path::PathBuf;

use clap::ArgMatches;
use mimetic_api::tools::{self, Gate};

use crate::arguments::{Command, Learn, Network, Prior, Retarget};
use crate::flesh_arguments::Flesh;
use crate::rig_arguments::{Align, Build, Compress, Fit, Identities, Refine, Rig, Transfer};

/// The arguments that name what is written. Any other path is an input, so a new flag is safe by default.
const OUTPUTS: [&str; 6] = ["output", "basis", "picture", "muscle_picture", "sheet", "starter"];

pub fn inputs(matches: &ArgMatches) -> Vec<&PathBuf> {
    let ids = matches.ids().filter(|id| !OUTPUTS.contains(&id.as_str()));
    let own = ids.filter_map(|id| matches.try_get_many::<PathBuf>(id.as_str()).ok()?).flatten();
    own.chain(matches.subcommand().into_iter().flat_map(|(_, inner)| inputs(inner))).collect()
}

/// None for a command that writes only results and sessions, and for `export`, whose plan makes its own gate.
fn force(command: &Command) -> Option<bool> {
    Some(match command {
        Command::Demo { force, .. }
        | Command::Retarget(Retarget::Match { force, .. } | Retarget::Learn(Learn { force, .. })) => *force,
        Command::Calibrate(arguments) => arguments.force,
        Command::Flesh(Flesh::Check(arguments)) => arguments.force,
        Command::Flesh(Flesh::Train(arguments)) => arguments.force,
        Command::Network(Network::Train(arguments)) => arguments.force,
        Command::Points(arguments) => arguments.force,
        Command::Prior(Prior::Train(arguments)) => arguments.force,
        Command::Review(arguments) => arguments.force,
        Command::Rig(command) => match &**command {
            Rig::Align(Align { destination, .. })
            | Rig::Build(Build { destination, .. })
            | Rig::Compress(Compress { destination, .. })
            | Rig::Fit(Fit { destination, .. })
            | Rig::Identities(Identities::Learn { destination, .. })
            | Rig::Refine(Refine { destination, .. })
            | Rig::Transfer(Transfer { destination, .. }) => destination.force,
            Rig::Identities(Identities::Sample { force, .. }) => *force,
            Rig::Inspect(arguments) => arguments.force,
            Rig::Landmarks(arguments) => arguments.force,
            Rig::Segment(arguments) => arguments.force,
        },
        _ => return None,
    })
}

pub fn gate(command: &Command, matches: &ArgMatches) -> Gate {
    force(command).map_or_else(Gate::default, |force| tools::gate(force, inputs(matches)))
}
