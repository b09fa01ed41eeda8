//! The arguments of `mimetic rig`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, value_parser};
use mimetic_api::tools::{Gate, Output, Recipe, millimetres};
use mimetic_api::{Config, Registry};

#[derive(Subcommand)]
pub enum Rig {
    /// Show how a rig's shapes are read, and draw its muscles and shapes
    Inspect(Inspect),
    /// Make an actor's rig from footage: on the built-in head, or on a generic rig from one neutral stereo frame
    Fit(Fit),
    /// Adapt a rig's shapes to takes that were solved on it
    Refine(Refine),
    /// Give a neutral of any topology another rig's shapes
    Transfer(Transfer),
    /// Make a rig from a neutral alone, by simulating its muscles
    Build(Build),
    /// Find a head's 68 landmarks, to look at or to correct
    Landmarks(Landmarks),
    /// Learn a PCA model of faces, or draw new faces from one
    #[command(subcommand)]
    Identities(Identities),
    /// Reduce a rig's shapes to their principal components
    Compress(Compress),
    /// Divide a head into regions by k-means, for losses, edits and reports to name
    Segment(Segment),
    /// Fit a mesh to another mesh or to a scan
    Align(Align),
}

#[derive(Args, Default)]
pub struct Reading {
    /// The mesh's unit, in place of what its file says: mm, cm, dm, m, in or ft
    #[arg(long, value_name = "UNIT", value_parser = millimetres)]
    pub units: Option<f64>,
    /// An atlas in place of the built-in one
    #[arg(long, value_name = "FILE")]
    pub atlas: Option<PathBuf>,
}

#[derive(Args, Default)]
pub struct Tuning {
    /// Settings in place of the preset's
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Change one setting, as in loss.laplacian.weight=0.1 or tissue.stiffness=8
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
}

impl Tuning {
    pub fn config(&self, registry: &Registry) -> Config {
        Config { file: self.config.clone(), toml: None, sets: self.sets.clone(), registry: registry.clone() }
    }

    pub fn recipe<'a>(&'a self, registry: &'a Registry) -> Recipe<'a> {
        Recipe { file: self.config.as_deref(), sets: &self.sets, registry }
    }
}

#[derive(Args, Default)]
pub struct Destination {
    /// The .glb to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
    /// UVs are always kept, so this changes nothing
    #[arg(long)]
    pub split_seams: bool,
}

impl Destination {
    pub fn output<'a>(&'a self, gate: &'a Gate) -> Output<'a> {
        Output { path: &self.output, gate }
    }
}

#[derive(Args, Default)]
pub struct Marked {
    /// The mesh's 68 Multi-PIE landmarks, as vertex numbers or positions [default: found from its form]
    #[arg(long, value_name = "FILE")]
    pub landmarks: Option<PathBuf>,
}

impl Marked {
    pub fn file(&self) -> Option<&Path> {
        self.landmarks.as_deref()
    }
}

#[derive(Args)]
pub struct Inspect {
    pub rig: PathBuf,
    /// Print JSON instead of tables
    #[arg(long)]
    pub json: bool,
    /// Write a first TOML for the rig, with muscles suggested from its shapes [default: NAME.rig.toml beside it]
    #[arg(long, value_name = "FILE")]
    pub starter: Option<Option<PathBuf>>,
    /// Draw the atlas's muscles on the head, into this PNG
    #[arg(long = "muscles", value_name = "FILE")]
    pub muscle_picture: Option<PathBuf>,
    /// Draw every control, with what it was taken to be, into this PNG
    #[arg(long, value_name = "FILE")]
    pub sheet: Option<PathBuf>,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub reading: Reading,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Fit {
    /// A folder that holds a take.toml, or a video
    pub take: PathBuf,
    /// A rig of an average head, which --landmarks and --units are about [default: the built-in head]
    #[arg(long, value_name = "RIG", requires = "identities", conflicts_with_all = ["mirrored", "face"])]
    pub generic: Option<PathBuf>,
    /// Modes of identity on that mesh, or a folder of heads to learn them from
    #[arg(long, value_name = "FILE_OR_DIR", requires = "generic")]
    pub identities: Option<PathBuf>,
    /// A frame where the face is at rest [default: the take's neutral frame]
    #[arg(long)]
    pub frame: Option<usize>,
    #[command(flatten)]
    pub loose: crate::shoot_arguments::Loose,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Refine {
    /// Takes that were solved on the rig, or folders that hold them
    #[arg(required = true, value_name = "OUT/NAME")]
    pub results: Vec<PathBuf>,
    #[arg(long)]
    pub rig: PathBuf,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args, Default)]
pub struct Transfer {
    /// The rig that has the shapes
    pub rig: PathBuf,
    /// The head that is to get them, which --landmarks and --units are about
    #[arg(long, value_name = "NEUTRAL")]
    pub to: PathBuf,
    /// The landmarks of the rig that has the shapes
    #[arg(long, value_name = "FILE")]
    pub source_landmarks: Option<PathBuf>,
    /// A mesh in place of the shape that it is named after, or a folder of them
    #[arg(long = "sculpt", value_name = "FILE_OR_DIR")]
    pub sculpts: Vec<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args, Default)]
pub struct Build {
    /// A head at rest. Any shapes that it has are ignored
    pub neutral: PathBuf,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub tuning: Tuning,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(group = clap::ArgGroup::new("outputs").required(true).multiple(true).args(["output", "picture", "muscle_picture"]))]
pub struct Landmarks {
    pub mesh: PathBuf,
    /// Write their vertex numbers into this .txt or .csv
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Draw them into this PNG
    #[arg(long, value_name = "FILE")]
    pub picture: Option<PathBuf>,
    /// Draw the muscles that they place, into this PNG
    #[arg(long = "muscles", value_name = "FILE")]
    pub muscle_picture: Option<PathBuf>,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Subcommand)]
pub enum Identities {
    /// Learn a model from heads that share one mesh
    Learn {
        /// A folder of .obj or .ply heads, or the heads' own files
        #[arg(required = true, value_name = "DIR_OR_HEAD")]
        heads: Vec<PathBuf>,
        /// The share of the variance to keep
        #[arg(long, value_parser = share, default_value_t = 0.99)]
        variance: f64,
        /// The first head's unit: mm, cm, dm, m, in or ft
        #[arg(long, value_name = "UNIT", value_parser = millimetres)]
        units: Option<f64>,
        #[command(flatten)]
        destination: Destination,
    },
    /// Write new faces as face000.obj and so on
    Sample {
        model: PathBuf,
        #[arg(long, value_parser = value_parser!(u16).range(1..=1000), default_value_t = 10)]
        count: u16,
        /// The same seed gives the same faces
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        /// Replace a file that Mimetic did not write, or that has been changed since
        #[arg(long)]
        force: bool,
    },
}

#[derive(Args)]
pub struct Compress {
    pub rig: PathBuf,
    /// The share of the variance to keep
    #[arg(long, value_parser = share, default_value_t = 0.99)]
    pub variance: f64,
    /// Write the components into this .glb too, and each shape's weights into NAME.weights.csv
    #[arg(long, value_name = "FILE")]
    pub basis: Option<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Segment {
    /// The regions are added to its TOML, which is made if there is none
    pub rig: PathBuf,
    /// How many regions
    #[arg(long, value_parser = value_parser!(u16).range(2..=60), default_value_t = 12)]
    pub count: u16,
    /// The same seed gives the same regions
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// Draw them into this PNG
    #[arg(long, value_name = "FILE")]
    pub picture: Option<PathBuf>,
    /// Replace a file that Mimetic did not write, or that has been changed since
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
#[command(mut_arg("output", |output| output.help("The .glb or .obj to write")))]
pub struct Align {
    /// The mesh to move, which --landmarks and --units are about
    pub mesh: PathBuf,
    /// A mesh, or a .ply or .obj of points
    #[arg(long, value_name = "TARGET")]
    pub to: PathBuf,
    /// Only turn and shift it
    #[arg(long)]
    pub rigid: bool,
    /// The mesh's unit, in place of what its file says: mm, cm, dm, m, in or ft
    #[arg(long, value_name = "UNIT", value_parser = millimetres)]
    pub units: Option<f64>,
    #[arg(long, value_name = "UNIT", value_parser = millimetres)]
    pub target_units: Option<f64>,
    #[arg(long, value_name = "FILE")]
    pub target_landmarks: Option<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub marked: Marked,
    #[command(flatten)]
    pub tuning: Tuning,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|value| *value > 0.0 && *value <= 1.0)
        .ok_or("give a share above 0 and up to 1, such as 0.99")
}
