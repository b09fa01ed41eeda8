//! The arguments of the commands that an artist judges and corrects a solve with.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::drive_arguments::Drive;

#[derive(Args, Default)]
pub struct Review {
    /// Solved takes, or folders that hold them
    #[arg(required = true, value_name = "OUT")]
    pub results: Vec<PathBuf>,
    /// An .mp4 to write in place of the report's video, or a folder for each take's; {take} is filled in
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Only these frames or timecodes, both ends included
    #[arg(long, value_name = "FIRST..LAST")]
    pub frames: Option<String>,
    /// The camera to show [default: the one that sees the face most squarely]
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// Show the rig and the character from the side too
    #[arg(long)]
    pub side: bool,
    /// Leave the grid off the footage
    #[arg(long)]
    pub no_grid: bool,
    /// Where the video, the take or its session is now, if it has moved since the solve
    #[arg(long, value_name = "TAKE_OR_SESSION")]
    pub footage: Option<PathBuf>,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub drive: Drive,
}

#[derive(Args)]
pub struct View {
    /// A solved take, or a folder that holds them
    #[arg(value_name = "OUT")]
    pub results: PathBuf,
    /// The port to listen on [default: any that is free]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// Only print the page's address
    #[arg(long)]
    pub no_browser: bool,
    /// Where the video, the take or its session is now, if it has moved since the solve
    #[arg(long, value_name = "TAKE_OR_SESSION")]
    pub footage: Option<PathBuf>,
    #[command(flatten)]
    pub drive: Drive,
}

#[derive(Subcommand)]
pub enum Pose {
    /// Record a frame's muscles beside the controls, or the sculpted mesh, that you want there
    Add(Box<AddPose>),
    /// List a file's poses, and any that contradict each other
    List {
        file: PathBuf,
        /// An atlas in place of the built-in one
        #[arg(long, value_name = "FILE")]
        atlas: Option<PathBuf>,
    },
    /// Take poses out of a file
    #[command(alias = "prune")]
    Remove {
        file: PathBuf,
        /// Their names, or their numbers in the list
        #[arg(required = true, value_name = "POSE")]
        poses: Vec<String>,
    },
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("wanted").required(true).multiple(true).args(["controls", "sculpt"]))]
#[command(group = clap::ArgGroup::new("driven").required(true).multiple(true).args(["character", "map", "session"]))]
pub struct AddPose {
    /// The TOML file of poses, which is made if it is not there
    pub file: PathBuf,
    /// A solved take, or a curve file
    #[arg(long, value_name = "OUT/NAME")]
    pub take: PathBuf,
    /// Its frame or timecode
    #[arg(long, value_name = "N")]
    pub frame: String,
    /// The character that is taught
    #[arg(long, value_name = "RIG")]
    pub character: Option<PathBuf>,
    /// What one of its controls should be there, as in mouthSmileLeft=0.9 or jaw.rotateX=12
    #[arg(long = "set", value_name = "CONTROL=VALUE", value_parser = control_value)]
    pub controls: Vec<(String, f64)>,
    /// A copy of the character's mesh, sculpted to look as it should there
    #[arg(long, value_name = "MESH")]
    pub sculpt: Option<PathBuf>,
    /// What to call the pose [default: the take and the frame]
    #[arg(long)]
    pub name: Option<String>,
    /// Use the character, map and edits that the take's session gives
    #[arg(long)]
    pub session: bool,
    /// The map that the take is exported with
    #[arg(long, value_name = "FILE")]
    pub map: Option<PathBuf>,
    /// The edits that it is exported with
    #[arg(long, value_name = "FILE")]
    pub edits: Option<PathBuf>,
    /// The character's unit, in place of what its file says: mm, cm, dm, m, in or ft
    #[arg(long, value_name = "UNIT", value_parser = mimetic_api::tools::millimetres, requires = "character")]
    pub units: Option<f64>,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
}

fn control_value(text: &str) -> Result<(String, f64), &'static str> {
    let value = |(name, value): (&str, &str)| {
        Some((name.trim().to_owned(), value.trim().parse().ok().filter(|value: &f64| value.is_finite())?))
    };
    text.rsplit_once('=').and_then(value).ok_or("write it like mouthSmileLeft=0.9, with a point for decimals")
}
