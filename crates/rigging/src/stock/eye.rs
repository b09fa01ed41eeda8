//! An eyeball, and the lids that slide over it.

use std::f32::consts::TAU;
use std::ops::Range;

use mimetic_core::{Result, Vec3, ease};

use super::loose::{Loose, grid};
use super::rim::Rim;
use crate::graph::Graph;

/// In millimetres, out to the cornea. Eyeballs hardly differ from one adult to the next.
const RADIUS: f32 = 13.0;
const IRIS: f32 = 11.7 / 2.0;
const PUPIL: f32 = 2.0;
const SPOKES: usize = 24;
/// The radii of the rings in front, and the degrees from the pupil of those behind.
const FRONT: [f32; 8] = [1.0, PUPIL - 0.15, PUPIL + 0.15, 3.7, 5.1, IRIS - 0.15, IRIS, IRIS + 0.15];
const BEHIND: [f32; 8] = [36.0, 47.0, 59.0, 73.0, 90.0, 110.0, 132.0, 156.0];
const IRIS_RING: usize = 6;
/// From the ball to the middle of the lids' edges and at least to the skin beyond, and the least to any edge.
const LID: f32 = 1.4;
const CLEARANCE: f32 = 0.6;
/// Between shut lids.
const APART: f32 = 0.04;

/// The colour of the pupil's middle, of each ring, and of the back.
pub fn colours(iris: Vec3) -> Vec<Vec3> {
    let (black, white, veined) = (Vec3::repeat(0.004), Vec3::new(0.74, 0.7, 0.66), Vec3::new(0.66, 0.47, 0.43));
    let front = [black, black, black, iris * 0.8, iris * 1.15, iris, iris * 0.4, (iris * 0.4).lerp(&white, 0.4), white];
    let behind = (0..=BEHIND.len()).map(|ring| white.lerp(&veined, (ring as f32 / 4.0).min(1.0)));
    front.into_iter().chain(behind).collect()
}

/// About the origin, looking along Z. The middle of the pupil is the first vertex.
pub fn ball() -> Loose {
    let angles = FRONT.map(|radius| (radius / RADIUS).asin()).into_iter().chain(BEHIND.map(f32::to_radians));
    let (mut vertices, mut rows) = (vec![Vec3::z() * RADIUS], vec![0]);
    for (ring, angle) in angles.enumerate() {
        let spokes = (0..SPOKES).map(|spoke| (TAU * spoke as f32 / SPOKES as f32).sin_cos());
        vertices.extend(spokes.map(|(y, x)| Vec3::new(x * angle.sin(), y * angle.sin(), angle.cos()) * RADIUS));
        rows.extend([ring + 1; SPOKES]);
    }
    let (rings, back) = (FRONT.len() + BEHIND.len(), vertices.len());
    vertices.push(Vec3::z() * -RADIUS);
    rows.push(rings + 1);
    let vertex =
        |row: usize, spoke: usize| if row == 0 { 0 } else { (1 + (row - 1) * SPOKES + spoke % SPOKES).min(back) };
    Loose { vertices, triangles: grid([rings + 2, SPOKES + 1], vertex), rows }
}

/// The ring at the edge of the iris, on a ball that starts at this vertex.
pub fn iris_edge(first: usize) -> Range<usize> {
    first + 1 + IRIS_RING * SPOKES..first + 1 + (IRIS_RING + 1) * SPOKES
}

pub struct Lids {
    pub rim: Rim,
    /// The upper edge and the lower, from the nose outwards.
    pub pairs: Vec<[usize; 2]>,
}

impl Lids {
    pub fn new(skin: &Graph, pairs: &[[usize; 2]]) -> Result<Self> {
        let rim = Rim::new(skin, pairs.as_flattened(), 16.0, |_, ring| !(-3..10).contains(&ring))?;
        Ok(Self { rim, pairs: pairs.to_vec() })
    }

    /// Where the eyeball is, behind these lids.
    pub fn centre(&self, vertices: &[Vec3]) -> Vec3 {
        let middle = |at: usize| self.pairs[at].map(|point| vertices[point]).iter().sum::<Vec3>() / 2.0;
        let edges: Vec<Vec3> = self.pairs[5..8].as_flattened().iter().map(|&point| vertices[point]).collect();
        // The upper lid covers the top of the iris, and the lower only touches it.
        let mut centre = edges.iter().sum::<Vec3>() / edges.len() as f32 + Vec3::y() * 0.9;
        centre.x = middle(0).x * 0.47 + middle(self.pairs.len() - 1).x * 0.53;
        let depth = |edge: &Vec3| ((RADIUS + LID).powi(2) - (edge - centre).xy().norm_squared()).max(0.0).sqrt();
        centre - Vec3::z() * edges.iter().map(depth).sum::<f32>() / edges.len() as f32
    }

    /// Lays the lids' lining on the eyeball, and gives its centre.
    pub fn seat(&self, vertices: &mut [Vec3]) -> Vec3 {
        let centre = self.centre(vertices);
        for (vertex, &ring) in vertices.iter_mut().zip(&self.rim.ring) {
            let Some(way) = (*vertex - centre).try_normalize(1e-3) else { continue };
            let least = RADIUS + if ring == 0 { CLEARANCE } else { LID };
            match ring {
                ..-1 => *vertex = centre + way * (RADIUS - 1.0),
                -1 => *vertex = centre + way * RADIUS,
                _ if (*vertex - centre).norm() < least => *vertex = centre + way * least,
                _ => {}
            }
        }
        centre
    }

    /// Turns the skin that a muscle would press into the eyeball, so that it slides over it.
    pub fn deflect(&self, vertices: &[Vec3], moves: &mut [Vec3]) {
        let centre = self.centre(vertices);
        for (moved, vertex) in moves[..self.rim.ring.len()].iter_mut().zip(vertices) {
            let (way, far) = ((vertex - centre).normalize(), (vertex - centre).norm() - RADIUS);
            *moved -= way * moved.dot(&way).min(0.0) * ease(9.0, 3.0, far);
        }
    }

    /// The skin's motion as the upper lid alone shuts the eye, and as the lower alone does.
    pub fn slides(&self, vertices: &[Vec3]) -> [Vec<Vec3>; 2] {
        let centre = self.centre(vertices);
        [(0, -1.0), (1, 1.0)].map(|(lid, way): (usize, f32)| {
            let travel =
                |pair: &[usize; 2]| (pair[lid], (vertices[pair[0]] - vertices[pair[1]] - Vec3::z() * APART) * way);
            let mut moves = self.rim.spread(&self.pairs.iter().map(travel).collect::<Vec<_>>());
            for (point, &ring) in self.rim.ring.iter().enumerate() {
                // A lid's margin is stiff, and goes as a whole.
                let stiff = match ring {
                    -2..=2 => 1.0,
                    3 => 0.6,
                    4 => 0.3,
                    _ => 0.0,
                };
                moves[point] = moves[point].lerp(&moves[self.rim.root[point]], stiff);
                let (rest, arm) = (vertices[point] - centre, vertices[point] + moves[point] - centre);
                if ring > 0 {
                    moves[point] += arm * (rest.norm().min(RADIUS + 1.2 * LID) / arm.norm().max(1e-3) - 1.0).max(0.0);
                }
            }
            moves
        })
    }
}
