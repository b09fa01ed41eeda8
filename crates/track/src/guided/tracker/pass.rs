//! One round of matching a frame against the reference and the frame before, from the smallest scale up.

use mimetic_core::{FrameState, Observation, Vec3d};
use nalgebra::Vector2;
use rayon::prelude::*;

use super::GuidedTracker;
use crate::Pictures;
use crate::fit::{Prior, fit_with};
use crate::guided::features::Feature;
use crate::guided::rays::Rays;
use crate::guided::trail::{Slack, blurred, fused};
use crate::matching::Comparison;
use crate::options::GuidedTrackerOptions;
use crate::stage::Posed;
use crate::texture::{Texture, paint_through};
use crate::triangulate::{Sighting, triangulate_all};
use crate::views::each;

/// One view of one frame, beside the reference and the frame before.
struct View<'a> {
    direct: Comparison<'a>,
    chained: Option<(Comparison<'a>, &'a [Slack])>,
    /// For each anchor that was last looked for, where it was found, and how well the reference matched it.
    seen: Vec<Option<Sighting>>,
    sureness: Vec<f64>,
}

/// What the patches made of one frame.
pub(super) struct Pass {
    pub state: FrameState,
    pub observations: Vec<Observation>,
    pub posed: Posed,
    pub visible: Vec<Option<Vec<bool>>>,
    pub slack: Vec<Option<Vec<Slack>>>,
    pub counts: Vec<usize>,
}

impl View<'_> {
    fn slack(&self, anchor: usize) -> Vector2<f64> {
        self.chained.as_ref().map_or(Vector2::zeros(), |(_, slack)| slack[anchor].shift())
    }
}

impl GuidedTracker<'_> {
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
        let GuidedTrackerOptions { least_error_px, creep_mm, most_creep_mm, disagreement, .. } = *self.options;
        let (floor, creep, most) = (least_error_px * pixel, creep_mm * per_mm, most_creep_mm * per_mm);
        let direct: Vec<_> = direct.into_iter().map(|seen| Some(blurred(seen?, floor * floor))).collect();
        let carried = |anchor: usize| {
            let (seen, slack) = chained.as_ref().and_then(|(seen, slack)| Some((seen[anchor]?, slack[anchor])))?;
            let variance = (f64::from(slack.variance) + creep * creep).min(most * most);
            Some(blurred(Sighting { pixel: seen.pixel + slack.shift(), ..seen }, variance))
        };
        own.seen =
            direct.iter().enumerate().map(|(anchor, seen)| fused(*seen, carried(anchor), disagreement)).collect();
        own.sureness =
            direct.iter().map(|seen| seen.map_or(0.0, |seen| seen.information.trace() * floor * floor / 2.0)).collect();
    }

    /// The marks, each counting for less where the reference matches well.
    fn weighed(&self, marks: &[Observation], views: &[Option<View>]) -> Vec<Observation> {
        let GuidedTrackerOptions { neighbours, half_sure, .. } = *self.options;
        let weigh = |((seen, near), feature): ((&Observation, &Vec<usize>), &Feature)| {
            let sure =
                views.iter().flatten().map(|view| near.iter().map(|&at| view.sureness[at]).sum::<f64>()).sum::<f64>();
            let trust =
                if feature.is_contour() { 1.0 } else { 1.0 / (1.0 + (sure / neighbours as f64 / half_sure).powi(2)) };
            let views =
                seen.views.map(|view| mimetic_core::PixelMatch { confidence: view.confidence * trust as f32, ..view });
            Observation { certainty: seen.certainty.map(|entry| entry * trust.sqrt() as f32), views, ..*seen }
        };
        marks.iter().zip(&self.neighbours).zip(&self.guide.marks.features).map(weigh).collect()
    }

    pub(super) fn pass(&self, pictures: Pictures, before: Option<Pictures>, rays: &Rays, start: FrameState) -> Pass {
        let (stage, options) = (&self.reference.stage, self.options);
        let (posed, was) = rayon::join(|| stage.pose(&start), || before.map(|_| stage.pose(&self.trail.state)));
        let mut views = each(pictures.len(), |view| {
            let compare =
                |picture, texture: &Texture| Comparison::new(stage, view, picture, &posed, texture, 0..options.scales);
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
        for scale in (0..options.scales).rev() {
            let ((model, restraint), pixel) = (&self.models[usize::from(scale == 0)], stage.pixel_mm(scale));
            let count = model.basis.point_count() - marks.len();
            let places = &model.positions(&state)[..count];
            views
                .par_iter_mut()
                .enumerate()
                .for_each(|(view, own)| own.iter_mut().for_each(|own| self.look(view, own, scale, places)));
            let counts = if scale == 0 { &mut counts[..] } else { &mut [] };
            let tolerance = options.point_tolerance_px * pixel;
            let seen = |anchor: usize| views.iter().map(move |view| view.as_ref()?.seen[anchor]);
            observations =
                triangulate_all(&stage.cameras, seen, places, tolerance, &stage.options().triangulate, counts);
            observations.extend(self.weighed(&marks, &views));
            let stiffness =
                if scale == 0 { options.stiffness_mm2 } else { options.coarse_stiffness_px2 * pixel * pixel };
            let prior = Prior::new(state.clone(), stiffness, options.effort_mm2, stage.options());
            let tolerance = (options.fit_tolerance_px * pixel).max(options.least_fit_tolerance_mm);
            state = fit_with(restraint.objective(), model, &observations, state, prior, tolerance, 1);
        }
        let places = self.models[1].0.positions(&state);
        let variance = (options.fade_mm * f64::from(1 << stage.level) / stage.pixel_mm(0)).powi(2);
        let slack = |(view, camera): (&Option<View>, &mimetic_core::Camera)| {
            let seen = view.as_ref()?.seen.iter().zip(&places);
            Some(seen.map(|(seen, place)| Slack::new(*seen, camera.project(place).into(), variance)).collect())
        };
        let slack = views.iter().zip(&stage.cameras).map(slack).collect();
        let visible = views.into_iter().map(|view| Some(view?.direct.visible)).collect();
        Pass { state, observations, posed, visible, slack, counts }
    }
}
