//! The schema of `take.toml`.

use std::path::{Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{Error, Rate, Result};

pub const TAKE_FILE: &str = "take.toml";

#[derive(Debug, Clone)]
pub struct Take {
    pub file: PathBuf,
    pub calibration: PathBuf,
    pub neutral_frame: Option<usize>,
    pub rate: Option<Rate>,
    pub cameras: [TakeCamera; 2],
}

#[derive(Debug, Clone)]
pub struct TakeCamera {
    pub media: PathBuf,
    /// How many frames into this recording the cameras' shared moment is.
    pub offset: Option<i64>,
}

impl Take {
    pub fn read(folder: &Path) -> Result<Self> {
        let file = folder.join(TAKE_FILE);
        let root = Node::read(&file)?;
        root.allow(&["calibration", "neutral_frame", "fps", "camera"])?;
        let path = |node: &Node| Ok::<_, Error>(folder.join(node.text()?.replace('\\', "/")));
        let camera = |table: &Node| {
            table.allow(&["name", "media", "offset"])?;
            let offset =
                table.optional("offset", |node| match node.number_within(-1e6, 1e6)? {
                    frames if frames.fract() == 0.0 => Ok(frames as i64),
                    _ => Err(node
                        .error("`offset` is not a whole number of frames")
                        .remedy("the cameras must expose together; round it")),
                })?;
            table.optional("name", Node::text)?;
            Ok(TakeCamera { media: path(table.require("media")?)?, offset })
        };
        let cameras: Vec<TakeCamera> =
            root.tables("camera")?.iter().map(camera).collect::<Result<_>>()?;
        let cameras: [TakeCamera; 2] = cameras.try_into().map_err(|cameras: Vec<_>| {
            root.error(format!("a take needs 2 cameras, and this has {}", cameras.len()))
                .remedy("give a [[camera]] table for each, in the calibration's order")
        })?;
        if cameras[0].media == cameras[1].media {
            return Err(root
                .error("both cameras have the same `media`")
                .remedy("name each camera's own recording"));
        }
        let rate = |node: &Node| {
            let rate = if let Ok(text) = node.text() {
                text.parse()
            } else {
                Rate::from_fps(node.number()?)
            };
            rate.map_err(|error| error.at(&node.place))
        };
        Ok(Self {
            calibration: path(root.require("calibration")?)?,
            neutral_frame: root
                .optional("neutral_frame", |node| node.whole_within(0, 10_000_000))?,
            rate: root.optional("fps", rate)?,
            cameras,
            file,
        })
    }
}
