//! Holds a patch against the files as the user sees them, and spells it as a workspace edit.
//!
//! Invariant: an edit is built only over the very texts that its patch was made for. Editors cannot be trusted with
//! that check: one skips a stale file and reports success, another leaves the files before it edited.

use std::collections::HashMap;

use redgreen_core::words::list;
use redgreen_core::{Bytes, FileChange, Patch, RelPath, SourceText};
use tower_lsp_server::ls_types::*;

use crate::editor::Abilities;
use crate::files::{BOM, Files};
use crate::position;

/// The largest line number that the protocol allows.
const ALL_LINES: u32 = i32::MAX as u32;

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

/// An error is a sentence for the user.
pub fn workspace_edit(patch: &Patch, files: &Files, can: Abilities) -> Result<WorkspaceEdit, String> {
    if !fits(patch, files) {
        return Err(format!("{} changed meanwhile, so nothing was edited", list(patch.paths())));
    }
    let mut operations = Vec::new();
    let mut changes = HashMap::new();
    for (file, change) in patch.files() {
        let uri = files.uri(file).ok_or_else(|| format!("{file} has no name that the editor could open"))?;
        if files.is_behind(file) {
            return Err(format!("{file} has changed on disk, so nothing was edited; reload it and try again"));
        }
        if change.after.is_none() {
            if !can.delete_files {
                let remedy = "use `redgreen fix --apply` or `redgreen undo` in a terminal";
                return Err(format!("This editor cannot delete {file}, so nothing was edited; {remedy}"));
            }
            let delete = DeleteFile { uri, options: None, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Delete(delete)));
            continue;
        }
        if change.before.is_none() && can.create_files {
            // A bare `create` empties a file that has appeared meanwhile.
            let options = Some(CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) });
            let create = CreateFile { uri: uri.clone(), options, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
        }
        let (version, edits) = if can.hide_buffers && !files.is_open(file) {
            // Helix refuses version 0 for a buffer that was ever edited. One that was not may still show an older file.
            (Some(0), vec![first_lines(ALL_LINES, change)])
        } else {
            (files.version(file), text_edits(file, change, files))
        };
        changes.insert(uri.clone(), edits.clone());
        operations.push(DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        }));
    }
    if !can.take_document_changes {
        return Ok(WorkspaceEdit::new(changes));
    }
    Ok(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() })
}

fn text_edits(file: &RelPath, change: &FileChange, files: &Files) -> Vec<TextEdit> {
    if change.before.is_none() {
        // Neovim's empty buffer has one line, which an insertion would leave at the end.
        return vec![first_lines(1, change)];
    }
    let before = files.buffer_text(file).unwrap_or_else(|| change.text_before().into());
    let mut edits = position::text_edits(&before, &change.text_after(), files.columns);
    let ends = edits.iter_mut().flat_map(|edit| [&mut edit.range.start, &mut edit.range.end]);
    for end in ends.filter(|end| end.line == 0 && files.shows_bom(file)) {
        end.character += files.columns.width(BOM);
    }
    edits
}

/// Puts the file's whole new text in the place of so many lines.
fn first_lines(lines: u32, change: &FileChange) -> TextEdit {
    let range = Range::new(Position::new(0, 0), Position::new(lines, 0));
    TextEdit::new(range, change.text_after().as_str().to_owned())
}

fn decoded(bytes: &Option<Bytes>) -> Option<SourceText> {
    bytes.as_deref().map(SourceText::decode)
}
