//! One camera's footage of a result: upright, framed on the face, and with the solved skin's grid.

use std::ops::Range;

use mimetic_capture::Footage;
use mimetic_core::{Image, Picture, Pose, Result, Vec3d};
use mimetic_review::{Canvas, Grid, Overlay};
use mimetic_rig::Anatomy;
use mimetic_store::{Gauge, Solved};

/// The picture follows a free head's mean place over this long either way.
const FOLLOW_SECONDS: f64 = 0.2;

/// Each frame's grey, or its red, green and blue. One that was dropped has none.
pub type Planes = Box<dyn Iterator<Item = Result<Vec<Picture>>> + Send>;

pub struct Viewfinder<'a> {
    pub gauge: &'a Gauge,
    pub anatomy: &'a Anatomy,
    pub view: usize,
    pub size: [usize; 2],
    pub grid: Option<&'a Grid>,
}

/// `frames` are the take's.
pub fn planes(solved: &Solved, footage: &Footage, view: usize, frames: Range<usize>) -> Result<Planes> {
    let apart = |picture: Image<[u8; 3]>| [0, 1, 2].map(|part| Picture::Eight(picture.map(|pixel| pixel[part])));
    Ok(match solved.tracking().guidance {
        Some(_) => Box::new(
            footage.colours(view, frames)?.map(move |picture| Ok(picture?.into_iter().flat_map(apart).collect())),
        ),
        None => Box::new(footage.pictures(view, frames)?.map(|picture| Ok(Vec::from_iter(picture?)))),
    })
}

impl Viewfinder<'_> {
    /// One of the result's own frames.
    pub fn draw(&self, frame: usize, planes: &[Picture]) -> Canvas {
        let (Gauge { solved, rig, activations, poses, .. }, view) = (self.gauge, self.view);
        let tracking = solved.tracking();
        let mut seat = tracking.head.base;
        if tracking.is_head_free {
            let (reach, centre) =
                ((FOLLOW_SECONDS * tracking.clock.rate.fps()) as usize, nalgebra::Point3::from(tracking.head.pivot));
            let near = &poses[frame.saturating_sub(reach)..poses.len().min(frame + reach + 1)];
            seat = Pose::from(near.iter().map(|pose| pose * centre - seat * centre).sum::<Vec3d>() / near.len() as f64)
                * seat;
        }
        let overlay = Overlay::new(self.anatomy, &tracking.cameras[view], &seat, self.size);
        // A camera that was bumped sees the head as the unmoved one would see it swung about.
        let swing = tracking.cameras[view].pose.inverse() * tracking.camera_at(view, frame).pose;
        let mut canvas = overlay.upright(planes);
        self.grid
            .iter()
            .for_each(|grid| overlay.rule(&mut canvas, (rig, grid), &activations[frame], &(swing * poses[frame])));
        canvas
    }
}
