//! The `neighbours` check: the calls that tests make, with one value varied in each, on the old code and on the new.
//!
//! Invariant: it never decides a proof. Nobody knows the right result for a varied input, so it only says what changes.

mod inputs;
mod sample;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::words::count;
use redgreen_core::{Check, CheckName, CrashTest, Difference, Neighbours, Patch, RelPath, TestId, TestResult};
use redgreen_repair::variations::crash_test;
use redgreen_runners::{Role, Run};

use self::inputs::{Bench, Input, InputCache};
use self::sample::Sample;
use crate::error::EngineError;
use crate::project::delta_debug::line_after;
use crate::project::tree::Tree;
use crate::project::{Project, side_by_side};
use crate::trial::{TrialMode, TrialRunner};
use crate::verify::VerifiedPatch;

/// How many tests are varied.
const FAILING_TESTS: usize = 2;
const PASSING_TESTS: usize = 6;
/// After this time no further input is tried on one change.
const TIME: Duration = Duration::from_secs(3);
const SHOWN: usize = 5;

/// What one change gives for each input, beside what the old code gives.
#[derive(Clone, Default)]
struct Comparison {
    rows: Vec<Row>,
}

#[derive(Clone)]
struct Row {
    input: Arc<Input>,
    new: Sample,
    difference: Option<Difference>,
}

impl Comparison {
    /// Of `tests`, a few that failed before and a few that passed are varied. `patched` is the tree with the change.
    fn of(
        bench: &mut Bench,
        cache: &InputCache,
        tests: &[&TestResult],
        patched: &Tree,
    ) -> Result<Comparison, EngineError> {
        let (deadline, mut rows) = (Instant::now() + TIME, Vec::new());
        let tests: Vec<&TestResult> = tests.iter().copied().filter(|test| !bench.moves(&test.id)).collect();
        for test in chosen(&tests) {
            for input in cache.of(bench, test, deadline)? {
                let is_in_time = rows.is_empty() || Instant::now() < deadline + TIME / 2;
                let Some(new) = is_in_time.then(|| bench.new_sample(&input)).transpose()?.flatten() else { continue };
                let mut difference = input.difference(&input.old, &new);
                if let Some(difference) = &mut difference {
                    let Some(again) = bench.old_sample(&input)? else { continue };
                    let got_past = input.old.gets_past(&new) && again.gets_past(&new);
                    difference.crash = got_past && new.is_crash(patched, &test.id.file());
                    // What the old code does not repeat, such as the time of day, is no difference.
                    if !difference.crash && again.contrast(&input.old).is_some() {
                        continue;
                    }
                }
                rows.push(Row { input, new, difference });
            }
        }
        Ok(Comparison { rows })
    }

    fn crash(&self) -> Option<&Row> {
        self.rows.iter().find(|row| row.difference.as_ref().is_some_and(|it| it.crash))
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
    let comparison = compare(project, (base, baseline), proven)?;
    let mut rows: Vec<&Row> = comparison.rows.iter().filter(|row| row.difference.is_some()).collect();
    rows.sort_by_key(|row| (!row.difference.as_ref().is_some_and(|it| it.crash), !row.input.is_near_a_pass));
    Ok(Neighbours {
        inputs: comparison.rows.len(),
        differing: rows.len(),
        differences: rows.iter().take(SHOWN).filter_map(|row| row.difference.clone()).collect(),
        rival: None,
        crash_test: comparison.crash().map(|row| test_for(project, &patched, row)).transpose()?.flatten(),
    })
}

fn verdict(found: &Neighbours) -> Check {
    let (name, inputs) = (CheckName::Neighbours, count(found.inputs, "nearby input"));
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
fn compare(
    project: &Project,
    (base, baseline): (&Tree, &Run),
    proven: &VerifiedPatch,
) -> Result<Comparison, EngineError> {
    let files = || proven.patch().files().map(|(file, change)| (file.clone(), change.clone()));
    let of_tests: Patch = files().filter(|(file, _)| project.suite.role(file) == Role::Test).collect();
    let (old, new) = (base.with(&of_tests), base.with(proven.patch()));
    // Code that a test file defines is the same in both trees.
    let is_code = |file: &RelPath| project.suite.role(file) == Role::Source && new.source(file).is_some();
    let runner = proven.targets().first().and_then(|test| project.suite.runner_of(test));
    let is_usable = |test: &&TestResult| {
        let is_settled = baseline.passed(&test.id) || proven.targets().contains(&test.id);
        is_settled && proven.patch().paths().any(is_code) && project.suite.runner_of(&test.id) == runner
    };
    let mut tests: Vec<&TestResult> =
        proven.impact().tests.iter().filter_map(|id| baseline.results.get(id)).filter(is_usable).collect();
    tests.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let tests: Vec<TestResult> = chosen(&tests).map(|test| moved(test, &of_tests)).collect();
    let tests: Vec<&TestResult> = tests.iter().filter(|test| inputs::has_inputs(&old, test)).collect();
    // A worker borrows the installed dependencies, which a patch that was proven on a clean install has changed.
    if tests.is_empty() || !project.runs.allows_workers() {
        return Ok(Comparison::default());
    }
    let ids: Vec<TestId> = tests.iter().map(|test| test.id.clone()).collect();
    let (mut runners, cancel) = ([&old, &new].map(|tree| TrialRunner::new(project, tree, &ids)), &project.job.cancel);
    side_by_side(&mut runners, |runner| runner.warm_up(cancel)).into_iter().collect::<Result<(), _>>()?;
    let mut bench = Bench { runners: &mut runners, change: None, modes: [TrialMode::SWAP; 2], cancel };
    Comparison::of(&mut bench, &InputCache::default(), &tests, &new)
}

/// A result with the lines that its test has once the patch is applied.
fn moved(test: &TestResult, patch: &Patch) -> TestResult {
    let (mut test, file) = (test.clone(), test.id.file());
    let Some(change) = patch.get(&file) else { return test };
    let (text, edits) = (change.text_before(), change.edits());
    let frames = test.error.iter_mut().flat_map(|error| &mut error.frames).filter(|frame| frame.file == file);
    for line in frames.map(|frame| &mut frame.line).chain(&mut test.line) {
        *line = line_after(&text, &edits, text.line_range(*line).start);
    }
    test
}

/// The first few failing and passing tests, with one case of each parameterised test before any second one.
fn chosen<'t>(tests: &[&'t TestResult]) -> impl Iterator<Item = &'t TestResult> {
    let (mut families, mut tests) = (HashSet::new(), tests.to_vec());
    tests.retain(|test| test.id.name().is_some());
    tests.sort_by_cached_key(|test| !families.insert((test.id.family(), test.error.is_some())));
    let (failing, passing): (Vec<_>, Vec<_>) = tests.into_iter().partition(|test| test.error.is_some());
    failing.into_iter().take(FAILING_TESTS).chain(passing.into_iter().take(PASSING_TESTS))
}

/// A test for a crash, if a cold run shows it to fail in that way.
fn test_for(project: &Project, patched: &Tree, row: &Row) -> Result<Option<CrashTest>, EngineError> {
    let (input, file) = (&row.input, row.input.test.file());
    let test = input.source.node(input.node);
    let edit = row.new.line().and_then(|line| crash_test(test, &input.variation, line));
    let is_current = patched.source(&file).is_some_and(|it| it.text().as_str() == input.source.text().as_str());
    let Some((edit, patch)) =
        edit.filter(|_| is_current).and_then(|edit| Some((edit.clone(), patched.edit(&file, &[edit])?)))
    else {
        return Ok(None);
    };
    let request = project.request(&patched.with(&patch), &[TestId::new(file.as_str())]);
    let run = project.run(&redgreen_runners::RunRequest { test_timeout: Some(input.timeout * 5), ..request })?;
    let first = input.source.text().line_of(edit.range.start);
    let added = first..=first + edit.text.lines().count() as u32;
    let is_it = |test: &TestResult| {
        test.kind() == row.new.kind() && test.frames().iter().any(|it| it.file == file && added.contains(&it.line))
    };
    let shows_it = run.failures().any(is_it);
    Ok(shows_it.then(|| CrashTest { file, diff: patch.to_diff() }))
}
