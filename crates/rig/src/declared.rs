//! The schema of a rig's own TOML, which says what its shapes' names do not.

use std::path::{Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{FileSpace, Result};
use nalgebra::Matrix3;
use wildmatch::WildMatch;

#[derive(Debug, Clone, Default)]
pub struct Declared {
    /// The mesh file, or the folder of shapes.
    pub rig: Option<PathBuf>,
    /// In one of the file's units.
    pub millimetres: Option<f64>,
    pub axes: Option<Matrix3<f64>>,
    pub(crate) leave_out: Vec<Node>,
    pub(crate) shapes: Vec<Node>,
    pub(crate) in_betweens: Vec<Node>,
    pub(crate) correctives: Vec<Node>,
    pub(crate) joints: Vec<Node>,
}

impl Declared {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&Node::read(path)?, path.parent().unwrap_or(Path::new("")))
    }

    pub(crate) fn parse(root: &Node, folder: &Path) -> Result<Self> {
        root.allow(&["rig", "units", "up", "leave_out", "shape", "in_between", "corrective", "joint"])?;
        let tables = |key: &str, keys: &[&str]| -> Result<Vec<Node>> {
            root.tables(key)?.iter().try_for_each(|table| table.allow(keys))?;
            Ok(root.tables(key)?.to_vec())
        };
        let units = root.optional("units", |node| node.choice("unit", &FileSpace::UNITS.map(|(name, _)| name)))?;
        let up = root.optional("up", |node| node.choice("up axis", &["y", "z"]))?;
        root.optional("leave_out", Node::texts)?;
        Ok(Self {
            rig: root.optional("rig", |node| node.path(folder))?,
            millimetres: units.map(|unit| FileSpace::UNITS[unit].1),
            axes: up.map(|axis| [Matrix3::identity(), FileSpace::Z_UP][axis]),
            leave_out: root.get("leave_out").map_or(&[][..], Node::items).to_vec(),
            shapes: tables("shape", &["name", "muscle", "range", "negative"])?,
            in_betweens: tables("in_between", &["name", "of", "at"])?,
            correctives: tables("corrective", &["name", "of", "at"])?,
            joints: tables("joint", &["name", "muscle", "rotate", "translate"])?,
        })
    }

    pub fn leaves_out(&self, shape: &str) -> bool {
        self.leave_out.iter().any(|pattern| fits(pattern, shape))
    }

    /// The file's space, with what is declared in place of what it states.
    pub fn space(&self, stated: FileSpace) -> FileSpace {
        FileSpace {
            millimetres: self.millimetres.unwrap_or(stated.millimetres),
            axes: self.axes.unwrap_or(stated.axes),
        }
    }
}

pub(crate) fn fits(pattern: &Node, shape: &str) -> bool {
    let matcher = WildMatch::new_case_insensitive(pattern.text().unwrap_or_default());
    matcher.matches(shape) || matcher.matches(mimetic_core::text::unqualified(shape))
}
