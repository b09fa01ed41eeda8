use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Solves stereo helmet-camera footage into muscle curves on any facial rig.
#[derive(Parser)]
#[command(name = "mimetic", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Render a small capture, solve it, and compare the result with the known performance
    Demo {
        /// The folder for the capture and its result
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Solve takes into muscle curves
    Solve(Solve),
    /// Write a solved take as curves (.csv) or as a point cache (.pc2)
    Export(Export),
    /// Write a take's dense stereo as a PLY point cloud for each frame
    Points(Points),
    /// Work with rigs
    #[command(subcommand)]
    Rig(Rig),
    /// Work with neural priors
    #[command(subcommand)]
    Prior(Prior),
    /// List the loss types and their keys
    Losses,
    /// Print a built-in configuration or the atlas, to start your own from
    Preset {
        /// A preset's name, or `atlas`
        #[arg(default_value = "default")]
        name: String,
    },
}

#[derive(Args)]
pub struct Solve {
    /// Folders that hold a take.toml, or that hold such folders
    #[arg(required = true, value_name = "TAKE_OR_SESSION")]
    pub inputs: Vec<PathBuf>,
    /// The actor's rig: glTF with morph targets
    #[arg(long)]
    pub rig: PathBuf,
    /// Losses and settings, in place of the default's
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, as in loss.sparsity.weight=0.002
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
    /// Each take's result goes in OUT/NAME
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct Export {
    /// A solved take
    #[arg(value_name = "OUT/NAME")]
    pub result: PathBuf,
    /// The file to write; its extension gives the format
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// What to call the curves
    #[arg(long, value_enum, ignore_case = true, default_value = "muscles")]
    pub names: Names,
    /// The space of a point cache
    #[arg(long, value_enum, ignore_case = true, default_value = "head")]
    pub space: Space,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Names {
    /// The atlas's anatomical names
    Muscles,
    /// The rig file's own shape names
    Source,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Space {
    /// The rig file's units and axes, with no head pose
    Head,
    /// Millimetres in the calibration's space
    Capture,
}

#[derive(Args)]
pub struct Points {
    /// A folder that holds a take.toml
    pub take: PathBuf,
    /// The folder for 000000.ply and so on
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// Only these frames, both ends included
    #[arg(long, value_name = "FIRST..LAST", value_parser = frame_range)]
    pub frames: Option<(usize, Option<usize>)>,
}

#[derive(Subcommand)]
pub enum Rig {
    /// Show how a rig's shapes are read
    Inspect {
        rig: PathBuf,
        /// An atlas in place of the built-in one
        #[arg(long, value_name = "FILE")]
        atlas: Option<PathBuf>,
        /// Print JSON instead of tables
        #[arg(long)]
        json: bool,
    },
}

#[derive(Subcommand)]
pub enum Prior {
    /// Learn which activations are plausible, for the `prior` loss
    Train(TrainPrior),
}

#[derive(Args)]
pub struct TrainPrior {
    /// Solved takes, their curves.csv, or Live Link Face recordings
    #[arg(required = true)]
    pub curves: Vec<PathBuf>,
    /// The rig that the prior is for
    #[arg(long)]
    pub rig: PathBuf,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
    /// The same seed gives the same prior
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The safetensors file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

fn frame_range(text: &str) -> Result<(usize, Option<usize>), &'static str> {
    let end = |part: &str| Some(part.trim()).filter(|part| !part.is_empty()).map(str::parse::<usize>).transpose();
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    match (end(first), end(last)) {
        (Ok(Some(first)), Ok(Some(last))) if last < first => Err("the last frame comes before the first"),
        (Ok(first), Ok(last)) => Ok((first.unwrap_or(0), last)),
        _ => Err("write it like 10..20; frames count from 0"),
    }
}
