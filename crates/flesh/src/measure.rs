//! How good a model's weights are on a head, against exact modes and finite elements.

use std::time::Instant;

use mimetic_core::{Error, Pose, Result, Vec3, Vec3d, ease};
use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng};

use crate::elasticity::{Jet, Site};
use crate::elements::Elements;
use crate::model::WEIGHTS;
use crate::simulate::{NECK, STEP_RATE};
use crate::stepper::{Coordinates, Solver, Space, Stepper};
use crate::subspace::Subspace;
use crate::{Fields, Spectrum};

/// The jolts last this long, and the flesh is watched for this long.
const JOLT: f64 = 0.1;
const WATCH: f64 = 0.4;

/// Each is a shift in mm and a turn in degrees.
const JOLTS: [(&str, [f64; 3], [f64; 3]); 4] = [
    ("drop", [0.0, -20.0, 0.0], [0.0; 3]),
    ("sideways", [20.0, 0.0, 0.0], [0.0; 3]),
    ("forward", [0.0, 0.0, 20.0], [0.0; 3]),
    ("turn", [0.0; 3], [0.0, 12.0, 0.0]),
];

#[derive(Debug, Clone)]
pub struct Comparison {
    pub tetrahedra: usize,
    /// The weights' expected linear energy, over that of as many exact skinning eigenmodes.
    pub energy: f64,
    /// The energy of the subspace's softest vibrations, over that of as many exact ones.
    pub vibration: f64,
    /// The root mean square difference of the skin's motion from the elements', over that of the elements' motion.
    pub jolts: Vec<(&'static str, f64)>,
    /// The mean and the longest of a step that skins all the face's vertices.
    pub step_seconds: [f64; 2],
    /// The mean of the elements' step, with no skinning.
    pub reference_seconds: f64,
}

/// The sum of the lowest eigenvalues, by inverse iteration on a block of vectors.
fn softest(size: usize, solve: &Solver, by_mass: impl Fn(&[f64]) -> Vec<f64>) -> Option<f64> {
    let (mut random, width) = (rand_pcg::Pcg32::seed_from_u64(0), (3 * WEIGHTS).min(size));
    let mut loads = DMatrix::from_fn(size, width, |_, _| random.random_range(-1.0..1.0));
    let mut sum = f64::INFINITY;
    for _ in 0..100 {
        let mut modes = loads.clone();
        modes.as_mut_slice().chunks_mut(size).for_each(solve);
        let weighed = DMatrix::from_vec(size, width, modes.as_slice().chunks(size).flat_map(&by_mass).collect());
        let whiten = (modes.transpose() * &weighed).cholesky()?.l().try_inverse()?;
        let eigen = (&whiten * (modes.transpose() * &loads) * whiten.transpose()).symmetric_eigen();
        loads = weighed * (whiten.transpose() * eigen.eigenvectors);
        let mut values: Vec<f64> = eigen.eigenvalues.data.into();
        values.sort_by(f64::total_cmp);
        let before = std::mem::replace(&mut sum, values.iter().take(WEIGHTS).sum());
        if before - sum < 1e-4 * sum {
            break;
        }
    }
    Some(sum)
}

fn by_mass(space: &impl Space, coordinates: &Coordinates) -> Coordinates {
    let weighed = |(jet, site): (&Jet, &Site)| jet.column(0) * site.mass * nalgebra::Vector4::<f64>::x().transpose();
    space.gather(&space.at_sites(coordinates).iter().zip(space.sites()).map(weighed).collect::<Vec<_>>())
}

fn vibration(space: &impl Space) -> Option<f64> {
    let solve = space.factorise(&|site| space.sites()[site].tangent(&Jet::zeros(), true))?;
    softest(3 * space.functions(), &solve, |values| by_mass(space, &Coordinates::from_column_slice(values)).data.into())
}

/// On the elements' own nodes, so that no weights can score below 1.
fn energy(fields: &Fields, elements: &Elements) -> Option<f64> {
    let solve = elements.factorise_form(|site| [[elements.sites()[site].expected().cast()]])?;
    let exact = softest(elements.functions(), &solve, |values| {
        by_mass(elements, &(Vec3d::x() * DVector::from_column_slice(values).transpose()))
            .row(0)
            .iter()
            .copied()
            .collect()
    })?;
    // Weights that overlap could all sit in the softest mode, so it is their span that is measured.
    let weights = elements.sample(fields);
    let stiffness = (elements.flesh.times(&weights, Site::expected) * weights.transpose()).cast::<f64>();
    Some((elements.flesh.gram(&weights).cast::<f64>().pseudo_inverse(1e-12).ok()? * stiffness).trace() / exact)
}

impl Fields<'_> {
    /// On other points than gave the norms, and five times as many.
    pub fn spectrum_elsewhere(&self) -> Spectrum {
        Spectrum::of(&self.gram(1.7))
    }

    pub fn compare(&self) -> Result<Comparison> {
        let (tissue, face) = (&self.model.tissue, &self.layer.face);
        let (elements, subspace) = (Elements::new(self.layer, tissue), Subspace::new(self, tissue));
        let tops: Vec<Vec3> = elements.columns.iter().map(|column| column.top).collect();
        let probes = subspace.skinning(self, tissue, &tops, &vec![1.0; tops.len()]);
        let skinning = subspace.skinning(self, tissue, &face.vertices, &face.softness);
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        let jolt = |&(name, shift, turn): &(&'static str, [f64; 3], [f64; 3])| {
            let mut reduced = Stepper::new(&subspace, 1.0 / STEP_RATE, tissue.reach());
            let mut full = Stepper::new(&elements, 1.0 / STEP_RATE, tissue.reach());
            let (mut missed, mut moved) = (0.0, 0.0);
            for step in -2..(WATCH * STEP_RATE) as i32 {
                let done = f64::from(ease(0.0, (JOLT * STEP_RATE) as f32, step as f32));
                let (shift, turn) =
                    (Vec3d::from(shift) / f64::from(self.layer.size()), Vec3d::from(turn).map(f64::to_radians));
                let pose = Pose::new(shift * done, turn * done) * Pose::from(-NECK);
                let start = Instant::now();
                reduced.step(&pose, |_| Vec3d::zeros());
                std::hint::black_box(skinning.moves(reduced.coordinates()));
                let between = Instant::now();
                full.step(&pose, |_| Vec3d::zeros());
                if step > 0 {
                    theirs.push(between.elapsed().as_secs_f64());
                    ours.push((between - start).as_secs_f64());
                }
                let mut misses: Vec<Vec3d> =
                    (0..tops.len()).map(|column| full.coordinates().column(Elements::top(column)).into()).collect();
                moved += misses.iter().map(Vec3d::norm_squared).sum::<f64>();
                probes
                    .points
                    .iter()
                    .zip(probes.moves(reduced.coordinates()))
                    .for_each(|(&column, ours)| misses[column] -= ours.cast());
                missed += misses.iter().map(Vec3d::norm_squared).sum::<f64>();
            }
            (name, (missed / moved).sqrt())
        };
        let jolts = JOLTS.iter().map(jolt).collect();
        let mean = |times: &[f64]| times.iter().sum::<f64>() / times.len() as f64;
        let failed = || {
            Error::new("the exact modes of this head's flesh could not be found")
                .remedy("check its landmarks and the tissue")
        };
        Ok(Comparison {
            tetrahedra: elements.tetrahedra(),
            energy: energy(self, &elements).ok_or_else(failed)?,
            vibration: vibration(&subspace)
                .zip(vibration(&elements))
                .map(|(ours, exact)| ours / exact)
                .ok_or_else(failed)?,
            jolts,
            step_seconds: [mean(&ours), ours.iter().copied().fold(0.0, f64::max)],
            reference_seconds: mean(&theirs),
        })
    }
}
