//! Where the eyes look. It is carried as an angle, since a small eyeball would count for little among the skin's points.

use mimetic_core::{Curve, Expression, Scene, Vec3};
use mimetic_rig::{Atlas, Muscle, Puppet, Rig, Side};
use mimetic_rigging::{Face, Mask};
use nalgebra::{DVector, UnitQuaternion};
use serde::{Deserialize, Serialize};

use super::levers::{Lever, Use};
use super::motion::Palette;

/// For the right eye and the left, degrees to the head's left and up.
type Gaze = [[f64; 2]; 2];

/// Fewer degrees are a lid's push on the eyeball.
const LOOKS: f64 = 4.0;
/// A joint that turns an eye is this near to its centre, in an average head's millimetres.
const CENTRED: f32 = 14.0;

pub(super) fn turns_an_eye(gaze: Gaze) -> bool {
    gaze.as_flattened().iter().any(|degrees| degrees.abs() > LOOKS)
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Eyes {
    /// Of each of the actor's muscles.
    turns: Vec<Gaze>,
    /// The character's, unless shapes turn its eyes.
    pub joints: [Option<usize>; 2],
}

/// The two eyes' mean gaze in each frame, given a curve for each of `muscles`.
pub fn gaze_by_atlas(muscles: &[Muscle], curves: &[Curve], frames: usize, atlas: &Atlas) -> Vec<[f64; 2]> {
    Eyes::by_atlas(muscles, atlas).mean(curves, frames)
}

/// The joint nearest to the root that turns about an eye's centre, and carries a ball there but not the lids.
fn eye_joint(scene: &Scene, (face, mask): (&Face, &Mask), side: usize) -> Option<usize> {
    let from_eye = |point: Vec3| mask.space.transform_point(&point.into()).coords - face.eye_centre(side);
    let is_it = |&joint: &usize| {
        let carried = scene.carried_by(joint);
        let points =
            scene.mesh.vertices.iter().zip(&carried).filter(|(_, weight)| **weight > 0.9).map(|(at, _)| from_eye(*at));
        let (least, most) = points.fold((Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN)), |(least, most), at| {
            (least.inf(&at), most.sup(&at))
        });
        let has_lids = mask
            .slits
            .iter()
            .flat_map(|slit| slit.ends)
            .any(|end| carried[mask.vertices[end.vertices[0] as usize] as usize] > 0.7);
        (8.0..70.0).contains(&(most - least).x) && (most - least).y > 0.6 * (most - least).x && !has_lids
    };
    let centred = (0..scene.joints.len())
        .filter(|&joint| from_eye(scene.joints[joint].rest.translation.vector.cast()).norm() < CENTRED);
    centred.filter(is_it).min_by_key(|&joint| scene.lineage(joint).count())
}

impl Eyes {
    pub fn by_atlas(muscles: &[Muscle], atlas: &Atlas) -> Self {
        let turn = |muscle: &Muscle| {
            let [out, up] = atlas.physique(muscle).map_or([0.0; 2], |physique| physique.eye_turn.map(f64::from));
            [(Side::Left, -out), (Side::Right, out)]
                .map(|(other, left)| if muscle.side == other { [0.0; 2] } else { [left, up] })
        };
        Self { turns: muscles.iter().map(turn).collect(), joints: [None; 2] }
    }

    /// Takes the turns of the actor's own eyeballs, where they do turn.
    pub fn measure(&mut self, actor: &Rig, face: &Face) {
        for (muscle, shape) in actor.primaries() {
            let may_look = actor.muscles()[muscle].region.as_deref().is_none_or(|region| region == "eyes");
            if let Some(gaze) = may_look.then(|| face.gaze(shape)).filter(|gaze| turns_an_eye(*gaze)) {
                self.turns[muscle] = gaze;
            }
        }
    }

    /// Chooses what turns the character's eyes: an avatar's look-at, named shapes, joints, or else other shapes.
    pub fn assign(&mut self, levers: &mut [Lever], character: &Puppet, face: Option<(&Face, &Mask)>) {
        let scene = &character.scene;
        let has_named = levers.iter().any(|lever| lever.usage == Use::Gaze && lever.is_known);
        self.joints = match (&scene.avatar, face) {
            _ if has_named => [None; 2],
            (Some(avatar), _) => avatar.eyes,
            (None, Some(face)) => [0, 1].map(|side| eye_joint(scene, face, side)),
            (None, None) => [None; 2],
        };
        let has_joints = self.joints.iter().any(Option::is_some);
        let looks = scene.avatar.as_ref().filter(|_| !has_named && !has_joints && levers.iter().any(Lever::is_look));
        for lever in levers.iter_mut().filter(|lever| lever.usage == Use::Gaze && !lever.is_known) {
            lever.usage = if has_named || has_joints || looks.is_some() { Use::Spare } else { Use::Gaze };
        }
        if let Some((face, _)) = face {
            let mut turning: Vec<&mut Lever> = levers.iter_mut().filter(|lever| lever.usage == Use::Gaze).collect();
            let angles = |gaze: Gaze| DVector::from_column_slice(gaze.as_flattened());
            let columns: Vec<_> = turning.iter().map(|lever| angles(face.gaze(&lever.shape(character)))).collect();
            let palette = Palette::new(&columns, 4);
            for (muscle, turn) in self.turns.iter().enumerate() {
                for (lever, &weight) in turning.iter_mut().zip(&palette.blend(&angles(*turn), 4.0).0) {
                    lever.follows.extend((weight > 0.15).then_some((muscle, weight)));
                }
            }
        }
        let Some(avatar) = looks else { return };
        for (name, (way, sign, range)) in
            Expression::LOOKS.iter().zip([(0, 1.0, 1), (0, -1.0, 1), (1, -1.0, 2), (1, 1.0, 3)])
        {
            let [degrees, weight] = avatar.ranges[range];
            let share = |[right, left]: &Gaze| sign * (right[way] + left[way]) / 2.0 / degrees * weight;
            for lever in levers.iter_mut().filter(|lever| lever.is_expression && lever.name == *name) {
                lever.usage = Use::Gaze;
                lever.follows = self.turns.iter().map(share).enumerate().filter(|(_, share)| *share != 0.0).collect();
            }
        }
    }

    /// `curves` has one for each of the actor's muscles.
    fn at(&self, curves: &[Curve], frame: usize) -> Gaze {
        let sum = |side: usize, way: usize| {
            self.turns.iter().zip(curves).map(|(turn, curve)| turn[side][way] * curve.values[frame]).sum()
        };
        [0, 1].map(|side| [0, 1].map(|way| sum(side, way)))
    }

    pub fn mean(&self, curves: &[Curve], frames: usize) -> Vec<[f64; 2]> {
        let mean = |[right, left]: Gaze| [0, 1].map(|way| (right[way] + left[way]) / 2.0);
        (0..frames).map(|frame| mean(self.at(curves, frame))).collect()
    }

    /// The turn of an eye's joint about left, up and forward. An avatar says how far its eyes go for a gaze.
    pub fn turn(&self, scene: &Scene, side: usize, curves: &[Curve], frame: usize) -> UnitQuaternion<f64> {
        let [mut left, mut up] = self.at(curves, frame)[side];
        if let Some(avatar) = &scene.avatar {
            let mapped = |degrees: f64, [most, shown]: [f64; 2]| (degrees / most).clamp(-1.0, 1.0) * shown;
            left = mapped(left, avatar.ranges[usize::from((left > 0.0) == (side == 1))]);
            up = mapped(up, avatar.ranges[2 + usize::from(up > 0.0)]);
        }
        UnitQuaternion::from_euler_angles(-up.to_radians(), left.to_radians(), 0.0)
    }

    /// Whether one of the actor's muscles turns an eye.
    pub fn is_turned_by(&self, muscle: usize) -> bool {
        turns_an_eye(self.turns[muscle])
    }
}
