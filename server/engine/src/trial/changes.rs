//! Edits and patches in the form that a worker takes.

use redgreen_core::{Edit, Patch, Splice};
use redgreen_runners::Change;
use redgreen_syntax::Source;

use crate::project::tree::Tree;

/// `None` if there are no edits, or they overlap.
pub(super) fn change_of(source: &Source, edits: &[Edit]) -> Option<Change> {
    Some(Change { file: source.path().clone(), splice: Splice::of(source.text(), edits)? })
}

/// What a patch does to the code that `tree` has. A file that it adds or deletes is left out.
pub(crate) fn changes_of(tree: &Tree, patch: &Patch) -> Vec<Change> {
    let mut changes = Vec::new();
    for (file, change) in patch.files().filter(|(_, change)| change.after.is_some()) {
        changes.extend(tree.source(file).and_then(|source| change_of(&source, &change.edits())));
    }
    changes
}
