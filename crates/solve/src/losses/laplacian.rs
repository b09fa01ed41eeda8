use std::collections::BTreeMap;

use mimetic_core::{Laplacian, Vec3};

use crate::{Frame, Loss, LossType, Residuals, Setup, Variable};

/// Bending is given as the height that it makes over this many millimetres of skin.
const SPAN: f64 = 10.0;

/// The cost is a quadratic form in the shapes' weights, so no frame has to visit the mesh.
struct Bending {
    /// For each shape, the shapes that bend the same skin, and by how much.
    overlaps: Vec<Vec<(usize, f64)>>,
}

pub fn loss_type() -> LossType {
    let about = "Mean squared Laplacian of the skin's displacement, in mm over 10 mm. Keeps a free-form fit smooth.";
    LossType::new("laplacian", about, build).on_muscles()
}

fn build(setup: &Setup) -> Result<Box<dyn Loss>, String> {
    let mesh = &setup.subject.rig.mesh;
    let Laplacian { rows, areas, on_border } = Laplacian::new(&mesh.vertices, &mesh.triangles);
    let mut bends: Vec<Vec<(usize, Vec3)>> = vec![Vec::new(); rows.len()];
    for (index, shape) in mesh.shapes.iter().enumerate() {
        if !setup.subject.rig.drivers(index).all(|muscle| setup.muscles.binary_search(&muscle).is_ok()) {
            continue;
        }
        let mut bend = |vertex: u32, amount: Vec3| match bends[vertex as usize].last_mut() {
            Some((last, sum)) if *last == index => *sum += amount,
            _ => bends[vertex as usize].push((index, amount)),
        };
        for &(vertex, offset) in &shape.offsets {
            for &(other, weight) in &rows[vertex as usize] {
                bend(other, offset * weight);
                bend(vertex, offset * -weight);
            }
        }
    }
    let inner =
        || (0..rows.len()).filter(|&vertex| !on_border[vertex] && areas[vertex] > 0.0 && !bends[vertex].is_empty());
    let total: f64 = inner().map(|vertex| f64::from(areas[vertex])).sum();
    let mut overlaps = vec![BTreeMap::new(); mesh.shapes.len()];
    for vertex in inner() {
        let gain = SPAN.powi(4) / (f64::from(areas[vertex]) * total);
        for (first, a) in &bends[vertex] {
            for (second, b) in bends[vertex].iter().filter(|(_, b)| a.dot(b) != 0.0) {
                *overlaps[*first].entry(*second).or_insert(0.0) += gain * a.cast::<f64>().dot(&b.cast());
            }
        }
    }
    Ok(Box::new(Bending { overlaps: overlaps.into_iter().map(Vec::from_iter).collect() }))
}

impl Loss for Bending {
    fn residuals(&self, frames: &[Frame], out: &mut Residuals) {
        let mix = frames[0].mix;
        for (shape, overlaps) in self.overlaps.iter().enumerate() {
            let bend: f64 = overlaps.iter().map(|&(other, overlap)| overlap * f64::from(mix.weights[other])).sum();
            let slopes = |shape: usize| {
                mix.slopes[shape].iter().map(|&(muscle, slope)| (Variable::muscle(muscle), f64::from(slope)))
            };
            let gradient: Vec<_> = slopes(shape).map(|(muscle, slope)| (muscle, 2.0 * bend * slope)).collect();
            out.linear(bend * f64::from(mix.weights[shape]), &gradient);
            for (row, by_row) in slopes(shape) {
                for &(other, overlap) in overlaps {
                    slopes(other)
                        .for_each(|(column, by_column)| out.curvature(row, column, overlap * by_row * by_column));
                }
            }
        }
    }
}
