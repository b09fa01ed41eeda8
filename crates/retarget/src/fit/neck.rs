//! The joints that turn a character's head.

use mimetic_core::{Curve, Pose, Scene, Vec3, joint_control, joint_pose, joint_values};
use mimetic_rigging::Mask;
use nalgebra::UnitQuaternion;
use serde::{Deserialize, Serialize};

/// The share of a turn that the neck takes.
const NECKS_SHARE: f64 = 0.35;
/// In an average head's millimetres: a head's joint is this near to its eyes, and an arm reaches further from them.
const NEAR: f32 = 220.0;
const ARM: f32 = 450.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Neck {
    pub head: usize,
    neck: Option<usize>,
    /// Some skeletons hang the shoulders from the neck. They are held still.
    shoulders: Vec<usize>,
}

/// The turns of a neck and of the head on it, about left, up and forward. `head` has the six curves of a head's pose,
/// in a space where those three are `axes`.
pub fn neck_turns(head: &[Curve], axes: [Vec3; 3]) -> [Vec<UnitQuaternion<f64>>; 2] {
    let to_own = UnitQuaternion::from_basis_unchecked(&axes.map(|axis| axis.cast()));
    let turn = |frame: usize| {
        to_own.inverse() * joint_pose(std::array::from_fn(|at| head[at].values[frame])).rotation * to_own
    };
    let frames = head.first().map_or(0, |curve| curve.values.len());
    [NECKS_SHARE, 1.0 - NECKS_SHARE].map(|share| (0..frames).map(|frame| turn(frame).powf(share)).collect())
}

/// The first `channels` curves of a joint, which makes these motions in the scene's space.
pub(super) fn joint_curves(scene: &Scene, joint: usize, motions: &[Pose], channels: usize) -> Vec<Curve> {
    let rest = scene.joints[joint].rest;
    let rows: Vec<[f64; 6]> = motions.iter().map(|motion| joint_values(&(rest.inverse() * motion * rest))).collect();
    let curve = |channel: usize| {
        let (name, control) = joint_control(&scene.joints[joint].name, channel);
        Curve::new(&name, control, rows.iter().map(|row| (row[channel] * 1e6).round() / 1e6 + 0.0).collect())
    };
    (0..channels).map(curve).collect()
}

/// A turn about a joint's place.
pub(super) fn about(scene: &Scene, joint: usize, turn: UnitQuaternion<f64>) -> Pose {
    Pose::rotation_wrt_point(turn, scene.joints[joint].rest.translation.vector.into())
}

impl Neck {
    /// As an avatar gives it.
    pub fn stated(scene: &Scene) -> Option<Self> {
        let avatar = scene.avatar.as_ref()?;
        Some(Self { head: avatar.head?, neck: avatar.neck, shoulders: Vec::new() })
    }

    pub fn find(scene: &Scene, mask: &Mask) -> Option<Self> {
        let distance = |point: Vec3| mask.space.transform_point(&point.into()).coords.norm();
        let is_near = |joint: usize| distance(scene.joints[joint].rest.translation.vector.cast()) < NEAR;
        let is_called = |joint: usize, word: &str| scene.joints[joint].name.to_lowercase().contains(word);
        let sampled = scene.only(&mask.vertices);
        let is_head = |&joint: &usize| {
            let share = || sampled.carried_by(joint).iter().sum::<f32>() / mask.vertices.len() as f32;
            let bends = !scene.joints[joint].weights.is_empty() || is_called(joint, "head");
            scene.is_bone(joint) && bends && is_near(joint) && share() > 0.75
        };
        if let Some(stated) = Self::stated(scene) {
            return Some(stated);
        }
        let heads = (0..scene.joints.len()).filter(is_head);
        let head = heads.max_by_key(|&joint| (is_called(joint, "head"), scene.lineage(joint).count()))?;
        let neck = scene.joints[head].parent.filter(|&joint| scene.is_bone(joint) && is_near(joint));
        let neck = neck.filter(|&joint| !scene.joints[joint].weights.is_empty() || is_called(joint, "neck"));
        let is_shoulder = |&joint: &usize| {
            let reaches = || {
                scene
                    .carried_by(joint)
                    .iter()
                    .zip(&scene.mesh.vertices)
                    .any(|(weight, at)| *weight > 0.5 && distance(*at) > ARM)
            };
            joint != head && neck.is_some() && scene.joints[joint].parent == neck && scene.is_bone(joint) && reaches()
        };
        Some(Self { head, neck, shoulders: (0..scene.joints.len()).filter(is_shoulder).collect() })
    }

    /// `turns` are a neck's and a head's, and `axes` take theirs to the scene's.
    pub fn curves(
        &self,
        scene: &Scene,
        turns: &[Vec<UnitQuaternion<f64>>; 2],
        axes: UnitQuaternion<f64>,
    ) -> Vec<Curve> {
        let motions = |joint: usize, turns: &mut dyn Iterator<Item = UnitQuaternion<f64>>| -> Vec<Pose> {
            turns.map(|turn| about(scene, joint, axes * turn * axes.inverse())).collect()
        };
        let Some(neck) = self.neck else {
            let whole = motions(self.head, &mut turns[0].iter().zip(&turns[1]).map(|(neck, head)| neck * head));
            return joint_curves(scene, self.head, &whole, 3);
        };
        let [bent, turned] =
            [(neck, 0), (self.head, 1)].map(|(joint, at)| motions(joint, &mut turns[at].iter().copied()));
        let undone: Vec<Pose> = bent.iter().map(Pose::inverse).collect();
        let held = self.shoulders.iter().flat_map(|&joint| joint_curves(scene, joint, &undone, 6));
        [joint_curves(scene, neck, &bent, 3), joint_curves(scene, self.head, &turned, 3)]
            .into_iter()
            .flatten()
            .chain(held)
            .collect()
    }
}
