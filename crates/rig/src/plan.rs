//! What each of a file's shapes is, and which controls each muscle moves.

use std::collections::HashMap;

use mimetic_core::document::Node;
use mimetic_core::text::{self, unqualified};
use mimetic_core::{Control, InBetween, Result, Scene, joint_control};

use crate::declared::fits;
use crate::naming::known_muscles;
use crate::{Atlas, Declared, Factor, Setting, names};

/// What a shape is, by its name or by declaration.
#[derive(Debug, Clone, PartialEq)]
pub enum Kind {
    Primary,
    LeftOut,
    InBetween {
        of: usize,
        at: f64,
    },
    /// Each input is a channel's name or one of its shapes', with the activation at which it is whole.
    Corrective(Vec<(String, f64)>),
}

#[derive(Debug, Clone)]
pub struct Channel {
    /// What the atlas is asked about.
    pub wanted: String,
    pub settings: Vec<Setting>,
    /// Whether the rig's TOML gave it its muscle.
    pub declared: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// One for each shape.
    pub kinds: Vec<Kind>,
    pub channels: Vec<Channel>,
    /// Each corrective that is in use, with its inputs.
    pub correctives: Vec<(usize, Vec<Factor>)>,
    /// The muscles of the primary shapes, some of which are known only among the others.
    muscles: HashMap<String, String>,
}

fn shape_named(scene: &Scene, node: &Node) -> Result<usize> {
    let names: Vec<&str> = scene.mesh.shapes.iter().map(|shape| shape.name.as_str()).collect();
    let bare: Vec<&str> = names.iter().map(|name| unqualified(name)).collect();
    node.choice("shape", &names).or_else(|error| node.choice("shape", &bare).map_err(|_| error))
}

/// The name of a muscle in the atlas or of a shape. Any other is likely a slip of the pen.
fn muscle_named(scene: &Scene, atlas: &Atlas, node: &Node) -> Result<String> {
    match (atlas.identify(node.text()?), shape_named(scene, node)) {
        (Some(muscle), _) => Ok(muscle.name),
        (None, Ok(shape)) => Ok(scene.mesh.shapes[shape].name.clone()),
        _ => Err(atlas.unknown(node.text()?).at(&node.place)),
    }
}

impl Plan {
    pub fn new(scene: &Scene, declared: &Declared, atlas: &Atlas) -> Result<Self> {
        let mut kinds = kinds(scene, declared, atlas)?;
        for pattern in &declared.leave_out {
            let fitting = kinds.iter_mut().zip(&scene.mesh.shapes).filter(|(_, shape)| fits(pattern, &shape.name));
            if fitting.map(|(kind, _)| *kind = Kind::LeftOut).count() == 0 {
                shape_named(scene, pattern)?;
            }
        }
        let primaries = scene.mesh.shapes.iter().zip(&kinds).filter(|(_, kind)| **kind == Kind::Primary);
        let names: Vec<&str> = primaries.map(|(shape, _)| shape.name.as_str()).collect();
        let known = names.iter().zip(known_muscles(&names, atlas));
        let muscles = known.filter_map(|(name, muscle)| Some(((*name).to_owned(), muscle?.name))).collect();
        let mut plan = Self { kinds, channels: Vec::new(), correctives: Vec::new(), muscles };
        let tables: Vec<usize> =
            declared.shapes.iter().map(|table| shape_named(scene, table.require("name")?)).collect::<Result<_>>()?;
        for shape in (0..plan.kinds.len()).filter(|&shape| plan.kinds[shape] == Kind::Primary).collect::<Vec<_>>() {
            let table = tables.iter().position(|other| *other == shape).map(|at| &declared.shapes[at]);
            plan.add_shape(scene, atlas, shape, table)?;
        }
        declared.joints.iter().try_for_each(|table| plan.add_joint(scene, atlas, table))?;
        for input in declared.correctives.iter().flat_map(|table| table.get("of")).flat_map(Node::items) {
            let is_left_out = shape_named(scene, input).is_ok_and(|shape| plan.kinds[shape] == Kind::LeftOut);
            if plan.channel(input.text()?, atlas).is_none() && !is_left_out {
                let valid: Vec<&str> = plan.channels.iter().map(|channel| channel.wanted.as_str()).collect();
                return Err(text::unknown("primary shape or muscle", input.text()?, &valid).at(&input.place));
            }
        }
        Ok(plan.with_correctives(atlas))
    }

    /// The same shapes, worked by other channels.
    pub fn with_channels(&self, channels: Vec<Channel>, atlas: &Atlas) -> Self {
        Self { channels, ..self.clone() }.with_correctives(atlas)
    }

    fn with_correctives(self, atlas: &Atlas) -> Self {
        let correctives =
            (0..self.kinds.len()).filter_map(|shape| Some((shape, self.factors(shape, atlas)?))).collect();
        Self { correctives, ..self }
    }

    fn muscle(&self, name: &str, atlas: &Atlas) -> Option<String> {
        self.muscles.get(name).cloned().or_else(|| atlas.identify(unqualified(name)).map(|muscle| muscle.name))
    }

    /// Controls that are declared to be one muscle move together.
    fn add(&mut self, atlas: &Atlas, wanted: String, settings: Vec<Setting>, declared: bool) {
        let identity = |name: &str| self.muscle(name, atlas).unwrap_or(name.to_owned());
        let same = |other: &Channel| (declared || other.declared) && identity(&other.wanted) == identity(&wanted);
        match self.channels.iter().position(same) {
            Some(channel) => self.channels[channel].settings.extend(settings),
            None => self.channels.push(Channel { wanted, settings, declared }),
        }
    }

    fn add_shape(&mut self, scene: &Scene, atlas: &Atlas, shape: usize, table: Option<&Node>) -> Result<()> {
        let (name, get) = (&scene.mesh.shapes[shape].name, |key: &str| table.and_then(|table| table.get(key)));
        let muscle = |key: &str| get(key).map(|node| muscle_named(scene, atlas, node)).transpose();
        let (positive, negative) = (muscle("muscle")?, muscle("negative")?);
        let [least, most] = match get("range") {
            None => [if negative.is_some() { -1.0 } else { 0.0 }, 1.0],
            Some(node) => match node.limits()? {
                [least, most] if least > 0.0 || most < 0.0 => {
                    return Err(node
                        .error("`range` does not hold 0, the neutral")
                        .remedy("write it like [-1, 1] or [0, 0.8]"));
                }
                [least, most] if negative.is_some() && least * most == 0.0 => {
                    return Err(node
                        .error("`negative` needs a range on both sides of 0")
                        .remedy("write it like [-1, 1]"));
                }
                range => range,
            },
        };
        let mut add = |muscle: Option<String>, unnamed: String, at: f64| {
            let (setting, declared) = (Setting { name: name.clone(), control: Control::Shape, at }, muscle.is_some());
            self.add(atlas, muscle.unwrap_or(unnamed), vec![setting], declared);
        };
        add(positive, name.clone(), if most > 0.0 { most } else { least });
        if least * most < 0.0 {
            add(negative, format!("{name}_negative"), least);
        }
        Ok(())
    }

    fn add_joint(&mut self, scene: &Scene, atlas: &Atlas, table: &Node) -> Result<()> {
        let name = table.require("name")?;
        let Some(joint) = scene.joint(name.text()?) else {
            let valid: Vec<&str> = scene.joints.iter().map(|joint| joint.name.as_str()).collect();
            return Err(text::unknown("joint", name.text()?, &valid).at(&name.place));
        };
        let carries =
            |other: usize| !scene.joints[other].weights.is_empty() && scene.lineage(other).any(|at| at == joint);
        if !(0..scene.joints.len()).any(carries) {
            return Err(name.error("no vertex follows this joint").remedy("export the rig with its skin weights"));
        }
        let values = |key: &str| table.optional(key, Node::numbers::<3>).map(Option::unwrap_or_default);
        let values = [values("rotate")?, values("translate")?].concat();
        if values.iter().all(|value| *value == 0.0) || values[..3].iter().any(|degrees| degrees.abs() > 90.0) {
            return Err(table
                .error("the joint must move, and by at most 90 degrees")
                .remedy("write it like rotate = [25, 0, 0]"));
        }
        let setting = |(channel, at): (usize, f64)| {
            let (name, control) = joint_control(&scene.joints[joint].name, channel);
            (at != 0.0).then_some(Setting { name, control, at })
        };
        let settings = values.into_iter().enumerate().filter_map(setting).collect();
        self.add(atlas, muscle_named(scene, atlas, table.require("muscle")?)?, settings, true);
        Ok(())
    }

    fn channel(&self, name: &str, atlas: &Atlas) -> Option<usize> {
        let find = |fits: &dyn Fn(&str) -> bool| {
            self.channels
                .iter()
                .position(|channel| channel.settings.iter().any(|setting| fits(&setting.name)) || fits(&channel.wanted))
        };
        let muscle = |name: &str| self.muscle(name, atlas);
        find(&|other| other == name)
            .or_else(|| find(&|other| unqualified(other).eq_ignore_ascii_case(unqualified(name))))
            .or_else(|| find(&|other| muscle(name).is_some() && muscle(other) == muscle(name)))
    }

    /// Nothing, where an input was left out.
    fn factors(&self, shape: usize, atlas: &Atlas) -> Option<Vec<Factor>> {
        let Kind::Corrective(inputs) = &self.kinds[shape] else { return None };
        let factor = |(name, at): &(String, f64)| Some(Factor { muscle: self.channel(name, atlas)?, at: *at });
        let mut factors: Vec<Factor> = inputs.iter().map(factor).collect::<Option<_>>()?;
        let mut seen = std::collections::HashSet::new();
        factors.retain(|factor| seen.insert(factor.muscle));
        Some(factors)
    }

    pub fn in_betweens(&self) -> Vec<InBetween> {
        let between = |(shape, kind): (usize, &Kind)| match *kind {
            Kind::InBetween { of, at } => Some(InBetween { shape, of, at }),
            _ => None,
        };
        self.kinds.iter().enumerate().filter_map(between).collect()
    }
}

fn declared_kinds(scene: &Scene, declared: &Declared) -> Result<Vec<Option<Kind>>> {
    let mut kinds: Vec<Option<Kind>> = vec![None; scene.mesh.shapes.len()];
    let mut declare = |table: &Node, kind: Kind| {
        let name = table.require("name")?;
        match kinds[shape_named(scene, name)?].replace(kind) {
            Some(_) => {
                Err(name.error(format!("`{}` is declared twice", name.text()?)).remedy("keep one of its tables"))
            }
            None => Ok(()),
        }
    };
    declared.shapes.iter().try_for_each(|table| declare(table, Kind::Primary))?;
    for table in &declared.correctives {
        let of = table.require("of")?.texts()?;
        let ats = |node: &Node| node.items().iter().map(|at| at.number_within(0.01, 1.0)).collect::<Result<Vec<f64>>>();
        let at = table.optional("at", ats)?.unwrap_or(vec![1.0; of.len()]);
        if of.len() < 2 || at.len() != of.len() {
            return Err(table
                .error("a corrective needs two or more names in `of`, and as many numbers in any `at`")
                .remedy("write it like of = [\"jawOpen\", \"smile_L\"]"));
        }
        declare(table, Kind::Corrective(of.into_iter().zip(at).collect()))?;
    }
    let mut places: Vec<(usize, f64)> = scene.in_betweens.iter().map(|between| (between.of, between.at)).collect();
    for table in &declared.in_betweens {
        let (of, at) = (shape_named(scene, table.require("of")?)?, table.require("at")?.number_within(-10.0, 10.0)?);
        let is_chained = declared
            .in_betweens
            .iter()
            .flat_map(|other| other.get("name"))
            .any(|name| shape_named(scene, name) == Ok(of));
        if at == 0.0 || at == 1.0 || places.contains(&(of, at)) || is_chained {
            return Err(table
                .error("there is no room for this in-between")
                .remedy("make `of` a whole shape, and `at` a weight that has no sculpt yet"));
        }
        places.push((of, at));
        declare(table, Kind::InBetween { of, at })?;
    }
    for &InBetween { shape, of, at } in &scene.in_betweens {
        kinds[shape].get_or_insert(Kind::InBetween { of, at });
    }
    Ok(kinds)
}

fn kinds(scene: &Scene, declared: &Declared, atlas: &Atlas) -> Result<Vec<Kind>> {
    let (shapes, mut kinds) = (&scene.mesh.shapes, declared_kinds(scene, declared)?);
    let words: Vec<Vec<String>> = shapes.iter().map(|shape| names::words(unqualified(&shape.name))).collect();
    // A derived name has more words than its inputs, so this meets the inputs first.
    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by_key(|&shape| words[shape].len());
    let (mut primaries, fraction) = (Vec::new(), |percent: Option<u32>| f64::from(percent.unwrap_or(100)) / 100.0);
    for shape in order {
        if kinds[shape].is_none() {
            let is_known = atlas.identify(unqualified(&shapes[shape].name)).is_some();
            let kind = match names::terms(&words[shape], &primaries).filter(|_| !is_known).as_deref() {
                None | Some([]) => Kind::Primary,
                Some(&[(of, percent)]) => Kind::InBetween { of, at: fraction(percent) },
                Some(terms) => Kind::Corrective(
                    terms.iter().map(|&(of, percent)| (shapes[of].name.clone(), fraction(percent))).collect(),
                ),
            };
            // Two in-betweens cannot share a place.
            let is_taken = matches!(kind, Kind::InBetween { .. }) && kinds.contains(&Some(kind.clone()));
            kinds[shape] = Some(if is_taken { Kind::Primary } else { kind });
        }
        if kinds[shape] == Some(Kind::Primary) {
            primaries.push((shape, words[shape].clone()));
        }
    }
    Ok(kinds.into_iter().flatten().collect())
}
