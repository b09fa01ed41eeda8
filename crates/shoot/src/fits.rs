//! Characters that have been fitted, kept in the user's cache so that each is fitted once.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use etcetera::BaseStrategy;
use mimetic_core::{MorphMesh, Result};
use mimetic_files::hidden;
use mimetic_retarget::Fit;
use mimetic_rig::{Atlas, Puppet, Rig};
use mimetic_solve::Registry;
use xxhash_rust::xxh3::Xxh3;

use crate::recipe::Recipe;

/// The oldest go beyond this many.
const MOST_KEPT: usize = 64;
const PREFIX: &str = ".mimetic-fit-";

/// The last one, which the next take of a batch most likely needs too.
static LAST: Mutex<Option<(u128, Arc<Fit>)>> = Mutex::new(None);

fn add_mesh(digest: &mut Xxh3, mesh: &MorphMesh) {
    let offsets = mesh.shapes.iter().flat_map(|shape| &shape.offsets);
    let points =
        mesh.vertices.iter().chain(offsets.clone().map(|(_, offset)| offset)).flatten().map(|along| along.to_bits());
    let numbers = mesh.triangles.iter().flatten().chain(offsets.map(|(vertex, _)| vertex)).copied();
    digest.update(&points.chain(numbers).flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
}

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

fn folder() -> Option<PathBuf> {
    let named = std::env::var_os("MIMETIC_CACHE").filter(|named| !named.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("mimetic/characters")))
}

fn keep(fit: &Fit, path: &Path) -> Result<()> {
    hidden::write(path, |out| Ok(serde_json::to_writer(out, fit)?))?;
    let entries = path.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let is_fit = |name: &str| name.starts_with(PREFIX) && name.ends_with(".json");
    let mut kept: Vec<_> = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_fit)).collect();
    kept.sort_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
    kept.iter().rev().skip(MOST_KEPT).try_for_each(|entry| hidden::remove(&entry.path()))
}

pub fn fitted(actor: &Rig, character: &Puppet, atlas: &Atlas) -> Result<Arc<Fit>> {
    let (key, last) = (key(actor, character, atlas), || LAST.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some((_, fit)) = last().clone().filter(|(other, _)| *other == key) {
        return Ok(fit);
    }
    let path = folder().map(|folder| folder.join(format!("{PREFIX}{key:032x}.json")));
    let stored = path.as_ref().and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
    let fit = Arc::new(match stored {
        Some(fit) => fit,
        None => {
            let losses = Recipe { file: None, sets: &[], registry: &Registry::built_in() }.for_align()?;
            let fit = Fit::new(actor, character, &losses, atlas)?;
            // A cache that cannot be written only costs time.
            path.iter().for_each(|path| _ = keep(&fit, path));
            fit
        }
    });
    *last() = Some((key, fit.clone()));
    Ok(fit)
}
