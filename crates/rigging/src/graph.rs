//! A mesh as a graph, for distances that go round a mouth and not across it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use mimetic_core::{Anchor, Laplacian, Vec3, vertex_normals};

#[derive(Debug, Clone)]
pub struct Graph {
    pub points: Vec<Vec3>,
    pub triangles: Vec<[u32; 3]>,
    pub laplacian: Laplacian,
}

/// The least and the greatest corner.
pub fn bounds(points: impl IntoIterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.into_iter().map(|point| (point, point)).reduce(|a, b| (a.0.inf(&b.0), a.1.sup(&b.1))).unwrap_or_default()
}

pub fn best_by<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f32) -> Option<T> {
    items.into_iter().map(|item| (score(&item), item)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

/// The corner that an anchor is nearest.
pub fn corner(anchor: &Anchor) -> usize {
    anchor.vertices[Vec3::from(anchor.weights).imax()] as usize
}

impl Graph {
    pub fn new(points: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Self {
        Self { laplacian: Laplacian::new(&points, &triangles), points, triangles }
    }

    /// Joins what a UV seam split, and gives each vertex's point. Lips that touch face each other, and stay apart.
    pub fn welded(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Self, Vec<u32>) {
        let (least, most) = bounds(vertices.iter().copied());
        let (normals, on_border) = (vertex_normals(vertices, triangles), Laplacian::new(vertices, triangles).on_border);
        let (mut points, mut weld, mut borders) = (Vec::new(), Vec::new(), HashMap::<_, Vec<usize>>::new());
        for (vertex, position) in vertices.iter().enumerate() {
            let twins = borders
                .entry(((position - least) / (most - least).max() * 1e6).map(|at| at.round() as i64))
                .or_default();
            let twin = twins.iter().find(|&&twin| on_border[vertex] && normals[twin].angle(&normals[vertex]) < 2.0);
            weld.push(twin.map_or(points.len() as u32, |&twin| weld[twin]));
            if twin.is_none() {
                points.push(*position);
                twins.extend(on_border[vertex].then_some(vertex));
            }
        }
        let joined = triangles.iter().map(|triangle| triangle.map(|vertex| weld[vertex as usize]));
        (Self::new(points, joined.filter(|[a, b, c]| a != b && b != c && c != a).collect()), weld)
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn neighbours(&self, point: usize) -> impl Iterator<Item = usize> + '_ {
        self.laplacian.rows[point].iter().map(|(other, _)| *other as usize)
    }

    pub fn triangles_within(&self, holds: impl Fn(usize) -> bool) -> Vec<[u32; 3]> {
        self.triangles.iter().copied().filter(|triangle| triangle.iter().all(|&point| holds(point as usize))).collect()
    }

    /// The connected pieces of the points that `holds` accepts.
    pub fn pieces(&self, holds: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let mut waiting: Vec<bool> = (0..self.len()).map(holds).collect();
        let mut pieces = Vec::new();
        for seed in 0..self.len() {
            let (mut piece, mut pending) = (Vec::new(), vec![seed]);
            while let Some(point) = pending.pop() {
                if std::mem::take(&mut waiting[point]) {
                    piece.push(point);
                    pending.extend(self.neighbours(point));
                }
            }
            pieces.extend((!piece.is_empty()).then_some(piece));
        }
        pieces
    }

    /// Visits points in order of their distance along edges, and goes on from those that `visit` accepts.
    pub fn spread(&self, seeds: impl IntoIterator<Item = (usize, f32)>, mut visit: impl FnMut(usize, f32) -> bool) {
        // The bits of floats that are not negative rise as the floats do.
        let mut pending: BinaryHeap<_> =
            seeds.into_iter().map(|(point, far)| Reverse((far.to_bits(), point))).collect();
        let mut best: HashMap<usize, u32> = HashMap::new();
        while let Some(Reverse((bits, point))) = pending.pop() {
            if best.get(&point).is_some_and(|best| *best < bits) || !visit(point, f32::from_bits(bits)) {
                continue;
            }
            best.insert(point, 0);
            for other in self.neighbours(point) {
                let through = (f32::from_bits(bits) + (self.points[other] - self.points[point]).norm()).to_bits();
                if best.get(&other).is_none_or(|best| through < *best) {
                    best.insert(other, through);
                    pending.push(Reverse((through, other)));
                }
            }
        }
    }

    /// From the nearest of some anchors, and infinite beyond `reach`.
    pub fn distances(&self, from: &[Anchor], reach: f32) -> Vec<f32> {
        let corners = |anchor: &Anchor| {
            anchor
                .vertices
                .map(|point| (point as usize, (self.points[point as usize] - anchor.blend(&self.points)).norm()))
        };
        let mut distances = vec![f32::INFINITY; self.len()];
        self.spread(from.iter().flat_map(corners), |point, far| {
            let is_nearer = far <= reach && far < distances[point];
            distances[point] = if is_nearer { far } else { distances[point] };
            is_nearer
        });
        distances
    }

    /// The points within `reach`, with distances that are straight wherever the surface nearly is.
    pub fn around(&self, centre: usize, reach: f32) -> Vec<(usize, f32)> {
        /// The most that following edges adds to a straight way.
        const DETOUR: f32 = 1.42;
        let mut found = Vec::new();
        self.spread([(centre, 0.0)], |point, far| {
            let distance = (self.points[point] - self.points[centre]).norm().max(far / DETOUR);
            found.extend((distance < reach).then_some((point, distance)));
            distance < reach
        });
        found
    }

    /// The shortest way along edges, if there is any.
    pub fn path(&self, from: usize, to: usize) -> Option<Vec<usize>> {
        let distances = self.distances(&[Anchor::on_vertex(to as u32)], f32::INFINITY);
        let onward = |&here: &usize| {
            let nearer = self.neighbours(here).filter(|&next| distances[next] < distances[here]);
            best_by(nearer, |&next| -distances[next] - (self.points[next] - self.points[here]).norm())
        };
        distances[from].is_finite().then(|| std::iter::successors(Some(from), onward).collect())
    }

    /// Picks nodes in the order of `candidates`, each `spacing` from the others. Also gives every point's nearest.
    pub fn nodes(
        &self,
        candidates: impl Iterator<Item = usize>,
        spacing: impl Fn(usize) -> f32,
    ) -> (Vec<usize>, Vec<Option<usize>>) {
        let (mut nodes, mut nearest) = (Vec::new(), vec![(f32::INFINITY, None); self.len()]);
        for candidate in candidates {
            if nearest[candidate].0 >= spacing(candidate) {
                self.spread([(candidate, 0.0)], |point, far| {
                    let is_nearer = far < nearest[point].0 && far < 3.0 * spacing(candidate);
                    nearest[point] = if is_nearer { (far, Some(nodes.len())) } else { nearest[point] };
                    is_nearer
                });
                nodes.push(candidate);
            }
        }
        (nodes, nearest.into_iter().map(|(_, node)| node).collect())
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    /// A square of millimetre cells.
    pub fn sheet(side: u32) -> Graph {
        let points = (0..side * side).map(|at| Vec3::new((at % side) as f32, (at / side) as f32, 0.0)).collect();
        let cells = (0..side * (side - 1)).filter(|at| at % side != side - 1);
        Graph::new(points, cells.flat_map(|at| [[at, at + 1, at + side + 1], [at, at + side + 1, at + side]]).collect())
    }

    #[test]
    fn a_seam_is_welded_and_lips_that_touch_are_not() {
        let [a, b, c, d] = [Vec3::zeros(), Vec3::x(), Vec3::y(), -Vec3::y()];
        let triangles = [[0, 1, 2], [3, 4, 5]];
        assert_eq!(Graph::welded(&[a, b, c, b, a, d], &triangles).1, [0, 1, 2, 1, 0, 3]);
        assert_eq!(Graph::welded(&[a, b, c, b, a, c + Vec3::z() * 0.1], &triangles).0.len(), 6);
    }

    #[test]
    fn distances_go_round_a_slit() {
        let whole = sheet(9);
        let slit = Graph::new(whole.points.clone(), whole.triangles_within(|point| point / 9 != 4 || point % 9 > 5));
        let reaches = |graph: &Graph| graph.around(27, 3.0).iter().any(|(point, _)| *point == 45);
        assert!(reaches(&whole) && !reaches(&slit));
        assert!(slit.path(27, 45).unwrap().contains(&42));
    }
}
