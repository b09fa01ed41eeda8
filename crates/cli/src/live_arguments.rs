//! The arguments of `live`.

use std::path::PathBuf;

use clap::Args;
use mimetic_api::Rate;
use mimetic_api::tools::{Destination, MOST_FACES};

use crate::drive_arguments::MatchBy;

#[derive(Args, Clone)]
#[command(group = clap::ArgGroup::new("use").required(true).multiple(true).args(["send", "record", "view", "list"]))]
pub struct Streaming {
    /// camera:N, a stream's address, or two of those; or a video or a take, which plays at its own rate
    #[arg(value_name = "INPUT", required_unless_present = "list")]
    pub inputs: Vec<PathBuf>,
    /// Name the cameras that are plugged in
    #[arg(long, exclusive = true)]
    pub list: bool,
    /// livelink://HOST:PORT for Unreal, or vmc://HOST:PORT for Blender and avatar programs; may be repeated
    #[arg(long, value_name = "ADDRESS")]
    pub send: Vec<Destination>,
    /// The name that receivers know the face by
    #[arg(long, value_name = "NAME", default_value = "Mimetic")]
    pub subject: String,
    /// Keep the footage in this new folder, as a take
    #[arg(long, value_name = "OUT")]
    pub record: Option<PathBuf>,
    /// Show it on a local page as it runs
    #[arg(long)]
    pub view: bool,
    /// That page's port [default: any that is free]
    #[arg(long, value_name = "N", requires = "view")]
    pub port: Option<u16>,
    /// Only print that page's address
    #[arg(long, requires = "view")]
    pub no_browser: bool,
    /// Make a video or a take wait for the solver, so that no frame is dropped
    #[arg(long)]
    pub every_frame: bool,

    /// The cameras' calibration, which a pair needs
    #[arg(long, value_name = "FILE", help_heading = "Cameras")]
    pub calibration: Option<PathBuf>,
    /// The size of picture to ask each camera for, as in 1280x720
    #[arg(long, value_name = "WxH", value_parser = size, help_heading = "Cameras")]
    pub size: Option<[usize; 2]>,
    /// The frame rate to ask for
    #[arg(long, value_name = "RATE", help_heading = "Cameras")]
    pub fps: Option<Rate>,
    /// The pictures are mirror images
    #[arg(long, help_heading = "Cameras")]
    pub mirrored: bool,
    /// Follow this face, counted from 1 at the picture's left [default: the largest]
    #[arg(long, value_name = "N", help_heading = "Cameras", value_parser = clap::value_parser!(u8).range(1..=MOST_FACES as i64))]
    pub face: Option<u8>,

    /// The actor's rig [default: a take's own, or else the built-in head, which learns the face]
    #[arg(long, value_name = "RIG", help_heading = "Solving")]
    pub rig: Option<PathBuf>,
    /// The losses and the tracker's settings: a file, or a preset's name
    #[arg(long, value_name = "FILE", help_heading = "Solving")]
    pub config: Option<PathBuf>,
    /// Change one of those, as in tracking.points=1000
    #[arg(long = "set", value_name = "KEY=VALUE", help_heading = "Solving")]
    pub sets: Vec<String>,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE", help_heading = "Solving")]
    pub atlas: Option<PathBuf>,

    /// Play the face on this character, and send its controls
    #[arg(long, value_name = "RIG", help_heading = "Retargeting")]
    pub character: Option<PathBuf>,
    /// How to find the character's controls [default: performance]
    #[arg(long = "match", value_name = "BY", value_enum, ignore_case = true, help_heading = "Retargeting")]
    pub match_by: Option<MatchBy>,
    /// A TOML mapping from muscles to controls
    #[arg(long, value_name = "FILE", help_heading = "Retargeting")]
    pub map: Option<PathBuf>,
    /// A TOML layer of an artist's changes
    #[arg(long, value_name = "FILE", help_heading = "Retargeting")]
    pub edits: Option<PathBuf>,
    /// A TOML file of poses that were taught with `mimetic pose add`
    #[arg(long, value_name = "FILE", help_heading = "Retargeting")]
    pub poses: Option<PathBuf>,
}

fn size(text: &str) -> Result<[usize; 2], &'static str> {
    let sides = |(width, height): (&str, &str)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]);
    text.split_once(['x', 'X', '×']).and_then(sides).ok_or("write it like 1280x720")
}
