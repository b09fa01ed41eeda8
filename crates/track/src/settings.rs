use mimetic_core::Result;
use mimetic_core::document::Node;

/// The `[tracking]` table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Settings {
    /// About how many skin points to follow.
    pub points: usize,
    /// The size of a pixel on the skin that matching aims for, in millimetres.
    pub pixel_mm: f64,
    /// Whether to measure each frame's stereo depth too.
    pub depth: bool,
}

impl Settings {
    pub fn parse(table: &Node) -> Result<Self> {
        table.allow(&["points", "pixel_mm", "depth"])?;
        Ok(Self {
            points: table.require("points")?.whole_within(400, 20_000)?,
            pixel_mm: table.require("pixel_mm")?.number_within(0.1, 1.0)?,
            depth: table.require("depth")?.flag()?,
        })
    }

    pub fn to_toml(self) -> toml::Table {
        let Self { points, pixel_mm, depth } = self;
        let points = points as i64;
        toml::toml! {
            points = points
            pixel_mm = pixel_mm
            depth = depth
        }
    }
}
