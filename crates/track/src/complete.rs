//! What is measured of a frame once it is tracked. The next frame needs none of it.

use crate::{Bite, Pictures, Reference, Tracked};

impl Tracked {
    /// Only guided tracking has `bites`.
    pub fn complete(
        &mut self,
        reference: &Reference,
        pictures: Pictures,
        with_depth: bool,
        bites: Option<impl Iterator<Item = Bite>>,
    ) {
        if with_depth {
            self.measure_depth(reference, pictures);
        }
        self.measure_tongue(reference, pictures);
        if let Some(bites) = bites {
            self.measure_teeth(reference, bites);
        }
    }
}
