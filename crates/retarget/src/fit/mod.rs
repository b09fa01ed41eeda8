//! Finds what a character's controls do, so that an actor's performance can be solved on them.
//!
//! The actor's muscles are carried to the character's face, as a [`Mask`]. Each of the character's shapes becomes a
//! lever, and is judged by how it moves that skin. Where shapes fall short of a muscle, the joints make a lever for it.

mod gaze;
mod joints;
mod judge;
mod levers;
mod motion;
mod neck;
mod play;
mod report;
mod stage;

pub use gaze::gaze_by_atlas;
pub use levers::Use;
use mimetic_core::{MorphMesh, Result};
use mimetic_rig::{Anatomy, Atlas, Muscle, Puppet, Rig};
use mimetic_rigging::{Face, Mask};
use mimetic_solve::LossSpec;
use nalgebra::UnitQuaternion;
pub use neck::neck_turns;
pub use play::{Named, Played};
use serde::{Deserialize, Serialize};
pub use stage::Settings;

use self::gaze::Eyes;
use self::levers::Lever;
use self::neck::Neck;
use self::stage::Stage;

/// One actor's rig on one character.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fit {
    muscles: Vec<Muscle>,
    levers: Vec<Lever>,
    /// Or why there is none, in which case the levers go by their names.
    stage: std::result::Result<Stage, String>,
    /// From left, up and forward to the character's axes.
    axes: UnitQuaternion<f64>,
    eyes: Eyes,
    neck: Option<Neck>,
}

/// The character as it looks at rest, with its shapes' weights.
fn at_rest(character: &Puppet) -> MorphMesh {
    let (scene, mut mesh) = (&character.scene, character.rig.mesh.clone());
    for part in &scene.parts {
        for &(shape, weight) in &part.rest_weights {
            let offsets = scene.mesh.shapes[shape].within(&part.vertices);
            offsets.iter().for_each(|(vertex, offset)| mesh.vertices[*vertex as usize] += offset * weight as f32);
        }
    }
    mesh
}

impl Fit {
    /// Changes whenever the same rigs would be fitted differently.
    pub const REVISION: u32 = 1;

    /// `losses` lay one face on the other.
    pub fn new(actor: &Rig, character: &Puppet, losses: &[LossSpec], atlas: &Atlas) -> Result<Self> {
        let (scene, mesh) = (&character.scene, at_rest(character));
        let own = Face::find(&actor.mesh, &actor.reading.landmarks, &[]);
        let found =
            Face::find(&mesh, &character.rig.reading.landmarks, &joints::finely_moved(scene)).and_then(|face| {
                let own = own.as_ref().map_err(|error| error.clone().reworded("on it", "on the actor's rig"))?;
                Ok((Mask::new(actor, own, &face, losses, atlas)?, face))
            });
        let mut fit = Self {
            muscles: actor.muscles().to_vec(),
            levers: levers::named(actor.muscles(), character, atlas),
            stage: Err(String::new()),
            axes: UnitQuaternion::identity(),
            eyes: Eyes::by_atlas(actor.muscles(), atlas),
            neck: None,
        };
        own.iter().for_each(|own| fit.eyes.measure(actor, own));
        match found {
            Ok((mask, face)) => {
                fit.axes = mask.space.isometry.rotation.inverse().cast();
                fit.neck = Neck::find(scene, &mask);
                let table = judge::judge(&mut fit.levers, character, &mask, &face);
                fit.eyes.assign(&mut fit.levers, character, Some((&face, &mask)));
                let shown = joints::fill_in(&mut fit, scene, &mask, &face, &table);
                let controls = levers::rig(&fit.levers, character, &mask, atlas)?;
                fit.stage = Ok(Stage { mask, controls, shown });
            }
            Err(error) => {
                let faces_back = scene.avatar.as_ref().is_some_and(|avatar| avatar.faces_back);
                fit.axes =
                    UnitQuaternion::from_euler_angles(0.0, if faces_back { std::f64::consts::PI } else { 0.0 }, 0.0);
                fit.neck = Neck::stated(scene);
                fit.eyes.assign(&mut fit.levers, character, None);
                fit.levers.iter_mut().for_each(Lever::go_by_name);
                fit.stage = Err(error.cause().to_owned());
            }
        }
        Ok(fit)
    }

    /// Why the performance cannot be matched, if it cannot.
    pub fn obstacle(&self) -> Option<&str> {
        match &self.stage {
            Err(cause) => Some(cause),
            Ok(_) if self.levers.iter().any(|lever| lever.usage.is_driven()) => None,
            Ok(_) => Some("none of its shapes or joints moves its face"),
        }
    }

    /// Where the character's face is, for a picture.
    pub fn framing(&self) -> Option<Anatomy> {
        self.stage.as_ref().ok().map(|stage| stage.mask.framing())
    }
}
