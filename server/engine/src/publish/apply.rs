//! Applies a patch to the user's tree, and takes it back.
//!
//! Invariant: a patch is recorded before it is written, and is written only over the very bytes it was made for.

use std::fs;

use redgreen_core::words::list;
use redgreen_core::{Outcome, Patch, Report, Risk};
use tracing::{info, warn};

use crate::error::EngineError;
use crate::project::with_modes;
use crate::publish::{files, writer};
use crate::request::Job;
use crate::store::Journal;

/// Whether the patch of a report may be written. A script that cannot be asked must not take silence for success.
pub(crate) fn consent(job: &Job, report: &Report) -> Result<bool, EngineError> {
    let mut reasons = Vec::new();
    if let Some(loss) = report.loss() {
        reasons.push(format!("it is a revert, and {loss}"));
    }
    if let Some(impact) = report.impact.as_ref().filter(|impact| impact.risk == Risk::High) {
        reasons.push(format!("its risk is high, as {}", list(&impact.reasons)));
    }
    if reasons.is_empty() {
        return Ok(true);
    }
    let Some(confirm) = &job.confirm else {
        return Err(EngineError::BadInput(format!("{}; add --yes", reasons.join("; "))));
    };
    let agrees = confirm(report);
    job.cancel.check()?;
    info!(agrees, "asked before writing the patch");
    Ok(agrees)
}

pub(crate) fn apply(job: &Job, patch: &Patch) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let journal = Journal::open(&job.host)?;
    let patch = &with_modes(&root, patch);
    files::check_fit(&root, patch)?;
    let entry = journal.record(&root, patch)?;
    let Err(error) = writer::write(&root, patch) else {
        info!(files = patch.paths().count(), "applied the patch");
        return Ok(());
    };
    files::remove_leftovers(&root, patch);
    // If a part has been written, `undo` needs the entry.
    let is_untouched = error.outcome() == Outcome::BadInput || files::check_fit(&root, patch).is_ok();
    if is_untouched && let Err(error) = journal.discard(entry) {
        warn!(%error, "a patch that was not written stays on record");
    }
    Err(error)
}

pub(crate) fn undo(job: &Job, report: &mut Report) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let journal = Journal::open(&job.host)?;
    let Some((entry, patch)) = journal.last(&root)? else {
        report.end(Outcome::NothingToUndo, format!("No applied patch is on record for {}.", root.display()));
        return Ok(());
    };
    files::remove_leftovers(&root, &patch);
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
    if back.is_empty() {
        // The job was killed before its first write, or the user has taken the patch out by hand.
        report.end(Outcome::NothingToUndo, format!("The last patch is not in {}.", list(patch.paths())));
        return journal.discard(entry);
    }
    writer::write(&root, &back)?;
    journal.forget(entry)?;
    info!(files = back.paths().count(), "took a patch back");
    report.end(Outcome::Undone, format!("Took back the patch to {}.", list(patch.paths())));
    Ok(())
}
