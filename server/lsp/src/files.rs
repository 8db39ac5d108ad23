//! The text of a workspace's files as the user means it: a buffer that has unsaved changes, else the disk.
//!
//! Invariant: nothing here writes a file. A file stays known once it has been looked at, with the text it had then, so
//! any snapshot can be compared with the present.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use redgreen_core::{RelPath, SourceText};
use redgreen_engine::track::is_incidental;
use redgreen_syntax::Language;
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
    /// Counts the user's own changes to any file.
    edits: u64,
    /// When the latest job began.
    pub tested_at: Option<SystemTime>,
}

/// A text is `None` while the file does not exist.
struct File {
    first: Option<Text>,
    current: Option<Text>,
    /// What was on disk when it was last read.
    disk: Option<Text>,
    /// A change on disk has changed `current`, and the watcher has yet to tell of it.
    has_outside_change: bool,
    /// Tools may write it all the time. Only the user's own changes to it put a snapshot out of date at once.
    is_incidental: bool,
    /// The number of the user's last change to it.
    edited: u64,
    buffer: Option<Buffer>,
}

struct Buffer {
    uri: Uri,
    version: i32,
    rope: Rope,
    /// It has no unsaved changes, and yet it does not show what is on disk. Not every editor reloads a file by itself.
    is_behind: bool,
    /// It has been changed since it was opened or saved.
    is_touched: bool,
}

/// The texts that a result holds for.
#[derive(Clone, Default)]
pub struct Snapshot {
    texts: BTreeMap<RelPath, Option<Text>>,
    edits: u64,
    unknown_changes: u64,
}

impl Files {
    pub fn new(root: Root, columns: Columns) -> Files {
        Files { root, columns, known: BTreeMap::new(), unknown_changes: 0, edits: 0, tested_at: None }
    }

    /// Whether the buffer has unsaved changes.
    pub fn open(&mut self, file: &RelPath, document: TextDocumentItem) -> bool {
        self.reload(file);
        let is_behind = Language::of(file).is_none() && self.has_other_encoding(file);
        let known = self.know(file);
        let rope = document.text.into();
        known.buffer =
            Some(Buffer { uri: document.uri, version: document.version, rope, is_behind, is_touched: false });
        let has_changed = known.update();
        self.count_edit(file, has_changed)
    }

    /// Whether the user has changed the text. Without a version the buffer keeps its own.
    pub fn edit(&mut self, file: &RelPath, version: Option<i32>, changes: &[TextDocumentContentChangeEvent]) -> bool {
        let Some(known) = self.known.get_mut(file) else { return false };
        let before = known.current.clone();
        // This may be the editor's reload of a file that has changed on disk.
        known.take_disk(read(&self.root, file));
        let Some(buffer) = &mut known.buffer else { return false };
        for change in changes {
            position::apply_change(&mut buffer.rope, change, self.columns);
        }
        buffer.version = version.unwrap_or(buffer.version);
        buffer.is_touched = true;
        // A log has grown again by the time that its reload is told.
        let follows_log = |disk: &Text| known.is_incidental && disk.as_str().starts_with(&buffer.rope.to_string());
        buffer.is_behind = buffer.is_behind && known.disk.as_ref().is_some_and(follows_log);
        let is_typed = known.update();
        let has_changed = if known.is_incidental { is_typed } else { !same(&before, &known.current) };
        self.count_edit(file, has_changed)
    }

    /// Takes note that the buffer has no unsaved changes, so that whatever else is on disk is newer.
    pub fn save(&mut self, file: &RelPath) {
        let is_source_in_other_encoding = Language::of(file).is_some() && self.has_other_encoding(file);
        let Some(known) = self.known.get_mut(file) else { return };
        known.disk = read(&self.root, file);
        if let Some(buffer) = &mut known.buffer {
            buffer.is_touched = false;
        }
        let differs = !known.shows_disk();
        if let Some(buffer) = &mut known.buffer {
            buffer.is_behind = differs && !is_source_in_other_encoding;
            known.has_outside_change = buffer.is_behind;
        }
        known.update();
        self.count_edit(file, true);
    }

    /// Returns `has_changed`.
    fn count_edit(&mut self, file: &RelPath, has_changed: bool) -> bool {
        if has_changed {
            self.edits += 1;
            self.know(file).edited = self.edits;
        }
        has_changed
    }

    /// The editor may read such a file otherwise than redgreen does, so the two texts say nothing about unsaved changes.
    fn has_other_encoding(&self, file: &RelPath) -> bool {
        self.is_on_disk(file) && fs::read_to_string(file.under(&self.root.real)).is_err()
    }

    /// Whether unsaved text was dropped.
    pub fn close(&mut self, file: &RelPath) -> bool {
        let disk = read(&self.root, file);
        let known = self.know(file);
        known.take_disk(disk);
        known.buffer = None;
        let has_changed = known.update();
        self.count_edit(file, has_changed)
    }

    /// Forgets these files, and returns those of them that were open, for another owner.
    pub fn give_up(&mut self, picked: impl Fn(&RelPath) -> bool) -> Vec<TextDocumentItem> {
        let files: Vec<RelPath> = self.known.keys().filter(|file| picked(file)).cloned().collect();
        let buffers = files.iter().filter_map(|file| self.known.remove(file)?.buffer);
        buffers.map(|it| TextDocumentItem::new(it.uri, String::new(), it.version, it.rope.to_string())).collect()
    }

    /// Reads a known file again. Returns whether its text changed.
    pub fn reload(&mut self, file: &RelPath) -> bool {
        self.known.get_mut(file).is_some_and(|known| known.take_disk(read(&self.root, file)))
    }

    pub fn reload_all(&mut self) {
        for (file, known) in &mut self.known {
            known.take_disk(read(&self.root, file));
        }
    }

    /// Takes note that a file was written. Returns whether that has changed its text, now or when it was last read.
    pub fn written(&mut self, file: &RelPath) -> bool {
        self.reload(file);
        match self.known.get_mut(file) {
            Some(known) => std::mem::take(&mut known.has_outside_change),
            None => {
                self.outdate_snapshots();
                true
            }
        }
    }

    /// As [`Files::written`], for a file that tools may write all the time. It puts no snapshot out of date.
    pub fn incidental_written(&mut self, file: &RelPath) -> bool {
        let Some(known) = self.known.get_mut(file) else { return true };
        known.is_incidental = true;
        self.written(file) || !self.is_open(file)
    }

    /// For a change to something whose text is not known here.
    pub fn outdate_snapshots(&mut self) {
        self.unknown_changes += 1;
    }

    /// Makes the file known, with its latest text.
    pub fn load(&mut self, file: &RelPath) -> Option<Text> {
        self.reload(file);
        self.know(file).current.clone()
    }

    pub fn is_open(&self, file: &RelPath) -> bool {
        self.buffer(file).is_some()
    }

    pub fn is_behind(&self, file: &RelPath) -> bool {
        self.known
            .get(file)
            .is_some_and(|known| known.buffer.as_ref().is_some_and(|it| it.is_behind) && !known.shows_disk())
    }

    /// What the editor holds. Its line ends can differ from those of [`Files::text`].
    pub fn buffer_text(&self, file: &RelPath) -> Option<Text> {
        self.known.get(file)?.buffer_text()
    }

    pub fn open_files(&self) -> impl Iterator<Item = &RelPath> {
        self.known.keys().filter(|file| self.is_open(file))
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
        Snapshot { texts, edits: self.edits, unknown_changes: self.unknown_changes }
    }

    /// The text that a file had in the snapshot.
    pub fn text_in(&mut self, snapshot: &Snapshot, file: &RelPath) -> Option<Text> {
        let first = &self.know(file).first;
        snapshot.texts.get(file).unwrap_or(first).clone()
    }

    pub fn changed_since<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a RelPath> {
        let changed = |(file, known): &(&RelPath, &File)| {
            (!known.is_incidental || known.edited > snapshot.edits)
                && !same(snapshot.texts.get(*file).unwrap_or(&known.first), &known.current)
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
            // Once it is known, its text no longer shows a change that the watcher has yet to tell of.
            let changed_at = changed_at(&file.under(&self.root.real));
            let has_outside_change = self.tested_at.is_some_and(|tested_at| changed_at > Some(tested_at));
            let is_incidental = is_incidental(file);
            self.unknown_changes += u64::from(has_outside_change && !is_incidental);
            File {
                first: text.clone(),
                current: text.clone(),
                disk: text,
                has_outside_change,
                is_incidental,
                edited: 0,
                buffer: None,
            }
        })
    }
}

impl File {
    fn buffer_text(&self) -> Option<Text> {
        let text = self.buffer.as_ref()?.rope.to_string();
        Some(Rc::new(text.strip_prefix(BOM).unwrap_or(&text).into()))
    }

    /// But for line ends, which editors change in a file that the user has only looked at.
    fn shows_disk(&self) -> bool {
        let Some((buffer, disk)) = self.buffer_text().zip(self.disk.as_ref()) else { return false };
        if self.buffer.as_ref().is_some_and(|buffer| buffer.is_touched) {
            buffer.as_str() == disk.as_str()
        } else {
            buffer.as_str().lines().eq(disk.as_str().lines())
        }
    }

    fn is_unsaved(&self) -> bool {
        self.buffer.as_ref().is_some_and(|buffer| !buffer.is_behind) && !self.shows_disk()
    }

    /// Returns whether the text changed.
    fn take_disk(&mut self, disk: Option<Text>) -> bool {
        if same(&self.disk, &disk) {
            return false;
        }
        let was_unsaved = self.is_unsaved();
        self.disk = disk;
        let differs = !self.shows_disk();
        if let Some(buffer) = &mut self.buffer {
            buffer.is_behind = differs && !was_unsaved;
        }
        let has_changed = self.update();
        self.has_outside_change |= has_changed;
        has_changed
    }

    /// Returns whether the text changed.
    fn update(&mut self) -> bool {
        let text = if self.is_unsaved() { self.buffer_text() } else { self.disk.clone() };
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

/// For a file that is gone, when its folder last changed.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let metadata = path.ancestors().find_map(|path| path.metadata().ok())?;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since_epoch)
}

fn read(root: &Root, file: &RelPath) -> Option<Text> {
    // Reading a named pipe would block the server.
    let path = Some(file.under(&root.real)).filter(|path| path.is_file())?;
    Some(Rc::new(SourceText::decode(&fs::read(path).ok()?)))
}
