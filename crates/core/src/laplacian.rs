//! The cotangent Laplacian, which measures how a field over a mesh bends.

use std::collections::BTreeMap;

use crate::Vec3;

#[derive(Debug, Clone)]
pub struct Laplacian {
    /// For each vertex, its neighbours and their weights, which are all positive.
    pub rows: Vec<Vec<(u32, f32)>>,
    /// A third of each vertex's triangles.
    pub areas: Vec<f32>,
    pub on_border: Vec<bool>,
}

impl Laplacian {
    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let mut edges: BTreeMap<[u32; 2], (f32, usize)> = BTreeMap::new();
        let mut areas = vec![0.0; vertices.len()];
        for triangle in triangles {
            for turn in 0..3 {
                let [apex, a, b] = [0, 1, 2].map(|corner| triangle[(turn + corner) % 3]);
                let [to_a, to_b] = [a, b].map(|end| vertices[end as usize] - vertices[apex as usize]);
                let doubled = to_a.cross(&to_b).norm();
                areas[apex as usize] += doubled / 6.0;
                let (weight, sides) = edges.entry([a.min(b), a.max(b)]).or_default();
                // A sliver's cotangents are huge, and say nothing of the surface.
                *weight += (0.5 * to_a.dot(&to_b) / doubled.max(1e-12)).clamp(-10.0, 10.0);
                *sides += 1;
            }
        }
        let (mut rows, mut on_border) = (vec![Vec::new(); vertices.len()], vec![false; vertices.len()]);
        for ([a, b], (weight, sides)) in edges.into_iter().filter(|([a, b], _)| a != b) {
            for (from, to) in [(a, b), (b, a)] {
                rows[from as usize].push((to, weight.max(0.01)));
                on_border[from as usize] |= sides == 1;
            }
        }
        Self { rows, areas, on_border }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bowl_has_its_curvature_and_a_slope_has_none() {
        let vertices: Vec<Vec3> =
            (0..9).map(|at| Vec3::new((at % 3) as f32 - 1.0, (at / 3) as f32 - 1.0, 0.0)).collect();
        let triangles: Vec<[u32; 3]> =
            [0, 1, 3, 4].iter().flat_map(|&at| [[at, at + 1, at + 4], [at, at + 4, at + 3]]).collect();
        let laplacian = Laplacian::new(&vertices, &triangles);
        let at_middle = |field: fn(&Vec3) -> f32| {
            let row = laplacian.rows[4].iter().map(|&(other, weight)| weight * field(&vertices[other as usize]));
            row.sum::<f32>() / laplacian.areas[4]
        };
        assert!(at_middle(|point| point.x + 2.0 * point.y).abs() < 1e-6);
        assert!((at_middle(|point| point.norm_squared()) - 4.0).abs() < 0.05);
        assert_eq!(laplacian.on_border.iter().filter(|on| **on).count(), 8);
    }
}
