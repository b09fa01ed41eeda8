//! What the cameras saw of the face, judged from frames spread over the take.

use std::ops::Range;

use mimetic_core::{Anchor, Result};
use mimetic_rig::Anatomy;
use mimetic_solve::{Measured, Model, SolvedFrame, mean_miss, misses};

const SAMPLED_FRAMES: usize = 24;
/// With points good to 0.2 mm, a muscle that moves them less than this in all (as the root of the
/// summed squares, in millimetres) is not known to a tenth of its range.
const LEAST_SEEN_MOTION: f64 = 2.0;

pub struct Coverage {
    /// Each point that was seen: millimetres to the actor's left and up, and its mean miss.
    pub points: Vec<[f32; 3]>,
    pub unseen_muscles: Vec<usize>,
}

impl Coverage {
    pub fn new(
        model: &Model,
        anatomy: &Anatomy,
        anchors: &[Anchor],
        solved: &[SolvedFrame],
        read: &dyn Fn(Range<usize>) -> Result<Vec<Measured>>,
    ) -> Result<Self> {
        let sample = |frame: usize| Ok(misses(model, &solved[frame].state, &read(frame..frame + 1)?[0].observations));
        let samples: Vec<Vec<[f64; 2]>> =
            (0..solved.len()).step_by(solved.len().div_ceil(SAMPLED_FRAMES)).map(sample).collect::<Result<_>>()?;
        let of = |anchor: usize| samples.iter().map(move |sample| sample[anchor]);
        let trust: Vec<f64> = (0..anchors.len())
            .map(|anchor| of(anchor).map(|[_, confidence]| confidence).sum::<f64>() / samples.len() as f64)
            .collect();
        let mesh = &model.rig.mesh;
        let point = |anchor: usize| {
            let place = anatomy.local(&anchors[anchor].blend(&mesh.vertices));
            Some([place.x, place.y, mean_miss(of(anchor))? as f32])
        };
        let seen_motion = |shape: &mimetic_core::Shape| {
            let moves = shape.to_dense(mesh.vertices.len());
            anchors
                .iter()
                .zip(&trust)
                .map(|(anchor, trust)| trust * f64::from(anchor.blend(&moves).norm_squared()))
                .sum::<f64>()
                .sqrt()
        };
        Ok(Self {
            points: (0..anchors.len()).filter(|&anchor| trust[anchor] > 0.02).filter_map(point).collect(),
            unseen_muscles: model
                .rig
                .primaries()
                .filter(|(_, shape)| seen_motion(shape) < LEAST_SEEN_MOTION)
                .map(|(muscle, _)| muscle)
                .collect(),
        })
    }
}
