//! Masks the lines of the log. Nothing should log a secret in the first place, and this is the second defence.
//!
//! A process has one log and may work on several projects, so the latest mask of each project is kept here.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::Mask;

static PROJECT_MASKS: Mutex<BTreeMap<PathBuf, Mask>> = Mutex::new(BTreeMap::new());

impl Mask {
    /// Keeps the secrets of the project in `root` out of the log from here on. Without a log it does nothing.
    pub fn use_for_log(&self, root: &Path) {
        if tracing::enabled!(tracing::Level::WARN) {
            PROJECT_MASKS.lock().insert(root.to_owned(), self.clone());
        }
    }

    /// Applies this mask, and that of each project.
    pub fn log_line(&self, line: &str) -> String {
        // A mask may read files, so none is applied under the lock.
        let projects: Vec<Mask> = PROJECT_MASKS.lock().values().cloned().collect();
        let mut spans = self.spans(line);
        for project in projects {
            spans.extend(project.spans(line));
        }
        super::hide(line, spans)
    }
}
