//! Housekeeping: what was detected and whether it starts, and freeing the cache.

use redgreen_core::Outcome;
use redgreen_core::words::{count, list};
use redgreen_models::{Client, Mask};
use redgreen_runners::RunRequest;

use crate::session::Session;
use crate::settings::cache_dir;
use crate::{EngineError, Finished, Job, Journal};

/// Tries each link: the sandbox, each runner and its worker with a selection that matches no test, the database, git and
/// the model's settings.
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
    let run = session.run(&request)?;
    for test in request.tests.iter().flatten().filter(|_| run.left_out.is_empty()) {
        if let Err(error) = session.suite.worker(&session.tree.patch, std::slice::from_ref(test), &session.job.cancel) {
            session.job.cancel.check()?;
            warnings.push(format!("The search will be slow, as no warm worker starts for {}: {error}.", test.file()));
        }
    }
    warnings.extend(run.left_out);
    let model = Client::new(&session.settings.models, &session.job.host.env, Mask::default());
    warnings.extend(model.err().map(|why| format!("No model will be asked: {why}.")));
    warnings.extend(
        Journal::open(&session.job.host).err().map(|error| format!("`--apply` and `undo` will not work: {error}.")),
    );
    if session.job.host.which("git").is_none() {
        warnings.push("`verify --since` and the search of history need git; install it.".to_owned());
    }
    let mut names: Vec<&str> = infos.iter().map(|info| info.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    finished.end(Outcome::Ready, format!("Ready: redgreen can start {} here. Next, run `redgreen test`.", list(names)));
    Ok(())
}

pub(crate) fn clean(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let cache = cache_dir(&job.host);
    let kinds =
        [("mirrors", "mirror"), ("clones", "leftover clone"), ("layers", "leftover layer"), ("reports", "page")];
    let held = || kinds.map(|(dir, _)| std::fs::read_dir(cache.join(dir)).map_or(0, Iterator::count));
    let (before, bytes, after) = (held(), redgreen_sandbox::clean(&cache), held());
    let freed =
        (0..kinds.len()).filter(|&at| before[at] > after[at]).map(|at| count(before[at] - after[at], kinds[at].1));
    let reason = match list(freed) {
        freed if freed.is_empty() => format!("There was nothing to free in {}.", cache.display()),
        freed => format!("Freed {:.1} MB in {}: {freed}.", bytes as f64 / 1e6, cache.display()),
    };
    finished.end(Outcome::Cleaned, reason);
    Ok(())
}
