//! The warm workers that wait: between the stages of one job, or between the saves in all of a server's workspaces.
//!
//! Invariant: a worker that waits for a save is frozen, so it takes no processor time. Those together stay under one
//! memory limit, and each ends once it has waited too long. All others end with their pool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex, MutexGuard};
use redgreen_core::TestId;

use super::worker::WarmWorker;
use crate::project::Project;
use crate::project::tree::Tree;
use crate::settings::Settings;

/// Each holds a mirror of its workspace on disk.
const MAX_PARKED: usize = 4;

#[derive(Clone, Default)]
pub struct WorkerPool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The worker that one stage of a job has left for the next.
    idle: Option<WarmWorker>,
    /// The one used longest ago comes first.
    parked: Vec<Parked>,
    has_reaper: bool,
}

struct Parked {
    root: PathBuf,
    worker: WarmWorker,
    bytes: u64,
    until: Instant,
}

impl WorkerPool {
    /// Keeps a worker for a later stage of the same job, in place of any earlier one.
    pub(super) fn give_back(&self, worker: WarmWorker) {
        let _replaced = self.0.state.lock().idle.replace(worker);
    }

    pub(super) fn borrow(&self, project: &Project, tree: &Tree, tests: &[TestId]) -> Option<WarmWorker> {
        self.0.state.lock().idle.take_if(|worker| worker.fits(project, tree, tests))
    }

    /// All the parked workers of one workspace, the one used last first. They are still frozen.
    pub(crate) fn take(&self, root: &Path) -> Vec<WarmWorker> {
        let taken: Vec<Parked> = self.0.state.lock().parked.extract_if(.., |parked| parked.root == root).collect();
        self.0.changed.notify_all();
        taken.into_iter().rev().map(|parked| parked.worker).collect()
    }

    pub fn has_parked(&self, root: &Path) -> bool {
        self.0.state.lock().parked.iter().any(|parked| parked.root == root)
    }

    /// Freezes a worker until its workspace's next save.
    pub(crate) fn park(&self, root: &Path, worker: WarmWorker, settings: &Settings) {
        worker.process.process().freeze(true);
        let bytes = worker.process.process().memory();
        let until = worker.last_used + settings.worker_idle;

        let mut state = self.0.state.lock();
        state.parked.push(Parked { root: root.to_owned(), worker, bytes, until });
        state.parked.sort_by_key(|parked| parked.worker.last_used);
        let sizes: Vec<u64> = state.parked.iter().map(|parked| parked.bytes).collect();
        let evicted: Vec<Parked> = state.parked.drain(..excess(&sizes, settings.limits.memory_bytes)).collect();
        if !state.has_reaper {
            state.has_reaper = true;
            let pool = self.clone();
            std::thread::spawn(move || pool.reap());
        }
        self.0.changed.notify_all();
        // Ending a worker takes a while.
        drop(state);
        for parked in evicted {
            tracing::info!(root = %parked.root.display(), "a waiting worker ends, to make room");
        }
    }

    /// Ends each parked worker when its time is up. Returns once none is left.
    fn reap(&self) {
        let mut state = self.0.state.lock();
        while let Some(next) = state.parked.iter().map(|parked| parked.until).min() {
            self.0.changed.wait_until(&mut state, next);
            let overdue: Vec<Parked> = state.parked.extract_if(.., |parked| parked.until <= Instant::now()).collect();
            MutexGuard::unlocked(&mut state, || drop(overdue));
        }
        state.has_reaper = false;
    }
}

/// How many of the first workers must go, so that the others fit.
fn excess(sizes: &[u64], limit: u64) -> usize {
    for gone in 0..sizes.len() {
        let rest = &sizes[gone..];
        if rest.len() <= MAX_PARKED && rest.iter().sum::<u64>() <= limit {
            return gone;
        }
    }
    sizes.len()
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
