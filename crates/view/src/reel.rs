//! A take's footage in any order, from a decoder that only runs forwards.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use mimetic_capture::Footage;
use mimetic_core::{Picture, Result};
use mimetic_export::{Planes, planes};
use mimetic_store::Solved;

use crate::cache::locked;

/// Decoding on through up to so many frames is quicker than starting again.
const AHEAD: usize = 90;
const KEPT_PIXELS: usize = 96 << 20;
/// Whoever steps back from what is kept will step further, so decoding then starts this far before.
const BEHIND: usize = 24;

struct Running {
    view: usize,
    planes: Planes,
    /// The frames before the `next`.
    kept: VecDeque<Arc<Vec<Picture>>>,
    next: usize,
}

pub struct Reel {
    pub footage: Footage,
    running: Mutex<Option<Running>>,
}

impl Reel {
    pub fn new(footage: Footage) -> Self {
        Self { footage, running: Mutex::default() }
    }

    /// One of the take's frames.
    pub fn planes(&self, solved: &Solved, view: usize, frame: usize) -> Result<Arc<Vec<Picture>>> {
        let mut held = locked(&self.running);
        let earliest = |own: &Running| own.next - own.kept.len();
        let mut running = match held.take().filter(|own| own.view == view) {
            Some(own) if (earliest(&own)..own.next + AHEAD).contains(&frame) => own,
            other => {
                let is_stepping_back = other.is_some_and(|own| (frame..frame + 3).contains(&earliest(&own)));
                let next = frame.saturating_sub(if is_stepping_back { BEHIND } else { 0 });
                Running {
                    view,
                    planes: planes(solved, &self.footage, view, next..self.footage.frames)?,
                    kept: VecDeque::new(),
                    next,
                }
            }
        };
        let most = (KEPT_PIXELS / (3 * self.footage.cameras[view].size.iter().product::<usize>())).max(2);
        while running.next <= frame {
            running.kept.push_back(running.planes.next().transpose()?.unwrap_or_default().into());
            running.kept.drain(..running.kept.len().saturating_sub(most));
            running.next += 1;
        }
        let found = running.kept[frame - earliest(&running)].clone();
        *held = Some(running);
        Ok(found)
    }
}
