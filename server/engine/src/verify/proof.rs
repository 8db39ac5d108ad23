//! Puts the proof's runs and checks together, and derives the outcome from the checks.

use std::sync::Arc;
use std::time::Instant;

use redgreen_core::words::sentence;
use redgreen_core::{Check, CheckResult, Event, Outcome, PatchKind, Scope, Stage, TestId};
use tracing::{debug, info};

use super::claim::{Claim, ProofRequest};
use super::integrity::Integrity;
use super::repeats::Repeater;
use super::split::split;
use super::target_checks::TargetEvidence;
use super::{VerifiedPatch, impact, regression, scope, suite_runs, targets};
use crate::error::EngineError;
use crate::project::Project;

pub(crate) struct Proof {
    pub outcome: Outcome,
    pub reason: String,
    pub checks: Vec<Check>,
    pub scope: Scope,
    /// Tests that passed before and do not with the patch.
    pub broken: Vec<TestId>,
    pub warnings: Vec<String>,
    pub verified: Option<VerifiedPatch>,
}

pub(crate) fn prove(project: &Project, request: ProofRequest) -> Result<Proof, EngineError> {
    let started = Instant::now();
    info!(files = request.patch.paths().count(), required = request.claim.required().len(), "the proof starts");
    project.job.events.stage(Stage::Verify);
    let ProofRequest { baseline, ref claim, .. } = request;
    let split = split(project, baseline, &request.patch);
    let plan = scope::plan(project, &request, &split);
    let (runs, early) = suite_runs::run(project, &request, &split, &plan)?;
    let regression = regression::judge(project, &request, &split, &plan, &runs)?;

    let code = &runs.code.run;
    let whole = runs.whole.as_ref().map(|whole| &whole.run);
    let selection = targets::select(claim, baseline, code, whole, &split.tests);
    let is_rejected = regression.check.result == CheckResult::Violation;
    let repeats = Repeater::new(project, &request, &split, is_rejected).repeat(&selection, &runs, early)?;
    let evidence = TargetEvidence {
        claim,
        baseline,
        code,
        whole: whole.unwrap_or(code),
        selection: &selection,
        repeats: &repeats,
        edits_tests: !split.edited.is_empty(),
    };
    let on_targets = evidence.judge()?;

    let integrity = Integrity::new(project, &request, &split, &repeats, code);
    let mut checks = vec![
        on_targets.fails_before,
        on_targets.passes_after,
        regression.check,
        integrity.patch_loaded()?,
        integrity.tests_intact(&selection.only_with_edits, &regression.only_with_edits),
        integrity.not_special_cased(),
    ];
    if let Claim::OwnFix { minimal, .. } = claim {
        checks.push(minimal.clone());
    }
    for check in &checks {
        debug!(check = check.name.as_str(), result = ?check.result, "checked");
        project.job.events.emit(Event::Checked { check: check.clone() });
    }

    let scope = regression.scope;
    let broken = regression.broken;
    let mut warnings = Vec::from_iter(on_targets.warning);
    warnings.extend(regression.warnings);
    if let Some((outcome, reason)) = refusal(&checks, on_targets.flaky.as_deref()) {
        info!(?outcome, broken = broken.len(), elapsed = ?started.elapsed(), "the patch fails the proof");
        return Ok(Proof { outcome, reason, checks, scope, broken, warnings, verified: None });
    }

    let mut impact = impact::of(project, baseline, &request.patch, scope);
    if request.kind == PatchKind::Revert {
        impact.note_revert();
    }
    let verified = VerifiedPatch {
        impact: impact.into(),
        patch: request.patch,
        kind: request.kind,
        title: request.title,
        targets: repeats.targets().cloned().collect(),
        still_failing: Arc::new(code.failures().map(|test| test.id.clone()).collect()),
        checks: checks.clone(),
        neighbours: None,
        skipped: regression.skipped,
        warnings: warnings.clone().into(),
        scope,
    };
    info!(targets = verified.targets.len(), not_run = scope.not_run, elapsed = ?started.elapsed(), "the patch is proven");
    let reason = verified.summary();
    Ok(Proof { outcome: Outcome::Verified, reason, checks, scope, broken, warnings, verified: Some(verified) })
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
