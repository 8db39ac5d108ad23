//! Applies a patch to the user's tree, and takes it back.
//!
//! Invariant: a patch is recorded before it is written, and is written only over the very bytes it was made for.

use std::fs;

use redgreen_core::words::list;
use redgreen_core::{Outcome, Patch, Report, Risk};

use crate::{EngineError, Finished, Job, Journal, writer};

/// Whether the patch of a report may be written. A script that cannot be asked must not take silence for success.
pub(crate) fn consent(job: &Job, report: &Report) -> Result<bool, EngineError> {
    let Some(impact) = report.impact.as_ref().filter(|impact| impact.risk == Risk::High) else { return Ok(true) };
    let unasked = || EngineError::BadInput(format!("its risk is high, as {}; add --yes", list(&impact.reasons)));
    let agrees = job.confirm.as_ref().ok_or_else(unasked)?(report);
    Ok(job.cancel.check().map(|()| agrees)?)
}

pub(crate) fn apply(job: &Job, patch: &Patch) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let journal = Journal::open(&job.host)?;
    let entry = journal.record(&root, patch)?;
    writer::write(&root, patch).inspect_err(|_| drop(journal.discard(entry)))
}

pub(crate) fn undo(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let (root, journal) = (job.canonical_root()?, Journal::open(&job.host)?);
    let Some((entry, patch)) = journal.last(&root)? else {
        finished.end(Outcome::NothingToUndo, format!("No applied patch is on record for {}.", root.display()));
        return Ok(());
    };
    let mut back = Patch::default();
    for (path, change) in patch.reversed().files() {
        let now = fs::read(path.under(&root)).ok().map(Into::into);
        let Some(change) = change.rebased(now) else {
            let remedy = "take your later edits there back first, or undo the patch by hand";
            return Err(EngineError::BadInput(format!(
                "{path} has changed where the patch was applied, so nothing was undone; {remedy}"
            )));
        };
        back.push(path.clone(), change);
    }
    writer::write(&root, &back)?;
    journal.forget(entry)?;
    finished.end(Outcome::Undone, format!("Took back the patch to {}.", list(patch.paths())));
    Ok(())
}
