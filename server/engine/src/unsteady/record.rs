//! Remembers how often each test has failed on the present files.
//!
//! Invariant: the record alone calls no test flaky, as what is installed may have changed between its runs.

use std::collections::BTreeMap;

use redgreen_core::{Status, TestId, digest};
use redgreen_runners::Run;
use serde::{Deserialize, Serialize};
use tracing::warn;

use crate::project::Project;
use crate::store::Store;

const NAME: &str = "verdicts";
const MAX_TESTS: usize = 200;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Rate {
    pub failures: usize,
    pub runs: usize,
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    files: String,
    /// How often the whole suite has run.
    suites: usize,
    /// The tests that have failed, by a digest of the id, which can hold a secret.
    tests: BTreeMap<String, Rate>,
}

fn files(project: &Project) -> String {
    digest(project.mirror.snapshot() + &project.tree.patch.to_diff())
}

/// Losing the record loses no result, so an error is only logged.
fn change(project: &Project, change: impl Fn(&mut Record)) {
    let files = files(project);
    let update = |known: Record| {
        let mut record =
            if known.files == files { known } else { Record { files: files.clone(), ..Record::default() } };
        change(&mut record);
        record
    };
    if let Err(error) =
        Store::open(&project.job.host).and_then(|store| store.update(project.mirror.root(), NAME, update))
    {
        warn!(%error, "the verdicts are not kept");
    }
}

pub(crate) fn note_run(project: &Project, run: &Run) {
    change(project, |record| {
        for test in run.results.values().filter(|test| test.status != Status::Skipped) {
            let (key, has_failed) = (digest(test.id.as_str()), test.status == Status::Failed);
            if record.tests.contains_key(&key) || (has_failed && record.tests.len() < MAX_TESTS) {
                let rate = record.tests.entry(key).or_insert(Rate { failures: 0, runs: record.suites });
                *rate = Rate { failures: rate.failures + usize::from(has_failed), runs: rate.runs + 1 };
            }
        }
        record.suites += usize::from(project.job.tests.is_empty() && !run.cut_short);
    });
}

pub(crate) fn note_runs(project: &Project, test: &TestId, failures: usize, runs: usize) {
    change(project, |record| {
        let rate = record.tests.entry(digest(test.as_str())).or_default();
        *rate = Rate { failures: rate.failures + failures, runs: rate.runs + runs };
    });
}

/// Those of the tests that have both failed and passed on the present files.
pub(crate) fn wavering<'t>(project: &Project, tests: impl IntoIterator<Item = &'t TestId>) -> Vec<(&'t TestId, Rate)> {
    let record: Option<Record> =
        Store::open(&project.job.host).and_then(|it| it.get(project.mirror.root(), NAME)).unwrap_or_default();
    let Some(record) = record.filter(|it| !it.tests.is_empty() && it.files == files(project)) else {
        return Vec::new();
    };
    let rated = tests.into_iter().filter_map(|id| Some((id, *record.tests.get(&digest(id.as_str()))?)));
    rated.filter(|(_, rate)| 0 < rate.failures && rate.failures < rate.runs).collect()
}
