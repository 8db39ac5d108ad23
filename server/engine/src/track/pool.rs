//! The warm workers that wait between saves, for all of a server's workspaces.
//!
//! Invariant: a waiting worker is frozen, so it takes no processor time. Together they stay under one memory limit, and
//! each ends once it has waited too long.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::warm::Warm;
use crate::settings::Settings;

/// Each holds a mirror of its workspace on disk.
const MAX_WORKERS: usize = 4;

#[derive(Clone, Default)]
pub struct Workers(Arc<(Mutex<Waiting>, Condvar)>);

#[derive(Default)]
struct Waiting {
    /// The one used longest ago comes first.
    parked: Vec<Parked>,
    is_reaped: bool,
}

struct Parked {
    root: PathBuf,
    warm: Warm,
    bytes: u64,
    until: Instant,
}

impl Workers {
    /// All of one workspace, the one used last first. They are still frozen.
    pub(super) fn take(&self, root: &Path) -> Vec<Warm> {
        let taken: Vec<Parked> = self.lock().parked.extract_if(.., |parked| parked.root == root).collect();
        self.0.1.notify_all();
        taken.into_iter().rev().map(|parked| parked.warm).collect()
    }

    pub(super) fn park(&self, root: &Path, warm: Warm, settings: &Settings) {
        warm.worker.process().freeze(true);
        let (bytes, until) = (warm.worker.process().memory(), warm.used + settings.worker_idle);
        let mut waiting = self.lock();
        waiting.parked.push(Parked { root: root.to_owned(), warm, bytes, until });
        waiting.parked.sort_by_key(|parked| parked.warm.used);
        let sizes: Vec<u64> = waiting.parked.iter().map(|parked| parked.bytes).collect();
        let evicted: Vec<Parked> = waiting.parked.drain(..excess(&sizes, settings.limits.memory_bytes)).collect();
        if !std::mem::replace(&mut waiting.is_reaped, true) {
            let workers = self.clone();
            std::thread::spawn(move || workers.reap());
        }
        self.0.1.notify_all();
        // Ending a worker takes a while.
        drop(waiting);
        drop(evicted);
    }

    /// Returns once no worker is left.
    fn reap(&self) {
        let mut waiting = self.lock();
        while let Some(next) = waiting.parked.iter().map(|parked| parked.until).min() {
            let waited = self.0.1.wait_timeout(waiting, next.saturating_duration_since(Instant::now()));
            waiting = waited.unwrap_or_else(PoisonError::into_inner).0;
            let overdue: Vec<Parked> = waiting.parked.extract_if(.., |parked| parked.until <= Instant::now()).collect();
            drop(waiting);
            drop(overdue);
            waiting = self.lock();
        }
        waiting.is_reaped = false;
    }

    fn lock(&self) -> MutexGuard<'_, Waiting> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// How many of the first workers must go, so that the others fit.
fn excess(sizes: &[u64], limit: u64) -> usize {
    let fit = |gone: &usize| sizes.len() - gone <= MAX_WORKERS && sizes[*gone..].iter().sum::<u64>() <= limit;
    (0..sizes.len()).find(fit).unwrap_or(sizes.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_workers_used_longest_ago_make_room() {
        for (sizes, want) in [(&[4, 6][..], 0), (&[1, 5, 6], 2), (&[1, 11], 2), (&[1; 6], 2), (&[], 0)] {
            assert_eq!(super::excess(sizes, 10), want, "{sizes:?}");
        }
    }
}
