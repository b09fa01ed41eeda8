//! Reads ArUco markers, and finds the corners of the squares that they lie among.

use mimetic_core::Image;
use mimetic_core::filter::box_mean;

use super::corner::{from_level, place, sample};
use super::{Markers, Sighting};
use crate::Point;
use crate::homography::Homography;

const LEAST_CORNERS: usize = 6;
const SQUARE: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// Clockwise.
type Quad = [Point; 4];

/// The four outermost points of each patch that is darker than its surroundings.
fn quads(image: &Image) -> Vec<Quad> {
    let (width, mean) = (image.width, box_mean::<6>(image));
    let mut is_dark = image.zip(&mean, |own, mean| own < 0.97 * mean - 0.005).pixels;
    let mut quads = Vec::new();
    for seed in 0..is_dark.len() {
        if !std::mem::take(&mut is_dark[seed]) {
            continue;
        }
        let (mut patch, mut next) = (vec![seed], 0);
        while let Some(&pixel) = patch.get(next) {
            next += 1;
            let around = [pixel.wrapping_sub(1), pixel + 1, pixel.wrapping_sub(width), pixel + width];
            patch.extend(around.into_iter().filter(|near| is_dark.get_mut(*near).is_some_and(std::mem::take)));
        }
        if patch.len() < 40 {
            continue;
        }
        let points: Vec<Point> =
            patch.iter().map(|pixel| Point::new((pixel % width) as f64, (pixel / width) as f64)).collect();
        let furthest = |measure: &dyn Fn(&Point) -> f64| {
            *points.iter().max_by(|a, b| measure(a).total_cmp(&measure(b))).expect("it has points")
        };
        let middle = points.iter().sum::<Point>() / points.len() as f64;
        let first = furthest(&|point| (point - middle).norm_squared());
        let third = furthest(&|point| (point - first).norm_squared());
        let [second, fourth] = [-1.0, 1.0].map(|side| furthest(&|point| side * (third - first).perp(point)));
        // Blur rounds a corner off.
        quads.push([first, second, third, fourth].map(|corner| corner + (corner - middle).normalize()));
    }
    quads
}

/// A marker's number, and its corners from its own top left.
fn read(image: &Image, mut quad: Quad, markers: &Markers, count: usize) -> Option<(usize, Quad)> {
    let bits = markers.dictionary.marker_size();
    let (cells, margin) = (bits + 2, (1.0 / markers.side - 1.0) / 2.0);
    let middle = |cell: usize| (cell as f64 + 0.5) / cells as f64;
    let mut best = None::<(u32, usize, Quad)>;
    for _ in 0..4 {
        let map = Homography::fit(&[0, 1, 2, 3].map(|corner| [SQUARE[corner].into(), quad[corner]]))?;
        let at = |x: f64, y: f64| sample(image, map.map(Point::new(x, y)));
        let ring = |inset: f64| {
            (0..cells).map(middle).flat_map(move |along| {
                [at(along, inset), at(along, 1.0 - inset), at(inset, along), at(1.0 - inset, along)]
            })
        };
        let [black, white] =
            [middle(0), -margin.min(2.0 * middle(0)) / 2.0].map(|inset| ring(inset).sum::<f64>() / (4 * cells) as f64);
        let threshold = (black + white) / 2.0;
        if white - black < 0.03 || ring(middle(0)).filter(|brightness| *brightness > threshold).count() > 2 {
            return None;
        }
        let code: u64 = (0..bits * bits)
            .map(|bit| u64::from(at(middle(bit % bits + 1), middle(bit / bits + 1)) < threshold) << bit)
            .sum();
        let errors = markers
            .dictionary
            .codes()
            .iter()
            .take(count)
            .enumerate()
            .map(|(id, other)| ((code ^ other).count_ones(), id, quad));
        best = errors.chain(best).min_by_key(|(errors, ..)| *errors);
        quad.rotate_left(1);
    }
    best.filter(|(errors, ..)| *errors as usize <= bits * bits / 16).map(|(_, id, quad)| (id, quad))
}

/// `parity` is that of the squares with markers: OpenCV changed it in 4.6, for an even number of rows.
fn corners(
    pyramid: &[Image],
    found: &[(usize, Quad)],
    [across, down]: [usize; 2],
    markers: &Markers,
    parity: usize,
) -> Sighting {
    let squares = (0..=down).flat_map(|y| (0..=across).map(move |x| [x, y])).filter(|[x, y]| (x + y) % 2 == parity);
    let middles: Vec<Point> = squares.map(|square| square.map(|at| at as f64 + 0.5).into()).collect();
    let corner = |corner: usize| {
        let on_board = Point::new((corner % across + 1) as f64, (corner / across + 1) as f64);
        // Two markers touch a corner, and the next ones are a knight's move away.
        let from_markers_within = |reach: f64| {
            let near = found.iter().filter_map(|(id, quad)| {
                Some((middles.get(*id).filter(|middle| (*middle - on_board).norm() < reach)?, quad))
            });
            let paired = |(middle, quad): (&Point, &Quad)| {
                [0, 1, 2, 3].map(|at| [middle + Point::from(SQUARE[at]).add_scalar(-0.5) * markers.side, quad[at]])
            };
            let pairs: Vec<[Point; 2]> = near.flat_map(paired).collect();
            let map = Homography::fit(&pairs).filter(|_| pairs.len() >= 8)?;
            let steps =
                [Point::x(), Point::y()].map(|axis| map.map(on_board + axis / 2.0) - map.map(on_board - axis / 2.0));
            let slack = 0.06 * (steps[0].norm() + steps[1].norm());
            pairs.iter().all(|[from, to]| (map.map(*from) - to).norm() < slack).then_some(())?;
            let arm = (1.0 - markers.side) / 2.0 + 0.3 * markers.side / (markers.dictionary.marker_size() + 2) as f64;
            place(pyramid, map.map(on_board), steps.map(|step| step * arm.max(2.5 / step.norm())))
        };
        Some((corner, from_markers_within(1.0).or_else(|| from_markers_within(1.7))?))
    };
    (0..across * down).filter_map(corner).collect()
}

pub fn find(
    pyramid: &[Image],
    levels: impl Iterator<Item = usize>,
    counts: [usize; 2],
    markers: &Markers,
) -> Option<Sighting> {
    let (count, mut found) = (((counts[0] + 1) * (counts[1] + 1)).div_ceil(2), Vec::<(usize, Quad)>::new());
    for level in levels {
        let known: Vec<usize> = found.iter().map(|(id, _)| *id).collect();
        let read = quads(&pyramid[level]).into_iter().filter_map(|quad| read(&pyramid[level], quad, markers, count));
        found.extend(
            read.filter(|(id, _)| !known.contains(id))
                .map(|(id, quad)| (id, quad.map(|corner| from_level(corner, level)))),
        );
    }
    let sighting =
        [0, 1].map(|parity| corners(pyramid, &found, counts, markers, parity)).into_iter().max_by_key(Vec::len)?;
    // Corners along one row fix no plane.
    let lines: [&dyn Fn(usize) -> usize; 2] = [&|corner| corner % counts[0], &|corner| corner / counts[0]];
    let is_spread = lines.iter().all(|line| {
        sighting.iter().all(|(one, _)| sighting.iter().filter(|(other, _)| line(*other) != line(*one)).count() >= 2)
    });
    (sighting.len() >= LEAST_CORNERS && is_spread).then_some(sighting)
}
