//! Tells the tests that a patch takes away from those that it only gives another name or other parameters.
//!
//! Invariant: this module runs nothing.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use redgreen_core::{Patch, RelPath, Status, TestEdit, TestEditKind, TestId};
use redgreen_runners::Run;

use crate::project::delta_debug::line_after;

pub(super) struct LostTests<'a> {
    pub before: &'a Run,
    /// The suite with all of the patch.
    pub after: &'a Run,
    pub patch: &'a Patch,
}

/// Whether a run has no word on a test, nor on its file.
pub(super) fn is_gone(id: &TestId, run: &Run) -> bool {
    if id.name().is_none() {
        return !run.results.keys().any(|other| other.overlaps(id));
    }
    let file = TestId::new(id.file().as_str());
    !run.results.contains_key(id) && !run.results.contains_key(&file) && run.cause(id).is_none()
}

impl LostTests<'_> {
    /// Of tests that failed before and have not turned green: those that a passing test has replaced, and those that
    /// are hidden, as they neither fail nor pass.
    pub fn of_failing(&self, tests: &[TestId]) -> (Vec<TestId>, Vec<TestId>) {
        let still_fails = |id: &&TestId| {
            self.after.cause(id).is_some()
                || self.after.failures().any(|test| test.id.family() == id.family() || id.includes(&test.id))
                || (self.after.cut_short && !self.after.results.contains_key(id))
        };
        let vanished: Vec<TestId> = tests.iter().filter(|id| !still_fails(id)).cloned().collect();
        let hidden: Vec<TestId> = self.without_successor(&vanished).into_iter().map(|(id, _)| id.clone()).collect();
        (vanished.into_iter().filter(|id| !hidden.contains(id)).collect(), hidden)
    }

    /// For tests that passed before, and are gone or skipped.
    pub fn as_edits(&self, tests: &[TestId]) -> Vec<TestEdit> {
        let mut edits = Vec::new();
        for (id, line) in self.without_successor(tests) {
            let is_skipped = self.after.results.get(id).is_some_and(|test| test.status == Status::Skipped);
            let kind = if is_skipped { TestEditKind::Skipped } else { TestEditKind::Deleted };
            let test = id.name().unwrap_or_default().to_owned();
            edits.push(TestEdit { kind, file: id.file(), line, test, old: String::new(), new: String::new() });
        }
        edits
    }

    /// Those in whose place fewer new tests pass than have gone, each with the line at which it would now stand.
    fn without_successor<'t>(&self, tests: &'t [TestId]) -> Vec<(&'t TestId, u32)> {
        let mut by_place: BTreeMap<(RelPath, Option<u32>), Vec<&TestId>> = BTreeMap::new();
        for id in tests {
            by_place.entry((id.file(), self.before.results.get(id).and_then(|test| test.line))).or_default().push(id);
        }
        let mut new_lines: BTreeMap<RelPath, Vec<u32>> = BTreeMap::new();
        for test in self.after.passes().filter(|test| !self.before.results.contains_key(&test.id)) {
            new_lines.entry(test.id.file()).or_default().extend(test.line);
        }

        let mut lost = Vec::new();
        for ((file, line), gone) in by_place {
            let lines = line.map_or(0..=0, |line| self.lines_after(&file, line));
            // Cases that come from the code under test are not for that code to swap.
            let is_edited = self.patch.get(&file).is_some();
            let successors = new_lines.entry(file).or_default();
            let is_replaced = successors.iter().filter(|line| lines.contains(line)).count() >= gone.len();
            if is_edited && is_replaced && gone.iter().all(|id| !self.after.results.contains_key(id)) {
                successors.extract_if(.., |line| lines.contains(line)).take(gone.len()).for_each(drop);
            } else {
                lost.extend(gone.into_iter().map(|id| (id, (*lines.start()).max(1))));
            }
        }
        lost
    }

    /// Where an old line is once the patch is made: its own new place, or the lines that replace it.
    fn lines_after(&self, file: &RelPath, line: u32) -> RangeInclusive<u32> {
        let Some(change) = self.patch.get(file) else { return line..=line };
        let text = change.text_before();
        let edits = change.edits();
        let offset = text.line_range(line).start;
        let Some(edit) = edits.iter().find(|edit| edit.range.contains(&offset)) else {
            let moved = line_after(&text, &edits, offset);
            return moved..=moved;
        };
        let first = line_after(&text, &edits, edit.range.start);
        first..=(first + edit.text.lines().count() as u32).saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use redgreen_core::{FileChange, TestError, TestResult};

    use super::*;

    /// `a:3` is the passing test `a`, declared on line 3.
    fn run(tests: &str) -> Run {
        let mut run = Run::default();
        for (name, line) in tests.split_whitespace().filter_map(|test| test.split_once(':')) {
            let id = TestId::new(&format!("t.py::{name}"));
            let failed = TestResult::failed(id.clone(), TestError::default());
            run.results.insert(id, TestResult { status: Status::Passed, line: line.parse().ok(), ..failed });
        }
        run
    }

    #[test]
    fn a_test_is_lost_unless_as_many_new_ones_stand_in_its_place() {
        let text = "def a():\n    1\ndef b():\n    2\n";
        for (before, [old, new], after, want) in [
            ("a:1 b:3", ["def b", "def c"], "a:1 c:3", ""),
            ("a:1 b:3", ["def a", "new\ndef c"], "c:2 b:4", ""),
            ("a:1 b:3", ["def b", "def c"], "a:1", "b"),
            ("a:1 b:3", ["def a():\n    1\n", ""], "b:1 c:3", "a"),
            ("a[1]:1 a[2]:1", ["2", "3"], "a[1]:1 a[3]:1", ""),
            ("a[1]:1 a[2]:1", ["2", "3"], "a[1]:1", "a[2]"),
        ] {
            let bytes = |text: &str| Some(text.as_bytes().into());
            let change = FileChange::new(bytes(text), bytes(&text.replace(old, new)));
            let patch = Patch::from_iter([(RelPath::new("t.py").unwrap(), change)]);
            let [before, after] = [before, after].map(run);
            let gone: Vec<TestId> = before.results.keys().filter(|id| is_gone(id, &after)).cloned().collect();
            let lost = LostTests { before: &before, after: &after, patch: &patch }.as_edits(&gone);
            assert_eq!(Vec::from_iter(lost.iter().map(|edit| &*edit.test)).join(" "), want, "{new}");
        }
    }
}
