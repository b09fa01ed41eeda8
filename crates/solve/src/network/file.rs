//! A network on disk, and how it knows its rig.

use std::path::Path;

use mimetic_core::{Error, IoContext, Result, Shape, Vec3, Vec3d};
use mimetic_learn::tensors::{Kind, Tensor};
use mimetic_learn::{Matrix, Perceptron};
use mimetic_rig::Rig;
use serde::{Deserialize, Serialize};

use super::{INPUTS, MuscleNetwork, Stage};

const FILE: Kind =
    Kind { key: "mimetic_network", format_version: 1, name: "solver's network", command: "mimetic network train" };
/// Saving a rig again changes its sizes by less than this many millimetres.
const ROUNDING: f32 = 0.002;

/// What tells one rig from another, and is the same for a copy in another file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RigTraits {
    muscles: Vec<String>,
    /// In millimetres: the vertices' RMS distance from their middle. Then, for each shape, its RMS motion, its mean
    /// motion, and its mean length of motion times each vertex's place, over that distance.
    sizes: Vec<f32>,
}

impl RigTraits {
    pub fn of(rig: &Rig) -> Self {
        let (vertices, count) = (&rig.mesh.vertices, rig.mesh.vertices.len() as f64);
        let size = |arms: &mut dyn Iterator<Item = Vec3>| {
            (arms.map(|arm| f64::from(arm.norm_squared())).sum::<f64>() / count).sqrt() as f32
        };
        let middle = (vertices.iter().map(|vertex| vertex.cast::<f64>()).sum::<Vec3d>() / count).cast();
        let form = size(&mut vertices.iter().map(|vertex| vertex - middle));
        let motion = |shape: &Shape| {
            let mean = |of: &dyn Fn(&(u32, Vec3)) -> Vec3| {
                (shape.offsets.iter().map(|own| of(own).cast()).sum::<Vec3d>() / count).cast::<f32>()
            };
            let (way, place) = (
                mean(&|own| own.1),
                mean(&|(at, offset)| (vertices[*at as usize] - middle) * (offset.norm() / form.max(1e-6))),
            );
            [size(&mut shape.offsets.iter().map(|(_, offset)| *offset)), way.x, way.y, way.z, place.x, place.y, place.z]
        };
        Self {
            muscles: rig.muscles().iter().map(|muscle| muscle.source.clone()).collect(),
            sizes: [form].into_iter().chain(rig.mesh.shapes.iter().flat_map(motion)).collect(),
        }
    }
}

#[derive(Deserialize)]
struct Description {
    rig: RigTraits,
    reaches_mm: Vec<f32>,
}

fn name(stage: usize, layer: usize, part: &str) -> String {
    format!("stages.{stage}.layers.{layer}.{part}")
}

impl MuscleNetwork {
    /// Refuses a rig that it was not trained for.
    pub fn check(&self, rig: &Rig) -> Result<()> {
        let (own, other) = (&self.rig, RigTraits::of(rig));
        let is_near = |(own, other): (&f32, &f32)| (own - other).abs() < ROUNDING;
        let differs = if own.muscles != other.muscles {
            "other muscles"
        } else if own.sizes.len() != other.sizes.len() || !own.sizes.iter().zip(&other.sizes).all(is_near) {
            "another form or other shapes"
        } else {
            return Ok(());
        };
        Err(Error::new(format!("this network was trained for another rig, which has {differs}"))
            .remedy("train one for this rig with `mimetic network train`, or leave out `solver.network`"))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut tensors: Vec<Tensor> = Vec::new();
        for (at, stage) in self.stages.iter().enumerate() {
            for (layer, [weights, biases]) in stage.layers.layers.iter().enumerate() {
                let shape = vec![weights.nrows(), weights.ncols()];
                tensors.push((name(at, layer, "weight"), shape, weights.transpose().data.into()));
                tensors.push((name(at, layer, "bias"), vec![biases.len()], biases.as_slice().to_vec()));
            }
        }
        let reaches: Vec<f32> = self.stages.iter().map(|stage| stage.reach).collect();
        FILE.to_bytes(serde_json::json!({"rig": self.rig, "reaches_mm": reaches}), &tensors)
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::from_bytes(&std::fs::read(path).reading(path)?).map_err(|error| error.at(path.display()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let file = FILE.parse(bytes)?;
        let Description { rig, reaches_mm } =
            Description::deserialize(&file.description).map_err(|_| FILE.invalid())?;
        let stage = |(at, &reach): (usize, &f32)| {
            let (mut layers, mut inputs) = (Vec::new(), INPUTS * rig.muscles.len());
            for layer in 0..file.count() / 2 / reaches_mm.len() {
                let (weights, biases) =
                    (file.values(&name(at, layer, "weight"))?, file.values(&name(at, layer, "bias"))?);
                let outputs = Some(biases.len()).filter(|outputs| weights.len() == outputs * inputs)?;
                layers.push([Matrix::from_row_slice(outputs, inputs, &weights), Matrix::from_vec(outputs, 1, biases)]);
                inputs = outputs;
            }
            (inputs == rig.muscles.len() + 6 && reach > 0.0).then_some(Stage { reach, layers: Perceptron { layers } })
        };
        let stages: Option<Vec<Stage>> = reaches_mm.iter().enumerate().map(stage).collect();
        Ok(Self { stages: stages.filter(|stages| !stages.is_empty()).ok_or_else(|| FILE.invalid())?, rig })
    }
}
