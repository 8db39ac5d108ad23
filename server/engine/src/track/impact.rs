//! Brings the map in step with the files, and decides which tests each change puts in doubt.
//!
//! Invariant: a change is confined to some tests only where the map shows who uses it. Anything else makes all due.

use std::collections::BTreeSet;

use redgreen_core::{RelPath, SourceText};
use redgreen_runners::{Role, Suite};
use redgreen_sandbox::Survey;
use redgreen_syntax::Source;

use super::map::{Map, Print};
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
pub fn content(text: &SourceText) -> u64 {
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

impl Map {
    pub fn is_inert(&self, file: &RelPath, survey: &Survey, suite: &Suite) -> bool {
        let is_used = || self.loaded.contains(file) || self.has_tests_in(file);
        let is_guarded = || suite.role(file) != Role::Source && !is_editor_litter(file);
        (survey.ignored.contains(file) || is_incidental(file)) && !is_used() && !is_guarded()
    }

    /// The parts of a file that differ in `source`. If its top does, that bears on all of them.
    pub fn hit_parts(&self, source: &Source, now: &Parts) -> BTreeSet<Key> {
        let old = self.files.get(source.path()).and_then(|print| print.parts.as_ref());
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

    pub fn doubt_all(&mut self) {
        self.generation += 1;
        (self.changed, self.doubted) = (self.generation, self.generation);
        self.unconfirm();
    }

    pub fn sync(&mut self, project: &Project) {
        self.generation += 1;
        let (now, tree, survey) = (self.generation, &project.tree, project.mirror.survey());
        let basis = hash(format!("{:?} {:?}", project.settings.runner, project.suite.infos()));
        if std::mem::replace(&mut self.basis, basis) != basis {
            (self.changed, self.doubted) = (now, now);
        }
        let files: BTreeSet<RelPath> =
            survey.files.keys().chain(tree.patch.paths()).chain(self.files.keys()).cloned().collect();
        for file in files {
            let stamp = survey.files.get(&file).copied().filter(|_| tree.patch.get(&file).is_none());
            let old = self.files.get(&file);
            if stamp.is_some() && old.is_some_and(|old| old.stamp == stamp) {
                continue;
            }
            let is_inert = self.is_inert(&file, &survey, &project.suite);
            let (content, bytes) = match stamp {
                Some(stamp) if is_inert && !project.job.buffers.contains_key(&file) => Some((stamp, stamp)),
                _ => tree.read(&file).map(|bytes| (content(&SourceText::decode(&bytes)), hash(&bytes))),
            }
            .unzip();
            if old.map(|old| old.bytes) != bytes && !is_editor_litter(&file) {
                self.has_incidental_change = true;
            }
            let mut parts = old.and_then(|old| old.parts.clone());
            if old.map(|old| old.content) != content && !is_inert {
                let source = parts.as_ref().and_then(|_| tree.source(&file));
                parts = source.as_ref().map(|source| Outline::of(source).parts);
                let hit = source.zip(parts.as_ref()).map(|(source, parts)| self.hit_parts(&source, parts));
                self.take_change(&file, hit, project.suite.role(&file));
            }
            match content.zip(bytes) {
                Some((content, bytes)) => self.files.insert(file, Print { stamp, content, bytes, parts }),
                None => self.files.remove(&file),
            };
        }
        if self.changed == now {
            self.unconfirm();
        }
        let files = &self.files;
        self.tests.retain(|id, _| id.name().is_none() || files.contains_key(&id.file()));
    }

    /// `hit` is `None` for a file that is new, gone or not known by its parts.
    fn take_change(&mut self, file: &RelPath, hit: Option<BTreeSet<Key>>, role: Role) {
        let now = self.generation;
        self.changed = now;
        self.changed_files.insert(file_key(file), now);
        let is_confined = match &hit {
            _ if role == Role::Test && self.has_tests_in(file) => true,
            // Code that no test is seen to run may run where lines are not recorded, as in a child process.
            Some(hit) => {
                let is_seen = |part: &Key| self.tests.values().any(|test| test.parts.binary_search(part).is_ok());
                role != Role::Settings && !self.is_load_time(file, hit) && hit.iter().all(is_seen)
            }
            None => false,
        };
        if !is_confined {
            self.doubted = now;
        }
        let hit = hit.unwrap_or_else(|| BTreeSet::from([top_key(file)]));
        self.changed_parts.extend(hit.into_iter().map(|part| (part, now)));
    }
}
