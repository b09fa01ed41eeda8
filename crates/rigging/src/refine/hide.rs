//! The rig's skin as one sheet, over which what is learned at the points is spread.

use mimetic_core::{Anchor, MorphMesh, Result, Shape, Vec3, ease};

use crate::field::Field;
use crate::graph::{Graph, best_by, corner};

/// Skin that is this many millimetres apart tends to be wrong alike.
const ALIKE: f32 = 9.0;
/// The weight of a point that is always seen.
const TRUST: f32 = 2.5;

pub struct Hide {
    graph: Graph,
    /// Each vertex's point of the graph.
    weld: Vec<u32>,
    anchors: Vec<Anchor>,
    /// For each anchor and each of its corners, the point and the anchor's weight on it.
    shares: Vec<(usize, usize, f32)>,
    weights: Vec<f32>,
    field: Field,
}

impl Hide {
    /// `seen` says how well each anchor is seen, from 0 to 1. What is learned `fades` over so many millimetres of skin
    /// that no camera sees.
    pub fn new(mesh: &MorphMesh, anchors: &[Anchor], seen: &[f32], fades: f32) -> Result<Self> {
        let (graph, weld) = Graph::welded(&mesh.vertices, &mesh.triangles);
        let welded =
            |anchor: &Anchor| Anchor { vertices: anchor.vertices.map(|vertex| weld[vertex as usize]), ..*anchor };
        let (anchors, areas) = (Vec::from_iter(anchors.iter().map(welded)), &graph.laplacian.areas);
        // Eyeballs and teeth are pieces of their own, and stay as they are.
        let skin = best_by(graph.pieces(|_| true), |piece| piece.iter().map(|&point| areas[point]).sum());
        let mut is_skin = vec![false; graph.len()];
        skin.into_iter().flatten().for_each(|point| is_skin[point] = true);
        let (mut shares, mut weights) = (Vec::new(), Vec::from_iter(areas.iter().map(|area| area / fades.powi(2))));
        for (at, anchor) in anchors.iter().enumerate().filter(|(_, anchor)| is_skin[corner(anchor)]) {
            for (point, share) in anchor.vertices.into_iter().zip(anchor.weights) {
                shares.push((at, point as usize, TRUST * seen[at] * share));
                weights[point as usize] += TRUST * seen[at] * share;
            }
        }
        let field = Field::new(&graph.laplacian, weights.clone(), ALIKE * ALIKE / 2.0)?;
        Ok(Self { graph, weld, anchors, shares, weights, field })
    }

    /// How far each of these shapes moves the skin within about `length` of each anchor.
    pub fn reaches<'a>(&self, shapes: impl Iterator<Item = &'a Shape>, length: f32) -> Result<Vec<Vec<f32>>> {
        let blur = Field::blur(&self.graph.laplacian, length)?;
        let reach = |shape: &Shape| {
            let mut sizes = vec![Vec3::zeros(); self.graph.len()];
            shape
                .offsets
                .iter()
                .for_each(|(vertex, offset)| sizes[self.weld[*vertex as usize] as usize].x = offset.norm());
            let blurred = blur.vectors(|point| sizes[point]);
            self.anchors.iter().map(|anchor| anchor.blend(&blurred).x.max(0.0)).collect()
        };
        Ok(shapes.map(reach).collect())
    }

    /// A smooth motion of the vertices that keeps near each anchor's.
    pub fn spread(&self, motion: impl Fn(usize) -> Vec3) -> Shape {
        let mut sums = vec![Vec3::zeros(); self.graph.len()];
        self.shares.iter().for_each(|&(anchor, point, share)| sums[point] += motion(anchor) * share);
        let moves = self.field.vectors(|point| sums[point] / self.weights[point]);
        let faded = |motion: Vec3| motion * ease(0.002, 0.01, motion.norm());
        Shape::from_dense("", self.weld.iter().map(|&point| faded(moves[point as usize])))
    }
}
