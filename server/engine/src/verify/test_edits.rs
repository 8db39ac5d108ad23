//! Lists what a patch does to the tests that existed, and decides whether someone must accept that.
//!
//! Invariant: this module runs nothing, and an edit that loosens a test is named wherever it is accepted.

use redgreen_core::words::{brief, count, list, one_line};
use redgreen_core::{Check, CheckName, FileChange, Patch, RelPath, TestEdit, TestEditKind, TestId};
use redgreen_runners::Run;
use redgreen_syntax::Source;

use super::claim::TestEditRule;
use super::split::split;
use crate::project::Project;

const WIDTH: usize = 200;
const HOW_TO_ACCEPT: &str = "if that is meant, add --accept-test-edits";

/// What reading the patch shows, without a run.
pub(crate) fn in_patch(project: &Project, patch: &Patch) -> Vec<TestEdit> {
    split(project, &Run::default(), patch, TestEditRule::Listed).edits
}

/// For a file of tests. `changed` names the definitions in it that are not merely added to.
pub(super) fn of_code(before: &Source, after: &Source, changed: &[String]) -> Vec<TestEdit> {
    if changed.is_empty() {
        return Vec::new();
    }
    let mut edits = redgreen_repair::edited_checks(before, after);
    if edits.is_empty() {
        for name in changed {
            let file = after.path().clone();
            let (old, new) = Default::default();
            edits.push(TestEdit { kind: TestEditKind::Other, file, line: 1, test: name.clone(), old, new });
        }
    }
    edits
}

/// For a file that is not read as tests, such as a snapshot: its first lines that differ.
pub(super) fn of_text(kind: TestEditKind, file: &RelPath, change: &FileChange) -> TestEdit {
    let text = change.text_before();
    let edits = change.edits();
    let mut edit =
        TestEdit { kind, file: file.clone(), line: 1, test: String::new(), old: String::new(), new: String::new() };
    if let Some(first) = edits.first().filter(|_| change.after.is_some()) {
        edit.line = text.line_of(first.range.start);
        edit.old = brief(&one_line(&text.as_str()[first.range.clone()]), WIDTH);
        edit.new = brief(&one_line(&first.text), WIDTH);
    }
    edit
}

/// What reading has shown and what the runs have, the weightiest first. A lost test is listed once.
pub(super) fn joined(read: &[TestEdit], mut lost: Vec<TestEdit>) -> Vec<TestEdit> {
    let says_more = |edit: &&TestEdit| {
        edit.kind != TestEditKind::Other || !lost.iter().any(|it| it.file == edit.file && it.test.contains(&edit.test))
    };
    let read: Vec<TestEdit> = read.iter().filter(says_more).cloned().collect();
    lost.extend(read);
    lost.sort_by_key(|edit| edit.kind);
    lost
}

/// `None` if nothing needs accepting. `red_before` are the failing tests that only the edits turn green.
pub(super) fn check(rule: TestEditRule, edits: &[TestEdit], red_before: &[TestId], is_needed: bool) -> Option<Check> {
    let name = CheckName::TestsIntact;
    let loosening: Vec<&TestEdit> = edits.iter().filter(|edit| edit.kind.loosens()).collect();
    let mut summaries: Vec<String> = edits.iter().map(TestEdit::summary).collect();
    summaries.dedup();
    let what = if summaries.is_empty() { "it adds to what they rely on".to_owned() } else { list(summaries) };
    let is_weakened = |id: &&TestId| loosening.iter().any(|it| it.file == id.file() && id.short().contains(&it.test));
    if let Some(id) = red_before.iter().find(is_weakened) {
        return Some(name.abstain(format!("{id} failed, and is green only as it checks less: {what}")));
    }
    if !is_needed && loosening.is_empty() {
        return None;
    }
    Some(match rule {
        TestEditRule::Accepted => name.satisfied(format!("{} accepted: {what}", count(edits.len(), "test edit"))),
        _ if is_needed => {
            name.abstain(format!("it is green only with its edits to the tests: {what}; {HOW_TO_ACCEPT}"))
        }
        _ => name.abstain(format!("{what}; {HOW_TO_ACCEPT}")),
    })
}

#[cfg(test)]
mod tests {
    use redgreen_core::CheckResult::{Abstain, Satisfied};
    use redgreen_core::TestEditKind::{Deleted, Expectation, Weakened};

    use super::*;
    use crate::verify::TestEditRule::{Accepted, Listed};

    #[test]
    fn an_edit_needs_accepting_if_it_is_needed_or_loosens_and_no_flag_lets_a_failing_test_be_weakened() {
        for (rule, kind, was_red, is_needed, want) in [
            (Listed, Expectation, false, false, None),
            (Listed, Expectation, false, true, Some(Abstain)),
            (Listed, Weakened, false, false, Some(Abstain)),
            (Listed, Deleted, false, false, Some(Abstain)),
            (Accepted, Expectation, true, true, Some(Satisfied)),
            (Accepted, Deleted, false, false, Some(Satisfied)),
            (Accepted, Weakened, false, true, Some(Satisfied)),
            (Accepted, Weakened, true, true, Some(Abstain)),
        ] {
            let unnamed = of_text(kind, &RelPath::new("t.py").unwrap(), &FileChange::default());
            let edits = [TestEdit { test: "test_a".to_owned(), ..unnamed }];
            let red = Vec::from_iter(was_red.then(|| TestId::new("t.py::test_a[1]")));
            let check = check(rule, &edits, &red, is_needed);
            assert_eq!(check.as_ref().map(|check| check.result), want, "{kind:?} {was_red} {is_needed}");
            assert!(check.is_none_or(|check| check.detail.contains("test_a")));
        }
    }
}
