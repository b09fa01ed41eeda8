//! Plays a take as its cameras would have given it.

use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use mimetic_capture::Footage;
use mimetic_core::Result;
use rayon::prelude::*;

use super::Sink;
use crate::{Moment, Shot};

/// Pictures that are decoded before they are due, for all the cameras together.
const AHEAD: usize = 12;
/// Where decoding alone cannot keep up, one frame of so many is solved all the same.
const MOST_SKIPPED: usize = 15;

type Shots = Box<dyn Iterator<Item = Result<Option<Shot>>> + Send>;

fn shots(footage: &Footage, view: usize, frames: usize, in_colour: bool) -> Result<Shots> {
    Ok(match in_colour {
        true => Box::new(footage.colours(view, 0..frames)?.map(|picture| Ok(picture?.map(Shot::Colour)))),
        false => Box::new(footage.pictures(view, 0..frames)?.map(|picture| Ok(picture?.map(Shot::Grey)))),
    })
}

/// A lone camera is always guided, and so needs no grey picture of its own.
fn cue(footage: &Footage, view: usize) -> Result<Option<Shot>> {
    let first = |in_colour| shots(footage, view, 1, in_colour)?.next().unwrap_or(Ok(None));
    let (colour, grey) =
        rayon::join(|| first(true), || if footage.cameras.len() > 1 { first(false) } else { Ok(None) });
    Ok(match (colour?, grey?) {
        (Some(Shot::Colour(colour)), Some(Shot::Grey(grey))) => Some(Shot::Both(grey, colour)),
        (colour, _) => colour,
    })
}

/// The first frame is held until the solver is ready, as an actor would wait for the word.
pub fn play(footage: &Footage, is_paced: bool, Sink { give, slot, clock, .. }: Sink) -> Result<()> {
    let views = 0..footage.cameras.len();
    let first = views.clone().into_par_iter().map(|view| cue(footage, view)).collect::<Result<_>>()?;
    clock.get_or_init(|| footage.clock);
    give(Moment { is_cue: true, ..Moment::new(0, first) });
    let in_colour = slot.wait_to_play();
    std::thread::scope(|scope| {
        let decode = |view: usize| {
            let (mut shots, (sender, receiver)) =
                (shots(footage, view, footage.frames, in_colour)?, sync_channel(AHEAD / footage.cameras.len().max(2)));
            scope.spawn(move || shots.all(|shot| sender.send(shot).is_ok()));
            Ok(receiver)
        };
        let views: Vec<_> = views.map(decode).collect::<Result<_>>()?;
        let (period, mut began, mut skipped) = (Duration::from_secs_f64(1.0 / footage.clock.rate.fps()), None, 0);
        for frame in 0..footage.frames {
            let shots = views.iter().map(|view| view.recv().unwrap_or(Ok(None))).collect::<Result<_>>()?;
            // One that is decoded late has been waiting since it was due.
            let due = *began.get_or_insert_with(Instant::now) + period.mul_f64(frame as f64);
            let arrived = if is_paced { due } else { Instant::now() };
            std::thread::sleep(arrived.saturating_duration_since(Instant::now()));
            let is_stale = is_paced && due.elapsed() > period && skipped < MOST_SKIPPED && frame + 1 < footage.frames;
            skipped = if is_stale { skipped + 1 } else { 0 };
            if !give(Moment { arrived, is_stale, ..Moment::new(frame, shots) }) {
                break;
            }
        }
        Ok(())
    })
}
