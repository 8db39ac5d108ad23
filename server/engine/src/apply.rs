//! Applies a patch to the user's tree, and takes it back.
//!
//! Invariant: a patch is recorded before it is written, and is written only over the very bytes it was made for.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use redgreen_core::words::list;
use redgreen_core::{FileChange, Outcome, Patch, RelPath, Report, Risk};

use crate::{EngineError, Finished, Job, Journal, writer};

/// Whether the patch of a report may be written. A script that cannot be asked must not take silence for success.
pub(crate) fn consent(job: &Job, report: &Report) -> Result<bool, EngineError> {
    let mut reasons = Vec::new();
    reasons.extend(report.loss().map(|loss| format!("it is a revert, and {loss}")));
    if let Some(impact) = report.impact.as_ref().filter(|impact| impact.risk == Risk::High) {
        reasons.push(format!("its risk is high, as {}", list(&impact.reasons)));
    }
    if reasons.is_empty() {
        return Ok(true);
    }
    let unasked = || EngineError::BadInput(format!("{}; add --yes", reasons.join("; ")));
    let agrees = job.confirm.as_ref().ok_or_else(unasked)?(report);
    Ok(job.cancel.check().map(|()| agrees)?)
}

pub(crate) fn apply(job: &Job, patch: &Patch) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let (journal, patch) = (Journal::open(&job.host)?, &with_modes(&root, patch));
    writer::check_fit(&root, patch)?;
    let entry = journal.record(&root, patch)?;
    writer::write(&root, patch).inspect_err(|error| {
        writer::tidy(&root, patch);
        // If a part has been written, `undo` needs the entry.
        if error.outcome() == Outcome::BadInput || writer::check_fit(&root, patch).is_ok() {
            let _ = journal.discard(entry);
        }
    })
}

/// A diff says nothing of the mode of a file that it renames, and `undo` must know that of one that it deletes.
pub(crate) fn with_modes(root: &Path, patch: &Patch) -> Patch {
    let runs = |file: &RelPath| file.under(root).metadata().is_ok_and(|meta| meta.mode() & 0o111 != 0);
    let programs: Vec<_> = patch.files().filter(|(file, change)| change.after.is_none() && runs(file)).collect();
    let told = |(file, change): (&RelPath, &FileChange)| {
        let is_it = |(old, gone): &(&RelPath, &FileChange)| old.name() == file.name() || gone.before == change.after;
        let is_program = (change.before.is_none() || change.after.is_none()) && programs.iter().any(is_it);
        let executable = change.executable.or(is_program.then_some(change.after.is_some()));
        (file.clone(), FileChange { executable, ..change.clone() })
    };
    patch.files().map(told).collect()
}

pub(crate) fn undo(job: &Job, finished: &mut Finished) -> Result<(), EngineError> {
    let (root, journal) = (job.canonical_root()?, Journal::open(&job.host)?);
    let Some((entry, patch)) = journal.last(&root)? else {
        finished.end(Outcome::NothingToUndo, format!("No applied patch is on record for {}.", root.display()));
        return Ok(());
    };
    writer::tidy(&root, &patch);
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
        finished.end(Outcome::NothingToUndo, format!("The last patch is not in {}.", list(patch.paths())));
        return journal.discard(entry);
    }
    writer::write(&root, &back)?;
    journal.forget(entry)?;
    finished.end(Outcome::Undone, format!("Took back the patch to {}.", list(patch.paths())));
    Ok(())
}
