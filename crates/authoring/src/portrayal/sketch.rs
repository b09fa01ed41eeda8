//! The built-in head, for an actor who is being watched.

use mimetic_core::Result;
use mimetic_rig::{Anatomy, Atlas, Mark, Rig};
use mimetic_rigging::Stock;
use mimetic_track::{Marks, Sitting};

use super::{OPTIONS, by_marks};

/// A quick likeness: the head's form from the marks alone, with the muscles as they come.
pub fn sketch(stock: &Stock, marks: &[Mark], sitting: &Sitting, atlas: &Atlas) -> Result<Rig> {
    let anatomy = Anatomy::new(&stock.rig, atlas);
    by_marks(stock, (&anatomy, atlas), &Marks::new(&stock.rig, &anatomy, marks.to_vec(), OPTIONS), &[sitting])
}
