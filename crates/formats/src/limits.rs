//! The most that a file may hold. Each is checked against a header, before anything is allocated.

use mimetic_core::{Error, Result};

pub struct Limit {
    what: &'static str,
    pub most: usize,
    remedy: &'static str,
}

pub const VERTICES: Limit =
    Limit { what: "vertices", most: 4_000_000, remedy: "export the head alone, without subdivision" };
pub const SHAPES: Limit = Limit { what: "shapes", most: 5_000, remedy: "export the face's shapes alone" };
pub const POINTS: Limit = Limit { what: "points", most: 30_000_000, remedy: "thin it, or crop it to the head" };
pub const MARKERS: Limit = Limit { what: "markers", most: 10_000, remedy: "export the face's markers alone" };
pub const FRAMES: Limit =
    Limit { what: "frames", most: 2_000_000, remedy: "split the take, or correct a stray frame number" };
pub const SAMPLES: Limit = Limit { what: "markers times frames", most: 200_000_000, remedy: "split the take" };

impl Limit {
    pub fn check(&self, count: usize) -> Result<()> {
        if count > self.most {
            return Err(
                Error::new(format!("it has {count} {}, and the limit is {}", self.what, self.most)).remedy(self.remedy)
            );
        }
        Ok(())
    }
}
