//! What a shift is prepared from, and how.

use std::sync::{Arc, OnceLock};

use mimetic_core::{Error, Result, Vec3};
use mimetic_engine::{Footing, Solver};
use mimetic_rig::{Mark, Rig};
use mimetic_rigging::Stock;
use mimetic_shoot::networks;
use mimetic_track::{Marks, Settings, Sitter, Sitting, Skin, bind};

use crate::sampler::Sample;
use crate::source::Stage;
use crate::{Moment, Sketch};

/// A head's form is not learnt from fewer frames.
const FEWEST_TO_SKETCH: usize = 20;

/// All that was known when a new shift was called for.
pub struct Order {
    pub moment: Arc<Moment>,
    /// Whether that moment's face is to be the face at rest.
    pub is_neutral: bool,
    /// Whether nothing is being solved yet.
    pub is_first: bool,
    /// Whether the pictures will go on being in colour.
    pub may_guide: bool,
    pub tries_patches: bool,
    pub samples: Vec<Arc<Sample>>,
    pub neutral: Option<Arc<Sample>>,
}

pub struct Seating<'a> {
    pub solver: &'a Solver<'a>,
    pub stage: &'a Stage,
    /// If the rig is the built-in head.
    pub stock: Option<(&'a Stock, Sketch)>,
    pub marks: OnceLock<Option<Vec<Mark>>>,
}

impl Seating<'_> {
    /// Whether patches alone might serve.
    pub fn may_skip_the_network(&self) -> bool {
        self.stock.is_none() && self.solver.skin.rig.reading.marks.is_empty() && self.stage.cameras.len() > 1
    }

    pub fn marks(&self) -> Result<&[Mark]> {
        let (skin, networks) = (&self.solver.skin, networks()?);
        let complexion: Option<Vec<Vec3>> = self.stock.map(|(stock, _)| stock.complexion());
        let stated = || Some(skin.rig.reading.marks.clone()).filter(|marks| !marks.is_empty());
        self.marks
            .get_or_init(|| stated().or_else(|| bind(skin, networks, complexion.as_deref())))
            .as_deref()
            .ok_or_else(|| {
                Error::in_file(&self.solver.actor.file, "the landmark network does not take this rig for a face")
                    .remedy("give a rig of a person, or none")
            })
    }

    fn sitting(&self, samples: &[Arc<Sample>]) -> Sitting {
        let glimpses = samples.iter().map(|sample| sample.glimpse.clone()).collect();
        Sitting { cameras: self.stage.cameras.clone(), is_calibrated: self.stage.is_calibrated, glimpses }
    }

    /// The built-in head in the actor's form, once enough has been seen of that.
    pub fn sketch(&self, order: &Order) -> Result<Option<Rig>> {
        let Some((stock, sketch)) = self.stock.filter(|_| order.samples.len() >= FEWEST_TO_SKETCH) else {
            return Ok(None);
        };
        let mut rig = sketch(stock, self.marks()?, &self.sitting(&order.samples), &self.solver.actor.atlas)?;
        (rig.reading.marks, rig.reading.depth_is_guessed) = (self.marks()?.to_vec(), true);
        Ok(Some(rig))
    }

    /// None if the face cannot be placed.
    pub fn footing<'a>(&self, skin: &'a Skin<'a>, order: &Order) -> Result<Option<Footing<'a>>> {
        let tracking: (_, Settings) = (skin, self.solver.config.tracking);
        let patches =
            || Footing::by_patches(tracking, &self.stage.cameras, &order.moment.greys(false), order.is_neutral);
        if let Some(footing) = order.tries_patches.then(patches).flatten() {
            return Ok(Some(footing));
        }
        if order.samples.is_empty() || !order.may_guide {
            return Ok(None);
        }
        let marks = &Marks::new(skin.rig, skin.anatomy, self.marks()?.to_vec(), skin.options);
        let sitting = self.sitting(&order.samples);
        if order.is_first {
            self.stage.check(&sitting, skin, marks)?;
        }
        let seat = |sitting: &Sitting, keeps_zero: bool| {
            let sitter =
                Sitter { rig: skin.rig, anatomy: skin.anatomy, marks, modes: &[], keeps_zero, options: skin.options };
            sitter.settle(&[sitting]).1.remove(0)
        };
        let seated = seat(&sitting, self.stock.is_none() && !skin.rig.reading.marks.is_empty());
        Ok(Some(match &order.neutral {
            // By itself, since a calmer face among the others would be preferred to it.
            Some(neutral) => {
                let alone =
                    Sitting { cameras: seated.cameras, is_calibrated: true, glimpses: vec![neutral.glimpse.clone()] };
                Footing::guided(tracking, seat(&alone, false), &neutral.pictures)
            }
            None => {
                let pictures = &order.samples[seated.best].pictures;
                Footing::guided(tracking, seated, pictures)
            }
        }))
    }
}
