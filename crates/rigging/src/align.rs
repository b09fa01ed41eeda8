//! Fits any mesh to another, or to a cloud of points.

use mimetic_core::{
    Anchor, Error, FrameState, HeadFrame, MorphMesh, Observation, Pose, Result, Shape, Surface, SurfacePoint, Vec3,
    vertex_normals,
};
use mimetic_solve::LossSpec;
use nalgebra::Matrix3;
use rayon::prelude::*;
use rstar::RTree;

use crate::form::{Form, bumps, free_shapes};
use crate::graph::{Graph, best_by, bounds};
use crate::head::{Head, guess::orientations};
use crate::register::features;
use crate::rigid;

const RIGID_ROUNDS: [f64; 12] = [30.0, 20.0, 15.0, 10.0, 8.0, 6.0, 4.0, 3.0, 2.0, 2.0, 1.0, 1.0];
const FREE_ROUNDS: [f64; 8] = [10.0, 6.0, 4.0, 3.0, 2.0, 1.5, 1.0, 1.0];
const NODES: f32 = 450.0;
const SAMPLES: f32 = 5000.0;
/// Within this share of the mesh's size, a point lies on the other surface.
const NEAR: f32 = 0.015;

enum Target {
    Mesh(Surface),
    Cloud(RTree<[f32; 3]>),
}

impl Target {
    fn new(mesh: &MorphMesh) -> Self {
        match mesh.triangles.is_empty() {
            true => Self::Cloud(RTree::bulk_load(mesh.vertices.iter().map(|vertex| (*vertex).into()).collect())),
            false => Self::Mesh(Surface::new(&mesh.vertices, &mesh.triangles)),
        }
    }

    fn nearest(&self, point: Vec3, normal: Vec3, reach: f32) -> Option<SurfacePoint> {
        let (position, normal) = match self {
            Self::Mesh(surface) => surface.facing(point, normal, reach).map(|found| (found.position, found.normal))?,
            Self::Cloud(cloud) => {
                let near: Vec<Vec3> =
                    cloud.nearest_neighbor_iter(point.into()).take(16).map(|at| Vec3::from(*at)).collect();
                let mean = near.iter().sum::<Vec3>() / near.len() as f32;
                let spread =
                    near.iter().map(|at| (at - mean) * (at - mean).transpose()).sum::<Matrix3<f32>>().symmetric_eigen();
                let own = spread.eigenvectors.column(spread.eigenvalues.imin()).into_owned();
                Some((mean, own))
                    .filter(|_| (near[0] - point).norm() < reach && own.dot(&normal).abs() > 0.3 * normal.norm())?
            }
        };
        Some(SurfacePoint { position, normal, confidence: 1.0 })
    }
}

pub struct Aligned {
    /// With its shapes turned as it was.
    pub mesh: MorphMesh,
    /// The share of its surface that lies on the target, and that part's mean distance in millimetres.
    pub overlap: f32,
    pub distance: f32,
}

/// `heads` are the two meshes as heads, if both are: their landmarks then start the fit and guide it.
pub fn align(
    source: &MorphMesh,
    target: &MorphMesh,
    heads: Option<[&Head; 2]>,
    is_rigid: bool,
    losses: &[LossSpec],
) -> Result<Aligned> {
    let (graph, weld) = Graph::welded(&source.vertices, &source.triangles);
    let ((least, most), area) = (bounds(graph.points.iter().copied()), graph.laplacian.areas.iter().sum::<f32>());
    let (size, surface) = ((most - least).max(), Target::new(target));
    let outside = || {
        (0..graph.len())
            .filter(|&point| graph.laplacian.areas[point] > 0.0 && heads.is_none_or(|[head, _]| head.is_skin(point)))
    };
    let samples = graph.nodes(outside(), |_| (area / SAMPLES).sqrt() * 0.8).0;
    let (mut anchors, mut wanted): (Vec<Anchor>, Vec<Observation>) =
        (samples.iter().map(|&point| Anchor::on_vertex(point as u32)).collect(), Vec::new());
    let centre = |points: &[Vec3]| points.iter().sum::<Vec3>() / points.len().max(1) as f32;
    let pivot = centre(&graph.points);
    let starts: Vec<Pose> = match heads {
        Some([own, other]) => {
            let places = features(other)
                .into_iter()
                .map(|(anchor, trust)| Observation::point(other.on_mesh(&[anchor])[0].blend(&target.vertices), trust));
            wanted.extend(places);
            anchors.extend(features(own).iter().map(|(anchor, _)| *anchor));
            vec![
                rigid::fit(
                    anchors[samples.len()..]
                        .iter()
                        .zip(&wanted)
                        .map(|(anchor, seen)| (anchor.blend(&graph.points), seen.position)),
                )
                .0
                .cast(),
            ]
        }
        None => {
            let turned = |axes: [Vec3; 3]| {
                rigid::about(
                    pivot,
                    nalgebra::UnitQuaternion::from_basis_unchecked(&axes),
                    centre(&target.vertices) - pivot,
                )
                .cast()
            };
            [Pose::identity()].into_iter().chain(orientations().map(turned)).collect()
        }
    };

    let form = |shapes: Vec<Shape>| {
        Form::new(MorphMesh { vertices: graph.points.clone(), triangles: graph.triangles.clone(), shapes }, None)
    };
    let observe = |points: &[Vec3], reach: f32, every: usize| -> Vec<Option<SurfacePoint>> {
        let normals = vertex_normals(points, &graph.triangles);
        samples
            .par_iter()
            .enumerate()
            .map(|(at, &point)| (at % every == 0).then(|| surface.nearest(points[point], normals[point], reach))?)
            .collect()
    };
    // `every` thins the samples.
    let run = |form: &Form, is_held: bool, base: Pose, rounds: &[f64], every: usize| -> Result<(Pose, Vec<Vec3>)> {
        let head = HeadFrame { base, pivot: pivot.cast() };
        let (mut fitter, mut state) = (form.fitter(losses, &anchors, wanted.len(), head, &[])?, form.at_rest());
        if is_held {
            fitter.model.limits = [0.0; 2];
        }
        let posed = |state: &FrameState| {
            let pose = head.pose(&state.slip).cast();
            form.rig
                .posed(&state.activations)
                .iter()
                .map(|point| point + rigid::offset(&pose, *point))
                .collect::<Vec<Vec3>>()
        };
        for &coarse in rounds {
            let found = observe(&posed(&state), size * NEAR * (1.0 + 0.5 * coarse as f32), every);
            let seen = found
                .into_iter()
                .map(|surface| Observation { surface: surface.unwrap_or_default(), ..Observation::default() });
            fitter.step(&seen.chain(wanted.iter().copied()).collect::<Vec<_>>(), &mut state, coarse)?;
        }
        Ok((head.pose(&state.slip), posed(&state)))
    };
    let misses = |points: &[Vec3]| -> Vec<f32> {
        let found = observe(points, size * NEAR, 1).into_iter().zip(&samples);
        found
            .filter_map(|(found, &point)| found.map(|found| found.normal.dot(&(found.position - points[point])).abs()))
            .collect()
    };
    // A rig needs one shape, which a rigid fit holds at zero.
    let stiff = form(free_shapes(&[vec![(0, 1.0)]]))?;
    let tries = starts.iter().map(|start| run(&stiff, true, *start, &RIGID_ROUNDS, 10)).collect::<Result<Vec<_>>>()?;
    let (start, _) = best_by(tries, |(_, points)| misses(points).iter().map(|miss| 1.0 - miss / (size * NEAR)).sum())
        .expect("there is a start");
    let (mut pose, mut points) = run(&stiff, true, start, &RIGID_ROUNDS[6..], 1)?;
    if !is_rigid {
        let spacing = |_| (area / NODES).sqrt() * 0.85;
        let free = form(free_shapes(&bumps(&graph, &graph.nodes(outside(), spacing).0, spacing)))?;
        (pose, points) = run(&free, false, pose, &FREE_ROUNDS, 1)?;
        if let Some([head, _]) = heads {
            carry_inside(head, &graph.points, &mut points)?;
        }
    }

    let (found, fitted) = (misses(&points), Surface::new(&points, &graph.triangles));
    let probes: Vec<&Vec3> = target.vertices.iter().step_by(target.vertices.len() / 2000 + 1).collect();
    let covered = probes.iter().filter(|probe| fitted.around(***probe, size * NEAR).next().is_some()).count() as f32
        / probes.len() as f32;
    let overlap = found.len() as f32 / samples.len() as f32;
    // Either may be only a part of the other.
    if overlap.max(covered) < 0.5 || found.is_empty() {
        return Err(Error::new(format!(
            "the fit failed: only {:.0}% of either surface lies on the other",
            100.0 * overlap.max(covered)
        ))
        .remedy("check that both are of one thing, in the right units; or place them roughly together first"));
    }
    let mut mesh = MorphMesh { vertices: weld.iter().map(|&point| points[point as usize]).collect(), ..source.clone() };
    mesh.shapes
        .iter_mut()
        .flat_map(|shape| &mut shape.offsets)
        .for_each(|(_, offset)| *offset = pose.rotation.cast() * *offset);
    Ok(Aligned { mesh, overlap, distance: found.iter().sum::<f32>() / found.len() as f32 })
}

/// Takes the mouth's inside and the eyes along with the skin around them. Eyeballs and teeth keep their form.
fn carry_inside(head: &Head, rest: &[Vec3], points: &mut [Vec3]) -> Result<()> {
    use crate::head::Tissue;
    let skin = head.graph.nodes(head.points_of(Tissue::Skin), |_| 6.0).0;
    let near = |centre: Vec3, reach: f32| {
        let close = skin.iter().filter(|&&point| (head.graph.points[point] - centre).norm() < reach);
        rigid::fit(close.map(|&point| (rest[point], points[point]))).0
    };
    let (mouth, eyes) = (near(head.mark(62), 45.0), head.balls.map(|ball| near(ball.centre, 1.8 * ball.radius)));
    let inside = |point: usize| match head.tissue[point] {
        Tissue::Skin => None,
        Tissue::Eyeball(_) | Tissue::Socket => Some(eyes[usize::from(head.graph.points[point].x > 0.0)]),
        Tissue::Worn => Some(near(head.graph.points[point], 25.0)),
        _ => Some(mouth),
    };
    let moves: Vec<Vec3> = (0..rest.len())
        .map(|point| inside(point).map_or(points[point] - rest[point], |motion| rigid::offset(&motion, rest[point])))
        .collect();
    let weight = |point: usize| match head.tissue[point] {
        Tissue::Lining | Tissue::Socket => head.graph.laplacian.areas[point] / 16.0,
        _ => crate::field::HELD,
    };
    let eased = crate::field::Field::new(&head.graph.laplacian, (0..rest.len()).map(weight).collect(), 0.0)?
        .vectors(|point| moves[point]);
    points.iter_mut().zip(rest.iter().zip(eased)).for_each(|(point, (rest, moved))| *point = rest + moved);
    Ok(())
}
