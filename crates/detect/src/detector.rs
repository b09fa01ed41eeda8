//! The network that finds roughly where faces are.

use std::path::Path;

use mimetic_core::{Image, Result};

use crate::crop::{Beyond, Point, Square};
use crate::network::{Network, probability};

const SIZE: usize = 128;
/// The grids that it answers on: the cells along a side, and the answers in each cell.
const GRIDS: [(usize, usize); 2] = [(16, 2), (8, 6)];
const ANSWERS: usize = 896;
/// An answer is a box's centre and size, then six points, of which the eyes are first.
const VALUES: usize = 16;
const LEAST_SCORE: f32 = 0.5;

#[derive(Debug, Clone, Copy)]
pub struct Sighting {
    /// From about the brows to the chin.
    pub square: Square,
    pub score: f32,
}

pub struct Detector(Network);

impl Detector {
    pub fn load(path: &Path) -> Result<Self> {
        Network::load(path, SIZE, &[("regressors", ANSWERS * VALUES), ("classificators", ANSWERS)]).map(Self)
    }

    /// The faces that are about upright in a view and fill a sixth of it or more, the surest first.
    pub fn look(&self, picture: &Image<[u8; 3]>, view: Square) -> Vec<Sighting> {
        let outputs = self.0.run(&view.cut(picture, SIZE, Beyond::Black, -1.0));
        let anchors = GRIDS.into_iter().flat_map(|(cells, each)| {
            let middle = move |cell: usize| (cell as f32 + 0.5) * (SIZE / cells) as f32;
            (0..cells * cells * each).map(move |at| Point::new(middle(at / each % cells), middle(at / each / cells)))
        });
        let mut answers: Vec<Answer> = (anchors.zip(outputs[0].chunks_exact(VALUES)).zip(&outputs[1]))
            .map(|((anchor, values), &logit)| Answer {
                centre: anchor + Point::new(values[0], values[1]),
                side: values[2].max(values[3]),
                eyes: Point::new(values[6] - values[4], values[7] - values[5]),
                score: probability(logit),
            })
            .filter(|answer| answer.score >= LEAST_SCORE && answer.side > 0.0)
            .collect();
        answers.sort_by(|a, b| b.score.total_cmp(&a.score));

        let mut sightings = Vec::new();
        while let Some(&best) = answers.first() {
            let (mut centre, mut side, mut eyes, mut total) = (Point::zeros(), 0.0, Point::zeros(), 0.0);
            for answer in answers.extract_if(.., |answer| (answer.centre - best.centre).norm() <= best.side / 2.0) {
                centre += answer.centre * answer.score;
                side += answer.side * answer.score;
                eyes += answer.eyes * answer.score;
                total += answer.score;
            }
            let square = Square {
                centre: view.placing(SIZE)(centre.x / total, centre.y / total),
                side: side / total * view.side / SIZE as f32,
                roll: view.roll + eyes.y.atan2(eyes.x),
            };
            sightings.push(Sighting { square, score: best.score });
        }
        sightings
    }
}

/// In the pixels of the network's input.
#[derive(Clone, Copy)]
struct Answer {
    centre: Point,
    side: f32,
    /// From the right eye to the left.
    eyes: Point,
    score: f32,
}
