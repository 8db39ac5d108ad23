//! Fixes a reported bug: the test is frozen first, and the search then treats it as one that the project always had.
//!
//! One example is thin evidence, since many wrong patches fit it. So a patch of the search has to meet more than the
//! proof here. A model has read the report, and is held to the proof alone.

use std::collections::BTreeSet;

use redgreen_core::{Outcome, Patch, RelPath, Reproduction, common_ends};
use redgreen_runners::Run;
use redgreen_syntax::{Kind, Source};

use crate::commands::Finished;
use crate::commands::fix_answers::fix_with_answers;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::tree::parse;
use crate::propose::model::Model;
use crate::reproduce::{BugReport, reproduce};
use crate::request::Job;

/// How many tokens a change may touch where nothing but the report's example runs the changed function.
const TYPO_TOKENS: usize = 2;

const RESTS_ON_EXAMPLE: &str =
    "The fix rests on a test that was written from the report. Review both before you merge.";

pub(crate) fn fix_report(
    project: &Project,
    model: Option<&Model>,
    report: &BugReport,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    reproduce(project, model, report, &mut finished.report)?;
    let Some(test) = finished.report.patch.clone() else { return Ok(()) };
    let Some(reproduction) = finished.report.reproduction.clone() else { return Ok(()) };
    let shown = finished.report.reason.clone();
    let checks = std::mem::take(&mut finished.report.checks);
    let job =
        Job { tests: reproduction.tests.clone(), bug_report: Some(report.text().to_owned()), ..project.job.clone() };
    let frozen = project.on(&job, project.tree.with(&test));
    fix_with_answers(&frozen, model, &|patch, baseline| objection(&test, &reproduction, patch, baseline), finished)?;
    match finished.verified.take() {
        Some(verified) => {
            finished.add_tests(verified, &test);
            finished.report.warnings.push(RESTS_ON_EXAMPLE.to_owned());
            if reproduction.weak {
                let weak = "The report gives no result to expect, so the fix is only shown to end this failure.";
                finished.report.warnings.push(weak.to_owned());
            }
        }
        None if matches!(finished.report.outcome, Outcome::NoFix | Outcome::Unconfirmed) => {
            let reason = format!("The patch holds only the failing test: {shown} {}", finished.report.reason);
            finished.report.patch = Some(test);
            finished.report.checks = checks;
            finished.end(Outcome::TestOnly, reason);
        }
        None => {
            finished.report.patch = None;
            finished.end(
                Outcome::Flaky,
                format!("{shown} But the test does not fail in that way among the project's other tests."),
            );
        }
    }
    Ok(())
}

/// Why a patch is not to be trusted on one example.
fn objection(test: &Patch, reproduction: &Reproduction, patch: &Patch, baseline: &Run) -> Option<String> {
    let (path, change) = patch.files().find(|(_, change)| !change.edits().is_empty())?;
    let before = parse(path, change.before.as_ref())?;
    let after = parse(path, change.after.as_ref())?;
    let mut functions = BTreeSet::new();
    for edit in change.edits() {
        if let Some(function) = before.function_at(before.text().line_of(edit.range.start)) {
            functions.insert(function.body_lines.into_inner());
        }
    }
    if patch.paths().count() > 1 || functions.len() > 1 {
        return Some("it changes several places".to_owned());
    }
    if let Some(value) = added_literals(patch).intersection(&added_literals(test)).next() {
        return Some(format!("it adds `{value}`, a value of the report's own example"));
    }
    let (first, last) = functions.first().copied().unwrap_or((1, u32::MAX));
    let is_run_by_others = baseline.passes().any(|other| other.coverage.touches(path, first, last));
    let is_typo = !reproduction.weak && changed_tokens(&before, &after) <= TYPO_TOKENS;
    if is_run_by_others || is_typo {
        return None;
    }
    Some("no other test runs the code that it changes".to_owned())
}

fn added_literals(patch: &Patch) -> BTreeSet<String> {
    let mut added = BTreeSet::new();
    for (path, change) in patch.files() {
        added.extend(&literals(path, change.after.as_ref()) - &literals(path, change.before.as_ref()));
    }
    added
}

/// The numbers and strings of a file that are particular enough to belong to an example.
fn literals(path: &RelPath, bytes: Option<&redgreen_core::Bytes>) -> BTreeSet<String> {
    let Some(source) = parse(path, bytes) else { return BTreeSet::new() };
    let values = source.root().walk().filter_map(|node| match node.kind() {
        Kind::Number => Some(node.text()).filter(|text| !["0", "1", "2"].contains(text)),
        _ => node.string_value().filter(|text| text.chars().count() > 1),
    });
    values.map(str::to_owned).collect()
}

/// The length of the longer of the two runs of tokens in which the files differ.
fn changed_tokens(before: &Source, after: &Source) -> usize {
    let old: Vec<&str> = before.root().tokens().collect();
    let new: Vec<&str> = after.root().tokens().collect();
    let (head, tail) = common_ends(&old, &new);
    old.len().max(new.len()) - head - tail
}
