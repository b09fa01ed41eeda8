//! Regions that are given by a place and a direction, as k-means finds them.

use mimetic_core::document::Node;
use mimetic_core::{MorphMesh, Result, Vec3, text, vertex_normals};
use nalgebra::Vector6;
use serde::{Deserialize, Serialize};

/// A unit of difference in the normal counts as this many millimetres.
const NORMAL_WEIGHT: f32 = 25.0;

/// It holds the skin that is nearer to it than to any other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cluster {
    pub name: String,
    pub centre: Vec3,
    pub normal: Vec3,
}

fn feature(position: Vec3, normal: Vec3) -> Vector6<f32> {
    Vector6::from_iterator(position.iter().chain(&(normal * NORMAL_WEIGHT)).copied())
}

impl Cluster {
    /// Each vertex as a point of the space that clusters divide.
    pub fn features(mesh: &MorphMesh) -> Vec<Vector6<f32>> {
        let normals = vertex_normals(&mesh.vertices, &mesh.triangles);
        let of = |(position, normal): (&Vec3, Vec3)| feature(*position, normal.try_normalize(0.0).unwrap_or_default());
        mesh.vertices.iter().zip(normals).map(of).collect()
    }

    pub fn at(name: String, feature: &Vector6<f32>) -> Self {
        Self { name, centre: feature.xyz(), normal: feature.fixed_rows::<3>(3) / NORMAL_WEIGHT }
    }

    /// Each vertex's cluster, or nothing at all where there are none.
    pub fn assign(clusters: &[Self], mesh: &MorphMesh) -> Vec<usize> {
        let centres: Vec<_> = clusters.iter().map(|cluster| feature(cluster.centre, cluster.normal)).collect();
        let nearest = |point: &Vector6<f32>| {
            (0..centres.len()).min_by(|&a, &b| (centres[a] - point).norm().total_cmp(&(centres[b] - point).norm()))
        };
        Self::features(mesh).iter().filter_map(nearest).collect()
    }

    pub(crate) fn parse(table: &Node, taken: &mut Vec<String>) -> Result<Self> {
        let (node, vector) =
            (table.require("name")?, |key: &str| Ok(Vec3::from(table.require(key)?.numbers()?.map(|mm| mm as f32))));
        let name = node.text()?.to_owned();
        if name.trim().is_empty() || taken.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
            return Err(node.error(format!("the name `{name}` is empty or in use")).remedy("give the region another"));
        }
        taken.push(name.clone());
        Ok(Self { name, centre: vector("centre")?, normal: vector("normal")? })
    }

    pub fn to_toml(&self) -> String {
        let [centre, normal] = [self.centre, self.normal].map(|v| format!("[{:.2}, {:.2}, {:.2}]", v.x, v.y, v.z));
        format!("\n[[region]]\nname = {}\ncentre = {centre}\nnormal = {normal}\n", text::toml_string(&self.name))
    }
}
