//! Any number of cameras, from their sightings of a board.

mod bundle;
mod shape;
mod start;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use bundle::{Bundle, View};
use mimetic_core::{Camera, Error, Result, Vec3d, median};

use crate::{Board, Point, Sighting};

/// The fewest views that place a camera, or give a lone one's lens.
const LEAST_VIEWS: usize = 4;
/// A sighting is bad if its error is this many times its camera's median, and over so many pixels.
const BAD: [f64; 2] = [2.5, 0.5];

/// A camera that is to be calibrated.
pub struct Subject<'a> {
    pub name: &'a str,
    pub size: [usize; 2],
}

/// What each camera saw of the board at one time.
#[derive(Clone)]
pub struct Moment {
    pub number: i64,
    pub sightings: Vec<Option<Sighting>>,
}

pub struct Calibrated {
    /// The first is at the origin.
    pub cameras: Vec<Camera>,
    /// For each camera, the pixel and the miss of every corner that was used.
    pub corners: Vec<Vec<[Point; 2]>>,
    /// The views that were used and that several cameras saw, or that the only one did.
    pub views: usize,
    /// Views by their numbers, each with the camera that the others outvoted, or none if all of it was left out.
    pub rejected: Vec<(i64, Option<usize>)>,
    /// How many views had the board numbered from different ends.
    pub turned: usize,
    /// One standard deviation of each focal length, as a share of it.
    pub focal_doubt: Vec<f64>,
    /// The most that the board was tilted between two views, in degrees.
    pub tilt: f64,
}

fn rms(misses: impl IntoIterator<Item = Point>) -> f64 {
    let (sum, count) =
        misses.into_iter().fold((0.0, 0.0), |(sum, count), miss| (sum + miss.norm_squared(), count + 1.0));
    f64::sqrt(sum / count)
}

impl Calibrated {
    /// The RMS distance in pixels between a corner and where these cameras put it.
    pub fn error(&self, cameras: std::ops::Range<usize>) -> f64 {
        rms(self.corners[cameras].iter().flatten().map(|[_, miss]| *miss))
    }

    /// The share of a picture's tenths by tenths in which a corner was seen.
    pub fn coverage(&self, camera: usize) -> f64 {
        let cell = |[pixel, _]: &[Point; 2]| {
            [0, 1].map(|axis| (10.0 * pixel[axis]) as usize / self.cameras[camera].size[axis])
        };
        self.corners[camera].iter().map(cell).collect::<std::collections::HashSet<_>>().len() as f64 / 100.0
    }
}

/// The cameras, in an order in which each shares enough views with those before it.
fn chain(subjects: &[Subject], views: usize, sees: impl Fn(usize, usize) -> bool) -> Result<Vec<usize>> {
    let too_few = |who: String, count: usize, remedy: &str| {
        Error::new(format!("{who} saw the board well in only {count} different places, and {LEAST_VIEWS} is the least"))
            .remedy(format!("film it in 15 or more, tilted each way and held still{remedy}"))
    };
    let own = (0..views).filter(|view| sees(*view, 0)).count();
    if subjects.len() == 1 && own < LEAST_VIEWS {
        return Err(too_few("the camera".to_owned(), own, ""));
    }
    let mut order = vec![0];
    loop {
        let shared = |camera: usize| {
            (0..views).filter(|&view| sees(view, camera) && order.iter().any(|&other| sees(view, other))).count()
        };
        let left = (0..subjects.len()).filter(|camera| !order.contains(camera));
        match left.map(|camera| (shared(camera), camera)).min_by_key(|(count, _)| Reverse(*count)) {
            None => return Ok(order),
            Some((LEAST_VIEWS.., camera)) => order.push(camera),
            Some((count, _)) if subjects.len() == 2 => {
                return Err(too_few("both cameras".to_owned(), count, ", where both cameras see it"));
            }
            Some((count, camera)) => {
                let others: Vec<&str> = order.iter().map(|other| subjects[*other].name).collect();
                let who = format!("together with {}, {}", others.join(" or "), subjects[camera].name);
                return Err(too_few(who, count, ", where each camera and a neighbour see it"));
            }
        }
    }
}

fn is_shared(view: &View) -> bool {
    view.witnesses().count() >= view.corners.len().min(2)
}

/// Leaves out what fits badly. Of three or more cameras the worst is outvoted, and of two neither can be trusted.
fn weed(bundle: &Bundle, views: &mut Vec<View>) -> Vec<(i64, Option<usize>)> {
    let error = |view: &View, camera: usize| rms(bundle.misses(view, camera));
    let limit = |camera: usize| {
        let seen = views.iter().filter(|view| is_shared(view) && !view.corners[camera].is_empty());
        (BAD[0] * median(seen.map(|view| error(view, camera))).unwrap_or(0.0)).max(BAD[1])
    };
    let (limits, mut rejected): (Vec<f64>, _) = ((0..bundle.cameras.len()).map(limit).collect(), Vec::new());
    views.retain_mut(|view| {
        let excesses = view.witnesses().map(|camera| (camera, (error(view, camera) / limits[camera]).abs()));
        let (worst, excess) = excesses.max_by(|a, b| a.1.total_cmp(&b.1)).expect("some camera saw it");
        if excess <= 1.0 {
            return true;
        }
        let is_outvoted = view.witnesses().count() > 2;
        rejected.push((view.number, is_outvoted.then_some(worst)));
        view.corners[worst].clear();
        is_outvoted
    });
    rejected
}

fn fit(board: &Board, subjects: &[Subject], moments: &[Moment], is_fisheye: bool) -> Result<Calibrated> {
    let (mut bundle, mut views, turned) = start::start(board, subjects, moments, is_fisheye)?;
    let mut rejected = Vec::new();
    bundle.adjust(&mut views);
    for _ in 0..2 + subjects.len() {
        let bad = weed(&bundle, &mut views);
        if bad.is_empty() {
            break;
        }
        rejected.extend(bad);
        chain(subjects, views.len(), |view, camera| !views[view].corners[camera].is_empty())?;
        bundle.adjust(&mut views);
    }
    // The lenses come from the board's form in each picture, and then the cameras' places from every corner.
    bundle.loosen(&views);
    let doubt = bundle.adjust(&mut views);
    (bundle.looseness, bundle.is_held) = (0.0, true);
    bundle.adjust(&mut views);
    rejected.sort_unstable();
    rejected.dedup_by(|later, earlier| *earlier == (later.0, None));
    let corners_of = |camera: usize| {
        let pixels = views.iter().flat_map(|view| &view.corners[camera]).map(|[_, pixel]| *pixel);
        pixels.zip(views.iter().flat_map(|view| bundle.misses(view, camera))).map(Into::into).collect()
    };
    let corners: Vec<Vec<[Point; 2]>> = (0..subjects.len()).map(corners_of).collect();
    let error = rms(corners.iter().flatten().map(|[_, miss]| *miss));
    let normals = || views.iter().map(|view| view.pose.rotation * Vec3d::z());
    Ok(Calibrated {
        tilt: normals().flat_map(|one| normals().map(move |other| one.angle(&other))).fold(0.0, f64::max).to_degrees(),
        views: views.iter().filter(|view| is_shared(view)).count(),
        focal_doubt: doubt.iter().map(|doubt| doubt * error).collect(),
        cameras: bundle.cameras,
        corners,
        rejected,
        turned,
    })
}

/// Unless `is_fisheye` says, the lenses are fisheyes only if that fits clearly better.
pub fn calibrate(
    board: &Board,
    subjects: &[Subject],
    moments: &[Moment],
    is_fisheye: Option<bool>,
) -> Result<Calibrated> {
    chain(subjects, moments.len(), |moment, camera| moments[moment].sightings[camera].is_some())?;
    let first = fit(board, subjects, moments, is_fisheye.unwrap_or(false));
    let Some(Ok(fisheye)) = is_fisheye.is_none().then(|| fit(board, subjects, moments, true)) else { return first };
    let is_as_good = |pinhole: &Calibrated| {
        let (all, has_lost_views) =
            (0..subjects.len(), pinhole.rejected.len() > fisheye.rejected.len() + moments.len() / 10);
        0.9 * pinhole.error(all.clone()) < fisheye.error(all) * if has_lost_views { 0.9 } else { 1.0 }
            || fisheye.rejected.len() > pinhole.rejected.len()
    };
    Ok(first.ok().filter(is_as_good).unwrap_or(fisheye))
}
