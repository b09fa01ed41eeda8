//! How a pose is recognised in a take: by which muscles, and how much of it each frame has.

use mimetic_core::ease;
use mimetic_rig::{Muscle, Side};

use super::AT_REST;

/// A part of the face tells of a pose if a muscle there reaches the first of these, and the second's share of the pose's
/// strongest. The gaze and the lids wander through any expression, so they must reach the third.
const TELLING: [f64; 3] = [0.15, 0.3, 0.5];
/// A pose counts from the share of it that a resting face may have, kept between the first two of these. It counts in
/// full from the third, which a new solve still reaches.
const PRESENT: [f64; 3] = [0.05, 0.8, 0.97];
/// It also counts from the first of these cosines between its muscles and the frame's, and in full from the second.
const ALIKE: [f32; 2] = [0.7, 0.985];
/// Within this distance of a pose, a frame is that pose.
const NEAR: f32 = 0.08;
/// A pose may come or go wholly while its muscles move by this much.
const STRIDE: f64 = 0.8;

/// A region of the face, and its side.
pub type Place = (String, Side);

#[derive(Debug, Clone)]
pub struct Signs {
    /// The pose's activations.
    face: Vec<f64>,
    telling: Vec<usize>,
    /// With those of the control's own place, which tell one pose from another.
    heeded: Vec<usize>,
}

fn distance(among: &[usize], a: &[f64], b: &[f64]) -> f64 {
    among.iter().map(|&at| (a[at] - b[at]).powi(2)).sum::<f64>().sqrt()
}

/// Takes each value towards its neighbours, by `pick`, until none differs from the next by more than its step.
fn limit(values: &mut [f64], steps: &[f64], pick: impl Fn(f64, f64, f64) -> f64) {
    (0..steps.len()).for_each(|at| values[at + 1] = pick(values[at + 1], values[at], steps[at]));
    (0..steps.len()).rev().for_each(|at| values[at] = pick(values[at], values[at + 1], steps[at]));
}

impl Signs {
    /// For a control that acts at `place`.
    pub fn new(muscles: &[Muscle], face: &[f64], place: Option<&Place>) -> Self {
        let within = |region: &str, side: Side| -> Vec<usize> {
            let is_opposite = |own: Side| matches!((own, side), (Side::Left, Side::Right) | (Side::Right, Side::Left));
            (0..muscles.len())
                .filter(|&at| muscles[at].region.as_deref() == Some(region) && !is_opposite(muscles[at].side))
                .collect()
        };
        let is_restless = |at: usize| matches!(muscles[at].region.as_deref(), Some("eyes" | "lids"));
        let strongest = (0..face.len()).filter(|&at| !is_restless(at)).map(|at| face[at]).fold(0.0, f64::max);
        let least = |at: usize| if is_restless(at) { TELLING[2] } else { TELLING[0].max(TELLING[1] * strongest) };
        let tells = |signs: &[usize]| signs.iter().any(|&at| face[at] >= least(at));
        let own = place.map_or(Vec::new(), |(region, side)| within(region, *side));
        let busiest = || {
            let regions = muscles.iter().filter_map(|muscle| Some(within(muscle.region.as_deref()?, Side::Both)));
            let energy = |region: &[usize]| region.iter().map(|&at| face[at].powi(2)).sum::<f64>();
            let by_claim = |a: &Vec<usize>, b: &Vec<usize>| {
                is_restless(b[0]).cmp(&is_restless(a[0])).then(energy(a).total_cmp(&energy(b)))
            };
            regions.filter(|region| tells(region)).max_by(by_claim).unwrap_or_else(|| (0..face.len()).collect())
        };
        let telling = if tells(&own) { own.clone() } else { busiest() };
        let heeded = (0..face.len()).filter(|at| own.contains(at) || telling.contains(at)).collect();
        Self { face: face.to_vec(), telling, heeded }
    }

    pub fn distance(&self, face: &[f64]) -> f64 {
        distance(&self.heeded, &self.face, face)
    }

    /// 1 at the pose itself, and 0 a little way from it.
    pub fn nearness(&self, face: &[f64]) -> f64 {
        f64::from(ease(NEAR, 0.0, self.distance(face) as f32))
    }

    /// How much of the pose a face has: from 0 at rest or in another expression, to 1.
    fn share(&self, face: &[f64]) -> f64 {
        let pairs = || self.telling.iter().map(|&at| (self.face[at].abs(), face[at].abs()));
        let sum = |term: fn(f64, f64) -> f64| pairs().map(|(own, face)| term(own, face)).sum::<f64>();
        let (whole, shared) = (sum(|own, _| own * own).max(1e-9), sum(|own, face| own * face.min(own)));
        if shared <= PRESENT[0] * whole {
            return 0.0;
        }
        let cosine = sum(|own, face| own * face) / (whole * sum(|_, face| face * face)).sqrt();
        // Without its strongest muscle it is another expression, however much else is there.
        let (lead, its) = pairs().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        let resting = (sum(|own, _| own * own.min(AT_REST)) / whole).clamp(PRESENT[0], PRESENT[1]);
        let present = ((shared / whole).min(2.0 * its / lead) - resting) / (PRESENT[2] - resting);
        present.clamp(0.0, 1.0) * f64::from(ease(ALIKE[0], ALIKE[1], cosine as f32))
    }

    /// Each frame's share. It changes by `pace` a frame at most, or as fast as the muscles do. That is done by lowering
    /// it, so an unlike frame still gets none, and the pose itself keeps all.
    pub fn shares(&self, faces: &[Vec<f64>], pace: f64) -> Vec<f64> {
        let found: Vec<f64> = faces.iter().map(|face| self.share(face)).collect();
        let steps: Vec<f64> =
            faces.windows(2).map(|pair| pace.max(distance(&self.telling, &pair[0], &pair[1]) / STRIDE)).collect();
        let (mut calm, mut kept) = (found.clone(), Vec::from_iter(faces.iter().map(|face| self.nearness(face))));
        limit(&mut calm, &steps, |own, next, step| own.min(next + step));
        limit(&mut kept, &steps, |own, next, step| own.max(next - step));
        (0..faces.len()).map(|at| found[at].min(calm[at].max(kept[at]))).collect()
    }
}
