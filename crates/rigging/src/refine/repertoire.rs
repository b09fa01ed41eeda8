//! Gives a rig the room to learn: wider ranges, and new in-betweens and correctives.

use mimetic_core::{Result, Shape, text};
use mimetic_rig::{Factor, Rig, Role};

use super::Refiner;
use super::rehearsal::{Rehearsal, activations};

const MOST_RANGE: f64 = 1.5;
const NEW_CORRECTIVES: usize = 16;

impl Refiner<'_> {
    /// Whether a muscle ends where the anatomy does: at a shut lid, or on a bone's arc.
    fn is_bounded(&self, rig: &Rig, muscle: usize) -> bool {
        let muscle = &rig.muscles()[muscle];
        muscle.joint.is_some()
            || matches!(muscle.region.as_deref(), Some("lids" | "eyes"))
            || self.atlas.physique(muscle).is_some_and(|physique| physique.seals.is_some())
    }

    /// Gives the muscles that it enlarged, and by what factor.
    pub(super) fn widen(&self, rig: &mut Rig, takes: &mut [Rehearsal]) -> Result<Vec<(String, f64)>> {
        self.solve(rig, takes, MOST_RANGE)?;
        let mut widened = Vec::new();
        for muscle in 0..rig.muscles().len() {
            let mut values: Vec<f64> = activations(takes).map(|frame| frame[muscle]).collect();
            values.sort_by(f64::total_cmp);
            let reach = values[values.len().saturating_sub(3)];
            if reach > 1.05 && !self.is_bounded(rig, muscle) {
                let driven: Vec<usize> = (0..rig.mesh.shapes.len())
                    .filter(|&shape| rig.drivers(shape).any(|driver| driver == muscle))
                    .collect();
                driven.into_iter().for_each(|shape| {
                    rig.mesh.shapes[shape].offsets.iter_mut().for_each(|(_, offset)| *offset *= reach as f32)
                });
                takes
                    .iter_mut()
                    .flat_map(|take| &mut take.frames)
                    .for_each(|(state, _)| state.activations[muscle] /= reach);
                widened.push((rig.muscles()[muscle].name.clone(), reach));
            }
        }
        Ok(widened)
    }

    /// Adds shapes that change nothing yet: in-betweens for the muscles that go far, and correctives for the pairs that meet most.
    pub(super) fn extend(rig: &Rig, takes: &[Rehearsal], reaches: &[Vec<f32>]) -> Result<Rig> {
        let (mut mesh, mut reading) = (rig.mesh.clone(), rig.reading.clone());
        let mut taken = mesh.shapes.iter().map(|shape| shape.name.clone()).collect();
        for (muscle, shape) in rig.primaries() {
            let has_stops =
                rig.reading.roles.iter().any(|role| matches!(role, Role::InBetween(factor) if factor.muscle == muscle));
            if !has_stops && activations(takes).any(|frame| frame[muscle] > 0.65) {
                mesh.shapes.push(Shape::blend(
                    &text::unique(&format!("{}_50", shape.name), &mut taken),
                    [(&shape.offsets[..], 0.5)],
                ));
                reading.roles.push(Role::InBetween(Factor { muscle, at: 0.5 }));
            }
        }
        let worth = |pair @ [a, b]: [usize; 2]| {
            let shared: f32 = reaches[a].iter().zip(&reaches[b]).map(|(a, b)| a * b).sum();
            (f64::from(shared) * activations(takes).map(|frame| (frame[a] * frame[b]).powi(2)).sum::<f64>(), pair)
        };
        let role = |pair: [usize; 2]| Role::Corrective(pair.map(|muscle| Factor { muscle, at: 1.0 }).to_vec());
        let is_new = |&[a, b]: &[usize; 2]| {
            !rig.reading.roles.contains(&role([a, b])) && !rig.reading.roles.contains(&role([b, a]))
        };
        let mut pairs: Vec<_> = (0..reaches.len())
            .flat_map(|a| (a + 1..reaches.len()).map(move |b| [a, b]))
            .filter(is_new)
            .map(worth)
            .collect();
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        for &(_, pair) in pairs.iter().take(NEW_CORRECTIVES).filter(|(worth, _)| *worth > 0.0) {
            let name = text::unique(&pair.map(|muscle| &rig.muscles()[muscle].source[..]).join("_"), &mut taken);
            mesh.shapes.push(Shape { name, offsets: Vec::new() });
            reading.roles.push(role(pair));
        }
        Rig::with_reading(mesh, reading)
    }
}
