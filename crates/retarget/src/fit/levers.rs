//! The ways in which a character's face can be moved, each from 0 to 1.

use mimetic_core::{Curve, Expression, Result, Shape};
use mimetic_rig::{Atlas, Muscle, Puppet, Rig, Setting, name_muscles};
use mimetic_rigging::Mask;
use serde::{Deserialize, Serialize};

use crate::Match;
use crate::avatar::shape_for;

/// An avatar with so many known shapes that no expression binds is moved by those.
const FULL_SET: usize = 20;

/// What a control was taken to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Use {
    /// It does what its name says.
    Named,
    /// Its name says nothing, and its motion is an expression.
    Learned,
    /// Its motion is an expression, but not the one that it is named for.
    Misnamed,
    /// A pose of joints that shows one muscle.
    Joints,
    /// It turns the eyes.
    Gaze,
    /// It follows its name, since the skin does not show what it does.
    ByName,
    /// It moves the teeth or the lashes for another shape.
    Companion,
    /// It moves no skin, and goes with nothing.
    Hidden,
    Empty,
    NotExpression,
    /// Other controls do its work.
    Spare,
}

impl Use {
    pub(super) fn is_solved(self) -> bool {
        matches!(self, Self::Named | Self::Learned | Self::Misnamed | Self::Joints)
    }

    pub(super) fn is_driven(self) -> bool {
        self.is_solved() || matches!(self, Self::Gaze | Self::ByName)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Lever {
    /// What the user knows it by.
    pub name: String,
    /// What the atlas is asked about.
    pub wanted: String,
    pub usage: Use,
    /// Whether the atlas knows its name, and whether the rig's TOML gave it that.
    pub is_known: bool,
    pub is_declared: bool,
    pub is_expression: bool,
    /// The character's muscles that it works, and how far.
    pub channels: Vec<(usize, f64)>,
    pub joints: Vec<Setting>,
    /// The actor's muscles that its name or its motion stands for, with their weights.
    pub hint: Vec<(usize, f64)>,
    /// Those that its motion helps to show. It starts from their sum, or is held there.
    pub follows: Vec<(usize, f64)>,
    /// The one that it is most like.
    pub likeness: Option<usize>,
}

/// A lever's value, given weights for the actor's muscles and a curve for each.
pub(super) fn sum(weights: &[(usize, f64)], curves: &[Curve], frame: usize) -> f64 {
    weights.iter().map(|&(muscle, weight)| weight * curves[muscle].values[frame]).sum::<f64>().clamp(0.0, 1.0)
}

impl Lever {
    pub fn new(name: &str, wanted: &str, channels: Vec<(usize, f64)>) -> Self {
        Self {
            name: name.to_owned(),
            wanted: wanted.to_owned(),
            usage: Use::Learned,
            is_known: false,
            is_declared: false,
            is_expression: false,
            channels,
            joints: Vec::new(),
            hint: Vec::new(),
            follows: Vec::new(),
            likeness: None,
        }
    }

    /// Whether an avatar's look-at sets it.
    pub fn is_look(&self) -> bool {
        self.is_expression && Expression::LOOKS.contains(&self.name.as_str())
    }

    pub fn go_by_name(&mut self) {
        if self.usage != Use::Gaze {
            self.usage = if self.hint.is_empty() { Use::Spare } else { Use::ByName };
            self.follows = self.hint.clone();
        }
    }

    /// Its motion on the whole character.
    pub fn shape(&self, character: &Puppet) -> Shape {
        let weight = |(muscle, shape): (usize, &'_ Shape)| {
            let found = self.channels.iter().find(|(channel, _)| *channel == muscle);
            found.map(|(_, weight)| (shape.offsets.clone(), *weight))
        };
        let terms: Vec<_> = character.rig.primaries().filter_map(weight).collect();
        Shape::blend(&self.name, terms.iter().map(|(offsets, weight)| (&offsets[..], *weight)))
    }

    pub fn settings(&self, character: &Puppet) -> Vec<Setting> {
        let of = |&(channel, weight): &(usize, f64)| {
            let settings = character.rig.muscles()[channel].settings().into_iter();
            settings.map(move |setting| Setting { at: setting.at * weight, ..setting })
        };
        self.channels.iter().flat_map(of).chain(self.joints.clone()).collect()
    }
}

/// Those of an avatar, with its own before the presets, which only stand in for what it lacks.
fn expressions(character: &Puppet) -> Vec<Lever> {
    let (scene, muscles) = (&character.scene, character.rig.muscles());
    let channel = |&(shape, weight): &(usize, f64)| {
        Some((muscles.iter().position(|muscle| muscle.source == scene.mesh.shapes[shape].name)?, weight))
    };
    let lever = |expression: &Expression| {
        let (name, channels) = (&expression.name, expression.shapes.iter().filter_map(channel).collect());
        let usage = if expression.is_binary || expression.overrides { Use::Spare } else { Use::Learned };
        Lever { is_expression: true, usage, ..Lever::new(name, shape_for(name).unwrap_or(name), channels) }
    };
    let mut levers: Vec<Lever> = scene.avatar.iter().flat_map(|avatar| &avatar.expressions).map(lever).collect();
    levers.retain(|lever| !lever.channels.is_empty());
    levers.sort_by_key(|lever| shape_for(&lever.name).is_some());
    let is_bound = |channel: usize| levers.iter().flat_map(|lever| &lever.channels).any(|(other, _)| *other == channel);
    let loose = (0..muscles.len()).filter(|&channel| muscles[channel].anatomy.is_some() && !is_bound(channel)).count();
    levers.retain(|lever| loose < FULL_SET || lever.is_look());
    levers
}

/// A lever for each expression or shape, with what its name suggests.
pub(super) fn named(actor: &[Muscle], character: &Puppet, atlas: &Atlas) -> Vec<Lever> {
    let mut levers = expressions(character);
    let mut muscles = name_muscles(&levers.iter().map(|lever| &lever.wanted).collect::<Vec<_>>(), atlas);
    let has_expressions = !levers.iter().all(Lever::is_look);
    let loose = character
        .rig
        .muscles()
        .iter()
        .enumerate()
        .filter(|(channel, _)| !has_expressions || character.is_declared(*channel));
    for (channel, muscle) in loose {
        // A shape with a weight at rest goes from there to 1.
        let room = 1.0 - character.rest_weight(&muscle.source).filter(|_| muscle.controls.is_empty()).unwrap_or(0.0);
        let lever = Lever::new(&muscle.source, &muscle.name, vec![(channel, room.max(1e-3))]);
        // What the TOML states comes first, and so takes the muscle from any expression.
        let place = if has_expressions { 0 } else { levers.len() };
        levers.insert(place, Lever { is_declared: character.is_declared(channel), ..lever });
        muscles.insert(place, muscle.clone());
    }
    for ((lever, muscle), drivers) in levers.iter_mut().zip(&muscles).zip(Match::new(actor, &muscles).0) {
        lever.is_known = muscle.anatomy.is_some() || muscle.part_of.is_some();
        let is_doubled =
            muscle.anatomy.is_some() && muscles.iter().filter(|other| other.anatomy == muscle.anatomy).count() > 2;
        lever.usage = match drivers.is_empty() {
            true if is_doubled => Use::Spare,
            true => lever.usage,
            false => Use::Named,
        };
        lever.hint = drivers;
    }
    levers
}

/// The levers that are in use as the muscles of a rig, on the mask's vertices.
pub(super) fn rig(levers: &[Lever], character: &Puppet, mask: &Mask, atlas: &Atlas) -> Result<Rig> {
    let driven = levers.iter().filter(|lever| lever.usage.is_driven()).enumerate();
    let channel = |(at, lever): (usize, &Lever)| {
        let wanted = if lever.usage == Use::Misnamed { format!("control{at}") } else { lever.wanted.clone() };
        (wanted, lever.settings(character))
    };
    let mut rig = character.sampled(&mask.vertices, driven.map(channel).collect(), atlas)?;
    rig.mesh = rig.mesh.placed(&mask.space);
    rig.mesh.vertices.clone_from(&mask.rig.mesh.vertices);
    Ok(rig)
}
