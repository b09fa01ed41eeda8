//! Carries a performance to whatever it is to drive: the actor's rig, a character, a map, ARKit or a MetaHuman.

use mimetic_core::{Control, Curve, Error, Result};
use mimetic_formats::live_link::{SHAPES, TURNS};
use mimetic_formats::metahuman;
use mimetic_retarget::{Map, Match};
use mimetic_rig::{Anatomy, Atlas, Muscle, Puppet, name_muscles};
use nalgebra::UnitQuaternion;

use crate::fault::listing;
use crate::options::Names;
use crate::performance::Performance;

/// A curve that stays below this is not missed.
const NOTICEABLE: f64 = 0.05;

#[derive(Default)]
pub struct Driven {
    /// The channels that the curves now stand for, with a curve for each.
    pub muscles: Vec<Muscle>,
    pub activations: Vec<Curve>,
    /// The same performance as the file's own controls.
    pub controls: Vec<Curve>,
    /// Those of the controls that no muscle stands for: joints that were found by themselves, and what edits added.
    pub extra: Vec<Curve>,
    /// The names of those that turn the head.
    pub neck: Vec<String>,
    /// A VRM avatar's.
    pub expressions: Vec<Curve>,
    /// Where the eyes look in each frame, if a match measured that.
    pub gaze: Option<Vec<[f64; 2]>>,
    pub are_controls_edited: bool,
    /// Where the character's face was found to be.
    pub framing: Option<Anatomy>,
    /// From left, up and forward to that face's axes.
    pub axes: Option<UnitQuaternion<f64>>,
    pub notes: Vec<String>,
    /// Why poses are not used, or how they contradict each other.
    pub of_poses: Vec<String>,
}

/// Live Link records each eye's angles, which only repeat its gaze shapes.
fn is_turn(muscle: &Muscle) -> bool {
    TURNS.iter().any(|turn| turn.eq_ignore_ascii_case(&muscle.name))
}

pub(crate) fn unused_note(
    muscles: &[Muscle],
    curves: &[Curve],
    used: impl Fn(usize) -> bool,
    found_no: &str,
) -> Option<String> {
    let describe = |muscle: usize| {
        let is_still = curves[muscle].values.iter().all(|value| value.abs() < NOTICEABLE);
        format!("{}{}", muscles[muscle].name, if is_still { " (at rest)" } else { "" })
    };
    let unused: Vec<String> =
        (0..muscles.len()).filter(|&muscle| !used(muscle) && !is_turn(&muscles[muscle])).map(describe).collect();
    (!unused.is_empty()).then(|| format!("these muscles found no {found_no}: {}", unused.join(", ")))
}

/// `curves` were put on the character by name.
pub(crate) fn replaced_note<'a>(character: &Puppet, curves: impl Iterator<Item = &'a Curve>) -> Option<String> {
    let replaced = curves.filter(|curve| character.rest_weight(&curve.source).is_some() && !character.holds(curve));
    let cause = "these shapes' curves replace their weights at rest, which a map's `bias` would keep";
    listing(cause, replaced.map(|curve| &curve.source))
}

impl Driven {
    pub fn new(
        performance: &Performance,
        character: Option<&Puppet>,
        map: Option<&Map>,
        atlas: &Atlas,
    ) -> Result<Self> {
        let (own, curves, frames) =
            (&performance.muscles, &performance.activations.curves, performance.activations.frames);
        let (mut muscles, mut activations) = (own.clone(), curves.clone());
        let mut used = vec![true; own.len()];
        if map.is_some_and(|map| !map.automatic) {
            (muscles, activations, used) = (Vec::new(), Vec::new(), vec![false; own.len()]);
        } else if let Some(character) = character {
            muscles = character.rig.muscles().to_vec();
            let matched = Match::new(own, &muscles);
            (activations, used) =
                (matched.apply(curves, frames, &muscles), (0..own.len()).map(|muscle| matched.uses(muscle)).collect());
            for ((muscle, curve), _) in
                muscles.iter().zip(&mut activations).zip(&matched.0).filter(|(_, drivers)| drivers.is_empty())
            {
                if let Some(weight) = character.rest_weight(&muscle.source).filter(|_| muscle.controls.is_empty()) {
                    curve.values.fill(weight);
                }
            }
        }
        let (mut controls, mut notes) = (Puppet::controls(&muscles, &activations), Vec::new());
        if let Some(map) = map {
            let mapped = map.apply(own, curves, frames, atlas)?;
            let mut driven = std::collections::HashSet::new();
            for (mut curve, rule) in mapped.controls.into_iter().zip(&map.rules) {
                if let Some(character) = character {
                    let name =
                        character.control_name(&curve.name, curve.control).map_err(|error| error.at(&rule.place))?;
                    curve = Curve::new(&name, curve.control, curve.values);
                }
                if !driven.insert(curve.name.clone()) {
                    return Err(Error::new(format!("`{}` is driven twice", curve.name))
                        .at(&rule.place)
                        .remedy("put all its weights in one table"));
                }
                // `retarget match` lists the controls that follow no muscle, too.
                if let Some(weight) =
                    character.and_then(|character| character.rest_weight(&curve.name)).filter(|_| rule.is_idle())
                {
                    curve.values.fill(weight);
                }
                match controls.iter_mut().find(|other| other.name == curve.name) {
                    Some(other) => *other = curve,
                    None => controls.push(curve),
                }
            }
            used.iter_mut().zip(mapped.used).for_each(|(used, mapped)| *used |= mapped);
            if !mapped.absent.is_empty() {
                notes.push(format!(
                    "the take lacks these muscles of the map, which count as 0: {}",
                    mapped.absent.join(", ")
                ));
            }
            // A map's controls have no other names than their own.
            activations.clone_from(&controls);
            muscles = name_muscles(&controls.iter().map(|curve| &curve.name).collect::<Vec<_>>(), atlas);
        }
        if used.iter().all(|used| !used) {
            return Err(Error::new("no muscle of the take found a control, so the face would not move").remedy(
                "name the character's shapes with `mimetic rig inspect CHARACTER --starter`, or give a --map",
            ));
        }
        notes.extend(unused_note(own, curves, |muscle| used[muscle], "control"));
        if map.is_none() && 2 * used.iter().filter(|used| **used).count() < used.len() {
            notes.push(
                "that is most of them; see `mimetic rig inspect CHARACTER --starter` and `mimetic retarget learn`"
                    .to_owned(),
            );
        }
        if let Some(character) = character {
            let (mut idle, played) = (character.idle(), character.activations(&controls, frames));
            idle.retain(|&muscle| played[muscle].iter().any(|value| *value >= NOTICEABLE));
            notes.extend(character.listing("these shapes of the character have curves, but move nothing", &idle));
            notes.extend(replaced_note(character, controls.iter()).into_iter().chain(character.side_notes()));
        }
        Ok(Self { muscles, activations, controls, notes, ..Self::default() })
    }

    /// Takes the controls as edits left them, under whichever names the curves are written.
    pub fn replace_controls(&mut self, edited: Vec<Curve>) {
        for curve in edited.iter().filter(|curve| !self.controls.contains(curve)) {
            let is_plain =
                |(muscle, _): &(&Muscle, &mut Curve)| muscle.controls.is_empty() && muscle.source == curve.name;
            match self.muscles.iter().zip(&mut self.activations).find(is_plain) {
                Some((_, activation)) => activation.values.clone_from(&curve.values),
                None => {
                    self.extra.retain(|other| other.name != curve.name);
                    self.extra.push(curve.clone());
                }
            }
        }
        (self.controls, self.are_controls_edited) = (edited, true);
    }

    /// Leaves Live Link's eye angles to follow the gaze shapes, which may have been changed.
    pub fn forget_turns(&mut self) {
        let channels = std::mem::take(&mut self.muscles).into_iter().zip(std::mem::take(&mut self.activations));
        (self.muscles, self.activations) = channels.filter(|(muscle, _)| !is_turn(muscle)).unzip();
    }

    /// Refuses a vocabulary that has no name for any of the curves.
    pub fn check(&self, names: Names) -> Result<()> {
        match vocabulary(names) {
            Some((shapes, flag, kind)) if Match::new(&self.muscles, &shapes).0.iter().all(Vec::is_empty) => {
                Err(Error::new(format!("no curve stands for any {kind}, so the face would not move"))
                    .remedy(format!("leave --names {flag} out, or give a --map onto those")))
            }
            _ => Ok(()),
        }
    }

    /// The curves under these names, with a note of what is lost.
    pub fn named(&self, names: Names, frames: usize) -> (Vec<Curve>, Option<String>) {
        let Some((shapes, _, kind)) = vocabulary(names) else {
            return (
                if names == Names::Source {
                    self.controls.clone()
                } else {
                    [&self.activations[..], &self.extra].concat()
                },
                None,
            );
        };
        let matched = Match::new(&self.muscles, &shapes);
        // What was read in this vocabulary goes out again, even where no muscle stands for it.
        let is_own = |muscle: usize| match names {
            Names::Arkit => is_turn(&self.muscles[muscle]),
            _ => !matched.uses(muscle) && metahuman::is_curve(&self.muscles[muscle].source),
        };
        let own =
            (0..self.muscles.len()).filter(|&muscle| is_own(muscle)).map(|muscle| self.activations[muscle].clone());
        let named = |curve: Curve| Curve::new(&curve.source, Control::Shape, curve.values);
        let curves = matched.apply(&self.activations, frames, &shapes).into_iter().chain(own).map(named).collect();
        let unused =
            unused_note(&self.muscles, &self.activations, |muscle| matched.uses(muscle) || is_own(muscle), kind);
        let extra: Vec<&str> = self.extra.iter().map(|curve| curve.name.as_str()).collect();
        let lost = (!extra.is_empty())
            .then(|| format!("what edits or poses did to these controls is left out: {}", extra.join(", ")));
        (curves, unused.into_iter().chain(lost).reduce(|first, second| format!("{first}; {second}")))
    }
}

/// Another program's fixed set of curves, the word that asks for it, and what one of them is called.
fn vocabulary(names: Names) -> Option<(Vec<Muscle>, &'static str, &'static str)> {
    // A user's atlas need not know these names, but does share the anatomical ones.
    match names {
        Names::Muscles | Names::Source => None,
        Names::Arkit => Some((name_muscles(&SHAPES, &Atlas::built_in()), "arkit", "ARKit shape")),
        Names::Metahuman => {
            Some((name_muscles(&metahuman::curves(), &Atlas::built_in()), "metahuman", "MetaHuman curve"))
        }
    }
}
