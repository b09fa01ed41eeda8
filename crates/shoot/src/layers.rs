//! A configuration in layers: a built-in one, then a user's file, then each `--set`.

use std::path::Path;

use mimetic_core::document::Node;
use mimetic_core::{Error, Result, text};
use mimetic_solve::{LossSpec, Registry};

/// A character's match takes them all too, so that one file serves both.
pub(crate) const SOLVER_KEYS: [&str; 4] = ["method", "network", "iterations", "most_misfit_mm"];

/// A `KEY=VALUE`, and where it was given.
#[derive(Debug, Clone)]
pub struct Assignment {
    pub text: String,
    pub place: String,
}

impl Assignment {
    pub fn flags(sets: &[String]) -> Vec<Self> {
        sets.iter().map(|text| Self { text: text.clone(), place: format!("--set {text}") }).collect()
    }

    /// From a file in `folder`.
    pub fn written(node: &Node, folder: &Path) -> Result<Self> {
        let text = node.text().map_err(|error| error.remedy("write it like set = [\"loss.rest.weight=0.1\"]"))?;
        Ok(Self { text: Self::from_folder(text, folder), place: node.place.clone() })
    }

    /// The same assignment, with any path in it taken from `folder`.
    pub fn from_folder(text: &str, folder: &Path) -> String {
        let is_path = |key: &str| key.ends_with(".file") || key == "solver.network";
        let is_blank = |value: &str| value.trim_matches([' ', '"', '\'']).is_empty();
        let file = text.split_once('=').filter(|(key, value)| is_path(&key.trim().to_lowercase()) && !is_blank(value));
        let path =
            file.and_then(|(key, value)| Some((key, Node::from_argument(key, value.trim(), "").path(folder).ok()?)));
        path.map_or(text.to_owned(), |(key, path)| format!("{key}={}", text::toml_string(&path.to_string_lossy())))
    }
}

pub struct Layers {
    /// The built-in configuration's tables, other than its losses.
    sections: Vec<Node>,
    losses: Option<Vec<Node>>,
}

impl Layers {
    pub fn load(built_in: &str, file: Option<&Path>) -> Result<Self> {
        let root = Node::parse(built_in, "the default configuration")?;
        let sections = root.entries()?.iter().filter(|entry| entry.key != "loss").cloned().collect();
        let mut layers = Self { sections, losses: root.get("loss").map(|losses| losses.items().to_vec()) };
        if let Some(file) = file {
            layers.overlay(&Node::read(file)?)?;
            let losses = layers.losses.iter_mut().flatten().map(|loss| (loss, "file"));
            for (table, key) in losses.chain(layers.sections.iter_mut().map(|section| (section, "network"))) {
                let Some(named) = table.get(key).filter(|named| named.text() != Ok("")) else { continue };
                table.set(named.with_text(&named.path(file.parent().unwrap_or(file))?.to_string_lossy()));
            }
        }
        Ok(layers)
    }

    pub fn with(mut self, sets: &[Assignment], registry: &Registry) -> Result<Self> {
        sets.iter().try_for_each(|assignment| self.set(assignment, registry))?;
        Ok(self)
    }

    /// Gives the `prior` loss its file, adding that loss at `weight` if there is none.
    pub fn with_prior(mut self, file: &Path, weight: f64, registry: &Registry) -> Result<Self> {
        let (losses, place) = (self.losses.get_or_insert_default(), "`prior`");
        let is_prior = |table: &Node| table.get("type").is_some_and(|kind| kind.choice("", &["prior"]).is_ok());
        let table = match losses.iter().position(is_prior) {
            Some(at) => &mut losses[at],
            None => {
                let added = loss_named(losses, "prior", registry, place)?;
                added.set(Node::from_argument("weight", &weight.to_string(), place));
                added
            }
        };
        table.set(Node::from_argument("file", "", place).with_text(&file.to_string_lossy()));
        Ok(self)
    }

    pub fn section(&self, key: &str) -> &Node {
        self.sections.iter().find(|section| section.key == key).expect("the built-in configuration has it")
    }

    pub fn losses(&self, registry: &Registry) -> Result<Vec<LossSpec>> {
        self.losses.iter().flatten().map(|table| LossSpec::parse(table, registry)).collect()
    }

    fn keys(&self) -> Vec<&str> {
        self.sections.iter().map(|section| section.key.as_str()).chain(self.losses.as_ref().map(|_| "loss")).collect()
    }

    /// Keys replace their namesakes; a list of losses replaces the whole list.
    pub fn overlay(&mut self, root: &Node) -> Result<()> {
        root.allow(&self.keys())?;
        for table in &mut self.sections {
            let entries = root.optional(&table.key, Node::entries)?.unwrap_or_default();
            entries.iter().for_each(|entry| table.set(entry.clone()));
        }
        if root.get("loss").is_some() {
            self.losses = Some(root.tables("loss")?.to_vec());
        }
        Ok(())
    }

    fn set(&mut self, Assignment { text: assignment, place }: &Assignment, registry: &Registry) -> Result<()> {
        let example = match self.losses {
            Some(_) => "loss.NAME.weight=2".to_owned(),
            None => format!("{}.stiffness=8", self.keys()[0]),
        };
        let malformed = || Error::new("this is not a setting").remedy(format!("write it like {example}"));
        let mut apply = || {
            let (path, value) = assignment.split_once('=').ok_or_else(malformed)?;
            let (section, rest) = path.trim().split_once('.').ok_or_else(malformed)?;
            let chosen = text::choose("section", section, &self.keys())?;
            let (table, key) = match self.sections.get_mut(chosen) {
                Some(section) => (section, rest),
                None => {
                    let (name, key) = rest.rsplit_once('.').ok_or_else(malformed)?;
                    (loss_named(self.losses.get_or_insert_default(), name, registry, place)?, key)
                }
            };
            table.set(Node::from_argument(key, value.trim(), place));
            Ok(())
        };
        apply().map_err(|error: Error| error.at(place))
    }
}

/// The loss with this name. A type that is not in use is added.
fn loss_named<'a>(losses: &'a mut Vec<Node>, name: &str, registry: &Registry, place: &str) -> Result<&'a mut Node> {
    let name_of = |table: &Node| {
        table.get("name").or(table.get("type")).and_then(|node| node.text().ok()).unwrap_or_default().to_owned()
    };
    let mut names: Vec<String> = losses.iter().map(name_of).collect();
    if names.iter().filter(|other| other.eq_ignore_ascii_case(name)).count() > 1 {
        return Err(Error::new(format!("several losses are named `{name}`")).remedy("give each its own `name`"));
    }
    let unused = registry
        .types()
        .iter()
        .map(|kind| kind.name().to_owned())
        .filter(|kind| !names.iter().any(|used| used.eq_ignore_ascii_case(kind)));
    names.extend(unused.collect::<Vec<_>>());
    let index = text::choose("loss", name, &names)?;
    if index >= losses.len() {
        let mut table = Node::empty_table("loss", place);
        table.set(Node::from_argument("type", &names[index], place));
        losses.push(table);
    }
    let index = index.min(losses.len() - 1);
    Ok(&mut losses[index])
}
