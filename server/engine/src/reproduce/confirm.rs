//! Runs a drafted test until it is shown to be a reproduction, or not to be one.

use redgreen_core::words::brief;
use redgreen_core::{Check, CheckName, Outcome, RelPath, Report, Status, TestId, TestResult};
use redgreen_repro::{Draft, TestFile};
use redgreen_runners::{Role, Run, RunRequest};
use tracing::{debug, info};

use super::{add_notes, count_runs, deliver, patch_of, request};
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;

const RUNS: usize = 3;

/// What the runs make of one test that should fail, from the best outcome to the worst.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum TestOutcome {
    Reproduces,
    /// It failed as reported in this many runs, or with several fingerprints.
    Sometimes(usize),
    /// It fails without reaching the project.
    Outside,
    /// It fails with this other error.
    Otherwise(String),
    Passes,
}

pub(super) fn confirm(
    project: &Project,
    mut draft: Draft,
    marked: bool,
    result: &mut Report,
) -> Result<(), EngineError> {
    // It is tried only if the draft turns out to lack something.
    let mut fuller = draft.unminimised();
    loop {
        let file = draft.file(false);
        let runs = cold_runs(project, &request(project, &file)?, result)?;
        let mut outcomes: Vec<TestOutcome> =
            (0..draft.failing()).map(|index| outcome_of(project, &draft, &file, index, &runs)).collect();
        let holds = |index: usize| match outcomes.get(index) {
            Some(outcome) => *outcome == TestOutcome::Reproduces,
            None => runs.iter().all(|run| result_of(run, &file, index).is_some_and(|it| it.status == Status::Passed)),
        };
        if (0..file.names.len()).all(holds) {
            return reproduced(project, &draft, &runs[0], marked, result);
        }
        if let Some(sound) = draft.only(holds) {
            debug!(failing = sound.failing(), "left out the tests that do not behave as drafted");
            draft = sound;
            continue;
        }
        outcomes.sort();
        let may_lack_set_up = matches!(outcomes[0], TestOutcome::Otherwise(_) | TestOutcome::Passes);
        if may_lack_set_up && let Some(next) = fuller.take() {
            debug!("trying the test again with more of the report's statements");
            draft = next;
            continue;
        }
        not_reproduced(&draft, &outcomes[0], result);
        return Ok(());
    }
}

/// The first of them has coverage.
pub(super) fn cold_runs(project: &Project, plain: &RunRequest, result: &mut Report) -> Result<Vec<Run>, EngineError> {
    let requests: Vec<RunRequest> = (0..RUNS).map(|run| RunRequest { coverage: run == 0, ..plain.clone() }).collect();
    count_runs(result, RUNS);
    project.run_all(&requests)
}

/// `test` is from a run with coverage.
pub(super) fn reaches_project(project: &Project, test: &TestResult) -> bool {
    let is_project = |path: &RelPath| *path != test.id.file() && project.suite.role(path) == Role::Source;
    test.frames().iter().any(|frame| is_project(&frame.file))
        || test.coverage.files().any(|(path, lines)| !lines.is_empty() && is_project(path))
}

pub(super) fn fails_before() -> Check {
    CheckName::FailsBefore.satisfied(format!("{RUNS} of {RUNS} runs, in the project's code, as reported"))
}

fn result_of<'r>(run: &'r Run, file: &TestFile, index: usize) -> Option<&'r TestResult> {
    run.results.values().find(|result| file.is(index, &result.id))
}

fn outcome_of(project: &Project, draft: &Draft, file: &TestFile, index: usize, runs: &[Run]) -> TestOutcome {
    let results = runs.iter().filter_map(|run| result_of(run, file, index));
    let failures: Vec<&TestResult> = results.filter(|result| draft.fails_as_reported(index, result)).collect();
    let Some(first) = failures.first() else {
        // A file that does not load fails as a whole.
        let own = result_of(&runs[0], file, index).or(runs[0].failures().next());
        let failed = own.filter(|result| result.status == Status::Failed);
        return failed.map_or(TestOutcome::Passes, |it| {
            TestOutcome::Otherwise(brief(&project.mask.apply(&observe::failure(it).message), 120))
        });
    };
    if failures.len() < RUNS || failures.iter().any(|failure| !failure.fails_like(first)) {
        return TestOutcome::Sometimes(failures.len());
    }
    if reaches_project(project, first) { TestOutcome::Reproduces } else { TestOutcome::Outside }
}

fn reproduced(
    project: &Project,
    draft: &Draft,
    run: &Run,
    marked: bool,
    result: &mut Report,
) -> Result<(), EngineError> {
    let tested = draft.file(false);
    let file = draft.file(marked);
    info!(file = %file.path, failing = draft.failing(), weak = draft.is_weak(), "reproduced the report");
    if marked {
        let run = project.run(&request(project, &file)?)?;
        count_runs(result, 1);
        if let Some(error) = run.failures().find_map(|result| result.error.as_ref()) {
            let why = brief(&error.message, 120);
            return Err(EngineError::Setup(format!(
                "this runner cannot mark an expected failure ({why}); leave out --expected-failure"
            )));
        }
    }
    let ids = |indices: std::ops::Range<usize>| -> Vec<TestId> {
        indices.filter_map(|index| Some(result_of(run, &tested, index)?.id.clone())).collect()
    };
    let reproduction = result.reproduction.get_or_insert_default();
    reproduction.tests = ids(0..draft.failing());
    reproduction.guards = ids(draft.failing()..tested.names.len());
    result.failures = run.failures().map(observe::failure).collect();
    result.checks = vec![fails_before()];
    let weak = if draft.is_weak() { " The test is weak: it only shows that this failure is gone." } else { "" };
    result.end(Outcome::Reproduced, format!("{}.{weak}", draft.summary()));
    deliver(draft, &file, patch_of(&project.mirror, &project.tree, &file)?, result);
    Ok(())
}

fn not_reproduced(draft: &Draft, best: &TestOutcome, result: &mut Report) {
    let summary = draft.summary();
    let (outcome, reason, question) = match best {
        TestOutcome::Sometimes(RUNS) => {
            (Outcome::Flaky, format!("{summary}, but not at the same place in each of {RUNS} runs."), UNSTEADY)
        }
        TestOutcome::Sometimes(failed) => {
            (Outcome::Flaky, format!("{summary}, but only in {failed} of {RUNS} runs."), UNSTEADY)
        }
        TestOutcome::Passes | TestOutcome::Reproduces => {
            (Outcome::Flaky, format!("{summary}, but that happened once and in none of {RUNS} more runs."), UNSTEADY)
        }
        TestOutcome::Outside => (
            Outcome::NeedsInfo,
            format!("{summary}, but no code of this project takes part in that."),
            "Which of this project's functions is called, and is it called as its documentation says?",
        ),
        TestOutcome::Otherwise(error) => (
            Outcome::NeedsInfo,
            format!("As a test, the report's code fails for another reason: {error}"),
            "Can you give a complete snippet that runs on its own?",
        ),
    };
    info!(?outcome, "the drafted test does not reproduce the report");
    add_notes(&[draft.question(question)], result);
    result.end(outcome, reason);
}

const UNSTEADY: &str = "What does it depend on: the clock, a random seed, threads, or the order of earlier calls?";
