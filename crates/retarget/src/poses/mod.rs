//! The schema of an artist's poses: an actor's muscles, beside what the character should do there.

mod lessons;
mod signs;
#[cfg(test)]
mod tests;

use std::fmt::Write;
use std::path::{Path, PathBuf};

pub use lessons::{Lessons, unit_of};
use mimetic_core::document::Node;
use mimetic_core::{Result, text};
pub use signs::Place;

const FORMAT_VERSION: usize = 1;
/// No control goes further, in degrees, millimetres or weight.
const FURTHEST: f64 = 360.0;
/// A face with no muscle above this is at rest.
const AT_REST: f64 = 0.1;

pub type Values = Vec<(String, f64)>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TaughtPose {
    pub name: String,
    /// Where it was taught. Only the muscles say where it applies.
    pub take: Option<String>,
    pub frame: Option<usize>,
    /// With none, it is for every take.
    pub actor: Option<String>,
    pub muscles: Values,
    pub controls: Values,
    /// A mesh of the character, and the controls that were not at 0 when it was sculpted.
    pub sculpt: Option<(PathBuf, Values)>,
    /// Its file and line.
    pub place: String,
}

#[derive(Debug, Clone, Default)]
pub struct Poses(pub Vec<TaughtPose>);

fn values(table: &Node, key: &str, [least, most]: [f64; 2]) -> Result<Values> {
    let value = |entry: &Node| {
        let quoted = "put a name with a dot in quotes, as in \"jaw.rotateX\" = 12";
        let number = entry.number_within(least, most);
        Ok((
            entry.spelling.clone(),
            number.map_err(|error| if entry.entries().is_ok() { error.remedy(quoted) } else { error })?,
        ))
    };
    table.optional(key, Node::entries)?.unwrap_or_default().iter().map(value).collect()
}

impl TaughtPose {
    fn parse(table: &Node, number: usize, folder: &Path) -> Result<Self> {
        table.allow(&["name", "take", "frame", "actor", "muscles", "controls", "sculpt", "sculpted_on"])?;
        let words = |key: &str| table.optional(key, |node| node.text().map(str::to_owned));
        let sculpted_on = values(table, "sculpted_on", [-FURTHEST, FURTHEST])?;
        let pose = Self {
            name: words("name")?.unwrap_or_else(|| format!("pose {number}")),
            take: words("take")?,
            frame: table.optional("frame", |node| node.whole_within(0, 10_000_000))?,
            actor: words("actor")?,
            muscles: values(table, "muscles", [-3.0, 3.0])?,
            controls: values(table, "controls", [-FURTHEST, FURTHEST])?,
            sculpt: table.optional("sculpt", |node| node.path(folder))?.map(|file| (file, sculpted_on)),
            place: table.place.clone(),
        };
        if pose.is_at_rest() {
            return Err(table
                .error(format!("the actor's face is at rest in `{}`, and poses never change the rest", pose.name))
                .remedy("choose a frame with an expression; an edit's `offset` changes every frame"));
        } else if pose.controls.is_empty() && pose.sculpt.is_none() {
            return Err(table
                .error(format!("`{}` teaches nothing", pose.name))
                .remedy("give it controls, or a sculpt"));
        }
        Ok(pose)
    }

    pub fn is_at_rest(&self) -> bool {
        self.muscles.iter().all(|(_, value)| value.abs() < AT_REST)
    }

    pub fn is_for(&self, actor: Option<&str>) -> bool {
        self.actor.as_deref().zip(actor).is_none_or(|(own, other)| text::plain(own) == text::plain(other))
    }

    /// The body of its `[[pose]]` table. A sculpt's path is written as it is.
    pub fn to_toml(&self) -> String {
        let mut out = String::new();
        let sculpt = self.sculpt.as_ref().map(|(file, _)| file.to_string_lossy().replace('\\', "/"));
        let words = [
            ("name", Some(&self.name)),
            ("take", self.take.as_ref()),
            ("actor", self.actor.as_ref()),
            ("sculpt", sculpt.as_ref()),
        ];
        for (key, value) in words.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            _ = writeln!(out, "{key} = {}", text::toml_string(value));
        }
        self.frame.iter().for_each(|frame| _ = writeln!(out, "frame = {frame}"));
        let sculpted_on = self.sculpt.as_ref().map_or(&[][..], |(_, controls)| controls);
        for (key, values) in
            [("controls", &self.controls[..]), ("muscles", &self.muscles), ("sculpted_on", sculpted_on)]
        {
            for (name, value) in values {
                let is_bare = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
                let name = if is_bare && !name.is_empty() { name.clone() } else { text::toml_string(name) };
                _ = writeln!(out, "{key}.{name} = {}", (value * 1e4).round() / 1e4 + 0.0);
            }
        }
        out
    }
}

impl Poses {
    /// What a new file begins with.
    pub const HEADER: &str = "# Poses taught by example. Where the actor's muscles are like these, the character gets these controls.\nformat_version = 1\n";

    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&text::read(path)?, path)
    }

    /// The text of the file at `path`.
    pub fn parse(source: &str, path: &Path) -> Result<Self> {
        let root = Node::parse(source, &path.display().to_string())?;
        root.check_format_version(FORMAT_VERSION)?;
        root.allow(&["format_version", "pose"])?;
        let pose = |(number, table)| TaughtPose::parse(table, number, path.parent().unwrap_or(path));
        (1..).zip(root.tables("pose")?).map(pose).collect::<Result<_>>().map(Self)
    }
}
