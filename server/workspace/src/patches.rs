//! Holds a patch against the files as the user sees them.

use redgreen_core::words::list;
use redgreen_core::{Bytes, Patch, SourceText};

use crate::documents::Documents;

/// Whether every file has the text that the patch starts from.
pub fn fits(patch: &Patch, documents: &Documents) -> bool {
    patch.files().all(|(file, change)| {
        let before = decoded(&change.before);
        documents.text(file).map(|text| text.as_str()) == before.as_ref().map(SourceText::as_str)
    })
}

/// Whether the files hold the patch. An editor may report it in one change with what the user typed next.
pub fn is_applied(patch: &Patch, documents: &Documents) -> bool {
    is_applied_exactly(patch, documents) || rebased(patch, documents).is_some_and(|rest| rest.is_empty())
}

/// Whether every file has the text that the patch ends with, but for the line ends that an editor may have changed.
pub fn is_applied_exactly(patch: &Patch, documents: &Documents) -> bool {
    patch.files().all(|(file, change)| match (documents.text(file), decoded(&change.after)) {
        (Some(now), Some(after)) => now.as_str().lines().eq(after.as_str().lines()),
        (_, None) => !documents.is_on_disk(file),
        (None, Some(_)) => false,
    })
}

/// The same change to the files as they are now; `None` if one was edited where the patch changes it.
pub fn rebased(patch: &Patch, documents: &Documents) -> Option<Patch> {
    let mut changes = Vec::new();
    for (file, change) in patch.files() {
        let now = match documents.text(file) {
            Some(text) => Some(change.text_before().encode(text.as_str())?.into()),
            None => None,
        };
        changes.push((file.clone(), change.rebased(now)?));
    }
    Some(Patch::from_iter(changes))
}

/// An edit is made only over the very texts that its patch was made for. Editors cannot be trusted with that check: one
/// skips a stale file and reports success, another leaves the files before it edited.
pub fn check_editable(patch: &Patch, documents: &Documents) -> Result<(), String> {
    if !fits(patch, documents) {
        return Err(format!("{} changed meanwhile, so nothing was edited", list(patch.paths())));
    }
    match patch.paths().find(|file| documents.is_behind(file)) {
        Some(file) => Err(format!("{file} has changed on disk, so nothing was edited; reload it and try again")),
        None => Ok(()),
    }
}

fn decoded(bytes: &Option<Bytes>) -> Option<SourceText> {
    bytes.as_deref().map(SourceText::decode)
}
