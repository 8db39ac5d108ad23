//! What was detected, and whether it starts.

use redgreen_core::Outcome;
use redgreen_core::words::list;
use redgreen_models::Client;
use redgreen_runners::{RunRequest, RunnerError};

use crate::commands::Finished;
use crate::error::EngineError;
use crate::project::Project;
use crate::store::Journal;

/// Tries each link: the sandbox, each runner and its worker with a selection that matches no test, the database, git and
/// the model's settings.
pub(crate) fn doctor(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let infos = project.suite.infos();
    let nothing = infos.iter().filter_map(|info| {
        let dir = &info.dir;
        let test =
            project.mirror.files().iter().map(|file| redgreen_core::TestId::new(&format!("{file}::redgreen-doctor")));
        test.into_iter().find(|id| id.file().is_within(dir) && project.suite.is_test_file(&id.file()))
    });
    let request = RunRequest { first: true, ..project.request(&project.tree, &nothing.collect::<Vec<_>>()) };
    if request.tests.as_ref().is_some_and(Vec::is_empty) {
        return Err(EngineError::Setup(
            "no test file was found; add one, or set `command` in redgreen.toml".to_owned(),
        ));
    }
    let warnings = &mut finished.report.warnings;
    let run = project.run(&request)?;
    for test in request.tests.iter().flatten() {
        match project.suite.worker(&project.tree.patch, std::slice::from_ref(test), &project.job.cancel) {
            // A project that cannot be run at all has been named by that run.
            Ok(_) | Err(RunnerError::Setup(_) | RunnerError::MissingDependencies { .. }) => {}
            Err(error) => {
                project.job.cancel.check()?;
                warnings
                    .push(format!("The search will be slow, as no warm worker starts for {}: {error}.", test.file()));
            }
        }
    }
    warnings.extend(run.left_out);
    let model = Client::new(&project.settings.models, &project.job.host.env, project.mask.clone());
    let model = model.and_then(|client| client.map_or(Ok(()), |client| client.check_consent(&project.job.cancel)));
    warnings.extend(model.err().map(|why| format!("No model will be asked: {why}.")));
    warnings.extend(
        Journal::open(&project.job.host).err().map(|error| format!("`--apply` and `undo` will not work: {error}.")),
    );
    if project.job.host.which("git").is_none() {
        warnings.push("`verify --since` and the search of history need git; install it.".to_owned());
    }
    let mut names: Vec<&str> = infos.iter().map(|info| info.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    finished.end(Outcome::Ready, format!("Ready: redgreen can start {} here. Next, run `redgreen test`.", list(names)));
    Ok(())
}
