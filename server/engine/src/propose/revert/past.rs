//! Tells the kind of a patch by what it does to the user's recent changes, whoever proposed it.
//!
//! Invariant: this module runs no test.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use parking_lot::Mutex;
use redgreen_core::words::{count, list};
use redgreen_core::{Bytes, Commit, Edit, FileChange, Patch, RelPath, SourceText, apply_edits};
use redgreen_syntax::{Function, Source};
use similar::{Algorithm, DiffOp};

use super::cut::{LOOK_ALIKE, restyled_file, similarity, statements_of_line};
use crate::completion;
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;
use crate::project::{Project, git, green_state};

/// The changes of this many commits count as recent. An older one counts once history has shown that it broke a test.
const RECENT_COMMITS: usize = 10;

/// The earlier states of the project's tree, read as they are needed.
#[derive(Default)]
pub(crate) struct Past {
    recent: OnceLock<Recent>,
    committed: Mutex<HashMap<RelPath, Vec<Bytes>>>,
    /// These lead back to the states in which history has seen a test pass.
    green: Mutex<Vec<Patch>>,
}

struct Recent {
    /// These lead back to HEAD, and to the last green run.
    uncommitted: Vec<Patch>,
    /// The commits before HEAD.
    commits: Vec<String>,
}

impl Past {
    pub fn note_green(&self, back: &Patch) {
        self.green.lock().push(back.clone());
    }

    fn recent(&self, project: &Project) -> &Recent {
        self.recent.get_or_init(|| {
            let log = git::log(project, &["HEAD"]).unwrap_or_default();
            let head = log.first().map(|head| &head.commit.id);
            let to_head = head.and_then(|head| git::changes_since(project, head).ok()).map(|it| it.reversed());
            let seen =
                green_state::recall(project).unwrap_or_default().filter(|(green, _)| green.head.as_ref() == head);
            Recent {
                uncommitted: to_head.into_iter().chain(seen.map(|(_, back)| back)).collect(),
                commits: log.iter().skip(1).take(RECENT_COMMITS).map(|it| it.commit.id.clone()).collect(),
            }
        })
    }

    /// The patches that lead to HEAD, and to the states in which tests have passed.
    pub fn ways_back(&self, project: &Project) -> Vec<Patch> {
        let green = self.green.lock().clone();
        [self.recent(project).uncommitted.clone(), green].concat()
    }

    /// A file that is new was empty.
    fn versions(&self, project: &Project, file: &RelPath) -> HashSet<Bytes> {
        let ways_back = self.ways_back(project);
        let changed = ways_back.iter().filter_map(|back| back.get(file));
        let mut committed = self.committed.lock();
        let committed = committed.entry(file.clone()).or_insert_with(|| {
            self.recent(project).commits.iter().map_while(|commit| git::file_at(project, commit, file)).collect()
        });
        changed.map(|change| change.after.clone().unwrap_or_default()).chain(committed.iter().cloned()).collect()
    }

    /// The title of a patch of the project's tree that takes back a change of the user's; `None` for any other.
    pub fn title_of_revert(&self, project: &Project, patch: &Patch) -> Option<String> {
        let (title, others) = self.reverts_in(project, patch)?;
        if others == 0 {
            return Some(title);
        }
        Some(format!("{title}, and make {}", count(others, "other change")))
    }

    /// Whether all that a patch does to the code is to take back changes of the user's.
    pub fn only_reverts(&self, project: &Project, patch: &Patch) -> bool {
        self.reverts_in(project, patch).is_some_and(|(_, others)| others == 0)
    }

    /// A title for the hunks that take something back, and how many other hunks there are.
    fn reverts_in(&self, project: &Project, patch: &Patch) -> Option<(String, usize)> {
        let mut reverts = Vec::new();
        let mut others = 0;
        for (file, change) in patch.files().filter(|(file, _)| !project.suite.is_test_file(file)) {
            let mut versions = self.versions(project, file);
            // An old line is still that line with today's names for its variables.
            for then in versions.clone() {
                let back = FileChange::new(change.before.clone(), Some(then));
                versions.extend(restyled_file(file, &back).map(Bytes::from));
            }
            for hunk in change.edits() {
                if versions.iter().any(|then| takes_back(file, then, change, &hunk)) {
                    reverts.push((file, change, hunk));
                } else {
                    others += 1;
                }
            }
        }
        if reverts.is_empty() {
            return None;
        }
        Some((format!("Revert the change to {}", places(reverts)), others))
    }

    /// Whether all that a patch does is to carry the user's new name for something, or for a file, to more places.
    pub fn is_completion(&self, project: &Project, patch: &Patch) -> bool {
        let Some(swaps) = swapped_words(patch) else { return false };
        let ways_back = self.ways_back(project);
        swaps.iter().all(|(old, new)| ways_back.iter().any(|back| is_renamed(back, old, new)))
    }
}

/// For a patch that does nothing but revert.
pub(crate) fn revert_title(revert: &Patch, commit: Option<&Commit>) -> String {
    let mut hunks = Vec::new();
    for (file, change) in revert.files() {
        hunks.extend(change.edits().into_iter().map(|hunk| (file, change, hunk)));
    }
    let places = if hunks.is_empty() { list(revert.paths()) } else { places(hunks) };
    let from = commit.map_or(String::new(), |commit| format!(" from commit {}", commit.short()));
    format!("Revert the change to {places}{from}")
}

fn places(hunks: Vec<(&RelPath, &FileChange, Edit)>) -> String {
    let mut places = Vec::new();
    for hunks in hunks.chunk_by(|a, b| a.0 == b.0) {
        let (file, change, _) = &hunks[0];
        let source = parse(file, change.before.as_ref());
        for (.., hunk) in hunks {
            let function = source.as_ref().and_then(|it| it.function_at(*lines_of(it.text(), hunk).start()));
            let place = function.map_or(file.to_string(), |function| format!("`{}`", function.name));
            if !places.contains(&place) {
                places.push(place);
            }
        }
    }
    list(places)
}

/// Whether one hunk of `change` brings back what the file had `then`, or deletes what it has gained since.
fn takes_back(file: &RelPath, then: &Bytes, change: &FileChange, hunk: &Edit) -> bool {
    let old = SourceText::decode(then);
    let now = change.text_before();
    restores(file, old.as_str(), now.as_str(), hunk)
        || restores_in_its_function(file, then, change, hunk)
        || drops_a_new_statement(file, &old, change, hunk)
        || drops_a_new_function(file, then, change, hunk)
}

fn restores(file: &RelPath, then: &str, now: &str, hunk: &Edit) -> bool {
    let patched = apply_edits(now, std::slice::from_ref(hunk)).unwrap_or_default();
    // A statement can also come back to its old block, so the second look counts indentation.
    [false, true].into_iter().any(|with_indent| {
        let [then, now, patched] = [then, now, &patched].map(|text| statements(file, text, with_indent));
        in_common(&then, &patched) > in_common(&then, &now)
    })
}

/// A function that has moved has nothing in common with the old lines in its place, so it is compared with itself.
fn restores_in_its_function(file: &RelPath, then: &Bytes, change: &FileChange, hunk: &Edit) -> bool {
    let Some(then) = parse(file, Some(then)) else { return false };
    let Some(now) = parse(file, change.before.as_ref()) else { return false };
    let Some(function) = now.function_at(*lines_of(now.text(), hunk).start()) else { return false };
    let bytes = |source: &Source, function: &Function| {
        source.text().line_range(*function.lines.start()).start..source.text().line_range(*function.lines.end()).end
    };
    let own = bytes(&now, &function);
    let text = &now.text().as_str()[own.start..own.end.max(hunk.range.end)];
    let hunk = Edit::new(hunk.range.start - own.start..hunk.range.end - own.start, &hunk.text);
    let mut namesakes = then.functions().iter().filter(|old| old.name == function.name);
    namesakes.any(|old| restores(file, &then.text().as_str()[bytes(&then, old)], text, &hunk))
}

fn statements(file: &RelPath, text: &str, with_indent: bool) -> Vec<String> {
    let mut statements = Vec::new();
    for line in text.split(['\r', '\n']) {
        let indent = if with_indent { &line[..line.len() - line.trim_start().len()] } else { "" };
        statements.extend(statements_of_line(file, line).into_iter().map(|it| format!("{indent}{it}")));
    }
    statements
}

fn in_common(one: &[String], other: &[String]) -> usize {
    let ops = similar::capture_diff_slices(Algorithm::Myers, one, other);
    ops.iter().filter(|op| matches!(op, DiffOp::Equal { .. })).map(|op| op.old_range().len()).sum()
}

/// A hunk that writes new code in the place of the user's mends that code, and one that moves it loses nothing.
fn drops_a_new_statement(file: &RelPath, then: &SourceText, change: &FileChange, hunk: &Edit) -> bool {
    let now = change.text_before();
    let removed = statements(file, &now.as_str()[hunk.range.clone()], false);
    let added = statements(file, &hunk.text, false);
    let has_look_alike = |one: &String, all: &[String]| all.iter().any(|other| similarity(one, other) > LOOK_ALIKE);
    if added.len() >= removed.len() || !added.iter().all(|statement| has_look_alike(statement, &removed)) {
        return false;
    }
    let versions = [then, &now, &change.text_after()].map(|text| statements(file, text.as_str(), false));
    removed.iter().filter(|statement| !has_look_alike(statement, &added)).any(|statement| {
        let [then, now, after] = versions.each_ref().map(|all| all.iter().filter(|it| *it == statement).count());
        now > then && now > after
    })
}

fn drops_a_new_function(file: &RelPath, then: &Bytes, change: &FileChange, hunk: &Edit) -> bool {
    let sources = [Some(then), change.before.as_ref(), change.after.as_ref()].map(|bytes| parse(file, bytes));
    let [Some(then), Some(now), Some(after)] = sources else { return false };
    let kept: HashSet<&String> = then.functions().iter().chain(after.functions()).map(|it| &it.name).collect();
    let lines = lines_of(now.text(), hunk);
    after.functions().len() < now.functions().len()
        && now.functions().iter().any(|it| lines.contains(it.lines.start()) && !kept.contains(&it.name))
}

/// The old and the new word of each change. `None` if the patch does anything but put words in the place of others.
fn swapped_words(patch: &Patch) -> Option<BTreeSet<(String, String)>> {
    let mut swaps = BTreeSet::new();
    for (file, change) in patch.files() {
        let now = change.text_before();
        for hunk in change.edits() {
            let [old, new] = [&now.as_str()[hunk.range], &hunk.text].map(|it| statements(file, it, false).join(" "));
            let [old, new] = [&old, &new].map(|it| it.split([' ', '/', '.', '"', '\'']).collect::<Vec<_>>());
            if old.len() != new.len() {
                return None;
            }
            let differing = old.into_iter().zip(new).filter(|(old, new)| old != new);
            swaps.extend(differing.map(|(old, new)| (old.to_owned(), new.to_owned())));
        }
    }
    if swaps.is_empty() { None } else { Some(swaps) }
}

fn is_renamed(back: &Patch, old: &str, new: &str) -> bool {
    let is_named = |file: &RelPath, name: &str| file.parts().any(|part| part.split('.').next() == Some(name));
    let is_gone = back.files().any(|(file, change)| change.before.is_none() && is_named(file, old));
    let has_come = back.files().any(|(file, change)| change.after.is_none() && is_named(file, new));
    let has_both = |_: &RelPath, change: &FileChange| {
        change.text_before().as_str().contains(new) && change.text_after().as_str().contains(old)
    };
    (is_gone && has_come) || completion::is_renamed(&back.only(has_both).reversed(), old, new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_restored_in_a_function_that_has_moved() {
        let short = "def f(a):\n    return a + 1\n";
        let long = "def g(b):\n    b += 1\n    log(b)\n    return b\n";
        let bytes = |text: String| Bytes::from(text.into_bytes());
        let moved = format!("{long}{short}");
        let change = FileChange::new(Some(bytes(moved.replace("a + 1", "a - 1"))), Some(bytes(moved)));
        let file = RelPath::new("m.py").unwrap();
        assert!(takes_back(&file, &bytes(format!("{short}{long}")), &change, &change.edits()[0]));
    }

    #[test]
    fn a_revert_restores_an_old_line_or_drops_a_new_one() {
        let then = "def f(a):\n    b = a + 1\n    log(b)\n    return b\n";
        let edited = |old: &str, new: &str| then.replace(old, new);
        let grown = edited("    log(b)\n", "    log(b)\n    c = a - b + 1\n");
        let with_helper = format!("{}def g():\n    pass\n", edited("return b", "return -b"));
        for (now, after, is_revert) in [
            (edited("+", "-"), then.to_owned(), true),
            (edited("+ 1", "- 1  # why"), edited("+ 1", "+1  # why"), true),
            (edited("    log(b)\n", ""), then.to_owned(), true),
            (edited("    log(b)", "        log(b)"), then.to_owned(), true),
            (edited("b = a + 1\n    log(b)", "log(b)\n    b = a + 1"), then.to_owned(), true),
            (grown.clone(), then.to_owned(), true),
            (grown.clone(), edited("log(b)", "log(b, 2)"), true),
            (with_helper, edited("return b", "yield abs(a)"), true),
            (edited("+ 1", "- 2"), edited("+ 1", "+ 2"), false),
            (grown.clone(), grown.replace("a - b + 1", "a - b"), false),
            (grown.clone(), grown.replace("c = a - b + 1", "print(7)"), false),
            (grown.clone(), edited("    log(b)\n", "    c = a - b + 1\n    log(b)\n"), false),
            (grown.clone(), grown.replace("    log(b)\n", ""), false),
            (grown.clone(), grown.replace("return b", "assert c\n    return b"), false),
            (then.to_owned(), edited("+", "-"), false),
        ] {
            let file = RelPath::new("m.py").unwrap();
            let change = FileChange::new(Some(now.as_bytes().into()), Some(after.as_bytes().into()));
            let found = change.edits().iter().any(|hunk| takes_back(&file, &then.as_bytes().into(), &change, hunk));
            assert_eq!(found, is_revert, "from\n{now}to\n{after}");
        }
    }
}
