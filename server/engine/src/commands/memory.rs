//! `memory`: lists the fixes that are remembered of a project, or forgets them.

use redgreen_core::Outcome;
use redgreen_core::words::count;

use super::Finished;
use crate::error::EngineError;
use crate::request::Job;
use crate::store::{Fix, Store};

pub(crate) fn manage(job: &Job, clear: bool, finished: &mut Finished) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let store = Store::open(&job.host)?;
    let fixes = |number| if number == 1 { count(1, "fix") } else { format!("{number} fixes") };
    if clear {
        let forgotten = fixes(store.clear_memory(&root)?);
        finished.end(Outcome::Cleaned, format!("Forgot {forgotten} and the last green state of {}.", root.display()));
    } else {
        finished.report.memory = store.fixes(&root)?.into_iter().map(Fix::listed).collect();
        let known = fixes(finished.report.memory.len());
        finished.end(Outcome::Listed, format!("redgreen remembers {known} for {}.", root.display()));
    }
    Ok(())
}
