//! Keeps the flesh from undoing a performance: it may not move along the shape of a muscle that is at work.

use mimetic_core::{Shape, Vec3, ease};
use nalgebra::{DMatrix, DVector};

use crate::Face;
use crate::stepper::Coordinates;
use crate::subspace::Skinning;

/// A muscle starts to hold its shape at the first activation, and holds it fully from the second.
const AT_WORK: [f32; 2] = [0.03, 0.2];
/// Keeps the system solvable when two muscles have one shape.
const GIVE: f64 = 1e-4;

pub struct Complement<'a> {
    /// For each muscle that the flesh can meet, the coordinates that go most along it, and its curve.
    muscles: Vec<(DVector<f64>, &'a [f64])>,
    strength: f64,
}

impl<'a> Complement<'a> {
    pub fn new(face: &Face, skinning: &Skinning, muscles: &[(&Shape, &'a [f64])], strength: f64) -> Self {
        let areas = face.areas();
        let along = |&(shape, curve): &(&Shape, &'a [f64])| {
            let mut pulls = vec![Vec3::zeros(); areas.len()];
            shape
                .offsets
                .iter()
                .for_each(|&(vertex, offset)| pulls[vertex as usize] = face.space * offset * areas[vertex as usize]);
            Some((DVector::from_column_slice(skinning.gather(&pulls).as_slice()).try_normalize(1e-6)?, curve))
        };
        Self { muscles: muscles.iter().filter_map(along).collect(), strength }
    }

    /// The coordinates have unit mass, so this is the least motion of the flesh that will do.
    pub fn apply(&self, coordinates: &Coordinates, frame: usize) -> DVector<f64> {
        let free = DVector::from_column_slice(coordinates.as_slice());
        let hold = |curve: &[f64]| f64::from(ease(AT_WORK[0], AT_WORK[1], curve[frame].abs() as f32));
        let (directions, gives): (Vec<_>, Vec<f64>) = (self.muscles.iter().filter(|(_, curve)| hold(curve) > 0.0))
            .map(|(along, curve)| (along.column(0), 1.0 / hold(curve) - 1.0 + GIVE))
            .unzip();
        if directions.is_empty() {
            return free;
        }
        let directions = DMatrix::from_columns(&directions);
        let system = directions.tr_mul(&directions) + DMatrix::from_diagonal(&gives.into());
        let pushes = system.cholesky().expect("each muscle gives a little").solve(&directions.tr_mul(&free));
        free - directions * pushes * self.strength
    }
}
