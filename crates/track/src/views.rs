//! The same work for each camera, in parallel.

use rayon::prelude::*;

/// The fewest that are worth handing to another thread.
pub(crate) const ANCHORS_AT_ONCE: usize = 200;

/// Runs `work` for all of so many views at once.
pub(crate) fn each<T: Send>(views: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    (0..views).into_par_iter().with_max_len(1).map(work).collect()
}

/// Runs `work` for both views at once.
pub(crate) fn both<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    rayon::join(|| work(0), || work(1)).into()
}
