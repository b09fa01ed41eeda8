//! Footage as a source of points.
//!
//! A rigged helmet take of clear skin is tracked by patches alone. The landmark network guides every other.

mod account;
mod brief;
mod diagnosis;
mod follow;
mod neutral;
mod own_reference;
mod reference;
mod scale;
mod scout;
mod staged;
mod stream;

use account::{why_guided, why_reference};
pub use brief::{Brief, check_neutral_frame};
pub use diagnosis::straightened;
use diagnosis::{blame_compression, compression};
use mimetic_capture::Footage;
use mimetic_core::Result;
use mimetic_detect::Networks;
use mimetic_track::{Reference, Settings, Skin};
use reference::{Chosen, Judge, choose_reference};
use scale::or_rescaled;
pub use scout::{Scout, check_sitting, grey, stretches};
pub use staged::Staged;

use crate::log::note;
use crate::tracking::{LONGEST_BOOM, reach};
use crate::{Capture, Guidance, Misfit, Part, Sink, Solver, Source, Tracking};

/// Frames that come slower than this many a second are photographs, and say nothing of each other.
const SLOWEST_FILM: f64 = 8.0;

fn is_film(footage: &Footage) -> bool {
    footage.clock.rate.fps() >= SLOWEST_FILM
}

/// Whether patches alone can follow the face.
pub(crate) fn is_a_helmets(reference: &Reference) -> bool {
    reference.is_clear() && reach(reference.cameras(), &reference.head()) < LONGEST_BOOM
}

pub struct Filmed<'a> {
    footage: &'a Footage,
    settings: Settings,
    skin: &'a Skin<'a>,
    chosen: Chosen<'a>,
    guided: Option<(Staged, &'a Networks)>,
}

impl<'a> Filmed<'a> {
    /// `networks` is asked only if they are needed. `judge` fails on a face that is too far from the rig.
    pub fn new(
        brief: &'a Brief,
        skin: &'a Skin<'a>,
        settings: Settings,
        networks: &dyn Fn() -> Result<&'a Networks>,
        judge: Judge,
    ) -> Result<Self> {
        let footage = &brief.footage;
        let alone = || footage.stereo().map(|_| choose_reference(brief, skin, settings, judge));
        let may_skip = skin.rig.reading.marks.is_empty() && is_film(footage);
        let unguided = may_skip.then(alone).flatten();
        let plainly = |chosen| Self { footage, settings, skin, chosen, guided: None };
        if unguided.as_ref().is_some_and(|found| found.as_ref().is_ok_and(|chosen| is_a_helmets(&chosen.reference))) {
            note("tracker: patches alone, since the skin's grain is clear and the cameras are as near as a helmet's");
            return unguided.expect("it holds").map(plainly);
        }
        note(format_args!(
            "tracker: patches guided by the landmark network, since {}",
            why_guided(footage, is_film(footage), &unguided)
        ));
        let networks = match networks() {
            Ok(networks) => networks,
            Err(missing) => {
                note(format_args!("tracker: patches alone instead, since the networks cannot be had: {missing}"));
                let mut chosen =
                    unguided.or_else(alone).ok_or(missing)?.map_err(|error| blame_compression(brief, error))?;
                chosen.warnings.push("The landmark networks could not be had, so the face was tracked by patches alone. Run `mimetic models install`, and solve it again with --force.".to_owned());
                return Ok(plainly(chosen));
            }
        };
        match Self::guided(brief, skin, settings, networks, judge) {
            Ok(Some(guided)) => Ok(guided),
            // Dense stereo tells more exactly than marks what is wrong with a pair's calibration.
            Err(error) => {
                let is_surer = footage.cameras.len() == 2 && compression(brief).is_none();
                Err(unguided.and_then(Result::err).filter(|_| is_surer).unwrap_or(error))
            }
            // The network knows only human faces.
            Ok(None) => {
                note("tracker: the network saw no face in the footage or on the rig, which leaves patches alone");
                unguided.or_else(alone).unwrap_or_else(|| Err(brief.no_face("the take"))).map(plainly)
            }
        }
    }

    /// None if the network sees no face in the footage, or none on the rig.
    pub fn guided(
        brief: &'a Brief,
        skin: &'a Skin<'a>,
        settings: Settings,
        networks: &'a Networks,
        judge: Judge,
    ) -> Result<Option<Self>> {
        let find = |brief: &Brief| {
            let scout = Scout { brief, networks };
            let Some(mut staged) = scout.stage(skin)? else { return Ok(None) };
            staged.reference(&scout, skin, settings).map(|reference| Some((staged, reference)))
        };
        let Some(as_given) = find(brief)? else { return Ok(None) };
        let ((mut staged, reference), rescaled) =
            or_rescaled(brief, as_given, |brief| find(brief).ok()?, |found| &found.1);
        let mut chosen = staged.choose(reference, Scout { brief, networks }, skin, judge)?;
        chosen.warnings.extend(rescaled);
        Ok(Some(Self { footage: &brief.footage, settings, skin, chosen, guided: Some((staged, networks)) }))
    }
}

impl Capture for Brief {
    fn source<'a>(&'a self, solver: &'a Solver<'a>) -> Result<Box<dyn Source + 'a>> {
        let judge = |source: &str, misfit: Misfit| solver.judge(&self.file, source, misfit);
        account::cameras(&self.footage).for_each(note);
        let filmed =
            Filmed::new(self, &solver.skin, solver.config.tracking, &|| (solver.suppliers.landmarks)(), &judge)?;
        let Chosen { source, misfit, .. } = &filmed.chosen;
        note(format_args!("reference: {source}; {}", why_reference(self, &filmed.chosen, filmed.guided.is_some())));
        note(format_args!("misfit: a quarter of the face is over {:.2} mm from the rig there", misfit.millimetres));
        Ok(Box::new(filmed))
    }
}

impl Source for Filmed<'_> {
    fn tracking(&self) -> Tracking {
        let (Chosen { reference, source, misfit, warnings }, footage) = (&self.chosen, self.footage);
        let marks = self.guided.as_ref().map(|(staged, _)| &staged.seated.marks);
        let (anchors, guidance) = Guidance::with_anchors(self.skin, reference, marks);
        Tracking {
            misfit: *misfit,
            starts: footage.starts.clone(),
            cameras: reference.cameras().to_vec(),
            names: footage.names.clone(),
            mirrored: footage.mirrored.clone(),
            guidance,
            tongue: reference.tongue(),
            reference: source.clone(),
            warnings: [&footage.warnings[..], warnings].concat(),
            ..Tracking::new((footage.clock, footage.frames), reference.head(), anchors)
        }
    }

    fn track(&self, part: Part, sink: Sink) -> Result<()> {
        self.stream(part, sink)
    }

    fn frames_between_saves(&self) -> usize {
        24
    }
}
