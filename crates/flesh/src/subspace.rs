//! The displacements that the weights allow: each weight, times an affine function of position.

use mimetic_core::Vec3;
use mimetic_learn::{Matrix, product, transposed};
use nalgebra::{DMatrix, DVectorViewMut, Matrix4};

use crate::elasticity::{Jet, Site, Tangent, affine, affine_jets};
use crate::losses::{Jets, jets};
use crate::model::WEIGHTS;
use crate::quadrature::{Net, Quadrature};
use crate::stepper::{Coordinates, Solver, Space};
use crate::{Fields, Tissue};

const FUNCTIONS: usize = 4 * WEIGHTS;
/// Between the places that are simulated.
const SPACING: f32 = 7.0;
/// A mix of functions with less of the strongest one's mass than this is only rounding.
const FAINTEST: f64 = 1e-7;

pub struct Subspace {
    sites: Vec<Site>,
    /// A row for each function, and four columns for each site. The functions are mixed to have unit
    /// mass and none in common, which spans the same motions and keeps the sums well-conditioned.
    basis: Matrix,
    /// From those to the weights' own functions.
    mixing: Matrix,
    /// The skin above each site.
    pub tops: Vec<Vec3>,
}

/// Takes coordinates to the displacements of some points.
pub struct Skinning {
    /// Those that move.
    pub points: Vec<usize>,
    basis: Matrix,
}

impl Skinning {
    /// In face space.
    pub fn moves(&self, coordinates: &Coordinates) -> Vec<Vec3> {
        let moves = product(transposed(&self.basis), &single(coordinates));
        moves.row_iter().map(|row| Vec3::new(row[0], row[1], row[2])).collect()
    }

    /// The transpose of that, given a pull at every point.
    pub fn gather(&self, pulls: &[Vec3]) -> Coordinates {
        double(&product(&self.basis, &Matrix::from_fn(self.points.len(), 3, |at, axis| pulls[self.points[at]][axis])))
    }
}

/// A column for each axis.
fn single(coordinates: &Coordinates) -> Matrix {
    Matrix::from_fn(coordinates.ncols(), 3, |function, axis| coordinates[(axis, function)] as f32)
}

fn double(columns: &Matrix) -> Coordinates {
    Coordinates::from_fn(columns.nrows(), |axis, function| columns[(function, axis)].into())
}

impl Subspace {
    pub fn new(fields: &Fields, tissue: &Tissue) -> Self {
        let net = Net::scattered(SPACING);
        let columns: Vec<_> = net.places.iter().map(|place| fields.layer.column(*place, tissue)).collect();
        let flesh = Quadrature::new(&net, &columns).sized(fields.layer.size());
        Self::on(&flesh, &fields.at(&net.places), flesh.taps.iter().map(|taps| columns[taps[0].node].top).collect())
    }

    fn on(flesh: &Quadrature<3>, weights: &Matrix, tops: Vec<Vec3>) -> Self {
        let (mut basis, total) = (Matrix::zeros(FUNCTIONS, 4 * flesh.sites.len()), flesh.mass());
        let mut masses = DMatrix::<f64>::zeros(FUNCTIONS, flesh.sites.len());
        for (index, (site, taps)) in flesh.sites.iter().zip(&flesh.taps).enumerate() {
            let here: Jets = jets(taps, weights);
            for (term, affine) in affine_jets(site.position.cast()).iter().enumerate() {
                basis.fixed_view_mut::<WEIGHTS, 4>(term * WEIGHTS, 4 * index).copy_from(&(here * affine.transpose()));
            }
            masses.set_column(index, &(basis.column(4 * index).map(f64::from) * (site.mass / total).sqrt()));
        }
        let eigen = (&masses * masses.transpose()).symmetric_eigen();
        let kept = (0..FUNCTIONS).filter(|&at| eigen.eigenvalues[at] > FAINTEST * eigen.eigenvalues.max());
        let mixes: Vec<_> =
            kept.map(|at| (eigen.eigenvectors.column(at) / eigen.eigenvalues[at].sqrt()).cast::<f32>()).collect();
        let mixing = Matrix::from_columns(&mixes);
        Self { sites: flesh.sites.clone(), basis: product(transposed(&mixing), &basis), mixing, tops }
    }

    /// For some points in face space, each with how far it may follow.
    pub fn skinning(&self, fields: &Fields, tissue: &Tissue, points: &[Vec3], softness: &[f32]) -> Skinning {
        let (moved, weights) = fields.at_points(points.iter().copied().zip(softness.iter().copied()), tissue);
        let functions = Matrix::from_fn(FUNCTIONS, moved.len(), |function, at| {
            weights[(function % WEIGHTS, at)] * affine(points[moved[at]])[function / WEIGHTS]
        });
        Skinning { points: moved, basis: product(transposed(&self.mixing), &functions) }
    }
}

impl Space for Subspace {
    fn sites(&self) -> &[Site] {
        &self.sites
    }

    fn functions(&self) -> usize {
        self.basis.nrows()
    }

    fn at_sites(&self, coordinates: &Coordinates) -> Vec<Jet> {
        let all = product(transposed(&self.basis), &single(coordinates));
        (0..self.sites.len()).map(|site| all.fixed_view::<4, 3>(4 * site, 0).transpose().cast()).collect()
    }

    fn gather(&self, pulls: &[Jet]) -> Coordinates {
        let mut all = Matrix::zeros(4 * pulls.len(), 3);
        for (site, pull) in pulls.iter().enumerate() {
            all.fixed_view_mut::<4, 3>(4 * site, 0).copy_from(&pull.transpose().cast());
        }
        double(&product(&self.basis, &all))
    }

    fn factorise(&self, tangent: &dyn Fn(usize) -> Tangent) -> Option<Solver> {
        let (count, tangents): (usize, Vec<Tangent>) = (self.functions(), (0..self.sites.len()).map(tangent).collect());
        let mut curvature = DMatrix::<f64>::zeros(3 * count, 3 * count);
        let mut pulled = self.basis.clone();
        for (row, other) in [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)] {
            for (site, tangent) in tangents.iter().enumerate() {
                let block: Matrix4<f32> = tangent[row][other].cast();
                pulled.fixed_columns_mut::<4>(4 * site).gemm(
                    1.0,
                    &self.basis.fixed_columns::<4>(4 * site),
                    &block,
                    0.0,
                );
            }
            for (entry, &sum) in product(&pulled, transposed(&self.basis)).iter().enumerate() {
                let (a, b) = (3 * (entry % count) + row, 3 * (entry / count) + other);
                (curvature[(a, b)], curvature[(b, a)]) = (sum.into(), sum.into());
            }
        }
        let factor = curvature.cholesky()?;
        Some(Box::new(move |values| factor.solve_mut(&mut DVectorViewMut::from_slice(values, 3 * count))))
    }
}
