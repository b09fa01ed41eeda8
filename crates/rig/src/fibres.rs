//! The atlas's account of how a muscle is built and what it moves.

use mimetic_core::document::Node;
use mimetic_core::{Result, Vec3, text};

pub const MUSCLE_KEYS: [&str; 9] =
    ["kind", "fibres", "jaw_turn", "jaw_shift", "eye_turn", "lids", "pressure", "lips_meet", "seals"];

/// Names for the Multi-PIE landmarks on the head's left, each with the one or two that it lies between.
const PLACES: [(&str, [usize; 2]); 23] = [
    ("brow_inner", [22, 22]),
    ("brow_middle", [24, 24]),
    ("brow_outer", [26, 26]),
    ("eye_inner", [42, 42]),
    ("eye_outer", [45, 45]),
    ("lid_upper", [43, 44]),
    ("lid_lower", [46, 47]),
    ("nasion", [27, 27]),
    ("nose_bridge", [29, 29]),
    ("nose_base", [33, 33]),
    ("nose_wing", [35, 35]),
    ("lip_upper", [51, 51]),
    ("lip_upper_side", [53, 53]),
    ("lip_upper_edge", [62, 62]),
    ("lip_lower", [57, 57]),
    ("lip_lower_side", [55, 55]),
    ("lip_lower_edge", [66, 66]),
    ("mouth_corner", [54, 54]),
    ("chin", [8, 8]),
    ("jaw_front", [10, 10]),
    ("jaw_middle", [11, 11]),
    ("jaw_angle", [13, 13]),
    ("ear", [15, 15]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Linear,
    Sheet,
    Sphincter,
}

impl Kind {
    pub const NAMES: [&str; 3] = ["linear", "sheet", "sphincter"];
}

/// What a fibre's end is fixed to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Flesh,
    Skull,
    Jaw,
    Eyeball,
}

/// A point on the left of any head, in the millimetres of an average one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Place {
    pub landmarks: [usize; 2],
    /// Along the skin: away from the midline, and up.
    pub offset: [f32; 2],
    /// Under the skin.
    pub depth: f32,
}

/// Fibres that run side by side.
#[derive(Debug, Clone, PartialEq)]
pub struct Bundle {
    pub count: usize,
    /// From origin to insertion, where the first fibre and the last pass.
    pub course: Vec<[Place; 2]>,
    pub holds: [Hold; 2],
    /// The share of their length that they would lose with nothing to resist them.
    pub contraction: f32,
    pub strength: f32,
    /// Each frays into the flesh within this many millimetres.
    pub spread: f32,
    /// How many millimetres their belly lifts the flesh, as it thickens.
    pub bulge: f32,
}

/// All is at full activation, and on the left where the muscle has a side.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Physique {
    pub kind: Option<Kind>,
    pub bundles: Vec<Bundle>,
    /// In degrees: open, and to the left.
    pub jaw_turn: [f32; 2],
    pub jaw_shift: Vec3,
    /// In degrees: outward, and up.
    pub eye_turn: [f32; 2],
    /// The share of the eye's opening that the upper lid covers, and the lower.
    pub lids: [f32; 2],
    /// Of the air behind the cheek, in kPa.
    pub pressure: f32,
    /// Whether the lips stay together.
    pub lips_meet: bool,
    /// The muscle against which this one keeps the lips together.
    pub seals: Option<String>,
}

fn place(node: &Node, default_depth: f32) -> Result<Place> {
    let mut words = node.text()?.split_whitespace();
    let names = PLACES.map(|(name, _)| name);
    let landmark =
        text::choose("landmark", words.next().unwrap_or_default(), &names).map_err(|error| error.at(&node.place))?;
    let numbers: Option<Vec<f32>> = words.map(|word| word.parse().ok().filter(|mm: &f32| mm.abs() <= 150.0)).collect();
    let (offset, depth) = match numbers.as_deref() {
        Some([]) => ([0.0; 2], default_depth),
        Some(&[out, up]) => ([out, up], default_depth),
        Some(&[out, up, depth]) => ([out, up], depth),
        _ => {
            return Err(node.error(format!("`{}` is no place on a face", node.text()?)).remedy(
                "write a landmark, then millimetres out and up, then any depth, each within 150: \"mouth_corner 4 -2\"",
            ));
        }
    };
    Ok(Place { landmarks: PLACES[landmark].1, offset, depth })
}

fn edge(node: &Node, hold: Hold) -> Result<[Place; 2]> {
    let depth = if hold == Hold::Flesh { 3.0 } else { 7.0 };
    match node.items() {
        [only] => Ok([place(only, depth)?; 2]),
        [first, last] => Ok([place(first, depth)?, place(last, depth)?]),
        _ => Err(node
            .error(format!("`{}` needs one place or two", node.key))
            .remedy("give the first fibre's and the last's")),
    }
}

fn bundle(table: &Node, kind: Kind) -> Result<Bundle> {
    table.allow(&[
        "count",
        "origin",
        "via",
        "insertion",
        "from",
        "to",
        "contraction",
        "strength",
        "spread",
        "bulge",
    ])?;
    let hold = |key: &str, default: Hold| -> Result<Hold> {
        let chosen = table.optional(key, |node| node.choice("attachment", &["flesh", "skull", "jaw", "eyeball"]))?;
        Ok(chosen.map_or(default, |at| [Hold::Flesh, Hold::Skull, Hold::Jaw, Hold::Eyeball][at]))
    };
    let holds =
        [hold("from", if kind == Kind::Sphincter { Hold::Flesh } else { Hold::Skull })?, hold("to", Hold::Flesh)?];
    let mut course = vec![edge(table.require("origin")?, holds[0])?];
    for passed in table.get("via").map_or(&[][..], Node::items) {
        course.push(edge(passed, Hold::Flesh)?);
    }
    course.push(edge(table.require("insertion")?, holds[1])?);
    let number = |key: &str, most: f64, default: f32| {
        Ok(table.optional(key, |node| node.number_within(0.0, most))?.map_or(default, |number| number as f32))
    };
    Ok(Bundle {
        count: table.optional("count", |node| node.whole_within(1, 40))?.unwrap_or(3),
        course,
        holds,
        contraction: number("contraction", 0.7, 0.0)?,
        spread: number("spread", 40.0, 8.0)?.max(2.0),
        bulge: number("bulge", 15.0, 0.0)?,
        strength: number("strength", 20.0, 1.0)?,
    })
}

fn within<const N: usize>(table: &Node, key: &str, most: f64) -> Result<[f32; N]> {
    let Some(node) = table.get(key) else { return Ok([0.0; N]) };
    node.items().iter().try_for_each(|item| item.number_within(-most, most).map(drop))?;
    Ok(node.numbers()?.map(|number| number as f32))
}

impl Physique {
    /// From a `[[muscle]]` table, in an atlas of these `muscles`.
    pub(crate) fn parse(table: &Node, muscles: &[String]) -> Result<Self> {
        let kind = table.optional("kind", |node| node.choice("kind", &Kind::NAMES))?;
        let kind = kind.map(|at| [Kind::Linear, Kind::Sheet, Kind::Sphincter][at]);
        let bundles = table.tables("fibres")?.iter().map(|fibres| bundle(fibres, kind.unwrap_or(Kind::Linear)));
        Ok(Self {
            kind,
            bundles: bundles.collect::<Result<_>>()?,
            jaw_turn: within(table, "jaw_turn", 45.0)?,
            jaw_shift: within::<3>(table, "jaw_shift", 30.0)?.into(),
            eye_turn: within(table, "eye_turn", 60.0)?,
            lids: within(table, "lids", 1.0)?,
            pressure: within::<1>(table, "pressure", 20.0)?[0],
            lips_meet: table.optional("lips_meet", Node::flag)?.unwrap_or(false),
            seals: table.optional("seals", |node| Ok(muscles[node.choice("muscle", muscles)?].clone()))?,
        })
    }
}
