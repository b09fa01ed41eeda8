//! Regions by k-means on position and normal.

use mimetic_core::MorphMesh;
use mimetic_learn::k_means;
use mimetic_rig::Cluster;

use crate::graph::{Graph, best_by};
use crate::head::Head;

/// Skin that no shape moves counts this much, so that most regions fall on the face.
const STILL_WEIGHT: f32 = 0.01;

/// Numbered from the top down. With a `head`, the inside of the mouth and of the sockets is left out.
pub fn segment(mesh: &MorphMesh, head: Option<&Head>, count: usize, seed: u64) -> Vec<Cluster> {
    let (graph, weld) = Graph::welded(&mesh.vertices, &mesh.triangles);
    let mut weights = vec![0.0; graph.len()];
    let largest =
        best_by(graph.pieces(|_| true), |piece| piece.iter().map(|&point| graph.laplacian.areas[point]).sum());
    let skin = head
        .map_or(largest.unwrap_or_default(), |head| (0..graph.len()).filter(|&point| head.is_skin(point)).collect());
    let mut is_moved = vec![false; graph.len()];
    for shape in &mesh.shapes {
        let least = 0.4 * shape.peak();
        shape
            .offsets
            .iter()
            .filter(|(_, offset)| offset.norm() > least)
            .for_each(|(vertex, _)| is_moved[weld[*vertex as usize] as usize] = true);
    }
    skin.iter().for_each(|&point| {
        weights[point] = graph.laplacian.areas[point] * if is_moved[point] { 1.0 } else { STILL_WEIGHT }
    });
    let points: Vec<_> = Cluster::features(mesh)
        .into_iter()
        .zip(&weld)
        .map(|(feature, &point)| (feature, std::mem::take(&mut weights[point as usize])))
        .collect();
    let mut centres = k_means(&points, count, seed);
    centres.sort_by(|a, b| b.y.total_cmp(&a.y));
    centres.iter().enumerate().map(|(at, centre)| Cluster::at(format!("patch_{}", at + 1), centre)).collect()
}
