//! The text of a workspace's files as the user sees it: the editor's buffer where one is open, else the disk.
//!
//! Invariant: nothing here writes a file. A file stays known once it has been looked at, with the text it had then, so
//! any snapshot can be compared with the present.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::rc::Rc;

use redgreen_core::{RelPath, SourceText};
use ropey::Rope;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use crate::position::{self, Columns};
use crate::uri::Root;

/// Without a byte order mark.
pub type Text = Rc<SourceText>;

pub const BOM: char = '\u{feff}';

pub struct Files {
    pub root: Root,
    pub columns: Columns,
    known: BTreeMap<RelPath, File>,
    /// Counts changes on disk to files whose earlier text is not known.
    unknown_changes: u64,
}

/// A text is `None` while the file does not exist.
struct File {
    first: Option<Text>,
    current: Option<Text>,
    buffer: Option<Buffer>,
}

struct Buffer {
    uri: Uri,
    version: i32,
    rope: Rope,
}

/// The texts that a result holds for.
#[derive(Clone, Default)]
pub struct Snapshot {
    texts: BTreeMap<RelPath, Option<Text>>,
    unknown_changes: u64,
}

impl Files {
    pub fn new(root: Root, columns: Columns) -> Files {
        Files { root, columns, known: BTreeMap::new(), unknown_changes: 0 }
    }

    /// Whether the buffer differs from what was on disk.
    pub fn open(&mut self, file: &RelPath, document: TextDocumentItem) -> bool {
        self.reload(file);
        let known = self.know(file);
        known.buffer = Some(Buffer { uri: document.uri, version: document.version, rope: document.text.into() });
        known.read_buffer()
    }

    /// Whether the text changed. Without a version the buffer keeps its own.
    pub fn edit(&mut self, file: &RelPath, version: Option<i32>, changes: &[TextDocumentContentChangeEvent]) -> bool {
        let Some(known) = self.known.get_mut(file) else { return false };
        let Some(buffer) = &mut known.buffer else { return false };
        changes.iter().for_each(|change| position::apply_change(&mut buffer.rope, change, self.columns));
        buffer.version = version.unwrap_or(buffer.version);
        known.read_buffer()
    }

    /// Whether unsaved text was dropped.
    pub fn close(&mut self, file: &RelPath) -> bool {
        self.know(file).buffer = None;
        self.reload(file)
    }

    /// Forgets these files, and returns those of them that were open, for another owner.
    pub fn give_up(&mut self, picked: impl Fn(&RelPath) -> bool) -> Vec<TextDocumentItem> {
        let files: Vec<RelPath> = self.known.keys().filter(|file| picked(file)).cloned().collect();
        let buffers = files.iter().filter_map(|file| self.known.remove(file)?.buffer);
        buffers.map(|it| TextDocumentItem::new(it.uri, String::new(), it.version, it.rope.to_string())).collect()
    }

    /// Reads a known file again, unless it is open. Returns whether its text changed.
    pub fn reload(&mut self, file: &RelPath) -> bool {
        let closed = self.known.get_mut(file).filter(|known| known.buffer.is_none());
        closed.is_some_and(|known| known.set(read(&self.root, file)))
    }

    pub fn reload_all(&mut self) {
        for (file, known) in self.known.iter_mut().filter(|(_, known)| known.buffer.is_none()) {
            known.set(read(&self.root, file));
        }
    }

    /// Takes note that a file was written. Returns whether the user now sees something else.
    pub fn written(&mut self, file: &RelPath) -> bool {
        let unknown = !self.is_known(file);
        self.unknown_changes += u64::from(unknown);
        unknown || self.reload(file)
    }

    /// Makes the file known, with its latest text.
    pub fn load(&mut self, file: &RelPath) -> Option<Text> {
        self.reload(file);
        self.know(file).current.clone()
    }

    pub fn is_known(&self, file: &RelPath) -> bool {
        self.known.contains_key(file)
    }

    pub fn is_open(&self, file: &RelPath) -> bool {
        self.buffer(file).is_some()
    }

    pub fn is_on_disk(&self, file: &RelPath) -> bool {
        file.under(&self.root.real).is_file()
    }

    /// The text of a known file.
    pub fn text(&self, file: &RelPath) -> Option<&Text> {
        self.known.get(file)?.current.as_ref()
    }

    /// What was on disk when the file was first opened or looked at.
    pub fn first_text(&self, file: &RelPath) -> Option<&Text> {
        self.known.get(file)?.first.as_ref()
    }

    pub fn uri(&self, file: &RelPath) -> Option<Uri> {
        self.buffer(file).map(|buffer| buffer.uri.clone()).or_else(|| self.root.uri(file))
    }

    pub fn version(&self, file: &RelPath) -> Option<i32> {
        self.buffer(file).map(|buffer| buffer.version)
    }

    /// Whether the editor has sent the byte order mark as text, and so counts it as a column.
    pub fn shows_bom(&self, file: &RelPath) -> bool {
        self.buffer(file).is_some_and(|buffer| buffer.rope.get_char(0) == Some(BOM))
    }

    pub fn buffers(&self) -> BTreeMap<RelPath, String> {
        let open = self.known.iter().filter(|(_, known)| known.buffer.is_some());
        open.filter_map(|(file, known)| Some((file.clone(), known.current.as_ref()?.as_str().to_owned()))).collect()
    }

    /// The folders that hold known files.
    pub fn folders(&self) -> BTreeSet<RelPath> {
        self.known.keys().map(RelPath::parent).collect()
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.reload_all();
        let texts = self.known.iter().map(|(file, known)| (file.clone(), known.current.clone())).collect();
        Snapshot { texts, unknown_changes: self.unknown_changes }
    }

    /// The text that a file had in the snapshot.
    pub fn text_in(&mut self, snapshot: &Snapshot, file: &RelPath) -> Option<Text> {
        let first = &self.know(file).first;
        snapshot.texts.get(file).unwrap_or(first).clone()
    }

    pub fn changed_since<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a RelPath> {
        let changed = |(file, known): &(&RelPath, &File)| {
            !same(snapshot.texts.get(*file).unwrap_or(&known.first), &known.current)
        };
        self.known.iter().filter(changed).map(|(file, _)| file)
    }

    pub fn is_current(&self, snapshot: &Snapshot) -> bool {
        snapshot.unknown_changes == self.unknown_changes && self.changed_since(snapshot).next().is_none()
    }

    fn buffer(&self, file: &RelPath) -> Option<&Buffer> {
        self.known.get(file)?.buffer.as_ref()
    }

    fn know(&mut self, file: &RelPath) -> &mut File {
        self.known.entry(file.clone()).or_insert_with(|| {
            let text = read(&self.root, file);
            File { first: text.clone(), current: text, buffer: None }
        })
    }
}

impl File {
    fn read_buffer(&mut self) -> bool {
        let text = self.buffer.as_ref().map(|buffer| buffer.rope.to_string());
        self.set(text.map(|text| Rc::new(text.strip_prefix(BOM).unwrap_or(&text).into())))
    }

    fn set(&mut self, text: Option<Text>) -> bool {
        let changed = !same(&self.current, &text);
        if changed {
            self.current = text;
        }
        changed
    }
}

pub fn same(a: &Option<Text>, b: &Option<Text>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => Rc::ptr_eq(a, b) || a.as_str() == b.as_str(),
        _ => a.is_none() && b.is_none(),
    }
}

fn read(root: &Root, file: &RelPath) -> Option<Text> {
    // Reading a named pipe would block the server.
    let path = Some(file.under(&root.real)).filter(|path| path.is_file())?;
    Some(Rc::new(SourceText::decode(&fs::read(path).ok()?)))
}
