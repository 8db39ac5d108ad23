//! Housekeeping: what was detected and whether it starts, and freeing the cache.

use redgreen_core::Outcome;
use redgreen_core::words::list;
use redgreen_runners::RunRequest;

use crate::session::Session;
use crate::settings::cache_dir;
use crate::{EngineError, Finished, Job, Journal};

/// Starts each runner in the sandbox, with a selection that matches no test.
pub(crate) fn doctor(session: &Session, finished: &mut Finished) -> Result<(), EngineError> {
    let infos = session.suite.infos();
    let nothing = infos.iter().filter_map(|info| {
        let dir = &info.dir;
        let test =
            session.mirror.files().iter().map(|file| redgreen_core::TestId::new(&format!("{file}::redgreen-doctor")));
        test.into_iter().find(|id| id.file().is_within(dir) && session.suite.is_test_file(&id.file()))
    });
    let request = RunRequest { first: true, ..session.request(&session.tree, &nothing.collect::<Vec<_>>()) };
    if request.tests.as_ref().is_some_and(Vec::is_empty) {
        return Err(EngineError::Setup(
            "no test file was found; add one, or set `command` in redgreen.toml".to_owned(),
        ));
    }
    let warnings = &mut finished.report.warnings;
    warnings.extend(session.run(&request)?.left_out);
    warnings.extend(
        Journal::open(&session.job.host).err().map(|error| format!("`--apply` and `undo` will not work: {error}.")),
    );
    if session.job.host.which("git").is_none() {
        warnings.push("`verify --since` will not work until git is installed.".to_owned());
    }
    let mut names: Vec<&str> = infos.iter().map(|info| info.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    finished.end(Outcome::Ready, format!("Ready: redgreen can start {} here. Next, run `redgreen test`.", list(names)));
    Ok(())
}

pub(crate) fn clean(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let cache = cache_dir(&job.host);
    let megabytes = redgreen_sandbox::clean(&cache) as f64 / 1e6;
    finished.end(Outcome::Cleaned, format!("Freed {megabytes:.1} MB in {}.", cache.display()));
    Ok(())
}
