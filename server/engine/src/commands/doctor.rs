//! What was detected, and whether it starts.

use std::collections::BTreeSet;

use redgreen_core::words::{brief, list};
use redgreen_core::{Cancel, Event, Events, Outcome, TestId};
use redgreen_models::Client;
use redgreen_runners::{Run, RunRequest, RunnerError};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::observe::{self, set_up};
use crate::project::Project;
use crate::propose::model::agent_of;
use crate::store::Journal;

/// With so many failures and no pass, more of them would show nothing new.
const MAX_FAILURES: usize = 50;

/// Tries each link: the sandbox, each runner up to its first tests, its worker, the database, git and the model's
/// settings.
pub(super) fn doctor(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let job = project.job;
    let tests = absent_tests(project);
    if tests.is_empty() {
        return Err(EngineError::Setup(
            "no test file was found; add one, or set `command` in redgreen.toml".to_owned(),
        ));
    }
    let warnings = &mut finished.report.warnings;
    let run = first_tests(project, &tests)?;
    for test in &tests {
        match project.suite.worker(&project.tree.patch, std::slice::from_ref(test), &job.cancel) {
            // A project that cannot be run at all has been named by that run.
            Ok(_) | Err(RunnerError::Setup(_) | RunnerError::MissingDependencies { .. }) => {}
            Err(error) => {
                job.cancel.check()?;
                let file = test.file();
                warnings.push(format!("The search will be slow, as no warm worker starts for {file}: {error}."));
            }
        }
    }
    let unloaded: Vec<&TestId> = run.failures().map(|test| &test.id).filter(|id| id.name().is_none()).collect();
    if !unloaded.is_empty() {
        warnings.push(format!("Not loaded: {}. `redgreen test` shows why.", list(unloaded)));
    }
    warnings.extend(run.left_out);
    let model = match Client::new(&project.settings.models, &job.host.env, project.mask.clone()) {
        Ok(Some(client)) => client.check_consent(&job.cancel),
        Ok(None) => agent_of(job, &project.settings).map(drop),
        Err(why) => Err(why),
    };
    if let Err(why) = model {
        warnings.push(format!("No model will be asked: {why}."));
    }
    if let Err(error) = Journal::open(&job.host) {
        warnings.push(format!("`--apply` and `undo` will not work: {error}."));
    }
    if job.host.which("git").is_none() {
        warnings.push("`verify --since` and the search of history need git; install it.".to_owned());
    }
    let runners: BTreeSet<String> = project.suite.infos().into_iter().map(|info| info.name).collect();
    let runners = list(runners);
    finished.end(Outcome::Ready, format!("Ready: redgreen can start {runners} here. Next, run `redgreen test`."));
    Ok(())
}

/// Has each runner collect its tests and run the first ones. It is an error if that shows that none can pass.
fn first_tests(project: &Project, absent: &[TestId]) -> Result<Run, EngineError> {
    let infos = project.suite.infos();
    // Only a run that starts every runner knows which of them are not set up.
    let mut run = Run::default();
    if infos.len() > 1 {
        run = project.run(&RunRequest { first: true, ..project.request(&project.tree, absent) })?;
    }
    for info in &infos {
        let stop = Cancel::default();
        let enough = stop.clone();
        let events = Events::to(move |event| {
            if matches!(event, Event::Progress { tests } if tests.passed > 0 || tests.failed >= MAX_FAILURES) {
                enough.cancel();
            }
        });
        let whole = project.request(&project.tree, &[TestId::new(&info.dir.to_string())]);
        let own = project.run(&RunRequest { first: infos.len() == 1, stop, events, ..whole })?;
        run.results.extend(own.results);
        run.left_out.extend(own.left_out);
    }
    if run.passes().next().is_some() {
        return Ok(run);
    }
    if let Some(problem) = run.failures().find_map(|test| set_up::problem(project, test)) {
        return Err(EngineError::Setup(problem));
    }
    if let Some(test) = run.failures().next().filter(|_| run.results.keys().all(|id| id.name().is_none())) {
        let why = brief(&observe::failure(test).message, 200);
        let command = list(infos.iter().map(|info| format!("`{}`", info.command)));
        return Err(EngineError::Setup(format!(
            "no test can be collected, as {} does not load ({why}); mend that, or set `command` in redgreen.toml if \
             {command} is not how the tests are run",
            test.id
        )));
    }
    observe::require_tests(project, &run)?;
    Ok(run)
}

/// For each runner, an id in one of its test files that names no test.
fn absent_tests(project: &Project) -> Vec<TestId> {
    let mut tests = Vec::new();
    for info in project.suite.infos() {
        let mut ids = project.mirror.files().iter().map(|file| TestId::new(&format!("{file}::redgreen-doctor")));
        tests.extend(ids.find(|id| id.file().is_within(&info.dir) && project.suite.is_test_file(&id.file())));
    }
    tests
}
