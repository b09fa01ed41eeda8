//! Solves the levers of a fitted character, frame by frame.

use std::ops::Range;
use std::sync::Arc;

use mimetic_core::{Anchor, Curves, FrameState, HeadFrame, Observation, Pose, Result, Vec3};
use mimetic_rig::{Anatomy, Atlas, Basis, Gap, Rig, Seam};
use mimetic_rigging::Mask;
use mimetic_solve::{LossSpec, Measured, Model, Objective, Subject, solve_take};
use serde::{Deserialize, Serialize};

use super::levers::{Lever, sum};

/// Lips that are this many millimetres apart count half as much as shut ones, whose gap is what an audience sees.
const AJAR: f64 = 1.5;

/// What is minimised.
#[derive(Debug, Clone)]
pub struct Settings {
    pub losses: Vec<LossSpec>,
    pub iterations: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Stage {
    pub mask: Mask,
    /// A muscle for each lever that is in use, on the mask's vertices.
    pub controls: Rig,
    /// The share of each of the actor's muscles that the levers can show.
    pub shown: Vec<f64>,
}

/// A performance, as curves of the actor's muscles.
pub(super) struct Script<'a> {
    pub all: &'a Curves,
    /// The part of it that names have put on the character already, and the rest.
    pub named: &'a Curves,
    pub left: &'a Curves,
    /// The curve of each lever that those names have settled.
    pub settled: &'a [Option<Vec<f64>>],
}

impl Stage {
    /// The actor's regions, with the levers that work in each, and the character's own seams.
    fn anatomy(&self, levers: &[&Lever], atlas: &Atlas) -> Anatomy {
        let mut anatomy = Anatomy { axes: [Vec3::x(), Vec3::y(), Vec3::z()], ..Anatomy::new(&self.mask.rig, atlas) };
        for region in &mut anatomy.regions {
            let works_here = |&at: &usize| levers[at].likeness.is_some_and(|muscle| region.muscles.contains(&muscle));
            region.muscles = (0..levers.len()).filter(works_here).collect();
        }
        let seam = |(name, eye): (&'static str, Option<usize>)| {
            let gaps = self
                .mask
                .slits
                .iter()
                .filter(|slit| slit.eye == eye)
                .map(|slit| Gap::between(&self.controls.mesh, slit.ends, Vec3::y()));
            Seam { name, gaps: gaps.map(|gap| Gap { rest: gap.rest.max(0.0), ..gap }).collect(), edges: Vec::new() }
        };
        anatomy.seams = [("lips", None), ("right_lids", Some(0)), ("left_lids", Some(1))].map(seam).to_vec();
        anatomy
    }

    /// Each lever's curve. Those that are settled, or are not solved for, keep their values in `starts`.
    pub fn solve(
        &self,
        levers: &[&Lever],
        Script { all, named, left: muscles, settled }: Script,
        mut starts: Vec<Vec<f64>>,
        settings: &Settings,
        atlas: &Atlas,
    ) -> Result<Vec<Vec<f64>>> {
        let (mask, frames) = (&self.mask, muscles.frames);
        let held = Vec::from_iter(
            levers.iter().zip(settled).map(|(lever, values)| !lever.usage.is_solved() || values.is_some()),
        );
        let is_at_rest = |frame: usize| muscles.curves.iter().all(|curve| curve.values[frame] == 0.0);
        if !held.contains(&false) || (0..frames).all(is_at_rest) {
            return Ok(starts);
        }
        let points = mask.skin.iter().chain(&mask.teeth).map(|&vertex| Anchor::on_vertex(vertex));
        let anchors: Vec<Anchor> = points.chain(mask.slits.iter().flat_map(|slit| slit.ends)).collect();
        let first_end = anchors.len() - 2 * mask.slits.len();
        let openings: Vec<[usize; 2]> = (first_end..anchors.len()).step_by(2).map(|upper| [upper, upper + 1]).collect();
        let hinted = levers.iter().enumerate().filter(|(at, _)| !held[*at]);
        let hint = |(at, lever): (usize, &&Lever)| {
            (at, (0..frames).map(|frame| sum(&lever.hint, &muscles.curves, frame)).collect())
        };
        let (hints, anatomy) = (Arc::new(hinted.map(hint).collect()), self.anatomy(levers, atlas));
        let subject = Subject {
            landmarks: anchors.len() - first_end,
            has_marks: true,
            openings: &openings,
            frame_rate: muscles.clock.rate.fps(),
            hints: Some(&hints),
            ..Subject::new(&self.controls, &anatomy, &anchors)
        };
        let objective =
            Objective::new(&settings.losses, subject)?.holding((0..held.len()).filter(|&at| held[at]), held.len());
        let model =
            Model::new(&self.controls, &anchors, HeadFrame { base: Pose::identity(), pivot: Default::default() }, &[]);
        let basis = Basis::new(&mask.rig, &anchors);
        let measured = |frame: usize| {
            let [mix, base] =
                [all, named].map(|of| mask.rig.mix(&Vec::from_iter(of.curves.iter().map(|curve| curve.values[frame]))));
            // What names have settled looks as the character has it, and only the rest is the actor's.
            let shown =
                Vec::from_iter(settled.iter().map(|values| values.as_ref().map_or(0.0, |values| values[frame])));
            let shown = model.basis.positions(&self.controls.mix(&shown));
            let added = basis.positions(&mix).into_iter().zip(basis.positions(&base)).map(|(all, named)| all - named);
            let mut observations =
                Vec::from_iter(shown.iter().zip(added).map(|(at, added)| Observation::point(at + added, 1.0)));
            for (slit, &[upper, lower]) in mask.slits.iter().zip(&openings) {
                let (change, ends) =
                    (slit.change_until_shut(&mix), [upper, lower].map(|end| observations[end].position));
                let gap = (shown[upper] - shown[lower]).y + (change - slit.change_until_shut(&base)) as f32;
                let lift = Vec3::y() * (gap - (ends[0] - ends[1]).y) / 2.0;
                let weight = if slit.eye.is_some() { 1.0 } else { 1.0 / (1.0 + (change / AJAR).powi(4)) as f32 };
                observations[upper] = Observation::point(ends[0] + lift, weight);
                observations[lower] = Observation::point(ends[1] - lift, weight);
            }
            Measured {
                start: FrameState {
                    activations: starts.iter().map(|curve| curve[frame].clamp(0.0, 1.0)).collect(),
                    slip: [0.0; 6],
                },
                observations,
            }
        };
        let (read, mut rows) = (|range: Range<usize>| Ok(range.map(measured).collect()), Vec::new());
        solve_take(&model, &objective, 0..frames, settings.iterations, &read, &mut |_, solved| {
            rows.push(solved.state.activations)
        })?;
        for (frame, row) in rows.into_iter().enumerate() {
            // Smoothing would stir a face a little before and after it moves.
            let free = starts.iter_mut().zip(row).zip(&held).filter(|(_, held)| !**held);
            free.for_each(|((curve, value), _)| curve[frame] = if is_at_rest(frame) { 0.0 } else { value });
        }
        Ok(starts)
    }
}
