use std::path::Path;
use std::sync::Arc;

use mimetic_core::document::Node;
use mimetic_core::{Clock, Error, ErrorKind, Result};
use mimetic_detect::Networks;
use mimetic_solve::network::MuscleNetwork;
use mimetic_solve::{Objective, Subject};
use mimetic_track::Skin;

use crate::{Actor, Config, Method, Misfit, Watcher, constraints};

/// Memory grows with the square of this.
const MOST_MUSCLES: usize = 600;

/// Where the networks come from. Each is asked only by a take that needs it.
#[derive(Clone, Copy)]
pub struct Suppliers {
    pub landmarks: fn() -> Result<&'static Networks>,
    /// Gives one that was trained from the actor's rig alone.
    pub muscles: fn(&Actor, Watcher) -> Result<Arc<MuscleNetwork>>,
}

/// Solves takes of one actor under one configuration.
pub struct Solver<'a> {
    pub actor: &'a Actor,
    pub config: &'a Config,
    pub skin: Skin<'a>,
    pub suppliers: Suppliers,
}

impl<'a> Solver<'a> {
    /// Refuses a configuration that does not suit the rig, before any take is read.
    pub fn new(actor: &'a Actor, config: &'a Config, suppliers: Suppliers) -> Result<Self> {
        let of_rig = |error: Error| error.at(actor.file.display()).of_kind(ErrorKind::Rig);
        if actor.rig.muscles().len() > MOST_MUSCLES {
            let cause =
                format!("it has {} muscles, and a solve takes at most {MOST_MUSCLES}", actor.rig.muscles().len());
            return Err(of_rig(Error::new(cause))
                .remedy("declare its correctives as such, or list shapes under `leave_out`, in the rig's TOML"));
        }
        let skin = Skin::new(&actor.rig, &actor.anatomy, &config.tracking).map_err(of_rig)?;
        if let Some((file, network)) = config.network.as_ref().filter(|_| !actor.is_stand_in) {
            network.check(&actor.rig).map_err(|error| error.at(file.display()).of_kind(ErrorKind::Config))?;
        }
        let solver = Self { actor, config, skin, suppliers };
        Objective::new(&config.losses, solver.subject(60.0)).map_err(|error| error.of_kind(ErrorKind::Config))?;
        Ok(solver)
    }

    /// The one that solves, or that gives the optimiser its first guess.
    pub(crate) fn network(&self, progress: Watcher) -> Result<Option<Arc<MuscleNetwork>>> {
        match (&self.config.network, self.config.method) {
            (Some((_, network)), _) => Ok(Some(network.clone())),
            (None, Method::Network) => (self.suppliers.muscles)(self.actor, progress).map(Some),
            (None, Method::Optimiser) => Ok(None),
        }
    }

    fn subject(&self, frame_rate: f64) -> Subject<'_> {
        let Skin { rig, anatomy, anchors, .. } = &self.skin;
        Subject { frame_rate, ..Subject::new(rig, anatomy, anchors) }
    }

    pub fn check_losses(&self, take: &Path, has_landmarks: bool) -> Result<()> {
        if !self.config.losses.iter().any(|loss| loss.follows_the_face(self.config.tracking.depth, has_landmarks)) {
            return Err(Error::in_file(take, "the losses follow only landmarks, and no camera has any")
                .of_kind(ErrorKind::Config)
                .remedy("give a [[camera]] its `landmarks`, or add a `tracked_point` loss"));
        }
        Ok(())
    }

    pub fn check_constraints(&self, tables: &[Node], (clock, frames): (Clock, usize)) -> Result<()> {
        let placed = constraints::place(tables, self.subject(clock.rate.fps()), &clock, frames);
        placed.map(drop).map_err(|error| error.of_kind(ErrorKind::Input))
    }

    /// Fails on a face that is not the rig's, and gives a warning for one that may not be.
    pub fn judge(&self, take: &Path, source: &str, misfit: Misfit) -> Result<Option<String>> {
        let judged = misfit.judge(take, &self.actor.file, source, self.config.most_misfit);
        judged.map_err(|error| error.of_kind(ErrorKind::Capture))
    }
}
