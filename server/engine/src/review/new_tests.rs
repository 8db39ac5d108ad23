//! Writes each difference as two tests: one that keeps the new result, and one that keeps the old.
//!
//! Invariant: a test is offered only once it has run, through the function, and has ended as the difference says.

use redgreen_core::{BehaviourChange, Patch, TestId};
use redgreen_runners::{CallEnd, CallResult, Run, RunRequest};

use super::Subject;
use super::differences::Witness;
use crate::challenge::behaviour::Row;
use crate::error::EngineError;
use crate::project::git;
use crate::project::tree::Tree;
use crate::reproduce::{CallTest, Expected, draft_call_test};

const MAX_DIFFERENCES: usize = 6;

/// One test, as it is offered and as it is run.
struct Drafted {
    /// The place of its difference, and whether it keeps the new result.
    index: usize,
    keeps_new: bool,
    /// For the tree with the change alone.
    patch: Patch,
    /// Its twin among all the other tests.
    select: Vec<TestId>,
}

pub(super) fn add_to(subject: &Subject, mut witnesses: Vec<Witness>) -> Result<Vec<BehaviourChange>, EngineError> {
    let project = subject.project;
    let mut all = subject.tree.with(&Patch::default());
    let mut drafted = Vec::new();
    for (index, Witness { row, .. }) in witnesses.iter().enumerate().take(MAX_DIFFERENCES) {
        let Some((old, new)) = row.change(0) else { continue };
        for (result, keeps_new) in [(new, true), (old, false)] {
            let Some(alone) = draft(subject, subject.tree, row, result) else { continue };
            let Some(twin) = draft(subject, &all, row, result) else { continue };
            all = all.with(&twin.patch);
            drafted.push(Drafted { index, keeps_new, patch: alone.patch, select: twin.select });
        }
    }
    if !drafted.is_empty() {
        let tests: Vec<TestId> = drafted.iter().flat_map(|test| test.select.iter().cloned()).collect();
        let run = project.run(&RunRequest { coverage: true, ..project.request(&all, &tests) }).unwrap_or_default();
        project.job.cancel.check()?;
        for test in drafted {
            let Witness { change, row } = &mut witnesses[test.index];
            if !ends_as_it_should(&test, row, &run) {
                continue;
            }
            let diff = Some(test.patch.clone().placed_in(git::folder(project)).to_diff());
            if test.keeps_new {
                change.test = diff;
                change.test_patch = test.patch;
            } else {
                change.test_of_old = diff;
                change.test_of_old_patch = test.patch;
            }
        }
    }
    Ok(witnesses.into_iter().map(|witness| witness.change).collect())
}

/// A crash is nothing to keep, and an object has no literal to compare it with.
fn draft(subject: &Subject, tree: &Tree, row: &Row, result: &CallResult) -> Option<CallTest> {
    let expected = match result.kind {
        CallEnd::Error if result.raised => Expected::Error(&result.text),
        CallEnd::Value if result.is_source && result.changed.is_none() => Expected::Value(&result.text),
        _ => return None,
    };
    // One test that does not compile would keep all the others from running.
    let is_compiled = subject.tree.source(&row.function.file)?.language().rules.is_compiled;
    if !row.input.is_source && (is_compiled || row.input.call.contains(['<', '…']) || row.input.call.contains("..."))
    {
        return None;
    }
    draft_call_test(subject.project, tree, &row.function.file, &row.input.call, expected).ok()?
}

fn ends_as_it_should(test: &Drafted, row: &Row, run: &Run) -> bool {
    let mut results = run.results.values().filter(|it| test.select.iter().any(|id| id.includes(&it.id))).peekable();
    let expected_kind = row.of(0).filter(|new| new.kind == CallEnd::Error).map(|new| new.text.as_str());
    results.peek().is_some()
        && results.all(|result| {
            let fails_by_result = result.error.as_ref().is_some_and(|error| {
                error.is_assertion() || expected_kind.is_some_and(|kind| error.kind.ends_with(kind))
            });
            let calls_it = !result.coverage.lines(&row.function.file).is_empty();
            calls_it && if test.keeps_new { run.passed(&result.id) } else { fails_by_result }
        })
}
