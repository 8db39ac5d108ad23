//! What was detected, and whether it starts.

use std::collections::BTreeSet;

use redgreen_core::words::list;
use redgreen_core::{Outcome, TestId};
use redgreen_models::Client;
use redgreen_runners::{RunRequest, RunnerError};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::project::Project;
use crate::propose::model::agent_of;
use crate::store::Journal;

/// Tries each link: the sandbox, each runner and its worker with a selection that matches no test, the database, git and
/// the model's settings.
pub(super) fn doctor(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let job = project.job;
    let tests = absent_tests(project);
    if tests.is_empty() {
        return Err(EngineError::Setup(
            "no test file was found; add one, or set `command` in redgreen.toml".to_owned(),
        ));
    }
    let warnings = &mut finished.report.warnings;
    let run = project.run(&RunRequest { first: true, ..project.request(&project.tree, &tests) })?;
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

/// For each runner, an id in one of its test files that names no test.
fn absent_tests(project: &Project) -> Vec<TestId> {
    let mut tests = Vec::new();
    for info in project.suite.infos() {
        let mut ids = project.mirror.files().iter().map(|file| TestId::new(&format!("{file}::redgreen-doctor")));
        tests.extend(ids.find(|id| id.file().is_within(&info.dir) && project.suite.is_test_file(&id.file())));
    }
    tests
}
