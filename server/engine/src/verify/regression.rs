//! Whether every test that passed before runs and passes again.

use redgreen_core::words::{count, list};
use redgreen_core::{Check, CheckName, Scope, ScopeKind, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};

use super::renumbered::passes_renumbered;
use super::split::Split;
use super::targets::fate;
use super::{Claim, Side};
use crate::EngineError;
use crate::session::Session;

/// One confirmed regression decides, so only this many are rerun alone.
const RERUN_ALONE: usize = 20;

pub(super) struct Regression {
    pub check: Check,
    pub scope: Scope,
    pub broken: Vec<TestId>,
    /// Tests that the patch's code breaks, and that its edits to them make green again.
    pub only_with_edits: Vec<TestId>,
}

#[derive(Default)]
struct Sorted {
    broken: Vec<TestId>,
    flaky: Vec<TestId>,
    /// Failed with the patch now and then, and never without it.
    doubtful: Vec<TestId>,
}

pub(super) fn judge(
    session: &Session,
    claim: &Claim,
    split: &Split,
    code: &Side,
    whole: Option<&Side>,
) -> Result<Regression, EngineError> {
    let baseline = claim.baseline;
    let passed_before = || baseline.passes().map(|test| &test.id);
    let is_in_scope = |side: &Side, id: &TestId| {
        let selected = side.request.tests.as_ref().is_none_or(|tests| tests.iter().any(|name| name.includes(id)));
        selected && (!side.run.cut_short || side.run.results.contains_key(id))
    };
    // A failure that is new and belongs to no old test, such as a file that no longer loads, counts as well.
    let is_known = |id: &TestId| {
        baseline.results.contains_key(id) || baseline.cause(id).is_some() || (baseline.cut_short && id.name().is_some())
    };
    let new_failures = code.run.failures().map(|test| &test.id).filter(|id| !is_known(id));
    let lost = passed_before().filter(|id| is_in_scope(code, id) && !code.run.passed(id));
    let (renumbered, lost): (Vec<_>, Vec<_>) = lost.partition(|id| passes_renumbered(id, baseline, &code.run));
    let mut sorted = sort(session, claim, code, lost.into_iter().chain(new_failures).cloned().collect())?;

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
            let more = sort(session, claim, whole, lost.cloned().collect())?;
            sorted = Sorted {
                broken: more.broken,
                flaky: [sorted.flaky, more.flaky].concat(),
                doubtful: [sorted.doubtful, more.doubtful].concat(),
            };
            last = &whole.run;
        }
    }

    let not_run = passed_before().filter(|id| !is_in_scope(code, id)).count() + baseline.unreached;
    let is_full = not_run == 0 && !baseline.cut_short && !code.run.cut_short && baseline.left_out.is_empty();
    let scope = Scope { kind: if is_full { ScopeKind::Full } else { ScopeKind::Affected }, not_run };
    let (name, again) = (CheckName::NoRegression, passed_before().filter(|id| code.run.passed(id)).count());
    let check = match sorted.broken.iter().min_by_key(|id| id.name().is_some()) {
        Some(first) => {
            name.violation(format!("it breaks {}: {}", count(sorted.broken.len(), "test"), fate(last, first)))
        }
        None if !only_with_edits.is_empty() => {
            name.abstain(format!("its code breaks the original {}", list(&only_with_edits)))
        }
        None if !sorted.doubtful.is_empty() => {
            name.abstain(format!("{} failed now and then with the patch, and never without it", list(&sorted.doubtful)))
        }
        None => {
            let mut detail = match again {
                0 if renumbered.is_empty() => "no other test passed before".to_owned(),
                _ => format!("{} passed before and after", count(again, "test")),
            };
            detail.extend(
                (!renumbered.is_empty()).then(|| format!("; passed again under another number: {}", list(&renumbered))),
            );
            detail.extend((!sorted.flaky.is_empty()).then(|| format!("; left out as flaky: {}", list(&sorted.flaky))));
            detail.extend((not_run > 0).then(|| format!("; {not_run} did not run within the proof's budget")));
            name.satisfied(detail)
        }
    };
    Ok(Regression { check, scope, broken: sorted.broken, only_with_edits })
}

/// Reruns apparent regressions on both trees: alone first, and in the suite if that settles nothing.
fn sort(session: &Session, claim: &Claim, side: &Side, suspects: Vec<TestId>) -> Result<Sorted, EngineError> {
    let mut sorted = Sorted::default();
    if suspects.is_empty() {
        return Ok(sorted);
    }
    // What is no test of the baseline's, such as a file's own error, is well as long as it does not fail.
    let is_well = |run: &Run, id: &TestId| {
        if claim.baseline.results.contains_key(id) { run.passed(id) } else { run.failure(id).is_none() }
    };
    let alone = &suspects[..suspects.len().min(RERUN_ALONE)];
    let runs = session.run_all(&super::targets::repeats(session, claim.base, &side.tree, alone))?;
    let wells = |runs: &[Run], id: &TestId| runs.iter().filter(|run| is_well(run, id)).count();
    let (before, after) = runs.split_at(2);
    if alone.iter().any(|id| wells(before, id) == 2 && wells(after, id) == 0) {
        sorted.broken = suspects.into_iter().filter(|id| wells(before, id) != 1 && wells(after, id) < 2).collect();
        return Ok(sorted);
    }

    let unpatched = RunRequest { patch: claim.base.patch.clone(), deadline: None, ..side.request.clone() };
    let suites = session.run_all(&[unpatched, RunRequest { deadline: None, ..side.request.clone() }])?;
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
