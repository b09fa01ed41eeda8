use std::path::PathBuf;

use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use mimetic_api::Rate;
use mimetic_api::tools::{Board, Format};

use crate::console::Voice;
use crate::drive_arguments::Drive;
use crate::flesh_arguments::{self, Flesh, Fleshing};
use crate::live_arguments::Streaming;
use crate::review_arguments::{Pose, Review, View};
use crate::rig_arguments::Rig;
use crate::shoot_arguments::{Check, Compare, Farm, Init, Select, Solve, Takes, Versions};
use crate::values::{fraction, frame_range};

/// Solves video of a face into muscle curves on any facial rig.
#[derive(Parser)]
#[command(name = "mimetic", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Say what each solve decides and why, and where the time goes; -vv says more
    #[arg(short, long, global = true, action = ArgAction::Count, help_heading = "Options", display_order = 900)]
    pub verbose: u8,
}

#[derive(Subcommand)]
pub enum Command {
    /// Render a made-up person in a video and in a helmet, solve both, and play that on a character
    Demo {
        /// The folder for the capture and its result
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Replace a file that Mimetic did not write, or that has been changed since
        #[arg(long)]
        force: bool,
    },
    /// Calibrate 1 to 16 cameras from their recordings of a chessboard or a ChArUco board
    Calibrate(Calibrate),
    /// Write session.toml and each take.toml for a folder of footage
    Init(Init),
    /// Try a session's files, rigs, faces and exports, without solving it
    Check(Check),
    /// Solve takes into muscle curves, leaving those that are up to date
    Solve(Solve),
    /// Solve a session on a Slurm cluster, or list its tasks for another farm
    #[command(subcommand)]
    Farm(Farm),
    /// List takes' solves, or bring an earlier one back
    Versions(Versions),
    /// List what differs between two solves, and which fits the pictures better
    Compare(Compare),
    /// Approve takes, so that no solve replaces them
    Lock(Takes),
    /// Let locked takes be solved again
    Unlock(Takes),
    /// Render the video for each take's report: footage, solved mesh and shaded rig
    Review(Review),
    /// Open a local page to judge takes, solve them again, edit them and teach poses
    View(Box<View>),
    /// Solve a camera or a stream as it arrives, and send the face to Unreal, Blender or an avatar
    Live(Box<Streaming>),
    /// Teach a character what to do where the actor makes a face
    #[command(subcommand)]
    Pose(Pose),
    /// Write takes as .csv, .json, .anim, .usda, .fbx, .glb, .pc2 or .trc
    Export(Box<Export>),
    /// Make a map from muscles to a character's controls
    #[command(subcommand)]
    Retarget(Retarget),
    /// Write a take's dense stereo as a PLY point cloud for each frame
    Points(Points),
    /// Make, inspect and change rigs
    #[command(subcommand)]
    Rig(Box<Rig>),
    /// Learn how flesh lags and settles, for `export --flesh`
    #[command(subcommand)]
    Flesh(Flesh),
    /// Work with the network that goes from points to muscles
    #[command(subcommand)]
    Network(Network),
    /// Work with neural priors
    #[command(subcommand)]
    Prior(Prior),
    /// Install the landmark networks and the built-in head
    #[command(subcommand)]
    Models(Models),
    /// List the loss types and their keys
    Losses,
    /// Print a built-in configuration or the atlas, to start your own from
    Preset {
        /// default, smooth or raw for `solve`; fit, align or tissue for `rig`; flesh; or atlas
        #[arg(default_value = "default")]
        name: String,
    },
    /// Print the script that completes these commands in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum Models {
    /// Fetch them from their makers with pip, into $MIMETIC_MODELS or else your cache folder
    Install {
        /// Take the wheels from this folder, with no pip or network
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
}

impl Command {
    pub fn voice(&self) -> Voice {
        match self {
            Self::Solve(Solve { voice, .. })
            | Self::Check(Check { voice, .. })
            | Self::Versions(Versions { voice, .. })
            | Self::Flesh(
                Flesh::Train(flesh_arguments::Train { voice, .. }) | Flesh::Check(flesh_arguments::Check { voice, .. }),
            )
            | Self::Compare(Compare { voice, .. })
            | Self::Farm(Farm::Submit { solve: Solve { voice, .. }, .. } | Farm::Commands(Solve { voice, .. }))
            | Self::Farm(Farm::Status { voice, .. }) => *voice,
            Self::Export(export) => export.voice,
            _ => Voice::default(),
        }
    }
}

#[derive(Args)]
pub struct Calibrate {
    /// Each camera's video, or folder of numbered images: 1 to 16. Give one twice if it holds two views side by side
    #[arg(required = true, value_name = "MEDIA")]
    pub media: Vec<PathBuf>,
    /// chessboard:9x6:10mm, counting inner corners; or charuco:4x5:54mm:40.5mm:DICT_4X4_1000[:inverted], counting squares
    #[arg(long)]
    pub board: Board,
    /// The lenses' model [default: pinhole, unless fisheye fits clearly better]
    #[arg(long, value_enum, ignore_case = true)]
    pub lens: Option<LensModel>,
    /// How many frames after the first recording each other begins, with commas between [default: from timecode, the pictures or their numbers]
    #[arg(long, value_name = "FRAMES", allow_hyphen_values = true, value_delimiter = ',', value_parser = -2_000_000..=2_000_000i64)]
    pub offset: Vec<i64>,
    /// The one recording has its views one above the other
    #[arg(long)]
    pub stacked: bool,
    /// The pictures are mirrored, as those of the takes will be
    #[arg(long)]
    pub mirrored: bool,
    /// The .toml to write; a picture of the coverage goes beside it
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LensModel {
    Pinhole,
    Fisheye,
}

#[derive(Args, Default)]
#[command(group = clap::ArgGroup::new("placed").multiple(true))]
pub struct Export {
    /// Solved takes, folders that hold them, or curve files (.csv, .json, .fbx)
    #[arg(required = true, value_name = "OUT/NAME")]
    pub inputs: Vec<PathBuf>,
    /// The file to write, whose extension gives the format, or a folder for the session's exports; {take}, {shot} and {actor} are filled in
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Take -o as a folder, and write each take in these formats, as in fbx,csv
    #[arg(long, value_delimiter = ',', value_parser = |name: &str| Format::named(name))]
    pub format: Vec<Format>,
    /// What to call the curves [default: muscles]
    #[arg(long, value_enum, ignore_case = true)]
    pub names: Option<Names>,
    /// The space of a .pc2 or .trc [default: head]
    #[arg(long, value_enum, ignore_case = true)]
    pub space: Option<Space>,
    /// Change the frame rate, as in 24, 29.97 or 30000/1001
    #[arg(long, value_name = "RATE")]
    pub fps: Option<Rate>,
    /// Leave out keys, straying no further than this from any curve
    #[arg(long, value_name = "TOLERANCE", value_parser = fraction)]
    pub reduce: Option<f64>,
    /// What joins the keys that --reduce leaves [default: spline]
    #[arg(long, value_enum, ignore_case = true)]
    pub keys: Option<Keys>,
    /// Leave out the curves that stay at rest
    #[arg(long)]
    pub skip_still: bool,
    /// Add a free head's motion, or its slip within a helmet
    #[arg(long)]
    pub head_pose: bool,
    /// Add a curve for each corrective, as wrinkle maps need
    #[arg(long)]
    pub correctives: bool,
    /// Add a curve for each muscle fibre's strain: (length - rest) / rest
    #[arg(long, group = "placed")]
    pub strain: bool,
    /// Write the solved rig's 68 Multi-PIE landmarks in a camera's pixels, as .csv, in place of curves
    #[arg(long, group = "placed", conflicts_with_all = ["names", "space", "strain", "correctives", "head_pose"])]
    pub tracks: bool,
    /// That camera [default: the first]
    #[arg(long, value_name = "NAME", requires = "tracks")]
    pub camera: Option<String>,
    /// The rig's 68 Multi-PIE landmarks, which place the fibres, the flesh and the tracks [default: found from its form]
    #[arg(long, value_name = "FILE", requires = "placed")]
    pub landmarks: Option<PathBuf>,
    /// Write .fbx or .usda with no mesh; the .fbx has its curves on a root joint, for Unreal
    #[arg(long)]
    pub animation_only: bool,
    /// The rate of a curve file that does not show its own
    #[arg(long, value_name = "RATE")]
    pub source_fps: Option<Rate>,
    /// A curve file's weights run to 100
    #[arg(long)]
    pub percent: bool,
    /// Add the sound, trimmed to the curves, as .wav
    #[arg(long)]
    pub sound: bool,
    /// Take that sound from a timecoded Broadcast Wave file, or a folder of them
    #[arg(long, value_name = "FILE_OR_DIR")]
    pub sound_from: Option<PathBuf>,
    /// Add the footage, upright and frame for frame, as .mov
    #[arg(long)]
    pub plate: bool,
    /// Where the video, the take or its session is now, if it has moved since the solve
    #[arg(long, value_name = "TAKE_OR_SESSION")]
    pub footage: Option<PathBuf>,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub voice: Voice,
    #[command(flatten)]
    pub select: Select,
    #[command(flatten)]
    pub drive: Drive,
    #[command(flatten)]
    pub fleshing: Fleshing,
}

#[derive(Subcommand)]
pub enum Retarget {
    /// Write the map that --match names uses, for an artist to change
    Match {
        /// The actor's rig
        #[arg(long)]
        rig: PathBuf,
        #[arg(long, value_name = "RIG")]
        character: PathBuf,
        /// An atlas in place of the built-in one
        #[arg(long, value_name = "FILE")]
        atlas: Option<PathBuf>,
        /// The map to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Replace a file that Mimetic did not write, or that has been changed since
        #[arg(long)]
        force: bool,
    },
    /// Fit a map to example poses, or to a muscle rig of the character's own head
    Learn(Learn),
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("source").required(true).args(["examples", "muscles", "rig"]))]
pub struct Learn {
    /// A table of poses, whose headings start with muscle:, shape:, joint: or attribute:
    pub examples: Option<PathBuf>,
    /// A solved take or a table of muscle values, whose rows pair with --controls
    #[arg(long, value_name = "FILE", requires = "controls")]
    pub muscles: Option<PathBuf>,
    /// A table of the character's controls
    #[arg(long, value_name = "FILE", conflicts_with_all = ["examples", "rig"])]
    pub controls: Option<PathBuf>,
    /// A muscle rig of the same head as --character, in place of examples
    #[arg(long, requires = "character")]
    pub rig: Option<PathBuf>,
    #[arg(long, value_name = "RIG", conflicts_with_all = ["examples", "muscles"])]
    pub character: Option<PathBuf>,
    /// Measure the map on this take or curve file too
    #[arg(long, value_name = "CURVES", conflicts_with_all = ["examples", "muscles"])]
    pub test: Option<PathBuf>,
    /// Draw unseen poses on both rigs into this PNG
    #[arg(long, value_name = "FILE", conflicts_with_all = ["examples", "muscles"])]
    pub picture: Option<PathBuf>,
    /// With --rig, how far a control may go beyond either end of its range
    #[arg(long, value_parser = fraction, default_value_t = 0.0, conflicts_with_all = ["examples", "muscles"])]
    pub overdrive: f64,
    /// Add squares and products of each control's strongest muscles
    #[arg(long)]
    pub nonlinear: bool,
    /// The elastic net's strength, in place of the one that cross-validation chooses
    #[arg(long, value_parser = fraction)]
    pub penalty: Option<f64>,
    /// The share of that which makes the map sparse
    #[arg(long, value_parser = fraction, default_value_t = 0.9)]
    pub l1_ratio: f64,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
    /// The map to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Names {
    /// The atlas's anatomical names
    Muscles,
    /// The rig file's own shape names
    Source,
    /// ARKit's 52 shapes; a .csv is then Live Link Face's
    Arkit,
    /// A MetaHuman's CTRL_expressions curves
    Metahuman,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Keys {
    /// Splines with tangents, in .json, .anim and .fbx with no mesh
    Spline,
    /// Straight lines, in every format
    Linear,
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
    /// Use the coarser stereo that finds the head in a solve, which is several times faster
    #[arg(long)]
    pub quick: bool,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}

#[derive(Subcommand)]
pub enum Network {
    /// Train one for a rig, to solve with `solver.network`
    Train(TrainNetwork),
}

#[derive(Args)]
pub struct TrainNetwork {
    /// Takes that were solved on the rig, to learn from beside its own poses: OUT, or OUT/NAME
    pub results: Vec<PathBuf>,
    /// The rig that the network is for
    #[arg(long)]
    pub rig: PathBuf,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
    /// The same seed gives the same network
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The safetensors file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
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
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}
