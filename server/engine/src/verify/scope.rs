//! Chooses the tests that guard a patch when the whole suite does not fit the proof's budget.
//!
//! Invariant: coverage only says which tests cannot be left out. What is left of the budget goes to the others.

use std::collections::BTreeSet;
use std::time::Duration;

use redgreen_core::{FileChange, Patch, RelPath, Status, TestId, TestResult};
use redgreen_runners::Run;
use tracing::debug;

use super::claim::ProofRequest;
use super::split::Split;
use crate::project::Project;
use crate::project::outline::{Outline, differing, top_key};
use crate::project::tree::parse;

/// A run that was expected to fit gets this many budgets, so that a busy machine does not cut it just short.
const SLACK: u32 = 2;
/// At least this share of the budget may go to tests that the patch is not known to reach.
const MIN_OPTIONAL_SHARE: f64 = 0.1;

pub(super) struct Plan {
    /// `None` for the whole suite.
    pub tests: Option<BTreeSet<TestId>>,
    /// The tests that the patch may turn green, and the files of its own tests. They run however long that takes.
    pub targets: Vec<TestId>,
    /// The passing tests that the patch may break. Without all of them there is no proof.
    pub needed: BTreeSet<TestId>,
    /// Coverage shows which tests the patch can reach.
    pub is_confined: bool,
    pub time: Duration,
}

impl Plan {
    pub fn selects(&self, id: &TestId) -> bool {
        let Some(tests) = &self.tests else { return true };
        tests.contains(id) || self.targets.iter().any(|target| target.includes(id))
    }
}

/// A test that did not fail before the patch.
struct Guard<'a> {
    id: &'a TestId,
    seconds: f64,
    is_needed: bool,
}

pub(super) fn plan(project: &Project, request: &ProofRequest, split: &Split) -> Plan {
    let baseline = request.baseline;
    let budget = project.settings.proof_budget;
    let is_test_file = |file: &RelPath| project.suite.is_test_file(file);
    let test_files: BTreeSet<RelPath> = baseline.results.keys().map(TestId::file).collect();
    let is_confined = split.whole.files().all(|(file, change)| {
        // The old tests are judged without a new file, and a file's own tests run with any change to it.
        let is_new_or_runs = change.before.is_none() || test_files.contains(file);
        (is_test_file(file) && is_new_or_runs) || changes_only_covered_bodies(baseline, file, change)
    });

    let mut targets: Vec<TestId> = baseline.failures().map(|test| test.id.clone()).collect();
    for (file, change) in split.tests.files() {
        if is_test_file(file) && change.after.is_some() {
            targets.push(TestId::new(file.as_str()));
        }
    }
    targets.extend_from_slice(request.claim.required());

    let mut guards = Vec::new();
    for test in baseline.results.values().filter(|test| test.status != Status::Failed) {
        let is_needed = test.status == Status::Passed && (!is_confined || runs_changed_file(test, &request.patch));
        guards.push(Guard { id: &test.id, seconds: test.seconds, is_needed });
    }
    let needed = guards.iter().filter(|guard| guard.is_needed).map(|guard| guard.id.clone()).collect();

    let mut tests = None;
    if baseline.cut_short || baseline.seconds > budget.as_secs_f64() {
        let known = guards.len();
        let chosen = fit_to_budget(guards, baseline, budget);
        debug!(chosen = chosen.len(), known, is_confined, ?budget, "the suite does not fit the proof's budget");
        tests = Some(targets.iter().cloned().chain(chosen).collect());
    }
    Plan { tests, targets, needed, is_confined, time: budget * SLACK }
}

/// Whether the coverage of this test has a line of a file that the patch changes.
pub(super) fn runs_changed_file(test: &TestResult, patch: &Patch) -> bool {
    patch.paths().any(|file| !test.coverage.lines(file).is_empty())
}

fn fit_to_budget(mut guards: Vec<Guard>, baseline: &Run, budget: Duration) -> Vec<TestId> {
    let in_tests: f64 = guards.iter().map(|guard| guard.seconds).sum();
    let overhead = (baseline.seconds - in_tests).max(0.0);
    // Tests that run side by side take less than the sum of their times.
    if in_tests > baseline.seconds {
        for guard in &mut guards {
            guard.seconds *= baseline.seconds / in_tests;
        }
    }
    let mut optional_seconds = budget.as_secs_f64() * MIN_OPTIONAL_SHARE;
    // A first run that was cut short has spent a whole budget on these same tests already.
    if !baseline.cut_short {
        optional_seconds = optional_seconds.max(budget.as_secs_f64() - overhead);
    }
    choose(guards, optional_seconds, (budget * SLACK).as_secs_f64())
}

/// Constants, imports, data, and code that runs as a module loads or in some child processes are credited to no test.
fn changes_only_covered_bodies(baseline: &Run, file: &RelPath, change: &FileChange) -> bool {
    let Some(before) = parse(file, change.before.as_ref()) else { return false };
    let Some(after) = parse(file, change.after.as_ref()) else { return false };
    let outline = Outline::of(&before);
    let parts_of = |lines: &[u32]| lines.iter().map(|&line| outline.owner(line)).collect::<BTreeSet<_>>();
    let mut covered = BTreeSet::new();
    for test in baseline.results.values() {
        covered.extend(parts_of(test.coverage.lines(file)));
    }
    let at_load = parts_of(baseline.load_coverage.lines(file));
    let changed = differing(&outline.parts, &Outline::of(&after).parts);
    !changed.contains(&top_key(file)) && changed.is_subset(&covered) && changed.is_disjoint(&at_load)
}

/// The quickest first: the needed tests within `needed_seconds`, and the others while all fit `optional_seconds`.
fn choose(mut guards: Vec<Guard>, optional_seconds: f64, needed_seconds: f64) -> Vec<TestId> {
    guards.sort_by(|a, b| b.is_needed.cmp(&a.is_needed).then(a.seconds.total_cmp(&b.seconds)));
    let mut chosen = Vec::new();
    let mut seconds = 0.0;
    for guard in guards {
        let limit = if guard.is_needed { needed_seconds } else { optional_seconds };
        if seconds + guard.seconds < limit {
            seconds += guard.seconds;
            chosen.push(guard.id.clone());
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use redgreen_core::{Coverage, TestError};

    use super::*;

    #[test]
    fn needed_tests_come_first_and_the_quickest_others_fill_the_budget() {
        let ids = ["slow", "quick", "needed", "needed_and_slow"].map(TestId::new);
        let facts = [(8.0, false), (1.0, false), (2.0, true), (9.0, true)];
        for (optional, needed, want) in [
            (30.0, 60.0, "needed needed_and_slow quick slow"),
            (15.0, 30.0, "needed needed_and_slow quick"),
            (7.0, 14.0, "needed needed_and_slow"),
            (4.0, 8.0, "needed quick"),
            (0.0, 1.0, ""),
        ] {
            let guards = ids.iter().zip(facts).map(|(id, (seconds, is_needed))| Guard { id, seconds, is_needed });
            let chosen: Vec<String> =
                choose(guards.collect(), optional, needed).iter().map(TestId::to_string).collect();
            assert_eq!(chosen.join(" "), want);
        }
    }

    #[test]
    fn only_a_change_to_bodies_that_tests_run_is_confined() {
        let code =
            "RATE = 2\n\ndef ran():\n    return 1\n\ndef unseen():\n    return 3\n\ndef at_load():\n    return 4\n";
        let file = RelPath::new("m.py").unwrap();
        let coverage = |lines: &[u32]| {
            let mut coverage = Coverage::default();
            coverage.add(file.clone(), lines.iter().copied());
            coverage
        };
        let id = TestId::new("t.py::a");
        let test = TestResult { coverage: coverage(&[4, 10]), ..TestResult::failed(id.clone(), TestError::default()) };
        let run = Run { results: [(id, test)].into(), load_coverage: coverage(&[1, 3, 6, 9, 10]), ..Run::default() };
        for (old, want) in [("return 1", true), ("RATE = 2", false), ("return 3", false), ("return 4", false)] {
            let after = code.replace(old, &format!("{old}0"));
            let change = FileChange::new(Some(code.as_bytes().into()), Some(after.as_bytes().into()));
            assert_eq!(changes_only_covered_bodies(&run, &file, &change), want, "{old}");
        }
    }
}
