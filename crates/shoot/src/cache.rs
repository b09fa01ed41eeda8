//! The user's cache, for what is slow to make and can be made again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use mimetic_core::{MorphMesh, Result};
use mimetic_files::hidden;
use xxhash_rust::xxh3::Xxh3;

/// The oldest of a kind go beyond this many.
const MOST_KEPT: usize = 64;

/// The files of one kind.
pub struct Shelf {
    pub folder: &'static str,
    pub prefix: &'static str,
    pub ending: &'static str,
}

pub fn add_mesh(digest: &mut Xxh3, mesh: &MorphMesh) {
    let offsets = mesh.shapes.iter().flat_map(|shape| &shape.offsets);
    let points =
        mesh.vertices.iter().chain(offsets.clone().map(|(_, offset)| offset)).flatten().map(|along| along.to_bits());
    let numbers = mesh.triangles.iter().flatten().chain(offsets.map(|(vertex, _)| vertex)).copied();
    digest.update(&points.chain(numbers).flat_map(u32::to_le_bytes).collect::<Vec<u8>>());
}

impl Shelf {
    fn path(&self, key: u128) -> Option<PathBuf> {
        let named = std::env::var_os("MIMETIC_CACHE").filter(|named| !named.is_empty()).map(PathBuf::from);
        let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("mimetic").join(self.folder));
        Some(named.or_else(usual)?.join(format!("{}{key:032x}{}", self.prefix, self.ending)))
    }

    pub fn get(&self, key: u128) -> Option<Vec<u8>> {
        std::fs::read(self.path(key)?).ok()
    }

    /// A cache that cannot be written only costs time.
    pub fn put(&self, key: u128, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        _ = self.path(key).map(|path| hidden::write(&path, write).and_then(|()| self.prune(&path)));
    }

    fn prune(&self, newest: &Path) -> Result<()> {
        let entries = newest.parent().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let is_own = |name: &str| name.starts_with(self.prefix) && name.ends_with(self.ending);
        let mut kept: Vec<_> = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_own)).collect();
        kept.sort_by_cached_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
        kept.iter().rev().skip(MOST_KEPT).try_for_each(|entry| hidden::remove(&entry.path()))
    }
}
