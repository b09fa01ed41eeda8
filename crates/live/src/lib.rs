//! Solves cameras and streams as they arrive, and sends the face on.
//!
//! A [`Request`] opens as [`Live`], which runs until its footage ends. One thread puts each moment in a slot, over any
//! that is still there. A *shift* takes it out, solves it and sends it. Whatever is slow, such as finding the face or
//! learning it, is done for the next shift on a thread of its own, while the present one works on. The [`Board`] shows
//! the latest frame to anyone else.

mod board;
mod easing;
mod event;
mod filter;
mod live;
mod moment;
mod output;
mod receiver;
mod record;
mod reel;
mod request;
mod sampler;
mod seating;
mod shift;
mod slot;
mod source;
mod tally;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use board::{Board, Shown};
pub use event::{Event, Solved};
pub use live::Live;
pub use mimetic_media::Device;
pub use moment::{Moment, Shot};
pub use receiver::Destination;
pub use request::{Request, Sketch};
pub use tally::Tally;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
