//! Teaches a model of flesh its skinning weights, from heads alone.

use mimetic_core::{Error, Result, ease};
use mimetic_flesh::{LOSSES, Model, Objective, Specimen, Tissue};
use nalgebra::DVector;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use crate::adam::Adam;
use crate::conflict_free::conflict_free;

/// Heads in a step. It is fixed, so that the number of cores changes nothing.
const BATCH: usize = 2;
const RATE: f64 = 0.01;
/// The most that a head is bent into another. A few heads then teach as much as many.
const VARIETY: f32 = 2.0;
/// At first every loss has an equal say. Energy and smoothness soon stop falling, and would then drown
/// orthogonality in their noise, so between these shares of the course their say falls to this.
const HANDOVER: [f32; 2] = [0.3, 0.5];
const LAST_SAY: f64 = 0.02;

#[derive(Debug, Clone, Copy)]
pub struct Course {
    pub seed: u64,
    /// With none, as many as suit the heads.
    pub steps: Option<usize>,
    pub normalises: bool,
    /// Otherwise the losses are summed.
    pub avoids_conflict: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Lesson {
    pub step: usize,
    pub steps: usize,
    pub losses: [f32; LOSSES.len()],
}

/// Goes on from `start`, if there is one.
pub fn train_fields(
    heads: &[Specimen],
    tissue: Tissue,
    start: Option<Model>,
    course: Course,
    progress: &dyn Fn(Lesson),
) -> Result<Model> {
    let mut random = Pcg32::seed_from_u64(course.seed);
    let is_new = start.is_none();
    let steps = course.steps.unwrap_or(if heads.len() > 1 { 8000 } else { 2000 });
    let mut model = start.unwrap_or_else(|| Model::untrained(heads, tissue.clone(), &mut random));
    model.tissue = tissue;
    let mut adam = Adam::new(model.network.size());
    for step in 0..steps {
        let done = step as f64 / steps as f64;
        let objective =
            Objective { blend: if is_new { (2.0 * done).min(1.0) as f32 } else { 1.0 }, normalises: course.normalises };
        let lesson = |seed: &u64| {
            let mut random = Pcg32::seed_from_u64(*seed);
            let head = heads[random.random_range(0..heads.len())].varied(random.random::<f32>() * VARIETY, &mut random);
            objective.gradients(&model, &head, &mut random)
        };
        let seeds: Vec<u64> = (0..BATCH).map(|_| random.random()).collect();
        let lessons: Vec<_> = seeds.par_iter().map(lesson).collect();
        let gradients: [DVector<f64>; LOSSES.len()] = std::array::from_fn(|loss| {
            DVector::from_fn(model.network.size(), |at, _| {
                lessons.iter().map(|lesson| f64::from(lesson[loss].1[at])).sum()
            })
        });
        if !gradients.iter().all(|gradient| gradient.norm().is_finite()) {
            return Err(Error::new(format!("training broke down at step {}", step + 1))
                .remedy("bring the tissue nearer to `mimetic preset flesh`, and check the heads' landmarks"));
        }
        let rate = RATE * (step as f64 / 50.0).min(1.0) * (1.0 - done).powf(1.5);
        let say = 1.0 - (1.0 - LAST_SAY) * f64::from(ease(HANDOVER[0], HANDOVER[1], done as f32));
        let gradient =
            if course.avoids_conflict { conflict_free(&gradients, &[say, say, 1.0]) } else { gradients.iter().sum() };
        let changes = adam.step(gradient.iter().copied(), rate);
        model.network.values_mut().zip(changes).for_each(|(value, change)| *value += change as f32);
        let losses =
            std::array::from_fn(|loss| lessons.iter().map(|lesson| lesson[loss].0).sum::<f32>() / BATCH as f32);
        progress(Lesson { step: step + 1, steps, losses });
    }
    Ok(model)
}
