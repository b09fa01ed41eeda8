//! The schema of a `[[loss]]` table.

use std::path::Path;
use std::sync::Arc;

use mimetic_core::Result;
use mimetic_core::document::Node;
use mimetic_learn::Prior;

use crate::{Kernel, LossType, Registry};

/// One `[[loss]]` table, checked against its type but not yet against a rig.
#[derive(Debug, Clone)]
pub struct LossSpec {
    pub(crate) kind: LossType,
    pub(crate) table: Node,
    pub(crate) name: String,
    pub(crate) weight: f64,
    pub(crate) kernel: Kernel,
    pub(crate) scale: f64,
    pub(crate) prior: Option<Arc<Prior>>,
    pub(crate) numbers: Vec<(&'static str, f64)>,
}

/// The keys that only some types take, each with its meaning.
fn own_keys(kind: &LossType) -> Vec<(&'static str, String)> {
    let mut keys = Vec::new();
    if let Some((scale, unit)) = kind.robust {
        keys.push(("robust", format!("{} (default none)", Kernel::ALL.map(Kernel::name).join(", "))));
        keys.push(("scale", format!("where the kernel starts to bend, in {unit} (default {scale})")));
    }
    if kind.on_points || kind.on_muscles {
        keys.push(("region", format!("only the {} of these regions", if kind.on_points { "skin" } else { "muscles" })));
    }
    if kind.on_muscles {
        keys.push(("muscles", "only these muscles; * stands for any text".to_owned()));
    }
    if kind.takes_prior {
        keys.push(("file", "what `mimetic prior train` wrote, relative to this configuration".to_owned()));
    }
    keys.extend(kind.numbers.iter().map(|(key, default, about)| (*key, format!("{about} (default {default})"))));
    keys
}

/// A type's entry in `mimetic losses`.
pub fn describe(kind: &LossType) -> String {
    let keys: String = own_keys(kind).iter().map(|(key, about)| format!("    {key:<10}{about}\n")).collect();
    format!("{}\n  {}\n{keys}", kind.name, kind.about)
}

impl LossSpec {
    pub fn parse(table: &Node, registry: &Registry) -> Result<Self> {
        let keys_of = |kind: &LossType| {
            ["type", "name", "weight"].into_iter().chain(own_keys(kind).into_iter().map(|(key, _)| key))
        };
        if table.get("type").is_none() {
            // Most likely `type` itself is mistyped.
            let mut any: Vec<&str> = registry.types().iter().flat_map(keys_of).collect();
            any.sort_unstable();
            any.dedup();
            table.allow(&any)?;
        }
        let names: Vec<&str> = registry.types().iter().map(LossType::name).collect();
        let kind = &registry.types()[table.require("type")?.choice("loss type", &names)?];
        table.allow(&keys_of(kind).collect::<Vec<_>>())?;

        let kernel = table.optional("robust", |node| node.choice("robust kernel", &Kernel::ALL.map(Kernel::name)))?;
        let scale = table.optional("scale", |node| node.number_within(1e-6, 1e6))?;
        if let (Some(scale), None) = (table.get("scale"), kernel) {
            return Err(scale
                .error("`scale` does nothing without `robust`")
                .remedy("add robust = \"huber\", or remove `scale`"));
        }
        for list in ["region", "muscles"].into_iter().filter_map(|key| table.get(key)) {
            if list.texts()?.is_empty() {
                return Err(list
                    .error(format!("`{}` is empty", list.key))
                    .remedy("name at least one, or remove the key to mean all"));
            }
        }
        let number = |&(key, default, _): &(&'static str, f64, &str)| {
            Ok((key, table.optional(key, Node::number)?.unwrap_or(default)))
        };
        Ok(Self {
            kind: kind.clone(),
            prior: table.optional("file", |node| Prior::read(Path::new(node.text()?)))?.map(Arc::new),
            table: table.clone(),
            name: table.optional("name", Node::text)?.unwrap_or(kind.name).to_owned(),
            weight: table.optional("weight", |node| node.number_within(0.0, 1e9))?.unwrap_or(1.0),
            kernel: Kernel::ALL[kernel.unwrap_or(0)],
            scale: scale.or(kind.robust.map(|(scale, _)| scale)).unwrap_or(1.0),
            numbers: kind.numbers.iter().map(number).collect::<Result<_>>()?,
        })
    }

    /// Whether this ties the rig to what was measured.
    pub fn follows_the_face(&self, with_depth: bool, with_landmarks: bool) -> bool {
        let is_measured =
            (with_depth || self.kind.name != "point_to_surface") && (with_landmarks || !self.kind.on_landmarks);
        self.kind.on_points && self.weight > 0.0 && is_measured
    }

    pub fn follows_a_surface(&self) -> bool {
        self.follows_the_face(true, false) && !self.follows_the_face(false, false)
    }

    /// The table with every default filled in.
    pub fn to_toml(&self) -> toml::Table {
        let mut table = toml::Table::new();
        let mut put = |key: &str, value: toml::Value| table.insert(key.to_owned(), value);
        put("type", self.kind.name.into());
        put("name", self.name.as_str().into());
        put("weight", self.weight.into());
        if self.kernel != Kernel::None {
            put("robust", self.kernel.name().into());
            put("scale", self.scale.into());
        }
        for list in ["region", "muscles"].into_iter().filter_map(|key| self.table.get(key)) {
            put(&list.key, list.texts().unwrap_or_default().into());
        }
        if let Some(file) = self.table.get("file").and_then(|node| std::path::absolute(node.text().ok()?).ok()) {
            put("file", file.to_string_lossy().as_ref().into());
        }
        for &(key, value) in &self.numbers {
            put(key, value.into());
        }
        table
    }
}
