//! Puts recordings in step.

use mimetic_core::{Image, Result};
use mimetic_media::Clip;
use rayon::prelude::*;

/// So many frames of each are compared, and so an offset of nearly as many is found.
const WATCHED: usize = 600;
const LEAST_OVERLAP: usize = 20;
const THUMBNAIL: usize = 160;
/// How alike two cameras' motion is at the least, and how much more so than at any rival offset.
const SURE: [f64; 2] = [0.6, 0.15];

/// How much the picture changes into each period from the one before, where both have one.
fn motion(clip: &Clip) -> Result<Vec<Option<f64>>> {
    let level = (clip.size()[0].max(clip.size()[1]) / THUMBNAIL).max(1).ilog2() as usize;
    let mut last: Option<Image> = None;
    let change = |picture: Result<Option<_>>| {
        let before = std::mem::replace(&mut last, picture?.map(|picture: mimetic_core::Picture| picture.level(level)));
        let squares = before.zip(last.as_ref()).map(|(before, now)| before.zip(now, |a, b| f64::from(a - b).powi(2)));
        // A copy of the last picture stands for one that was dropped.
        Ok(squares.map(|squares| squares.pixels.iter().sum::<f64>().sqrt()).filter(|change| *change > 0.0))
    };
    clip.pictures(0..clip.periods().min(WATCHED))?.map(change).collect()
}

/// The correlation of the first's values with the second's, if that began `delay` periods later.
fn likeness([first, second]: [&[Option<f64>]; 2], delay: i64) -> Option<f64> {
    let paired =
        |(at, own): (usize, &Option<f64>)| Some([(*own)?, (*second.get(usize::try_from(at as i64 - delay).ok()?)?)?]);
    let pairs: Vec<[f64; 2]> = first.iter().enumerate().filter_map(paired).collect();
    let means = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / pairs.len() as f64);
    let product =
        |a: usize, b: usize| pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum::<f64>();
    let is_enough = pairs.len() >= LEAST_OVERLAP.max(first.len().min(second.len()) / 3);
    Some(product(0, 1) / (product(0, 0) * product(1, 1)).sqrt()).filter(|likeness| is_enough && likeness.is_finite())
}

/// The delay at which both cameras see the same starts and stops, if one stands out.
fn from_motion(motions: [&[Option<f64>]; 2]) -> Option<i64> {
    // Changes of speed are far briefer than the speed itself, so they tell one frame from the next.
    let jolts = motions.map(|motion| motion.windows(2).map(|pair| Some(pair[1]? - pair[0]?)).collect::<Vec<_>>());
    let scored =
        |delay: i64| Some(((likeness(motions, delay)? + likeness([&jolts[0], &jolts[1]], delay)?) / 2.0, delay));
    let scores: Vec<(f64, i64)> = (-(motions[1].len() as i64)..motions[0].len() as i64).filter_map(scored).collect();
    let (best, delay) = scores.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_rival = |&(score, other): &(f64, i64)| {
        other != delay && score > best - if (other - delay).abs() > 2 { SURE[1] } else { 0.01 }
    };
    (best > SURE[0] && !scores.iter().any(is_rival)).then_some(delay)
}

/// Two phones that are set to one rate each keep it only roughly, so uneven videos take the others' if it is near theirs.
pub fn share_rate(clips: &mut [Clip]) {
    let Some(shared) = clips.iter().filter(|clip| !clip.is_uneven()).chain(&*clips).find_map(|clip| clip.rate) else {
        return;
    };
    let is_near = |clip: &&mut Clip| clip.rate.is_some_and(|own| own != shared && own.nominal() == shared.nominal());
    clips.iter_mut().filter(is_near).for_each(|clip| clip.retime(shared));
}

/// The frame periods that several recordings all span.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Overlap {
    /// Where the first is in each recording.
    pub starts: Vec<usize>,
    pub frames: usize,
}

impl Overlap {
    /// A recording with an offset began so many periods before the first that has none. The others go by timecode, or
    /// else by their pictures if this is to `watch` them, or else by their images' numbers.
    pub fn find(clips: &[Clip], offsets: &[Option<i64>], watch: bool, warnings: &mut Vec<String>) -> Result<Self> {
        let mut beginnings: Vec<i64> = offsets.iter().map(|offset| -offset.unwrap_or(0)).collect();
        let free: Vec<usize> = (0..clips.len()).filter(|view| offsets[*view].is_none()).collect();
        let delays = delays(&free.iter().map(|view| &clips[*view]).collect::<Vec<_>>(), watch, warnings)?;
        free.iter().zip(delays).for_each(|(view, delay)| beginnings[*view] = delay);
        let last = beginnings.iter().copied().max().unwrap_or(0);
        let starts: Vec<usize> = beginnings.iter().map(|beginning| last.abs_diff(*beginning) as usize).collect();
        let frames = clips.iter().zip(&starts).map(|(clip, start)| clip.periods().saturating_sub(*start)).min();
        Ok(Self { starts, frames: frames.unwrap_or(0) })
    }

    /// Fails with the cause, if there is none.
    pub fn check(&self) -> Result<(), String> {
        match (self.frames, self.starts.iter().max()) {
            (0, Some(apart)) => Err(format!("the recordings do not overlap: they start {apart} frames apart")),
            _ => Ok(()),
        }
    }
}

/// How many periods after `first` the `second` begins, if that is beyond doubt.
fn stated(first: &Clip, second: &Clip) -> Option<i64> {
    match (first.timecode, second.timecode, first.rate) {
        (Some(earlier), Some(later), Some(rate)) => Some(later.since(earlier, rate)),
        _ => (first.path == second.path).then_some(0),
    }
}

/// How many periods after the first recording each begins. Each is placed by the earliest in the list that can tell.
fn delays(clips: &[&Clip], watch: bool, warnings: &mut Vec<String>) -> Result<Vec<i64>> {
    let Some(first) = clips.first() else { return Ok(Vec::new()) };
    let watch = watch && clips.iter().any(|clip| stated(first, clip).is_none());
    let watched = |clip: &&Clip| if watch && clip.periods() > LEAST_OVERLAP { motion(clip) } else { Ok(Vec::new()) };
    let motions: Vec<Vec<Option<f64>>> = clips.par_iter().map(watched).collect::<Result<_>>()?;
    let mut delays = vec![0];
    for (view, clip) in clips.iter().enumerate().skip(1) {
        if let Some(delay) = (0..view).find_map(|other| Some(delays[other] + stated(clips[other], clip)?)) {
            delays.push(delay);
            continue;
        }
        let numbered = first.first_number.zip(clip.first_number).map(|(first, own)| own.wrapping_sub(first) as i64);
        let assumed = numbered.unwrap_or(0);
        let seen = (0..view).find_map(|other| Some(delays[other] + from_motion([&motions[other], &motions[view]])?));
        let warning = match seen {
            Some(delay) if delay != assumed => {
                let [earlier, later] = if delay > 0 { [first, clip] } else { [clip, first] }.map(|one| one.path.display());
                Some(format!(
                    "The recordings share no timecode. Their pictures show that {later} starts {} frames later than {earlier}. A camera's `offset` states it.",
                    delay.abs()
                ))
            }
            None if watch && numbered.is_none() && first.periods() != clip.periods() => Some(
                "The recordings differ in length and share no timecode; they were taken to start together. If they do not, give a camera an `offset`.".to_owned(),
            ),
            _ => None,
        };
        warnings.extend(warning.filter(|warning| !warnings.contains(warning)));
        delays.push(seen.unwrap_or(assumed));
    }
    Ok(delays)
}
