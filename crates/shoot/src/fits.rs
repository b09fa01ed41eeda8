//! Characters that have been fitted, kept in the user's cache so that each is fitted once.

use std::sync::{Arc, Mutex, PoisonError};

use mimetic_core::Result;
use mimetic_retarget::Fit;
use mimetic_rig::{Atlas, Puppet, Rig};
use mimetic_solve::Registry;
use xxhash_rust::xxh3::Xxh3;

use crate::cache::{Shelf, add_mesh};
use crate::recipe::Recipe;

const SHELF: Shelf = Shelf { folder: "characters", prefix: ".mimetic-fit-", ending: ".json" };

/// The last one, which the next take of a batch most likely needs too.
static LAST: Mutex<Option<(u128, Arc<Fit>)>> = Mutex::new(None);

/// Of all that a fit depends on.
fn key(actor: &Rig, character: &Puppet, atlas: &Atlas) -> u128 {
    let (mut digest, scene) = (Xxh3::new(), &character.scene);
    [&actor.mesh, &character.rig.mesh].into_iter().for_each(|mesh| add_mesh(&mut digest, mesh));
    let declared: Vec<bool> = (0..character.rig.muscles().len()).map(|muscle| character.is_declared(muscle)).collect();
    let rest =
        (&actor.reading, &character.rig.reading, declared, &scene.parts, &scene.joints, &scene.avatar, &atlas.entries);
    digest.update(format!("{} {} {rest:?}", env!("CARGO_PKG_VERSION"), Fit::REVISION).as_bytes());
    digest.digest128()
}

pub fn fitted(actor: &Rig, character: &Puppet, atlas: &Atlas) -> Result<Arc<Fit>> {
    let (key, last) = (key(actor, character, atlas), || LAST.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some((_, fit)) = last().clone().filter(|(other, _)| *other == key) {
        return Ok(fit);
    }
    let stored = SHELF.get(key).and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let fit = Arc::new(match stored {
        Some(fit) => fit,
        None => {
            let losses = Recipe { file: None, sets: &[], registry: &Registry::built_in() }.for_align()?;
            let fit = Fit::new(actor, character, &losses, atlas)?;
            SHELF.put(key, |out| Ok(serde_json::to_writer(out, &fit)?));
            fit
        }
    });
    *last() = Some((key, fit.clone()));
    Ok(fit)
}
