//! Tracks a frame by patches alone, where the marks bear that out.

use mimetic_core::{FrameState, Observation, median};

use super::GuidedTracker;
use crate::guided::Trail;
use crate::guided::features::Feature;
use crate::guided::rays::Rays;
use crate::guided::trail::Slack;
use crate::{Pictures, Tracked, Tracker};

impl GuidedTracker<'_> {
    /// An actor's own rig follows stereo patches more exactly than any mark can be placed, so the marks only check it.
    pub(super) fn by_patches(&mut self, pictures: Pictures, rays: &Rays, expected: &FrameState) -> Option<Tracked> {
        let stage = &self.reference.stage;
        let is_own_rig = stage.skin.rig.reading.marks.is_empty();
        if !(is_own_rig && self.is_film && pictures.iter().flatten().count() > 1) {
            return None;
        }
        let mut tracked = Tracker::new(self.reference).refine(pictures, expected.clone());
        let marks = self.guide.observe(rays, &tracked.state, &mut []);
        let misses = self.misses(&marks, &tracked.state);
        let (marks, up) =
            (self.guide.marks, stage.head().pose(&tracked.state.slip).rotation.cast() * stage.skin.anatomy.axes[1]);
        let off = |feature: Feature| {
            let own = misses.iter().zip(&marks.features).filter(|(_, own)| **own == feature);
            median(own.map(|(miss, _)| miss.xy().norm())).unwrap_or(0.0)
        };
        let wider = |feature: Feature| {
            let own = marks.openings.iter().filter(|pair| marks.features[pair[0]] == feature);
            median(own.map(|&[upper, lower]| up.dot(&(misses[upper] - misses[lower])))).unwrap_or(0.0)
        };
        // From below, the network may not see a blink at all.
        let lids = if stage.skin.eyelids.is_empty() { wider(Feature::Lid).abs() } else { -wider(Feature::Lid) };
        let all = [off(Feature::OuterLip), off(Feature::Brow), wider(Feature::InnerLip).abs(), lids];
        if tracked.confidence() < self.options.least_patch_confidence
            || all.iter().any(|off| *off > self.options.most_patch_miss_mm)
        {
            return None;
        }
        let slack = vec![Some(vec![Slack::default(); stage.skin.anchors.len()]); pictures.len()];
        tracked.observations.extend(vec![Observation::default(); misses.len()]);
        self.trail = Trail { state: tracked.state.clone(), is_fresh: true, misses, slack };
        Some(tracked)
    }
}
