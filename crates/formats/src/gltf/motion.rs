//! Follows one node through a document's animation.

use gltf::json::{Index, Node, Root};
use mimetic_core::text::{self, unqualified};
use mimetic_core::{Error, Pose, Result, Vec3d, rigid};
use nalgebra::{Matrix4, Quaternion, UnitQuaternion, Vector4};
use serde_json::Value;

use super::accessor::{Accessors, damaged};
use super::document::list;
use super::read::{local_transform, world_transforms};
use super::{Document, MILLIMETRES_PER_METRE};
use crate::limits;

const PATHS: [&str; 3] = ["translation", "rotation", "scale"];
/// Between keys further apart than this, a node is sampled, since its parents may swing it along an arc.
const LONGEST_CHORD: f64 = 0.05;
/// Keys of several channels that are nearer than this are one moment.
const SAME_TIME: f64 = 5e-4;

struct Channel {
    node: usize,
    path: usize,
    interpolation: String,
    times: Vec<f64>,
    values: Vec<Vector4<f64>>,
}

/// The node and the index in [`PATHS`], if the channel moves one.
fn target(channel: &Value) -> Option<(usize, usize)> {
    let target = &channel["target"];
    Some((target["node"].as_u64()? as usize, PATHS.iter().position(|path| target["path"] == *path)?))
}

fn turn(value: Vector4<f64>) -> UnitQuaternion<f64> {
    UnitQuaternion::from_quaternion(Quaternion::from(value))
}

impl Channel {
    fn read(sampler: &Value, (node, path): (usize, usize), accessors: &Accessors) -> Result<Self> {
        let index = |key: &str| {
            sampler[key]
                .as_u64()
                .map(|index| Index::new(index as u32))
                .ok_or_else(|| damaged("a channel has no sampler"))
        };
        let times: Vec<f64> = accessors.read::<1>(index("input")?)?.into_flattened();
        let values: Vec<Vector4<f64>> = match PATHS[path] {
            "rotation" => accessors.read::<4>(index("output")?)?.into_iter().map(Vector4::from).collect(),
            _ => accessors.read::<3>(index("output")?)?.into_iter().map(|value| Vec3d::from(value).push(0.0)).collect(),
        };
        let interpolation = sampler["interpolation"].as_str().unwrap_or("LINEAR").to_owned();
        let each = if interpolation == "CUBICSPLINE" { 3 } else { 1 };
        if times.is_empty()
            || !times.is_sorted()
            || !times.iter().all(|time| time.is_finite())
            || values.len() != each * times.len()
        {
            return Err(damaged("an animation's times do not rise, or do not match its values"));
        }
        Ok(Self { node, path, interpolation, times, values })
    }

    fn at(&self, time: f64) -> Vector4<f64> {
        let later = self.times.partition_point(|other| *other <= time + SAME_TIME);
        let (before, after) = (later.saturating_sub(1), later.min(self.times.len() - 1));
        let span = self.times[after] - self.times[before];
        let done = if span > 0.0 { (time - self.times[before]) / span } else { 0.0 };
        match self.interpolation.as_str() {
            "STEP" => self.values[before],
            "CUBICSPLINE" => {
                let [from, leaving, arriving, to] =
                    [3 * before + 1, 3 * before + 2, 3 * after, 3 * after + 1].map(|at| self.values[at]);
                from.lerp(&to, done * done * (3.0 - 2.0 * done))
                    + (leaving * (1.0 - done) - arriving * done) * done * (1.0 - done) * span
            }
            _ if PATHS[self.path] == "rotation" => {
                let [from, to] = [before, after].map(|at| turn(self.values[at]));
                from.try_slerp(&to, done, 1e-9).unwrap_or(from).coords
            }
            _ => self.values[before].lerp(&self.values[after], done),
        }
    }
}

fn posed(node: &Node, index: usize, channels: &[Channel], time: f64) -> Matrix4<f64> {
    let keyed = |path: usize| {
        channels.iter().find(|channel| (channel.node, channel.path) == (index, path)).map(|channel| channel.at(time))
    };
    if node.matrix.is_some() {
        return local_transform(node);
    }
    let three = |path: usize, rest: [f32; 3]| keyed(path).map_or(rest.map(f64::from).into(), |value| value.xyz());
    Matrix4::new_translation(&three(0, node.translation.unwrap_or_default()))
        * turn(keyed(1).unwrap_or(node.rotation.unwrap_or_default().0.map(f64::from).into())).to_homogeneous()
        * Matrix4::new_nonuniform_scaling(&three(2, node.scale.unwrap_or([1.0; 3])))
}

/// The one that is `wanted`, or else the one called head, or else the only one that moves.
fn choose(root: &Root, wanted: Option<&str>, mut moving: Vec<usize>) -> Result<usize> {
    let names: Vec<&str> = root.nodes.iter().map(|node| node.name.as_deref().unwrap_or_default()).collect();
    let name = wanted.unwrap_or("head");
    let fitting = |fits: &dyn Fn(&str) -> bool| (0..names.len()).filter(|&node| fits(names[node])).collect::<Vec<_>>();
    let mut found = fitting(&|other| wanted == Some(other));
    if found.is_empty() {
        found = fitting(&|other| unqualified(other).eq_ignore_ascii_case(name));
    }
    // A head's mesh often shares its joint's name, and is no guide unless something carries it.
    if found.len() > 1 || wanted.is_none() {
        found.retain(|&node| lineage(root, node).iter().any(|above| moving.contains(above)));
    }
    moving.sort_unstable();
    moving.dedup();
    match (&found[..], &moving[..], wanted) {
        ([node], ..) => Ok(*node),
        ([], [node], None) if *node < names.len() => Ok(*node),
        ([], _, Some(name)) => Err(text::unknown("node", name, &names)),
        ([], ..) => {
            let likely = names.iter().find(|other| other.to_lowercase().contains("head")).unwrap_or(&"NAME");
            Err(Error::new("several nodes move, and none is called `head`")
                .remedy(format!("say which with --head-node {likely}")))
        }
        _ => Err(Error::new(format!("several nodes are called `{name}`"))
            .remedy("give --head-node the whole name, or export one skeleton")),
    }
}

/// From the top down.
fn lineage(root: &Root, node: usize) -> Vec<usize> {
    let parent = |node: &usize| {
        root.nodes.iter().position(|other| other.children.iter().flatten().any(|child| child.value() == *node))
    };
    let mut nodes: Vec<usize> = std::iter::successors(Some(node), parent).take(root.nodes.len()).collect();
    nodes.reverse();
    nodes
}

impl Document {
    /// The node's place in the world in millimetres, and its turn from its own rest.
    pub(crate) fn node_motion(&self, wanted: Option<&str>) -> Result<Vec<(f64, Pose)>> {
        let (root, animations) = (&self.root()?, list(&self.json["animations"]));
        let (accessors, worlds) = (Accessors { root, binary: &self.binary }, world_transforms(root)?);
        let targets = |animation: &Value| list(&animation["channels"]).iter().filter_map(target).collect::<Vec<_>>();
        let moving: Vec<usize> = animations.iter().flat_map(targets).map(|(node, _)| node).collect();
        let still = |what: &str| {
            Error::new(format!("no animation moves {what}")).remedy("export the body's skeleton with its animation")
        };
        if moving.is_empty() {
            return Err(still("any of its nodes"));
        }
        let node = choose(root, wanted, moving)?;
        let (above, rest) =
            (lineage(root, node), worlds[node].ok_or_else(|| damaged("the head's node is not in the scene"))?);
        let mut channels: Vec<Channel> = Vec::new();
        for (animation, channel) in animations
            .iter()
            .flat_map(|animation| list(&animation["channels"]).iter().map(move |channel| (animation, channel)))
        {
            let Some(target) = target(channel).filter(|(node, _)| above.contains(node)) else { continue };
            if channels.iter().any(|other| (other.node, other.path) == target) {
                return Err(
                    Error::new("several animations move the head").remedy("export this take's animation by itself")
                );
            }
            let sampler = &animation["samplers"][channel["sampler"].as_u64().unwrap_or(u64::MAX) as usize];
            channels.push(Channel::read(sampler, target, &accessors)?);
        }
        let mut keys: Vec<f64> = channels.iter().flat_map(|channel| channel.times.clone()).collect();
        keys.sort_by(f64::total_cmp);
        keys.dedup_by(|later, earlier| *later - *earlier < SAME_TIME);
        let (&first, &last) = keys.first().zip(keys.last()).ok_or_else(|| still("that node"))?;
        limits::FRAMES.check(keys.len().saturating_add(((last - first) / LONGEST_CHORD) as usize))?;
        let between = |pair: &[f64]| {
            let (from, span) = (pair[0], pair[1] - pair[0]);
            let count = (span / LONGEST_CHORD).ceil();
            (0..count as usize).map(move |at| from + span * at as f64 / count)
        };
        let pose = |world: Matrix4<f64>| {
            rigid(&world.fixed_view::<3, 3>(0, 0).into(), world.column(3).xyz() * MILLIMETRES_PER_METRE)
        };
        let unturn = pose(rest).rotation.inverse();
        let at = |time: f64| {
            (time, pose(above.iter().map(|&node| posed(&root.nodes[node], node, &channels, time)).product()) * unturn)
        };
        Ok(keys.windows(2).flat_map(between).chain([last]).map(at).collect())
    }
}
