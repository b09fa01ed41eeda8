//! What training asks of the weights. None of it needs a simulation.

use mimetic_learn::{Matrix, product, transposed};
use nalgebra::{Matrix4, SMatrix, SVector, Vector4};
use rand::Rng;
use rand_distr::StandardNormal;

use crate::elasticity::{Jet, Site, affine_jets};
use crate::model::{ON_NET, WEIGHTS};
use crate::quadrature::{Quadrature, Tap};
use crate::{Model, Specimen};

pub const LOSSES: [&str; 3] = ["energy", "smoothness", "orthogonality"];
/// The spread of a random transform's entries, in mm. Flesh then moves as in a hard landing.
const SHAKE: f32 = 0.3;
/// Energy and smoothness are given in these, which makes them about 1.
const ENERGY_UNIT: f32 = 4e4;
const SMOOTHNESS_UNIT: f32 = 1e-2;

/// Each weight's value and slopes at a site.
pub type Jets = SMatrix<f32, WEIGHTS, 4>;
type Lanes = SVector<f32, WEIGHTS>;

#[derive(Debug, Clone, Copy)]
pub struct Objective {
    /// From linear elasticity at 0 to neo-Hookean at 1.
    pub blend: f32,
    pub normalises: bool,
}

/// `weights` has a column for each node.
pub fn jets<const TAPS: usize>(taps: &[Tap; TAPS], weights: &Matrix) -> Jets {
    let nodes = weights.as_slice().as_chunks::<WEIGHTS>().0;
    taps.iter().fold(Jets::zeros(), |sum, tap| sum + Lanes::from(nodes[tap.node]) * tap.jet.transpose())
}

fn scatter<const TAPS: usize>(taps: &[Tap; TAPS], pull: &Jets, pulls: &mut Matrix) {
    let nodes = pulls.as_mut_slice().as_chunks_mut::<WEIGHTS>().0;
    taps.iter().for_each(|tap| nodes[tap.node] = (Lanes::from(nodes[tap.node]) + pull * tap.jet).into());
}

impl<const TAPS: usize> Quadrature<TAPS> {
    /// The weights times the matrix of a quadratic form, which is given at each site, for each unit of mass.
    pub fn times(&self, weights: &Matrix, form: impl Fn(&Site) -> Matrix4<f32>) -> Matrix {
        let (mut result, scale) = (Matrix::zeros(WEIGHTS, weights.ncols()), (1.0 / self.mass()) as f32);
        for (site, taps) in self.sites.iter().zip(&self.taps) {
            scatter(taps, &(jets(taps, weights) * (form(site) * scale)), &mut result);
        }
        result
    }

    /// The mean product of each pair of weights, over the flesh's mass.
    pub fn gram(&self, weights: &Matrix) -> Matrix {
        let mass = |site: &Site| Matrix4::from_diagonal(&(Vector4::x() * site.mass as f32));
        product(&self.times(weights, mass), transposed(weights))
    }

    /// The weights times each node's share of the mass. Between the nodes of a lattice, their peaks would be blunted.
    fn by_mass(&self, weights: &Matrix) -> Matrix {
        let (mut shares, scale) = (vec![0.0; weights.ncols()], TAPS as f64 / self.mass());
        for (site, taps) in self.sites.iter().zip(&self.taps) {
            taps.iter().for_each(|tap| shares[tap.node] += (site.mass * scale) as f32 * tap.jet.x * tap.jet.x);
        }
        let mut result = weights.clone();
        result.column_iter_mut().zip(shares).for_each(|(mut column, share)| column *= share);
        result
    }

    /// What neo-Hookean energy adds to linear under one random transform and its opposite, with its
    /// gradient. The linear part has an exact mean, so only this is left to chance.
    fn beyond_linear(&self, weights: &Matrix, random: &mut impl Rng) -> (f32, Matrix) {
        let transform: [SMatrix<f32, WEIGHTS, 3>; 4] =
            std::array::from_fn(|_| SMatrix::from_fn(|_, _| SHAKE * random.sample::<f32, _>(StandardNormal)));
        let (mut total, mut pulls) = (0.0, Matrix::zeros(WEIGHTS, weights.ncols()));
        // A sample of the sites serves as well as all of them.
        const STRIDE: usize = 5;
        let scale = STRIDE as f64 / self.mass() / f64::from(SHAKE * SHAKE);
        let sampled = self.sites.iter().zip(&self.taps).skip(random.random_range(0..STRIDE)).step_by(STRIDE);
        for (site, taps) in sampled.filter(|(site, _)| site.shear > 0.0) {
            let (here, affine) = (jets(taps, weights), affine_jets(site.position.cast()));
            let terms = || transform.iter().zip(&affine);
            let jet: Jet = terms().map(|(entries, affine)| (entries.tr_mul(&here) * affine.transpose()).cast()).sum();
            let [(ahead, pull), (behind, against)] = [jet, -jet].map(|jet| site.beyond_linear(&jet));
            total += (ahead + behind) * scale;
            let pull = ((pull - against) * scale).cast::<f32>();
            scatter(taps, &terms().map(|(entries, affine)| entries * (pull * affine)).sum(), &mut pulls);
        }
        (total as f32, pulls)
    }
}

/// Divides each row.
pub fn divided(mut matrix: Matrix, norms: &[f32]) -> Matrix {
    for column in matrix.as_mut_slice().as_chunks_mut::<WEIGHTS>().0 {
        column.iter_mut().zip(norms).for_each(|(value, norm)| *value /= norm);
    }
    matrix
}

/// Each weight's root mean square.
pub fn norms(gram: &Matrix) -> Vec<f32> {
    gram.diagonal().iter().map(|square| square.max(1e-12).sqrt()).collect()
}

/// The inverse square root of a Gram matrix. Random transforms are mixed by it, so that every motion that the
/// weights allow is equally likely. Otherwise they could all lower their energy by crowding into the softest one.
fn unmixing(gram: Matrix) -> Matrix {
    let mut eigen = gram.map(|entry| if entry.is_finite() { entry } else { 0.0 }).symmetric_eigen();
    eigen.eigenvalues.apply(|value| *value = value.max(1e-5).powf(-0.5));
    eigen.recompose()
}

impl Objective {
    /// Each of the [`LOSSES`], with its gradient at the network's outputs.
    pub(crate) fn at(&self, flesh: &Quadrature<3>, outputs: &Matrix, random: &mut impl Rng) -> [(f32, Matrix); 3] {
        let by_mass = flesh.by_mass(outputs);
        let norms = if self.normalises { norms(&product(&by_mass, transposed(outputs))) } else { vec![1.0; WEIGHTS] };
        let (weights, by_mass) = (divided(outputs.clone(), &norms), divided(by_mass, &norms));
        let gram = product(&by_mass, transposed(&weights));
        let error = &gram - Matrix::identity(WEIGHTS, WEIGHTS);
        let orthogonality = (error.norm_squared(), product(&error, &by_mass) * 4.0);

        let unmix = unmixing(gram);
        let (even, even_by_mass) = (product(&unmix, &weights), product(&unmix, &by_mass));
        let quadratic = |applied: Matrix| (applied.dot(&even), applied * 2.0);
        let on_weights = |(value, mut pull): (f32, Matrix), unit: f32| {
            // Mixing the weights among themselves changes nothing, since the unmixing undoes it.
            let along = product(&pull, transposed(&even));
            pull -= product(&((along.transpose() + along) * 0.5), &even_by_mass);
            (value / (unit * WEIGHTS as f32), product(&unmix, &pull) / (unit * WEIGHTS as f32))
        };
        let (linear, linear_pull) = quadratic(flesh.times(&even, Site::expected));
        let (beyond, beyond_pull) = flesh.beyond_linear(&even, random);
        let energy = (linear + self.blend * beyond, linear_pull + beyond_pull * self.blend);
        let slopes = |site: &Site| Matrix4::from_diagonal(&(Vector4::new(0.0, 1.0, 1.0, 1.0) * site.mass as f32));
        let smoothness = quadratic(flesh.times(&even, slopes));

        let all = [on_weights(energy, ENERGY_UNIT), on_weights(smoothness, SMOOTHNESS_UNIT), orthogonality];
        all.map(|(value, mut pull)| {
            if self.normalises {
                pull -= product(&Matrix::from_diagonal(&product(&pull, transposed(&weights)).diagonal()), &by_mass);
            }
            (value, divided(pull, &norms))
        })
    }

    /// Each of the [`LOSSES`] on one head, with its gradient at the network's parameters.
    pub fn gradients(&self, model: &Model, head: &Specimen, random: &mut impl Rng) -> [(f32, Vec<f32>); 3] {
        let tokens = model.tokens(head);
        let pass = model.network.run(&tokens, &ON_NET);
        self.at(&head.quadrature, pass.fields(), random).map(|(value, pull)| (value, pass.gradient(pull)))
    }
}
