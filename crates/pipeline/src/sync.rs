//! Puts two recordings in step.

use mimetic_core::{Image, Result};
use mimetic_media::Clip;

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
fn likeness([first, second]: &[Vec<Option<f64>>; 2], delay: i64) -> Option<f64> {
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
fn from_motion(motions: [Vec<Option<f64>>; 2]) -> Option<i64> {
    // Changes of speed are far briefer than the speed itself, so they tell one frame from the next.
    let jolts =
        motions.each_ref().map(|motion| motion.windows(2).map(|pair| Some(pair[1]? - pair[0]?)).collect::<Vec<_>>());
    let scored = |delay: i64| Some(((likeness(&motions, delay)? + likeness(&jolts, delay)?) / 2.0, delay));
    let scores: Vec<(f64, i64)> = (-(motions[1].len() as i64)..motions[0].len() as i64).filter_map(scored).collect();
    let (best, delay) = scores.iter().copied().max_by(|a, b| a.0.total_cmp(&b.0))?;
    let is_rival = |&(score, other): &(f64, i64)| {
        other != delay && score > best - if (other - delay).abs() > 2 { SURE[1] } else { 0.01 }
    };
    (best > SURE[0] && !scores.iter().any(is_rival)).then_some(delay)
}

/// How many periods after the first recording the second begins: by timecode, or else by the pictures if this is to
/// `watch` them, or else by the images' numbers.
pub fn delay(clips: &[Clip; 2], watch: bool, warnings: &mut Vec<String>) -> Result<i64> {
    let [first, second] = clips;
    if let (Some(earlier), Some(later), Some(rate)) = (first.timecode, second.timecode, first.rate) {
        return Ok(later.since(earlier, rate));
    }
    let numbered = first.first_number.zip(second.first_number).map(|(first, second)| second.wrapping_sub(first) as i64);
    let assumed = numbered.unwrap_or(0);
    if !watch || first.path == second.path {
        return Ok(assumed);
    }
    let is_long = clips.iter().all(|clip| clip.periods() > LEAST_OVERLAP);
    let motions = is_long.then(|| rayon::join(|| motion(first), || motion(second)));
    let seen = motions
        .map(|(first, second)| Ok::<_, mimetic_core::Error>(from_motion([first?, second?])))
        .transpose()?
        .flatten();
    match seen {
        Some(delay) if delay != assumed => warnings.push(format!(
            "The recordings share no timecode. Their pictures show that {} starts {} frames later. A camera's `offset` states it.",
            clips[usize::from(delay > 0)].path.display(),
            delay.abs()
        )),
        None if numbered.is_none() && first.periods() != second.periods() => warnings.push(
            "The recordings differ in length and share no timecode; they were taken to start together. If they do not, give a camera an `offset`.".to_owned(),
        ),
        _ => {}
    }
    Ok(seen.unwrap_or(assumed))
}
