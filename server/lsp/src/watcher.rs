//! Notices files that change on disk, which Neovim and Helix do not report.
//!
//! Invariant: only the folders of known files are watched, and none recursively, so a huge tree costs nothing.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::session::Event;

pub struct Watcher {
    /// `None` where the system has no watches left. Files are still read again before each run and each edit.
    inner: Option<RecommendedWatcher>,
    watched: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new(events: Sender<Event>) -> Watcher {
        let inner = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let writes = |event: &notify::Event| {
                !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_)))
            };
            for path in event.into_iter().filter(writes).flat_map(|event| event.paths) {
                let _ = events.send(Event::Written(path));
            }
        });
        Watcher { inner: inner.ok(), watched: BTreeSet::new() }
    }

    pub fn watch(&mut self, folder: PathBuf) {
        let Some(inner) = &mut self.inner else { return };
        if !self.watched.contains(&folder) && inner.watch(&folder, RecursiveMode::NonRecursive).is_ok() {
            self.watched.insert(folder);
        }
    }

    /// A folder that was removed or replaced has lost its watch.
    pub fn forget(&mut self, folder: &Path) {
        self.watched.remove(folder);
    }
}
