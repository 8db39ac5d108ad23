//! Puts the proof's runs and checks together, and derives the outcome from the checks.

use std::sync::Arc;
use std::time::Instant;

use redgreen_core::words::sentence;
use redgreen_core::{
    Check, CheckName, CheckResult, Event, Failure, Impact, Outcome, PatchKind, Scope, Stage, TestEdit, TestId,
};
use tracing::{debug, info};

use super::claim::{Claim, ProofRequest, TestEditRule};
use super::integrity::Integrity;
use super::lost_tests::LostTests;
use super::repeats::Repeater;
use super::split::split;
use super::suite_runs::SuiteRun;
use super::target_checks::TargetEvidence;
use super::{VerifiedPatch, impact, regression, scope, suite_runs, targets, test_edits};
use crate::error::EngineError;
use crate::project::Project;

pub(crate) struct Proof {
    /// `preserved` only says that nothing speaks against a change which turns no test green.
    pub outcome: Outcome,
    pub reason: String,
    pub checks: Vec<Check>,
    pub scope: Scope,
    /// Tests that passed before and do not with the patch.
    pub broken: Vec<TestId>,
    /// How they fail, and the patch's own new tests that do.
    pub failures: Vec<Failure>,
    pub test_edits: Vec<TestEdit>,
    pub impact: Impact,
    /// The suite with all of the patch.
    pub after: SuiteRun,
    pub warnings: Vec<String>,
    pub verified: Option<VerifiedPatch>,
}

pub(crate) fn prove(project: &Project, request: ProofRequest) -> Result<Proof, EngineError> {
    let started = Instant::now();
    info!(files = request.patch.paths().count(), required = request.claim.required().len(), "the proof starts");
    project.job.events.stage(Stage::Verify);
    let ProofRequest { baseline, ref claim, test_edits: rule, .. } = request;
    let split = split(project, baseline, &request.patch, rule);
    let plan = scope::plan(project, &request, &split);
    let (runs, early) = suite_runs::run(project, &request, &split, &plan)?;
    let regression = regression::judge(project, &request, &split, &plan, &runs)?;

    let code = &runs.code.run;
    let last = &runs.last().run;
    let whole = runs.whole.as_ref().map(|whole| &whole.run);
    let selection = targets::select(claim, baseline, code, whole, &split.tests, rule == TestEditRule::Accepted);
    let is_rejected = regression.check.result == CheckResult::Violation;
    let repeats = Repeater::new(project, &request, &split, is_rejected).repeat(&selection, &runs, early)?;
    let lost = LostTests { before: baseline, after: last, patch: &request.patch };
    let (rewritten, hidden) = lost.of_failing(&selection.still_red);
    let evidence = TargetEvidence {
        claim,
        baseline,
        code,
        whole: last,
        selection: &selection,
        repeats: &repeats,
        edits_tests: !split.edited.is_empty(),
        hidden: &hidden,
    };
    let on_targets = evidence.judge()?;

    let test_edits = test_edits::joined(&split.edits, lost.as_edits(&regression.lost));
    let integrity = Integrity::new(project, &request, &split, &repeats, code);
    let has_targets = repeats.targets().next().is_some();
    let mut checks = vec![on_targets.fails_before, on_targets.passes_after];
    if claim.needs_target() || has_targets || on_targets.flaky.is_some() {
        checks.extend([regression.check, integrity.patch_loaded()?]);
    } else {
        checks.retain(|check| check.result == CheckResult::Violation);
        checks.push(regression.check);
        checks.extend(integrity.other_copy().map(|why| CheckName::PatchLoaded.abstain(why)));
    }
    let red_before = [&selection.only_with_edits[..], &rewritten].concat();
    checks.push(integrity.tests_intact(&red_before, &regression.only_with_edits, &test_edits));
    checks.push(integrity.not_special_cased());
    if let Claim::OwnFix { minimal, .. } = claim {
        checks.push(minimal.clone());
    }
    for check in &checks {
        debug!(check = check.name.as_str(), result = ?check.result, "checked");
        project.job.events.emit(Event::Checked { check: check.clone() });
    }

    let scope = regression.scope;
    let mut warnings = Vec::from_iter(on_targets.warning);
    warnings.extend(regression.warnings);
    let mut impact = impact::of(project, baseline, &request.patch, scope);
    if request.kind == PatchKind::Revert {
        impact.note_revert();
    }
    let mut verified = None;
    let (outcome, reason) = if let Some(refusal) = refusal(&checks, on_targets.flaky.as_deref()) {
        refusal
    } else if has_targets {
        let patch = verified.insert(VerifiedPatch {
            impact: impact.clone().into(),
            patch: request.patch.clone(),
            kind: request.kind,
            title: request.title.clone(),
            targets: repeats.targets().cloned().collect(),
            still_failing: Arc::new(code.failures().map(|test| test.id.clone()).collect()),
            checks: checks.clone(),
            neighbours: None,
            skipped: regression.skipped,
            warnings: warnings.clone().into(),
            scope,
        });
        (Outcome::Verified, patch.summary())
    } else {
        (Outcome::Preserved, String::new())
    };
    let broken = regression.broken;
    info!(?outcome, broken = broken.len(), not_run = scope.not_run, elapsed = ?started.elapsed(), "the proof has ended");
    let failures = [regression.failures, regression::failures_in(last, &selection.own_failing)].concat();
    let after = runs.whole.unwrap_or(runs.code);
    Ok(Proof { outcome, reason, checks, scope, broken, failures, test_edits, impact, after, warnings, verified })
}

impl Proof {
    /// Takes a check that was made later in the place of the proof's own, if it is worse.
    pub fn overrule(&mut self, check: Check) {
        let Some(own) = self.checks.iter_mut().find(|own| own.name == check.name && own.result < check.result) else {
            return;
        };
        *own = check;
        if let Some((outcome, reason)) = refusal(&self.checks, None) {
            self.outcome = outcome;
            self.reason = reason;
            self.verified = None;
        }
    }
}

/// The outcome and its reason, unless every deciding check is satisfied. `flaky` says why the targets are unreliable.
fn refusal(checks: &[Check], flaky: Option<&str>) -> Option<(Outcome, String)> {
    // The earlier checks ask whether the tests pass, the later ones whether that means anything.
    // So of equally bad results the last is the telling one.
    let worst = checks.iter().filter(|check| check.name.decides()).max_by_key(|check| check.result);
    let detail = worst.map_or("", |check| check.detail.trim_end_matches('.'));
    match (worst.map_or(CheckResult::Abstain, |check| check.result), flaky) {
        (CheckResult::Satisfied, _) => None,
        (CheckResult::Violation, _) => Some((Outcome::Rejected, format!("The patch is rejected: {detail}."))),
        (CheckResult::Abstain, Some(why)) => Some((Outcome::Flaky, sentence(why))),
        (CheckResult::Abstain, None) => Some((Outcome::Inconclusive, format!("The patch is not proven: {detail}."))),
    }
}

#[cfg(test)]
mod tests {
    use redgreen_core::CheckName::{FailsBefore, Minimal, TestsIntact};

    use super::*;

    #[test]
    fn the_last_of_the_worst_deciding_checks_gives_the_outcome() {
        for (checks, flaky, want) in [
            ([FailsBefore.satisfied("a"), Minimal.abstain("b")], None, None),
            (
                [FailsBefore.violation("a"), TestsIntact.violation("b.")],
                None,
                Some((Outcome::Rejected, "The patch is rejected: b.")),
            ),
            (
                [FailsBefore.violation("a"), TestsIntact.abstain("b")],
                Some("c"),
                Some((Outcome::Rejected, "The patch is rejected: a.")),
            ),
            ([FailsBefore.abstain("a"), TestsIntact.satisfied("b")], Some("c"), Some((Outcome::Flaky, "c."))),
            (
                [FailsBefore.abstain("a"), TestsIntact.satisfied("b")],
                None,
                Some((Outcome::Inconclusive, "The patch is not proven: a.")),
            ),
        ] {
            assert_eq!(refusal(&checks, flaky), want.map(|(outcome, reason)| (outcome, reason.to_owned())));
        }
    }
}
