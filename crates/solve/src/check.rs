//! Checks a loss against finite differences, on a small made-up rig and take.

use std::sync::Arc;

use mimetic_core::document::Node;
use mimetic_core::{
    Anchor, Camera, FrameState, HeadFrame, Lens, MorphMesh, Observation, PixelMatch, Pose, Shape, SurfacePoint, Vec3,
    Vec3d,
};
use mimetic_learn::{Network, Prior};
use mimetic_rig::{Anatomy, Atlas, Gap, Rig, Seam};
use rand::{Rng, SeedableRng};

use crate::{LossSpec, LossType, Model, Objective, Problem, Registry, Subject};

const SHAPES: [&str; 10] = [
    "mouthSmileLeft",
    "mouthSmileRight",
    "mouthFrownLeft",
    "mouthFrownRight",
    "jawOpen",
    "eyeBlinkLeft",
    "jawOpen_50",
    "jawOpen_mouthSmileLeft",
    "jawOpen_50_mouthFrownLeft",
    "jawOpen_mouthSmileRight_eyeBlinkLeft",
];

pub(crate) struct Fixture {
    pub rig: Rig,
    pub anchors: Vec<Anchor>,
    pub anatomy: Anatomy,
    cameras: [Camera; 2],
    random: rand_pcg::Pcg32,
}

impl Fixture {
    pub fn new(points: u32) -> Self {
        let mut random = rand_pcg::Pcg32::seed_from_u64(7);
        let mut cloud = |size: f32| -> Vec<Vec3> {
            (0..points).map(|_| Vec3::from_fn(|_, _| random.random_range(-size..size))).collect()
        };
        let shapes = SHAPES.map(|name| Shape::from_dense(name, cloud(4.0))).to_vec();
        let torus =
            (0..points).flat_map(|at| [[0, 1, 7], [1, 8, 7]].map(|steps| steps.map(|step| (at + step) % points)));
        let mesh = MorphMesh { vertices: cloud(20.0), triangles: torus.collect(), shapes };
        let atlas = Atlas::built_in();
        let rig = Rig::new(mesh, &atlas).expect("the fixture has shapes");
        let gaps = [-0.4, -0.1, 0.1].map(|rest| Gap { rest, by_shape: vec![(0, -0.2), (4, 0.5), (6, 0.3), (7, -0.2)] });
        let seams = vec![Seam { name: "lips", gaps: gaps.to_vec(), edges: Vec::new() }];
        let lens = Lens { focal: [900.0; 2], centre: [400.0; 2], distortion: [0.02; 12], optics: Default::default() };
        let poses = [Pose::identity(), Pose::new(Vec3d::new(0.0, -60.0, 8.0), Vec3d::x() * -0.25)];
        let cameras = poses.map(|pose| Camera { lens: lens.clone(), size: [800; 2], pose });
        Self {
            anatomy: Anatomy { seams, ..Anatomy::new(&rig, &atlas) },
            rig,
            anchors: (0..points).map(Anchor::on_vertex).collect(),
            cameras,
            random,
        }
    }

    pub fn model(&self) -> Model<'_> {
        let head = HeadFrame {
            base: Pose::new(Vec3d::z() * 240.0, Vec3d::new(2.8, 0.3, -0.2)),
            pivot: Vec3d::new(1.0, 5.0, 9.0),
        };
        Model::new(&self.rig, &self.anchors, head, &self.cameras)
    }

    pub fn objective(&self, registry: &Registry, config: &str, frame_rate: f64) -> mimetic_core::Result<Objective> {
        let root = Node::parse(config, "check.toml")?;
        let mut specs =
            root.tables("loss")?.iter().map(|table| LossSpec::parse(table, registry)).collect::<Result<Vec<_>, _>>()?;
        for spec in specs.iter_mut().filter(|spec| spec.kind.takes_prior) {
            let muscles: Vec<String> = self.rig.muscles().iter().rev().map(|muscle| muscle.name.clone()).collect();
            let network = Network::random(&[muscles.len(), 9, 3, 9, muscles.len()], &mut self.random.clone());
            spec.prior = Some(Arc::new(Prior { muscles, unlearned: Vec::new(), network }));
        }
        Objective::new(
            &specs,
            Subject {
                landmarks: 6,
                has_marks: true,
                openings: &[[0, 1], [5, 9]],
                teeth: Some(3),
                hints: Some(&Arc::new(vec![(0, vec![0.3; 8]), (2, vec![0.9; 8])])),
                frame_rate,
                ..Subject::new(&self.rig, &self.anatomy, &self.anchors)
            },
        )
    }

    /// Activations keep clear of the in-between at 0.5, where a shape function has a corner.
    pub fn random_state(&mut self) -> FrameState {
        let mut activation = || self.random.random_range(0.05..0.45) + if self.random.random() { 0.5 } else { 0.0 };
        let activations = self.rig.muscles().iter().map(|_| activation()).collect();
        FrameState {
            activations,
            slip: [0.2, 0.2, 0.2, 3.0, 3.0, 3.0].map(|size| self.random.random_range(-size..size)),
        }
    }

    /// Exact measurements of a state.
    pub fn observe(&self, state: &FrameState) -> Vec<Observation> {
        let observe = |point: &Vec3d| Observation {
            position: point.cast(),
            certainty: [0.9, 0.1, -0.2, 0.7, 0.3, 0.4],
            views: [0, 1].map(|camera| PixelMatch {
                pixel: self.cameras[usize::from(camera)].project(point).map(|at| at as f32),
                confidence: 0.8,
                camera,
            }),
            surface: SurfacePoint {
                position: point.cast(),
                normal: point.map(f64::sin).normalize().cast(),
                confidence: 0.6,
            },
        };
        self.model().positions(state).iter().map(observe).collect()
    }
}

/// Checks that a loss's derivatives match finite differences, with and without a robust kernel, and
/// that doubling its weight doubles its cost. The error says what is wrong.
pub fn check_derivatives(kind: &LossType) -> Result<(), String> {
    let registry = Registry::built_in().with(kind.clone());
    let mut fixture = Fixture::new(40);
    for kernel in std::iter::once("").chain(kind.robust.map(|_| "robust = 'cauchy'")) {
        let objective = |weight: f64| {
            let config = format!("[[loss]]\ntype = '{}'\nweight = {weight}\n{kernel}", kind.name);
            fixture.objective(&registry, &config, 48.0).map_err(|error| error.to_string())
        };
        let (single, double) = (objective(1.5)?, objective(3.0)?);
        let frames = single.terms[0].loss.span() + 2;
        let states: Vec<FrameState> = (0..2 * frames).map(|_| fixture.random_state()).collect();
        let (states, truth) = states.split_at(frames);
        let observed: Vec<Vec<Observation>> = truth.iter().map(|state| fixture.observe(state)).collect();
        let observations: Vec<&[Observation]> = observed.iter().map(Vec::as_slice).collect();
        let problem = Problem { model: &fixture.model(), objective: &single, first: 0, observations: &observations };

        let (cost, normal) = problem.linearise(states);
        if !cost.is_normal() {
            return Err(format!("`{}` costs {cost} on the test take, so nothing can be checked", kind.name));
        }
        if (Problem { objective: &double, ..problem }.cost(states) / cost - 2.0).abs() > 1e-9 {
            return Err(format!("doubling the weight of `{}` does not double its cost", kind.name));
        }
        let typical = normal.gradient.iter().map(|slope| slope.abs()).sum::<f64>() / normal.gradient.len() as f64;
        for (index, half_slope) in normal.gradient.iter().enumerate() {
            let cost_at = |step: f64| {
                let mut moved = states.to_vec();
                moved.iter_mut().flat_map(FrameState::values_mut).skip(index).take(1).for_each(|value| *value += step);
                problem.cost(&moved)
            };
            let (frame, muscle) = (index / normal.size, fixture.rig.muscles().get(index % normal.size));
            // Shapes are single precision, so a muscle needs the longer step.
            let step = if muscle.is_some() { 1e-3 } else { 1e-6 };
            let slope = |step: f64| (cost_at(step) - cost_at(-step)) / (2.0 * step);
            // Richardson's extrapolation, since a narrow kernel bends within that step.
            let (stated, measured) = (2.0 * half_slope, (4.0 * slope(step / 2.0) - slope(step)) / 3.0);
            let agrees = (stated - measured).abs() <= 5e-3 * (measured.abs() + typical);
            if !agrees {
                let name = muscle.map_or("the head's slip", |muscle| &muscle.name);
                return Err(format!(
                    "`{}` states a derivative of {stated:.5} by {name} in frame {frame}, but its cost changes at {measured:.5}",
                    kind.name
                ));
            }
        }
    }
    Ok(())
}
