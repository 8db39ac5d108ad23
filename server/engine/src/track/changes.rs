//! Brings the map in step with the files, and decides which tests each change makes due.
//!
//! Invariant: a change is confined to some tests only where the map shows who uses it. Anything else makes all due.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, SourceText};
use redgreen_runners::{Role, Suite};
use redgreen_sandbox::Survey;
use redgreen_syntax::Source;
use tracing::debug;

use super::map::{CoverageMap, FileState};
use crate::project::Project;
use crate::project::outline::{Key, Outline, Parts, differing, file_key, hash, top_key};

/// Few tests depend on these, so a change to one makes none due that is not seen to read it.
const INCIDENTAL: &[&str] = &[
    "md", "markdown", "rst", "adoc", "pdf", "png", "jpg", "jpeg", "gif", "svg", "log", "orig", "bak", "bck", "tmp",
    "pid", "db", "sqlite", "sqlite3",
];

/// Vim writes this file to see whether it can.
const VIM_PROBE: &str = "4913";

/// Tells a content apart from others, and not from itself with another encoding or byte order mark.
pub fn content_hash(text: &SourceText) -> u64 {
    hash(text.as_str())
}

/// Whether the name alone says that this is prose, or an editor's or a tool's own file.
pub fn is_incidental(file: &RelPath) -> bool {
    file.parts().any(|part| part.starts_with('.'))
        || is_editor_litter(file)
        || file.extension().is_some_and(|extension| INCIDENTAL.contains(&extension))
}

/// Whether this is a swap, lock or backup file, which editors write beside the one that is being edited.
pub fn is_editor_litter(file: &RelPath) -> bool {
    let name = file.name();
    let is_swap = name.starts_with('.') && file.extension().is_some_and(|it| it.len() == 3 && it.starts_with("sw"));
    let is_from_emacs = name.starts_with(".#") || (name.starts_with('#') && name.ends_with('#'));
    is_swap || is_from_emacs || name.ends_with('~') || name == VIM_PROBE
}

impl CoverageMap {
    /// Whether no test is expected to use this file, and none is seen to.
    pub fn is_unused(&self, file: &RelPath, survey: &Survey, suite: &Suite) -> bool {
        let is_used = || self.loaded.contains(file) || self.has_tests_in(file);
        let is_guarded = || suite.role(file) != Role::Source && !is_editor_litter(file);
        (survey.ignored.contains(file) || is_incidental(file)) && !is_used() && !is_guarded()
    }

    /// The parts of a file that differ in `source`. If its top does, that bears on all of them.
    pub fn parts_changed_in(&self, source: &Source, now: &Parts) -> BTreeSet<Key> {
        let old = self.files.get(source.path()).and_then(|known| known.parts.as_ref());
        let mut parts = old.map_or_else(|| now.keys().copied().collect(), |old| differing(old, now));
        if parts.contains(&top_key(source.path())) {
            parts.extend(now.keys());
        }
        parts
    }

    /// Whether these parts of a file take effect as it loads.
    pub fn is_load_time(&self, file: &RelPath, parts: &BTreeSet<Key>) -> bool {
        parts.contains(&top_key(file)) || !parts.is_disjoint(&self.at_load)
    }

    /// Starts a generation in which every test is due.
    pub fn invalidate_all(&mut self) {
        self.generation += 1;
        self.changed = self.generation;
        self.invalidated = self.generation;
        self.unconfirm();
    }

    /// Starts a generation for the project's files as they are now.
    pub fn sync(&mut self, project: &Project) {
        self.generation += 1;
        let settings_hash = hash(format!("{:?} {:?}", project.settings.runner, project.suite.infos()));
        if self.settings_hash != settings_hash {
            debug!("all tests are due, as the settings or the runners are new to the map");
            self.settings_hash = settings_hash;
            self.changed = self.generation;
            self.invalidated = self.generation;
        }
        let survey = project.mirror.survey();
        let files: BTreeSet<RelPath> =
            survey.files.keys().chain(project.tree.patch.paths()).chain(self.files.keys()).cloned().collect();
        for file in files {
            self.sync_file(project, &survey, file);
        }
        if self.changed == self.generation {
            self.unconfirm();
        }
        self.tests.retain(|id, _| id.name().is_none() || self.files.contains_key(&id.file()));
    }

    fn sync_file(&mut self, project: &Project, survey: &Survey, file: RelPath) {
        let tree = &project.tree;
        let stamp = if tree.patch.get(&file).is_some() { None } else { survey.files.get(&file).copied() };
        let old = self.files.get(&file);
        if stamp.is_some() && old.is_some_and(|old| old.stamp == stamp) {
            return;
        }
        let is_unused = self.is_unused(&file, survey, &project.suite);
        let new = match stamp {
            // It may be large, so its stamp stands for its content.
            Some(saved) if is_unused && !project.job.buffers.contains_key(&file) => {
                Some(FileState { stamp, content: saved, bytes: saved, parts: None })
            }
            _ => tree.read(&file).map(|bytes| {
                let content = content_hash(&SourceText::decode(&bytes));
                FileState { stamp, content, bytes: hash(&bytes), parts: None }
            }),
        };
        if old.map(|old| old.bytes) != new.as_ref().map(|new| new.bytes) && !is_editor_litter(&file) {
            self.has_incidental_change = true;
        }
        let mut parts = old.and_then(|old| old.parts.clone());
        if old.map(|old| old.content) != new.as_ref().map(|new| new.content) && !is_unused {
            let mut changed = None;
            let had_parts = parts.take().is_some();
            if had_parts && let Some(source) = tree.source(&file) {
                let now = Outline::of(&source).parts;
                changed = Some(self.parts_changed_in(&source, &now));
                parts = Some(now);
            }
            let is_confined = self.note_change(&file, changed, project.suite.role(&file));
            // To an empty map every file is new, which is no news.
            if !self.tests.is_empty() {
                debug!(%file, makes_all_due = !is_confined, "a file has changed");
            }
        }
        match new {
            Some(new) => self.files.insert(file, FileState { parts, ..new }),
            None => self.files.remove(&file),
        };
    }

    /// `parts` is `None` for a file that is new, gone or not known by its parts. Returns whether the change is confined.
    fn note_change(&mut self, file: &RelPath, parts: Option<BTreeSet<Key>>, role: Role) -> bool {
        let now = self.generation;
        self.changed = now;
        self.changed_files.insert(file_key(file), now);
        let is_confined = self.is_confined(file, parts.as_ref(), role);
        if !is_confined {
            self.invalidated = now;
        }
        for part in parts.unwrap_or_else(|| BTreeSet::from([top_key(file)])) {
            self.changed_parts.insert(part, now);
        }
        is_confined
    }

    /// Whether the map shows every test that a change to these parts can affect.
    fn is_confined(&self, file: &RelPath, parts: Option<&BTreeSet<Key>>, role: Role) -> bool {
        if role == Role::Test && self.has_tests_in(file) {
            return true;
        }
        let Some(parts) = parts else { return false };
        // Code that no test is seen to run may run where lines are not recorded, as in a child process.
        let is_seen = |part: &Key| self.tests.values().any(|test| test.parts.binary_search(part).is_ok());
        role != Role::Settings && !self.is_load_time(file, parts) && parts.iter().all(is_seen)
    }
}
