//! The folders that the system is asked to watch.
//!
//! Invariant: none is watched recursively and their number is bounded, as the user's other programs need watches too.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

/// What tools write for themselves whenever they run.
const CACHES: [&str; 10] = [
    ".git",
    ".hg",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".cache",
    ".vite",
    ".vite-temp",
    ".tmp",
];

pub fn is_in_cache(path: &Path) -> bool {
    path.iter().any(|part| CACHES.iter().any(|cache| part == *cache))
}

pub struct Watches {
    system: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
}

impl Watches {
    pub fn new(system: RecommendedWatcher) -> Watches {
        Watches { system, folders: BTreeSet::new() }
    }

    /// Returns whether the folder is newly watched.
    pub fn add(&mut self, folder: &Path) -> bool {
        !self.folders.contains(folder)
            && self.system.watch(folder, RecursiveMode::NonRecursive).is_ok()
            && self.folders.insert(folder.to_owned())
    }

    /// A watch stays with a folder that is moved away, so only those above it can tell that another has taken its place.
    pub fn add_above(&mut self, path: &Path) {
        let above: Vec<&Path> = path.ancestors().skip(1).filter(|folder| folder.parent().is_some()).collect();
        for folder in above.into_iter().rev() {
            self.add(folder);
        }
    }

    /// For a path that was removed or replaced, and so for all below it.
    pub fn remove(&mut self, path: &Path) {
        for folder in take_below(&mut self.folders, path) {
            // The system has dropped the watch of a deleted folder by itself.
            self.system.unwatch(&folder).ok();
        }
    }
}

/// Folders that no survey lists. They are watched from the top down, as far as their limit reaches.
pub struct Trees {
    pub tops: BTreeSet<PathBuf>,
    walked: BTreeSet<PathBuf>,
    limit: usize,
}

impl Trees {
    pub fn new(limit: usize) -> Trees {
        Trees { tops: BTreeSet::new(), walked: BTreeSet::new(), limit }
    }

    /// The part of `path` below the top that holds it.
    pub fn inner<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let top = path.ancestors().find(|folder| self.tops.contains(*folder))?;
        path.strip_prefix(top).ok()
    }

    /// Whether `path` is a top, or a folder above one.
    pub fn has_top_in(&self, path: &Path) -> bool {
        self.tops.range(path.to_owned()..).next().is_some_and(|top| top.starts_with(path))
    }

    pub fn remove(&mut self, path: &Path) {
        take_below(&mut self.walked, path);
    }

    /// Watches the tops, and those of the `written` paths that are new folders in them.
    pub fn watch(&mut self, watches: &mut Watches, written: &BTreeSet<PathBuf>) {
        for top in &self.tops {
            watches.add_above(top);
            watches.add(top);
        }
        let new = written.iter().filter(|path| self.inner(path).is_some_and(|inner| !is_in_cache(inner)));
        let mut pending: VecDeque<PathBuf> = self.tops.iter().chain(new).cloned().collect();
        while self.walked.len() < self.limit
            && let Some(folder) = pending.pop_front()
        {
            if self.walked.contains(&folder) || !folder.is_dir() {
                continue;
            }
            watches.add(&folder);
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_in_cache(entry.file_name().as_ref()) {
                    pending.push_back(entry.path());
                }
            }
            self.walked.insert(folder);
        }
    }
}

fn take_below(paths: &mut BTreeSet<PathBuf>, top: &Path) -> Vec<PathBuf> {
    let below: Vec<PathBuf> = paths.range(top.to_owned()..).take_while(|path| path.starts_with(top)).cloned().collect();
    for path in &below {
        paths.remove(path);
    }
    below
}
