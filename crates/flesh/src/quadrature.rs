//! Points in the flesh, over which its energies are summed.

use std::collections::HashMap;

use mimetic_core::{Vec3, Vec3d};
use nalgebra::{Matrix3, Vector4};

use crate::chart::{Place, freedom, spread};
use crate::elasticity::Site;
use crate::layer::Column;

/// Gauss's two points.
const HEIGHTS: [f32; 2] = [0.211_324_9, 0.788_675_1];
/// Between the places of the lattice that training and the finite elements use.
pub const LATTICE: f32 = 6.0;

/// What a node adds to a field's value at a site, and to its three slopes.
#[derive(Debug, Clone, Copy)]
pub struct Tap {
    pub node: usize,
    pub jet: Vector4<f32>,
}

/// Triangles on the chart.
pub struct Net {
    pub places: Vec<Place>,
    pub triangles: Vec<[usize; 3]>,
    /// How many times its own area each stands for.
    share: f32,
}

impl Net {
    pub fn lattice(spacing: f32) -> Self {
        let all: HashMap<[i32; 2], Place> =
            spread(spacing, 2.0 * spacing).into_iter().map(|(place, cell)| (cell, place)).collect();
        let (mut places, mut numbers, mut triangles) = (Vec::new(), HashMap::new(), Vec::new());
        for (_, [x, y]) in spread(spacing, 2.0 * spacing) {
            for cells in [[[x, y], [x + 1, y], [x, y + 1]], [[x + 1, y], [x + 1, y + 1], [x, y + 1]]] {
                if cells.iter().any(|cell| all.get(cell).is_some_and(|place| freedom(*place) > 0.0)) {
                    triangles.push(cells.map(|cell| {
                        *numbers.entry(cell).or_insert_with(|| {
                            places.push(all[&cell]);
                            places.len() - 1
                        })
                    }));
                }
            }
        }
        Self { places, triangles, share: 1.0 }
    }

    /// Little triangles this far apart, each of which measures the slopes at one point.
    pub fn scattered(spacing: f32) -> Self {
        const SIDE: f32 = 2.0;
        let corners = [[-0.5, -0.288_675], [0.5, -0.288_675], [0.0, 0.577_35]].map(|corner| Place::from(corner) * SIDE);
        let middles = spread(spacing, 0.0).into_iter().map(|(place, _)| place).filter(|place| freedom(*place) > 0.0);
        let places: Vec<Place> = middles.flat_map(|middle| corners.map(|corner| middle + corner)).collect();
        let triangles = (0..places.len() / 3).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]).collect();
        Self { places, triangles, share: 2.0 * (spacing / SIDE).powi(2) }
    }
}

/// Sites, each with the nodes that give a field there.
pub struct Quadrature<const TAPS: usize> {
    pub sites: Vec<Site>,
    pub taps: Vec<[Tap; TAPS]>,
}

fn mean<T: std::iter::Sum + std::ops::Div<f32, Output = T>>(columns: [&Column; 3], value: impl Fn(&Column) -> T) -> T {
    columns.into_iter().map(value).sum::<T>() / 3.0
}

/// A volume of the flesh of three columns.
pub fn within(columns: [&Column; 3], position: Vec3, volume: f32) -> Site {
    Site {
        position: position.cast(),
        volume: volume.into(),
        mass: (volume * mean(columns, |column| column.matter.density)).into(),
        damping: mean(columns, |column| column.matter.damping).into(),
        shear: (volume * mean(columns, |column| column.matter.stiffness)).into(),
        ..Site::default()
    }
}

/// Where three columns meet the bone.
pub fn beneath(columns: [&Column; 3], share: f32) -> Site {
    let [a, b, c] = columns.map(|column| column.at(0.0));
    let area: Vec3d = ((b - a).cross(&(c - a)) * 0.5 * share).cast();
    Site {
        position: ((a + b + c) / 3.0).cast(),
        grip: area.norm() * f64::from(mean(columns, |column| column.matter.stiffness / column.matter.slack)),
        normal: area.try_normalize(0.0).unwrap_or_default(),
        ..Site::default()
    }
}

/// Takes the differences along three edges to slopes, and gives the volume of the edges' box.
pub fn slopes_of(edges: [Vec3; 3]) -> (Matrix3<f32>, f32) {
    let edges = Matrix3::from_columns(&edges);
    (edges.try_inverse().unwrap_or_default().transpose(), edges.determinant().abs())
}

impl Quadrature<3> {
    /// The sites of each triangle, which are two in the flesh and then one on the bone.
    pub const EACH: usize = 3;

    /// For fields that are given at the net's places, whose `columns` these are.
    pub fn new(net: &Net, columns: &[Column]) -> Self {
        let (mut sites, mut taps) = (Vec::new(), Vec::new());
        for triangle in &net.triangles {
            let corners = triangle.map(|node| &columns[node]);
            for height in HEIGHTS {
                let [a, b, c] = corners.map(|column| column.at(height));
                let (slopes, volume) = slopes_of([b - a, c - a, -mean(corners, |column| column.down)]);
                sites.push(within(corners, (a + b + c) / 3.0, 0.25 * volume * net.share));
                taps.push([(0, -1.0, -1.0), (1, 1.0, 0.0), (2, 0.0, 1.0)].map(|(corner, first, second)| {
                    let [value, rate] = corners[corner].profile(height);
                    let slope = slopes * Vec3::new(first * value, second * value, rate / 3.0);
                    Tap { node: triangle[corner], jet: slope.insert_row(0, value / 3.0) }
                }));
            }
            sites.push(beneath(corners, net.share));
            taps.push(triangle.map(|node| Tap { node, jet: Vector4::x() * columns[node].profile(0.0)[0] / 3.0 }));
        }
        Self { sites, taps }
    }
}

impl<const TAPS: usize> Quadrature<TAPS> {
    pub fn mass(&self) -> f64 {
        self.sites.iter().map(|site| site.mass).sum()
    }

    /// Makes a head of another size move in face space as it does in its own.
    pub fn sized(mut self, size: f32) -> Self {
        self.sites.iter_mut().for_each(|site| site.mass *= f64::from(size * size));
        self
    }
}
