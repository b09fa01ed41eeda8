//! Lays one head's skin on another's, feature on feature.

use mimetic_core::{
    Anchor, Error, HeadFrame, MorphMesh, Observation, Pose, Result, SurfacePoint, Vec3, vertex_normals,
};
use mimetic_solve::LossSpec;
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::form::{Form, bumps, free_shapes};
use crate::graph::corner;
use crate::head::{Head, LANDMARKS, STATIONS};

const ROUNDS: [f64; 6] = [8.0, 4.0, 2.0, 1.5, 1.0, 1.0];
/// A face that stays further than this from the other, in an average head's millimetres, is not on it.
const MOST_MISS: f32 = 3.0;

/// The landmarks and then the openings' edges, each with how well the form defines it.
pub fn features(head: &Head) -> Vec<(Anchor, f32)> {
    let trust = |mark: usize| match mark {
        8 | 27..=35 => 0.5,
        0..=26 => 0.05,
        49..=53 | 55..=59 => 0.2,
        _ => 0.0,
    };
    let edges = head.outline.eyes.iter().chain([&head.outline.lips]).flat_map(|opening| opening.both());
    head.outline
        .marks
        .iter()
        .enumerate()
        .map(|(mark, anchor)| (*anchor, trust(mark)))
        .chain(edges.map(|anchor| (anchor, 1.0)))
        .collect()
}

/// A smooth warp of space that takes the source's landmarks near the target's.
fn rough(source: &Head, target: &Head) -> Vec<Vec3> {
    let places = |head: &Head| {
        let openings = head.outline.eyes.iter().chain([&head.outline.lips]);
        let middles = openings
            .flat_map(|opening| [0, STATIONS / 2, STATIONS - 1].map(|at| opening.middle(at, &head.graph.points)));
        (0..LANDMARKS)
            .filter(|mark| matches!(mark, 0..36 | 51 | 57))
            .map(|mark| head.mark(mark))
            .chain(middles)
            .collect::<Vec<_>>()
    };
    let (from, to) = (places(source), places(target));
    let kernel = |a: &Vec3, b: &Vec3| (-(a - b).norm() / 90.0).exp() * (1.0 + (a - b).norm() / 90.0);
    let slack = |mark: usize| if mark < 27 { 0.01 } else { 0.0005 };
    let gram = DMatrix::from_fn(from.len(), from.len(), |a, b| {
        f64::from(kernel(&from[a], &from[b])) + if a == b { slack(a) } else { 0.0 }
    });
    let moves = DMatrix::from_fn(from.len(), 3, |mark, axis| f64::from(to[mark][axis] - from[mark][axis]));
    let weights = gram.cholesky().map_or(moves.clone() * 0.0, |factor| factor.solve(&moves)).cast::<f32>();
    let warp = |point: &Vec3| {
        point
            + from
                .iter()
                .zip(weights.row_iter())
                .map(|(mark, weight)| Vec3::new(weight[0], weight[1], weight[2]) * kernel(point, mark))
                .sum::<Vec3>()
    };
    source.graph.points.par_iter().map(warp).collect()
}

/// The source's points on the target, in its face space, and the mean distance left over the face.
pub fn register(source: &Head, target: &Head, losses: &[LossSpec]) -> Result<(Vec<Vec3>, f32)> {
    let (graph, marks) = (&source.graph, features(source));
    let to_features = graph.distances(&marks[27..].iter().map(|(anchor, _)| *anchor).collect::<Vec<_>>(), 130.0);
    let mut skin: Vec<usize> =
        (0..graph.len()).filter(|&point| source.is_skin(point) && to_features[point].is_finite()).collect();
    skin.sort_by(|&a, &b| to_features[a].total_cmp(&to_features[b]));
    let spacing = |point: usize| 6.0 + 0.25 * to_features[point];
    let shapes = free_shapes(&bumps(graph, &graph.nodes(skin.iter().copied(), spacing).0, spacing));
    let samples = graph.nodes(skin.iter().copied(), |point| 0.3 * spacing(point)).0;
    let form =
        Form::new(MorphMesh { vertices: rough(source, target), triangles: graph.triangles.clone(), shapes }, None)?;
    let anchors: Vec<Anchor> = samples
        .iter()
        .map(|&point| Anchor::on_vertex(point as u32))
        .chain(marks.iter().map(|(anchor, _)| *anchor))
        .collect();
    let head = HeadFrame { base: Pose::identity(), pivot: Default::default() };
    let (mut fitter, mut state) = (form.fitter(losses, &anchors, marks.len(), head, &[])?, form.at_rest());

    let (surface, mut points) = (target.surface(&target.graph.points), form.rig.mesh.vertices.clone());
    let wanted: Vec<Observation> = features(target)
        .iter()
        .map(|(anchor, trust)| Observation::point(anchor.blend(&target.graph.points), *trust))
        .collect();
    for coarse in ROUNDS {
        let normals = vertex_normals(&points, &graph.triangles);
        let observe = |&point: &usize| {
            let found = surface.facing(points[point], normals[point], 3.0 * coarse as f32 + 3.0);
            let found = found.filter(|found| (target.jaw[corner(&found.anchor)] - source.jaw[point]).abs() < 0.6);
            let surface = found.map_or(SurfacePoint::default(), |found| SurfacePoint {
                position: found.position,
                normal: found.normal,
                confidence: 1.0,
            });
            Observation { surface, ..Observation::default() }
        };
        fitter.step(&[samples.par_iter().map(observe).collect(), wanted.clone()].concat(), &mut state, coarse)?;
        let pose = head.pose(&state.slip).cast::<f32>();
        points = form
            .rig
            .posed(&state.activations)
            .iter()
            .map(|point| pose.rotation * point + pose.translation.vector)
            .collect();
    }
    let face: Vec<&usize> = samples.iter().filter(|&&point| to_features[point] < 30.0).collect();
    let miss = |&&point: &&usize| {
        surface.around(points[point], 20.0).next().map_or(20.0, |found| (found.position - points[point]).norm())
    };
    let mean = face.iter().map(miss).sum::<f32>() / face.len() as f32;
    if mean > MOST_MISS {
        return Err(Error::new(format!("the fit failed: one face stays {mean:.1} mm from the other"))
            .remedy("look at both heads' landmarks with `mimetic rig landmarks`, and correct them"));
    }
    Ok((points, mean))
}
