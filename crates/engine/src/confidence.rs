//! How far each frame and region can be trusted, and what to warn of.

use mimetic_core::{Flag, Verdict};
use mimetic_rig::Cluster;
use mimetic_solve::SolvedFrame;
use mimetic_track::Status;

use crate::Tracking;

/// A region's best in the take counts as at least the first mean confidence. Seen less well than the second share of
/// that, it was mostly guessed.
const PATCHES: (f64, f64) = (0.2, 0.4);
/// Real skin loses most of its patches in any strong expression, and the marks then carry it.
const GUIDED: (f64, f64) = (0.05, 0.1);
/// A helmet that swerves by this many millimetres or degrees, within this time, was knocked.
const KNOCK: f64 = 1.0;
const KNOCK_SECONDS: f64 = 0.1;
const LISTED_RANGES: usize = 8;

/// A row for each frame: `confidence.csv`.
pub struct Confidence {
    regions: Vec<String>,
    /// Whether it is a fault that each goes unseen.
    matters: Vec<bool>,
    statuses: Vec<Status>,
    guessed_below: f64,
    /// For each region, then each frame.
    levels: Vec<Vec<f64>>,
}

impl Confidence {
    /// `regions` holds each one's name and anchors.
    pub(crate) fn new(
        regions: &[(String, Vec<usize>)],
        clusters: &[Cluster],
        tracking: &Tracking,
        solved: &[SolvedFrame],
    ) -> Self {
        let (least, guessed_below) = if tracking.guidance.is_some() { GUIDED } else { PATCHES };
        let level = |region: usize| {
            let mut sorted: Vec<f64> = solved.iter().map(|frame| frame.support[region]).collect();
            sorted.sort_by(f64::total_cmp);
            // Skin that never shows well must not pass for well seen.
            let best = sorted[sorted.len() * 9 / 10].max(least * regions[region].1.len() as f64);
            solved.iter().map(|frame| (frame.support[region] / best).min(1.0)).collect()
        };
        // Eyes go unseen in every blink, which is no fault. Nor is it one that a cluster lies at the face's edge.
        let matters = |name: &String| name != "eyes" && clusters.iter().all(|cluster| cluster.name != *name);
        Self {
            regions: regions.iter().map(|(name, _)| name.clone()).collect(),
            matters: regions.iter().map(|(name, _)| matters(name)).collect(),
            guessed_below,
            statuses: tracking.frames.clone(),
            levels: (0..regions.len()).map(level).collect(),
        }
    }

    pub fn regions(&self) -> Vec<&str> {
        self.regions.iter().map(String::as_str).collect()
    }

    pub fn columns(&self) -> Vec<&str> {
        [vec!["cameras", "bridged", "guessed"], self.regions()].concat()
    }

    fn guessed(&self, frame: usize, region: usize) -> bool {
        self.matters[region] && self.levels[region][frame] < self.guessed_below
    }

    pub fn row(&self, frame: usize) -> Vec<f64> {
        let status = self.statuses[frame];
        let guessed = !status.is_bridged() && (0..self.regions.len()).any(|region| self.guessed(frame, region));
        let flags = [status.cameras() as f64, f64::from(status.is_bridged()), f64::from(guessed)];
        flags.into_iter().chain(self.levels.iter().map(|levels| levels[frame])).collect()
    }

    pub(crate) fn flags(&self, tracking: &Tracking, solved: &[SolvedFrame]) -> Vec<Flag> {
        let (mut flags, cameras) = (Vec::from_iter(tracking.bump_flags()), tracking.cameras.len());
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
            match cameras {
                0 => "Frames have no points, and the curves are bridged",
                1 => "The camera dropped frames, and the curves are bridged",
                2 => "Both cameras dropped frames, and the curves are bridged",
                _ => "Every camera dropped frames, and the curves are bridged",
            },
            &is(Status::Dropped),
        );
        let stalled = "The recorder stalled and repeated its last picture, and the curves are bridged";
        flag(Verdict::Check, "Stalled and bridged", stalled, &is(Status::Stalled));
        let alone = match cameras {
            2 => "One camera dropped frames or lost the face, and the other was used alone",
            _ => "The other cameras dropped frames or lost the face, and one was used alone",
        };
        flag(Verdict::Check, "One camera only", alone, &|frame| cameras > 1 && is(Status::OneCamera)(frame));
        let fewer = "A camera dropped frames, did not see the face or was outvoted, and the others were used";
        flag(Verdict::Good, "Fewer cameras", fewer, &|frame| (2..cameras).contains(&self.statuses[frame].cameras()));
        for (region, name) in self.regions.iter().enumerate() {
            let hidden =
                |frame: usize| self.statuses[frame].cameras() >= cameras.clamp(1, 2) && self.guessed(frame, region);
            let meaning = format!("Region `{name}` was mostly unseen, and its curves are guessed");
            flag(Verdict::Check, &format!("Hidden: {}", name.replace('_', " ")), &meaning, &hidden);
        }
        let limit = tracking.poor_fit();
        let suspect = ["the points", "that nothing hides the face", "that the cameras are in step"][cameras.min(2)];
        let meaning = format!("The fit error is above {limit:.1} mm, so check {suspect}, or refine the rig");
        flag(Verdict::Poor, "Poor fit", &meaning, &|frame| solved[frame].fit_error > Some(limit));
        // Other systems have no helmet to knock, and nor has a free head.
        if cameras == 0 || tracking.is_head_free {
            return flags;
        }
        let span = (KNOCK_SECONDS * tracking.clock.rate.fps()).ceil() as usize;
        let swerves = |frame: usize| {
            let [before, now, after] = [frame - span, frame, frame + span].map(|at| solved[at].state.slip);
            let moved = |axes: std::ops::Range<usize>| {
                axes.map(|axis| (after[axis] - 2.0 * now[axis] + before[axis]).powi(2)).sum::<f64>().sqrt()
            };
            moved(0..3).to_degrees().max(moved(3..6)) > KNOCK * tracking.coarseness().powi(2)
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

/// As `3, 10..12`. They count `from` that frame of the take.
pub(crate) fn listed(ranges: &[[usize; 2]], from: usize) -> String {
    let words = |range: &[usize; 2]| span(range.map(|frame| from + frame));
    let more = ranges.get(LISTED_RANGES).map(|_| format!("and {} more", ranges.len() - LISTED_RANGES));
    ranges.iter().take(LISTED_RANGES).map(words).chain(more).collect::<Vec<_>>().join(", ")
}

/// A flag in a sentence. Its frames count `from` that frame of the take.
pub fn warning(flag: &Flag, from: usize) -> String {
    format!("{}: {}.", flag.meaning, listed(&flag.ranges, from))
}
