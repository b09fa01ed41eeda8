//! A layer of soft tissue under the face: prisms of neo-Hookean solid, which slide on the skull and the jaw.

use mimetic_core::{Anchor, Result, Vec3, Vec3d, ease, vertex_normals};
use mimetic_learn::sparse::{Entries, Factor};
use nalgebra::Matrix3;

use super::Material;
use crate::field::Field;
use crate::graph::{Graph, best_by, corner};
use crate::head::Head;
use crate::rigid::{Rigid, offset};

/// Two for each node: on the skin, and then under it.
pub type Moves = Vec<Vec3d>;
/// A weighted mean of the unknown points.
pub type Blend = Vec<(usize, f64)>;

struct Corner {
    /// The triangle on one face of the prism, and then both ends of one upright.
    points: [usize; 5],
    /// From the three edges to the deformation gradient.
    unshape: Matrix3<f64>,
}

struct Prism {
    corners: Vec<Corner>,
    volume: f64,
    stiffness: f64,
}

/// What holds a node's underside to the bone, which curves away as a ball does.
struct Bed {
    normal: Vec3d,
    radius: f64,
    slide: f64,
    /// Against sinking in, and against lifting off.
    press: [f64; 2],
}

pub struct Flesh {
    /// The head's point under each node.
    pub nodes: Vec<usize>,
    pub rest: Vec<Vec3d>,
    pub graph: Graph,
    node_of: Vec<Option<usize>>,
    thickness: Vec<f32>,
    bulk: f64,
    prisms: Vec<Prism>,
    /// Springs in place of the prisms that are too flat to be solid, as along a lip's edge.
    ties: Vec<[usize; 2]>,
    tie_stiffness: f64,
    beds: Vec<Bed>,
    jaw: Vec<f32>,
    /// From 0 above the jaw's lower edge to 1 well under it.
    throat: Vec<f32>,
}

/// From 0 on the face to 1 where the simulated skin ends: on the scalp, by the ears and down the neck.
pub fn edgeness(head: &Head, point: Vec3) -> f32 {
    let [brow, ear, chin] = [24, 15, 8].map(|mark| head.mark(mark));
    ease(brow.y + 55.0, brow.y + 90.0, point.y).max(ease(ear.z + 8.0, ear.z - 22.0, point.z)).max(ease(
        chin.y - 35.0,
        chin.y - 65.0,
        point.y,
    ))
}

/// The mesh of some nodes: each stands for the skin nearest it, and three that meet make a triangle.
/// Scraps that do not hang together with the rest are left out, since a fibre would tear them off.
fn coarsened(skin: &Graph, nodes: Vec<usize>, node_of: Vec<Option<usize>>) -> (Vec<usize>, Vec<Option<usize>>, Graph) {
    let mesh = |nodes: &[usize], node_of: &[Option<usize>]| {
        let coarse = skin.triangles.iter().filter_map(|corners| {
            let [a, b, c] = corners.map(|point| node_of[point as usize].map(|node| node as u32));
            Some([a?, b?, c?]).filter(|[a, b, c]| a != b && b != c && c != a)
        });
        Graph::new(nodes.iter().map(|&point| skin.points[point]).collect(), coarse.collect())
    };
    let mut kept = best_by(mesh(&nodes, &node_of).pieces(|_| true), |piece| piece.len() as f32).unwrap_or_default();
    kept.sort_unstable();
    let node_of: Vec<Option<usize>> = node_of.iter().map(|node| kept.binary_search(node.as_ref()?).ok()).collect();
    let nodes: Vec<usize> = kept.iter().map(|&node| nodes[node]).collect();
    let graph = mesh(&nodes, &node_of);
    (nodes, node_of, graph)
}

fn cofactor(matrix: &Matrix3<f64>) -> Matrix3<f64> {
    Matrix3::from_columns(&[0, 1, 2].map(|at| matrix.column((at + 1) % 3).cross(&matrix.column((at + 2) % 3))))
}

fn edges([a, b, c, top, bottom]: [usize; 5], at: &[Vec3d]) -> Matrix3<f64> {
    Matrix3::from_columns(&[at[b] - at[a], at[c] - at[a], at[top] - at[bottom]])
}

impl Corner {
    /// The gradient of each point's shape function.
    fn slopes(&self) -> [(usize, Vec3d); 5] {
        let ([a, b, c, top, bottom], [to_b, to_c, up]) =
            (self.points, [0, 1, 2].map(|row| self.unshape.row(row).transpose()));
        [(a, -to_b - to_c), (b, to_b), (c, to_c), (top, up), (bottom, -up)]
    }
}

impl Flesh {
    pub fn new(head: &Head, material: &Material) -> Result<Self> {
        let (at, outline) = (&head.graph.points, &head.outline);
        let to_lips = head.graph.distances(&outline.lips.both(), 200.0);
        let to_lids = head.to_lids(200.0);
        let to_feature = |point: usize| to_lips[point].min(to_lids[point] + 10.0);
        let holds =
            |point: usize| head.is_skin(point) && edgeness(head, at[point]) < 1.0 && to_feature(point).is_finite();
        let skin = Graph::new(at.clone(), head.graph.triangles_within(holds));
        let mut order: Vec<usize> =
            (0..at.len()).filter(|&point| holds(point) && skin.laplacian.areas[point] > 0.0).collect();
        order.sort_by(|&a, &b| to_feature(a).total_cmp(&to_feature(b)));
        let (nodes, node_of) = skin.nodes(order.into_iter(), |point| (2.9 + 0.085 * to_feature(point)).min(9.0));
        let (nodes, node_of, graph) = coarsened(&skin, nodes, node_of);
        let normals = vertex_normals(&graph.points, &graph.triangles);
        let normals =
            Field::blur(&graph.laplacian, 6.0)?.vectors(|node| normals[node].try_normalize(0.0).unwrap_or_default());
        let normal = |node: usize| (normals[node] + crate::fibres::outward(graph.points[node]) * 0.25).normalize();
        let thickness: Vec<f32> = graph.points.iter().map(|point| material.thickness_at(head, *point)).collect();
        let rest: Vec<Vec3d> = (0..nodes.len())
            .flat_map(|node| [0.0, thickness[node]].map(|depth| (graph.points[node] - normal(node) * depth).cast()))
            .collect();

        let prism = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|node| graph.points[node as usize]);
            let volume = f64::from((b - a).cross(&(c - a)).norm() / 2.0 * thickness[triangle[0] as usize]);
            let corner = |which: usize| {
                let ([a, b, c], upright) =
                    (triangle.map(|node| 2 * node as usize + which / 3), 2 * triangle[which % 3] as usize);
                let points = [a, b, c, upright, upright + 1];
                // Under a sharp ridge the underside shrinks to nothing, and such a corner says nothing.
                let shape =
                    Some(edges(points, &rest)).filter(|shape| shape.determinant().abs() > 0.4 * volume + 0.1)?;
                Some(Corner { points, unshape: shape.try_inverse()? })
            };
            let corners: Vec<Corner> = (0..6).filter_map(corner).collect();
            (corners.len() >= 3).then(|| Prism {
                corners,
                volume,
                stiffness: material.stiffness_at(head, (a + b + c) / 3.0).into(),
            })
        };
        let (chin, mouth_width) = (head.mark(8), outline.lips.width(at));
        let under_jaw = (head.mark(12) - chin).cross(&(head.mark(4) - chin)).normalize() * -1.0;
        let to_chin = head.graph.distances(&outline.marks[6..11], 50.0);
        let to_bridge = head.graph.distances(&[27, 28, 29].map(|mark| outline.marks[mark]), 30.0);
        let bed = |(node, &point): (usize, &usize)| {
            // Lips and cheeks lie on the teeth, and are not joined to them.
            let free = ease(48.0, 10.0, to_lips[point]);
            let firm = 1.0
                + 60.0 * edgeness(head, at[point]).powi(2)
                + 10.0 * ease(5.0, 1.0, to_lids[point])
                + 8.0 * ease(15.0, 50.0, at[point].y - head.mark(24).y)
                + 12.0 * ease(12.0, 3.0, to_bridge[point])
                + 16.0 * ease(44.0, 14.0, to_chin[point]) * head.jaw[point].powi(2);
            let grip = f64::from(material.grip * graph.laplacian.areas[node].max(1.0));
            let [slide, sink, lift] = [
                firm * (1.0 - 0.8 * free),
                14.0 - 12.0 * free * ease(0.2, 0.5, at[point].x.abs() / mouth_width),
                firm + 12.0 * (1.0 - free).powi(2) - 0.8 * free,
            ]
            .map(|share| grip * f64::from(share));
            Bed { normal: normal(node).cast(), radius: f64::from(90.0 - 45.0 * free), slide, press: [sink, lift] }
        };
        let prisms: Vec<Option<Prism>> = graph.triangles.iter().map(prism).collect();
        let flat = graph
            .triangles
            .iter()
            .zip(&prisms)
            .filter(|(_, prism)| prism.as_ref().is_none_or(|prism| prism.corners.len() < 6));
        let ties = flat
            .flat_map(|(nodes, _)| [0, 1, 2].map(|at| [nodes[at], nodes[(at + 1) % 3]].map(|node| 2 * node as usize)));
        Ok(Self {
            ties: ties.flat_map(|[a, b]| [[a, b], [a + 1, b + 1], [a, a + 1]]).collect(),
            tie_stiffness: (0.6 * material.stiffness).into(),
            prisms: prisms.into_iter().flatten().collect(),
            beds: nodes.iter().enumerate().map(bed).collect(),
            jaw: nodes.iter().map(|&point| head.jaw[point]).collect(),
            throat: graph.points.iter().map(|point| ease(5.0, 26.0, under_jaw.dot(&(point - chin)))).collect(),
            thickness,
            bulk: material.bulk.into(),
            nodes,
            rest,
            graph,
            node_of,
        })
    }

    /// The tissue within `reach` of a point at some depth under the skin.
    pub fn around(&self, head: &Head, under: &Anchor, depth: f32, reach: f32) -> Blend {
        let closest = || {
            best_by(0..self.nodes.len(), |&node| -(self.graph.points[node] - head.graph.points[corner(under)]).norm())
        };
        let Some(nearest) = self.node_of[corner(under)].or_else(closest) else { return Vec::new() };
        let (centre, low) =
            (under.blend(&head.graph.points), f64::from((depth / self.thickness[nearest]).clamp(0.0, 1.0)));
        let weight = |(node, _): (usize, f32)| {
            let nearness = (1.0 - (self.graph.points[node] - centre).norm_squared() / (reach * reach)).max(0.0);
            (
                node,
                f64::from(nearness.powi(2) * self.graph.laplacian.areas[node])
                    + if node == nearest { 1e-3 } else { 0.0 },
            )
        };
        let weights: Vec<(usize, f64)> = self
            .graph
            .around(nearest, reach + 3.0)
            .into_iter()
            .map(weight)
            .filter(|(_, weight)| *weight > 0.0)
            .collect();
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        weights
            .iter()
            .flat_map(|&(node, weight)| {
                [(2 * node, (1.0 - low) * weight / total), (2 * node + 1, low * weight / total)]
            })
            .collect()
    }

    /// A smooth rise of the underside.
    pub fn hill(&self, centre: Vec3, reach: f32, height: f32) -> impl Iterator<Item = (usize, Vec3d)> + '_ {
        let rise = move |(node, point): (usize, &Vec3)| {
            (2 * node + 1, self.beds[node].normal * f64::from(height * ease(reach, 0.0, (point - centre).norm())))
        };
        self.graph.points.iter().enumerate().map(rise).filter(|(_, rise)| *rise != Vec3d::zeros())
    }

    /// Where the bones alone would carry the tissue.
    pub fn carried(&self, jaw: &Rigid) -> Moves {
        let carry = |(point, at): (usize, &Vec3d)| {
            let moved = offset(jaw, at.cast()) * self.jaw[point / 2];
            // The throat does not give way, so the floor of the mouth bulges down in place of going back.
            (moved + Vec3::new(0.0, 0.35, -0.55) * (moved.z.min(0.0) * self.throat[point / 2])).cast()
        };
        self.rest.iter().enumerate().map(carry).collect()
    }

    /// The elastic energy, whose gradient is added to `forces`. `carried` is for this `jaw`.
    pub fn energy(&self, moves: &Moves, jaw: &Rigid, carried: &Moves, forces: &mut Moves) -> f64 {
        let mut energy = 0.0;
        for prism in &self.prisms {
            let (share, mut growth) = (1.0 / prism.corners.len() as f64, -1.0);
            let mut strains = [(Matrix3::zeros(), Matrix3::zeros()); 6];
            for (corner, (gradient, turned)) in prism.corners.iter().zip(&mut strains) {
                *gradient = edges(corner.points, moves) * corner.unshape + Matrix3::identity();
                *turned = cofactor(gradient);
                growth += share * gradient.column(0).dot(&turned.column(0));
                energy += 0.5 * prism.volume * prism.stiffness * share * (gradient.norm_squared() - 3.0);
            }
            // Volume is kept by the whole prism: corner by corner, the tissue would lock.
            let (weight, pressure) = (prism.volume * prism.stiffness, self.bulk * growth - 1.0);
            energy += weight * (0.5 * self.bulk * growth - 1.0) * growth;
            for (corner, (gradient, turned)) in prism.corners.iter().zip(&strains) {
                let pulls = (gradient + turned * pressure) * corner.unshape.transpose() * (weight * share);
                let [a, b, c, top, bottom] = corner.points;
                forces[a] -= pulls.column(0) + pulls.column(1);
                forces[b] += pulls.column(0);
                forces[c] += pulls.column(1);
                forces[top] += pulls.column(2);
                forces[bottom] -= pulls.column(2);
            }
        }
        for &[a, b] in &self.ties {
            let stretch = moves[a] - carried[a] - moves[b] + carried[b];
            energy += 0.5 * self.tie_stiffness * stretch.norm_squared();
            forces[a] += stretch * self.tie_stiffness;
            forces[b] -= stretch * self.tie_stiffness;
        }
        let turn = jaw.rotation.to_rotation_matrix().cast::<f64>();
        for (node, bed) in self.beds.iter().enumerate() {
            let (slid, normal) = (
                moves[2 * node + 1] - carried[2 * node + 1],
                bed.normal.lerp(&(turn * bed.normal), self.jaw[node].into()).normalize(),
            );
            let arm = slid + normal * bed.radius;
            let height = arm.norm() - bed.radius;
            let press = bed.press[usize::from(height > 0.0)];
            energy += 0.5 * (bed.slide * slid.norm_squared() + press * height * height);
            forces[2 * node + 1] += slid * bed.slide + arm * (press * height / arm.norm());
        }
        energy
    }

    /// The energy's curvature at rest, which shows the optimiser how the tissue hangs together.
    pub fn stiffness(&self) -> Result<Factor> {
        let mut entries = Entries::default();
        for prism in &self.prisms {
            let (share, weight) = (1.0 / prism.corners.len() as f64, prism.volume * prism.stiffness);
            let mut blocks: std::collections::BTreeMap<(usize, usize), Matrix3<f64>> = Default::default();
            let all: Vec<(usize, Vec3d)> = prism.corners.iter().flat_map(Corner::slopes).collect();
            for (first, (row, a)) in all.iter().enumerate() {
                for (second, (column, b)) in all.iter().enumerate().filter(|(_, (column, _))| column <= row) {
                    let block = blocks.entry((*row, *column)).or_default();
                    *block += a * b.transpose() * (weight * share * share * (self.bulk - 1.0));
                    if first / 5 == second / 5 {
                        *block += (Matrix3::identity() * a.dot(b) + b * a.transpose()) * (weight * share);
                    }
                }
            }
            for ((row, column), block) in blocks {
                (0..9).for_each(|at| entries.add(3 * row + at % 3, 3 * column + at / 3, block[at]));
            }
        }
        for (node, bed) in self.beds.iter().enumerate() {
            entries.add_square(
                (bed.press[0] * bed.press[1]).sqrt(),
                &[0, 1, 2].map(|axis| (6 * node + 3 + axis, bed.normal[axis])),
            );
            for axis in 0..3 {
                entries.add(6 * node + 3 + axis, 6 * node + 3 + axis, bed.slide);
            }
        }
        for ([a, b], axis) in self.ties.iter().flat_map(|ends| (0..3).map(move |axis| (ends, axis))) {
            entries.add_square(self.tie_stiffness, &[(3 * a + axis, 1.0), (3 * b + axis, -1.0)]);
        }
        entries.factorise(3 * self.rest.len())
    }

    /// The mean change of volume, up or down, of the tissue that a pose moves most.
    pub fn volume_change(&self, moves: &Moves) -> f64 {
        let least = 0.25 * moves.iter().map(Vec3d::norm).fold(0.0, f64::max);
        let (mut change, mut total) = (0.0, 1e-9);
        for prism in self.prisms.iter().filter(|prism| moves[prism.corners[0].points[0]].norm() > least) {
            let growths = prism
                .corners
                .iter()
                .map(|corner| (edges(corner.points, moves) * corner.unshape + Matrix3::identity()).determinant() - 1.0);
            change += prism.volume * growths.sum::<f64>().abs() / prism.corners.len() as f64;
            total += prism.volume;
        }
        change / total
    }
}
