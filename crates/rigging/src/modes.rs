//! Principal components of heads, and of a rig's shapes.

use mimetic_core::{Error, MorphMesh, Result, Shape, Vec3};
use mimetic_learn::Pca;
use nalgebra::{DMatrix, DVector};
use rand::Rng;

use crate::rigid;

/// Samples are drawn within this many standard deviations of each mode.
const MOST_DEVIATION: f32 = 3.0;

/// What some components leave out.
#[derive(Debug, Clone, Copy)]
pub struct Kept {
    pub components: usize,
    pub variance: f64,
    /// The root mean square and the worst, in millimetres, over the vertices that move.
    pub error: [f64; 2],
}

fn matrix(columns: &[Vec<Vec3>]) -> DMatrix<f64> {
    DMatrix::from_iterator(
        3 * columns[0].len(),
        columns.len(),
        columns.iter().flatten().flatten().map(|value| f64::from(*value)),
    )
}

fn vectors<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<Vec3> {
    let values: Vec<f32> = values.into_iter().map(|value| *value as f32).collect();
    values.chunks(3).map(Vec3::from_column_slice).collect()
}

fn keep(pca: &mut Pca, samples: &DMatrix<f64>, variance: f64) -> Result<(Kept, DMatrix<f64>)> {
    if pca.energies.iter().sum::<f64>() < 1e-6 * samples.nrows() as f64 {
        return Err(Error::new("the meshes do not differ").remedy("give heads or shapes that do"));
    }
    let (variance, rebuilt) = (pca.keep(variance), pca.reconstruct(samples));
    let (mut squares, mut worst, mut count) = (0.0, 0.0f64, 0);
    for (given, rebuilt) in samples.column_iter().zip(rebuilt.column_iter()) {
        for (motion, miss) in vectors(&(given - &pca.mean)).iter().zip(vectors(&(given - rebuilt))) {
            let is_moved = motion.norm() > 0.01;
            (squares, count) =
                (squares + f64::from(miss.norm_squared()) * f64::from(is_moved), count + usize::from(is_moved));
            worst = worst.max(miss.norm().into());
        }
    }
    Ok((
        Kept { components: pca.directions.ncols(), variance, error: [(squares / count.max(1) as f64).sqrt(), worst] },
        rebuilt,
    ))
}

/// The mean of registered heads, where `like` is, with a shape for one standard deviation of each mode.
pub fn learn_identities(like: &MorphMesh, mut heads: Vec<Vec<Vec3>>, variance: f64) -> Result<(MorphMesh, Kept)> {
    // Where each head stood is no part of who it is.
    for head in &mut heads {
        let (motion, _) = rigid::fit(head.iter().copied().zip(like.vertices.iter().copied()));
        head.iter_mut().for_each(|vertex| *vertex += rigid::offset(&motion, *vertex));
    }
    let samples = matrix(&heads);
    let mut pca = Pca::fit(&samples, usize::MAX);
    let (kept, _) = keep(&mut pca, &samples, variance)?;
    let mode = |at: usize| {
        let deviation = (pca.energies[at] / (heads.len() - 1) as f64).sqrt();
        Shape::from_dense(format!("identity{at:03}"), vectors(&(pca.directions.column(at) * deviation)))
    };
    Ok((
        MorphMesh {
            vertices: vectors(&pca.mean),
            triangles: like.triangles.clone(),
            shapes: (0..kept.components).map(mode).collect(),
        },
        kept,
    ))
}

/// A new face from an identity model.
pub fn sample_identity(model: &MorphMesh, random: &mut impl Rng) -> Vec<Vec3> {
    let mut vertices = model.vertices.clone();
    for mode in &model.shapes {
        let weight = random.sample::<f32, _>(rand_distr::StandardNormal).clamp(-MOST_DEVIATION, MOST_DEVIATION);
        mode.offsets.iter().for_each(|(vertex, offset)| vertices[*vertex as usize] += offset * weight);
    }
    vertices
}

pub struct Compressed {
    /// The shapes as the components give them back.
    pub shapes: Vec<Shape>,
    pub components: Vec<Shape>,
    /// For each shape, each component's weight, from -1 to 1.
    pub weights: Vec<Vec<f64>>,
    pub kept: Kept,
}

/// The neutral stays as it is, so the components are taken about it.
pub fn compress(mesh: &MorphMesh, variance: f64) -> Result<Compressed> {
    let samples = matrix(&mesh.shapes.iter().map(|shape| shape.to_dense(mesh.vertices.len())).collect::<Vec<_>>());
    let mut pca = Pca::about(DVector::zeros(samples.nrows()), &samples, usize::MAX);
    let (kept, rebuilt) = keep(&mut pca, &samples, variance)?;
    let weights = pca.directions.transpose() * &samples;
    let sizes: Vec<f64> = weights.row_iter().map(|row| row.amax()).collect();
    let shape = |name: String, values: DVector<f64>| {
        Shape::from_dense(
            name,
            vectors(&values).into_iter().map(|offset| if offset.norm() > 1e-3 { offset } else { Vec3::zeros() }),
        )
    };
    Ok(Compressed {
        shapes: mesh
            .shapes
            .iter()
            .zip(rebuilt.column_iter())
            .map(|(own, column)| shape(own.name.clone(), column.into()))
            .collect(),
        components: sizes
            .iter()
            .enumerate()
            .map(|(at, size)| shape(format!("component{at:03}"), pca.directions.column(at) * *size))
            .collect(),
        weights: weights
            .column_iter()
            .map(|column| column.iter().zip(&sizes).map(|(weight, size)| weight / size).collect())
            .collect(),
        kept,
    })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_model_is_learned_again_from_its_own_samples_wherever_they_stand() {
        let sheet = crate::graph::tests::sheet(8);
        let bowl = sheet.points.iter().map(|point| Vec3::z() * 0.05 * (point.x - 3.5) * (point.y - 3.5));
        let model =
            MorphMesh { shapes: vec![Shape::from_dense("", bowl)], vertices: sheet.points, triangles: sheet.triangles };
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let moved = |at: usize| {
            sample_identity(&model, &mut random).iter().map(|vertex| vertex + Vec3::x() * at as f32).collect()
        };
        let (learned, kept) = learn_identities(&model, (0..200).map(moved).collect(), 0.99).unwrap();
        assert!(kept.components == 1 && kept.error[1] < 0.01, "{kept:?}");
        assert!((learned.shapes[0].peak() / model.shapes[0].peak() - 1.0).abs() < 0.15);
    }

    #[test]
    fn compression_drops_the_weakest_direction_and_says_what_that_costs() {
        let shapes = [Vec3::x() * 10.0, Vec3::x() * -5.0, Vec3::y()]
            .map(|offset| Shape::from_dense("", [offset, Vec3::zeros()]));
        let mesh = MorphMesh { vertices: vec![Vec3::zeros(); 2], triangles: Vec::new(), shapes: shapes.to_vec() };
        let Compressed { shapes, components, weights, kept } = compress(&mesh, 0.99).unwrap();
        assert_eq!((kept.components, kept.error[1], shapes[2].peak()), (1, 1.0, 0.0));
        assert_eq!(components[0].offsets[0].1 * weights[1][0] as f32, Vec3::x() * -5.0);
    }
}
