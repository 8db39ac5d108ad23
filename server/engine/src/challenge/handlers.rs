//! Finds a change that passes only because it raises an error, so that a handler's way is taken in place of its own.
//!
//! Replay cannot see that, as the function's results are right. So the handlers are made to throw, and tests that did not
//! enter them are run.

use redgreen_core::{Edit, Signal, TestResult};
use redgreen_repair::{handlers, throw_on_entry};
use redgreen_runners::TrialOutcome;
use redgreen_syntax::{Node, Source};

use super::Challenge;
use super::contender::{Contender, Doubt, Origin};
use crate::error::EngineError;
use crate::project::tree::parse;

const MAX_TESTS: usize = 6;

impl Challenge<'_, '_> {
    pub(super) fn unseen_error(&mut self, contender: &Contender) -> Result<Option<Doubt>, EngineError> {
        if contender.origin == Origin::Known {
            return Ok(None);
        }
        let tree = self.runner.tree;
        for (file, change) in contender.patch.files() {
            let (Some(before), Some(after)) = (tree.source(file), parse(file, change.after.as_ref())) else { continue };
            let Some(first) = change.edits().into_iter().next() else { continue };
            // Up to the first edit, the lines of both versions are the same.
            let line = before.text().line_of(first.range.start);
            let Some(throwing) = with_throwing_handlers(&after, line) else { continue };
            let Some(patch) = tree.rewrite(file, &throwing) else { continue };
            let edits = patch.get(file).map(|change| change.edits()).unwrap_or_default();
            if self.all_fail(&tests_without_handler(self.passing, &before, line), &before, &edits)? {
                let text = "With it the statement raises an error where it did not, and a handler hides that.";
                return Ok(Some(Doubt::new(Signal::RaisesUnseen, text)));
            }
        }
        Ok(None)
    }

    /// False if there are no tests.
    fn all_fail(&mut self, tests: &[&TestResult], source: &Source, edits: &[Edit]) -> Result<bool, EngineError> {
        for &test in tests {
            if self.try_alone(test, source, edits)? != TrialOutcome::Failed {
                return Ok(false);
            }
        }
        Ok(!tests.is_empty())
    }
}

/// `None` if no handler guards the statement at `line`.
fn with_throwing_handlers(source: &Source, line: u32) -> Option<String> {
    let edits: Vec<Edit> = handlers(source, line).into_iter().filter_map(throw_on_entry).collect();
    if edits.is_empty() {
        return None;
    }
    redgreen_core::apply_edits(source.text().as_str(), &edits)
}

/// Some of the tests that run the statement at `line`, and none of its handlers.
fn tests_without_handler<'t>(tests: &[&'t TestResult], source: &Source, line: u32) -> Vec<&'t TestResult> {
    let handlers = handlers(source, line);
    let Some(statement) = source.statement_node(line).filter(|_| !handlers.is_empty()) else { return Vec::new() };
    let mut chosen = Vec::new();
    for &test in tests {
        let runs = |node: Node| test.coverage.touches(source.path(), *node.lines().start(), *node.lines().end());
        if runs(statement) && !handlers.iter().copied().any(runs) {
            chosen.push(test);
        }
    }
    chosen.truncate(MAX_TESTS);
    chosen
}
