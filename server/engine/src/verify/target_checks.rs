//! Decides and words the two checks on the targets: `fails-before` and `passes-after`.
//!
//! Invariant: this module runs nothing.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckName, Status, TestId};
use redgreen_runners::Run;

use super::claim::Claim;
use super::repeats::RepeatResults;
use super::targets::Selection;
use crate::error::EngineError;

pub(super) struct TargetEvidence<'a> {
    pub claim: &'a Claim,
    pub baseline: &'a Run,
    /// The suite with the patch's code alone.
    pub code: &'a Run,
    /// The suite with all of the patch.
    pub whole: &'a Run,
    pub selection: &'a Selection,
    pub repeats: &'a RepeatResults,
    /// The patch changes or removes existing tests.
    pub edits_tests: bool,
    /// Tests that failed before, and with the patch neither fail nor pass.
    pub hidden: &'a [TestId],
}

pub(super) struct TargetChecks {
    pub fails_before: Check,
    pub passes_after: Check,
    /// Why the targets cannot be relied on.
    pub flaky: Option<String>,
    /// Names the flaky tests that were merely left out.
    pub warning: Option<String>,
}

impl TargetEvidence<'_> {
    /// Fails if the claim names a test that does not exist.
    pub fn judge(&self) -> Result<TargetChecks, EngineError> {
        let flaky = self.flaky();
        let fails_before = self.fails_before(flaky.as_deref())?;
        let passes_after = self.passes_after(flaky.as_deref());
        let mut warning = None;
        if self.repeats.unsteady().next().is_some() && !self.unsteady_tests_decide() {
            warning = Some(format!("Flaky, and not counted as fixed: {}.", list(self.repeats.unsteady())));
        }
        Ok(TargetChecks { fails_before, passes_after, flaky, warning })
    }

    fn has_targets(&self) -> bool {
        self.repeats.targets().next().is_some()
    }

    /// A test that passes only sometimes speaks against the patch. One that fails only sometimes is just no target,
    /// unless the claim cannot do without it.
    fn unsteady_tests_decide(&self) -> bool {
        let is_needed = |id: &TestId| !self.has_targets() || self.claim.requires(id);
        !self.repeats.unsteady_after.is_empty() || self.repeats.unsteady_before.iter().any(is_needed)
    }

    fn flaky(&self) -> Option<String> {
        let RepeatResults { unsteady_before, unsteady_after, .. } = self.repeats;
        if self.unsteady_tests_decide() {
            return Some(if unsteady_before.is_empty() {
                format!("{} did not pass in every run with the patch", list(unsteady_after))
            } else {
                format!("{} did not fail the same way in all three runs without the patch", list(unsteady_before))
            });
        }
        if !self.has_targets() && !self.selection.retried.is_empty() {
            return Some(format!("{} passed only on a retry", list(&self.selection.retried)));
        }
        None
    }

    fn fails_before(&self, flaky: Option<&str>) -> Result<Check, EngineError> {
        let check = CheckName::FailsBefore;
        if let Some(name) = self.required_but_never_red() {
            let has_test = |run: &Run| run.results.keys().any(|id| name.includes(id));
            if !has_test(self.whole) && !has_test(self.baseline) {
                return Err(EngineError::BadInput(format!(
                    "no test has the id `{name}`; give one as `redgreen test --json` shows it"
                )));
            }
            if self.selection.own_failing.is_empty() {
                return Ok(check.violation(format!("{name} does not fail without the patch")));
            }
        }
        if let Some(why) = flaky
            && !self.repeats.unsteady_before.is_empty()
        {
            return Ok(check.abstain(why));
        }
        if self.has_targets() || !self.repeats.unsteady_after.is_empty() {
            return Ok(check.satisfied(self.three_runs()));
        }
        let has_no_red_test = self.selection.red.is_empty() && self.selection.own_failing.is_empty();
        if self.claim.needs_target() && has_no_red_test && !self.edits_tests {
            return Ok(
                check.violation("no test fails without it, so the tests show nothing about it; add one that does")
            );
        }
        Ok(check.abstain("no test turned green, so none was repeated"))
    }

    fn required_but_never_red(&self) -> Option<&TestId> {
        let red = || self.repeats.targets().chain(self.repeats.unsteady()).chain(&self.selection.red);
        self.claim.required().iter().find(|name| !red().any(|id| name.overlaps(id)))
    }

    fn passes_after(&self, flaky: Option<&str>) -> Check {
        let check = CheckName::PassesAfter;
        if let Some(id) = self.selection.own_failing.first() {
            return check.violation(format!("its own new test {}", why_not_green(self.whole, id)));
        }
        if let Some(id) = self.selection.still_red.iter().find(|id| self.claim.requires(id)) {
            return check.violation(why_not_green(self.code, id));
        }
        if let Some(id) = self.hidden.first() {
            return check.violation(format!("it hides a failing test: {}", why_not_green(self.whole, id)));
        }
        if let Some(why) = flaky
            && self.repeats.unsteady_before.is_empty()
        {
            return check.abstain(why);
        }
        if self.has_targets() {
            return check.satisfied(self.three_runs() + &self.further_runs());
        }
        if flaky.is_none()
            && self.claim.needs_target()
            && self.selection.only_with_edits.is_empty()
            && let Some(id) = self.selection.still_red.first()
        {
            return check.violation(why_not_green(self.code, id));
        }
        check.abstain("no original test is shown to turn green")
    }

    fn three_runs(&self) -> String {
        match self.repeats.targets().count() {
            1 => "3 of 3 runs".to_owned(),
            targets => format!("{}, 3 of 3 runs", count(targets, "test")),
        }
    }

    /// What every target has had beyond its three runs.
    fn further_runs(&self) -> String {
        let further = &self.repeats.further;
        let cold = further.iter().map(|repeats| repeats.cold).min().unwrap_or_default();
        let warm = further.iter().map(|repeats| repeats.warm).min().unwrap_or_default();
        let mut text = String::new();
        if cold > 0 {
            text += &format!(", {cold} with other seeds");
        }
        if warm > 0 {
            text += &format!(", and {}", count(warm, "warm repeat"));
        }
        text
    }
}

/// What became of a test that should have passed.
pub(super) fn why_not_green(run: &Run, id: &TestId) -> String {
    if let Some(cause) = run.cause(id) {
        return match &cause.error {
            Some(error) => format!("{id} fails ({})", brief(&error.message, 100)),
            None => format!("{id} fails"),
        };
    }
    match run.results.get(id).map(|result| result.status) {
        Some(Status::Skipped) => format!("{id} is skipped"),
        Some(_) => format!("{id} passes only on a retry"),
        None => format!("{id} does not run"),
    }
}
