use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use mimetic_core::{MorphMesh, Part, Pose, Result, Scene, Skeleton, Vec3, vertex_normals};
use serde_json::{Value, json};

use super::document::{FLOAT, UNSIGNED_INT};
use super::{Document, MILLIMETRES_PER_METRE};

const UNSIGNED_SHORT: u32 = 5123;

fn in_metres(point: Vec3) -> [f32; 3] {
    (point / MILLIMETRES_PER_METRE as f32).into()
}

pub(super) fn pose_in_metres(pose: Pose) -> Pose {
    Pose::from_parts((pose.translation.vector / MILLIMETRES_PER_METRE).into(), pose.rotation)
}

pub(super) fn node_at(name: &str, pose: Pose) -> Value {
    let pose = pose_in_metres(pose);
    json!({"name": name, "translation": pose.translation.vector.as_slice(), "rotation": pose.rotation.coords.as_slice()})
}

/// One mesh with sparse morph targets.
pub fn to_glb(mesh: &MorphMesh) -> Result<Vec<u8>> {
    Document::from_scene(&mesh.clone().into(), &Skeleton::default())?.into_glb()
}

/// A scene's vertex, with the bits of its UV: glTF needs one for each side of a seam.
type Corner = (u32, [u32; 2]);

/// The vertices of one primitive.
struct Layout {
    corners: Vec<Corner>,
    indices: Vec<u32>,
}

impl Layout {
    /// The vertices of `whole` hold their places, even where no triangle uses them. The copies that seams need follow.
    fn new(scene: &Scene, triangles: &[usize], whole: Range<u32>) -> Self {
        let corners_of = |&triangle: &usize| {
            let uvs = scene.paint[triangle].uvs.unwrap_or_default();
            [0, 1, 2].map(|corner| (scene.mesh.triangles[triangle][corner], uvs[corner].map(f32::to_bits)))
        };
        let (mut firsts, mut copies) = (BTreeMap::new(), Vec::new());
        for (vertex, uv) in triangles.iter().flat_map(corners_of).collect::<BTreeSet<Corner>>() {
            copies.extend((*firsts.entry(vertex).or_insert(uv) != uv).then_some((vertex, uv)));
        }
        whole.for_each(|vertex| _ = firsts.entry(vertex).or_default());
        let corners: Vec<Corner> = firsts.into_iter().chain(copies).collect();
        let places: HashMap<Corner, u32> = corners.iter().copied().zip(0..).collect();
        Self { indices: triangles.iter().flat_map(corners_of).map(|corner| places[&corner]).collect(), corners }
    }
}

impl Document {
    pub(super) fn empty() -> Self {
        let json = json!({"asset": {"version": "2.0", "generator": "Mimetic"}, "scene": 0});
        Self { json, binary: Vec::new(), folder: Default::default() }
    }

    /// Its nodes are the skeleton's bones, and then the scene's parts.
    pub fn from_scene(scene: &Scene, skeleton: &Skeleton) -> Result<Self> {
        Ok(Self::with_places(scene, skeleton, false)?.0)
    }

    /// Also gives the number in the file of each vertex, or of a copy where no triangle uses that. If it `keeps_order`, a
    /// part of several materials starts with all of its vertices too.
    pub(super) fn with_places(scene: &Scene, skeleton: &Skeleton, keeps_order: bool) -> Result<(Self, Vec<u32>)> {
        let (mut document, mut places, mut written) = (Self::empty(), vec![None; scene.mesh.vertices.len()], 0);
        for material in &scene.materials {
            let [red, green, blue] = material.colour.map(|channel| channel.clamp(0.0, 1.0));
            let mut surface = json!({"baseColorFactor": [red, green, blue, 1], "metallicFactor": 0});
            if let Some(image) = document.embedded_image(material.picture.as_deref().unwrap_or_default())? {
                let source = document.push("images", image);
                let texture = document.push("textures", json!({"source": source}));
                surface = json!({"baseColorTexture": {"index": texture}, "metallicFactor": 0});
            }
            document.push("materials", json!({"name": material.name, "pbrMetallicRoughness": surface}));
        }
        let mut tops = Vec::new();
        if !skeleton.bones.is_empty() {
            document.add_skin(skeleton)?;
            tops.push(0);
        }
        let normals = vertex_normals(&scene.mesh.vertices, &scene.mesh.triangles);
        for part in &scene.parts {
            let mut by_material: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
            part.triangles.clone().for_each(|at| by_material.entry(scene.paint[at].material).or_default().push(at));
            let mut node = json!({"name": part.name});
            let mut primitives = Vec::new();
            for (at, triangles) in by_material.values().enumerate() {
                let has_all = at == 0 && (keeps_order || by_material.len() == 1);
                let layout = Layout::new(scene, triangles, if has_all { part.vertices.clone() } else { 0..0 });
                for &index in &layout.indices {
                    let place = &mut places[layout.corners[index as usize].0 as usize];
                    *place = Some(place.unwrap_or(u32::MAX).min(written + index));
                }
                written += layout.corners.len() as u32;
                primitives.push(document.add_primitive(scene, skeleton, part, (triangles, layout), &normals)?);
            }
            if !primitives.is_empty() {
                let names: Vec<&String> = part.shapes.iter().map(|&shape| &scene.mesh.shapes[shape].name).collect();
                let mut mesh = json!({"name": part.name, "primitives": primitives, "extras": {"targetNames": names}});
                if !part.rest_weights.is_empty() {
                    mesh["weights"] = part.shapes.iter().map(|&shape| part.rest_weight(shape)).collect();
                }
                node["mesh"] = document.push("meshes", mesh).into();
                if !skeleton.bones.is_empty() {
                    node["skin"] = 0.into();
                }
            }
            tops.push(document.push("nodes", node));
        }
        document.push("scenes", json!({"nodes": tops}));
        Ok((document, (0..).zip(places).map(|(vertex, place)| place.unwrap_or(vertex)).collect()))
    }

    fn add_skin(&mut self, skeleton: &Skeleton) -> Result<()> {
        let bones = &skeleton.bones;
        for (index, bone) in bones.iter().enumerate() {
            let mut node = node_at(&bone.name, skeleton.local_rest(bone));
            let children: Vec<usize> = (0..bones.len()).filter(|&child| bones[child].parent == Some(index)).collect();
            if !children.is_empty() {
                node["children"] = children.into();
            }
            self.push("nodes", node);
        }
        let unbind = |rest: Pose| -> [[f32; 4]; 4] { pose_in_metres(rest).inverse().to_homogeneous().cast().into() };
        let binds = self.add(&bones.iter().map(|bone| unbind(bone.rest)).collect::<Vec<_>>(), FLOAT, "MAT4")?;
        self.push("skins", json!({"joints": (0..bones.len()).collect::<Vec<_>>(), "inverseBindMatrices": binds}));
        Ok(())
    }

    fn add_primitive(
        &mut self,
        scene: &Scene,
        skeleton: &Skeleton,
        part: &Part,
        (triangles, Layout { corners, indices }): (&[usize], Layout),
        normals: &[Vec3],
    ) -> Result<Value> {
        let textured = triangles.iter().any(|&triangle| scene.paint[triangle].uvs.is_some());
        let vertices = || corners.iter().map(|(vertex, _)| *vertex as usize);
        let positions: Vec<[f32; 3]> = vertices().map(|vertex| in_metres(scene.mesh.vertices[vertex])).collect();
        let normal = |vertex: usize| normals[vertex].try_normalize(1e-12).unwrap_or(Vec3::z()).into();
        let mut accessor = bounded(&positions, positions.len());
        accessor["bufferView"] = self.add_view(&positions)?.into();
        let mut attributes = json!({
            "POSITION": self.push("accessors", accessor),
            "NORMAL": self.add(&vertices().map(normal).collect::<Vec<[f32; 3]>>(), FLOAT, "VEC3")?,
        });
        if textured {
            let uvs: Vec<_> =
                corners.iter().map(|(_, uv)| [f32::from_bits(uv[0]), 1.0 - f32::from_bits(uv[1])]).collect();
            attributes["TEXCOORD_0"] = self.add(&uvs, FLOAT, "VEC2")?.into();
        }
        let skin = || vertices().filter_map(|vertex| skeleton.skin.get(vertex));
        for set in 0..skin().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
            let lanes =
                || skin().map(|bound| [0, 1, 2, 3].map(|lane| bound.get(4 * set + lane).copied().unwrap_or_default()));
            let bones: Vec<[u16; 4]> = lanes().map(|lanes| lanes.map(|(bone, _)| bone as u16)).collect();
            let weights: Vec<[f32; 4]> = lanes().map(|lanes| lanes.map(|(_, weight)| weight)).collect();
            attributes[format!("JOINTS_{set}")] = self.add(&bones, UNSIGNED_SHORT, "VEC4")?.into();
            attributes[format!("WEIGHTS_{set}")] = self.add(&weights, FLOAT, "VEC4")?.into();
        }
        let mut primitive = json!({"attributes": attributes, "indices": self.add(&indices, UNSIGNED_INT, "SCALAR")?});
        if let Some(material) = scene.paint[triangles[0]].material {
            let samples_picture =
                !self.json["materials"][material]["pbrMetallicRoughness"]["baseColorTexture"].is_null();
            if textured || !samples_picture {
                primitive["material"] = material.into();
            }
        }
        if !part.shapes.is_empty() {
            let target = |&shape: &usize| self.add_target(scene.mesh.shapes[shape].within(&part.vertices), &corners);
            primitive["targets"] = part.shapes.iter().map(target).collect::<Result<_>>()?;
        }
        Ok(primitive)
    }

    fn add_target(&mut self, offsets: &[(u32, Vec3)], corners: &[Corner]) -> Result<Value> {
        let moved = |(place, (vertex, _)): (u32, &Corner)| {
            offsets.binary_search_by_key(vertex, |(other, _)| *other).ok().map(|at| (place, in_metres(offsets[at].1)))
        };
        let (places, offsets): (Vec<u32>, Vec<[f32; 3]>) = (0..).zip(corners).filter_map(moved).unzip();
        self.add_offsets(&places, &offsets, corners.len())
    }

    /// A morph target that moves some of `count` vertices.
    pub(super) fn add_offsets(&mut self, places: &[u32], offsets: &[[f32; 3]], count: usize) -> Result<Value> {
        let mut accessor = bounded(offsets, count);
        if !offsets.is_empty() {
            accessor["sparse"] = json!({
                "count": offsets.len(),
                "indices": {"bufferView": self.add_view(places)?, "componentType": UNSIGNED_INT},
                "values": {"bufferView": self.add_view(offsets)?},
            });
        }
        Ok(json!({"POSITION": self.push("accessors", accessor)}))
    }
}

/// An accessor of `count` positions, of which those beyond `points` are zero.
fn bounded(points: &[[f32; 3]], count: usize) -> Value {
    let all = || points.iter().chain((points.len() < count).then_some(&[0.0; 3]));
    let bound = |pick: fn(f32, f32) -> f32| [0, 1, 2].map(|axis| all().map(|point| point[axis]).reduce(pick));
    json!({"componentType": FLOAT, "type": "VEC3", "count": count, "min": bound(f32::min), "max": bound(f32::max)})
}
