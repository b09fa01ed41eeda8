use mimetic_core::{MorphMesh, Vec3};
use serde_json::{Value, json};

use super::MILLIMETRES_PER_METRE;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
}

impl Buffer {
    fn add<T: bytemuck::Pod>(&mut self, values: &[T]) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.views.push(json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()}));
        self.bytes.extend(bytes);
        self.views.len() - 1
    }
}

fn in_metres(points: impl Iterator<Item = Vec3>) -> Vec<[f32; 3]> {
    points.map(|point| (point / MILLIMETRES_PER_METRE).into()).collect()
}

/// An accessor of `count` positions, of which those beyond `points` are zero.
fn positions(points: &[[f32; 3]], count: usize) -> Value {
    let all = || points.iter().chain((points.len() < count).then_some(&[0.0; 3]));
    let bound = |pick: fn(f32, f32) -> f32| [0, 1, 2].map(|axis| all().map(|point| point[axis]).reduce(pick));
    json!({"componentType": FLOAT, "type": "VEC3", "count": count, "min": bound(f32::min), "max": bound(f32::max)})
}

/// One mesh with sparse morph targets.
pub fn to_glb(mesh: &MorphMesh) -> Vec<u8> {
    let mut buffer = Buffer::default();
    let neutral = in_metres(mesh.vertices.iter().copied());
    let mut accessors = vec![
        positions(&neutral, neutral.len()),
        json!({"componentType": UNSIGNED_INT, "type": "SCALAR", "count": 3 * mesh.triangles.len()}),
    ];
    accessors[0]["bufferView"] = buffer.add(&neutral).into();
    accessors[1]["bufferView"] = buffer.add(&mesh.triangles).into();
    let mut targets = Vec::new();
    for shape in &mesh.shapes {
        let vertices: Vec<u32> = shape.offsets.iter().map(|(vertex, _)| *vertex).collect();
        let offsets = in_metres(shape.offsets.iter().map(|(_, offset)| *offset));
        let mut accessor = positions(&offsets, neutral.len());
        if !offsets.is_empty() {
            accessor["sparse"] = json!({
                "count": offsets.len(),
                "indices": {"bufferView": buffer.add(&vertices), "componentType": UNSIGNED_INT},
                "values": {"bufferView": buffer.add(&offsets)},
            });
        }
        targets.push(json!({"POSITION": accessors.len()}));
        accessors.push(accessor);
    }
    let document = json!({
        "asset": {"version": "2.0", "generator": "Mimetic"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "head"}],
        "meshes": [{
            "name": "head",
            "primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "targets": targets}],
            "extras": {"targetNames": mesh.shapes.iter().map(|shape| &shape.name).collect::<Vec<_>>()},
        }],
        "accessors": accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": buffer.bytes.len()}],
    });
    pack(&document, buffer.bytes)
}

pub(super) fn pack(document: &Value, binary: Vec<u8>) -> Vec<u8> {
    let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
    let container = gltf::Glb { header, json: document.to_string().into_bytes().into(), bin: Some(binary.into()) };
    container.to_vec().expect("writing to memory cannot fail")
}
