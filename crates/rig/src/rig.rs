use mimetic_core::{Error, MorphMesh, Result, Shape, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Cluster, Mark, Muscle};

/// A shape that moves no vertex further, in millimetres, moves nothing.
pub(crate) const STILL: f32 = 0.005;

/// A muscle's part in a shape's weight, which is greatest when the muscle is `at` this activation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Factor {
    pub muscle: usize,
    pub at: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The muscle's shape at activation 1.
    Primary(usize),
    /// The muscle's whole shape part of the way.
    InBetween(Factor),
    /// Added at the product of its factors.
    Corrective(Vec<Factor>),
}

/// How a rig's shapes were understood. Results store it, so they outlive changes to the atlas.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub muscles: Vec<Muscle>,
    /// One for each shape.
    pub roles: Vec<Role>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<Cluster>,
    /// The vertices of the 68 Multi-PIE landmarks, if the rig states them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub landmarks: Vec<u32>,
    /// Of a rig that was made from footage. They hold its zero, which every take then shares.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Mark>,
    /// Whether that footage was one camera's, which shows neither depth nor size.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub depth_is_guessed: bool,
}

/// A neutral head whose muscles are shape functions.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Stored")]
pub struct Rig {
    pub mesh: MorphMesh,
    pub reading: Reading,
    /// Each shape's weight is the product of its ramps.
    #[serde(skip)]
    ramps: Vec<Vec<Ramp>>,
}

#[derive(Deserialize)]
struct Stored {
    mesh: MorphMesh,
    reading: Reading,
}

impl TryFrom<Stored> for Rig {
    type Error = Error;

    fn try_from(Stored { mesh, reading }: Stored) -> Result<Self> {
        Self::with_reading(mesh, reading)
    }
}

/// Rises from 0 at `from` to 1 at `peak`, and falls to 0 again at `to`, if there is one.
#[derive(Debug, Clone, Copy)]
struct Ramp {
    muscle: usize,
    from: f64,
    peak: f64,
    to: Option<f64>,
}

impl Ramp {
    /// The value and the slope.
    fn at(&self, activation: f64) -> (f64, f64) {
        let zero = match self.to {
            _ if activation < self.from && self.from > 0.0 => return (0.0, 0.0),
            Some(to) if activation >= to && to < 1.0 => return (0.0, 0.0),
            Some(to) if activation >= self.peak => to,
            _ => self.from,
        };
        ((activation - zero) / (self.peak - zero), 1.0 / (self.peak - zero))
    }
}

/// Every shape's weight at some activations.
#[derive(Debug, Clone)]
pub struct Mix {
    pub weights: Vec<f32>,
    /// For each shape, its weight's derivative by each muscle that changes it here.
    pub slopes: Vec<Vec<(usize, f32)>>,
}

impl Rig {
    pub fn with_reading(mesh: MorphMesh, reading: Reading) -> Result<Self> {
        let stops = |muscle: usize| {
            reading.roles.iter().filter_map(move |role| match role {
                Role::InBetween(factor) if factor.muscle == muscle => Some(factor.at),
                _ => None,
            })
        };
        let between_stops = |&Factor { muscle, at }: &Factor| Ramp {
            muscle,
            from: stops(muscle).filter(|&stop| stop < at).fold(0.0, f64::max),
            peak: at,
            to: (at < 1.0).then(|| stops(muscle).filter(|&stop| stop > at).fold(1.0, f64::min)),
        };
        let in_product = |factor: &Factor| match factor.at {
            1.0 => Ramp { muscle: factor.muscle, from: 0.0, peak: 1.0, to: None },
            _ => between_stops(factor),
        };
        let ramps: Vec<Vec<Ramp>> = (reading.roles.iter())
            .map(|role| match role {
                Role::Primary(muscle) => vec![between_stops(&Factor { muscle: *muscle, at: 1.0 })],
                Role::InBetween(factor) => vec![between_stops(factor)],
                Role::Corrective(factors) => factors.iter().map(in_product).collect(),
            })
            .collect();
        if ramps.len() != mesh.shapes.len() || ramps.iter().flatten().any(|ramp| ramp.muscle >= reading.muscles.len()) {
            return Err(Error::new("the rig's shapes are not the ones that were solved").remedy("solve the take again"));
        }
        Ok(Self { mesh, reading, ramps })
    }

    pub fn muscles(&self) -> &[Muscle] {
        &self.reading.muscles
    }

    /// The muscles that drive a shape.
    pub fn drivers(&self, shape: usize) -> impl Iterator<Item = usize> + '_ {
        self.ramps[shape].iter().map(|ramp| ramp.muscle)
    }

    /// Each muscle with its shape at full activation.
    pub fn primaries(&self) -> impl Iterator<Item = (usize, &Shape)> {
        self.reading.roles.iter().zip(&self.mesh.shapes).filter_map(|(role, shape)| match role {
            Role::Primary(muscle) => Some((*muscle, shape)),
            _ => None,
        })
    }

    pub fn weight(&self, shape: usize, activation: impl Fn(usize) -> f64) -> f64 {
        self.ramps[shape].iter().map(|ramp| ramp.at(activation(ramp.muscle)).0).product()
    }

    pub fn mix(&self, activations: &[f64]) -> Mix {
        let shape = |ramps: &Vec<Ramp>| {
            let value = |ramp: &Ramp| ramp.at(activations[ramp.muscle]).0;
            let slope = |ramp: &Ramp| {
                let others: f64 = ramps.iter().filter(|other| other.muscle != ramp.muscle).map(value).product();
                (ramp.muscle, (others * ramp.at(activations[ramp.muscle]).1) as f32)
            };
            let slopes = ramps.iter().map(slope).filter(|(_, slope)| *slope != 0.0).collect::<Vec<_>>();
            (ramps.iter().map(value).product::<f64>() as f32, slopes)
        };
        let (weights, slopes) = self.ramps.iter().map(shape).unzip();
        Mix { weights, slopes }
    }

    /// Every vertex at these activations, in the rig's space.
    pub fn posed(&self, activations: &[f64]) -> Vec<Vec3> {
        let mut vertices = self.mesh.vertices.clone();
        for (shape, weight) in self.mesh.shapes.iter().zip(self.mix(activations).weights) {
            if weight != 0.0 {
                shape.offsets.iter().for_each(|(vertex, offset)| vertices[*vertex as usize] += offset * weight);
            }
        }
        vertices
    }

    pub fn posed_vertex(&self, mix: &Mix, vertex: u32) -> Vec3 {
        let shapes = self.mesh.shapes.iter().zip(&mix.weights).filter(|(_, weight)| **weight != 0.0);
        self.mesh.vertices[vertex as usize] + shapes.map(|(shape, weight)| shape.offset(vertex) * *weight).sum::<Vec3>()
    }
}
