//! Whether every test that passed before runs and passes again, and nothing fails that did not fail before.

use std::collections::BTreeMap;

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckName, Failure, Scope, ScopeKind, TestError, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};
use tracing::debug;

use super::claim::{ProofRequest, TestEditRule};
use super::lost_tests;
use super::renumbered::passes_renumbered;
use super::scope::{Plan, runs_changed_file};
use super::skips::{self, Skips};
use super::split::Split;
use super::suite_runs::{RepeatRuns, Seeds, SuiteRun, SuiteRuns};
use super::target_checks::why_not_green;
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;

/// One confirmed regression decides, so only this many are rerun alone.
const RERUN_ALONE: usize = 20;

pub(super) struct Regression {
    pub check: Check,
    pub scope: Scope,
    pub broken: Vec<TestId>,
    /// How they fail. Those that have one cause, such as a file that does not load, are one entry.
    pub failures: Vec<Failure>,
    /// Tests that passed before and no longer run, where the rule for test edits lets that be accepted.
    pub lost: Vec<TestId>,
    /// Tests that the patch's code breaks, and that its edits to them make green again.
    pub only_with_edits: Vec<TestId>,
    pub skipped: usize,
    pub warnings: Vec<String>,
}

/// What apparent regressions have turned out to be.
#[derive(Default)]
struct Reruns {
    broken: Vec<TestId>,
    flaky: Vec<TestId>,
    /// Failed with the patch now and then, and never without it.
    doubtful: Vec<TestId>,
}

/// All that the check is decided from.
struct Comparison<'a> {
    request: &'a ProofRequest<'a>,
    plan: &'a Plan,
    /// The suite with the patch's code alone.
    code: &'a Run,
    /// The run in which the broken tests failed.
    broken_in: &'a Run,
    reruns: Reruns,
    only_with_edits: Vec<TestId>,
    renumbered: Vec<&'a TestId>,
    skips: Skips,
    /// How many tests the budget kept from running.
    past_budget: usize,
}

pub(super) fn judge(
    project: &Project,
    request: &ProofRequest,
    split: &Split,
    plan: &Plan,
    runs: &SuiteRuns,
) -> Result<Regression, EngineError> {
    let baseline = request.baseline;
    let code = &runs.code.run;
    let mut suspects = Vec::new();
    let mut renumbered = Vec::new();
    let mut past_budget = baseline.unreached;
    for id in passed(baseline) {
        if !is_in_scope(plan, code, id) {
            past_budget += 1;
        } else if passes_renumbered(id, baseline, code) {
            renumbered.push(id);
        } else if !code.passed(id) {
            suspects.push(id.clone());
        }
    }
    // Such as a test that was skipped or had not run yet, or a file that no longer loads.
    suspects.extend(failed(code).filter(|id| !baseline.passed(id) && baseline.cause(id).is_none()).cloned());
    let mut reruns = rerun(project, request, &runs.code, suspects)?;

    let lists_edits = request.test_edits != TestEditRule::Forbidden;
    let last = &runs.last().run;
    let is_gone = |id: &TestId| lists_edits && lost_tests::is_gone(id, last);
    let mut lost: Vec<TestId> = reruns.broken.extract_if(.., |id| is_gone(id) && !has_moved(id, code, last)).collect();
    let mut only_with_edits = Vec::new();
    let mut broken_in = code;
    if let Some(whole) = &runs.whole {
        if !split.edited.is_empty() || lists_edits {
            let is_green_again = |id: &mut TestId| last.is_green(id) || has_moved(id, code, last);
            only_with_edits = reruns.broken.extract_if(.., is_green_again).collect();
            only_with_edits.extend(lost.iter().cloned());
        }
        if reruns.broken.is_empty() {
            let mut more = rerun(project, request, whole, lost_to_test_changes(plan, code, last))?;
            lost.extend(more.broken.extract_if(.., |id| lists_edits && last.cause(id).is_none()));
            reruns.broken = more.broken;
            reruns.flaky.extend(more.flaky);
            reruns.doubtful.extend(more.doubtful);
            broken_in = last;
        } else if reruns.broken.iter().any(|id| last.cause(id).is_some()) {
            // With its code alone the old tests may not even load, which is not what is wrong with the patch.
            broken_in = last;
        }
    }

    let skips = if reruns.broken.is_empty() { skips::examine(project, request, &runs.code)? } else { Skips::default() };
    let not_run = past_budget + skips.by_sandbox.len();
    let is_full = not_run == 0 && !baseline.cut_short && !code.cut_short && baseline.left_out.is_empty();
    let scope = Scope { kind: if is_full { ScopeKind::Full } else { ScopeKind::Affected }, not_run };
    let comparison =
        Comparison { request, plan, code, broken_in, reruns, only_with_edits, renumbered, skips, past_budget };
    Ok(Regression {
        check: comparison.check(project.settings.proof_budget.as_secs_f64()),
        scope,
        failures: failures_in(broken_in, &comparison.reruns.broken),
        broken: comparison.reruns.broken,
        lost,
        only_with_edits: comparison.only_with_edits,
        skipped: comparison.skips.all.len(),
        warnings: comparison.skips.warnings,
    })
}

/// How tests that should have passed have ended in `run`.
pub(super) fn failures_in(run: &Run, tests: &[TestId]) -> Vec<Failure> {
    let mut failures = BTreeMap::new();
    for id in tests {
        let absent = || TestResult::failed(id.clone(), TestError::new("", why_not_green(run, id)));
        let failure = run.cause(id).map_or_else(|| observe::failure(&absent()), observe::failure);
        failures.insert(failure.id.clone(), failure);
    }
    failures.into_values().collect()
}

fn passed(run: &Run) -> impl Iterator<Item = &TestId> {
    run.passes().map(|test| &test.id)
}

fn failed(run: &Run) -> impl Iterator<Item = &TestId> {
    run.failures().map(|test| &test.id)
}

/// Whether the plan has chosen this test, and the deadline has not kept `run` from it.
fn is_in_scope(plan: &Plan, run: &Run, id: &TestId) -> bool {
    plan.selects(id) && (!run.cut_short || run.results.contains_key(id))
}

/// Whether the patch's changes to the tests take this one to another file, where it passes.
fn has_moved(id: &TestId, code: &Run, whole: &Run) -> bool {
    !whole.results.contains_key(id)
        && passed(whole).any(|other| other.name() == id.name() && !code.results.contains_key(other))
}

/// The tests that pass or are skipped with the patch's code, and that its changes to the tests seem to break.
fn lost_to_test_changes(plan: &Plan, code: &Run, whole: &Run) -> Vec<TestId> {
    let mut lost = Vec::new();
    for id in passed(code).filter(|id| is_in_scope(plan, whole, id)) {
        if !whole.passed(id) && !has_moved(id, code, whole) && !passes_renumbered(id, code, whole) {
            lost.push(id.clone());
        }
    }
    for id in failed(whole) {
        let was_skipped = code.results.contains_key(id) && code.failure(id).is_none() && !code.passed(id);
        if was_skipped {
            lost.push(id.clone());
        }
    }
    lost
}

impl Comparison<'_> {
    fn check(&self, budget_seconds: f64) -> Check {
        let name = CheckName::NoRegression;
        if let Some(why) = self.violation() {
            name.violation(why)
        } else if let Some(why) = self.doubt(budget_seconds) {
            name.abstain(why)
        } else {
            name.satisfied(self.summary())
        }
    }

    fn violation(&self) -> Option<String> {
        let broken = &self.reruns.broken;
        // A file that does not load explains the tests in it.
        if let Some(first) = broken.iter().min_by_key(|id| id.name().is_some()) {
            return Some(format!(
                "it breaks {}: {}",
                count(broken.len(), "test"),
                why_not_green(self.broken_in, first)
            ));
        }
        if let Some(first) = skips::partly_skipped_anew(self.request, self.code) {
            return Some(format!("it makes a part of a test skip: {first}"));
        }
        let first = self.skips.broken.first()?;
        let message = first.error.as_ref().map(|error| brief(&error.message, 100)).unwrap_or_default();
        Some(format!("it breaks {} ({message}), which only the sandbox skips", first.id))
    }

    fn doubt(&self, budget_seconds: f64) -> Option<String> {
        if !self.only_with_edits.is_empty() && self.request.test_edits != TestEditRule::Accepted {
            return Some(format!("its code breaks the original {}", list(&self.only_with_edits)));
        }
        if !self.reruns.doubtful.is_empty() {
            let tests = list(&self.reruns.doubtful);
            return Some(format!("{tests} failed now and then with the patch, and never without it"));
        }
        let budget = format!("the proof's budget of {budget_seconds} s; raise --proof-budget");
        if !self.plan.is_confined && (self.past_budget > 0 || self.request.baseline.cut_short) {
            return Some(format!("any test may depend on what it changes, and not all of them fit {budget}"));
        }
        let missed: Vec<&TestId> =
            self.plan.needed.iter().filter(|id| !is_in_scope(self.plan, self.code, id)).collect();
        if !missed.is_empty() {
            return Some(format!("it may break {}, which did not fit {budget}", list(missed)));
        }
        if self.past_budget > 0 && self.passed_again() == 0 && self.renumbered.is_empty() {
            return Some(format!("no other test fit {budget}"));
        }
        None
    }

    fn passed_again(&self) -> usize {
        passed(self.request.baseline).filter(|id| self.code.passed(id)).count()
    }

    fn summary(&self) -> String {
        let mut parts = vec![match self.passed_again() {
            0 if self.renumbered.is_empty() => "no other test passed before".to_owned(),
            again => format!("{} passed before and after", count(again, "test")),
        }];
        if !self.only_with_edits.is_empty() {
            parts.push(format!("judged as edited: {}", list(&self.only_with_edits)));
        }
        if !self.renumbered.is_empty() {
            parts.push(format!("passed again under another number: {}", list(&self.renumbered)));
        }
        if !self.reruns.flaky.is_empty() {
            parts.push(format!("left out as flaky: {}", list(&self.reruns.flaky)));
        }
        if self.past_budget > 0 {
            parts.push(format!("{} did not run within the proof's budget", self.past_budget));
        }
        if !self.skips.all.is_empty() {
            parts.push(format!("skipped, and so no guard: {}", list(&self.skips.all)));
        }
        parts.join("; ")
    }
}

/// Reruns apparent regressions on both trees: alone first, and in the suite if that settles nothing.
fn rerun(
    project: &Project,
    request: &ProofRequest,
    patched: &SuiteRun,
    mut suspects: Vec<TestId>,
) -> Result<Reruns, EngineError> {
    let mut reruns = Reruns::default();
    if suspects.is_empty() {
        return Ok(reruns);
    }
    debug!(tests = suspects.len(), "rerunning apparent regressions alone");
    let baseline = request.baseline;
    // What did not pass before, such as a skipped test or a file's own error, is fine as long as it does not fail.
    let is_fine = |run: &Run, id: &TestId| if baseline.passed(id) { run.passed(id) } else { run.failure(id).is_none() };
    let times_fine = |runs: &[Run], id: &TestId| runs.iter().filter(|run| is_fine(run, id)).count();
    let first_few = &suspects[..suspects.len().min(RERUN_ALONE)];
    let alone = RepeatRuns::run(project, request.base, &patched.tree, first_few, Seeds::Same)?;
    if first_few.iter().any(|id| times_fine(&alone.before, id) == 2 && times_fine(&alone.after, id) == 0) {
        suspects.retain(|id| times_fine(&alone.before, id) != 1 && times_fine(&alone.after, id) < 2);
        reruns.broken = suspects;
        return Ok(reruns);
    }

    // A test that the first run did not reach may have been red all along.
    if baseline.cut_short {
        suspects.retain(|id| baseline.results.contains_key(id) || times_fine(&alone.before, id) > 0);
    }
    if suspects.is_empty() {
        return Ok(reruns);
    }
    debug!(tests = suspects.len(), "rerunning the suite, as no regression shows alone");
    let with_patch = RunRequest { deadline: None, ..patched.request.clone() };
    let without_patch = RunRequest { patch: request.base.patch.clone(), ..with_patch.clone() };
    let suites = project.run_all(&[without_patch, with_patch])?;
    let before = &suites[0];
    let after = &suites[1];
    for id in suspects {
        // An id that changes from run to run is found in no rerun, so only its failure can be held against the patch.
        let has_unstable_id = !baseline.results.contains_key(&id) && !after.results.contains_key(&id);
        let family_fails = |run: &Run| failed(run).any(|other| other.family() == id.family());
        if has_unstable_id && family_fails(after) && !family_fails(before) {
            reruns.broken.push(id);
        } else if !is_fine(before, &id) || times_fine(&alone.before, &id) == 1 || has_unstable_id {
            reruns.flaky.push(id);
        } else if !is_fine(after, &id) {
            reruns.broken.push(id);
        } else if baseline.results.get(&id).is_none_or(|test| runs_changed_file(test, &request.patch)) {
            reruns.doubtful.push(id);
        } else {
            reruns.flaky.push(id);
        }
    }
    Ok(reruns)
}
