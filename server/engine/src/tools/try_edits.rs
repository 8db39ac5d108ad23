//! The tool `try_edits`: which tests pass with some edits, warm where that can be trusted.
//!
//! Invariant: a test that fails warm is reported only if, without the edits, it ends there as it did cold.

use std::collections::BTreeSet;
use std::time::Instant;

use redgreen_core::words::{brief, count, list, one_line};
use redgreen_core::{Patch, RelPath, TestError, TestId, TestResult, Tool};
use redgreen_runners::TrialOutcome;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{object, parse};
use super::warm_test::{ERROR_WIDTH, error_of};
use super::{Definition, RedactedProject, TextEdit, ToolError, Toolbox, WarmTest};
use crate::error::EngineError;
use crate::observe::failure;
use crate::project::delta_debug::lines_of;
use crate::project::tree::parse as parse_source;
use crate::trial::within_time;

pub(super) const DEFINITION: Definition = Definition { tool, answer };

/// Each failing test is a trial of its own.
const MAX_FAILING: usize = 12;
/// After so many, no further passing test is tried.
const MAX_BROKEN: usize = 4;

#[derive(Deserialize)]
struct Arguments {
    #[serde(default)]
    edits: Vec<TextEdit>,
    #[serde(default)]
    tests: Vec<String>,
}

/// What some edits do to the tests. Each failure has its error.
#[derive(Default)]
pub(crate) struct Tried {
    pub mended: Vec<TestId>,
    pub still_failing: Vec<(TestId, String)>,
    pub broken: Vec<(TestId, String)>,
    /// A test that still fails does so in another way.
    pub has_moved_failure: bool,
    pub still_passing: usize,
    pub seconds: f64,
}

fn tool() -> Tool {
    let about = "By default the failing tests, and the passing ones that run the edited code.";
    let tests = json!({"type": "array", "items": {"type": "string"}, "description": about});
    Tool {
        name: "try_edits",
        description: "Run tests with some edits, to any number of files, and keep nothing.",
        parameters: object(&[("edits", TextEdit::schema(TextEdit::FORMAT))], &[("tests", tests)]),
    }
}

pub(crate) struct EditsToTry {
    pub patch: Patch,
    pub names: Vec<String>,
}

impl EditsToTry {
    /// An error is a clause for whoever has called.
    pub fn read(redacted: &RedactedProject, arguments: &Value) -> Result<EditsToTry, String> {
        let Arguments { edits, tests: names } = parse(arguments)?;
        let patch = if edits.is_empty() { Patch::default() } else { redacted.patch(TextEdit::changes(&edits))? };
        Ok(EditsToTry { patch, names })
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let EditsToTry { patch, names } = EditsToTry::read(toolbox.redacted, arguments)?;
    let mut tests = Vec::new();
    for name in &names {
        tests.extend(toolbox.tests_named(name)?);
    }
    let tried = if names.is_empty() { toolbox.try_patch(&patch)? } else { toolbox.try_on(&patch, tests)? };
    Ok(tried.in_words())
}

impl Tried {
    pub fn in_words(&self) -> String {
        let mut lines = Vec::new();
        if !self.mended.is_empty() {
            lines.push(format!("Now passing: {}.", list(self.mended.iter().map(|id| format!("`{}`", id.short())))));
        }
        lines.extend(self.failures().iter().map(|failure| format!("{failure}.")));
        if self.broken.len() >= MAX_BROKEN {
            lines.push("More may be broken.".to_owned());
        } else if self.still_passing > 0 {
            lines.push(format!("Still passing: {}.", count(self.still_passing, "test")));
        }
        if lines.is_empty() { "No test was run; name some as `tests`.".to_owned() } else { lines.join("\n") }
    }

    /// A clause for each.
    pub fn failures(&self) -> Vec<String> {
        let still = self.still_failing.iter().map(|(id, error)| format!("`{}` still fails ({error})", id.short()));
        still.chain(self.broken.iter().map(|(id, error)| format!("it breaks `{}` ({error})", id.short()))).collect()
    }
}

impl<'a> Toolbox<'a> {
    /// On the failing tests, and on the passing ones that the patch could break.
    pub fn try_patch(&self, patch: &Patch) -> Result<Tried, EngineError> {
        let failing = self.failing.iter().filter_map(|id| self.baseline.results.get(id)).take(MAX_FAILING);
        self.try_on(patch, failing.chain(within_time(&self.guards(patch)).iter().copied()).collect())
    }

    /// The passing tests that run the functions which a patch changes, the quickest first.
    pub fn guards(&self, patch: &Patch) -> Vec<&'a TestResult> {
        let mut spans = Vec::new();
        // Coverage counts the lines of the files as they were at the baseline.
        let whole = self.since_baseline.map_or_else(|| patch.clone(), |earlier| earlier.then(patch));
        for (file, change) in whole.files() {
            let Some(source) = parse_source(file, change.before.as_ref()) else { continue };
            for edit in change.edits() {
                let function = source.function_at(*lines_of(source.text(), &edit).start());
                spans.push((file, function.map_or(1..=u32::MAX, |function| function.lines)));
            }
        }
        let is_guard = |test: &&TestResult| {
            spans.iter().any(|(file, lines)| test.coverage.touches(file, *lines.start(), *lines.end()))
        };
        let mut guards: Vec<&TestResult> = self.baseline.passes().filter(is_guard).collect();
        guards.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
        guards
    }

    /// `first`, and the tests of its runner that fail or run one of these files. One worker then serves most calls.
    pub fn tests_for_worker<'f>(
        &self,
        first: &TestResult,
        files: impl IntoIterator<Item = &'f RelPath>,
    ) -> Vec<TestId> {
        let suite = &self.project().suite;
        let files: BTreeSet<&RelPath> = files.into_iter().collect();
        let is_wanted = |test: &&TestResult| {
            (self.failing.contains(&test.id) || test.coverage.files().any(|(file, _)| files.contains(file)))
                && suite.runner_of(&test.id) == suite.runner_of(&first.id)
                && test.id != first.id
                && test.id.name().is_some()
        };
        let others = self.baseline.results.values().filter(is_wanted);
        std::iter::once(first).chain(others).map(|test| test.id.clone()).collect()
    }

    fn try_on(&self, patch: &Patch, tests: Vec<&TestResult>) -> Result<Tried, EngineError> {
        let started = Instant::now();
        let tried = match self.try_warm(patch, &tests)? {
            Some(tried) => tried,
            None => self.try_cold(patch, &tests)?,
        };
        Ok(Tried { seconds: started.elapsed().as_secs_f64(), ..tried })
    }

    /// `None` where only a cold run can tell, which also has the compiler's words and more time.
    fn try_warm(&self, patch: &Patch, tests: &[&TestResult]) -> Result<Option<Tried>, EngineError> {
        let project = self.project();
        let Some(first) = tests.first() else { return Ok(Some(Tried::default())) };
        let is_swappable = |file: &RelPath| project.is_own_code(file) && project.tree.source(file).is_some();
        let is_served = |test: &&TestResult| {
            test.id.name().is_some() && project.suite.runner_of(&test.id) == project.suite.runner_of(&first.id)
        };
        let is_as_tested = self.since_baseline.is_none_or(Patch::is_empty);
        if patch.is_empty() || !is_as_tested || !patch.paths().all(is_swappable) || !tests.iter().all(is_served) {
            return Ok(None);
        }
        let mut ids = self.tests_for_worker(first, patch.paths());
        let known: BTreeSet<TestId> = ids.iter().cloned().collect();
        ids.extend(tests.iter().map(|test| test.id.clone()).filter(|id| !known.contains(id)));
        let mut warm = WarmTest::new(self, &ids)?;

        let (failing, mut passing): (Vec<&TestResult>, Vec<_>) = tests.iter().partition(|test| test.error.is_some());
        let mut tried = Tried::default();
        for test in failing {
            let Some(before) = warm.unpatched(test)? else { return Ok(None) };
            let reply = warm.try_patch(patch, &[test])?;
            match reply.outcome {
                TrialOutcome::Passed => tried.mended.push(test.id.clone()),
                TrialOutcome::Failed if reply.kind.as_deref() != Some(TestError::TIMEOUT) => {
                    tried.has_moved_failure |= error_of(&reply) != error_of(&before);
                    tried.still_failing.push((test.id.clone(), error_of(&reply)));
                }
                _ => return Ok(None),
            }
        }
        while !passing.is_empty() && tried.broken.len() < MAX_BROKEN {
            let reply = warm.try_patch(patch, &passing)?;
            if reply.outcome == TrialOutcome::Passed {
                tried.still_passing += passing.len();
                break;
            }
            let failed = passing.iter().position(|test| reply.test.as_ref() == Some(&test.id));
            let Some(failed) = failed.filter(|_| reply.kind.as_deref() != Some(TestError::TIMEOUT)) else {
                return Ok(None);
            };
            // A test that needs an earlier one, or is spoilt by one, fails in this order whatever the edits.
            if warm.try_patch(&Patch::default(), &passing[..=failed])?.outcome != TrialOutcome::Passed {
                return Ok(None);
            }
            tried.broken.push((passing[failed].id.clone(), error_of(&reply)));
            tried.still_passing += failed;
            passing.drain(..=failed);
        }
        Ok(Some(tried))
    }

    fn try_cold(&self, patch: &Patch, tests: &[&TestResult]) -> Result<Tried, EngineError> {
        let project = self.project();
        let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
        let run = project.run(&project.request(&project.tree.with(patch), &ids))?;
        let mut tried = Tried::default();
        for test in tests.iter().filter(|test| test.error.is_some() || self.baseline.passed(&test.id)) {
            let message = run.cause(&test.id).map_or("it does not run".to_owned(), |cause| failure(cause).message);
            let error = brief(&one_line(&self.redacted.mask.apply(&message)), ERROR_WIDTH);
            match (test.error.is_some(), run.is_green(&test.id)) {
                (true, true) => tried.mended.push(test.id.clone()),
                (true, false) => {
                    tried.has_moved_failure |= message != failure(test).message;
                    tried.still_failing.push((test.id.clone(), error));
                }
                (false, true) => tried.still_passing += 1,
                (false, false) if tried.broken.len() < MAX_BROKEN => tried.broken.push((test.id.clone(), error)),
                (false, false) => {}
            }
        }
        // An error of the build is the same for all.
        tried.still_failing.dedup_by(|a, b| a.1 == b.1);
        tried.still_failing.truncate(MAX_FAILING);
        tried.broken.retain(|(_, error)| tried.still_failing.iter().all(|(_, known)| known != error));
        Ok(tried)
    }
}
