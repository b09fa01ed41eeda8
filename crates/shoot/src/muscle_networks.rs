//! Solvers' networks that were trained from a rig alone, kept in the user's cache so that each is trained once.

use std::sync::{Arc, Mutex, PoisonError};

use mimetic_core::{Error, ErrorKind, Result};
use mimetic_engine::log::{note, timed};
use mimetic_engine::{Actor, Progress, Watcher};
use mimetic_solve::network::MuscleNetwork;
use mimetic_track::{Cover, Options, Skin};
use mimetic_train::{Learned, Recording, train_network};
use xxhash_rust::xxh3::Xxh3;

use crate::cache::{Shelf, add_mesh};

const SHELF: Shelf = Shelf { folder: "networks", prefix: ".mimetic-network-", ending: ".safetensors" };
/// Mock takes have about so many points. The network then serves any number.
const POINTS: usize = 1200;

/// The last one, which the next take of a batch most likely needs too.
static LAST: Mutex<Option<(u128, Arc<MuscleNetwork>)>> = Mutex::new(None);

/// Trains one on the rig's own poses, and on any `recordings`.
pub fn teach(actor: &Actor, recordings: &[Recording], seed: u64, progress: Watcher) -> Result<Learned> {
    let Actor { rig, anatomy, file, .. } = actor;
    let of_rig = |error: Error| error.at(file.display()).of_kind(ErrorKind::Rig);
    let skin = Skin::with_options(rig, anatomy, POINTS, Cover::Front, &Options::DEFAULT).map_err(of_rig)?;
    let report = |done, frames| progress(Progress { stage: "training the network", done, frames });
    train_network((rig, anatomy, &skin.anchors), recordings, seed, &report)
}

pub fn network_of_rig(actor: &Actor, progress: Watcher) -> Result<Arc<MuscleNetwork>> {
    let (mut digest, version) = (Xxh3::new(), env!("CARGO_PKG_VERSION"));
    add_mesh(&mut digest, &actor.rig.mesh);
    let rest = (MuscleNetwork::REVISION, &actor.rig.reading, actor.anatomy.region("eyes").ok().map(|eyes| &eyes.skin));
    digest.update(format!("{version} {rest:?}").as_bytes());
    let (key, last) = (digest.digest128(), || LAST.lock().unwrap_or_else(PoisonError::into_inner));
    let held = last().clone().filter(|(other, _)| *other == key).map(|(_, network)| network);
    let stored = || MuscleNetwork::from_bytes(&SHELF.get(key)?).ok().filter(|own| own.check(&actor.rig).is_ok());
    let network = match held.or_else(|| stored().map(Arc::new)) {
        Some(network) => {
            note("network: the one that was trained from this rig before, since none is named");
            network
        }
        None => {
            note("network: trained now from the rig alone, since none is named or cached");
            let network = timed("training the network", || teach(actor, &[], 0, progress))?.network;
            SHELF.put(key, |out| out.write_all(&network.to_bytes()));
            network.into()
        }
    };
    *last() = Some((key, network.clone()));
    Ok(network)
}
