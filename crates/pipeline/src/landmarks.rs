//! Another tracker's landmarks, as points of the skin that a solve can follow.

use std::ops::Range;

use mimetic_core::{Anchor, Camera, Error, Observation, PixelMatch, Result, Vec3, Vec3d};
use mimetic_formats::landmarks::Sightings;
use mimetic_rig::Rig;
use mimetic_solve::Measured;
use nalgebra::Matrix3;
use rayon::prelude::*;

use crate::result::Tracking;
use crate::take::Take;

/// A landmark is fixed to whichever point of the skin follows it best over this many frames.
const SAMPLED_FRAMES: usize = 12;
/// Landmarks that typically stray further than this many millimetres from their skin are another picture's.
const MOST_STRAY: f64 = 4.0;

/// Each camera's landmarks, where it has a file.
pub fn read(take: &Take) -> Result<[Sightings; 2]> {
    let file = |view: usize| take.cameras.get(view)?.landmarks.as_deref();
    let [first, second] = [0, 1].map(|view| file(view).map_or_else(|| Ok(Sightings::default()), Sightings::read));
    Ok([first?, second?])
}

pub struct Landmarks {
    pub anchors: Vec<Anchor>,
    /// For each, its camera and its place in that camera's file.
    sources: Vec<(usize, usize)>,
    sightings: [Sightings; 2],
    starts: [usize; 2],
    /// The face's centre, which sets how large a pixel is on the skin.
    centre: Vec3,
}

/// The nearest skin that a pixel sees.
fn hit(camera: &Camera, pixel: [f32; 2], vertices: &[Vec3d], triangles: &[[u32; 3]]) -> Option<Anchor> {
    let (eye, ray) = (camera.position(), camera.pose.rotation.inverse() * camera.lens.ray(pixel.map(f64::from)));
    let through = |triangle: &[u32; 3]| {
        let weights =
            Matrix3::from_columns(&triangle.map(|vertex| vertices[vertex as usize] - eye)).try_inverse()? * ray;
        (weights.min() >= 0.0)
            .then(|| (weights.sum(), Anchor { vertices: *triangle, weights: (weights / weights.sum()).cast().into() }))
    };
    triangles.iter().filter_map(through).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, anchor)| anchor)
}

impl Landmarks {
    /// Trackers disagree on where a landmark is, and so do two views, so each finds its own skin.
    pub fn bind(
        take: &Take,
        sightings: [Sightings; 2],
        rig: &Rig,
        tracking: &Tracking,
        read: &dyn Fn(Range<usize>) -> Result<Vec<Measured>>,
    ) -> Result<Self> {
        let centre = (tracking.head.base * nalgebra::Point3::from(tracking.head.pivot)).coords;
        let (mut anchors, mut sources) = (Vec::new(), Vec::new());
        let starts = tracking.starts.map(|start| start + tracking.clock.first);
        for (view, file) in
            take.cameras.iter().enumerate().filter_map(|(view, camera)| Some((view, camera.landmarks.as_ref()?)))
        {
            let (seen, camera, start) = (&sightings[view], &tracking.cameras[view], starts[view]);
            let frames: Vec<usize> =
                seen.frames.range(start..start + tracking.frames.len()).map(|(frame, _)| *frame).collect();
            let pose = |&frame: &usize| {
                let state = read(frame - start..frame - start + 1)?.remove(0).start;
                let pose = tracking.head.pose(&state.slip);
                Ok((
                    frame,
                    rig.posed(&state.activations)
                        .iter()
                        .map(|vertex| pose.rotation * vertex.cast() + pose.translation.vector)
                        .collect(),
                ))
            };
            let poses: Vec<(usize, Vec<Vec3d>)> =
                frames.iter().step_by(frames.len().div_ceil(SAMPLED_FRAMES).max(1)).map(pose).collect::<Result<_>>()?;
            let pixel_mm = camera.to_local(&centre).z / camera.lens.focal[0];
            let bind = |landmark: usize| {
                let shown = || {
                    poses
                        .iter()
                        .map(|(frame, vertices)| (seen.at(*frame, landmark), vertices))
                        .filter(|(at, _)| at.confidence > 0.0)
                };
                let stray = |anchor: Anchor| {
                    let miss = |(at, vertices): (PixelMatch, &Vec<Vec3d>)| {
                        let [x, y] = camera.project(
                            &(0..3)
                                .map(|corner| {
                                    vertices[anchor.vertices[corner] as usize] * f64::from(anchor.weights[corner])
                                })
                                .sum(),
                        );
                        (x - f64::from(at.pixel[0])).hypot(y - f64::from(at.pixel[1])) * pixel_mm
                    };
                    (shown().map(miss).sum::<f64>() / shown().count() as f64, anchor)
                };
                shown()
                    .filter_map(|(at, vertices)| hit(camera, at.pixel, vertices, &rig.mesh.triangles))
                    .map(stray)
                    .min_by(|a, b| a.0.total_cmp(&b.0))
            };
            let bound: Vec<_> = (0..seen.names.len()).into_par_iter().map(bind).collect();
            let good: Vec<(usize, Anchor)> = bound
                .iter()
                .enumerate()
                .filter_map(|(at, found)| {
                    found.filter(|(stray, _)| *stray < MOST_STRAY).map(|(_, anchor)| (at, anchor))
                })
                .collect();
            if 2 * good.len() <= bound.len() {
                return Err(Error::in_file(file, format!("only {} of its {} landmarks follow the face", good.len(), bound.len()))
                    .remedy("check that they are this camera's, in its full-size pixels, with frames counted from 0 in its own recording"));
            }
            sources.extend(good.iter().map(|(at, _)| (view, *at)));
            anchors.extend(good.iter().map(|(_, anchor)| *anchor));
        }
        Ok(Self { anchors, sources, sightings, starts, centre: centre.cast() })
    }

    /// One for each anchor.
    pub fn observe(&self, frame: usize) -> impl Iterator<Item = Observation> + '_ {
        self.sources.iter().map(move |&(view, landmark)| {
            let mut seen = Observation { position: self.centre, ..Observation::default() };
            seen.views[view] = self.sightings[view].at(self.starts[view] + frame, landmark);
            seen
        })
    }
}
