//! The `neighbours` check of a proven patch. Where no replay has been made, tests run again on the old code and on the
//! new, with one of their own values varied.
//!
//! Invariant: it never decides a proof. Nobody knows the right result for a varied input, so it only says what changes.

mod inputs;
mod sample;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use redgreen_core::words::count;
use redgreen_core::{Check, CheckName, CrashTest, Difference, Neighbours, Patch, RelPath, TestId, TestResult};
use redgreen_repair::variations::crash_test;
use redgreen_runners::{Role, Run, RunRequest};

use self::inputs::{Input, Varier};
use self::sample::Sample;
use crate::error::EngineError;
use crate::project::delta_debug::line_after;
use crate::project::tree::Tree;
use crate::project::{Project, side_by_side};
use crate::trial::TrialRunner;
use crate::verify::VerifiedPatch;

/// How many tests are varied.
const FAILING_TESTS: usize = 2;
const PASSING_TESTS: usize = 6;
/// After this time no further input is tried on one change.
const TIME: Duration = Duration::from_secs(3);
const SHOWN: usize = 5;
/// How often a difference must come again.
const REPEATS: usize = 4;
/// How much longer than on a worker a varied test may take in a cold run.
const COLD_FACTOR: u32 = 5;

/// What the new code gives for one input, beside what the old code gives.
struct Row {
    input: Input,
    new: Sample,
    difference: Option<Difference>,
}

impl Row {
    fn is_crash(&self) -> bool {
        self.difference.as_ref().is_some_and(|difference| difference.crash)
    }
}

/// Adds the check to a proven patch of `base`, on which `baseline` ran. Tests are varied only if no replay has shown
/// what the patch changes.
pub(crate) fn check(
    project: &Project,
    base: &Tree,
    baseline: &Run,
    proven: VerifiedPatch,
    replayed: Option<Neighbours>,
) -> Result<VerifiedPatch, EngineError> {
    let (check, found) = match replayed.map_or_else(|| find(project, base, baseline, &proven), Ok) {
        Ok(found) => (verdict(&found), found),
        Err(error) => {
            project.job.cancel.check()?;
            (CheckName::Neighbours.abstain(format!("it could not run: {error}")), Neighbours::default())
        }
    };
    project.job.events.emit(redgreen_core::Event::Checked { check: check.clone() });
    Ok(proven.with_neighbours(check, found))
}

fn find(project: &Project, base: &Tree, baseline: &Run, proven: &VerifiedPatch) -> Result<Neighbours, EngineError> {
    let patched = base.with(proven.patch());
    let tests = tests_to_vary(project, baseline, &proven.impact().tests, proven.targets());
    let rows = compare(project, base, proven.patch(), tests)?;
    let crash_test = match rows.iter().find(|row| row.is_crash()) {
        Some(row) => test_for(project, &patched, row)?,
        None => None,
    };
    Ok(Neighbours { crash_test, ..summed_up(&rows) })
}

/// What varying some of `tests`, which pass in `baseline`, shows of any change of `base`.
pub(crate) fn of_change(
    project: &Project,
    base: &Tree,
    baseline: &Run,
    patch: &Patch,
    tests: &[TestId],
) -> Result<Neighbours, EngineError> {
    Ok(summed_up(&compare(project, base, patch, tests_to_vary(project, baseline, tests, &[]))?))
}

fn summed_up(rows: &[Row]) -> Neighbours {
    let mut differing: Vec<&Row> = rows.iter().filter(|row| row.difference.is_some()).collect();
    differing.sort_by_key(|row| (!row.is_crash(), !row.input.is_near_a_pass));
    Neighbours {
        inputs: rows.len(),
        differing: differing.len(),
        differences: differing.iter().take(SHOWN).filter_map(|row| row.difference.clone()).collect(),
        rival: None,
        crash_test: None,
    }
}

fn verdict(found: &Neighbours) -> Check {
    let name = CheckName::Neighbours;
    let inputs = count(found.inputs, "nearby input");
    match found.differences.first() {
        _ if found.inputs == 0 => name.abstain("no input of a test of the changed code could be varied"),
        None => name.satisfied(format!("no difference on {inputs}")),
        Some(first) if first.crash => name.violation(format!("a new crash or hang: {}", first.summary())),
        Some(first) => name.satisfied(format!(
            "no new crash on {inputs}, and a change on {}: {}",
            found.differing,
            first.summary()
        )),
    }
}

/// With a worker on each of the two trees, so the patch may change anything. The old one has the patch's tests.
fn compare(project: &Project, base: &Tree, patch: &Patch, tests: Vec<&TestResult>) -> Result<Vec<Row>, EngineError> {
    let new = &base.with(patch);
    // Code that a test file defines is the same in both trees.
    let is_code = |file: &RelPath| project.suite.role(file) == Role::Source && new.source(file).is_some();
    // A worker borrows the installed dependencies, which a patch that was proven on a clean install has changed.
    if !patch.paths().any(is_code) || !project.runs.allows_workers() {
        return Ok(Vec::new());
    }
    let of_tests = patch.only(|file, _| project.suite.role(file) == Role::Test);
    let old = base.with(&of_tests);
    let mut tests: Vec<TestResult> = tests.into_iter().map(|test| moved(test, &of_tests)).collect();
    tests.retain(|test| inputs::has_inputs(&old, test));
    if tests.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
    let cancel = &project.job.cancel;
    let mut old = Varier { runner: TrialRunner::new(project, &old, &ids), cancel };
    let mut new = Varier { runner: TrialRunner::new(project, new, &ids), cancel };
    for started in side_by_side([&mut old, &mut new], |varier| varier.runner.warm_up(cancel)) {
        started?;
    }

    let deadline = Instant::now() + TIME;
    let mut rows = Vec::new();
    for test in &tests {
        for input in old.inputs_near(test, deadline)? {
            if rows.is_empty() || Instant::now() < deadline + TIME / 2 {
                rows.extend(compare_on(input, &mut old, &mut new)?);
            }
        }
    }
    Ok(rows)
}

fn compare_on<'a>(input: Input, old: &mut Varier<'a>, new: &mut Varier<'a>) -> Result<Option<Row>, EngineError> {
    let Some(sample) = new.sample_of(&input)? else { return Ok(None) };
    let mut difference = input.difference(&sample);
    if difference.is_none() && sample.breaks_in_test(&input.source) {
        return Ok(None);
    }
    if let Some(difference) = &mut difference {
        let Some(again) = old.sample_of(&input)? else { return Ok(None) };
        let got_past = input.old.gets_past(&sample) && again.gets_past(&sample);
        difference.crash = got_past && sample.is_crash(new.runner.tree, &input.test.file());
        // What the old code does not repeat, such as the time of day, is no difference.
        if !difference.crash && (again.contrast(&input.old).is_some() || !both_repeat(&input, &sample, old, new)?) {
            return Ok(None);
        }
    }
    Ok(Some(Row { input, new: sample, difference }))
}

/// A value that is drawn from a few may well come twice.
fn both_repeat<'a>(
    input: &Input,
    sample: &Sample,
    old: &mut Varier<'a>,
    new: &mut Varier<'a>,
) -> Result<bool, EngineError> {
    for _ in 0..REPEATS {
        for (varier, first) in [(&mut *old, &input.old), (&mut *new, sample)] {
            if varier.sample_of(input)?.is_none_or(|again| again.contrast(first).is_some()) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The quickest few targets and passing tests of the changed code, with one case of each parameterised test before any
/// second one.
fn tests_to_vary<'r>(
    project: &Project,
    baseline: &'r Run,
    users: &[TestId],
    targets: &[TestId],
) -> Vec<&'r TestResult> {
    let runner = targets.first().or(users.first()).and_then(|test| project.suite.runner_of(test));
    let mut tests: Vec<&TestResult> = users.iter().filter_map(|id| baseline.results.get(id)).collect();
    tests.retain(|test| baseline.passed(&test.id) || targets.contains(&test.id));
    tests.retain(|test| test.id.name().is_some() && project.suite.runner_of(&test.id) == runner);
    tests.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let mut families = HashSet::new();
    tests.sort_by_cached_key(|test| !families.insert((test.id.family(), test.error.is_some())));
    let (failing, passing): (Vec<_>, Vec<_>) = tests.into_iter().partition(|test| test.error.is_some());
    failing.into_iter().take(FAILING_TESTS).chain(passing.into_iter().take(PASSING_TESTS)).collect()
}

/// A result with the lines that its test has once the patch is applied.
fn moved(test: &TestResult, patch: &Patch) -> TestResult {
    let mut test = test.clone();
    let file = test.id.file();
    let Some(change) = patch.get(&file) else { return test };
    let text = change.text_before();
    let edits = change.edits();
    let frames = test.error.iter_mut().flat_map(|error| &mut error.frames).filter(|frame| frame.file == file);
    for line in frames.map(|frame| &mut frame.line).chain(&mut test.line) {
        *line = line_after(&text, &edits, text.line_range(*line).start);
    }
    test
}

/// A test for a crash, if a cold run shows it to fail in that way.
fn test_for(project: &Project, patched: &Tree, row: &Row) -> Result<Option<CrashTest>, EngineError> {
    let input = &row.input;
    let file = input.test.file();
    if patched.source(&file).is_none_or(|source| source.text().as_str() != input.source.text().as_str()) {
        return Ok(None);
    }
    let test = input.source.node(input.node);
    let Some(edit) = row.new.line().and_then(|line| crash_test(test, &input.variation, line)) else { return Ok(None) };
    let Some(patch) = patched.edit(&file, std::slice::from_ref(&edit)) else { return Ok(None) };
    let request = project.request(&patched.with(&patch), &[TestId::new(file.as_str())]);
    let run = project.run(&RunRequest { test_timeout: Some(input.timeout * COLD_FACTOR), ..request })?;
    let first = input.source.text().line_of(edit.range.start);
    let added = first..=first + edit.text.lines().count() as u32;
    let shows_it = |test: &TestResult| {
        test.kind() == row.new.kind() && test.frames().iter().any(|it| it.file == file && added.contains(&it.line))
    };
    if !run.failures().any(shows_it) {
        return Ok(None);
    }
    Ok(Some(CrashTest { file, diff: patch.to_diff() }))
}
