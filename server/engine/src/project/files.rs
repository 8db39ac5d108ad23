//! Tells a patch which of its files are executable.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use redgreen_core::{Patch, RelPath};

/// A diff says nothing of the mode of a file that it renames, and `undo` must know that of one that it deletes.
pub(crate) fn with_modes(root: &Path, patch: &Patch) -> Patch {
    let is_executable = |file: &RelPath| file.under(root).metadata().is_ok_and(|meta| meta.mode() & 0o111 != 0);
    let deleted_programs: Vec<_> =
        patch.files().filter(|(file, change)| change.after.is_none() && is_executable(file)).collect();
    let mut files = Vec::new();
    for (file, change) in patch.files() {
        let mut change = change.clone();
        let is_added_or_deleted = change.before.is_none() || change.after.is_none();
        if change.executable.is_none()
            && is_added_or_deleted
            && deleted_programs.iter().any(|(old, gone)| old.name() == file.name() || gone.before == change.after)
        {
            change.executable = Some(change.after.is_some());
        }
        files.push((file.clone(), change));
    }
    files.into_iter().collect()
}
