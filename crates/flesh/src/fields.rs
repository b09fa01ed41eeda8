//! A model's weights on one head, with their norms frozen.

use mimetic_core::{Error, Result, Vec3};
use mimetic_learn::Matrix;

use crate::chart::Place;
use crate::losses::{divided, norms};
use crate::model::WEIGHTS;
use crate::quadrature::{Net, Quadrature};
use crate::{Layer, Model, Specimen, Tissue};

/// Past this log condition, a model is out of its depth on a head.
const WORST_CONDITION: f64 = 1.5;
/// Between the points that give the norms.
const NORM_SPACING: f32 = 4.0;

/// How near some weights are to orthonormal, by their Gram matrix.
#[derive(Debug, Clone, Copy)]
pub struct Spectrum {
    /// log₂(1 + λmax/λmin), which is 1 at best.
    pub log_condition: f64,
    /// The mean square of its difference from the identity.
    pub orthogonality_error: f64,
    /// The entropy of its eigenvalues over the most that it could be, which is 1 at best.
    pub spectral_entropy: f64,
}

impl Spectrum {
    pub fn is_usable(&self) -> bool {
        self.log_condition <= WORST_CONDITION
    }

    pub(crate) fn of(gram: &Matrix) -> Self {
        let gram = gram.map(|entry| if entry.is_finite() { f64::from(entry) } else { 0.0 });
        let values = gram.symmetric_eigenvalues().map(|value| value.max(1e-12));
        let entropy: f64 = (&values / values.sum()).iter().map(|share| -share * share.ln()).sum();
        Self {
            log_condition: if values.max() > 1e-12 {
                (1.0 + values.max() / values.min()).log2()
            } else {
                f64::INFINITY
            },
            orthogonality_error: (gram - nalgebra::DMatrix::identity(WEIGHTS, WEIGHTS)).norm_squared()
                / (WEIGHTS * WEIGHTS) as f64,
            spectral_entropy: entropy / (WEIGHTS as f64).ln(),
        }
    }
}

pub struct Fields<'a> {
    pub(crate) model: &'a Model,
    pub(crate) layer: &'a Layer,
    tokens: Matrix,
    norms: Vec<f32>,
    /// On the points that gave the norms.
    pub spectrum: Spectrum,
}

impl<'a> Fields<'a> {
    pub fn new(model: &'a Model, layer: &'a Layer) -> Self {
        Self::encoding(model, layer, layer)
    }

    /// The encoder is shown another head, which tells how much it does.
    pub fn encoding(model: &'a Model, layer: &'a Layer, shown: &Layer) -> Self {
        let tokens = model.tokens(&Specimen::new(shown, &model.tissue));
        let mut fields = Self {
            spectrum: Spectrum::of(&Matrix::identity(WEIGHTS, WEIGHTS)),
            model,
            layer,
            tokens,
            norms: vec![1.0; WEIGHTS],
        };
        let gram = fields.gram(NORM_SPACING);
        fields.norms = norms(&gram);
        fields.spectrum = Spectrum::of(&divided(divided(gram, &fields.norms).transpose(), &fields.norms));
        fields
    }

    /// Over points that are this far apart.
    pub(crate) fn gram(&self, spacing: f32) -> Matrix {
        let net = Net::scattered(spacing);
        let columns: Vec<_> = net.places.iter().map(|place| self.layer.column(*place, &self.model.tissue)).collect();
        Quadrature::new(&net, &columns).gram(&self.at(&net.places))
    }

    pub fn check(&self) -> Result<()> {
        if self.spectrum.is_usable() {
            return Ok(());
        }
        let condition = self.spectrum.log_condition;
        Err(Error::new(format!(
            "the flesh model does not suit this head: its weights' log condition is {condition:.2}, and at most {WORST_CONDITION} will do"
        ))
        .remedy("adapt it with `mimetic flesh train RIG --from MODEL -o NEW_MODEL`"))
    }

    /// On the skin where it is free, a column for each place.
    pub(crate) fn at(&self, places: &[Place]) -> Matrix {
        divided(self.model.outputs(&self.tokens, places), &self.norms)
    }

    /// Those of some points that the flesh moves, and a column of weights for each of them.
    pub(crate) fn at_points(&self, points: impl Iterator<Item = (Vec3, f32)>, tissue: &Tissue) -> (Vec<usize>, Matrix) {
        let soft = points.enumerate().filter(|(_, (_, softness))| *softness > 0.0);
        let reached: Vec<(usize, Place, f32)> = soft
            .filter_map(|(index, (point, softness))| {
                self.layer.reach(point, tissue).map(|(place, share)| (index, place, share * softness))
            })
            .collect();
        let mut weights = self.at(&reached.iter().map(|(_, place, _)| *place).collect::<Vec<_>>());
        weights.column_iter_mut().zip(&reached).for_each(|(mut column, (.., share))| column *= *share);
        (reached.iter().map(|(index, ..)| *index).collect(), weights)
    }

    /// Each weight, at each of the face's vertices.
    pub fn on_vertices(&self) -> Vec<Vec<f32>> {
        let face = &self.layer.face;
        let (moved, weights) =
            self.at_points(face.vertices.iter().copied().zip(face.softness.iter().copied()), &self.model.tissue);
        let dense = |weight: usize| {
            let mut values = vec![0.0; face.vertices.len()];
            moved.iter().enumerate().for_each(|(at, &vertex)| values[vertex] = weights[(weight, at)]);
            values
        };
        (0..WEIGHTS).map(dense).collect()
    }
}
