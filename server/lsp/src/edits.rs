//! Holds a patch against the files as the user sees them, and spells it as a workspace edit.
//!
//! Invariant: an edit is built only over the very texts that its patch was made for. Editors cannot be trusted with
//! that check: one skips a stale file and reports success, another leaves the files before it edited.

use redgreen_core::{Bytes, FileChange, Patch, RelPath, SourceText};
use tower_lsp_server::ls_types::*;

use crate::files::{BOM, Files};
use crate::position;

/// Whether every file has the text that the patch starts from.
pub fn fits(patch: &Patch, files: &Files) -> bool {
    patch.files().all(|(file, change)| {
        files.text(file).map(|text| text.as_str()) == decoded(&change.before).as_ref().map(SourceText::as_str)
    })
}

/// Whether the files hold the patch. An editor may report it in one change with what the user typed next.
pub fn has_landed(patch: &Patch, files: &Files) -> bool {
    has_ended_in(patch, files) || rebased(patch, files).is_some_and(|rest| rest.is_empty())
}

/// Whether every file has the text that the patch ends with, but for the line ends that an editor may have changed.
pub fn has_ended_in(patch: &Patch, files: &Files) -> bool {
    patch.files().all(|(file, change)| match (files.text(file), decoded(&change.after)) {
        (Some(now), Some(after)) => now.as_str().lines().eq(after.as_str().lines()),
        (_, None) => !files.is_on_disk(file),
        (None, Some(_)) => false,
    })
}

/// The same change to the files as they are now; `None` if one was edited where the patch changes it.
pub fn rebased(patch: &Patch, files: &Files) -> Option<Patch> {
    let rebase = |(file, change): (&RelPath, &FileChange)| {
        let now = match files.text(file) {
            Some(text) => Some(change.text_before().encode(text.as_str())?.into()),
            None => None,
        };
        Some((file.clone(), change.rebased(now)?))
    };
    patch.files().map(rebase).collect()
}

/// `None` unless the patch [`fits`].
pub fn workspace_edit(patch: &Patch, files: &Files) -> Option<WorkspaceEdit> {
    let mut operations = Vec::new();
    for (file, change) in fits(patch, files).then(|| patch.files())? {
        let uri = files.uri(file)?;
        let mut edits = match (&change.before, &change.after) {
            (_, None) => {
                let delete = DeleteFile { uri, options: None, annotation_id: None };
                operations.push(DocumentChangeOperation::Op(ResourceOp::Delete(delete)));
                continue;
            }
            (None, Some(_)) => {
                // A bare `create` empties a file that has appeared meanwhile.
                let options = Some(CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) });
                let create = CreateFile { uri: uri.clone(), options, annotation_id: None };
                operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
                // Neovim's empty buffer has one line, which an insertion would leave at the end.
                let first_line = Range::new(Position::new(0, 0), Position::new(1, 0));
                vec![TextEdit::new(first_line, change.text_after().as_str().to_owned())]
            }
            (Some(_), Some(_)) => position::text_edits(&change.text_before(), &change.text_after(), files.columns),
        };
        let ends = edits.iter_mut().flat_map(|edit| [&mut edit.range.start, &mut edit.range.end]);
        ends.filter(|end| end.line == 0 && files.shows_bom(file))
            .for_each(|end| end.character += files.columns.width(BOM));
        operations.push(DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier { uri, version: files.version(file) },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        }));
    }
    Some(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() })
}

fn decoded(bytes: &Option<Bytes>) -> Option<SourceText> {
    bytes.as_deref().map(SourceText::decode)
}
