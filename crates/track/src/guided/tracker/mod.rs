//! Follows a face by its marks, by patches of the reference, and by patches of the frame before.

mod own_rig;
mod pass;

use mimetic_core::{Anchor, FrameState, Observation, Vec3, Vec3d, median};
use mimetic_detect::Face;
use mimetic_solve::Model;
use pass::Pass;

use super::features::Feature;
use super::guide::Restraint;
use super::rays::{Rays, rays};
use super::{Guide, Marks, Trail};
use crate::fit::{Prior, fit_with};
use crate::options::GuidedTrackerOptions;
use crate::{Pictures, Reference, Status, Tracked};

pub struct GuidedTracker<'a> {
    reference: &'a Reference<'a>,
    options: &'a GuidedTrackerOptions,
    guide: Guide<'a>,
    /// The skin's anchors, at small scales and at the finest, each followed by the marks.
    models: [(Model<'a>, Restraint); 2],
    /// For each mark, the nearest of the coarse anchors.
    neighbours: Vec<Vec<usize>>,
    /// Whether each anchor is on a lid or an eyeball, which change too much from frame to frame to be chained.
    on_eyes: Vec<bool>,
    /// Whether frames are close enough in time for each to be a guide to the next.
    is_film: bool,
    /// Put back into a new tracker, this makes it carry on exactly as the old one would have.
    pub trail: Trail,
}

impl<'a> GuidedTracker<'a> {
    pub fn new(reference: &'a Reference<'a>, marks: &'a Marks, is_film: bool) -> Self {
        let (stage, skin, own) = (&reference.stage, reference.stage.skin, marks.anchors());
        let guide =
            Guide::new((skin.rig, skin.anatomy), marks, own.clone(), stage.head(), &stage.cameras, skin.options);
        let options = &skin.options.guided.tracker;
        let model = |count: usize| {
            let anchors = [&skin.anchors[..count], &own].concat();
            (Model::new(skin.rig, &anchors, stage.head(), &stage.cameras), guide.restraint(&skin.anchors[..count]))
        };
        let place = |anchor: &Anchor| anchor.blend(&skin.rig.mesh.vertices);
        let nearest = |mark: &Anchor| {
            let mut anchors: Vec<(f32, usize)> =
                (0..skin.coarse).map(|at| ((place(&skin.anchors[at]) - place(mark)).norm(), at)).collect();
            anchors.sort_by(|a, b| a.0.total_cmp(&b.0));
            anchors.into_iter().take(options.neighbours).map(|(_, anchor)| anchor).collect()
        };
        Self {
            reference,
            options,
            models: [model(skin.coarse), model(skin.anchors.len())],
            neighbours: own.iter().map(nearest).collect(),
            on_eyes: skin.coarse_neighbours.iter().map(Option::is_none).collect(),
            guide,
            is_film,
            trail: Trail { state: reference.state.clone(), is_fresh: false, misses: Vec::new(), slack: Vec::new() },
        }
    }

    /// `before` holds the pictures of the frame before. A view is used only if it has a face.
    pub fn track(&mut self, pictures: Pictures, faces: &[Option<Face>], before: Pictures) -> Tracked {
        let shown: Vec<_> =
            pictures.iter().zip(faces).map(|(picture, face)| picture.filter(|_| face.is_some())).collect();
        let faces: Vec<_> = faces.iter().zip(&shown).map(|(face, picture)| picture.and(face.clone())).collect();
        let Some(placed) = self.guide.placed(&faces) else {
            self.trail.is_fresh = false;
            let status = if pictures.iter().all(Option::is_none) { Status::Dropped } else { Status::Lost };
            let unseen = vec![Observation::default(); self.models[1].0.basis.point_count()];
            return Tracked::of_points(status, self.trail.state.clone(), unseen);
        };
        let rays = rays(self.guide.marks, &self.reference.stage.cameras, &faces);
        let pass = match self.trail.is_fresh.then(|| self.predict(&rays)).flatten() {
            Some(expected) => match self.by_patches(pictures, &rays, &expected) {
                Some(tracked) => return tracked,
                None => self.pass(&shown, Some(before), &rays, expected),
            },
            None => {
                let first = self.pass(&shown, None, &rays, self.guide.fit(&rays, placed, false, &[]));
                match self.by_patches(pictures, &rays, &first.state) {
                    Some(tracked) => return tracked,
                    None => self.pass(&shown, None, &rays, first.state),
                }
            }
        };
        let Pass { mut state, mut observations, posed, visible, slack, counts } = pass;
        let (skin, marks) = observations.split_at_mut(self.reference.stage.skin.anchors.len());
        let is_drawn = self.is_film && self.reference.measure_blinks(&shown, &mut state, skin, true);
        self.trail = Trail { state: state.clone(), is_fresh: self.is_film, misses: self.misses(marks, &state), slack };
        let lids =
            marks.iter_mut().zip(&self.guide.marks.features).filter(|(_, own)| is_drawn && **own == Feature::Lid);
        lids.for_each(|(mark, _)| *mark = Observation::default());
        let status = Status::of(&counts, &self.reference.stage.options().triangulate);
        Tracked { status, state, observations, drawn: Some((posed, visible)) }
    }

    fn misses(&self, marks: &[Observation], state: &FrameState) -> Vec<Vec3> {
        let miss = |(seen, fitted): (&Observation, Vec3d)| {
            (seen.position - fitted.cast()) * f32::from(seen.confidence() > 0.0)
        };
        marks.iter().zip(self.guide.model.positions(state)).map(miss).collect()
    }

    /// The last state, moved as the marks have moved since, unless they jumped as they do at a cut.
    fn predict(&self, rays: &Rays) -> Option<FrameState> {
        let (mut seen, last) = (self.guide.observe(rays, &self.trail.state, &mut []), &self.trail.state);
        seen.iter_mut().zip(&self.trail.misses).for_each(|(seen, miss)| seen.position -= miss);
        let steps = seen.iter().zip(self.guide.model.positions(last)).filter(|(seen, _)| seen.confidence() > 0.0);
        let options = self.options;
        median(steps.map(|(seen, was)| (seen.position.cast() - was).norm()))
            .filter(|step| *step < options.longest_step_mm)?;
        let prior = Prior::new(last.clone(), options.prediction_stiffness_mm2, 0.0, self.guide.options);
        let (tolerance, iterations) = (options.prediction_tolerance_mm, options.prediction_iterations);
        Some(fit_with(self.guide.own.objective(), &self.guide.model, &seen, last.clone(), prior, tolerance, iterations))
    }
}
