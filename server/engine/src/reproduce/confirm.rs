//! Runs a drafted test until it is shown to be a reproduction, or not to be one.

use redgreen_core::words::brief;
use redgreen_core::{CheckName, Outcome, RelPath, Report, Status, TestId, TestResult};
use redgreen_repro::{Draft, TestFile};
use redgreen_runners::{Role, Run, RunRequest};

use super::{add_notes, count_runs, deliver, patch_of, request};
use crate::error::EngineError;
use crate::observe;
use crate::project::Project;

const RUNS: usize = 3;

/// What the runs make of one test that should fail.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Showing {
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
    // Each is tried only if the one before it turns out to lack something.
    let mut fuller: Vec<Draft> = draft.unminimised().into_iter().collect();
    if let Some(variants) = draft.variants() {
        let run = project.run(&request(project, &variants)?)?;
        count_runs(result, 1);
        let smaller = draft.without_needless(|index| {
            result_of(&run, &variants, index).is_some_and(|it| draft.fails_as_reported(0, it))
        });
        if smaller.file(false).text != draft.file(false).text {
            fuller.push(std::mem::replace(&mut draft, smaller));
        }
    }
    loop {
        let file = draft.file(false);
        let plain = request(project, &file)?;
        let requests: Vec<RunRequest> =
            (0..RUNS).map(|run| RunRequest { coverage: run == 0, ..plain.clone() }).collect();
        let runs = project.run_all(&requests)?;
        count_runs(result, RUNS);
        let mut showings: Vec<Showing> =
            (0..draft.failing()).map(|index| showing(project, &draft, &file, index, &runs)).collect();
        let holds = |index: usize| match showings.get(index) {
            Some(showing) => *showing == Showing::Reproduces,
            None => runs.iter().all(|run| result_of(run, &file, index).is_some_and(|it| it.status == Status::Passed)),
        };
        if (0..file.names.len()).all(holds) {
            return reproduced(project, &draft, &runs[0], marked, result);
        }
        let sound = draft.only(holds);
        showings.sort();
        match sound.or_else(|| fuller.pop().filter(|_| showings[0] > Showing::Outside)) {
            Some(next) => draft = next,
            None => {
                not_reproduced(&draft, &showings[0], result);
                return Ok(());
            }
        }
    }
}

fn result_of<'r>(run: &'r Run, file: &TestFile, index: usize) -> Option<&'r TestResult> {
    run.results.values().find(|result| file.is(index, &result.id))
}

fn showing(project: &Project, draft: &Draft, file: &TestFile, index: usize, runs: &[Run]) -> Showing {
    let results = runs.iter().filter_map(|run| result_of(run, file, index));
    let failures: Vec<&TestResult> = results.filter(|result| draft.fails_as_reported(index, result)).collect();
    let Some(first) = failures.first() else {
        // A file that does not load fails as a whole.
        let own = result_of(&runs[0], file, index).or(runs[0].failures().next());
        let failed = own.filter(|result| result.status == Status::Failed);
        return failed.map_or(Showing::Passes, |it| Showing::Otherwise(brief(&observe::failure(it).message, 120)));
    };
    if failures.len() < RUNS || failures.iter().any(|failure| failure.fingerprint() != first.fingerprint()) {
        return Showing::Sometimes(failures.len());
    }
    let is_project = |path: &RelPath| *path != file.path && project.suite.role(path) == Role::Source;
    let in_frames = first.frames().iter().any(|frame| is_project(&frame.file));
    let covered = first.coverage.files().any(|(path, lines)| !lines.is_empty() && is_project(path));
    if in_frames || covered { Showing::Reproduces } else { Showing::Outside }
}

fn reproduced(
    project: &Project,
    draft: &Draft,
    run: &Run,
    marked: bool,
    result: &mut Report,
) -> Result<(), EngineError> {
    let (tested, file) = (draft.file(false), draft.file(marked));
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
    (reproduction.tests, reproduction.guards) = (ids(0..draft.failing()), ids(draft.failing()..tested.names.len()));
    result.failures = run.failures().map(observe::failure).collect();
    result.checks =
        vec![CheckName::FailsBefore.satisfied(format!("{RUNS} of {RUNS} runs, in the project's code, as reported"))];
    let weak = if draft.is_weak() { " The test is weak: it only shows that this failure is gone." } else { "" };
    result.end(Outcome::Reproduced, format!("{}.{weak}", draft.summary()));
    deliver(draft, &file, patch_of(&project.mirror, &project.tree, &file)?, result);
    Ok(())
}

fn not_reproduced(draft: &Draft, showing: &Showing, result: &mut Report) {
    let summary = draft.summary();
    let (outcome, reason, question) = match showing {
        Showing::Sometimes(RUNS) => {
            (Outcome::Flaky, format!("{summary}, but not at the same place in each of {RUNS} runs."), UNSTEADY)
        }
        Showing::Sometimes(failed) => {
            (Outcome::Flaky, format!("{summary}, but only in {failed} of {RUNS} runs."), UNSTEADY)
        }
        Showing::Passes | Showing::Reproduces => {
            (Outcome::Flaky, format!("{summary}, but that happened once and in none of {RUNS} more runs."), UNSTEADY)
        }
        Showing::Outside => (
            Outcome::NotReproduced,
            format!("{summary}, but no code of this project takes part in that."),
            "Which of this project's functions is called, and is it called as its documentation says?",
        ),
        Showing::Otherwise(error) => (
            Outcome::NeedsInfo,
            format!("As a test, the report's code fails for another reason: {error}"),
            "Can you give a complete snippet that runs on its own?",
        ),
    };
    add_notes(&[draft.question(question)], result);
    result.end(outcome, reason);
}

const UNSTEADY: &str = "What does it depend on: the clock, a random seed, threads, or the order of earlier calls?";
