//! The schema of `take.toml`.

use std::path::{Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{Error, Rate, Result};

use crate::session::take_folder;

pub const TAKE_FILE: &str = "take.toml";

#[derive(Debug, Clone)]
pub struct Take {
    pub file: PathBuf,
    pub calibration: PathBuf,
    pub neutral_frame: Option<usize>,
    /// The folder of another take, whose neutral frame this one shares.
    pub neutral_take: Option<PathBuf>,
    pub rate: Option<Rate>,
    pub cameras: [TakeCamera; 2],
    pub constraints: Vec<Node>,
}

#[derive(Debug, Clone)]
pub struct TakeCamera {
    pub media: PathBuf,
    /// How many frames into this recording the cameras' shared moment is.
    pub offset: Option<i64>,
    /// A table of where another tracker saw the face in this recording.
    pub landmarks: Option<PathBuf>,
}

impl Take {
    /// The take that `neutral_take` names, if it does.
    pub fn neutral_source(&self) -> Result<Option<Self>> {
        let Some(other) = self.neutral_take.as_deref().map(Self::read).transpose()? else { return Ok(None) };
        if other.neutral_frame.is_none() {
            return Err(Error::in_file(
                &self.file,
                format!("`neutral_take` names {}, which has no `neutral_frame`", other.file.display()),
            )
            .remedy("name a take that has one"));
        }
        Ok(Some(other))
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(TAKE_FILE);
        let root = Node::read(&file)?;
        root.allow(&["calibration", "neutral_frame", "neutral_take", "fps", "camera", "constraint"])?;
        let path = |node: &Node| node.path(folder);
        let camera = |table: &Node| {
            table.allow(&["name", "media", "offset", "landmarks"])?;
            let offset = table.optional("offset", |node| match node.number_within(-1e6, 1e6)? {
                frames if frames.fract() == 0.0 => Ok(frames as i64),
                _ => Err(node
                    .error("`offset` is not a whole number of frames")
                    .remedy("the cameras must expose together; round it")),
            })?;
            table.optional("name", Node::text)?;
            Ok(TakeCamera {
                media: path(table.require("media")?)?,
                offset,
                landmarks: table.optional("landmarks", path)?,
            })
        };
        let cameras: Vec<TakeCamera> = root.tables("camera")?.iter().map(camera).collect::<Result<_>>()?;
        let cameras: [TakeCamera; 2] = cameras.try_into().map_err(|cameras: Vec<_>| {
            root.error(format!("a take needs 2 cameras, and this has {}", cameras.len()))
                .remedy("give a [[camera]] table for each, in the calibration's order")
        })?;
        if cameras[0].media == cameras[1].media {
            return Err(root.error("both cameras have the same `media`").remedy("name each camera's own recording"));
        }
        let rate = |node: &Node| {
            let rate = if let Ok(text) = node.text() { text.parse() } else { Rate::from_fps(node.number()?) };
            rate.map_err(|error| error.at(&node.place))
        };
        Ok(Self {
            calibration: path(root.require("calibration")?)?,
            neutral_frame: root.optional("neutral_frame", |node| node.whole_within(0, 10_000_000))?,
            neutral_take: root.optional("neutral_take", path)?.map(|other| take_folder(&other).to_owned()),
            rate: root.optional("fps", rate)?,
            cameras,
            constraints: root.tables("constraint")?.to_vec(),
            file,
        })
    }
}
