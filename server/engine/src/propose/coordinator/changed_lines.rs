//! Whether a test runs the lines that a patch changes.
//!
//! Coverage credits a constant to no test, so the lines that name it stand in for it.

use std::collections::BTreeSet;

use redgreen_core::words::occurrences;
use redgreen_core::{Patch, TestResult};
use redgreen_syntax::Source;

use crate::project::delta_debug::lines_of;
use crate::project::tree::Tree;

pub(super) fn are_run_by(test: &TestResult, tree: &Tree, patch: &Patch) -> bool {
    for (file, change) in patch.files() {
        let Some(source) = tree.source(file) else { continue };
        for edit in change.edits() {
            let lines = lines_of(source.text(), &edit);
            let first = source.statement_at(*lines.start()).map_or(*lines.start(), |it| *it.lines.start());
            let names = last_names_written(&source, first);
            let is_run = if source.function_at(first).is_some() {
                test.coverage.touches(file, first, *lines.end())
            } else if names.is_empty() {
                !test.coverage.lines(file).is_empty()
            } else {
                names_any(test, tree, &with_derived(&source, names))
            };
            if is_run {
                return true;
            }
        }
    }
    false
}

fn last_names_written(source: &Source, line: u32) -> BTreeSet<String> {
    let paths = source.names_written(line);
    paths.iter().filter_map(|path| path.rsplit('.').next()).map(str::to_owned).collect()
}

/// Adds the constants that the file computes from these.
fn with_derived(source: &Source, mut names: BTreeSet<String>) -> BTreeSet<String> {
    for line in 1..=source.text().line_count() {
        if source.function_at(line).is_none() && has_any(source.text().line(line), &names) {
            names.extend(last_names_written(source, line));
        }
    }
    names
}

/// Whether the test's file, or a line that the test runs, has one of the names.
fn names_any(test: &TestResult, tree: &Tree, names: &BTreeSet<String>) -> bool {
    if tree.source(&test.id.file()).is_some_and(|source| has_any(source.text().as_str(), names)) {
        return true;
    }
    for (file, _) in test.coverage.files() {
        let Some(source) = tree.source(file) else { continue };
        if test.coverage.lines(file).iter().any(|&line| has_any(source.text().line(line), names)) {
            return true;
        }
    }
    false
}

fn has_any(text: &str, names: &BTreeSet<String>) -> bool {
    names.iter().any(|name| occurrences(name, text) > 0)
}
