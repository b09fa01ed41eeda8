//! The skin round an opening, which is modelled in rings.

use mimetic_core::{Result, Vec3};

use crate::field::{Field, HELD};
use crate::graph::{Graph, best_by};

/// Rings further out than this belong to no opening.
const RINGS: i32 = 12;

pub struct Rim {
    /// Each vertex's ring: 0 on the edge, and negative on the lining inside.
    pub ring: Vec<i32>,
    /// The vertex on the edge that each one leads to.
    pub root: Vec<usize>,
    field: Field,
}

impl Rim {
    /// `edge` is a closed loop. What moves it fades over about `reach` millimetres, and is gone where `is_still`.
    pub fn new(skin: &Graph, edge: &[usize], reach: f32, is_still: impl Fn(usize, i32) -> bool) -> Result<Self> {
        let (mut ring, mut root) = (vec![RINGS; skin.len()], (0..skin.len()).collect::<Vec<_>>());
        edge.iter().for_each(|&point| ring[point] = 0);
        for step in 1..RINGS {
            for point in 0..skin.len() {
                let inner = skin.neighbours(point).filter(|&other| ring[point] == RINGS && ring[other] == step - 1);
                if let Some(inner) = best_by(inner, |&other| -(skin.points[other] - skin.points[point]).norm()) {
                    (ring[point], root[point]) = (step, root[inner]);
                }
            }
        }
        let lining = best_by(skin.pieces(|point| ring[point] != 0), |piece| -(piece.len() as f32));
        lining.into_iter().flatten().for_each(|point| ring[point] *= -1);
        let weight = |point: usize| match ring[point] == 0 || is_still(point, ring[point]) {
            true => HELD,
            false => skin.laplacian.areas[point] / (reach * reach),
        };
        Ok(Self { field: Field::new(&skin.laplacian, (0..skin.len()).map(weight).collect(), 0.0)?, ring, root })
    }

    /// Every vertex's motion, given that of some on the edge. The rest of the edge is still.
    pub fn spread(&self, edge: &[(usize, Vec3)]) -> Vec<Vec3> {
        let mut given = vec![Vec3::zeros(); self.ring.len()];
        edge.iter().for_each(|&(point, moved)| given[point] = moved);
        self.field.vectors(|point| given[point])
    }
}
