//! A folder's files as the editor has them: by URI, with versions, and with columns in its own units.

use std::collections::BTreeMap;
use std::mem;
use std::path::Path;

use redgreen_core::{Location, RelPath};
use redgreen_workspace::Documents;
use ropey::Rope;
use tower_lsp_server::ls_types::{Range, TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use crate::protocol::position::{self, Columns};
use crate::protocol::uri::Root;

pub const BOM: char = '\u{feff}';

/// An open document.
pub struct Buffer {
    uri: Uri,
    version: i32,
    rope: Rope,
}

impl Buffer {
    pub fn new(document: TextDocumentItem) -> Buffer {
        Buffer { uri: document.uri, version: document.version, rope: document.text.into() }
    }

    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    pub fn text(&self) -> String {
        self.rope.to_string()
    }

    pub fn set_text(&mut self, text: &str) {
        self.rope = Rope::from_str(text);
    }

    pub fn change(&mut self, version: i32, changes: &[TextDocumentContentChangeEvent], columns: Columns) {
        for change in changes {
            position::apply_change(&mut self.rope, change, columns);
        }
        self.version = version;
    }
}

pub struct Files {
    root: Root,
    columns: Columns,
    buffers: BTreeMap<RelPath, Buffer>,
}

impl Files {
    pub fn new(root: Root, columns: Columns) -> Files {
        Files { root, columns, buffers: BTreeMap::new() }
    }

    /// With links resolved.
    pub fn root(&self) -> &Path {
        &self.root.real
    }

    pub fn columns(&self) -> Columns {
        self.columns
    }

    /// The file that `path` names, if it lies in this folder. A relative path starts here.
    pub fn file(&self, path: &Path) -> Option<RelPath> {
        self.root.file(path)
    }

    pub fn root_uri(&self) -> Option<Uri> {
        self.root.uri(&RelPath::default())
    }

    pub fn uri(&self, file: &RelPath) -> Option<Uri> {
        match self.buffers.get(file) {
            Some(buffer) => Some(buffer.uri.clone()),
            None => self.root.uri(file),
        }
    }

    pub fn version(&self, file: &RelPath) -> Option<i32> {
        self.buffers.get(file).map(|buffer| buffer.version)
    }

    /// Whether the editor has sent the byte order mark as text, and so counts it as a column.
    pub fn shows_bom(&self, file: &RelPath) -> bool {
        self.buffers.get(file).is_some_and(|buffer| buffer.rope.get_char(0) == Some(BOM))
    }

    /// A line without the blanks around it.
    pub fn range(&self, at: &Location, documents: &Documents) -> Option<Range> {
        Some(position::line_extent(documents.text(&at.file)?, at.line, self.columns))
    }

    pub fn open(&mut self, file: RelPath, buffer: Buffer) {
        self.buffers.insert(file, buffer);
    }

    pub fn buffer(&mut self, file: &RelPath) -> Option<&mut Buffer> {
        self.buffers.get_mut(file)
    }

    pub fn close(&mut self, file: &RelPath) {
        self.buffers.remove(file);
    }

    /// Removes the buffers below a folder, for another owner.
    pub fn take_buffers(&mut self, folder: &Path) -> Vec<Buffer> {
        let mut taken = Vec::new();
        for (file, buffer) in mem::take(&mut self.buffers) {
            if file.under(&self.root.real).starts_with(folder) {
                taken.push(buffer);
            } else {
                self.buffers.insert(file, buffer);
            }
        }
        taken
    }
}
