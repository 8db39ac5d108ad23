//! The only code that writes to the user's tree.
//!
//! Invariant: a patch is recorded before it is written, and is written only over the very bytes it was made for.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use redgreen_core::words::list;
use redgreen_core::{FileChange, Outcome, Patch, Report, Risk};

use crate::{EngineError, Finished, Job, Journal};

/// Whether the patch of a report may be written. A script that cannot be asked must not take silence for success.
pub(crate) fn consent(job: &Job, report: &Report) -> Result<bool, EngineError> {
    let Some(impact) = report.impact.as_ref().filter(|impact| impact.risk == Risk::High) else { return Ok(true) };
    let unasked = || EngineError::BadInput(format!("its risk is high, as {}; add --yes", list(&impact.reasons)));
    let agrees = job.confirm.as_ref().ok_or_else(unasked)?(report);
    Ok(job.cancel.check().map(|()| agrees)?)
}

pub(crate) fn apply(job: &Job, patch: &Patch) -> Result<(), EngineError> {
    let root = job.canonical_root()?;
    let moved = moved_on(&root, patch);
    if !moved.is_empty() {
        return Err(EngineError::BadInput(format!("{} changed since the proof; run it again", list(moved))));
    }
    let journal = Journal::open(&job.host)?;
    let entry = journal.record(&root, patch)?;
    write_all(&root, patch).inspect_err(|_| drop(journal.discard(entry)))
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
    write_all(&root, &back)?;
    journal.forget(entry)?;
    finished.end(Outcome::Undone, format!("Took back the patch to {}.", list(patch.paths())));
    Ok(())
}

fn moved_on<'p>(root: &Path, patch: &'p Patch) -> Vec<&'p redgreen_core::RelPath> {
    let differs = |(path, change): &(&redgreen_core::RelPath, &FileChange)| {
        fs::read(path.under(root)).ok().as_deref() != change.before.as_deref()
    };
    patch.files().filter(differs).map(|(path, _)| path).collect()
}

/// Writes every file, or puts back the ones it has written.
fn write_all(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let mut written = Patch::default();
    for (path, change) in patch.files() {
        if let Err(error) = write(&path.under(root), change) {
            for (path, back) in written.reversed().files() {
                let _ = write(&path.under(root), back);
            }
            return Err(EngineError::Tool(format!(
                "cannot write {path} ({error}); check its permissions and the free space"
            )));
        }
        written.push(path.clone(), change.clone());
    }
    Ok(())
}

fn write(path: &Path, change: &FileChange) -> io::Result<()> {
    let Some(content) = &change.after else { return fs::remove_file(path) };
    let (dir, old) = (path.parent().unwrap_or(path), path.metadata().ok());
    let mode = change.mode(old.as_ref().map(|meta| meta.mode()));
    fs::create_dir_all(dir)?;
    if old.as_ref().is_some_and(|meta| meta.nlink() > 1) {
        // A rename would part the file from its other names.
        fs::write(path, content)?;
    } else {
        let mut new = tempfile::Builder::new().prefix(".redgreen").tempfile_in(dir)?;
        new.write_all(content)?;
        if let Some(meta) = &old {
            let _ = std::os::unix::fs::fchown(new.as_file(), Some(meta.uid()), Some(meta.gid()));
        }
        new.persist(path)?;
    }
    // An edit of the same size within the same second would leave the user's own bytecode looking fresh.
    if let Some(modified) = old.and_then(|meta| meta.modified().ok()) {
        fs::File::open(path)?
            .set_modified(std::time::SystemTime::now().max(modified + std::time::Duration::from_secs(1)))?;
    }
    fs::set_permissions(path, Permissions::from_mode(mode))
}
