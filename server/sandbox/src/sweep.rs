//! Frees the disk that dead jobs and forgotten workspaces hold.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::files;

/// A new layer is not locked yet for a moment.
const LAYER_GRACE: Duration = Duration::from_secs(10);
const MIRROR_AGE: Duration = Duration::from_secs(14 * 24 * 3600);
const MAX_MIRRORS: usize = 24;

/// Removes layers and clones whose owner is gone, and the mirrors used least recently. Whatever is in use stays.
pub fn sweep(cache: &Path) {
    let layers = ["layers", "clones"].into_iter().flat_map(|kind| by_age(&cache.join(kind)));
    let layers = layers.filter(|(age, dir)| *age > LAYER_GRACE || dir.join("tmp").exists());
    let mirrors = by_age(&cache.join("mirrors")).into_iter().enumerate();
    let old = mirrors.filter(|(rank, (age, _))| *rank >= MAX_MIRRORS || *age > MIRROR_AGE).map(|(_, mirror)| mirror);
    for (_, dir) in layers.chain(old) {
        remove_unused(&dir);
    }
}

/// Removes every mirror, layer and clone that no job is using and the pages of past runs, and returns the bytes freed.
pub fn clean(cache: &Path) -> u64 {
    let before = files::size(cache);
    sweep(cache);
    for (_, dir) in by_age(&cache.join("mirrors")) {
        remove_unused(&dir);
    }
    for made_on_demand in ["reports", "libraries", "marks"] {
        files::remove_or_leave(&cache.join(made_on_demand));
    }
    before.saturating_sub(files::size(cache))
}

/// The newest first. Opening a mirror renews its folder's time.
fn by_age(parent: &Path) -> Vec<(Duration, PathBuf)> {
    let aged =
        |item: fs::DirEntry| Some((item.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(), item.path()));
    let mut dirs: Vec<_> = fs::read_dir(parent).into_iter().flatten().flatten().filter_map(aged).collect();
    dirs.sort();
    dirs
}

fn remove_unused(dir: &Path) {
    let Ok(Some(_lock)) = files::claim(dir) else { return };
    tracing::debug!(dir = %dir.display(), "removing a folder that no job uses");
    // The index goes first and the lock last, so that nobody takes half a mirror for a whole one.
    files::remove_or_leave(&dir.join("index.json"));
    for item in fs::read_dir(dir).into_iter().flatten().flatten().filter(|item| item.file_name() != "lock") {
        files::remove_or_leave(&item.path());
    }
    files::remove_or_leave(dir);
}
