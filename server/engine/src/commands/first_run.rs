//! The start that several commands share: the first run, and the ranking that it alone gives.

use std::collections::BTreeSet;

use lazy_regex::regex;
use redgreen_core::words::{count, list};
use redgreen_core::{Event, Outcome, Stage, TestError};
use redgreen_runners::{Run, RunRequest};
use tracing::info;

use super::Finished;
use crate::error::EngineError;
use crate::locate::{Group, locate, view, widen};
use crate::observe::{self, Purpose, report_context, set_up};
use crate::project::tree::{MAX_SOURCE_BYTES, Tree};
use crate::project::{Project, green_state};
use crate::propose::search;
use crate::trial::WorkerPool;
use crate::unsteady::record;

pub(crate) struct FirstLook {
    pub run: Run,
    pub groups: Vec<Group>,
    /// It has a worker for the search, if a core was free to start one.
    pub workers: WorkerPool,
}

pub(super) fn run_tree(
    project: &Project,
    tree: &Tree,
    purpose: Purpose,
    finished: &mut Finished,
) -> Result<Run, EngineError> {
    let run = observe::baseline(project, tree, purpose, &mut finished.report)?;
    finished.note_results(&run);
    Ok(run)
}

/// Also keeps the user's files as the last green state, if no test is newly red.
pub(super) fn run_own_tree(project: &Project, purpose: Purpose, finished: &mut Finished) -> Result<Run, EngineError> {
    let run = run_tree(project, &project.tree, purpose, finished)?;
    green_state::note(project, &run);
    record::note_run(project, &run);
    Ok(run)
}

/// Runs the tests and ranks by that run alone. `None` if there is nothing to explain, and the job has then ended.
pub(crate) fn first_look(
    project: &Project,
    purpose: Purpose,
    finished: &mut Finished,
) -> Result<Option<FirstLook>, EngineError> {
    let mut run = run_own_tree(project, purpose, finished)?;
    observe::require_tests(project, &run)?;
    if !run.failures().any(|result| observe::is_asked(project, &result.id)) {
        finished.end(Outcome::Passing, observe::all_pass(project, &run));
        return Ok(None);
    }
    project.job.events.stage(Stage::Locate);
    finished.report.warnings.extend(too_large(project, &run));
    let failures = observe::open_failures(project, &run);
    let mut groups = locate(project, &project.tree, &run, &failures);
    project.job.cancel.check()?;
    let left = failures.len() - groups.iter().map(|group| group.failures.len()).sum::<usize>();
    info!(groups = groups.len(), failures = failures.len(), left_out = left, "located the likely causes");
    if left > 0 {
        let tests = count(left, "failing test");
        finished.report.warnings.push(format!("No cause was looked for in {tests}; name one with --test."));
    }
    view::publish(&groups, &mut finished.report);
    project.job.events.emit(view::located(&groups));
    report_context::suspects(project, &finished.report);
    project.job.events.emit(Event::Ranked { hypotheses: finished.report.hypotheses.clone() });
    let workers = WorkerPool::default();
    run_groups_alone(project, &mut run, &mut groups, &workers)?;
    Ok(Some(FirstLook { run, groups, workers }))
}

/// Runs the first test of the leading groups alone, and adds what it runs then to their suspects.
fn run_groups_alone(
    project: &Project,
    run: &mut Run,
    groups: &mut [Group],
    workers: &WorkerPool,
) -> Result<(), EngineError> {
    let is_quick = |&group: &usize| run.results[&groups[group].failures[0]].kind() != TestError::TIMEOUT;
    // One round of runs, side by side, is all that this is worth.
    let chosen: Vec<usize> = (0..groups.len()).filter(is_quick).take(project.settings.workers).collect();
    let mut requests = Vec::new();
    for &group in &chosen {
        requests.push(RunRequest { coverage: true, ..project.request(&project.tree, &groups[group].failures[..1]) });
    }
    let has_free_core = (1..project.settings.workers).contains(&requests.len());
    let runs = std::thread::scope(|scope| {
        if has_free_core {
            scope.spawn(|| search::start_worker(project, run, groups, workers));
        }
        project.run_all(&requests)
    })?;
    for (group, alone) in chosen.into_iter().zip(runs) {
        widen(project, &project.tree, run, &mut groups[group], alone);
    }
    Ok(())
}

/// What keeps the first failing test from running at all, and the remedy.
pub(super) fn set_up_problem(project: &Project, run: &Run) -> Option<String> {
    let mut failures = observe::open_failures(project, run).into_iter();
    failures.find_map(|test| {
        Some(format!("{} cannot pass as things are set up: {}.", test.id, set_up::problem(project, test)?))
    })
}

/// A warning about the files that a failing test runs and that are not looked into.
fn too_large(project: &Project, run: &Run) -> Option<String> {
    let mut files: BTreeSet<_> = run.failures().flat_map(|test| test.coverage.files()).map(|(file, _)| file).collect();
    files.retain(|file| project.tree.read(file).is_some_and(|bytes| bytes.len() > MAX_SOURCE_BYTES));
    if files.is_empty() {
        return None;
    }
    let limit = MAX_SOURCE_BYTES >> 20;
    Some(format!("Not searched, as over {limit} MB: {}. Split a file to have it searched.", list(files)))
}

/// Why no line is a suspect, and what to do next.
pub(super) fn no_suspect(project: &Project, run: &Run) -> String {
    let patterns = [
        regex!(r"cannot import name '(?<name>\w+)' from '(?<module>[\w.]+)'"),
        regex!(r"module '(?<module>[^']+)' (?:has no attribute|does not provide an export named) '(?<name>\w+)'"),
    ];
    for error in observe::open_failures(project, run).into_iter().filter_map(|test| test.error.as_ref()) {
        if let Some(found) = patterns.iter().find_map(|pattern| pattern.captures(&error.message)) {
            let (name, module) = (&found["name"], &found["module"]);
            return format!(
                "The tests use `{name}`, which `{module}` does not define; add it there, or correct the name."
            );
        }
    }
    "The failure involves no line of the project's own code that redgreen could see; look at the test and its environment."
        .to_owned()
}
