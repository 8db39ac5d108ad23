//! The coverage map: what each test ran, what has changed since, and so which tests are due.
//!
//! Invariant: a test stays due until a cold run has reported it. Time counts in generations, one for each state of the
//! files, so a run that is stopped, or a restart, loses nothing and makes nothing seem current. Being due is a
//! guess that saves time. Only `is_confirmed` says that no test is left to run.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Failure, RelPath, Status, TestCounts, TestId, TestResult};
use redgreen_runners::{Run, RunRequest};
use redgreen_sandbox::Stamp;
use serde::{Deserialize, Serialize};

use crate::observe;
use crate::project::outline::{Key, Outline, Parts, file_key, top_key};
use crate::project::tree::Tree;

/// What a runner takes to load a test file, where its tests' own times do not show it.
const FILE_SECONDS: f64 = 0.1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CoverageMap {
    pub generation: u64,
    /// Names the settings and runners that the tests ran with.
    #[serde(rename = "basis")]
    pub settings_hash: u64,
    pub files: BTreeMap<RelPath, FileState>,
    pub tests: BTreeMap<TestId, MappedTest>,
    /// When each file last changed.
    pub changed_files: BTreeMap<Key, u64>,
    /// When each part of a file last changed.
    pub changed_parts: BTreeMap<Key, u64>,
    /// When anything that tests may use last changed.
    pub changed: u64,
    /// When something last changed that any test may depend on.
    #[serde(rename = "doubted")]
    pub invalidated: u64,
    /// When a run of the whole suite last reached its end, and so has listed every test.
    #[serde(rename = "swept")]
    pub fully_run: u64,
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
pub struct FileState {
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
pub struct MappedTest {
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
    /// And its launch configuration for a debugger.
    #[serde(skip)]
    pub debug: Option<serde_json::Value>,
    /// It has run since anything last changed.
    #[serde(skip)]
    pub is_current: bool,
    #[serde(skip)]
    pub failure: Option<Failure>,
}

impl CoverageMap {
    /// Something has changed, so every test is to run again in the end.
    pub fn unconfirm(&mut self) {
        for test in self.tests.values_mut() {
            test.is_current = false;
        }
        self.is_confirmed = false;
        self.has_incidental_change = false;
    }

    pub fn is_due(&self, test: &MappedTest) -> bool {
        // A test that shows no line outside its own file does its work in another process, or on data.
        let is_opaque = test.status == Status::Passed && test.files.len() <= 1;
        test.ran < self.invalidated
            || (test.ran < self.changed && (is_opaque || test.status == Status::Failed))
            || is_newer(&self.changed_files, &test.files, test.ran)
    }

    /// Whether it ran code that has changed since, and not merely a file that has.
    pub fn ran_changed_code(&self, test: &MappedTest) -> bool {
        is_newer(&self.changed_parts, &test.parts, test.ran)
    }

    /// Without those whose file or project is known not to load as it is now.
    pub fn due(&self) -> impl Iterator<Item = (&TestId, &MappedTest)> {
        let mut broken = Vec::new();
        for (id, test) in &self.tests {
            if id.name().is_none() && test.status == Status::Failed && !self.is_due(test) {
                broken.push(id);
            }
        }
        self.tests.iter().filter(move |(id, test)| self.is_due(test) && !broken.iter().any(|it| it.includes(id)))
    }

    pub fn has_due(&self) -> bool {
        self.needs_full_run() || self.due().next().is_some()
    }

    /// Whether there may be tests that the map does not know, or a failure that only a whole run can take back.
    pub fn needs_full_run(&self) -> bool {
        self.fully_run < self.invalidated
            || self.due().any(|(id, _)| id.name().is_none() && !self.files.contains_key(&id.file()))
    }

    pub fn counts(&self) -> TestCounts {
        let count = |status| self.tests.values().filter(|test| test.status == status).count();
        TestCounts { passed: count(Status::Passed), failed: count(Status::Failed), skipped: count(Status::Skipped) }
    }

    pub fn has_tests_in(&self, file: &RelPath) -> bool {
        self.tests_in(file).next().is_some()
    }

    pub fn tests_in(&self, file: &RelPath) -> impl Iterator<Item = (&TestId, &MappedTest)> {
        let after = self.tests.range(TestId::new(file.as_str())..);
        after.take_while(|(id, _)| id.as_str().starts_with(file.as_str())).filter(|(id, _)| id.file() == *file)
    }

    /// The ids that leave out every test which is not due: a whole file where they can.
    pub fn not_due(&self) -> Vec<TestId> {
        let with_due_tests: BTreeSet<RelPath> = self.due().map(|(id, _)| id.file()).collect();
        let mut ids = BTreeSet::new();
        for (id, test) in &self.tests {
            let file = id.file();
            if !self.is_due(test) && self.files.contains_key(&file) {
                ids.insert(if with_due_tests.contains(&file) { id.clone() } else { TestId::new(file.as_str()) });
            }
        }
        ids.into_iter().collect()
    }

    /// Takes in a run of `tree`, which is the state that the map was last brought in step with.
    pub fn record(&mut self, tree: &Tree, request: &RunRequest, run: &Run) {
        let mut outlines = Outlines { tree, by_file: BTreeMap::new() };
        for (file, lines) in run.load_coverage.files() {
            self.at_load.extend(outlines.parts_of(file, lines));
        }
        self.loaded.extend(run.loaded.iter().cloned());
        for result in run.results.values() {
            self.record_test(result, request, &mut outlines);
        }
        for (file, outline) in outlines.by_file {
            if let Some(known) = self.files.get_mut(&file) {
                known.parts = outline.map(|outline| outline.parts);
            }
        }
        if run.cut_short {
            return;
        }
        self.drop_absent(request, run);
        if request.tests.is_none() && request.coverage {
            self.fully_run = self.generation;
        }
        if request.tests.is_none() && request.skip.is_empty() {
            self.is_confirmed = true;
            self.has_incidental_change = false;
        }
    }

    fn record_test(&mut self, result: &TestResult, request: &RunRequest, outlines: &mut Outlines) {
        let own_file = result.id.file();
        let has_failed = result.status == Status::Failed;
        let mut files = BTreeSet::from([file_key(&own_file)]);
        let mut parts = BTreeSet::from([top_key(&own_file)]);
        for (file, lines) in result.coverage.files() {
            files.insert(file_key(file));
            parts.extend(outlines.parts_of(file, lines));
        }
        let old = self.tests.remove(&result.id);
        let mut cold_only = false;
        if let Some(old) = &old {
            // A test that fails has stopped short of code that it runs again once it is mended.
            if has_failed || !request.coverage {
                files.extend(&old.files);
                parts.extend(&old.parts);
            }
            let fails_only_warm = old.failed_warm == Some(self.generation) && result.status == Status::Passed;
            cold_only = old.cold_only || fails_only_warm;
        }
        let same_verdict = old.filter(|old| old.status == result.status);
        // A test can depend on those before it, so among other neighbours it may have another verdict.
        self.is_confirmed &= same_verdict.is_some();
        let test = MappedTest {
            status: result.status,
            line: result.line,
            seconds: result.seconds,
            ran: if request.coverage { self.generation } else { same_verdict.map_or(0, |old| old.ran) },
            files: files.into_iter().collect(),
            parts: parts.into_iter().collect(),
            cold_only,
            failed_warm: None,
            rerun: None,
            debug: None,
            is_current: true,
            failure: if has_failed { Some(observe::failure(result)) } else { None },
        };
        self.tests.insert(result.id.clone(), test);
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

/// The outlines of the files that a run has covered, each made once.
struct Outlines<'a> {
    tree: &'a Tree,
    by_file: BTreeMap<RelPath, Option<Outline>>,
}

impl Outlines<'_> {
    fn parts_of(&mut self, file: &RelPath, lines: &[u32]) -> BTreeSet<Key> {
        let make = || self.tree.source(file).map(|source| Outline::of(&source));
        match self.by_file.entry(file.clone()).or_insert_with(make) {
            Some(outline) => lines.iter().map(|&line| outline.owner(line)).collect(),
            None => BTreeSet::new(),
        }
    }
}

fn is_newer(changed: &BTreeMap<Key, u64>, keys: &[Key], ran: u64) -> bool {
    keys.iter().any(|key| changed.get(key).is_some_and(|&when| when > ran))
}

/// About how long these tests take, once their runner has started.
pub fn seconds<'a>(tests: impl Iterator<Item = (&'a TestId, &'a MappedTest)>) -> f64 {
    let mut files = BTreeSet::new();
    let mut total = 0.0;
    for (id, test) in tests {
        let loading = if files.insert(id.file()) { FILE_SECONDS } else { 0.0 };
        total += test.seconds + loading;
    }
    total
}
