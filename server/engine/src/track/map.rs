//! The coverage map: what each test ran, what has changed since, and so which tests are due.
//!
//! Invariant: a test stays due until a cold run has reported it. Time counts in generations, one for each state of the
//! files, so a run that is stopped, or a restart, loses nothing and makes nothing seem current. Being due is a
//! guess that saves time. Only `is_confirmed` says that no test is left to run.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Failure, RelPath, Status, TestCounts, TestId};
use redgreen_runners::{Run, RunRequest};
use redgreen_sandbox::Stamp;
use serde::{Deserialize, Serialize};

use crate::project::outline::{Key, Outline, Parts, file_key, top_key};
use crate::project::tree::Tree;

/// What a runner takes to load a test file, where its tests' own times do not show it.
const FILE_SECONDS: f64 = 0.1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Map {
    pub generation: u64,
    /// Names the settings and runners that the tests ran with.
    pub basis: u64,
    pub files: BTreeMap<RelPath, Print>,
    pub tests: BTreeMap<TestId, Test>,
    /// When each file last changed.
    pub changed_files: BTreeMap<Key, u64>,
    /// When each part of a file last changed.
    pub changed_parts: BTreeMap<Key, u64>,
    /// When anything that tests may use last changed.
    pub changed: u64,
    /// When something last changed that any test may depend on.
    pub doubted: u64,
    /// When a run of the whole suite last reached its end, and so has listed every test.
    pub swept: u64,
    /// The parts that ran while modules were being loaded.
    pub at_load: BTreeSet<Key>,
    pub loaded: BTreeSet<RelPath>,
    /// The whole suite has run since anything last changed.
    #[serde(skip)]
    pub is_confirmed: bool,
    /// Something has changed that no test is known to use. It waits for the next pass, or a log that is being written
    /// would keep a long suite from ever reaching its end.
    #[serde(skip)]
    pub has_incidental_change: bool,
}

/// A file as it was last seen.
#[derive(Clone, Serialize, Deserialize)]
pub struct Print {
    /// `None` for an unsaved text.
    pub stamp: Option<Stamp>,
    pub content: u64,
    /// Unlike `content`, this differs with the encoding.
    #[serde(default)]
    pub bytes: u64,
    /// Known once a test has run one of its lines.
    pub parts: Option<Parts>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Test {
    pub status: Status,
    pub line: Option<u32>,
    pub seconds: f64,
    /// The generation that it last ran in.
    pub ran: u64,
    pub files: Vec<Key>,
    pub parts: Vec<Key>,
    /// It has failed on a warm worker and then passed cold, so workers are not believed about it.
    pub cold_only: bool,
    /// A warm worker has seen it fail on the files of this generation.
    #[serde(skip)]
    pub failed_warm: Option<u64>,
    /// For a failing test, the command that runs it in a terminal.
    pub rerun: Option<String>,
    /// It has run since anything last changed.
    #[serde(skip)]
    pub is_current: bool,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

impl Map {
    /// Something has changed, so every test is to run again in the end.
    pub fn unconfirm(&mut self) {
        for test in self.tests.values_mut() {
            test.is_current = false;
        }
        self.is_confirmed = false;
        self.has_incidental_change = false;
    }

    pub fn is_due(&self, test: &Test) -> bool {
        // A test that shows no line outside its own file does its work in another process, or on data.
        let is_blind = test.status == Status::Passed && test.files.len() <= 1;
        test.ran < self.doubted
            || (test.ran < self.changed && (is_blind || test.status == Status::Failed))
            || is_newer(&self.changed_files, &test.files, test.ran)
    }

    /// Whether it ran code that has changed since, and not merely a file that has.
    pub fn is_hit(&self, test: &Test) -> bool {
        is_newer(&self.changed_parts, &test.parts, test.ran)
    }

    /// Without those whose file or project is known not to load as it is now.
    pub fn due(&self) -> impl Iterator<Item = (&TestId, &Test)> {
        let is_broken = |(id, test): &(&TestId, &Test)| id.name().is_none() && test.status == Status::Failed;
        let broken: Vec<_> = self.tests.iter().filter(is_broken).filter(|(_, test)| !self.is_due(test)).collect();
        self.tests.iter().filter(move |(id, test)| self.is_due(test) && !broken.iter().any(|(it, _)| it.includes(id)))
    }

    /// Whether there may be tests that the map does not know, or a failure that only a whole run can take back.
    pub fn needs_sweep(&self) -> bool {
        self.swept < self.doubted
            || self.due().any(|(id, _)| id.name().is_none() && !self.files.contains_key(&id.file()))
    }

    pub fn counts(&self) -> TestCounts {
        let count = |status| self.tests.values().filter(|test| test.status == status).count();
        TestCounts { passed: count(Status::Passed), failed: count(Status::Failed), skipped: count(Status::Skipped) }
    }

    pub fn has_tests_in(&self, file: &RelPath) -> bool {
        self.tests_in(file).next().is_some()
    }

    pub fn tests_in(&self, file: &RelPath) -> impl Iterator<Item = (&TestId, &Test)> {
        let after = self.tests.range(TestId::new(file.as_str())..);
        after.take_while(|(id, _)| id.as_str().starts_with(file.as_str())).filter(|(id, _)| id.file() == *file)
    }

    /// The ids that leave out every test which is not due: a whole file where they can.
    pub fn current(&self) -> Vec<TestId> {
        let open: BTreeSet<RelPath> = self.due().map(|(id, _)| id.file()).collect();
        let name = |id: &TestId| if open.contains(&id.file()) { id.clone() } else { TestId::new(id.file().as_str()) };
        let current = self.tests.iter().filter(|(id, test)| !self.is_due(test) && self.files.contains_key(&id.file()));
        current.map(|(id, _)| name(id)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Takes in a run of `tree`, which is the state that the map was last brought in step with.
    pub fn record(&mut self, tree: &Tree, request: &RunRequest, run: &Run) {
        let mut outlines = BTreeMap::new();
        let mut parts_of = |file: &RelPath, lines: &[u32]| -> BTreeSet<Key> {
            let outline = outlines.entry(file.clone()).or_insert_with(|| tree.source(file).map(|it| Outline::of(&it)));
            outline.iter().flat_map(|outline| lines.iter().map(|&line| outline.owner(line))).collect()
        };
        self.at_load.extend(run.load_coverage.files().flat_map(|(file, lines)| parts_of(file, lines)));
        self.loaded.extend(run.loaded.iter().cloned());
        for (id, result) in &run.results {
            let (own, old) = (id.file(), self.tests.remove(id));
            let (mut files, mut parts) = (BTreeSet::from([file_key(&own)]), BTreeSet::from([top_key(&own)]));
            for (file, lines) in result.coverage.files() {
                files.insert(file_key(file));
                parts.extend(parts_of(file, lines));
            }
            // A test that fails has stopped short of code that it runs again once it is mended.
            if let Some(old) = old.as_ref().filter(|_| !request.coverage || result.status == Status::Failed) {
                files.extend(&old.files);
                parts.extend(&old.parts);
            }
            let is_belied = |old: &Test| old.failed_warm == Some(self.generation) && result.status == Status::Passed;
            let same_verdict = old.as_ref().filter(|old| old.status == result.status);
            // A test can depend on those before it, so among other neighbours it may have another verdict.
            self.is_confirmed &= same_verdict.is_some();
            let test = Test {
                status: result.status,
                line: result.line,
                seconds: result.seconds,
                ran: if request.coverage { self.generation } else { same_verdict.map_or(0, |old| old.ran) },
                files: files.into_iter().collect(),
                parts: parts.into_iter().collect(),
                cold_only: old.as_ref().is_some_and(|old| old.cold_only || is_belied(old)),
                failed_warm: None,
                rerun: None,
                is_current: true,
                failure: (result.status == Status::Failed).then(|| crate::observe::failure(result)),
            };
            self.tests.insert(id.clone(), test);
        }
        for (file, outline) in outlines {
            if let Some(print) = self.files.get_mut(&file) {
                print.parts = outline.map(|outline| outline.parts);
            }
        }
        if !run.cut_short {
            self.drop_absent(request, run);
            if request.tests.is_none() && request.coverage {
                self.swept = self.generation;
            }
            if request.tests.is_none() && request.skip.is_empty() {
                self.is_confirmed = true;
                self.has_incidental_change = false;
            }
        }
    }

    /// A test whose file did not load, or whose project did not build, is not gone. It keeps what is known of it.
    fn drop_absent(&mut self, request: &RunRequest, run: &Run) {
        let skipped: BTreeSet<&str> = request.skip.iter().map(TestId::as_str).collect();
        let broken: Vec<&TestId> = run.failures().map(|result| &result.id).filter(|id| id.name().is_none()).collect();
        self.tests.retain(|id, _| {
            let asked = request.tests.as_ref().is_none_or(|tests| tests.iter().any(|test| test.includes(id)));
            !asked
                || run.results.contains_key(id)
                || skipped.contains(id.as_str())
                || skipped.contains(id.file().as_str())
                || (id.name().is_some() && broken.iter().any(|holder| holder.includes(id)))
        });
    }
}

fn is_newer(changed: &BTreeMap<Key, u64>, keys: &[Key], ran: u64) -> bool {
    keys.iter().any(|key| changed.get(key).is_some_and(|&when| when > ran))
}

/// About how long these tests take, once their runner has started.
pub fn seconds<'a>(tests: impl Iterator<Item = (&'a TestId, &'a Test)>) -> f64 {
    let mut files = BTreeSet::new();
    tests.map(|(id, test)| test.seconds + if files.insert(id.file()) { FILE_SECONDS } else { 0.0 }).sum()
}
