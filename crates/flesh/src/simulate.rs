//! Runs the flesh through a take.

use mimetic_core::{Pose, Result, Shape, Trajectory, Vec3, Vec3d, hermite};
use nalgebra::{DMatrix, DVector};

use crate::complement::Complement;
use crate::stepper::{Coordinates, HARDEST, Stepper};
use crate::subspace::{Skinning, Subspace};
use crate::{Face, Fields, Layer, Model, Tissue};

/// Steps in a second, at least. With fewer, implicit Euler would damp the flesh more than its tissue does.
pub const STEP_RATE: f64 = 240.0;
/// What the head turns about, in face space: the top of the spine.
pub const NECK: Vec3d = Vec3d::new(0.0, -70.0, -85.0);
/// So that a shot which starts in the middle of a run starts in motion.
const PRE_ROLL: f64 = 1.0;
/// Before a take, the face takes about this long to reach the speed that it starts with.
const WIND_UP: f64 = 0.15;
/// Shapes are added until no frame is further from the simulation than this, in root mean square mm.
const FAITHFUL: f64 = 0.003;
const MOST_PAIRS: usize = 24;
/// A vertex that a shape moves by less is left out of it.
const FAINTEST_MOVE: f32 = 1e-4;

/// What moves the flesh. All is in the rig's space.
pub struct Drive<'a> {
    pub frames: usize,
    pub fps: f64,
    /// The neck's motion in the world, and the time on it of the first frame.
    pub head: Option<(&'a Trajectory, f64)>,
    /// How far the rig moves each vertex at a frame.
    pub moves: &'a dyn Fn(usize) -> Vec<Vec3>,
    /// Each muscle's shape and curve.
    pub muscles: &'a [(&'a Shape, &'a [f64])],
}

/// What the flesh adds to a take.
#[derive(Debug, Clone, Default)]
pub struct Wobble {
    /// Each with its curve, which runs from 0 to 1. They come in opposite pairs.
    pub shapes: Vec<(Shape, Vec<f64>)>,
    /// The frames at which the head or the rig moved harder than any living one.
    pub overloaded: Vec<usize>,
}

impl Wobble {
    pub const FIRST_SHAPE: &str = "flesh01a";
}

/// A site's move in a frame, at the middle one of five. A hold stays still.
fn speed(frames: &[Vec<Vec3d>], site: usize) -> Vec3d {
    let [far_back, back, here, on, far_on] = std::array::from_fn(|frame| frames[frame][site]);
    if here == back || here == on { Vec3d::zeros() } else { (8.0 * (on - back) - (far_on - far_back)) / 12.0 }
}

/// One head's flesh, ready for any take.
pub struct Flesh {
    face: Face,
    tissue: Tissue,
    subspace: Subspace,
    skinning: Skinning,
    /// The vertex of the skin that carries each site.
    carriers: Vec<usize>,
}

impl Flesh {
    /// The tissue need not be the one that the model was trained with.
    pub fn new(model: &Model, layer: &Layer, tissue: Tissue) -> Result<Self> {
        let fields = Fields::new(model, layer);
        fields.check().map(|()| Self::on(&fields, tissue))
    }

    pub(crate) fn on(fields: &Fields, tissue: Tissue) -> Self {
        let (subspace, face) = (Subspace::new(fields, &tissue), fields.layer.face.clone());
        let skinning = subspace.skinning(fields, &tissue, &face.vertices, &face.softness);
        let skin: Vec<usize> =
            face.areas().iter().enumerate().filter(|(_, area)| **area > 0.0).map(|(vertex, _)| vertex).collect();
        let nearest = |top: &Vec3| {
            let distances = skin.iter().map(|&vertex| ((face.vertices[vertex] - top).norm_squared(), vertex));
            distances.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, vertex)| vertex)
        };
        Self { carriers: subspace.tops.iter().map(nearest).collect(), face, tissue, subspace, skinning }
    }

    pub fn run(&self, drive: &Drive) -> Wobble {
        let space = self.face.space.cast::<f64>();
        let substeps = (STEP_RATE / drive.fps - 1e-6).ceil().max(1.0) as i64;
        let interval = 1.0 / (drive.fps * substeps as f64);
        let mut stepper = Stepper::new(&self.subspace, interval, self.tissue.reach());
        let pose = |step: i64| {
            let moved = drive.head.map_or(Pose::identity(), |(head, start)| head.at(start + step as f64 * interval));
            let turn = space.isometry.rotation * moved.rotation * space.isometry.rotation.inverse();
            Pose::from_parts((space * moved.translation.vector).into(), turn) * Pose::from(-NECK)
        };
        let carried = |frame: i64| -> Vec<Vec3d> {
            let last = drive.frames as i64 - 1;
            let at = |frame: i64| {
                let moves = (drive.moves)(frame.clamp(0, last) as usize);
                self.carriers.iter().map(move |&vertex| space * moves[vertex].cast::<f64>())
            };
            // Mirrored through the take's end, the face keeps its speed there.
            match frame.clamp(0, last) {
                end if end == frame => at(frame).collect(),
                end => at(end).zip(at(2 * end - frame)).map(|(end, inside)| 2.0 * end - inside).collect(),
            }
        };
        // The frames before and after a step, and two more on each side.
        let mut window = [-2, -1, 0, 1, 2, 3].map(carried);
        let lead = drive.head.map_or(0.0, |(head, start)| (start - head.span()[0]).clamp(0.0, PRE_ROLL));
        for step in -((lead / interval) as i64) - 1..=0 {
            let frames = step as f64 / substeps as f64 * (-(step as f64 * interval / WIND_UP).powi(2)).exp();
            stepper.step(&pose(step), |site| window[2][site] + speed(&window, site) * frames);
        }

        let complement = Complement::new(&self.face, &self.skinning, drive.muscles, self.tissue.complementary());
        let (mut rows, mut overloaded) = (vec![complement.apply(stepper.coordinates(), 0)], Vec::new());
        for frame in 1..drive.frames {
            let mut load: f64 = 0.0;
            for substep in 1..=substeps {
                let done = substep as f64 / substeps as f64;
                let moved = |site: usize| {
                    hermite([2, 3].map(|at| window[at][site]), [0, 1].map(|at| speed(&window[at..], site)), done)
                };
                stepper.step(&pose((frame as i64 - 1) * substeps + substep), moved);
                load = load.max(stepper.load);
            }
            overloaded.extend((load > HARDEST).then_some(frame));
            rows.push(complement.apply(stepper.coordinates(), frame));
            window.rotate_left(1);
            window[5] = carried(frame as i64 + 3);
        }
        Wobble { shapes: self.principal_shapes(DMatrix::from_columns(&rows)), overloaded }
    }

    /// From a column of coordinates for each frame.
    fn principal_shapes(&self, mut left: DMatrix<f64>) -> Vec<(Shape, Vec<f64>)> {
        let eigen = (&left * left.transpose()).symmetric_eigen();
        let mut order: Vec<usize> = (0..left.nrows()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let mut shapes = Vec::new();
        for (pair, &component) in order.iter().take(MOST_PAIRS).enumerate() {
            if left.column_iter().all(|frame| frame.norm() < FAITHFUL) {
                break;
            }
            let direction = eigen.eigenvectors.column(component);
            let amounts = left.tr_mul(&direction);
            left.ger(-1.0, &direction, &amounts, 1.0);
            let peak = amounts[amounts.iamax()];
            for (side, peak) in [("a", peak), ("b", -peak)] {
                let curve = amounts.iter().map(|amount| (amount / peak).max(0.0)).collect();
                shapes.push((self.shape(format!("flesh{:02}{side}", pair + 1), &(direction * peak)), curve));
            }
        }
        shapes
    }

    fn shape(&self, name: String, coordinates: &DVector<f64>) -> Shape {
        let moves = self.skinning.moves(&Coordinates::from_column_slice(coordinates.as_slice()));
        let offsets = self.skinning.points.iter().zip(moves).filter(|(_, moved)| moved.norm() > FAINTEST_MOVE);
        let space = self.face.space;
        Shape {
            name,
            offsets: offsets.map(|(&vertex, moved)| (vertex as u32, space.inverse_transform_vector(&moved))).collect(),
        }
    }
}
