//! What a fit took each control to be, in words.

use mimetic_rig::{Puppet, Setting};

use super::Fit;
use super::levers::{Lever, Use};

/// The character cannot show a muscle of which its controls make less than this share.
const SHOWN: f64 = 0.2;
/// A note names no more controls than this.
const MOST_NAMED: usize = 12;

impl Fit {
    fn taken_for(&self, lever: &Lever) -> String {
        let name = |muscle: usize| self.muscles[muscle].name.clone();
        let strongest = |weights: &[(usize, f64)]| {
            weights.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(muscle, _)| name(*muscle))
        };
        let described = match lever.usage {
            Use::Named | Use::ByName => Some(lever.wanted.clone()),
            Use::Learned | Use::Misnamed => {
                lever.likeness.map(|muscle| format!("like {}", name(muscle))).or(Some("the teeth".to_owned()))
            }
            Use::Joints => Some("joints".to_owned()),
            Use::Gaze => strongest(&lever.follows),
            Use::Companion => Some("goes with another shape".to_owned()),
            Use::Hidden => Some("unused: moves no skin".to_owned()),
            Use::Empty => Some("unused: moves nothing".to_owned()),
            Use::NotExpression => Some("unused: not an expression".to_owned()),
            Use::Spare => None,
        };
        described.unwrap_or("unused: others do its work".to_owned())
    }

    /// Each shape, expression or pose of joints: its name, what it was taken for, and the controls that it sets.
    pub fn controls(&self, character: &Puppet) -> Vec<(String, String, Vec<Setting>)> {
        self.levers.iter().map(|lever| (lever.name.clone(), self.taken_for(lever), lever.settings(character))).collect()
    }

    /// The joints that turn the eyes, and the head.
    pub fn turning_joints(&self) -> Vec<(usize, &'static str)> {
        let eyes = self.eyes.joints.into_iter().zip(["the right eye", "the left eye"]);
        eyes.chain([(self.neck.as_ref().map(|neck| neck.head), "the head")])
            .filter_map(|(joint, part)| Some((joint?, part)))
            .collect()
    }

    /// Whether the character can show one of the actor's muscles.
    pub fn shows(&self, muscle: usize) -> bool {
        let has_joints = self.eyes.joints.iter().any(Option::is_some) && self.eyes.is_turned_by(muscle);
        match &self.stage {
            Ok(stage) => stage.shown[muscle] > SHOWN,
            Err(_) => {
                has_joints || self.levers.iter().flat_map(|lever| &lever.follows).any(|(other, _)| *other == muscle)
            }
        }
    }

    /// What the user should know of the character.
    pub fn notes(&self) -> Vec<String> {
        let note = |(usage, cause): (Use, &str)| {
            let levers: Vec<&Lever> = self.levers.iter().filter(|lever| lever.usage == usage).collect();
            let described = |lever: &&Lever| match usage {
                Use::Misnamed => format!("{} ({})", lever.name, self.taken_for(lever)),
                _ => lever.name.clone(),
            };
            let mut names: Vec<String> = levers.iter().take(MOST_NAMED).map(described).collect();
            names.extend(
                (levers.len() > MOST_NAMED)
                    .then(|| format!("and {} more, which `mimetic rig inspect` lists", levers.len() - MOST_NAMED)),
            );
            (!names.is_empty()).then(|| format!("{cause}: {}", names.join(", ")))
        };
        let causes = [
            (Use::Empty, "these shapes of the character move nothing"),
            (Use::NotExpression, "these shapes are not expressions, and are left alone"),
            (Use::Misnamed, "these shapes do not do what their names say, and are used for what they do"),
            (Use::Learned, "no muscle of the actor has these shapes' names, so they are used for what they do"),
        ];
        causes.into_iter().filter_map(note).collect()
    }
}
