//! Solves each moment against one footing, until a better one is ready.
//!
//! Each shift has a thread, since what it tracks against borrows from a rig that it may have made itself.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{Scope, ScopedJoinHandle};

use mimetic_core::{Clock, Error, Result, isolated};
use mimetic_detect::Face;
use mimetic_engine::{Causal, Footing, Sight};
use mimetic_rig::{Anatomy, Rig};
use mimetic_shoot::networks;
use mimetic_track::{Glimpse, Skin, Spotter};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::event::Listener;
use crate::filter::Filter;
use crate::output::Output;
use crate::sampler::{Sample, Sampler};
use crate::seating::{Order, Seating};
use crate::slot::Slot;
use crate::{Board, Event, Moment, Solved, locked};

/// A face is said to be lost after so many seconds. A search for it begins at most so often.
const LOST_AFTER: f64 = 0.3;
const SEARCH_EVERY: f64 = 0.5;
const NO_NEUTRAL: &str = "No face was found in that frame, so the neutral is as it was.";

/// What one shift leaves to the next.
pub struct Desk<'a> {
    output: Output<'a>,
    spotters: Vec<Spotter>,
    sampler: Sampler,
    /// The time of the last moment, of the last face, and of the last search for one.
    last: Option<f64>,
    seen: f64,
    searched: f64,
    is_lost: bool,
    /// One that is to be the neutral, with its faces.
    neutral: Option<(Arc<Moment>, Vec<Option<Face>>)>,
}

impl<'a> Desk<'a> {
    pub fn new(output: Output<'a>, spotters: Vec<Spotter>) -> Self {
        let (sampler, searched) = (Sampler::default(), f64::NEG_INFINITY);
        Self { output, spotters, sampler, last: None, seen: 0.0, searched, is_lost: false, neutral: None }
    }

    fn may_search(&mut self, now: f64) -> bool {
        let may = now - self.searched >= SEARCH_EVERY;
        self.searched = if may { now } else { self.searched };
        may
    }

    /// `wanted` is the face that the user chose, from 0.
    fn notice(&mut self, now: f64, has_face: bool, wanted: Option<usize>) -> Option<Event<'static>> {
        let number = || wanted.map(|face| format!(" number {}", face + 1)).unwrap_or_default();
        self.seen = if has_face { now } else { self.seen };
        match (std::mem::replace(&mut self.is_lost, now - self.seen > LOST_AFTER), self.is_lost) {
            (false, true) => Some(Event::Warning(format!("No face{} is seen, so a face at rest is sent.", number()))),
            (true, false) => Some(Event::Note("The face is found.".to_owned())),
            _ => None,
        }
    }
}

pub struct Shifts<'a> {
    pub seating: Seating<'a>,
    pub desk: Mutex<Desk<'a>>,
    pub slot: &'a Slot,
    pub board: &'a Board,
    pub clock: &'a OnceLock<Clock>,
    pub listener: Listener<'a>,
    /// For slow work, whose parts a frame would otherwise wait behind.
    pub aside: ThreadPool,
    pub fault: OnceLock<Error>,
}

/// What a shift has to solve with. The first has nothing, and only looks for the face.
struct Means<'a> {
    rig: &'a Rig,
    footing: &'a Footing<'a>,
    causal: Causal<'a>,
    filter: Filter,
}

fn sample(moment: &Moment, faces: &[Option<Face>], is_neutral: bool) -> Sample {
    let pictures =
        moment.greys(true).into_iter().zip(faces).map(|(picture, face)| face.as_ref().and(picture)).collect();
    Sample {
        glimpse: Glimpse { frame: moment.frame, faces: faces.to_vec(), spotters: Vec::new(), is_neutral },
        pictures,
    }
}

impl<'a> Shifts<'a> {
    /// Until the slot is closed, or something fails.
    pub fn run(&self) {
        std::thread::scope(|scope| self.guarded(|| self.work(scope, 0, None)));
    }

    fn guarded(&self, work: impl FnOnce() -> Result<()>) {
        if let Err(error) = isolated(work).flatten() {
            self.fault.get_or_init(|| error);
            self.slot.close();
            self.slot.relieve(true);
        }
    }

    fn prepare<'s>(&'s self, scope: &'s Scope<'s, '_>, order: &Order) -> Result<()> {
        fn on<T: Send>(pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
            match pool {
                Some(pool) => pool.install(work),
                None => work(),
            }
        }
        let (Seating { solver, stage, .. }, pool) = (&self.seating, (!order.is_first).then_some(&self.aside));
        let sketched = on(pool, || self.seating.sketch(order))?;
        let sketched = sketched.map(|rig| (Anatomy::new(&rig, &solver.actor.atlas), rig));
        let skin =
            sketched.as_ref().map(|(anatomy, rig)| on(pool, || Skin::new(rig, anatomy, &solver.config.tracking)));
        let skin = skin.transpose()?;
        let skin = skin.as_ref().unwrap_or(&solver.skin);
        let Some(footing) = &on(pool, || self.seating.footing(skin, order))? else {
            if order.is_neutral {
                (self.listener)(Event::Warning(NO_NEUTRAL.to_owned()));
            }
            self.slot.carry_on();
            return Ok(());
        };
        let causal = Causal::new(footing, &solver.config.losses, stage.rate)?;
        if (order.is_first || order.is_neutral) && self.seating.stock.is_none() {
            let doubt = solver.judge(&stage.place, &format!("frame {}", order.moment.frame), footing.misfit);
            doubt
                .unwrap_or_else(|error| Some(format!("The curves may be wrong: {}.", error.cause())))
                .map(Event::Warning)
                .map(self.listener);
        }
        if order.is_neutral {
            *locked(&self.board.neutral_frame) = Some(order.moment.frame);
            (self.listener)(Event::Note("That face is now the neutral.".to_owned()));
        }
        if order.is_first {
            (self.listener)(Event::Note("The solver is ready.".to_owned()));
        }
        let means = Means { rig: skin.rig, footing, causal, filter: Filter::default() };
        self.guarded(|| self.work(scope, self.slot.relieve(footing.is_guided()), Some(means)));
        Ok(())
    }

    /// Once the show has begun, a shift that cannot be prepared does not stop it.
    fn follow<'s>(&'s self, scope: &'s Scope<'s, '_>, order: &Order) {
        match isolated(|| self.prepare(scope, order)).flatten() {
            Err(error) if !order.is_first => {
                (self.listener)(Event::Warning(format!(
                    "Nothing more could be learnt of the face: {}.",
                    error.cause()
                )));
                self.slot.carry_on();
            }
            prepared => self.guarded(|| prepared),
        }
    }

    /// The faces in a moment if they are needed, and its pictures as the tracker takes them.
    fn look(&self, spotters: &mut [Spotter], moment: &Moment, footing: Option<&Footing>) -> Result<Vec<Sight>> {
        let (options, is_guided) = (self.seating.solver.skin.options, footing.is_none_or(Footing::is_guided));
        let networks = match is_guided.then(networks).transpose() {
            Err(_) if footing.is_none() && self.seating.may_skip_the_network() => None,
            networks => networks?,
        };
        let look = |(spotter, shot): (&mut Spotter, &Option<crate::Shot>)| {
            let spot = || spotter.spot(networks?, shot.as_ref()?.colour()?, true, &options.guided.spotter);
            let (face, pyramid) = rayon::join(spot, || Some(footing?.pyramid(shot.as_ref()?.grey(is_guided))));
            Sight { pyramid, face }
        };
        Ok(spotters.par_iter_mut().zip(&moment.shots).map(look).collect())
    }

    fn tries_patches(&self, moment: &Moment, footing: Option<&Footing>) -> bool {
        let is_whole = moment.shots.iter().all(Option::is_some);
        self.seating.may_skip_the_network() && is_whole && footing.is_none_or(|own| !own.is_guided())
    }

    /// Keeps the moment that the take or the user has named as neutral, until a shift can be prepared from it.
    fn heed_neutral(&self, desk: &mut Desk, moment: &Arc<Moment>, footing: Option<&Footing>) -> Result<()> {
        let pressed = self.board.wants_neutral.swap(false, Ordering::Relaxed).then(|| moment.clone());
        let Some(named) =
            pressed.or_else(|| locked(&self.board.named_neutral).take_if(|named| named.frame <= moment.frame))
        else {
            return Ok(());
        };
        let faces =
            Vec::from_iter(self.look(&mut desk.spotters.clone(), &named, footing)?.into_iter().map(|own| own.face));
        if faces.iter().any(Option::is_some) || self.tries_patches(&named, footing) {
            desk.neutral = Some((named, faces));
        } else {
            (self.listener)(Event::Warning(NO_NEUTRAL.to_owned()));
        }
        Ok(())
    }

    /// A new shift, if this moment calls for one.
    fn order(&self, desk: &mut Desk, moment: &Arc<Moment>, has_face: bool, footing: Option<&Footing>) -> Option<Order> {
        let neutral = desk.neutral.take();
        if let Some((moment, faces)) = neutral.as_ref().filter(|(_, faces)| faces.iter().any(Option::is_some)) {
            desk.sampler.neutral = Some(sample(moment, faces, true).into());
        }
        let (is_neutral, moment) = (neutral.is_some(), neutral.map_or(moment.clone(), |(moment, _)| moment));
        let (tries_patches, now) =
            (self.tries_patches(&moment, footing), moment.frame as f64 / self.seating.stage.rate.fps());
        let is_due = match footing {
            _ if is_neutral => true,
            Some(_) => has_face && desk.sampler.is_lesson_due(),
            None => (has_face || tries_patches) && desk.may_search(now),
        };
        is_due.then(|| Order {
            moment,
            is_neutral,
            is_first: footing.is_none(),
            may_guide: footing.is_none_or(Footing::is_guided) && self.slot.is_in_colour(),
            tries_patches,
            samples: desk.sampler.kept.clone(),
            neutral: desk.sampler.neutral.clone(),
        })
    }

    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>, shift: usize, mut means: Option<Means>) -> Result<()> {
        let (footing, fps) = (means.as_ref().map(|means| means.footing), self.seating.stage.rate.fps());
        locked(&self.desk).output.easing.interrupt();
        std::thread::scope(|own| {
            let mut search: Option<ScopedJoinHandle<_>> = None;
            loop {
                let desk = &mut *locked(&self.desk);
                let Some(moment) = self.slot.take(shift) else { return Ok(()) };
                let now = moment.frame as f64 / fps;
                let passed = desk.last.replace(now).map_or(0.0, |last| now - last);
                let sights = self.look(&mut desk.spotters, &moment, footing)?;
                let faces = Vec::from_iter(sights.iter().map(|sight| sight.face.clone()));
                let mut face = means.as_mut().and_then(|Means { causal, filter, .. }| {
                    let found = search.take_if(|search| search.is_finished()).and_then(|search| search.join().ok()?);
                    found.into_iter().for_each(|slip| causal.look_at(slip));
                    let Some(state) = rayon::scope(|_| causal.solve(sights)) else {
                        *filter = Filter::default();
                        return None;
                    };
                    Some(filter.pass(&state, passed, causal.coarseness()).clone())
                });
                if let Some(clock) = self.clock.get().filter(|_| !moment.is_cue) {
                    desk.output.send(moment.clone(), *clock, face.as_mut(), self.listener)?;
                    let has_face = face.is_some() || faces.iter().any(Option::is_some);
                    desk.notice(now, has_face, self.seating.stage.face).map(self.listener);
                }
                if let Some((state, Means { rig, footing, .. })) = face.as_ref().zip(means.as_ref()) {
                    let (frame, head, cameras) = (moment.frame, footing.head(), footing.cameras());
                    (self.listener)(Event::Solved(Solved { frame, rig, state, head, cameras }));
                }

                if faces.iter().any(Option::is_some) {
                    desk.sampler.watch(passed.min(LOST_AFTER), || sample(&moment, &faces, false));
                }
                let unguided = footing.filter(|footing| !footing.is_guided() && face.is_none());
                if let Some(footing) = unguided.filter(|_| search.is_none() && desk.may_search(now)) {
                    let moment = moment.clone();
                    search = Some(own.spawn(move || self.aside.install(|| footing.search(&moment.greys(false)))));
                }
                self.heed_neutral(desk, &moment, footing)?;
                let has_face = faces.iter().any(Option::is_some);
                match self.slot.is_alone(shift).then(|| self.order(desk, &moment, has_face, footing)).flatten() {
                    Some(order) => {
                        self.slot.prepare();
                        scope.spawn(move || self.follow(scope, &order));
                    }
                    None if moment.is_cue => self.slot.carry_on(),
                    None => {}
                }
            }
        })
    }
}
