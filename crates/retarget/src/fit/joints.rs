//! Poses a face's joints for each muscle that its shapes do not show.

use mimetic_core::{Bone, Scene, Skeleton, Vec3, joint_control};
use mimetic_rig::Setting;
use mimetic_rigging::{Face, Mask};
use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use super::Fit;
use super::judge::Table;
use super::levers::{Lever, Use};
use super::motion::{column, explained, likeness, peak, rows};

/// Joints are used for a muscle if they add the first share of it, or the second where it has a shape of its own.
const WORTHWHILE: [f64; 2] = [0.15, 0.5];
/// A shape with no name is hinted by the muscles whose cosine with it is above this. It may still help others, as a
/// sneer does a smile, but at a cost.
const ALIKE: f64 = 0.5;
/// A millimetre of a joint's own motion costs as much as a miss of so many square millimetres.
const STIFFNESS: f64 = 0.15;
/// A joint that would move by fewer millimetres is left still.
const SLIGHT: f64 = 0.12;

/// The vertices of joints that carry few, as a face's do and a limb's or a skull's do not.
pub fn finely_moved(scene: &Scene) -> Vec<bool> {
    let mut moved = vec![false; scene.mesh.vertices.len()];
    let is_fine = |&joint: &usize| scene.is_bone(joint) && 10 * scene.joints[joint].weights.len() < moved.len();
    for joint in (0..scene.joints.len()).filter(is_fine).collect::<Vec<_>>() {
        scene.joints[joint].weights.iter().for_each(|&(vertex, weight)| moved[vertex as usize] |= weight > 0.1);
    }
    moved
}

/// One channel of one joint.
#[derive(Clone, Copy)]
struct Freedom {
    joint: usize,
    channel: usize,
    /// What a degree or a millimetre of it counts as, in the face's millimetres.
    size: f64,
}

struct Joints<'a> {
    /// Only the mask's vertices.
    scene: Scene,
    mask: &'a Mask,
}

/// Some freedoms, ready to be fitted to a motion.
struct Linkage {
    freedoms: Vec<Freedom>,
    slopes: DMatrix<f64>,
    factor: Option<Cholesky<f64, Dyn>>,
}

impl Joints<'_> {
    fn motion(&self, pose: &[(Freedom, f64)]) -> DVector<f64> {
        let mut moving = std::collections::BTreeMap::<usize, [Vec<f64>; 6]>::new();
        for (freedom, value) in pose {
            moving.entry(freedom.joint).or_insert_with(|| std::array::from_fn(|_| vec![0.0]))[freedom.channel][0] +=
                value;
        }
        let (rest, mut posed) = (&self.scene.mesh.vertices, self.scene.mesh.vertices.clone());
        Skeleton::new(&self.scene, Bone::root(), moving.into_iter().collect()).deform(0, &mut posed);
        let moves: Vec<Vec3> =
            posed.iter().zip(rest).map(|(posed, rest)| self.mask.space.transform_vector(&(posed - rest))).collect();
        column(self.mask, &moves)
    }

    fn linkage(&self, freedoms: Vec<Freedom>) -> Linkage {
        let slope = |freedom: &Freedom| {
            (self.motion(&[(*freedom, 1.0 / freedom.size)]) - self.motion(&[(*freedom, -1.0 / freedom.size)])) / 2.0
        };
        let columns: Vec<DVector<f64>> = freedoms.iter().map(slope).collect();
        let slopes = DMatrix::from_fn(self.motion(&[]).len(), columns.len(), |row, column| columns[column][row]);
        let gram = slopes.transpose() * &slopes + DMatrix::identity(columns.len(), columns.len()) * STIFFNESS;
        Linkage { freedoms, slopes, factor: gram.cholesky() }
    }

    /// Adds to a pose what brings it nearest to a motion. A turn bends the skin's path, so the miss is measured afresh.
    fn fit(&self, linkage: &Linkage, mut pose: Vec<(Freedom, f64)>, wanted: &DVector<f64>) -> Vec<(Freedom, f64)> {
        let (Some(factor), first) = (&linkage.factor, pose.len()) else { return pose };
        let mut amounts = DVector::zeros(linkage.freedoms.len());
        for _ in 0..4 {
            amounts += factor.solve(&(linkage.slopes.tr_mul(&(wanted - self.motion(&pose))) - &amounts * STIFFNESS));
            let moved = linkage.freedoms.iter().zip(&amounts).filter(|(_, amount)| amount.abs() > SLIGHT);
            pose.splice(first.., moved.map(|(freedom, amount)| (*freedom, amount / freedom.size)));
        }
        pose
    }

    /// The jaw's freedoms, and those of the other joints. Lids that turn about an eye do so, and the rest slide.
    fn freedoms(&self, fit: &Fit, face: &Face) -> [Vec<Freedom>; 2] {
        let (scene, mask) = (&self.scene, self.mask);
        let pivot = |joint: usize| {
            mask.space.transform_point(&scene.joints[joint].rest.translation.vector.cast().into()).coords
        };
        let mean = |weights: &[f32], points: &[u32]| {
            points.iter().map(|&at| weights[at as usize]).sum::<f32>() / points.len().max(1) as f32
        };
        let is_of_face = |&joint: &usize| {
            let is_below = |above: usize| scene.lineage(joint).any(|at| at == above);
            let is_in_head = fit.neck.as_ref().is_none_or(|neck| neck.head != joint && is_below(neck.head));
            let is_small = pivot(joint).norm() < 170.0 && mean(&scene.carried_by(joint), &mask.skin) < 0.7;
            scene.is_bone(joint) && is_in_head && !fit.eyes.joints.into_iter().flatten().any(is_below) && is_small
        };
        let joints: Vec<usize> = (0..scene.joints.len()).filter(is_of_face).collect();
        let chin = mask.rig.mesh.vertices[mask.chin as usize];
        let is_jaw = |&joint: &usize| {
            let carried = scene.carried_by(joint);
            carried[mask.chin as usize].max(mean(&carried, &mask.teeth)) > 0.4 && (pivot(joint) - chin).norm() > 40.0
        };
        let jaw = joints.iter().copied().filter(is_jaw).min_by_key(|&joint| scene.lineage(joint).count());
        let scale = f64::from(mask.space.scaling());
        let freedom = |joint: usize, channel: usize, arm: f64| Freedom {
            joint,
            channel,
            size: if channel < 3 { arm.to_radians() } else { scale },
        };
        let moves_skin = |joint: &usize| {
            Some(*joint) != jaw
                && scene.joints[*joint].weights.iter().any(|(at, weight)| *weight > 0.1 && mask.skin.contains(at))
        };
        let others = joints.into_iter().filter(moves_skin).flat_map(|joint| {
            let is_in_an_eye = (0..2).any(|side| (pivot(joint) - face.eye_centre(side)).norm() < 6.0);
            (if is_in_an_eye { 0..3 } else { 3..6 }).map(move |channel| freedom(joint, channel, 14.0))
        });
        // A jaw turns far more readily than it slides.
        let of_jaw = jaw.into_iter().flat_map(|joint| (0..6).map(move |channel| (joint, channel)));
        let stiffened =
            |freedom: Freedom| Freedom { size: freedom.size * if freedom.channel < 3 { 1.0 } else { 8.0 }, ..freedom };
        [of_jaw.map(|(joint, channel)| stiffened(freedom(joint, channel, 90.0))).collect(), others.collect()]
    }
}

/// Finds how much of each lever each muscle needs, and adds levers of joints. Gives the share of each muscle that shows.
pub fn fill_in(fit: &mut Fit, scene: &Scene, mask: &Mask, face: &Face, table: &Table) -> Vec<f64> {
    let joints = Joints { scene: scene.only(&mask.vertices), mask };
    let [jaw, others] = joints.freedoms(fit, face).map(|freedoms| joints.linkage(freedoms));
    let solved: Vec<usize> = (0..fit.levers.len()).filter(|&at| fit.levers[at].usage.is_solved()).collect();
    let (palette, [skin, teeth], mut shown) = (table.palette(&solved), rows(mask), Vec::new());
    for (index, (muscle, wanted)) in mask.rig.muscles().iter().zip(&table.muscles).enumerate() {
        let mut own = wanted.clone();
        for (lever, motion) in fit.levers.iter().zip(&table.levers).filter(|(lever, _)| !lever.usage.is_solved()) {
            lever
                .follows
                .iter()
                .filter(|(other, _)| *other == index)
                .for_each(|(_, weight)| own -= motion * weight.min(1.0));
        }
        let (weights, mut left) = palette.blend(&own, 1.3);
        for (&lever, &weight) in solved.iter().zip(&weights).filter(|(_, weight)| **weight > 0.01) {
            let is_alike = likeness(mask, &table.levers[lever], wanted) > ALIKE;
            let lever = &mut fit.levers[lever];
            lever.follows.push((index, weight));
            lever.hint.extend((is_alike && lever.usage != Use::Named).then_some((index, weight)));
        }
        let pose = if muscle.joint.is_some() { joints.fit(&jaw, Vec::new(), &left) } else { Vec::new() };
        let pose = joints.fit(&others, pose, &left);
        let motion = joints.motion(&pose);
        let after = &left - &motion;
        let frees_teeth = peak(&left, &teeth) > 3.0 && peak(&after, &teeth) < 0.5 * peak(&left, &teeth);
        let has_shape = fit
            .levers
            .iter()
            .any(|lever| lever.usage == Use::Named && lever.hint.iter().any(|(other, _)| *other == index));
        if (explained(wanted, &after) - explained(wanted, &left) > WORTHWHILE[usize::from(has_shape)]
            && peak(&motion, &skin) > 0.3)
            || frees_teeth
        {
            let setting = |(freedom, at): &(Freedom, f64)| {
                let (name, control) = joint_control(&scene.joints[freedom.joint].name, freedom.channel);
                Setting { name, control, at: *at }
            };
            fit.levers.push(Lever {
                usage: Use::Joints,
                joints: pose.iter().map(setting).collect(),
                hint: vec![(index, 1.0)],
                follows: vec![(index, 1.0)],
                likeness: Some(index),
                ..Lever::new(&muscle.name, &muscle.name, Vec::new())
            });
            left = after;
        }
        let is_followed = fit.levers.iter().any(|lever| {
            !matches!(lever.usage, Use::Learned | Use::Misnamed)
                && lever.usage.is_driven()
                && lever.hint.iter().any(|(other, _)| *other == index)
        });
        let turns_eyes = fit.eyes.is_turned_by(index)
            && (fit.eyes.joints.iter().any(Option::is_some) || fit.levers.iter().any(|lever| lever.usage == Use::Gaze));
        shown.push(if is_followed || turns_eyes { 1.0 } else { explained(wanted, &left) });
    }
    shown
}
