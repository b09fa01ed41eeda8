//! Moves lenses, cameras, the board's shape and its every pose, until the corners fall where they were seen.

use mimetic_core::{Camera, Lens, Optics, Pose, Vec3d, median};
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::shape::{Shape, TERMS};
use crate::Point;

/// Focal lengths, centre, and five coefficients.
const LENS: usize = 9;
/// A lens, then its pose.
const CAMERA: usize = LENS + 6;
/// What one camera's sighting depends on, besides the board's pose.
const SIGHTING: usize = CAMERA + TERMS;
/// The usual error of a corner, in pixels. Larger ones count less.
const NOISE: f64 = 0.3;

/// Each corner's place on the board's drawing, and its pixel.
pub type Corners = Vec<[Point; 2]>;

/// One moment.
#[derive(Clone)]
pub struct View {
    pub number: i64,
    /// For each camera. One that did not see the board has none.
    pub corners: Vec<Corners>,
    /// From the board to capture space.
    pub pose: Pose,
}

impl View {
    /// The cameras that saw the board.
    pub fn witnesses(&self) -> impl Iterator<Item = usize> {
        (0..self.corners.len()).filter(|camera| !self.corners[*camera].is_empty())
    }
}

/// What all the views share. The first camera's pose is held.
#[derive(Clone)]
pub struct Bundle {
    pub cameras: Vec<Camera>,
    pub shape: Shape,
    /// How far a whole sighting is usually shifted, beside the scatter of its corners: a ratio of variances.
    pub looseness: f64,
    /// Whether the lenses and the shape are held, so that only poses move.
    pub is_held: bool,
}

fn nudged(pose: &Pose, step: &[f64]) -> Pose {
    pose * Pose::new(Vec3d::from_column_slice(&step[3..6]) * 100.0, Vec3d::from_column_slice(&step[..3]))
}

fn stepped(camera: &Camera, step: &[f64]) -> Camera {
    let mut lens = camera.lens.clone();
    lens.focal.iter_mut().chain(&mut lens.centre).zip(step).for_each(|(value, step)| *value += 1000.0 * step);
    lens.distortion.iter_mut().zip(&step[4..LENS]).for_each(|(value, step)| *value += step);
    Camera { lens, size: camera.size, pose: nudged(&camera.pose, &step[LENS..]) }
}

fn bent(mut shape: Shape, step: &[f64]) -> Shape {
    shape.terms.iter_mut().zip(step).for_each(|(term, step)| *term += step);
    shape
}

/// What lenses are usually like, which holds still whatever the views do not decide.
fn oddity(Camera { lens: Lens { focal, centre, distortion, optics }, size, .. }: &Camera) -> DVector<f64> {
    let spreads = if *optics == Optics::Fisheye { [0.2, 0.1, 0.05, 0.02, 1.0] } else { [0.5, 0.3, 0.001, 0.001, 0.1] };
    let off_centre = [0, 1].map(|axis| ((centre[axis] + 0.5) / size[axis] as f64 - 0.5) / 0.04);
    let terms: [f64; 5] = std::array::from_fn(|term| distortion[term] / spreads[term]);
    DVector::from_vec([&[(focal[0] / focal[1] - 1.0) / 0.01][..], &off_centre, &terms].concat()) * NOISE
}

/// In pixels, for each corner of a board at `pose`.
pub fn misses(camera: &Camera, shape: &Shape, pose: &Pose, corners: &[[Point; 2]]) -> impl Iterator<Item = Point> {
    let to_camera = camera.pose * pose;
    corners.iter().map(move |[place, pixel]| {
        Point::from(camera.lens.pixel(&to_camera.transform_point(&shape.point(place).into()).coords)) - pixel
    })
}

fn mean(misses: &[Point]) -> Point {
    misses.iter().sum::<Point>() / misses.len() as f64
}

/// Of one sighting. Squared, these are a soft L1 loss, in which a shift that all its corners share counts as one error.
fn softened(misses: impl Iterator<Item = Point>, looseness: f64) -> DVector<f64> {
    let misses: Vec<Point> = misses.collect();
    let excused = mean(&misses) * (1.0 - (1.0 + looseness * misses.len() as f64).sqrt().recip());
    let misses = misses.iter().map(|miss| miss - excused);
    let soft = |miss: Point| miss * (2.0 / (1.0 + (1.0 + miss.norm_squared() / (2.0 * NOISE).powi(2)).sqrt())).sqrt();
    DVector::from_vec(misses.map(soft).flat_map(|miss| [miss.x, miss.y]).collect())
}

/// A curvature and a gradient.
type Equations = (DMatrix<f64>, DVector<f64>);

/// The normal equations of `residuals` at zero, by differences.
fn linearised(count: usize, residuals: impl Fn(&[f64]) -> DVector<f64>) -> Equations {
    const STEP: f64 = 1e-7;
    let here = residuals(&vec![0.0; count]);
    let column = |unknown: usize| {
        (residuals(DVector::from_fn(count, |at, _| if at == unknown { STEP } else { 0.0 }).as_slice()) - &here) / STEP
    };
    let slopes = DMatrix::from_columns(&(0..count).map(column).collect::<Vec<_>>());
    (slopes.tr_mul(&slopes), slopes.tr_mul(&here))
}

/// Adds `part`, whose unknowns are at these places in `whole`.
fn add(whole: &mut Equations, places: &[usize], part: &Equations) {
    for (from, &to) in places.iter().enumerate() {
        whole.1[to] += part.1[from];
        places.iter().enumerate().for_each(|(across, &row)| whole.0[(row, to)] += part.0[(across, from)]);
    }
}

/// One view, with the board's pose eliminated.
struct Eliminated {
    /// Of the shared unknowns that it depends on.
    places: Vec<usize>,
    equations: Equations,
    /// The pose's step is the negative of `alone`, less `follow` times those unknowns' step.
    follow: DMatrix<f64>,
    alone: DVector<f64>,
}

impl Bundle {
    pub fn misses(&self, view: &View, camera: usize) -> impl Iterator<Item = Point> {
        misses(&self.cameras[camera], &self.shape, &view.pose, &view.corners[camera])
    }

    fn cost(&self, views: &[View]) -> f64 {
        let seen = |view: &View| -> f64 {
            view.witnesses().map(|camera| softened(self.misses(view, camera), self.looseness).norm_squared()).sum()
        };
        self.cameras.iter().map(|camera| oddity(camera).norm_squared()).sum::<f64>()
            + self.shape.terms.iter().map(|term| (NOISE * term).powi(2)).sum::<f64>()
            + views.iter().map(seen).sum::<f64>()
    }

    /// Cameras that do not expose together see a moving board in different places, which must not bend their lenses.
    pub fn loosen(&mut self, views: &[View]) {
        let (mut shifts, mut scatters) = (Vec::new(), Vec::new());
        for view in views.iter().filter(|view| view.witnesses().count() > 1) {
            // The board's position has taken up three of the shifts' freedoms.
            let freedoms = 2.0 * view.witnesses().count() as f64;
            for camera in view.witnesses() {
                let misses: Vec<Point> = self.misses(view, camera).collect();
                let shift = mean(&misses);
                shifts.push(shift.norm_squared() * freedoms / (freedoms - 3.0));
                scatters
                    .push(misses.iter().map(|miss| (miss - shift).norm_squared()).sum::<f64>() / misses.len() as f64);
            }
        }
        self.looseness = median(shifts).zip(median(scatters)).map_or(0.0, |(shift, scatter)| shift / scatter.max(1e-6));
    }

    /// The shared unknowns are the shape's, and then each camera's.
    fn places_of(camera: usize) -> std::ops::Range<usize> {
        TERMS + CAMERA * camera..TERMS + CAMERA * (camera + 1)
    }

    fn eliminated(&self, view: &View, damping: f64) -> Eliminated {
        let places: Vec<usize> = (0..TERMS).chain(view.witnesses().flat_map(Self::places_of)).collect();
        let shared = places.len();
        let mut whole = (DMatrix::zeros(shared + 6, shared + 6), DVector::zeros(shared + 6));
        for (at, camera) in view.witnesses().enumerate() {
            let part = linearised(SIGHTING + 6, |step| {
                let (moved, shape) = (stepped(&self.cameras[camera], &step[TERMS..]), bent(self.shape, step));
                let pose = nudged(&view.pose, &step[SIGHTING..]);
                softened(misses(&moved, &shape, &pose, &view.corners[camera]), self.looseness)
            });
            add(
                &mut whole,
                &(0..TERMS).chain(Self::places_of(at)).chain(shared..shared + 6).collect::<Vec<_>>(),
                &part,
            );
        }
        let (mut curvature, gradient) = whole;
        curvature.set_diagonal(&(curvature.diagonal() * (1.0 + damping)));
        let own = curvature.view((shared, shared), (6, 6)).into_owned();
        let (inverse, cross) =
            (own.try_inverse().unwrap_or(DMatrix::zeros(6, 6)), curvature.view((shared, 0), (6, shared)));
        let (follow, alone) = (&inverse * cross, &inverse * gradient.rows(shared, 6));
        let equations = (
            curvature.view((0, 0), (shared, shared)) - cross.tr_mul(&follow),
            gradient.rows(0, shared) - cross.tr_mul(&alone),
        );
        Eliminated { places, equations, follow, alone }
    }

    /// What is known before any view.
    fn expectations(&self) -> Equations {
        let count = Self::places_of(self.cameras.len()).start;
        let mut whole = (DMatrix::identity(count, count) * 1e-6, DVector::zeros(count));
        let shape = linearised(TERMS, |step| DVector::from_row_slice(&bent(self.shape, step).terms) * NOISE);
        add(&mut whole, &Vec::from_iter(0..TERMS), &shape);
        for (at, camera) in self.cameras.iter().enumerate() {
            let lens = linearised(CAMERA, |step| oddity(&stepped(camera, step)));
            add(&mut whole, &Vec::from_iter(Self::places_of(at)), &lens);
        }
        whole
    }

    /// One damped step, with the spread of the shared unknowns.
    fn step(&self, views: &[View], damping: f64) -> Option<(Self, Vec<View>, DVector<f64>)> {
        const AT_ONCE: usize = 32;
        let (mut whole, mut poses) = (self.expectations(), Vec::new());
        for some in views.chunks(AT_ONCE) {
            for part in some.par_iter().map(|view| self.eliminated(view, damping)).collect::<Vec<_>>() {
                add(&mut whole, &part.places, &part.equations);
                poses.push((part.places, part.follow, part.alone));
            }
        }
        let (mut curvature, mut gradient) = whole;
        let is_pose = |place: usize| place >= TERMS && (place - TERMS) % CAMERA >= LENS;
        let is_held = |place: &usize| if is_pose(*place) { Self::places_of(0).contains(place) } else { self.is_held };
        for held in (0..gradient.len()).filter(is_held) {
            curvature.row_mut(held).fill(0.0);
            curvature.column_mut(held).fill(0.0);
            (curvature[(held, held)], gradient[held]) = (1.0, 0.0);
        }
        let factor = curvature.cholesky()?;
        let step = -factor.solve(&gradient);
        let moved = views.iter().zip(poses).map(|(view, (places, follow, alone))| View {
            pose: nudged(&view.pose, (-alone - follow * step.select_rows(&places)).as_slice()),
            ..view.clone()
        });
        let steps = step.as_slice()[TERMS..].chunks(CAMERA);
        let cameras = self.cameras.iter().zip(steps).map(|(camera, step)| stepped(camera, step)).collect();
        let tried = Self { cameras, shape: bent(self.shape, step.as_slice()), ..*self };
        Some((tried, moved.collect(), factor.inverse().diagonal().map(f64::sqrt)))
    }

    /// Levenberg-Marquardt. Gives each focal length's relative uncertainty, for each pixel of error in the corners.
    pub fn adjust(&mut self, views: &mut Vec<View>) -> Vec<f64> {
        let (mut damping, mut least, mut doubt) = (1e-3, self.cost(views), vec![f64::INFINITY; self.cameras.len()]);
        for _ in 0..80 {
            let Some((tried, poses, spread)) = self.step(views, damping) else { break };
            let now = tried.cost(&poses);
            if now <= least {
                for (at, camera) in self.cameras.iter().enumerate() {
                    doubt[at] = 1000.0 * spread[Self::places_of(at).start] / camera.lens.focal[0];
                }
                let has_settled = least - now < 1e-7 * least && damping < 1e-8;
                (*self, *views, least, damping) = (tried, poses, now, damping / 10.0);
                if has_settled {
                    break;
                }
            } else if now - least < 1e-7 * least {
                break;
            } else {
                damping *= 10.0;
            }
        }
        doubt
    }
}
