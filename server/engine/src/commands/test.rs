//! `test`: runs the tests, just as the project does.

use redgreen_core::Outcome;

use super::Finished;
use super::first_run::run_own_tree;
use crate::error::EngineError;
use crate::observe::{Purpose, all_pass, failing, require_tests};
use crate::project::Project;

pub(crate) fn test(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let run = run_own_tree(project, Purpose::Results, finished)?;
    require_tests(project, &run)?;
    let (outcome, reason) = match failing(&finished.report) {
        Some(reason) => (Outcome::Failing, reason),
        None => (Outcome::Passing, all_pass(project, &run)),
    };
    finished.end(outcome, reason);
    super::flaky::warn_of_wavering(project, finished);
    Ok(())
}
