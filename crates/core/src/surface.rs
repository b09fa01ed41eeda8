//! The nearest point on a mesh.

use rstar::{AABB, PointDistance, RTree, RTreeObject};

use crate::{Anchor, Vec3};

struct Facet {
    vertices: [u32; 3],
    corners: [Vec3; 3],
}

impl Facet {
    /// The corners' weights at the triangle's nearest point.
    fn nearest(&self, point: Vec3) -> [f32; 3] {
        let [a, b, c] = self.corners;
        let normal = (b - a).cross(&(c - a));
        let inside = [(b, c), (c, a), (a, b)].map(|(from, to)| (to - from).cross(&(point - from)).dot(&normal));
        if inside.iter().all(|share| *share > 0.0) {
            return inside.map(|share| share / normal.norm_squared());
        }
        let on_edge = |from: usize| {
            let (to, mut weights) = ((from + 1) % 3, [0.0; 3]);
            let edge = self.corners[to] - self.corners[from];
            weights[to] = (edge.dot(&(point - self.corners[from])) / edge.norm_squared().max(1e-20)).clamp(0.0, 1.0);
            weights[from] = 1.0 - weights[to];
            ((self.at(weights) - point).norm_squared(), weights)
        };
        (0..3).map(on_edge).min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are three edges").1
    }

    fn at(&self, weights: [f32; 3]) -> Vec3 {
        (0..3).map(|corner| self.corners[corner] * weights[corner]).sum()
    }
}

impl RTreeObject for Facet {
    type Envelope = AABB<[f32; 3]>;

    fn envelope(&self) -> Self::Envelope {
        AABB::from_points(&self.corners.map(Into::into))
    }
}

impl PointDistance for Facet {
    fn distance_2(&self, point: &[f32; 3]) -> f32 {
        (self.at(self.nearest((*point).into())) - Vec3::from(*point)).norm_squared()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Nearest {
    pub anchor: Anchor,
    pub position: Vec3,
    pub normal: Vec3,
}

pub struct Surface(RTree<Facet>);

impl Surface {
    pub fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let facet =
            |triangle: &[u32; 3]| Facet { vertices: *triangle, corners: triangle.map(|v| vertices[v as usize]) };
        Self(RTree::bulk_load(triangles.iter().map(facet).collect()))
    }

    /// Each triangle's nearest point within `reach`, nearest first.
    pub fn around(&self, point: Vec3, reach: f32) -> impl Iterator<Item = Nearest> + '_ {
        let facets = self.0.nearest_neighbor_iter_with_distance_2(point.into());
        facets.take_while(move |(_, squared)| *squared <= reach * reach).map(move |(facet, _)| {
            let ([a, b, c], weights) = (facet.corners, facet.nearest(point));
            Nearest {
                anchor: Anchor { vertices: facet.vertices, weights },
                position: facet.at(weights),
                normal: (b - a).cross(&(c - a)).try_normalize(0.0).unwrap_or_default(),
            }
        })
    }

    /// The nearest point that faces roughly the same way, so that one lip is not taken for the other.
    pub fn facing(&self, point: Vec3, normal: Vec3, reach: f32) -> Option<Nearest> {
        self.around(point, reach).take(40).find(|found| found.normal.dot(&normal) > 0.3 * normal.norm())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_point_may_be_inside_on_an_edge_or_at_a_corner() {
        let surface = Surface::new(&[Vec3::zeros(), Vec3::x() * 4.0, Vec3::y() * 4.0], &[[0, 1, 2]]);
        let nearest = |x, y| surface.around(Vec3::new(x, y, 1.0), 9.0).next().unwrap().position;
        assert_eq!(nearest(1.0, 2.0), Vec3::new(1.0, 2.0, 0.0));
        assert_eq!(nearest(4.0, 4.0), Vec3::new(2.0, 2.0, 0.0));
        assert_eq!(nearest(-1.0, -3.0), Vec3::zeros());
        assert!(surface.facing(Vec3::z(), -Vec3::z(), 9.0).is_none());
    }
}
