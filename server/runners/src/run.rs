//! A cold run: what is asked, and what it showed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use redgreen_core::{Bytes, Cancel, Coverage, Events, Patch, RelPath, Status, TestCounts, TestId, TestResult};
use serde::Serialize;

#[derive(Clone, Default)]
pub struct RunRequest {
    /// How the tree differs from the files on disk.
    pub patch: Patch,
    /// `None` for all.
    pub tests: Option<Vec<TestId>>,
    /// Tests to leave out, matched exactly. A file's id leaves out that file.
    pub skip: Vec<TestId>,
    pub coverage: bool,
    /// The job's first run, of the user's own tree: the only one that may write the persistent cache.
    pub first: bool,
    /// The run is part of a proof.
    pub proof: bool,
    /// Stands for what an adapter pins to make runs repeatable, such as the order of a set. Another seed varies that.
    pub seed: u32,
    /// What an experiment holds fixed beyond that.
    pub conditions: Conditions,
    /// The runner writes the snapshots that differ, and the run has them as `written`.
    pub writes_snapshots: bool,
    /// The run says what its tests have left changed, where its probe can see that.
    pub notes_leftovers: bool,
    /// The limit for one test, in place of the suite's.
    pub test_timeout: Option<Duration>,
    /// When to stop and return what there is. In the background it is put off while the run waits for a processor.
    pub deadline: Option<Instant>,
    /// Brings the deadline forward to now.
    pub stop: Cancel,
    /// Told the counts as they grow.
    pub events: Events,
}

/// What a test may depend on besides its code. `None` leaves a thing as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Conditions {
    /// The seed of the runtime's own random numbers, at the start of each test.
    pub random: Option<u32>,
    /// The time at which each test starts, in seconds since 1970.
    pub clock: Option<u64>,
    pub zone: Option<&'static str>,
}

impl RunRequest {
    /// Whether the runner also checks coverage thresholds and type tests. Those are set for the whole suite, and a
    /// coverage tool cannot measure beside the probe.
    pub(crate) fn makes_all_checks(&self) -> bool {
        self.first && !self.coverage && !self.proof && self.tests.is_none() && self.skip.is_empty()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub results: BTreeMap<TestId, TestResult>,
    /// The lines that ran while modules or classes were being initialised.
    pub load_coverage: Coverage,
    /// The files of the tree that were loaded or read.
    pub loaded: BTreeSet<RelPath>,
    /// Loaded sources outside the tree, which could be other copies of its files.
    pub foreign: BTreeSet<String>,
    /// The parts of the runner that project code replaced.
    pub tampered: BTreeSet<String>,
    /// The tests, snapshots and runner settings that the run itself created, changed or deleted.
    pub rewritten: Vec<RelPath>,
    /// Their content, if the request was to write snapshots.
    pub written: Vec<(RelPath, Bytes)>,
    /// The variables that tests have left changed, if the request asked.
    pub leftovers: BTreeSet<String>,
    /// The deadline came before the end.
    pub cut_short: bool,
    /// How many tests the deadline kept from running, as far as their runner had listed them.
    pub unreached: usize,
    /// In a job's first run, a sentence on each project whose tests cannot be run here.
    pub left_out: Vec<String>,
    /// Installing dependencies would help one of those.
    pub lacks_dependencies: bool,
    /// The runtimes and runners, as they name themselves.
    pub versions: BTreeMap<String, String>,
    /// In a job's first run, the end of each runner's console text.
    pub output: String,
    pub seconds: f64,
    /// How much of that time it only waited for a processor.
    pub waited: Duration,
}

impl Run {
    /// Absent is never passed, and neither is a pass on retry.
    pub fn passed(&self, id: &TestId) -> bool {
        self.results.get(id).is_some_and(|result| result.status == Status::Passed && !result.retried)
    }

    pub fn failure(&self, id: &TestId) -> Option<&TestResult> {
        self.results.get(id).filter(|result| result.status == Status::Failed)
    }

    /// Why a test is red: its own failure or, if it never ran, that of its file or project.
    pub fn cause(&self, id: &TestId) -> Option<&TestResult> {
        if self.results.contains_key(id) {
            self.failure(id)
        } else {
            self.failures().find(|result| result.id.includes(id))
        }
    }

    /// Whether a test passed. A file or a project is green if it has a test that passed, and none that failed.
    pub fn is_green(&self, id: &TestId) -> bool {
        let holds = |result: &TestResult| id.includes(&result.id);
        self.passed(id) || (!self.results.contains_key(id) && self.passes().any(holds) && !self.failures().any(holds))
    }

    pub fn failures(&self) -> impl Iterator<Item = &TestResult> {
        self.results.values().filter(|result| result.status == Status::Failed)
    }

    pub fn passes(&self) -> impl Iterator<Item = &TestResult> {
        self.results.values().filter(|result| result.status == Status::Passed && !result.retried)
    }

    pub fn counts(&self) -> TestCounts {
        let count = |status| self.results.values().filter(|result| result.status == status).count();
        TestCounts { passed: count(Status::Passed), failed: count(Status::Failed), skipped: count(Status::Skipped) }
    }

    /// Folds in one more report of a test. The worst outcome wins, and of equals the first.
    pub(crate) fn record(&mut self, mut result: TestResult) {
        if let Some(mut earlier) = self.results.remove(&result.id) {
            if earlier.status >= result.status {
                std::mem::swap(&mut earlier, &mut result);
            }
            result.seconds += earlier.seconds;
            result.retried |= earlier.retried;
            result.line = result.line.or(earlier.line);
            result.skip_reason = result.skip_reason.or(earlier.skip_reason);
            result.coverage.merge(earlier.coverage);
        }
        self.results.insert(result.id.clone(), result);
    }
}
