//! A head as the page draws it: its triangles by material, and then its vertices for each frame.

use std::collections::HashMap;

use bytemuck::cast_slice;
use mimetic_core::{Scene, Vec3};
use mimetic_formats::gltf::Document;
use mimetic_review::Clay;
use mimetic_rig::Anatomy;
use serde_json::{Value, json};

use crate::http::Response;

/// What browsers decode. Nothing else is sent, whatever file a material names.
const PICTURES: [(&[u8], &str); 3] = [(b"\x89PNG", "image/png"), (b"RIFF", "image/webp"), (b"\xff\xd8", "image/jpeg")];

pub struct Model {
    anatomy: Anatomy,
    clay: Clay,
    triangles: Vec<[u32; 3]>,
    /// For each corner that has a UV of its own: its vertex, that UV, and the clay's marks.
    corners: Vec<[f32; 6]>,
    indices: Vec<u32>,
    groups: Vec<Value>,
    pictures: Vec<Option<(Vec<u8>, &'static str)>>,
}

impl Model {
    pub fn new(scene: &Scene, document: Option<&Document>, anatomy: &Anatomy) -> Self {
        let (mesh, clay) = (&scene.mesh, Clay::new(&scene.mesh, anatomy).with_mouth(&scene.mesh));
        let (mut corners, mut indices, mut groups, mut pictures) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut known, mut order) = (HashMap::new(), Vec::from_iter(0..mesh.triangles.len()));
        order.sort_by_key(|&triangle| scene.paint[triangle].material);
        for triangles in order.chunk_by(|&a, &b| scene.paint[a].material == scene.paint[b].material) {
            let (first, number) = (indices.len(), scene.paint[triangles[0]].material);
            for &triangle in triangles {
                for (vertex, [u, v]) in
                    mesh.triangles[triangle].into_iter().zip(scene.paint[triangle].uvs.unwrap_or_default())
                {
                    indices.push(*known.entry((vertex, u.to_bits(), v.to_bits())).or_insert_with(|| {
                        let [eye, across, up] = clay.marks[vertex as usize];
                        corners.push([vertex as f32, u, 1.0 - v, eye, across, up]);
                        corners.len() as u32 - 1
                    }));
                }
            }
            let material = number.and_then(|number| scene.materials.get(number));
            let (picture, opacity) = match document.zip(number) {
                Some((document, number)) => document.surface(number),
                None => (material.and_then(|material| material.picture.clone()), Some(1.0)),
            };
            let typed = |bytes: Vec<u8>| {
                PICTURES.iter().find(|(start, _)| bytes.starts_with(start)).map(|(_, kind)| (bytes, *kind))
            };
            let picture = picture.and_then(typed);
            groups.push(json!({
                "first": first, "count": indices.len() - first, "colour": material.map(|material| material.colour),
                "opacity": opacity, "has_picture": picture.is_some(),
            }));
            pictures.push(picture);
        }
        Self { anatomy: anatomy.clone(), clay, triangles: mesh.triangles.clone(), corners, indices, groups, pictures }
    }

    pub fn mesh(&self) -> Response {
        let header =
            json!({ "corners": self.corners.len(), "groups": self.groups, "size": self.anatomy.size.xy().max() });
        Response::packet(&header, &[cast_slice(&self.corners), cast_slice(&self.indices)])
    }

    pub fn picture(&self, group: usize) -> Option<Response> {
        self.pictures.get(group)?.as_ref().map(|(bytes, kind)| Response::new(kind, bytes.clone()))
    }

    /// About the face's centre, and its left, up and forward.
    pub fn turned(&self, mut vertices: Vec<Vec3>, turn: nalgebra::UnitQuaternion<f32>) -> Vec<Vec3> {
        let (Anatomy { axes, centre, .. }, turn) = (&self.anatomy, turn.to_rotation_matrix());
        let axes = nalgebra::Matrix3::from_columns(axes);
        let turn = axes * turn * axes.transpose();
        vertices.iter_mut().for_each(|vertex| *vertex = centre + turn * (*vertex - centre));
        vertices
    }

    /// For each vertex: its place as left, up and forward, its `heat` or -1, its normal, and a 0.
    pub fn posed(&self, vertices: &[Vec3], heat: &[f32], header: &Value) -> Response {
        let places: Vec<Vec3> = vertices.iter().map(|vertex| self.anatomy.local(vertex)).collect();
        let entry = |(at, (place, normal)): (usize, (&Vec3, Vec3))| {
            [place.x, place.y, place.z, heat.get(at).copied().unwrap_or(-1.0), normal.x, normal.y, normal.z, 0.0]
        };
        let entries: Vec<[f32; 8]> =
            places.iter().zip(self.clay.normals(&places, &self.triangles)).enumerate().map(entry).collect();
        Response::packet(header, &[cast_slice(&entries)])
    }
}
