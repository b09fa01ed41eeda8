//! The same flesh as tetrahedra, with every node free: what the weights are measured against.

use mimetic_core::Vec3;
use mimetic_learn::Matrix;
use mimetic_learn::sparse::Entries;
use nalgebra::{Matrix4, Vector4};

use crate::elasticity::{Jet, Site, Tangent};
use crate::layer::Column;
use crate::model::{NET, WEIGHTS};
use crate::quadrature::{Quadrature, Tap, beneath, slopes_of, within};
use crate::stepper::{Coordinates, Solver, Space};
use crate::{Fields, Layer, Tissue};

const SHEETS: usize = 4;

pub struct Elements {
    pub flesh: Quadrature<4>,
    /// Those that are free to move, each with a node for each height.
    pub columns: Vec<Column>,
}

impl Elements {
    pub fn new(layer: &Layer, tissue: &Tissue) -> Self {
        let all: Vec<Column> = NET.places.iter().map(|place| layer.column(*place, tissue)).collect();
        let free: Vec<usize> = (0..all.len()).filter(|&column| all[column].freedom > 0.0).collect();
        let tap = |(column, level): (usize, usize), jet: Vector4<f32>| match free.binary_search(&column) {
            Ok(at) => Tap { node: at * (SHEETS + 1) + level, jet },
            Err(_) => Tap { node: 0, jet: Vector4::zeros() },
        };
        let (mut sites, mut taps) = (Vec::new(), Vec::new());
        for triangle in &NET.triangles {
            // In this order, neighbouring prisms cut their common side along the same diagonal.
            let mut sorted = *triangle;
            sorted.sort_unstable();
            let ([a, b, c], corners) = (sorted, triangle.map(|column| &all[column]));
            for (low, high) in (0..SHEETS).map(|sheet| (sheet, sheet + 1)) {
                for nodes in [(a, low), (b, low), (c, low), (a, high), (b, high), (c, high)].windows(4) {
                    let at: [Vec3; 4] =
                        std::array::from_fn(|node| all[nodes[node].0].at(nodes[node].1 as f32 / SHEETS as f32));
                    let (slopes, volume) = slopes_of([1, 2, 3].map(|node| at[node] - at[0]));
                    let slope =
                        |node: usize| if node == 0 { -slopes.column_sum() } else { slopes.column(node - 1).into() };
                    sites.push(within(corners, at.iter().sum::<Vec3>() / 4.0, volume / 6.0));
                    taps.push(std::array::from_fn(|node| tap(nodes[node], slope(node).insert_row(0, 0.25))));
                }
            }
            sites.push(beneath(corners, 1.0));
            taps.push(
                [(a, 1.0), (b, 1.0), (c, 1.0), (c, 0.0)]
                    .map(|(column, used)| tap((column, 0), Vector4::x() * used / 3.0)),
            );
        }
        Self {
            flesh: Quadrature { sites, taps }.sized(layer.size()),
            columns: free.iter().map(|&column| all[column]).collect(),
        }
    }

    pub fn tetrahedra(&self) -> usize {
        self.flesh.sites.iter().filter(|site| site.volume > 0.0).count()
    }

    /// The node on the skin above a column.
    pub fn top(column: usize) -> usize {
        column * (SHEETS + 1) + SHEETS
    }

    /// The learned weights at each node.
    pub fn sample(&self, fields: &Fields) -> Matrix {
        let on_skin = fields.at(&self.columns.iter().map(|column| column.place).collect::<Vec<_>>());
        Matrix::from_fn(WEIGHTS, self.functions(), |weight, node| {
            let (column, level) = (node / (SHEETS + 1), node % (SHEETS + 1));
            on_skin[(weight, column)] * self.columns[column].profile(level as f32 / SHEETS as f32)[0]
        })
    }

    /// Of a form on fields with this many components, which gives a block for each pair of them at each site.
    pub fn factorise_form<const N: usize>(&self, form: impl Fn(usize) -> [[Matrix4<f64>; N]; N]) -> Option<Solver> {
        let mut entries = Entries::default();
        for (site, taps) in self.flesh.taps.iter().enumerate() {
            let (blocks, used) = (form(site), || taps.iter().filter(|tap| tap.jet != Vector4::zeros()));
            for (tap, (row, other)) in used().flat_map(|tap| (0..N * N).map(move |pair| (tap, (pair / N, pair % N)))) {
                let pulled = blocks[row][other].tr_mul(&tap.jet.cast());
                used().for_each(|to| entries.add(N * tap.node + row, N * to.node + other, pulled.dot(&to.jet.cast())));
            }
        }
        let factor = entries.factorise(N * self.functions()).ok()?;
        Some(Box::new(move |values| factor.solve(values)))
    }
}

impl Space for Elements {
    fn sites(&self) -> &[Site] {
        &self.flesh.sites
    }

    fn functions(&self) -> usize {
        self.columns.len() * (SHEETS + 1)
    }

    fn at_sites(&self, coordinates: &Coordinates) -> Vec<Jet> {
        let share = |tap: &Tap| coordinates.column(tap.node) * tap.jet.cast::<f64>().transpose();
        self.flesh.taps.iter().map(|taps| taps.iter().map(share).sum()).collect()
    }

    fn gather(&self, pulls: &[Jet]) -> Coordinates {
        let mut sums = Coordinates::zeros(self.functions());
        for (taps, pull) in self.flesh.taps.iter().zip(pulls) {
            taps.iter().for_each(|tap| sums.column_mut(tap.node).axpy(1.0, &(pull * tap.jet.cast::<f64>()), 1.0));
        }
        sums
    }

    fn factorise(&self, tangent: &dyn Fn(usize) -> Tangent) -> Option<Solver> {
        self.factorise_form(tangent)
    }
}
