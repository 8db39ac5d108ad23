//! Chooses the tests that may be a patch's targets, by comparing the suite's runs.
//!
//! Invariant: this module runs nothing. A chosen test becomes a target only once its repeats agree.

use redgreen_core::{Patch, TestId};
use redgreen_runners::Run;

use super::claim::Claim;

/// What a patch does to the tests that its claim admits.
#[derive(Default)]
pub(super) struct Selection {
    /// The tests that fail without the patch. Each is also in at least one of the next four lists.
    pub red: Vec<TestId>,
    /// Green with the patch's code alone.
    pub fixed: Vec<TestId>,
    /// Green with the patch's edits to the tests, and not without.
    pub only_with_edits: Vec<TestId>,
    /// Run more than once by their runner, with the patch's code.
    pub retried: Vec<TestId>,
    pub still_red: Vec<TestId>,
    /// The patch's own tests that pass with it.
    pub own: Vec<OwnTest>,
    /// The patch's new tests that fail with it, whatever the claim admits.
    pub own_failing: Vec<TestId>,
}

/// A test that the patch adds, or an old one that its edits may have made stricter, or made expect something else.
pub(super) struct OwnTest {
    pub id: TestId,
    is_new: bool,
}

impl OwnTest {
    /// `run` has the patch's tests, and none of its code. A new test also counts if its file does not load there.
    pub fn fails_in(&self, run: &Run) -> bool {
        if self.is_new { run.cause(&self.id).is_some() } else { run.failure(&self.id).is_some() }
    }
}

/// `code` is the run with the patch's code alone, and `whole` the run with its `test_changes` too, if it has any.
pub(super) fn select(
    claim: &Claim,
    baseline: &Run,
    code: &Run,
    whole: Option<&Run>,
    test_changes: &Patch,
    accepts_edits: bool,
) -> Selection {
    let mut selection = Selection::default();
    for id in baseline.failures().map(|test| &test.id).filter(|id| claim.admits(id)) {
        selection.red.push(id.clone());
        let is_retried = code.results.get(id).is_some_and(|result| result.retried);
        if is_retried {
            selection.retried.push(id.clone());
        }
        if code.is_green(id) {
            selection.fixed.push(id.clone());
        } else if whole.is_some_and(|whole| whole.is_green(id)) {
            selection.only_with_edits.push(id.clone());
        } else if !is_retried {
            selection.still_red.push(id.clone());
        }
    }

    let Some(whole) = whole else { return selection };
    let is_new = |id: &TestId| !baseline.results.contains_key(id) && !code.results.contains_key(id);
    for id in whole.passes().map(|test| &test.id).filter(|id| claim.admits(id)) {
        let may_be_stricter = test_changes.get(&id.file()).is_some() && baseline.passed(id) && code.passed(id);
        let expects_otherwise = accepts_edits && baseline.passed(id) && !code.passed(id);
        if is_new(id) || may_be_stricter || expects_otherwise {
            selection.own.push(OwnTest { id: id.clone(), is_new: is_new(id) });
        }
    }
    selection.own_failing = whole.failures().map(|test| test.id.clone()).filter(is_new).collect();
    selection
}

#[cfg(test)]
mod tests {
    use redgreen_core::{CheckName, FileChange, RelPath, Status, TestError, TestResult};

    use super::*;

    fn id(name: &str) -> TestId {
        TestId::new(&format!("t.py::{name}"))
    }

    /// `+a` passes, `-a` fails, and `~a` passes on a retry.
    fn run(tests: &str) -> Run {
        let mut run = Run::default();
        for test in tests.split_whitespace() {
            let (sign, name) = test.split_at(1);
            let status = if sign == "-" { Status::Failed } else { Status::Passed };
            let result =
                TestResult { status, retried: sign == "~", ..TestResult::failed(id(name), TestError::default()) };
            run.results.insert(id(name), result);
        }
        run
    }

    fn shown(selection: Selection) -> String {
        let mut words = Vec::new();
        for (label, tests) in [
            ("fixed", selection.fixed),
            ("edited", selection.only_with_edits),
            ("retried", selection.retried),
            ("red", selection.still_red),
            ("own", selection.own.into_iter().map(|test| test.id).collect()),
            ("own-failing", selection.own_failing),
        ] {
            words.extend(tests.iter().map(|test| format!("{label}:{}", test.short())));
        }
        words.join(" ")
    }

    #[test]
    fn the_targets_are_the_admitted_tests_that_turn_green() {
        let any = || Claim::FixesAny;
        let named = || Claim::FixesNamed(vec![id("a")]);
        let own_fix =
            Claim::OwnFix { tests: vec![id("a")], also_mended: Vec::new(), minimal: CheckName::Minimal.satisfied("") };
        let edit = FileChange::new(None, Some(b"x".as_slice().into()));
        let test_changes = Patch::from_iter([(RelPath::new("t.py").unwrap(), edit)]);
        for (claim, baseline, code, whole, want) in [
            (any(), "-a -b +c", "+a -b +c", None, "fixed:a red:b"),
            (any(), "+a", "+a", None, ""),
            (any(), "-a", "", None, "red:a"),
            (any(), "-a", "~a", None, "retried:a"),
            (named(), "-a -b", "+a +b", None, "fixed:a"),
            (named(), "-a[1] -a[2]", "+a[1] -a[2]", None, "fixed:a[1] red:a[2]"),
            (own_fix, "-a -b", "+a +b", None, "fixed:a fixed:b"),
            (any(), "-a", "-a", Some("+a"), "edited:a"),
            (any(), "+a", "+a", Some("+a +b -c"), "own:a own:b own-failing:c"),
            (named(), "", "", Some("+a +b -c"), "own:a own-failing:c"),
        ] {
            let selection = select(&claim, &run(baseline), &run(code), whole.map(run).as_ref(), &test_changes, false);
            assert_eq!(shown(selection), want, "{baseline}, then {code}");
        }
    }
}
