//! The lips, which meet along one line.

use mimetic_core::{Result, Vec3};

use super::add;
use super::cut::Cut;
use super::rim::Rim;
use crate::graph::Graph;

/// From the lower lip to the upper, in millimetres. Vertices in one place would be taken for a seam, and joined.
const APART: Vec3 = Vec3::new(0.0, 0.0, 0.03);
/// Each ring of the lining keeps this much further from the other lip.
const LINING: f32 = 0.25;

pub struct Lips {
    pub rim: Rim,
    pub stations: Vec<[usize; 3]>,
}

impl Lips {
    pub fn new(skin: &Graph, cut: &Cut) -> Result<Self> {
        let edge = [cut.lips.as_flattened(), &cut.lip_corners].concat();
        Ok(Self { rim: Rim::new(skin, &edge, 6.0, |_, ring| ring > 10)?, stations: cut.lips.clone() })
    }

    /// 1 for a vertex on the upper lip, -1 on the lower and 0 at a corner.
    pub fn side(&self, point: usize) -> f32 {
        let root = self.rim.root[point];
        let side = |station: &[usize; 3]| Some([1.0, -1.0, -1.0][station.iter().position(|at| *at == root)?]);
        self.stations.iter().find_map(side).unwrap_or(0.0)
    }

    /// Makes the upper edge's places or motions those of the lower plus `gap`. The lower lip goes `share` of the way.
    pub fn join(&self, values: &mut [Vec3], gap: Vec3, share: f32) {
        let excess = |values: &[Vec3], &[upper, a, b]: &[usize; 3]| values[upper] - (values[a] + values[b]) / 2.0 - gap;
        let paired = self.stations.iter().filter(|[_, a, b]| a == b);
        let lower: Vec<_> = paired.map(|station| (station[1], excess(values, station) * share)).collect();
        add(values, 1.0, &self.rim.spread(&lower));
        let upper: Vec<_> = self.stations.iter().map(|station| (station[0], -excess(values, station))).collect();
        add(values, 1.0, &self.rim.spread(&upper));
    }

    /// Brings a head's lips together, so that they touch at their edges and nowhere behind.
    pub fn shut(&self, vertices: &mut [Vec3]) {
        self.join(vertices, APART, 0.5);
        for (point, &ring) in self.rim.ring.iter().enumerate().filter(|(_, ring)| (-2..0).contains(*ring)) {
            let (side, above) = (self.side(point), vertices[point].y - vertices[self.rim.root[point]].y);
            vertices[point].y += side * (-ring as f32 * LINING - side * above).max(0.0);
        }
    }
}
