//! Chooses the functions whose calls are replayed.
//!
//! Invariant: this module runs nothing.

use std::collections::HashSet;
use std::sync::Arc;

use redgreen_core::{Patch, TestResult};
use redgreen_syntax::{Function, Source};

use crate::project::Project;
use crate::project::delta_debug::lines_of;
use crate::project::tree::Tree;

/// How many lines from a test's start count as its own, where it is an anonymous function.
const TEST_LINES: u32 = 12;

pub(crate) type Located = (Arc<Source>, Function);

pub(crate) fn is_among(functions: &[Located], (source, function): &Located) -> bool {
    functions.iter().any(|(known, same)| known.path() == source.path() && same == function)
}

pub(crate) fn own_name(function: &Function) -> &str {
    function.name.rsplit('.').next().unwrap_or_default()
}

/// The functions that a patch changes. For a change outside any, such as to a constant, the functions of its file that
/// the failing tests run, those that name what it sets first.
pub(super) fn affected(tree: &Tree, patch: &Patch, failing: &[&TestResult]) -> Vec<Located> {
    let mut functions = Vec::new();
    for (file, change) in patch.files() {
        let Some(source) = tree.source(file) else { continue };
        for edit in change.edits() {
            let line = *lines_of(source.text(), &edit).start();
            if let Some(function) = source.function_at(line) {
                functions.push((source.clone(), function));
                continue;
            }
            let written = source.names_written(line);
            let runs = |function: &Function| {
                let body = &function.body_lines;
                failing.iter().any(|test| test.coverage.touches(file, *body.start(), *body.end()))
            };
            let mut users: Vec<_> = source.function_nodes().filter(|(function, _)| runs(function)).collect();
            users.sort_by_key(|(_, node)| !node.tokens().any(|token| written.iter().any(|name| name == token)));
            functions.extend(users.into_iter().take(2).map(|(function, _)| (source.clone(), function.clone())));
        }
    }
    functions
}

/// The project's functions that a test runs and that its file names, so that a person knows what they should give.
/// Those that the test itself names come first, and then those that need no receiver.
pub(crate) fn called_by(project: &Project, tree: &Tree, test: &TestResult) -> Vec<Located> {
    let Some(test_file) = tree.source(&test.id.file()) else { return Vec::new() };
    let start = test.line.unwrap_or(1);
    let own_lines = test_file.function_at(start).map_or(start..=start + TEST_LINES, |function| function.lines);
    let mut in_file = HashSet::new();
    let mut in_test = HashSet::new();
    for token in test_file.root().walk().filter(|node| node.is_leaf()) {
        in_file.insert(token.text());
        if own_lines.contains(&token.line()) {
            in_test.insert(token.text());
        }
    }

    let mut functions = Vec::new();
    for (file, _) in test.coverage.files().filter(|(file, _)| project.is_own_code(file)) {
        let Some(source) = tree.source(file) else { continue };
        for function in source.functions() {
            let body = &function.body_lines;
            if in_file.contains(own_name(function)) && test.coverage.touches(file, *body.start(), *body.end()) {
                functions.push((source.clone(), function.clone()));
            }
        }
    }
    functions.sort_by_key(|(_, function)| (!in_test.contains(own_name(function)), function.name.contains('.')));
    functions
}
