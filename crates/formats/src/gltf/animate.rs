//! Gives a document an animation, in place of any that it had.

use mimetic_core::{Bone, Part, Playback, Pose, Result, Vec3d, rigid};
use nalgebra::{Matrix3, UnitQuaternion};
use serde_json::json;

use super::Document;
use super::accessor::Accessors;
use super::document::FLOAT;
use super::read::{local_transform, top_nodes, world_transforms};
use super::track::Tracks;
use super::write::{node_at, pose_in_metres};
use crate::Export;
use crate::keys::keys;

struct Animator<'a> {
    document: Document,
    playback: &'a Playback<'a>,
    export: Export<'a>,
    tracks: Tracks,
}

impl Document {
    /// `original` is the file that the scene was read from, which keeps all that it holds.
    pub fn animated(original: Option<&Self>, playback: &Playback, export: Export) -> Result<Self> {
        let (scene, bones) = (playback.scene, &playback.skeleton.bones);
        let document = original.map_or_else(
            || Self::from_scene(scene, &playback.skeleton),
            |file| file.clone().with_exact_bounds()?.with_shapes_of(scene),
        )?;
        let mut animator = Animator { document, playback, export, tracks: Tracks::new(playback.clock) };
        for (index, part) in scene.parts.iter().enumerate() {
            animator.shapes(part.node.filter(|_| original.is_some()).unwrap_or(bones.len() + index), part)?;
        }
        // The root comes last, since it may add nodes above the others.
        for (index, bone) in bones.iter().enumerate().rev().filter(|(_, bone)| bone.motion.is_some()) {
            let node = match (original, bone.joint) {
                (None, _) => index,
                (Some(_), Some(joint)) => joint,
                (Some(_), None) => animator.document.hang_from(bone)?,
            };
            animator.bone(node, bone)?;
        }
        let Animator { mut document, tracks, .. } = animator;
        // Its shapes may be renamed, so what the rig declared of them no longer holds.
        document.json["extras"].as_object_mut().map(|extras| extras.shift_remove("mimetic"));
        tracks.finish(&mut document, export);
        Ok(document)
    }

    /// A compressed file states the bounds that its positions had before they were rounded.
    pub(super) fn with_exact_bounds(mut self) -> Result<Self> {
        let root = &self.root()?;
        let accessors = Accessors { root, binary: &self.binary };
        for index in 0..root.accessors.len() {
            let accessor = &mut self.json["accessors"][index];
            if accessor["componentType"] == FLOAT && accessor["type"] == "VEC3" && !accessor["min"].is_null() {
                let points = accessors.read::<3>(gltf::json::Index::new(index as u32))?;
                let bound = |pick: fn(f64, f64) -> f64| {
                    json!([0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).reduce(pick)))
                };
                (accessor["min"], accessor["max"]) = (bound(f64::min), bound(f64::max));
            }
        }
        Ok(self)
    }

    /// Puts the whole scene under a new node at the bone's place.
    fn hang_from(&mut self, bone: &Bone) -> Result<usize> {
        let (mut offset, mut pivot) =
            (node_at("head_pose_offset", bone.rest.inverse()), node_at(&bone.name, bone.rest));
        offset["children"] = top_nodes(&self.root()?).into();
        pivot["children"] = json!([self.push("nodes", offset)]);
        let pivot = self.push("nodes", pivot);
        (self.json["scenes"], self.json["scene"]) = (json!([{"nodes": [pivot]}]), json!(0));
        Ok(pivot)
    }
}

impl Animator<'_> {
    fn channel(&mut self, node: usize, path: &str, frames: &[usize], output: usize) -> Result<()> {
        self.tracks.add(&mut self.document, (node, path), frames, output)
    }

    fn shapes(&mut self, node: usize, part: &Part) -> Result<()> {
        if part.shapes.is_empty() || self.document.json["nodes"][node]["mesh"].is_null() {
            return Ok(());
        }
        let weights: Vec<Vec<f64>> = part.shapes.iter().map(|&shape| self.playback.weights_on(part, shape)).collect();
        let frames = keys(&weights, self.export.tolerance);
        let rows = frames.iter().flat_map(|&frame| weights.iter().map(move |weights| weights[frame] as f32));
        let output = self.document.add(&rows.collect::<Vec<_>>(), FLOAT, "SCALAR")?;
        self.channel(node, "weights", &frames, output)
    }

    fn bone(&mut self, node: usize, bone: &Bone) -> Result<()> {
        let root = self.document.root()?;
        let (local, world) = (local_transform(&root.nodes[node]), world_transforms(&root)?[node].unwrap_or_default());
        let linear = |matrix: &nalgebra::Matrix4<f64>| Matrix3::from(matrix.fixed_view::<3, 3>(0, 0));
        // A node that is animated may have no matrix.
        let rest = rigid(&linear(&local), local.column(3).xyz());
        let scale = (rest.rotation.inverse().to_rotation_matrix() * linear(&local)).diagonal();
        let fields = self.document.json["nodes"][node].as_object_mut().expect("the node was read");
        fields.remove("matrix");
        fields.insert("scale".to_owned(), scale.as_slice().into());
        fields.insert("rotation".to_owned(), rest.rotation.coords.as_slice().into());
        fields.insert("translation".to_owned(), rest.translation.vector.as_slice().into());

        let own_axes = rigid(&linear(&world), Vec3d::zeros()).rotation.to_rotation_matrix();
        let to_parent = linear(&local) * linear(&world).try_inverse().unwrap_or_default() * own_axes;
        let frames = keys(bone.motion.as_ref().map_or(&[][..], |motion| motion), self.export.tolerance);
        let moves = || frames.iter().map(|&frame| pose_in_metres(bone.moved(frame)));
        let turn = |moved: Pose| -> UnitQuaternion<f32> { (rest.rotation * moved.rotation).cast() };
        let shift = |moved: Pose| rest.translation.vector + to_parent * moved.translation.vector;
        let turns: Vec<[f32; 4]> = moves().map(|moved| turn(moved).coords.into()).collect();
        let shifts: Vec<[f32; 3]> = moves().map(|moved| shift(moved).cast().into()).collect();
        let (turns, shifts) = (self.document.add(&turns, FLOAT, "VEC4")?, self.document.add(&shifts, FLOAT, "VEC3")?);
        self.channel(node, "rotation", &frames, turns)?;
        self.channel(node, "translation", &frames, shifts)
    }
}
