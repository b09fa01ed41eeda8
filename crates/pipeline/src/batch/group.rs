//! A rig and a configuration, which takes share.

use std::path::{Path, PathBuf};

use mimetic_core::Result;
use mimetic_solve::Registry;

use crate::casting::{Casting, Identity};
use crate::fingerprint::Stamps;
use crate::session::resolved;
use crate::setup::Setup;
use crate::solver::Solver;
use crate::{Actor, Config, Progress};

#[derive(Clone)]
pub struct Group {
    /// None while it is yet to be made.
    rig: Option<PathBuf>,
    casting: Option<std::sync::Arc<Casting>>,
    millimetres: Option<f64>,
    atlas: Option<PathBuf>,
    config: Config,
    pub stamps: Stamps,
}

impl Group {
    /// `casting` makes the rig, if the setup names none.
    pub fn new(setup: &Setup, casting: Option<Casting>, registry: &Registry) -> Result<Self> {
        let (config, atlas) = (Config::of(setup, registry)?, setup.atlas.clone());
        let (stamps, millimetres) =
            (Stamps::of_settings(atlas.as_deref(), &config)?, setup.millimetres.filter(|_| casting.is_none()));
        let rig = casting.as_ref().map_or(setup.rig.clone(), Casting::current);
        let group = Self { rig: None, casting: casting.map(Into::into), millimetres, atlas, config, stamps };
        rig.map_or(Ok(group.clone()), |rig| group.with_rig(&rig))
    }

    fn with_rig(self, rig: &Path) -> Result<Self> {
        Ok(Self { rig: Some(rig.to_owned()), stamps: self.stamps.with_rig(rig, self.millimetres)?, ..self })
    }

    /// The same for setups that name the same files, by whatever paths, or that have one face and no rig.
    pub fn key(setup: &Setup, identity: Option<&Identity>) -> String {
        let files = [&setup.rig, &setup.atlas, &setup.config, &setup.prior];
        let (files, sets) = (files.map(|file| file.as_deref().map(resolved)), setup.sets.iter().map(|set| &set.text));
        format!("{files:?} {:?} {:?} {identity:?}", setup.millimetres, sets.collect::<Vec<_>>())
    }

    pub fn has_rig(&self) -> bool {
        self.rig.is_some()
    }

    /// With its rig, and that rig's file if this run made it.
    pub fn cast(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<(Self, Option<PathBuf>)> {
        let Some(casting) = self.casting.as_ref().filter(|_| !self.has_rig()) else { return Ok((self.clone(), None)) };
        let (rig, is_new) = casting.rig(&self.config, self.atlas.as_deref(), progress)?;
        Ok((self.clone().with_rig(&rig)?, is_new.then_some(rig)))
    }

    /// Only one rig is in memory at a time. The built-in head stands in for one that is yet to be made.
    pub fn with_solver<T>(&self, work: impl FnOnce(&Solver) -> T) -> Result<T> {
        let atlas = self.atlas.as_deref();
        let actor = self
            .rig
            .as_ref()
            .map_or_else(|| Actor::stand_in(atlas), |rig| Actor::load(rig, atlas, self.millimetres))?;
        Ok(work(&Solver::new(&actor, &self.config)?))
    }
}
