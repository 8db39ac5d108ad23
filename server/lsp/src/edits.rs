//! Spells a patch as a workspace edit, in the form that the editor can take.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use redgreen_core::{FileChange, Patch, RelPath};
use redgreen_workspace::Documents;
use tower_lsp_server::ls_types::*;

use crate::files::{BOM, Files};
use crate::protocol::abilities::Abilities;
use crate::protocol::position;

/// The largest line number that the protocol allows.
const ALL_LINES: u32 = i32::MAX as u32;

/// The patch must fit the documents. An error is a sentence for the user.
pub fn workspace_edit(
    patch: &Patch,
    documents: &Documents,
    files: &Files,
    abilities: Abilities,
) -> Result<WorkspaceEdit, String> {
    let mut operations = Vec::new();
    let mut changes = HashMap::new();
    for (file, change) in patch.files() {
        let uri = files.uri(file).ok_or_else(|| format!("{file} has no name that the editor could open"))?;
        if change.after.is_none() {
            if !abilities.deletes_files {
                let remedy = "use `redgreen fix --apply` or `redgreen undo` in a terminal";
                return Err(format!("This editor cannot delete {file}, so nothing was edited; {remedy}"));
            }
            let delete = DeleteFile { uri, options: None, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Delete(delete)));
            continue;
        }
        if change.before.is_none() && abilities.creates_files {
            // A bare `create` empties a file that has appeared meanwhile.
            let options = Some(CreateFileOptions { overwrite: None, ignore_if_exists: Some(true) });
            let create = CreateFile { uri: uri.clone(), options, annotation_id: None };
            operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
        }
        let may_be_hidden = abilities.hides_buffers && !documents.is_open(file);
        // Helix refuses version 0 for a buffer that was ever edited. One that was not may still show an older file.
        let version = if may_be_hidden { Some(0) } else { files.version(file) };
        let edits = if may_be_hidden {
            vec![first_lines(ALL_LINES, change)]
        } else {
            text_edits(file, change, documents, files)
        };
        changes.insert(uri.clone(), edits.clone());
        operations.push(DocumentChangeOperation::Edit(TextDocumentEdit {
            text_document: OptionalVersionedTextDocumentIdentifier { uri, version },
            edits: edits.into_iter().map(OneOf::Left).collect(),
        }));
    }
    if !abilities.takes_document_changes {
        return Ok(WorkspaceEdit::new(changes));
    }
    Ok(WorkspaceEdit { document_changes: Some(DocumentChanges::Operations(operations)), ..WorkspaceEdit::default() })
}

/// For an editor that can only edit files which exist. The text still goes to its buffer, for the user to save.
pub fn create_new_files(patch: &Patch, root: &Path) -> Result<(), String> {
    for (file, change) in patch.files() {
        if change.before.is_none() {
            create_empty(&file.under(root))
                .map_err(|error| format!("Cannot create {file} ({error}), so nothing was edited"))?;
        }
    }
    Ok(())
}

fn create_empty(path: &Path) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::File::create_new(path)?;
    Ok(())
}

fn text_edits(file: &RelPath, change: &FileChange, documents: &Documents, files: &Files) -> Vec<TextEdit> {
    if change.before.is_none() {
        // Neovim's empty buffer has one line, which an insertion would leave at the end.
        return vec![first_lines(1, change)];
    }
    let before = documents.buffer_text(file).cloned().unwrap_or_else(|| Arc::new(change.text_before()));
    let mut edits = position::text_edits(&before, &change.text_after(), files.columns());
    if files.shows_bom(file) {
        for edit in &mut edits {
            for end in [&mut edit.range.start, &mut edit.range.end] {
                if end.line == 0 {
                    end.character += files.columns().width(BOM);
                }
            }
        }
    }
    edits
}

/// Puts the file's whole new text in the place of so many lines.
fn first_lines(lines: u32, change: &FileChange) -> TextEdit {
    let range = Range::new(Position::new(0, 0), Position::new(lines, 0));
    TextEdit::new(range, change.text_after().as_str().to_owned())
}
