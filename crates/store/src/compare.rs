//! Where two solves of a take differ.

use std::ops::Range;

use mimetic_core::{Clock, Error, Result};

use crate::fit::Gauge;
use crate::solved::Solved;

/// Differences this many frames apart, or fewer, are one range.
const BRIDGED: usize = 3;
/// So many frames are named as differing most, each at least this many seconds from the others.
const PEAKS: usize = 5;
const PEAKS_APART: f64 = 0.3;
/// Fit errors within this share of each other are as good as the same.
const TIE: f64 = 0.005;

pub struct Difference {
    pub muscle: String,
    /// The second solve's less the first's, where they are furthest apart.
    pub largest: f64,
    pub at: usize,
    pub ranges: Vec<Range<usize>>,
}

pub struct Comparison {
    pub versions: [usize; 2],
    /// The whole take's.
    pub clock: Clock,
    /// Those that both hold.
    pub frames: Range<usize>,
    /// The inputs that are not the same.
    pub changed: Vec<String>,
    /// The largest first.
    pub differences: Vec<Difference>,
    /// The frames where the muscles differ most, the worst first.
    pub peaks: Vec<usize>,
    /// Each one's fit error over the frames that both saw, in millimetres, if their points are still there.
    pub fit_errors: Option<[f64; 2]>,
    /// What could not be compared.
    pub notes: Vec<String>,
}

fn fit_errors(solves: [&Solved; 2], frames: &Range<usize>) -> Result<Option<[f64; 2]>> {
    let [first, second] = solves.map(|solved| Gauge::new(solved.clone())?.errors(frames.clone()));
    let both: Vec<(f64, f64)> = first?.0.into_iter().zip(second?.0).filter_map(|(a, b)| a.zip(b)).collect();
    let count = both.len() as f64;
    Ok((count > 0.0).then(|| both.iter().fold([0.0; 2], |means, (a, b)| [means[0] + a / count, means[1] + b / count])))
}

/// The frames with the largest sums, which begin at the `first`.
fn peaks(sums: &[f64], first: usize, apart: usize) -> Vec<usize> {
    let (mut frames, mut peaks) = (Vec::from_iter((0..sums.len()).filter(|&at| sums[at] > 0.0)), Vec::new());
    frames.sort_by(|&a, &b| sums[b].total_cmp(&sums[a]));
    for frame in frames.into_iter().map(|at| first + at) {
        if peaks.len() < PEAKS && peaks.iter().all(|peak| frame.abs_diff(*peak) > apart) {
            peaks.push(frame);
        }
    }
    peaks
}

impl Comparison {
    /// Which fits the pictures better, unless they fit alike.
    pub fn better(&self) -> Option<usize> {
        let [first, second] = self.fit_errors?;
        ((first - second).abs() > TIE * first.max(second)).then_some(usize::from(second < first))
    }

    /// That, in a sentence about what the two are `called`.
    pub fn verdict(&self, called: &[String; 2]) -> Option<String> {
        let errors = self.fit_errors?;
        Some(match self.better() {
            Some(at) => {
                format!("{} fits the pictures better: {:.3} mm against {:.3}", called[at], errors[at], errors[1 - at])
            }
            None => format!("both fit the pictures alike: {:.3} mm and {:.3}", errors[0], errors[1]),
        })
    }

    /// Those that are not the same.
    pub fn inputs(first: &Solved, second: &Solved) -> Vec<String> {
        let mut changed = second.manifest.inputs.changed_since(&first.manifest.inputs);
        changed.extend((first.tracking().range() != second.tracking().range()).then(|| "range".to_owned()));
        changed
    }

    pub fn new(solves: [&Solved; 2], tolerance: f64) -> Result<Self> {
        let [first, second] = solves;
        let ([a, b], [clock, other]) =
            (solves.map(|solved| solved.tracking().range()), solves.map(|solved| solved.tracking().whole().0));
        let frames = a.start.max(b.start)..a.end.min(b.end);
        if clock != other || frames.is_empty() {
            let held = |solved: &Solved| {
                let (Clock { start, rate, .. }, count) = (solved.tracking().clock, solved.tracking().frames.len());
                format!("{} has {count} frames from {start} at {rate}", solved.folder.display())
            };
            return Err(Error::new(format!("these are not the same frames: {}, and {}", held(first), held(second)))
                .remedy("give two solves of one take"));
        }
        let (names, rows) = (solves.map(Solved::muscle_names), [first.activations()?, second.activations()?]);
        let mut notes = Vec::new();
        if a != b {
            notes.push(format!(
                "the first holds frames {}..{}, and the second {}..{}",
                a.start,
                a.end - 1,
                b.start,
                b.end - 1
            ));
        }
        for (own, word) in [(0, "first"), (1, "second")] {
            let alone: Vec<&str> = names[own].iter().copied().filter(|name| !names[1 - own].contains(name)).collect();
            notes.extend((!alone.is_empty()).then(|| format!("only the {word} has {}", alone.join(", "))));
        }
        let mut sums = vec![0.0; frames.len()];
        let difference = |(column, name): (usize, &&str)| {
            let other = names[1].iter().position(|other| other == name)?;
            let gap = |frame: usize| rows[1][frame - b.start][other] - rows[0][frame - a.start][column];
            let differing = frames.clone().filter(|frame| gap(*frame).abs() > tolerance).collect::<Vec<_>>();
            differing.iter().for_each(|&frame| sums[frame - frames.start] += gap(frame).powi(2));
            let at = differing.iter().copied().max_by(|x, y| gap(*x).abs().total_cmp(&gap(*y).abs()))?;
            let ranges =
                differing.chunk_by(|x, y| y - x <= BRIDGED).map(|run| run[0]..run[run.len() - 1] + 1).collect();
            Some(Difference { muscle: (*name).to_owned(), largest: gap(at), at, ranges })
        };
        let mut differences: Vec<Difference> = names[0].iter().enumerate().filter_map(difference).collect();
        differences.sort_by(|x, y| y.largest.abs().total_cmp(&x.largest.abs()));
        let fit_errors = fit_errors(solves, &frames).unwrap_or_else(|error| {
            notes.push(format!("the fit could not be measured: {}", error.cause()));
            None
        });
        let are_apart = fit_errors.is_some() && first.tracking().fingerprint != second.tracking().fingerprint;
        notes.extend(
            are_apart.then(|| "they were tracked apart, so each is measured against its own points".to_owned()),
        );
        Ok(Self {
            versions: solves.map(|solved| solved.manifest.version),
            peaks: peaks(&sums, frames.start, (PEAKS_APART * clock.rate.fps()) as usize),
            changed: Self::inputs(first, second),
            clock,
            frames,
            differences,
            fit_errors,
            notes,
        })
    }
}
