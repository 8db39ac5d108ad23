//! Whether every test that passed before runs and passes again, and nothing fails that did not fail before.

use redgreen_core::words::{brief, count, list};
use redgreen_core::{Check, CheckName, Scope, ScopeKind, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::renumbered::passes_renumbered;
use super::scope::Plan;
use super::split::Split;
use super::targets::{fate, repeats_unvaried};
use super::{Claim, Side, skips};
use crate::error::EngineError;
use crate::project::Project;

/// One confirmed regression decides, so only this many are rerun alone.
const RERUN_ALONE: usize = 20;

pub(super) struct Regression {
    pub check: Check,
    pub scope: Scope,
    pub broken: Vec<TestId>,
    /// Tests that the patch's code breaks, and that its edits to them make green again.
    pub only_with_edits: Vec<TestId>,
    pub skipped: usize,
    pub warnings: Vec<String>,
}

#[derive(Default)]
struct Sorted {
    broken: Vec<TestId>,
    flaky: Vec<TestId>,
    /// Failed with the patch now and then, and never without it.
    doubtful: Vec<TestId>,
}

pub(super) fn judge(
    project: &Project,
    claim: &Claim,
    split: &Split,
    plan: &Plan,
    code: &Side,
    whole: Option<&Side>,
) -> Result<Regression, EngineError> {
    let baseline = claim.baseline;
    let passed_before = || baseline.passes().map(|test| &test.id);
    let is_in_scope =
        |side: &Side, id: &TestId| plan.selects(id) && (!side.run.cut_short || side.run.results.contains_key(id));
    // Such as a test that was skipped or had not run yet, or a file that no longer loads.
    let is_new_failure = |id: &&TestId| !baseline.passed(id) && baseline.cause(id).is_none();
    let new_failures = code.run.failures().map(|test| &test.id).filter(is_new_failure);
    let lost = passed_before().filter(|id| is_in_scope(code, id) && !code.run.passed(id));
    let (renumbered, lost): (Vec<_>, Vec<_>) = lost.partition(|id| passes_renumbered(id, baseline, &code.run));
    let mut sorted = sort(project, claim, code, lost.into_iter().chain(new_failures).cloned().collect())?;

    let mut only_with_edits = Vec::new();
    let mut last = &code.run;
    if let Some(whole) = whole {
        let has_moved = |id: &TestId| {
            !whole.run.results.contains_key(id)
                && whole
                    .run
                    .passes()
                    .any(|test| test.id.name() == id.name() && !code.run.results.contains_key(&test.id))
        };
        let is_healed = |id: &mut TestId| !split.edited.is_empty() && (whole.run.is_green(id) || has_moved(id));
        only_with_edits = sorted.broken.extract_if(.., is_healed).collect();
        if sorted.broken.is_empty() {
            let lost = code
                .run
                .passes()
                .map(|test| &test.id)
                .filter(|id| is_in_scope(whole, id) && !whole.run.passed(id) && !has_moved(id))
                .filter(|id| !passes_renumbered(id, &code.run, &whole.run));
            let was_skipped = |id: &&TestId| code.run.results.contains_key(id) && code.run.failure(id).is_none();
            let woken = whole.run.failures().map(|test| &test.id).filter(was_skipped).filter(|id| !code.run.passed(id));
            let more = sort(project, claim, whole, lost.chain(woken).cloned().collect())?;
            sorted = Sorted {
                broken: more.broken,
                flaky: [sorted.flaky, more.flaky].concat(),
                doubtful: [sorted.doubtful, more.doubtful].concat(),
            };
            last = &whole.run;
        }
    }

    let skips = if sorted.broken.is_empty() { skips::examine(project, claim, code)? } else { Default::default() };
    let past_budget = passed_before().filter(|id| !is_in_scope(code, id)).count() + baseline.unreached;
    let not_run = past_budget + skips.by_sandbox.len();
    let is_full = not_run == 0 && !baseline.cut_short && !code.run.cut_short && baseline.left_out.is_empty();
    let scope = Scope { kind: if is_full { ScopeKind::Full } else { ScopeKind::Affected }, not_run };
    let again = passed_before().filter(|id| code.run.passed(id)).count();
    let missed: Vec<&TestId> = plan.needed.iter().filter(|id| !is_in_scope(code, id)).collect();
    let budget =
        format!("the proof's budget of {} s; raise --proof-budget", project.settings.proof_budget.as_secs_f64());

    let name = CheckName::NoRegression;
    let check = if let Some(first) = sorted.broken.iter().min_by_key(|id| id.name().is_some()) {
        name.violation(format!("it breaks {}: {}", count(sorted.broken.len(), "test"), fate(last, first)))
    } else if let Some(first) = skips::partly_skipped_anew(claim, &code.run) {
        name.violation(format!("it makes a part of a test skip: {first}"))
    } else if let Some(first) = skips.broken.first() {
        let message = first.error.as_ref().map(|error| brief(&error.message, 100)).unwrap_or_default();
        name.violation(format!("it breaks {} ({message}), which only the sandbox skips", first.id))
    } else if !only_with_edits.is_empty() {
        name.abstain(format!("its code breaks the original {}", list(&only_with_edits)))
    } else if !sorted.doubtful.is_empty() {
        name.abstain(format!("{} failed now and then with the patch, and never without it", list(&sorted.doubtful)))
    } else if !plan.is_confined && (past_budget > 0 || baseline.cut_short) {
        name.abstain(format!("any test may depend on what it changes, and not all of them fit {budget}"))
    } else if !missed.is_empty() {
        name.abstain(format!("it may break {}, which did not fit {budget}", list(missed)))
    } else if again == 0 && renumbered.is_empty() && past_budget > 0 {
        name.abstain(format!("no other test fit {budget}"))
    } else {
        let mut parts = vec![match again {
            0 if renumbered.is_empty() => "no other test passed before".to_owned(),
            _ => format!("{} passed before and after", count(again, "test")),
        }];
        if !renumbered.is_empty() {
            parts.push(format!("passed again under another number: {}", list(&renumbered)));
        }
        if !sorted.flaky.is_empty() {
            parts.push(format!("left out as flaky: {}", list(&sorted.flaky)));
        }
        if past_budget > 0 {
            parts.push(format!("{past_budget} did not run within the proof's budget"));
        }
        if !skips.all.is_empty() {
            parts.push(format!("skipped, and so no guard: {}", list(&skips.all)));
        }
        name.satisfied(parts.join("; "))
    };
    let skipped = skips.all.len();
    Ok(Regression { check, scope, broken: sorted.broken, only_with_edits, skipped, warnings: skips.warnings })
}

/// Reruns apparent regressions on both trees: alone first, and in the suite if that settles nothing.
fn sort(project: &Project, claim: &Claim, side: &Side, suspects: Vec<TestId>) -> Result<Sorted, EngineError> {
    let mut sorted = Sorted::default();
    if suspects.is_empty() {
        return Ok(sorted);
    }
    // What did not pass before, such as a skipped test or a file's own error, is well as long as it does not fail.
    let is_well = |run: &Run, id: &TestId| {
        if claim.baseline.passed(id) { run.passed(id) } else { run.failure(id).is_none() }
    };
    let alone = &suspects[..suspects.len().min(RERUN_ALONE)];
    let runs = project.run_all(&repeats_unvaried(project, claim.base, &side.tree, alone))?;
    let wells = |runs: &[Run], id: &TestId| runs.iter().filter(|run| is_well(run, id)).count();
    let (before, after) = runs.split_at(2);
    if alone.iter().any(|id| wells(before, id) == 2 && wells(after, id) == 0) {
        sorted.broken = suspects.into_iter().filter(|id| wells(before, id) != 1 && wells(after, id) < 2).collect();
        return Ok(sorted);
    }

    // A test that the first run did not reach may have been red all along.
    let was_red =
        |id: &TestId| claim.baseline.cut_short && !claim.baseline.results.contains_key(id) && wells(before, id) == 0;
    let suspects: Vec<TestId> = suspects.iter().filter(|id| !was_red(id)).cloned().collect();
    if suspects.is_empty() {
        return Ok(sorted);
    }
    let unpatched = RunRequest { patch: claim.base.patch.clone(), deadline: None, ..side.request.clone() };
    let suites = project.run_all(&[unpatched, RunRequest { deadline: None, ..side.request.clone() }])?;
    let runs_changed_file = |test: &TestResult| claim.patch.paths().any(|file| !test.coverage.lines(file).is_empty());
    for id in suspects {
        // An id that changes from run to run is found in no rerun, so only its failure can be held against the patch.
        let is_unstable_failure = !claim.baseline.results.contains_key(&id) && !suites[1].results.contains_key(&id);
        let still_fails = |run: &Run| run.failures().any(|test| test.id.family() == id.family());
        if is_unstable_failure && still_fails(&suites[1]) && !still_fails(&suites[0]) {
            sorted.broken.push(id);
        } else if !is_well(&suites[0], &id) || wells(before, &id) == 1 || is_unstable_failure {
            sorted.flaky.push(id);
        } else if !is_well(&suites[1], &id) {
            sorted.broken.push(id);
        } else if claim.baseline.results.get(&id).is_none_or(runs_changed_file) {
            sorted.doubtful.push(id);
        } else {
            sorted.flaky.push(id);
        }
    }
    Ok(sorted)
}
