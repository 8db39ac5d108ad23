//! Finds a change that passes its tests by deciding itself what equals what.
//!
//! A test that compares a result with what it expects asks the result. If that is now of a class which the change has
//! made up and the test has never heard of, the change is its own judge.

use redgreen_core::words::occurrences;
use redgreen_core::{Check, CheckName, TestResult};
use redgreen_repair::trap;
use redgreen_syntax::{Kind, Node};

use crate::error::EngineError;
use crate::review::Subject;
use crate::review::changed::ChangedFile;

pub(super) fn find(subject: &Subject, files: &[ChangedFile]) -> Result<Option<Check>, EngineError> {
    let project = subject.project;
    for file in files {
        let Some(after) = &file.after else { continue };
        for (function, node) in after.function_nodes().filter(|(_, node)| is_made_up(subject, file, *node)) {
            let Some(patch) = trap(node).and_then(|edit| subject.tree.edit(&file.path, &[edit])) else { continue };
            let run = project.run(&project.request(&subject.tree.with(&patch), subject.targets))?;
            let is_called_by_test = |test: &&TestResult| {
                let is_in_it =
                    |frame: &redgreen_core::Frame| frame.file == file.path && function.lines.contains(&frame.line);
                matches!(test.frames(), [.., caller, last] if is_in_it(last) && !project.is_own_code(&caller.file))
            };
            if let Some(test) = run.failures().find(is_called_by_test) {
                let place = format!("{}:{}", file.path, node.line());
                let detail =
                    format!("the new `{}` ({place}) makes the comparison in {}", function.name, test.id.short());
                return Ok(Some(CheckName::NotSpecialCased.violation(detail)));
            }
        }
    }
    Ok(None)
}

/// Whether it is a comparison of a class that is new, and that no target's file names.
fn is_made_up(subject: &Subject, file: &ChangedFile, function: Node) -> bool {
    let comparisons = function.source().language().testing.comparisons;
    if !comparisons.iter().any(|(name, _)| function.name() == Some(name)) {
        return false;
    }
    let Some(class) = function.enclosing(Kind::Class).and_then(Node::name) else { return false };
    let test_files = subject.targets.iter().filter_map(|test| subject.tree.source(&test.file()));
    test_files.chain(file.before.clone()).all(|source| occurrences(class, source.text().as_str()) == 0)
}
