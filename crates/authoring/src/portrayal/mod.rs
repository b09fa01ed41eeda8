//! The built-in head, given an actor's form.
//!
//! It is fitted to the marks of many frames, and to stereo where there is any. The takes are then tracked with that rig,
//! its muscles are adapted to how this face moves, and its skin is coloured from the pictures.

mod colouring;
mod rehearsal;
mod sketch;
mod warp;

use mimetic_core::{Error, Result, Scene, Vec3};
use mimetic_detect::Networks;
use mimetic_engine::{Brief, Progress, Scout, Watcher};
use mimetic_rig::{Anatomy, Atlas, Mark, Rig};
use mimetic_rigging::Stock;
use mimetic_solve::LossSpec;
use mimetic_track::{Marks, Options, Seated, Settings, Sitter, Sitting, Skin, bind, measure_relief};

use self::colouring::colour;
pub use self::sketch::sketch;
use self::warp::{Pull, doubt_outliers, warp};

/// Frames that the form is fitted to, over all the takes.
const GLIMPSES: usize = 180;
/// The reach of each round of bumps that takes the skin to its marks, in millimetres.
const TO_MARKS: [f32; 6] = [60.0, 30.0, 20.0, 14.0, 9.0, 9.0];
/// The scale that stereo is matched at in each round, and the reach of its bumps.
const TO_RELIEF: [(usize, f32); 7] = [(2, 45.0), (2, 30.0), (1, 22.0), (1, 16.0), (0, 14.0), (0, 11.0), (0, 11.0)];
/// Those that its skins are made with.
const OPTIONS: &Options = &Options::DEFAULT;

pub struct Portrayer<'a> {
    pub stock: &'a Stock,
    pub networks: &'a Networks,
    pub atlas: &'a Atlas,
    pub settings: Settings,
    /// Those that the muscles are adapted under.
    pub losses: &'a [LossSpec],
    pub progress: Watcher<'a>,
}

pub struct Portrayal {
    pub rig: Rig,
    /// The same mesh, with its parts and its colours.
    pub scene: Scene,
}

/// The likeliest head that has these marks, bent to meet them.
fn by_marks(stock: &Stock, (anatomy, atlas): (&Anatomy, &Atlas), marks: &Marks, sittings: &[&Sitting]) -> Result<Rig> {
    let (rig, modes) = (&stock.rig, &stock.identities.shapes[..]);
    let (identity, seated) =
        Sitter { rig, anatomy, marks, modes, keeps_zero: false, options: OPTIONS }.settle(sittings);
    let mut vertices = rig.mesh.vertices.clone();
    for (mode, weight) in modes.iter().zip(identity) {
        mode.offsets.iter().for_each(|(vertex, offset)| vertices[*vertex as usize] += offset * weight as f32);
    }
    let pull = |(mark, weight): (&Mark, f32)| Pull { from: mark.anchor.blend(&vertices), by: mark.offset, weight };
    let pulls = seated[0].marks.all.iter().zip(marks.firmness()).map(pull).collect();
    warp(&mut vertices, pulls, &TO_MARKS);
    stock.rig_on(vertices, atlas)
}

impl Portrayer<'_> {
    fn scout<'a>(&'a self, brief: &'a Brief) -> Scout<'a> {
        Scout { brief, networks: self.networks }
    }

    /// Where the marks lie on this rig, and the head in each sitting.
    fn seat(&self, rig: &Rig, marks: &[Mark], sittings: &[&Sitting]) -> Vec<Seated> {
        let anatomy = &Anatomy::new(rig, self.atlas);
        let marks = &Marks::new(rig, anatomy, marks.to_vec(), OPTIONS);
        Sitter { rig, anatomy, marks, modes: &[], keeps_zero: false, options: OPTIONS }.settle(sittings).1
    }

    /// That head, moved onto the surface that two views of one frame agree on.
    fn by_relief(&self, mut rig: Rig, take: &Brief, sitting: &Sitting, seated: &Seated) -> Result<Rig> {
        let pictures = self.scout(take).pictures(&sitting.glimpses[seated.best])?;
        let (first, anatomy) = (rig.clone(), Anatomy::new(&rig, self.atlas));
        let skin = Skin::whole(&first, &anatomy, 4000)?;
        for (scale, reach) in TO_RELIEF {
            let relief = measure_relief(&skin.moved_by(&rig), seated, &pictures, &self.settings, scale);
            let pull = |(anchor, by, weight): (mimetic_core::Anchor, Vec3, f32)| Pull {
                from: anchor.blend(&rig.mesh.vertices),
                by,
                weight,
            };
            let mut pulls: Vec<Pull> = relief.into_iter().map(pull).collect();
            doubt_outliers(&mut pulls, 1.5 * reach, f32::from(1u8 << scale));
            warp(&mut rig.mesh.vertices, pulls, &[2.0 * reach, reach]);
        }
        self.stock.rig_on(rig.mesh.vertices, self.atlas)
    }

    /// From takes of one actor. It fails only if none of them will do.
    pub fn portray(&self, takes: &[Brief]) -> Result<Portrayal> {
        let anatomy = Anatomy::new(&self.stock.rig, self.atlas);
        let skin = Skin::new(&self.stock.rig, &anatomy, &self.settings)?;
        let bound = bind(&skin, self.networks, Some(&self.stock.complexion())).ok_or_else(|| {
            Error::new("the landmark network does not see the built-in head").remedy("run `mimetic models install`")
        })?;
        let marks = Marks::new(skin.rig, &anatomy, bound.clone(), OPTIONS);
        let sit = |take: &Brief| {
            let sitting =
                self.scout(take).sitting(&skin, GLIMPSES / takes.len())?.ok_or_else(|| take.no_face("the take"))?;
            self.scout(take).check(&sitting, &skin, &marks).map(|()| sitting)
        };
        let reach = |stage, done, frames| (self.progress)(Progress { stage, done, frames });
        let found =
            takes.iter().enumerate().map(|(at, take)| reach("finding the face", at, takes.len()).map(|()| sit(take)));
        let found: Vec<Result<Sitting>> = found.collect::<Result<_>>()?;
        let (used, sittings): (Vec<&Brief>, Vec<&Sitting>) =
            takes.iter().zip(&found).filter_map(|(take, found)| Some((take, found.as_ref().ok()?))).unzip();
        if used.is_empty() {
            return Err(found[0].clone().expect_err("none will do"));
        }

        reach("shaping the head", 0, 2)?;
        let mut rig = by_marks(self.stock, (&anatomy, self.atlas), &marks, &sittings)?;
        let mut seated = self.seat(&rig, &bound, &sittings);
        // The first of those that have the most to go by.
        let merit = |at: &usize| (sittings[*at].cameras.len() > 1, used[*at].neutral_frame.is_some());
        let best = (0..used.len()).rev().max_by_key(merit).expect("one is used");
        reach("shaping the head", 1, 2)?;
        if merit(&best).0 {
            rig = self.by_relief(rig, used[best], sittings[best], &seated[best])?;
            seated = self.seat(&rig, &bound, &sittings);
        }
        rig.reading.marks.clone_from(&seated[best].marks.all);
        rig.reading.depth_is_guessed = !merit(&best).0;
        let pictures = self.scout(used[best]).colours(sittings[best].glimpses[seated[best].best].frame)?;
        let (picture, iris) = colour(self.stock, &rig, &seated[best], &pictures);
        let rig = self.adapted(rig, &used)?;
        Ok(Portrayal { scene: self.stock.scene(&rig, Some(&picture), iris), rig })
    }
}
