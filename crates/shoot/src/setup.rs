//! The schema of `session.toml`: what a take is solved and exported with, by actor and by day.

use std::path::{Component, Path, PathBuf};

use mimetic_core::document::Node;
use mimetic_core::{Error, FileSpace, Rate, Result, text};
use mimetic_vision::calibration;
use walkdir::WalkDir;

use crate::layers::Assignment;
use crate::paths::{SESSION_FILE, TAKE_FILE, absolute, is_loose, shown, take_folder};
use crate::presets::{Preset, preset_named};

/// The keys that a session, an actor, a day and a take all have.
pub const KEYS: [&str; 20] = [
    "actor",
    "rig",
    "units",
    "atlas",
    "calibration",
    "calibration_units",
    "points_units",
    "bindings",
    "neutral_take",
    "fps",
    "mirrored",
    "prior",
    "config",
    "set",
    "character",
    "map",
    "edits",
    "poses",
    "sound_from",
    "export",
];

#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub actor: Option<String>,
    pub rig: Option<PathBuf>,
    /// In one of the rig's units.
    pub millimetres: Option<f64>,
    pub atlas: Option<PathBuf>,
    /// One file or folder, or two files.
    pub calibration: Vec<PathBuf>,
    /// In one of the calibration's units.
    pub calibration_millimetres: Option<f64>,
    /// In one of the units of another system's points.
    pub points_millimetres: Option<f64>,
    pub bindings: Option<PathBuf>,
    /// The folder of another take, whose neutral frame this one shares.
    pub neutral_take: Option<PathBuf>,
    /// Of numbered images, or of points that state none.
    pub rate: Option<Rate>,
    /// Of the cameras that do not say.
    pub is_mirrored: bool,
    pub prior: Option<PathBuf>,
    pub config: Option<PathBuf>,
    /// In place of a `config`.
    pub preset: Option<Preset>,
    /// TOML that a program gave, which goes over either.
    pub config_text: Option<String>,
    pub sets: Vec<Assignment>,
    pub character: Option<PathBuf>,
    pub map: Option<PathBuf>,
    pub edits: Option<PathBuf>,
    pub poses: Option<PathBuf>,
    pub sound_from: Option<PathBuf>,
    /// Its `[[export]]` tables, each with the folder that its paths start from.
    pub exports: Vec<(Node, PathBuf)>,
}

/// What a command's flags put in place of every file's choice.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub rig: Option<PathBuf>,
    pub millimetres: Option<f64>,
    pub atlas: Option<PathBuf>,
    /// A file, or a preset's name.
    pub config: Option<PathBuf>,
    pub config_text: Option<String>,
    pub sets: Vec<String>,
    /// These two are for loose videos, which have no file to say so.
    pub is_mirrored: bool,
    pub face: Option<usize>,
}

impl Overrides {
    /// Refuses a flag that would do nothing.
    pub fn check(&self, has_loose: bool) -> Result<()> {
        let given = self
            .face
            .map(|face| ("face", face.to_string()))
            .or(self.is_mirrored.then(|| ("mirrored", true.to_string())));
        given.filter(|_| !has_loose).map_or(Ok(()), |(key, value)| {
            Err(Error::new("this is for loose videos, and none is given")
                .at(format!("--{key}"))
                .remedy(format!("add a line `{key} = {value}` at the top of {TAKE_FILE}")))
        })
    }
}

/// A path, or none for `""`, which takes back an inherited one.
pub fn path_or_none(node: &Node, folder: &Path) -> Result<Option<PathBuf>> {
    if node.text()?.trim().is_empty() { Ok(None) } else { node.path(folder).map(Some) }
}

pub fn millimetres(unit: &str) -> Result<f64> {
    Ok(FileSpace::UNITS[text::choose("unit", unit, &FileSpace::UNITS.map(|(name, _)| name))?].1)
}

impl Setup {
    /// For the take in `folder`, with its own table if that could be read.
    pub fn of(folder: &Path, own: Option<&Node>) -> Result<Self> {
        let (sessions, whole) = (SessionFile::around(folder)?, absolute(folder)?);
        let tables = |actor: Option<&str>| -> Vec<(&Node, &Path)> {
            let inherited = sessions.iter().flat_map(|session| {
                session.tables_for(&whole, actor).into_iter().map(|table| (table, session.shown.as_path()))
            });
            inherited.chain(own.map(|own| (own, folder))).collect()
        };
        let actors: Vec<&str> = sessions.iter().flat_map(SessionFile::actors).collect();
        let known = |name: &str| actors.iter().copied().find(|actor| text::plain(actor) == text::plain(name));
        let actor = match tables(None).iter().rev().find_map(|(table, _)| table.get("actor")) {
            Some(named) if !actors.is_empty() && !named.text()?.is_empty() && known(named.text()?).is_none() => {
                let (name, listed) = (named.text()?, actors.join(", "));
                return Err(named.error(format!("{SESSION_FILE} has no actor `{name}`")).remedy(format!(
                    "name one of {listed}, or add a table [actors.{}] there",
                    text::toml_string(name)
                )));
            }
            Some(named) => Some(named.text()?).filter(|name| !name.is_empty()),
            None => sessions.first().and_then(|outer| outer.folders_to(&whole).into_iter().rev().find_map(known)),
        };
        let mut setup = Self { actor: actor.map(|name| known(name).unwrap_or(name).to_lowercase()), ..Self::default() };
        tables(actor).into_iter().try_for_each(|(table, folder)| setup.apply(table, folder))?;
        Ok(setup)
    }

    fn apply(&mut self, table: &Node, folder: &Path) -> Result<()> {
        table.optional("actor", Node::text)?;
        // A unit belongs to the rig that it was given with.
        let inherited = self.millimetres.filter(|_| table.get("rig").is_none());
        let unit = table.optional("units", |node| millimetres(node.text()?).map_err(|error| error.at(&node.place)))?;
        self.millimetres = unit.or(inherited);
        for (key, value) in [
            ("rig", &mut self.rig),
            ("atlas", &mut self.atlas),
            ("neutral_take", &mut self.neutral_take),
            ("bindings", &mut self.bindings),
            ("prior", &mut self.prior),
            ("config", &mut self.config),
            ("character", &mut self.character),
            ("map", &mut self.map),
            ("edits", &mut self.edits),
            ("poses", &mut self.poses),
            ("sound_from", &mut self.sound_from),
        ] {
            *value = table.optional(key, |node| path_or_none(node, folder))?.unwrap_or(value.take());
        }
        if let Some(named) = table.get("config") {
            self.preset = preset_named(named.text()?.as_ref(), folder);
            self.config.take_if(|_| self.preset.is_some());
        }
        if let Some(named) = table.get("calibration") {
            let files = named.items().iter().filter_map(|file| path_or_none(file, folder).transpose());
            (self.calibration, self.calibration_millimetres) = (files.collect::<Result<_>>()?, None);
        }
        self.calibration_millimetres =
            table.optional("calibration_units", calibration::unit_of)?.or(self.calibration_millimetres);
        self.points_millimetres = table.optional("points_units", calibration::unit_of)?.or(self.points_millimetres);
        self.neutral_take = self.neutral_take.as_deref().map(|other| take_folder(other).to_owned());
        self.rate = table.optional("fps", Node::rate)?.or(self.rate);
        self.is_mirrored = table.optional("mirrored", Node::flag)?.unwrap_or(self.is_mirrored);
        for item in table.get("set").map_or(&[][..], Node::items) {
            self.sets.push(Assignment::written(item, folder)?);
        }
        if table.get("export").is_some() {
            self.exports = table.tables("export")?.iter().map(|order| (order.clone(), folder.to_owned())).collect();
        }
        Ok(())
    }

    pub fn overridden(mut self, flags: &Overrides) -> Self {
        self.millimetres = flags.millimetres.or(self.millimetres.filter(|_| flags.rig.is_none()));
        self.rig = flags.rig.clone().or(self.rig);
        self.atlas = flags.atlas.clone().or(self.atlas);
        if let Some(named) = &flags.config {
            self.preset = preset_named(named, Path::new(""));
            self.config = self.preset.is_none().then(|| named.clone());
        }
        self.config_text.clone_from(&flags.config_text);
        self.sets.extend(Assignment::flags(&flags.sets));
        self
    }
}

/// One `session.toml`, with every table checked.
pub struct SessionFile {
    pub folder: PathBuf,
    /// That folder, as messages give it.
    shown: PathBuf,
    root: Node,
}

fn named<'a>(table: &'a Node, key: &str) -> &'a [Node] {
    table.get(key).and_then(|tables| tables.entries().ok()).unwrap_or_default()
}

impl SessionFile {
    /// Those in `folder` and above it, the outermost first. A loose video is in none.
    pub fn around(folder: &Path) -> Result<Vec<Self>> {
        if is_loose(folder) {
            return Ok(Vec::new());
        }
        let whole = absolute(folder)?;
        let holders: Vec<&Path> = whole.ancestors().filter(|above| above.join(SESSION_FILE).exists()).collect();
        holders.into_iter().rev().map(Self::read).collect()
    }

    fn read(folder: &Path) -> Result<Self> {
        fn check(table: &Node, groups: &[&str], is_actors: bool) -> Result<()> {
            table.allow(&[&KEYS[usize::from(is_actors)..], groups].concat())?;
            Setup::default().apply(table, Path::new(""))?;
            for (at, group) in groups.iter().enumerate() {
                let members = table.optional(group, Node::entries)?.unwrap_or_default();
                for (index, member) in members.iter().enumerate() {
                    if members[..index].iter().any(|other| text::plain(&other.key) == text::plain(&member.key)) {
                        return Err(member
                            .error(format!("`{}` is given twice", member.key))
                            .remedy("keep one spelling"));
                    }
                    member.entries().map_err(|error| error.remedy(format!("head each one like [{group}.NAME]")))?;
                    check(member, &groups[at + 1..], *group == "actors")?;
                }
            }
            Ok(())
        }
        let shown = shown(folder);
        let root = Node::read(&shown.join(SESSION_FILE))?;
        check(&root, &["days", "actors"], false)?;
        Ok(Self { folder: folder.to_owned(), shown, root })
    }

    /// Every `[[export]]` table in it, whether or not a take has it.
    pub fn exports(&self) -> impl Iterator<Item = &Node> {
        let days = [&self.root].into_iter().chain(named(&self.root, "days"));
        let holders = days.flat_map(|table| [table].into_iter().chain(named(table, "actors")));
        holders.flat_map(|table| table.tables("export").unwrap_or_default())
    }

    fn actors(&self) -> impl Iterator<Item = &str> {
        let holders = [&self.root].into_iter().chain(named(&self.root, "days"));
        holders.flat_map(|table| named(table, "actors")).map(|actor| actor.key.as_str())
    }

    fn folders_to<'a>(&self, take: &'a Path) -> Vec<&'a str> {
        let below = take.strip_prefix(&self.folder).unwrap_or(Path::new(""));
        below.components().map(Component::as_os_str).filter_map(|name| name.to_str()).collect()
    }

    /// Where a day's name, of one folder or several, ends among the folders down to `take`.
    fn depth_of(&self, day: &Node, take: &Path) -> Option<usize> {
        let folders: Vec<String> = self.folders_to(take).into_iter().map(text::plain).collect();
        let wanted: Vec<String> = day.key.split(['/', '\\']).map(text::plain).collect();
        folders.windows(wanted.len()).position(|run| run == wanted).map(|start| start + wanted.len())
    }

    /// The most general first.
    fn tables_for(&self, take: &Path, actor: Option<&str>) -> Vec<&Node> {
        let mut days: Vec<(usize, &Node)> =
            named(&self.root, "days").iter().filter_map(|day| Some((self.depth_of(day, take)?, day))).collect();
        days.sort_by_key(|(depth, _)| *depth);
        let is_theirs = |table: &&Node| actor.is_some_and(|actor| text::plain(actor) == text::plain(&table.key));
        let holders = [&self.root].into_iter().chain(days.into_iter().map(|(_, day)| day));
        holders.flat_map(|table| [table].into_iter().chain(named(table, "actors").iter().find(is_theirs))).collect()
    }

    /// A warning for each day that names no folder, since its takes would quietly get other settings.
    pub fn idle_days(&self) -> impl Iterator<Item = String> {
        let is_idle = |day: &&Node| {
            let walk = WalkDir::new(&self.folder).follow_links(true).into_iter();
            !walk.filter_entry(|at| at.file_type().is_dir()).flatten().any(|at| self.depth_of(day, at.path()).is_some())
        };
        let idle = named(&self.root, "days").iter().filter(is_idle);
        idle.map(|day| format!("{}: no folder is named `{}`, so that day's settings are not used", day.place, day.key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SESSION: &str = "rig = 'any.glb'\nunits = 'cm'\ncalibration = 'any.yml'\nset = 'a.b=1'\nprior = 'p'\n\
        [actors.Anna]\nrig = 'anna.glb'\ncalibration = 'anna.yml'\n[actors.ben]\n\
        [days.day_2]\ncalibration = 'two.yml'\nactor = 'ben'\nset = ['a.b=2']\n\
        [days.day_2.actors.anna]\ncalibration = 'anna-two.yml'";

    fn setup(session: &str, take: &str, own: &str) -> Result<Setup> {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join(SESSION_FILE), session).unwrap();
        Setup::of(&root.path().join(take), Some(&Node::parse(own, "take.toml").unwrap()))
    }

    #[test]
    fn the_most_particular_table_wins() {
        for (take, own, wanted) in [
            ("day1/T1", "", "None any.glb Some(10.0) any.yml 1"),
            ("day1/ANNA/T1", "", "Some(\"anna\") anna.glb None anna.yml 1"),
            ("Day 2/T1", "", "Some(\"ben\") any.glb Some(10.0) two.yml 2"),
            ("day2/T1", "actor = 'Anna'", "Some(\"anna\") anna.glb None anna-two.yml 2"),
            ("day2/T1", "calibration = 'own.yml'\nset = 'c.d=3'", "Some(\"ben\") any.glb Some(10.0) own.yml 3"),
        ] {
            let Setup { actor, rig, millimetres, calibration, sets, .. } = setup(SESSION, take, own).unwrap();
            let [rig, calibration] = [rig, calibration.first().cloned()]
                .map(|path| path.unwrap().file_name().unwrap().display().to_string());
            assert_eq!(format!("{actor:?} {rig} {millimetres:?} {calibration} {}", sets.len()), wanted);
        }
        assert!(setup(SESSION, "T1", "").unwrap().prior.is_some());
        assert!(setup(SESSION, "T1", "prior = ''").unwrap().prior.is_none());
    }

    #[test]
    fn mistakes_name_their_place() {
        for (session, own, wanted) in [
            (SESSION, "actor = 'ana'", "take.toml:1: session.toml has no actor `ana`"),
            ("[actors.anna]\nrgi = 'a'", "", "session.toml:2: unknown key `rgi`"),
            ("[actor.anna]\nrig = 'a'", "", "session.toml:1: `actor` cannot be a table"),
            ("[days]\ncalibration = 'a'", "", "[days.NAME]"),
            ("[days.day1]\n[days.day_1]", "", "given twice"),
        ] {
            let error = setup(session, "T1", own).unwrap_err().to_string();
            assert!(error.contains(wanted), "{error}");
        }
    }
}
