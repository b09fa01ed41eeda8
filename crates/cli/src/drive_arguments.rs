//! The arguments that `export`, `review` and `view` share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mimetic_api::tools::millimetres;

#[derive(Clone, Copy, ValueEnum)]
pub enum MatchBy {
    /// Solve for them, so that the character's face does what the actor's does
    Performance,
    /// Have each follow the muscle that it is named for
    Names,
}

/// What the muscles drive, and how.
#[derive(Args, Default)]
#[command(next_help_heading = "Retargeting")]
pub struct Drive {
    /// Use the character, map, edits and poses that each take's session gives
    #[arg(long)]
    pub session: bool,
    /// Play the take on this character
    #[arg(long, value_name = "RIG")]
    pub character: Option<PathBuf>,
    /// How to find the character's controls [default: performance]
    #[arg(long = "match", value_name = "BY", value_enum, ignore_case = true)]
    pub match_by: Option<MatchBy>,
    /// The losses that match a performance, in place of those of `mimetic preset match`
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Change one of their settings, as in loss.sparsity.weight=0.02
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// Leave the character's neck and head joints alone
    #[arg(long)]
    pub still_head: bool,
    /// The character's unit, in place of what its file says: mm, cm, dm, m, in or ft
    #[arg(long, value_name = "UNIT", value_parser = millimetres, requires = "character")]
    pub units: Option<f64>,
    /// A TOML mapping from muscles to controls
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// A TOML layer of an artist's changes
    #[arg(long, value_name = "FILE")]
    pub edits: Option<PathBuf>,
    /// Stop warning that these edits were made on an earlier solve
    #[arg(long)]
    pub accept_edits: bool,
    /// A TOML file of poses that were taught with `mimetic pose add`
    #[arg(long, value_name = "FILE")]
    pub poses: Option<PathBuf>,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
}
