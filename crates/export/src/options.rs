//! How takes are exported.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use mimetic_core::document::Node;
use mimetic_core::{Error, Rate, Result, text};
use mimetic_retarget::Settings;
use mimetic_shoot::{Recipe, Setup, path_or_none};
use mimetic_solve::Registry;

/// The highest start frame. Beyond it, glTF's times are too coarse to tell frames apart.
pub const LATEST_START: usize = 100_000;

/// A day, so that motion stamped with the time of day can be used.
pub const LONGEST_OFFSET: f64 = 86_400.0;
/// What exported curves are called.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Names {
    /// The atlas's anatomical names.
    #[default]
    Muscles,
    /// The rig file's own names for its shapes.
    Source,
    /// ARKit's 52 shapes. A `.csv` is then Live Link Face's.
    Arkit,
    /// A MetaHuman's `CTRL_expressions_` curves.
    Metahuman,
}

impl Names {
    /// Whether they are another program's, and not those of the rig that is driven.
    pub(crate) fn are_foreign(self) -> bool {
        matches!(self, Self::Arkit | Self::Metahuman)
    }
}

/// How a character's controls are found.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MatchBy {
    /// They are solved for, so that the character's face does what the actor's does.
    #[default]
    Performance,
    /// Each follows the muscle that it is named for.
    Names,
}

/// What joins the keys that are left when curves are reduced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Keys {
    /// Splines with tangents, in the formats whose readers keep them.
    #[default]
    Spline,
    /// Straight lines.
    Linear,
}

impl FromStr for MatchBy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok([Self::Performance, Self::Names][text::choose("match", name, &["performance", "names"])?])
    }
}

impl FromStr for Keys {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok([Self::Spline, Self::Linear][text::choose("kind of keys", name, &["spline", "linear"])?])
    }
}

/// How a character is matched, and the changes to the losses that do that.
#[derive(Debug, Clone, Default)]
pub struct Matching {
    pub by: MatchBy,
    pub file: Option<PathBuf>,
    pub toml: Option<String>,
    pub sets: Vec<String>,
    /// Only where a program adds losses of its own.
    pub registry: Option<Registry>,
}

impl PartialEq for Matching {
    fn eq(&self, other: &Self) -> bool {
        (self.by, &self.file, &self.toml, &self.sets) == (other.by, &other.file, &other.toml, &other.sets)
    }
}

impl Matching {
    pub(crate) fn settings(&self) -> Result<Settings> {
        let registry = &self.registry.clone().unwrap_or_else(Registry::built_in);
        Recipe { file: self.file.as_deref(), sets: &self.sets, registry }.for_match(self.toml.as_deref())
    }
}

/// Where the points of a `.pc2` or a `.trc` lie.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Space {
    /// In the rig file's units and axes, with no head pose.
    #[default]
    Head,
    /// In millimetres, in the calibration's space.
    Capture,
}

impl FromStr for Names {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let all = [Self::Muscles, Self::Source, Self::Arkit, Self::Metahuman];
        Ok(all[text::choose("names", name, &["muscles", "source", "arkit", "metahuman"])?])
    }
}

impl FromStr for Space {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok([Self::Head, Self::Capture][text::choose("space", name, &["head", "capture"])?])
    }
}

/// What a curve file does not say for itself.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Foreign {
    pub rate: Option<Rate>,
    /// Whether weights run to 100.
    pub percent: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct FleshOptions {
    pub model: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// With `{take}` for the take's name.
    pub head_motion: Option<PathBuf>,
    pub head_node: Option<String>,
    /// The time in the head motion of the take's frame 0.
    pub head_offset: Option<f64>,
}

impl FleshOptions {
    pub(super) const KEYS: [&str; 5] = ["flesh", "flesh_config", "head_motion", "head_node", "head_offset"];

    pub(super) fn parse(table: &Node, folder: &Path) -> Result<Self> {
        let file = |key: &str| Ok(table.optional(key, |node| path_or_none(node, folder))?.flatten());
        Ok(Self {
            model: file("flesh")?,
            config: file("flesh_config")?,
            head_motion: file("head_motion")?,
            head_node: table.optional("head_node", Node::text)?.map(str::to_owned),
            head_offset: table.optional("head_offset", |node| node.number_within(-LONGEST_OFFSET, LONGEST_OFFSET))?,
        })
    }

    pub(super) fn motion_of(&self, take: &str) -> Option<PathBuf> {
        self.head_motion
            .as_ref()
            .map(|path| path.to_str().map_or(path.clone(), |text| text.replace("{take}", take).into()))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ExportOptions {
    pub character: Option<PathBuf>,
    /// In one of the character's units.
    pub millimetres: Option<f64>,
    pub matching: Matching,
    /// Whether to leave the character's neck and head joints alone.
    pub still_head: bool,
    pub map: Option<PathBuf>,
    pub edits: Option<PathBuf>,
    pub poses: Option<PathBuf>,
    /// Whether the edits have been looked at on the present solve.
    pub accept_edits: bool,
    pub atlas: Option<PathBuf>,
    pub names: Names,
    pub space: Space,
    pub rate: Option<Rate>,
    pub start_frame: Option<usize>,
    pub tolerance: Option<f64>,
    pub keys: Keys,
    /// Whether to leave out the curves that stay at rest.
    pub skip_still: bool,
    pub head_pose: bool,
    pub correctives: bool,
    pub strain: bool,
    /// Whether to write the rig's landmarks in a camera's pictures, in place of curves, and that camera's name.
    pub tracks: bool,
    pub camera: Option<String>,
    /// The driven rig's, which place its fibres and its flesh.
    pub landmarks: Option<PathBuf>,
    pub flesh: FleshOptions,
    pub animation_only: bool,
    pub sound: bool,
    /// A Broadcast Wave file or a folder of them, in place of the cameras' sound.
    pub sound_from: Option<PathBuf>,
    pub plate: bool,
    pub foreign: Foreign,
}

impl ExportOptions {
    pub fn of(setup: &Setup) -> Self {
        let Setup { character, map, edits, poses, atlas, sound_from, .. } = setup.clone();
        Self { character, map, edits, poses, atlas, sound_from, ..Self::default() }
    }
}
