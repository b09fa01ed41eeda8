//! A session's `[[export]]` tables.

use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

use mimetic_core::document::Node;
use mimetic_core::{Error, Rate, Result};
use mimetic_shoot::{Assignment, SessionFile, Setup, path_or_none};

use crate::options::{ExportOptions, FleshOptions, LATEST_START, Matching};
use crate::writers::Format;

/// One `[[export]]` table.
#[derive(Debug, Clone)]
pub struct Order {
    pub formats: Vec<Format>,
    /// Of its files below the folder, with no extension.
    pub name: Option<String>,
    options: ExportOptions,
    /// The character, map, edits and poses, where it has its own.
    files: [Option<Option<PathBuf>>; 4],
}

fn chosen<T: FromStr<Err = Error> + Default>(table: &Node, key: &str) -> Result<T> {
    let named = table.optional(key, |node| node.text()?.parse().map_err(|error: Error| error.at(&node.place)));
    Ok(named?.unwrap_or_default())
}

impl Order {
    /// Those that a take has.
    pub fn all(setup: &Setup) -> Result<Vec<Self>> {
        setup.exports.iter().map(|(table, folder)| Self::parse(table, folder)).collect()
    }

    /// Refuses a mistake in any of a session's tables.
    pub fn check_all(session: &SessionFile) -> Result<()> {
        session.exports().try_for_each(|table| Self::parse(table, &session.folder).map(drop))
    }

    fn parse(table: &Node, folder: &Path) -> Result<Self> {
        const FILES: [&str; 4] = ["character", "map", "edits", "poses"];
        const FLAGS: [&str; 8] =
            ["skip_still", "still_head", "head_pose", "correctives", "strain", "animation_only", "sound", "plate"];
        table.allow(
            &[
                &["format", "name", "names", "space", "fps", "start_frame", "reduce", "keys", "match", "config", "set"]
                    [..],
                &FILES,
                &FLAGS,
                &FleshOptions::KEYS,
            ]
            .concat(),
        )?;
        let listed = table.require("format")?;
        let formats = listed.texts()?.join(",").split(',').map(Format::named).collect::<Result<_>>();
        let name = table.optional("name", |node| {
            let is_below = |name: &&str| Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            Some(node.text()?).filter(|name| !name.is_empty()).filter(is_below).map(str::to_owned).ok_or_else(|| {
                node.error("`name` must lead to a file inside the folder").remedy("write it like \"maya/{shot}\"")
            })
        })?;
        let [skip_still, still_head, head_pose, correctives, strain, animation_only, sound, plate] =
            FLAGS.map(|key| table.optional(key, Node::flag).map(|flag| flag.unwrap_or(false)));
        let [character, map, edits, poses] = FILES.map(|key| table.optional(key, |node| path_or_none(node, folder)));
        let options = ExportOptions {
            names: chosen(table, "names")?,
            space: chosen(table, "space")?,
            rate: table.optional("fps", Node::rate)?,
            start_frame: table.optional("start_frame", |node| node.whole_within(0, LATEST_START))?,
            tolerance: table.optional("reduce", |node| node.number_within(0.0, 1.0))?,
            keys: chosen(table, "keys")?,
            skip_still: skip_still?,
            still_head: still_head?,
            matching: Matching {
                by: chosen(table, "match")?,
                file: table.optional("config", |node| node.path(folder))?,
                sets: table
                    .optional("set", Node::texts)?
                    .iter()
                    .flatten()
                    .map(|set| Assignment::from_folder(set, folder))
                    .collect(),
                ..Matching::default()
            },
            head_pose: head_pose?,
            correctives: correctives?,
            strain: strain?,
            animation_only: animation_only?,
            sound: sound?,
            plate: plate?,
            flesh: FleshOptions::parse(table, folder)?,
            ..ExportOptions::default()
        };
        Ok(Self {
            formats: formats.map_err(|error| error.at(&listed.place))?,
            name,
            options,
            files: [character?, map?, edits?, poses?],
        })
    }

    pub fn rate(&self) -> Option<Rate> {
        self.options.rate
    }

    /// Whether it names a character or a map for itself.
    pub(super) fn has_own_rig(&self) -> bool {
        self.files[..2].iter().any(|file| matches!(file, Some(Some(_))))
    }

    /// The files that it exports with, and none of its other choices.
    pub(super) fn files(&self, setup: &Setup) -> ExportOptions {
        let (inherited, [character, map, edits, poses]) = (ExportOptions::of(setup), self.files.clone());
        // The session's poses were taught on the session's character.
        let is_other = character.as_ref().is_some_and(|own| *own != inherited.character);
        ExportOptions {
            poses: poses.unwrap_or(inherited.poses.filter(|_| !is_other)),
            character: character.unwrap_or(inherited.character),
            map: map.unwrap_or(inherited.map),
            edits: edits.unwrap_or(inherited.edits),
            ..inherited
        }
    }

    pub fn options(&self, setup: &Setup) -> ExportOptions {
        let ExportOptions { character, map, edits, poses, atlas, sound_from, .. } = self.files(setup);
        ExportOptions { character, map, edits, poses, atlas, sound_from, ..self.options.clone() }
    }
}
