//! Spreads file reading over a few threads.

use std::sync::LazyLock;
use std::thread;

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

/// For work that computes. More would add memory for little gain.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(4));
    *CORES
}

/// For small reads, which mostly wait for the disk.
pub const READERS: usize = 16;

/// The results are in the order of the items. The threads end with the call, so that an idle sidecar keeps none.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let threads = threads.min(items.len());
    match (threads > 1).then(|| ThreadPoolBuilder::new().num_threads(threads).build()) {
        Some(Ok(pool)) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        _ => items.iter().map(work).collect(),
    }
}
