//! A rig that Mimetic made: plain morph targets, with what their names do not say in `extras`.

use mimetic_core::{Bone, Error, Part, Result, Scene, Skeleton};
use serde_json::json;

use super::Document;
use super::document::{list, viewed};

const FORMAT_VERSION: u64 = 1;

/// Splits each part wherever its material changes between two runs of vertices, which spares copies of those.
fn in_runs(scene: &Scene) -> Scene {
    let (mut scene, mut parts) = (scene.clone(), Vec::new());
    for part in std::mem::take(&mut scene.parts) {
        let (mut runs, triangles) = (Vec::<Part>::new(), &scene.mesh.triangles);
        // The least vertex of any triangle from each one on.
        let mut least = vec![u32::MAX; part.triangles.len() + 1];
        part.triangles
            .clone()
            .enumerate()
            .rev()
            .for_each(|(at, triangle)| least[at] = triangles[triangle].into_iter().fold(least[at + 1], u32::min));
        let (mut rest, mut most) = (part.clone(), 0);
        for (at, triangle) in part.triangles.clone().enumerate() {
            if at > 0 && scene.paint[triangle].material != scene.paint[triangle - 1].material && most < least[at] {
                runs.push(Part {
                    vertices: rest.vertices.start..least[at],
                    triangles: rest.triangles.start..triangle,
                    ..part.clone()
                });
                (rest.vertices.start, rest.triangles.start) = (least[at], triangle);
            }
            most = triangles[triangle].into_iter().fold(most, u32::max);
        }
        runs.push(rest);
        parts.extend(runs);
    }
    Scene { parts, ..scene }
}

/// Gives each part the shapes that move it.
fn with_own_shapes(mut scene: Scene) -> Scene {
    for part in &mut scene.parts {
        // They were another rig's.
        part.rest_weights.clear();
        // The first part has every shape, which keeps their order.
        let is_first = part.vertices.start == 0;
        part.shapes = (0..scene.mesh.shapes.len())
            .filter(|&shape| is_first || !scene.mesh.shapes[shape].within(&part.vertices).is_empty())
            .collect();
    }
    scene
}

/// Every bone that carries skin, at rest.
fn skeleton_of(scene: &Scene) -> Skeleton {
    let bends = |&joint: &usize| scene.is_bone(joint) && !scene.joints[joint].weights.is_empty();
    let bones: std::collections::BTreeSet<usize> =
        (0..scene.joints.len()).filter(bends).flat_map(|joint| scene.lineage(joint)).collect();
    let named = bones.into_iter().filter(|&joint| !scene.joints[joint].name.is_empty());
    Skeleton::new(scene, Bone::root(), named.map(|joint| (joint, Default::default())).collect())
}

impl Document {
    /// This very file, with the shapes of `scene` in place of its own. The scene was read from it.
    pub fn reshaped(&self, scene: &Scene) -> Result<Self> {
        let (mut document, mut had_shapes) = (self.clone(), false);
        let mut remove = |owner: &mut serde_json::Value, key: &str| {
            had_shapes |= owner.as_object_mut().and_then(|fields| fields.shift_remove(key)).is_some();
        };
        for mesh in document.json["meshes"].as_array_mut().into_iter().flatten() {
            remove(mesh, "weights");
            mesh.get_mut("extras").into_iter().for_each(|extras| remove(extras, "targetNames"));
            for primitive in mesh["primitives"].as_array_mut().into_iter().flatten() {
                remove(primitive, "targets");
                primitive.get_mut("extras").into_iter().for_each(|extras| remove(extras, "targetNames"));
            }
        }
        document.json["nodes"].as_array_mut().into_iter().flatten().for_each(|node| remove(node, "weights"));
        // Whatever named the old shapes would now name others.
        if had_shapes {
            document.json["animations"] = json!([]);
            for expressions in ["/extensions/VRM/blendShapeMaster", "/extensions/VRMC_vrm/expressions"] {
                document.json.pointer_mut(expressions).into_iter().for_each(|stale| *stale = json!({}));
            }
        }
        document.with_exact_bounds()?.with_shapes_of(&with_own_shapes(scene.clone()))
    }

    /// Each mesh keeps its vertices in their order, before any copies that its seams need. Also gives the number in the
    /// file of each vertex. `original` is the file that the scene came from, whose materials are kept whole.
    pub fn of_rig(scene: &Scene, original: Option<&Self>) -> Result<(Self, Vec<u32>)> {
        let (mut document, places) = Self::with_places(&with_own_shapes(in_runs(scene)), &skeleton_of(scene), true)?;
        // A material that samples a second set of UVs would find none.
        if let Some(original) =
            original.filter(|original| !original.json["materials"].to_string().contains("\"texCoord\":1"))
        {
            for key in ["materials", "textures", "samplers", "images", "extensionsUsed"] {
                document.json[key] = original.json[key].clone();
            }
            for (index, image) in list(&original.json["images"]).iter().enumerate() {
                if let Some(view) = image["bufferView"].as_u64() {
                    let bytes =
                        viewed(&original.json["bufferViews"][view as usize], std::slice::from_ref(&original.binary))?;
                    document.json["images"][index]["bufferView"] = document.add_view(bytes)?.into();
                }
            }
            document.folder.clone_from(&original.folder);
        }
        Ok((document, places))
    }

    /// With a rig's TOML inside.
    pub fn declaring(mut self, declared: &str) -> Self {
        if !self.json["extras"].is_object() {
            self.json["extras"] = json!({});
        }
        self.json["extras"]["mimetic"] = json!({"format_version": FORMAT_VERSION, "rig": declared});
        self
    }

    /// The TOML that the file holds for itself.
    pub fn declared(&self) -> Result<&str> {
        let own = &self.json["extras"]["mimetic"];
        match own["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION => Err(Error::new(format!(
                "its format version is {version}, and this Mimetic reads up to {FORMAT_VERSION}"
            ))
            .remedy("upgrade Mimetic")),
            _ => Ok(own["rig"].as_str().unwrap_or_default()),
        }
    }
}
