//! The `mimetic` command: its arguments, its messages and its exit status.

mod arguments;
mod commands;
mod console;
mod drive_arguments;
mod failure;
mod flesh_arguments;
mod guard;
mod live_arguments;
mod review_arguments;
mod rig_arguments;
mod shell;
mod shoot_arguments;
mod values;
mod verbose;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use mimetic_api::Registry;
use mimetic_api::tools::on_fetching_models;

/// Runs the `mimetic` command with these losses. The first argument is the program's name.
///
/// The status is 0 when done, 1 for a fault within a take or a failed write, and 2 for bad flags, rig or configuration.
pub fn run(registry: &Registry, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    run_as(None, registry, arguments).into()
}

/// The same inside another program, such as Python. A farm's tasks then run `program`.
pub fn run_as(
    program: Option<&Path>,
    registry: &Registry,
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> u8 {
    let mut grammar = arguments::Arguments::command();
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    if cfg!(windows)
        && let Ok(matches) = grammar.clone().try_get_matches_from(&arguments)
    {
        arguments = shell::expanded(&arguments, &guard::inputs(&matches));
    }
    let parsed = grammar.try_get_matches_from_mut(arguments).and_then(|matches| {
        Ok((arguments::Arguments::from_arg_matches(&matches).map_err(|error| error.format(&mut grammar))?, matches))
    });
    let (outcome, voice) = match parsed {
        Ok((arguments::Arguments { command, verbose }, matches)) => {
            verbose::start(verbose);
            on_fetching_models(|line| console::note(line));
            let (voice, gate) = (command.voice(), guard::gate(&command, &matches));
            (commands::run(command, &gate, registry, program), voice)
        }
        Err(error) if error.use_stderr() => {
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            return error.exit_code() as u8;
        }
        Err(help) => {
            console::keep_failure(help.print());
            (Ok(()), console::Voice::default())
        }
    };
    let printed = console::check_printed().map_err(failure::Failure::Take);
    outcome.and(printed).map_or_else(|failure| failure.report(voice), |()| 0)
}
