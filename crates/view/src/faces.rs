//! The actor's rig and the character in one frame, and what moves each place on them.

use std::collections::BTreeMap;

use mimetic_core::{Control, Curve, Result, Shape};
use mimetic_export::{control_named, played};
use mimetic_store::Gauge;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::cache::Cache;
use crate::desk::{Desk, Opened};
use crate::http::Response;

/// A vertex takes its error from so many anchors, within so many millimetres.
const NEAREST: usize = 5;
const REACH: f32 = 9.0;
/// A click finds at most so many shapes, each moving the place by this many millimetres and this share of its peak.
const MOST_FOUND: usize = 8;
const LEAST_MOVE: f32 = 0.3;
const LEAST_SHARE: f32 = 0.08;

/// For each vertex, the anchors near it and how much each counts.
pub type Spread = Vec<Vec<(usize, f32)>>;

/// What the face is coloured by.
pub enum Colouring {
    Plain,
    Error,
    /// Of one muscle, or else of them all.
    Pull(Option<usize>),
}

fn spread(Gauge { solved, rig, .. }: &Gauge) -> Spread {
    let anchors: Vec<_> = solved.tracking().anchors.iter().map(|anchor| anchor.blend(&rig.mesh.vertices)).collect();
    // A few dozen markers must each reach further.
    let reach = REACH * (2000.0 / anchors.len() as f32).clamp(1.0, 9.0).sqrt();
    let near = |vertex: &mimetic_core::Vec3| {
        let weight =
            |(at, place): (usize, &mimetic_core::Vec3)| (at, 1.0 - (place - vertex).norm_squared() / (reach * reach));
        let mut near: Vec<(usize, f32)> =
            anchors.iter().enumerate().map(weight).filter(|(_, weight)| *weight > 0.0).collect();
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        near.into_iter().take(NEAREST).map(|(at, weight)| (at, weight.powi(3))).collect()
    };
    rig.mesh.vertices.par_iter().map(near).collect()
}

/// The names of those that move a vertex most, with the millimetres.
fn movers<'a>(shapes: impl Iterator<Item = (&'a str, &'a Shape)>, vertex: u32) -> Value {
    let moves = shapes.map(|(name, shape)| (name, shape.offset(vertex).norm(), shape.peak()));
    let mut found: Vec<_> = moves.filter(|(_, moved, peak)| *moved > LEAST_MOVE.max(LEAST_SHARE * peak)).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.iter().take(MOST_FOUND).map(|(name, moved, _)| json!({ "name": name, "millimetres": moved })).collect()
}

impl Desk<'_> {
    pub fn actors_face(
        &self,
        opened: &Opened,
        frame: usize,
        colouring: Colouring,
        spreads: &Cache<Spread>,
    ) -> Result<Response> {
        let (gauge @ Gauge { rig, solved, .. }, count) = (&opened.gauge, opened.gauge.rig.mesh.vertices.len());
        // The error is the solve's own, and a fault in the edits is shown beside the curves.
        let is_edited = !matches!(colouring, Colouring::Error) && self.files(solved).options.edits.is_some();
        let edited = is_edited.then(|| self.preview(opened, frame).ok()).flatten();
        let activations = edited.map_or(gauge.activations[frame].clone(), |(_, preview)| {
            preview.muscles_at(frame).iter().map(|curve| curve.values[0]).collect()
        });
        let vertices = rig.posed(&activations);
        let (heat, hottest): (Vec<f32>, f32) = match colouring {
            Colouring::Plain => (Vec::new(), 1.0),
            Colouring::Error => {
                let (spread, misses) = (spreads.get(opened.key.clone(), || Ok(spread(gauge)))?, gauge.misses(frame)?);
                let mean = |near: &Vec<(usize, f32)>| {
                    let [sum, total] = [0, 1]
                        .map(|part| near.iter().map(|(at, weight)| weight * misses[*at][part] as f32).sum::<f32>());
                    if total > 1e-3 { sum / total } else { -1.0 }
                };
                (spread.iter().map(mean).collect(), 1.5 * solved.tracking().poor_fit() as f32)
            }
            Colouring::Pull(muscle) => match rig.primaries().find(|(own, _)| Some(*own) == muscle) {
                Some((own, shape)) => {
                    let pull = |offset: &mimetic_core::Vec3| {
                        if offset.norm() > LEAST_MOVE { offset.norm() * activations[own] as f32 } else { -1.0 }
                    };
                    (shape.to_dense(count).iter().map(pull).collect(), shape.peak())
                }
                None => {
                    (vertices.iter().zip(&rig.mesh.vertices).map(|(posed, rest)| (posed - rest).norm()).collect(), 12.0)
                }
            },
        };
        Ok(self.actor(opened)?.posed(&vertices, &heat, &json!({ "hottest": hottest })))
    }

    /// With its head straight, and with the controls that are `moved` in place of the frame's own.
    pub fn characters_face(&self, opened: &Opened, frame: usize, moved: &BTreeMap<String, f64>) -> Result<Response> {
        let (exporter, preview) = self.preview(opened, frame)?;
        let (model, puppet) = (self.character(&exporter, &preview)?, exporter.puppet().expect("it has a model"));
        let mut controls: Vec<Curve> = preview.controls_at(frame);
        controls.retain(|curve| !preview.neck.contains(&curve.name));
        let own = |curve: &Curve| json!({ "name": curve.name, "value": curve.values[0], "kind": curve.control });
        // A sculpt's shape belongs to its pose, and is no control for an artist.
        let is_own = |curve: &&Curve| {
            curve.control != Control::Shape
                || exporter.character.iter().all(|file| file.puppet.control_name(&curve.name, curve.control).is_ok())
        };
        let header = json!({ "controls": controls.iter().filter(is_own).map(own).collect::<Value>() });
        for (name, value) in moved {
            let control = Curve { values: vec![*value], ..control_named(name, &controls, Some(puppet), 1)? };
            controls.retain(|other| other.name != control.name);
            controls.push(control);
        }
        Ok(model.posed(&played(puppet, &controls, 1)?.posed(0), &[], &header))
    }

    pub fn muscles_at(&self, Opened { gauge: Gauge { rig, .. }, .. }: &Opened, vertex: u32) -> Value {
        movers(rig.primaries().map(|(muscle, shape)| (rig.muscles()[muscle].name.as_str(), shape)), vertex)
    }

    /// Its shapes, and then the joints that carry the vertex.
    pub fn controls_at(&self, opened: &Opened, vertex: u32) -> Result<Value> {
        let (_, exporter) = self.exporter(opened)?;
        let scene = exporter.puppet().map(|puppet| &puppet.scene);
        let shapes =
            movers(scene.iter().flat_map(|scene| &scene.mesh.shapes).map(|shape| (shape.name.as_str(), shape)), vertex);
        let carries = |joint: &&mimetic_core::Joint| {
            joint.weights.iter().any(|(own, weight)| *own == vertex && *weight > LEAST_SHARE)
        };
        let joints =
            scene.iter().flat_map(|scene| &scene.joints).filter(carries).map(|joint| json!({ "name": joint.name }));
        Ok(shapes.as_array().into_iter().flatten().cloned().chain(joints).collect())
    }
}
