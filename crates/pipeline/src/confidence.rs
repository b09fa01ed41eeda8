//! How far each frame and region can be trusted, and what to warn of.

use mimetic_review::{Flag, Verdict};
use mimetic_rig::Cluster;
use mimetic_solve::SolvedFrame;
use mimetic_track::Status;

/// A region seen less than this well, against its best in the take, was mostly guessed.
const GUESSED_BELOW: f64 = 0.4;
/// A fit error above this many millimetres means that the rig is not following the points.
const POOR_FIT: f64 = 0.6;
/// A helmet that swerves by this many millimetres or degrees, within this time, was knocked.
const KNOCK: f64 = 1.0;
const KNOCK_SECONDS: f64 = 0.1;
const LISTED_RANGES: usize = 8;

/// A row for each frame: `confidence.csv`.
pub struct Confidence<'a> {
    regions: Vec<&'a str>,
    clusters: &'a [Cluster],
    statuses: &'a [Status],
    /// For each region, then each frame.
    levels: Vec<Vec<f64>>,
}

impl<'a> Confidence<'a> {
    /// `regions` holds each one's name and anchors.
    pub fn new(
        regions: &'a [(String, Vec<usize>)],
        clusters: &'a [Cluster],
        statuses: &'a [Status],
        solved: &[SolvedFrame],
    ) -> Self {
        let level = |region: usize| {
            let mut sorted: Vec<f64> = solved.iter().map(|frame| frame.support[region]).collect();
            sorted.sort_by(f64::total_cmp);
            // Skin that never shows well must not pass for well seen.
            let best = sorted[sorted.len() * 9 / 10].max(0.2 * regions[region].1.len() as f64);
            solved.iter().map(|frame| (frame.support[region] / best).min(1.0)).collect()
        };
        Self {
            regions: regions.iter().map(|(name, _)| name.as_str()).collect(),
            clusters,
            statuses,
            levels: (0..regions.len()).map(level).collect(),
        }
    }

    pub fn columns(&self) -> Vec<&str> {
        [&["cameras", "bridged", "guessed"][..], &self.regions].concat()
    }

    /// Eyes go unseen in every blink, which is no fault. Nor is it one that a cluster lies at the face's edge.
    fn guessed(&self, frame: usize, region: usize) -> bool {
        let name = self.regions[region];
        name != "eyes"
            && self.clusters.iter().all(|cluster| cluster.name != name)
            && self.levels[region][frame] < GUESSED_BELOW
    }

    pub fn row(&self, frame: usize) -> Vec<f64> {
        let status = self.statuses[frame];
        let cameras = match status {
            Status::Stereo => 2.0,
            Status::OneCamera => 1.0,
            Status::Dropped | Status::Lost => 0.0,
        };
        let guessed = status != Status::Dropped && (0..self.regions.len()).any(|region| self.guessed(frame, region));
        let flags = [cameras, f64::from(status == Status::Dropped), f64::from(guessed)];
        flags.into_iter().chain(self.levels.iter().map(|levels| levels[frame])).collect()
    }

    /// `coarseness` is that of imported points, against tracked skin.
    pub fn flags(&self, solved: &[SolvedFrame], fps: f64, coarseness: Option<f64>) -> Vec<Flag> {
        let mut flags = Vec::new();
        let mut flag = |verdict: Verdict, label: &str, meaning: &str, applies: &dyn Fn(usize) -> bool| {
            let ranges = runs((0..solved.len()).filter(|&frame| applies(frame)));
            flags.extend((!ranges.is_empty()).then(|| Flag {
                label: label.to_owned(),
                meaning: meaning.to_owned(),
                verdict,
                ranges,
            }));
        };
        let is = |status: Status| move |frame: usize| self.statuses[frame] == status;
        flag(Verdict::Poor, "Face not seen", "The face was not seen, and the curves are guessed", &is(Status::Lost));
        flag(
            Verdict::Check,
            "Dropped and bridged",
            if coarseness.is_some() {
                "Frames have no points, and the curves are bridged"
            } else {
                "Both cameras dropped frames, and the curves are bridged"
            },
            &is(Status::Dropped),
        );
        let alone = "One camera dropped frames or lost the face, and the other was used alone";
        flag(Verdict::Check, "One camera only", alone, &is(Status::OneCamera));
        for (region, name) in self.regions.iter().enumerate() {
            let hidden = |frame: usize| self.statuses[frame] == Status::Stereo && self.guessed(frame, region);
            let meaning = format!("Region `{name}` was mostly unseen, and its curves are guessed");
            flag(Verdict::Check, &format!("Hidden: {}", name.replace('_', " ")), &meaning, &hidden);
        }
        let limit = POOR_FIT * coarseness.unwrap_or(1.0);
        let suspect = if coarseness.is_some() { "the points" } else { "that the cameras are in step" };
        let meaning = format!("The fit error is above {limit:.1} mm, so check {suspect}, or refine the rig");
        flag(Verdict::Poor, "Poor fit", &meaning, &|frame| solved[frame].fit_error > Some(limit));
        // Other systems have no helmet to knock.
        if coarseness.is_some() {
            return flags;
        }
        let span = (KNOCK_SECONDS * fps).ceil() as usize;
        let swerves = |frame: usize| {
            let [before, now, after] = [frame - span, frame, frame + span].map(|at| solved[at].state.slip);
            let moved = |axes: std::ops::Range<usize>| {
                axes.map(|axis| (after[axis] - 2.0 * now[axis] + before[axis]).powi(2)).sum::<f64>().sqrt()
            };
            moved(0..3).to_degrees().max(moved(3..6)) > KNOCK
        };
        // A knock swerves as it starts and as it stops, and is one event.
        flag(Verdict::Good, "Helmet knocked", "The helmet moved sharply, and the solve followed it", &|frame| {
            (frame.saturating_sub(span).max(span)..(frame + span).min(solved.len().saturating_sub(span))).any(swerves)
        });
        flags
    }
}

pub fn span([first, last]: [usize; 2]) -> String {
    if first == last { first.to_string() } else { format!("{first}..{last}") }
}

/// Each run's first and last.
pub fn runs(frames: impl Iterator<Item = usize>) -> Vec<[usize; 2]> {
    let frames: Vec<usize> = frames.collect();
    frames.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect()
}

/// A flag in a sentence, with its frames as `3, 10..12`. They count `from` that frame of the take.
pub fn warning(flag: &Flag, from: usize) -> String {
    let words = |range: &[usize; 2]| span(range.map(|frame| from + frame));
    let more = flag.ranges.get(LISTED_RANGES).map(|_| format!("and {} more", flag.ranges.len() - LISTED_RANGES));
    let runs: Vec<String> = flag.ranges.iter().take(LISTED_RANGES).map(words).chain(more).collect();
    format!("{}: {}.", flag.meaning, runs.join(", "))
}
