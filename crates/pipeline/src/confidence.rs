//! How far each frame and region can be trusted, and what to warn of.

use mimetic_solve::SolvedFrame;
use mimetic_track::Status;

/// A region seen less than this well, against its best in the take, was mostly guessed.
const GUESSED_BELOW: f64 = 0.4;
/// A fit error above this many millimetres means that the rig is not following the points.
const POOR_FIT: f64 = 0.6;
const LISTED_RANGES: usize = 8;

/// A row for each frame: `confidence.csv`.
pub struct Confidence<'a> {
    regions: Vec<&'a str>,
    statuses: &'a [Status],
    /// For each region, then each frame.
    levels: Vec<Vec<f64>>,
}

impl<'a> Confidence<'a> {
    /// `regions` holds each one's name and anchors.
    pub fn new(regions: &'a [(String, Vec<usize>)], statuses: &'a [Status], solved: &[SolvedFrame]) -> Self {
        let level = |region: usize| {
            let mut sorted: Vec<f64> = solved.iter().map(|frame| frame.support[region]).collect();
            sorted.sort_by(f64::total_cmp);
            // Skin that never shows well must not pass for well seen.
            let best = sorted[sorted.len() * 9 / 10].max(0.2 * regions[region].1.len() as f64);
            solved.iter().map(|frame| (frame.support[region] / best).min(1.0)).collect()
        };
        Self {
            regions: regions.iter().map(|(name, _)| name.as_str()).collect(),
            statuses,
            levels: (0..regions.len()).map(level).collect(),
        }
    }

    pub fn columns(&self) -> Vec<&str> {
        [&["cameras", "bridged", "guessed"][..], &self.regions].concat()
    }

    /// Eyes go unseen in every blink, which is no fault.
    fn guessed(&self, frame: usize, region: usize) -> bool {
        self.regions[region] != "eyes" && self.levels[region][frame] < GUESSED_BELOW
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

    pub fn warnings(&self, solved: &[SolvedFrame]) -> Vec<String> {
        let mut warnings = Vec::new();
        let mut warn = |meaning: &str, applies: &dyn Fn(usize) -> bool| {
            warnings.extend(
                ranges((0..solved.len()).filter(|&frame| applies(frame))).map(|ranges| format!("{meaning}: {ranges}.")),
            );
        };
        warn("The face was not seen, and the curves are guessed", &|frame| self.statuses[frame] == Status::Lost);
        warn("Both cameras dropped frames, and the curves are bridged", &|frame| {
            self.statuses[frame] == Status::Dropped
        });
        warn("One camera dropped frames or lost the face, and the other was used alone", &|frame| {
            self.statuses[frame] == Status::OneCamera
        });
        for (region, name) in self.regions.iter().enumerate() {
            let hidden = |frame: usize| self.statuses[frame] == Status::Stereo && self.guessed(frame, region);
            warn(&format!("Region `{name}` was mostly unseen, and its curves are guessed"), &hidden);
        }
        warn(&format!("The fit error is above {POOR_FIT} mm, so check that the cameras are in step"), &|frame| {
            solved[frame].fit_error > Some(POOR_FIT)
        });
        warnings
    }
}

/// Rising frames as `3, 10..12`, unless there are none.
fn ranges(frames: impl Iterator<Item = usize>) -> Option<String> {
    let frames: Vec<usize> = frames.collect();
    let words =
        |run: &[usize]| if let [only] = run { only.to_string() } else { format!("{}..{}", run[0], run[run.len() - 1]) };
    let mut runs: Vec<String> = frames.chunk_by(|a, b| a + 1 == *b).map(words).collect();
    if runs.len() > LISTED_RANGES {
        runs[LISTED_RANGES] = format!("and {} more", runs.len() - LISTED_RANGES);
        runs.truncate(LISTED_RANGES + 1);
    }
    (!runs.is_empty()).then(|| runs.join(", "))
}
