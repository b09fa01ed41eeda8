//! Plays a take as its cameras would have given it.

use std::time::{Duration, Instant};

use mimetic_capture::Footage;
use mimetic_core::Result;
use rayon::prelude::*;

use super::Sink;
use crate::{Moment, Shot};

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
    let mut views: Vec<Shots> =
        views.map(|view| shots(footage, view, footage.frames, in_colour)).collect::<Result<_>>()?;
    let mut began = None;
    for frame in 0..footage.frames {
        let shots = views.iter_mut().map(|view| view.next().unwrap_or(Ok(None))).collect::<Result<_>>()?;
        let due =
            *began.get_or_insert_with(Instant::now) + Duration::from_secs_f64(frame as f64 / footage.clock.rate.fps());
        // One that is decoded late has been waiting since it was due.
        let arrived = if is_paced { due } else { Instant::now() };
        std::thread::sleep(arrived.saturating_duration_since(Instant::now()));
        if !give(Moment { arrived, ..Moment::new(frame, shots) }) {
            break;
        }
    }
    Ok(())
}
