//! Follows a face by its marks, by patches of the reference, and by patches of the frame before.

mod own_rig;

use mimetic_core::{Anchor, FrameState, Observation, Vec3, Vec3d, median};
use mimetic_detect::Face;
use mimetic_solve::Model;
use nalgebra::Vector2;
use rayon::prelude::*;

use super::features::Feature;
use super::guide::{Rays, Restraint, rays};
use super::trail::{Slack, blurred, fused};
use super::{Guide, Marks, Trail};
use crate::fit::{Prior, fit_with};
use crate::matching::Comparison;
use crate::stage::{Posed, each};
use crate::texture::{Texture, paint_through};
use crate::triangulate::{Sighting, triangulate_counting};
use crate::{Pictures, Reference, Status, Tracked};

/// The marks bring the skin near enough for this many scales.
const SCALES: usize = 3;
/// A mark counts for less the better this many anchors around it match the reference.
const NEIGHBOURS: usize = 8;
/// It counts half where their mean sureness is this.
const HALF_SURE: f64 = 0.3;
/// In pixels of each scale: the least error of a match, and how far views may miss each other.
const LEAST_ERROR: f64 = 0.5;
const TOLERANCE: f64 = 0.6;
/// In millimetres: the error that each chained match adds, and the most that they add up to.
const CREEP: [f64; 2] = [0.15, 0.5];
/// A match that is unsure by this many millimetres passes on half of what the rig could not follow.
const FADE: f64 = 1.5;
/// Weights that hold the muscles where they were: in a prediction, and in the last fit.
const STIFFNESS: [f64; 2] = [0.05, 0.002];
const EFFORT: f64 = 0.002;

pub struct GuidedTracker<'a> {
    reference: &'a Reference<'a>,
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

/// One view of one frame, beside the reference and the frame before.
struct View<'a> {
    direct: Comparison<'a>,
    chained: Option<(Comparison<'a>, &'a [Slack])>,
    /// For each anchor that was last looked for, where it was found, and how well the reference matched it.
    seen: Vec<Option<Sighting>>,
    sureness: Vec<f64>,
}

/// What the patches made of one frame.
struct Pass {
    state: FrameState,
    observations: Vec<Observation>,
    posed: Posed,
    visible: Vec<Option<Vec<bool>>>,
    slack: Vec<Option<Vec<Slack>>>,
    counts: Vec<usize>,
}

impl View<'_> {
    fn slack(&self, anchor: usize) -> Vector2<f64> {
        self.chained.as_ref().map_or(Vector2::zeros(), |(_, slack)| slack[anchor].shift())
    }
}

impl<'a> GuidedTracker<'a> {
    pub fn new(reference: &'a Reference<'a>, marks: &'a Marks, is_film: bool) -> Self {
        let (stage, skin, own) = (&reference.stage, reference.stage.skin, marks.anchors());
        let guide = Guide::new((skin.rig, skin.anatomy), marks, own.clone(), stage.head(), &stage.cameras);
        let model = |count: usize| {
            let anchors = [&skin.anchors[..count], &own].concat();
            (Model::new(skin.rig, &anchors, stage.head(), &stage.cameras), guide.restraint(&skin.anchors[..count]))
        };
        let place = |anchor: &Anchor| anchor.blend(&skin.rig.mesh.vertices);
        let nearest = |mark: &Anchor| {
            let mut anchors: Vec<(f32, usize)> =
                (0..skin.coarse).map(|at| ((place(&skin.anchors[at]) - place(mark)).norm(), at)).collect();
            anchors.sort_by(|a, b| a.0.total_cmp(&b.0));
            anchors.into_iter().take(NEIGHBOURS).map(|(_, anchor)| anchor).collect()
        };
        Self {
            reference,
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
        let Pass { state, observations, posed, visible, slack, counts } = pass;
        let marks = &observations[self.reference.stage.skin.anchors.len()..];
        self.trail = Trail { state: state.clone(), is_fresh: self.is_film, misses: self.misses(marks, &state), slack };
        Tracked { status: Status::of(&counts), state, observations, drawn: Some((posed, visible)) }
    }

    fn misses(&self, marks: &[Observation], state: &FrameState) -> Vec<Vec3> {
        let miss = |(seen, fitted): (&Observation, Vec3d)| {
            (seen.position - fitted.cast()) * f32::from(seen.confidence() > 0.0)
        };
        marks.iter().zip(self.guide.model.positions(state)).map(miss).collect()
    }

    /// The last state, moved as the marks have moved since, unless they jumped as they do at a cut.
    fn predict(&self, rays: &Rays) -> Option<FrameState> {
        /// In millimetres.
        const LONGEST_STEP: f64 = 40.0;
        let (mut seen, last) = (self.guide.observe(rays, &self.trail.state, &mut []), &self.trail.state);
        seen.iter_mut().zip(&self.trail.misses).for_each(|(seen, miss)| seen.position -= miss);
        let steps = seen.iter().zip(self.guide.model.positions(last)).filter(|(seen, _)| seen.confidence() > 0.0);
        median(steps.map(|(seen, was)| (seen.position.cast() - was).norm())).filter(|step| *step < LONGEST_STEP)?;
        let prior = Prior { expected: last.clone(), stiffness: STIFFNESS[0], effort: 0.0, idle: Vec::new() };
        Some(fit_with(self.guide.own.objective(), &self.guide.model, &seen, last.clone(), prior, 10.0, 2))
    }

    /// Looks for the first anchors of one view at a scale, each near its place on the fitted rig.
    fn look(&self, view: usize, own: &mut View, scale: usize, places: &[Vec3d]) {
        let (stage, pixel) = (&self.reference.stage, f64::from(1 << (self.reference.stage.level + scale)));
        let per_mm = pixel / stage.pixel_mm(scale);
        let fitted: Vec<Vector2<f64>> = places.iter().map(|place| stage.cameras[view].project(place).into()).collect();
        // What a coarser scale found beyond the rig's reach is passed on to the anchors around it.
        let beyond = |anchor: usize| {
            let near = stage.skin.coarse_neighbours[anchor].iter().flatten();
            let found =
                near.filter_map(|&other| Some((*own.seen.get(other)?)?.pixel - fitted[other] - own.slack(other)));
            let (sum, count) = found.fold((Vector2::zeros(), 1.0), |(sum, count), miss| (sum + miss, count + 1.0));
            fitted[anchor] + sum / count
        };
        let guesses: Vec<Vector2<f64>> = (0..places.len()).map(beyond).collect();
        let (direct, chained) = rayon::join(
            || own.direct.sightings_from(scale, places.len(), |anchor| Some(guesses[anchor] + own.slack(anchor))),
            || {
                let guess = |anchor: usize| (!self.on_eyes[anchor]).then(|| guesses[anchor]);
                own.chained.as_ref().map(|(last, slack)| (last.sightings_from(scale, places.len(), guess), *slack))
            },
        );
        let (floor, [creep, most]) = (LEAST_ERROR * pixel, CREEP.map(|mm| mm * per_mm));
        let direct: Vec<_> = direct.into_iter().map(|seen| Some(blurred(seen?, floor * floor))).collect();
        let carried = |anchor: usize| {
            let (seen, slack) = chained.as_ref().and_then(|(seen, slack)| Some((seen[anchor]?, slack[anchor])))?;
            let variance = (f64::from(slack.variance) + creep * creep).min(most * most);
            Some(blurred(Sighting { pixel: seen.pixel + slack.shift(), ..seen }, variance))
        };
        own.seen = direct.iter().enumerate().map(|(anchor, seen)| fused(*seen, carried(anchor))).collect();
        own.sureness =
            direct.iter().map(|seen| seen.map_or(0.0, |seen| seen.information.trace() * floor * floor / 2.0)).collect();
    }

    /// The marks, each counting for less where the reference matches well.
    fn weighed(&self, marks: &[Observation], views: &[Option<View>]) -> Vec<Observation> {
        let weigh = |((seen, near), feature): ((&Observation, &Vec<usize>), &Feature)| {
            let sure =
                views.iter().flatten().map(|view| near.iter().map(|&at| view.sureness[at]).sum::<f64>()).sum::<f64>();
            let trust =
                if feature.is_contour() { 1.0 } else { 1.0 / (1.0 + (sure / NEIGHBOURS as f64 / HALF_SURE).powi(2)) };
            let views =
                seen.views.map(|view| mimetic_core::PixelMatch { confidence: view.confidence * trust as f32, ..view });
            Observation { certainty: seen.certainty.map(|entry| entry * trust.sqrt() as f32), views, ..*seen }
        };
        marks.iter().zip(&self.neighbours).zip(&self.guide.marks.features).map(weigh).collect()
    }

    fn pass(&self, pictures: Pictures, before: Option<Pictures>, rays: &Rays, start: FrameState) -> Pass {
        let stage = &self.reference.stage;
        let (posed, was) = rayon::join(|| stage.pose(&start), || before.map(|_| stage.pose(&self.trail.state)));
        let mut views = each(pictures.len(), |view| {
            let compare =
                |picture, texture: &Texture| Comparison::new(stage, view, picture, &posed, texture, 0..SCALES);
            let chain = |picture| {
                let (last, slack) = (before?[view]?, self.trail.slack[view].as_deref()?);
                Some((
                    compare(picture, &Texture { picture: last, paint: &paint_through(stage, was.as_ref()?, view) }),
                    slack,
                ))
            };
            let picture = pictures[view]?;
            let (direct, chained) =
                rayon::join(|| compare(picture, &self.reference.appearance.texture(view)), || chain(picture));
            Some(View { direct, chained, seen: Vec::new(), sureness: Vec::new() })
        });
        let mut counts = vec![0; pictures.len()];
        let (marks, mut state, mut observations) = (self.guide.observe(rays, &start, &mut counts), start, Vec::new());
        for scale in (0..SCALES).rev() {
            let ((model, restraint), pixel) = (&self.models[usize::from(scale == 0)], stage.pixel_mm(scale));
            let count = model.basis.point_count() - marks.len();
            let places = &model.positions(&state)[..count];
            views
                .par_iter_mut()
                .enumerate()
                .for_each(|(view, own)| own.iter_mut().for_each(|own| self.look(view, own, scale, places)));
            let counts = if scale == 0 { &mut counts[..] } else { &mut [] };
            let observe = |(anchor, place): (usize, &Vec3d)| {
                let seen = views.iter().map(|view| view.as_ref()?.seen[anchor]);
                triangulate_counting(&stage.cameras, seen, place, TOLERANCE * pixel, counts)
            };
            observations = places.iter().enumerate().map(observe).collect();
            observations.extend(self.weighed(&marks, &views));
            let stiffness = if scale == 0 { STIFFNESS[1] } else { 0.01 * pixel * pixel };
            let prior = Prior { expected: state.clone(), stiffness, effort: EFFORT, idle: Vec::new() };
            state = fit_with(restraint.objective(), model, &observations, state, prior, (1.2 * pixel).max(1.0), 1);
        }
        let places = self.models[1].0.positions(&state);
        let variance = (FADE * f64::from(1 << stage.level) / stage.pixel_mm(0)).powi(2);
        let slack = |(view, camera): (&Option<View>, &mimetic_core::Camera)| {
            let seen = view.as_ref()?.seen.iter().zip(&places);
            Some(seen.map(|(seen, place)| Slack::new(*seen, camera.project(place).into(), variance)).collect())
        };
        let slack = views.iter().zip(&stage.cameras).map(slack).collect();
        let visible = views.into_iter().map(|view| Some(view?.direct.visible)).collect();
        Pass { state, observations, posed, visible, slack, counts }
    }
}
