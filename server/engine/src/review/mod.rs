//! Finds out what a change does beyond the verdicts of its tests: where behaviour differs, which of its lines the
//! tests do not vouch for, and whether it only answers a test's own input.
//!
//! Invariant: each finding comes from a run. What could not be compared is named, and never counts as the same.

mod callers;
mod changed;
mod compare;
mod differences;
mod new_tests;
mod outcome;
mod pinning;
mod reach;
mod special_cases;

use std::collections::BTreeMap;
use std::time::Instant;

use redgreen_core::{
    BehaviourChange, Check, Neighbours, Patch, RelPath, TestError, TestId, TestResult, Untested, UntestedKind,
};
use redgreen_runners::Run;
use tracing::info;

use self::changed::{ChangedFile, ChangedFunction};
use self::compare::Comparer;
use self::differences::Found;
pub(crate) use self::outcome::conclude;
use crate::challenge::nearby;
use crate::error::EngineError;
use crate::project::tree::Tree;
use crate::project::{Project, side_by_side};
use crate::trial::{TrialRunner, WorkerPool};

/// A change, with the runs of the suite around it.
pub(crate) struct Subject<'a> {
    pub project: &'a Project<'a>,
    pub patch: &'a Patch,
    /// The tree without the patch and, if there is one, its run with coverage.
    pub base: &'a Tree,
    pub baseline: Option<&'a Run>,
    /// The same with the patch.
    pub tree: &'a Tree,
    pub run: &'a Run,
    /// The tests that it turns green.
    pub targets: &'a [TestId],
    /// May hold a worker that [`warm_up`] has started.
    pub workers: &'a WorkerPool,
}

#[derive(Default)]
pub(crate) struct Review {
    pub differences: Vec<BehaviourChange>,
    pub untested: Vec<Untested>,
    pub not_compared: Vec<String>,
    /// Calls on which a private function differs, and which no caller was seen to make.
    pub unreached: Vec<String>,
    /// Whether it changes anything that can run, outside the tests.
    pub changes_code: bool,
    /// The inputs that both versions have run on, and what came of them.
    pub neighbours: Neighbours,
    /// What the experiment holds against `not-special-cased`.
    pub special_case: Option<Check>,
}

impl<'a> Subject<'a> {
    /// The tests whose calls can be recorded: those that pass, and those that fail and come to an end.
    fn ended_tests(&self) -> impl Iterator<Item = &'a TestResult> {
        let has_ended = |test: &&TestResult| ![TestError::TIMEOUT, TestError::CRASH].contains(&test.kind());
        self.run.results.values().filter(has_ended).filter(|test| test.id.name().is_some())
    }

    /// The passing tests that run some of these lines, in the order of their names.
    fn tests_of(&self, file: &RelPath, first: u32, last: u32) -> Vec<&'a TestResult> {
        self.run.passes().filter(|test| test.coverage.touches(file, first, last)).collect()
    }
}

/// Starts the worker that the review of a patch will want, which can be done while the patched suite runs. That is
/// worth it if the patch adds no test, as the worker must know its tests.
pub(crate) fn warm_up(project: &Project, base: &Tree, baseline: &Run, patch: &Patch, workers: &WorkerPool) {
    let uses_patch = |test: &&TestResult| patch.paths().any(|file| !test.coverage.lines(file).is_empty());
    let tests: Vec<TestId> = baseline.results.values().filter(uses_patch).map(|test| test.id.clone()).collect();
    if tests.is_empty() || project.settings.workers == 1 || patch.paths().any(|file| project.suite.is_test_file(file)) {
        return;
    }
    let tree = base.with(patch);
    let mut runner = TrialRunner::new(project, &tree, &tests).sharing(workers);
    if runner.warm_up(&project.job.cancel).is_ok() {
        runner.release();
    }
}

pub(crate) fn review(subject: &Subject) -> Result<Review, EngineError> {
    let started = Instant::now();
    let files = changed::files(subject);
    let (mut untested, other_files) = reach::of_other_files(subject);
    let changes_code = !files.is_empty() || !untested.is_empty() || !other_files.is_empty();

    // The cold run for the one and the worker for the other keep two cores busy.
    let stages: [&(dyn Fn() -> Result<Review, EngineError> + Sync); 2] =
        [&|| Ok(Review { untested: reach::not_run(subject, &files)?, ..Review::default() }), &|| {
            on_workers(subject, &files)
        }];
    let mut results = match subject.project.settings.workers {
        1 => stages.map(|stage| stage()).into(),
        _ => side_by_side(stages, |stage| stage()),
    };
    let mut review = results.remove(1)?;
    untested.extend(results.remove(0)?.untested);

    review.special_case = special_cases::find(subject, &files, review.special_case.take())?;
    // Code that is neither run nor reported as not run is one that tests notice and coverage does not see.
    let is_unseen = |file: &&ChangedFile| {
        let is_listed =
            |line: u32| untested.iter().any(|it| it.file == file.path && (it.line..=it.end_line).contains(&line));
        let mut added = file.hunks().into_iter().flat_map(|hunk| hunk.added);
        added.any(|statement| !reach::has_run(statement, subject.run) && !is_listed(statement.line()))
    };
    review.not_compared.extend(files.iter().filter(is_unseen).map(|file| file.path.to_string()));
    review.untested.extend(untested);
    review.untested.sort_by_key(|it| (it.kind == UntestedKind::NotPinned, it.file.clone(), it.line));
    review.not_compared.extend(other_files);
    review.changes_code = changes_code;
    info!(
        inputs = review.neighbours.inputs,
        differences = review.differences.len(),
        untested = review.untested.len(),
        not_compared = review.not_compared.len(),
        elapsed = ?started.elapsed(),
        "the change is reviewed"
    );
    Ok(review)
}

/// Compares the changed functions and mutates the changed lines, with one worker for each runner.
fn on_workers(subject: &Subject, files: &[ChangedFile]) -> Result<Review, EngineError> {
    let project = subject.project;
    let deadline = Instant::now() + project.settings.budget;
    let (functions, mut not_compared) = changed::functions(subject, files);
    let mut by_runner: BTreeMap<Option<usize>, Vec<TestId>> = BTreeMap::new();
    for test in subject.ended_tests() {
        let uses_file = files.iter().any(|file| !test.coverage.lines(&file.path).is_empty());
        if uses_file || functions.iter().any(|function| function.is_run_by(test)) {
            by_runner.entry(project.suite.runner_of(&test.id)).or_default().push(test.id.clone());
        }
    }

    let mut review = Review::default();
    let mut found = Found::default();
    let mut left: Vec<&ChangedFunction> = functions.iter().collect();
    for tests in by_runner.values() {
        let mut runner = TrialRunner::new(project, subject.tree, tests).sharing(subject.workers);
        let mut comparer = Comparer::new(subject, files, &functions, tests);
        for function in std::mem::take(&mut left) {
            if Instant::now() > deadline || !comparer.compare(&mut runner, function, &mut found)? {
                left.push(function);
            }
        }
        review.untested.extend(pinning::examine(subject, files, &mut runner, tests)?);
    }
    left.retain(|function| !function.is_new || !subject.run.passes().any(|test| function.is_run_by(test)));
    review.special_case = special_cases::confinement::find(subject, files, &found.rows);
    review.neighbours = found.neighbours(subject);
    review.unreached = std::mem::take(&mut found.unreached);

    if found.differences.is_empty() && Instant::now() < deadline {
        // What has been made from a constant and kept stays as it is when the old code is swapped in.
        let uses_constant = functions.iter().filter(|function| function.uses_changed_constant());
        let doubtful: Vec<&ChangedFunction> = left.iter().copied().chain(uses_constant).collect();
        let varied = vary_tests(subject, &doubtful)?;
        review.neighbours.inputs += varied.inputs;
        review.differences.extend(varied.differences.first().map(|it| differences::of_varied_test(it, doubtful[0])));
        if varied.inputs > 0 {
            left.retain(|function| !subject.run.passes().any(|test| function.is_run_by(test)));
        }
    }
    review.differences.extend(new_tests::add_to(subject, found.differences)?);
    review.differences.sort_by_key(|difference| !difference.crash);
    // A test that fails with the change and without it vouches for nothing.
    for function in left.iter().filter(|function| !subject.run.passes().any(|test| function.is_run_by(test))) {
        let statement =
            function.source.statement_node(function.line).filter(|_| function.file == *function.source.path());
        review.untested.extend(statement.map(|it| reach::untested(UntestedKind::NotRun, it, it.lines())));
    }
    not_compared.extend(left.iter().map(|function| function.function.name.clone()));
    not_compared.dedup();
    review.not_compared = not_compared;
    Ok(review)
}

/// Runs the tests of these functions on both trees, with their own values varied.
fn vary_tests(subject: &Subject, functions: &[&ChangedFunction]) -> Result<Neighbours, EngineError> {
    let Some(baseline) = subject.baseline else { return Ok(Neighbours::default()) };
    let users = subject.run.passes().filter(|test| functions.iter().any(|function| function.is_run_by(test)));
    let users: Vec<TestId> = users.map(|test| test.id.clone()).collect();
    nearby::of_change(subject.project, subject.base, baseline, subject.patch, &users)
}
