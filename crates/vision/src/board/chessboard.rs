//! Finds saddles of brightness, and grows a grid of them outwards from a seed.

use std::collections::{BTreeMap, VecDeque};
use std::f64::consts::TAU;

use mimetic_core::Image;
use mimetic_core::filter::box_mean;

use super::Sighting;
use super::corner::{from_level, place, sample};
use crate::Point;

const RING: usize = 32;
const RADIUS: f64 = 4.0;
const MOST_SADDLES: usize = 5000;
const MOST_SEEDS: usize = 80;
const SIDES: [[i32; 2]; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];

struct Saddle {
    at: Point,
    /// The directions of its two edges.
    edges: [Point; 2],
    /// Twice the direction of its bright quarters, as long as half its contrast.
    phase: Point,
}

fn direction(angle: f64) -> Point {
    Point::new(angle.cos(), angle.sin())
}

/// If a ring about this point is bright, dark, bright and dark, and the same after half a turn.
fn saddle(image: &Image, at: Point) -> Option<Saddle> {
    let angle = |step: f64| step * TAU / RING as f64;
    let ring: [f64; RING] = std::array::from_fn(|step| sample(image, at + direction(angle(step as f64)) * RADIUS));
    let mean = ring.iter().sum::<f64>() / RING as f64;
    let even = |step: usize| (ring[step % RING] + ring[(step + RING / 2) % RING]) / 2.0 - mean;
    let (shared, odd): (f64, f64) = (0..RING).fold((0.0, 0.0), |(shared, odd), step| {
        (shared + even(step).powi(2), odd + (ring[step] - mean - even(step)).powi(2))
    });
    let crossings = (0..RING / 2).filter(|&step| (even(step) < 0.0) != (even(step + 1) < 0.0));
    let edges: Vec<Point> =
        crossings.map(|step| direction(angle(step as f64 + even(step) / (even(step) - even(step + 1))))).collect();
    let phase = (0..RING).map(|step| direction(2.0 * angle(step as f64)) * even(step)).sum::<Point>() / RING as f64;
    Some(Saddle { at, edges: edges.try_into().ok()?, phase })
        .filter(|_| odd < 0.4 * shared && phase.norm() > 0.002 + 0.02 * mean)
}

/// The strongest first.
fn saddles(image: &Image) -> Vec<Saddle> {
    let (sharp, (width, height)) = (box_mean::<1>(image), (image.width, image.height));
    let smooth = box_mean::<1>(&sharp);
    let is_inner = |x: usize, y: usize| x >= 4 && y >= 4 && x + 4 < width && y + 4 < height;
    let strength = Image::from_fn(width, height, |x, y| {
        if !is_inner(x, y) {
            return 0.0;
        }
        let twist =
            (smooth.at(x + 1, y + 1) + smooth.at(x - 1, y - 1) - smooth.at(x + 1, y - 1) - smooth.at(x - 1, y + 1))
                / 4.0;
        let bend = |before: f32, after: f32| before + after - 2.0 * smooth.at(x, y);
        twist * twist - bend(smooth.at(x - 1, y), smooth.at(x + 1, y)) * bend(smooth.at(x, y - 1), smooth.at(x, y + 1))
    });
    let peak = |(x, y): (usize, usize)| {
        let own = Some(strength.at(x, y)).filter(|own| *own > 1e-7)?;
        let mut around = (y - 3..=y + 3).flat_map(|row| (x - 3..=x + 3).map(move |column| (column, row)));
        around.all(|(column, row)| (strength.at(column, row), row, column) <= (own, y, x)).then_some(())?;
        let between =
            |before: f32, after: f32| f64::from((after - before) / (2.0 * (2.0 * own - before - after)).max(1e-12));
        let shift = Point::new(
            between(strength.at(x - 1, y), strength.at(x + 1, y)),
            between(strength.at(x, y - 1), strength.at(x, y + 1)),
        );
        saddle(&sharp, Point::new(x as f64, y as f64) + shift)
    };
    let mut found: Vec<Saddle> =
        (0..width * height).map(|pixel| (pixel % width, pixel / width)).filter_map(peak).collect();
    found.sort_by(|a, b| b.phase.norm().total_cmp(&a.phase.norm()));
    found.truncate(MOST_SADDLES);
    found
}

/// Neighbours on a board have their colours the other way round, and share an edge.
fn are_neighbours(a: &Saddle, b: &Saddle) -> bool {
    let way = (b.at - a.at).normalize();
    let has_edge = |saddle: &Saddle| saddle.edges.iter().any(|edge| edge.dot(&way).abs() > 0.94);
    a.phase.dot(&b.phase) < 0.0
        && has_edge(a)
        && has_edge(b)
        && (0.25..4.0).contains(&(a.phase.norm() / b.phase.norm()))
}

/// Each cell's saddle, and the step to the next along each axis.
type Grid = BTreeMap<[i32; 2], (usize, [Point; 2])>;

fn grow(saddles: &[Saddle], seed: usize) -> Option<Grid> {
    let nearest = |from: usize, miss: &dyn Fn(Point) -> Option<f64>| {
        let misses =
            saddles.iter().enumerate().filter_map(|(at, other)| Some((miss(other.at - saddles[from].at)?, at)));
        misses
            .filter(|(_, at)| are_neighbours(&saddles[from], &saddles[*at]))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, at)| at)
    };
    let first_step = |edge: Point| {
        let other = nearest(seed, &|step| Some(step.norm()).filter(|length| step.dot(&edge).abs() > 0.94 * length))?;
        Some(saddles[other].at - saddles[seed].at)
    };
    let [across, down] = [first_step(saddles[seed].edges[0])?, first_step(saddles[seed].edges[1])?];
    // The board is seen from its front.
    let mut grid = Grid::from([([0, 0], (seed, [across, down * across.perp(&down).signum()]))]);
    let (mut queue, mut is_used) = (VecDeque::from([[0, 0]]), vec![false; saddles.len()]);
    is_used[seed] = true;
    while let Some(cell) = queue.pop_front() {
        for side in SIDES {
            let ((from, mut steps), next) = (grid[&cell], [cell[0] + side[0], cell[1] + side[1]]);
            let (axis, sign) = (usize::from(side[0] == 0), f64::from(side[0] + side[1]));
            let (expected, reach) = (steps[axis] * sign, 0.4 * steps[axis].norm());
            if grid.contains_key(&next) {
                continue;
            }
            let found = nearest(from, &|step| Some((step - expected).norm()).filter(|miss| *miss < reach));
            let Some(found) = found.filter(|found| !std::mem::replace(&mut is_used[*found], true)) else { continue };
            steps[axis] = (saddles[found].at - saddles[from].at) * sign;
            grid.insert(next, (found, steps));
            queue.push_back(next);
        }
    }
    Some(grid)
}

/// The cells in order of number, if they are whole in exactly one place.
fn numbered(grid: &Grid, [across, down]: [usize; 2]) -> Option<Vec<[i32; 2]>> {
    let window = |(&[x, y], is_turned): (&[i32; 2], bool)| {
        let steps = (0..across * down).map(|corner| [(corner % across) as i32, (corner / across) as i32]);
        let cells = steps.map(|[a, b]| if is_turned { [x - b, y + a] } else { [x + a, y + b] });
        cells.map(|cell| grid.contains_key(&cell).then_some(cell)).collect::<Option<Vec<_>>>()
    };
    let starts = grid
        .keys()
        .flat_map(|cell| [(cell, false), (cell, true)])
        .filter(|(_, is_turned)| !is_turned || across != down);
    <[_; 1]>::try_from(starts.filter_map(window).collect::<Vec<_>>()).ok().map(|[cells]| cells)
}

pub fn find(pyramid: &[Image], level: usize, corners: [usize; 2]) -> Option<Sighting> {
    let saddles = saddles(&pyramid[level]);
    (0..saddles.len().min(MOST_SEEDS)).find_map(|seed| {
        let grid = grow(&saddles, seed)?;
        let placed = |(corner, cell): (usize, [i32; 2])| {
            let (saddle, steps) = grid[&cell];
            Some((
                corner,
                place(
                    pyramid,
                    from_level(saddles[saddle].at, level),
                    steps.map(|step| step * 0.3 * f64::from(1 << level)),
                )?,
            ))
        };
        let sighting: Sighting = numbered(&grid, corners)?.into_iter().enumerate().filter_map(placed).collect();
        (10 * sighting.len() >= 8 * corners[0] * corners[1]).then_some(sighting)
    })
}
