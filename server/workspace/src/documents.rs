//! The text of a workspace's files as the user means it: a buffer that has unsaved changes, else the disk.
//!
//! Invariant: nothing here writes a file. A file stays known once it has been looked at, with the text it had then, so
//! any snapshot can be compared with the present.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, mem};

use redgreen_core::{RelPath, SourceText};
use redgreen_engine::track::is_incidental;
use redgreen_syntax::Language;

/// Without a byte order mark.
pub type Text = Arc<SourceText>;

pub struct Documents {
    root: PathBuf,
    known: BTreeMap<RelPath, File>,
    /// Counts changes on disk to files whose earlier text is not known.
    unknown_changes: u64,
    /// Counts the user's own changes to any file.
    edits: u64,
    /// When the latest job began.
    tested_at: Option<SystemTime>,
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
    text: Text,
    /// It has no unsaved changes, and yet it does not show what is on disk. Not every editor reloads a file by itself.
    is_behind: bool,
    /// It has been changed since it was opened or saved.
    is_touched: bool,
}

/// The texts that a result holds for.
#[derive(Clone, Default)]
pub(crate) struct Snapshot {
    texts: BTreeMap<RelPath, Option<Text>>,
    edits: u64,
    unknown_changes: u64,
}

impl Documents {
    pub(crate) fn new(root: PathBuf) -> Documents {
        Documents { root, known: BTreeMap::new(), unknown_changes: 0, edits: 0, tested_at: None }
    }

    /// The workspace's folder, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns whether the buffer has unsaved changes.
    pub(crate) fn open(&mut self, file: &RelPath, text: &str) -> bool {
        self.reload(file);
        let is_behind = Language::of(file).is_none() && self.has_other_encoding(file);
        let known = self.know(file);
        known.buffer = Some(Buffer { text: without_bom(text), is_behind, is_touched: false });
        let has_changed = known.update();
        if has_changed {
            self.count_edit(file);
        }
        has_changed
    }

    /// Returns whether the user has changed the text. Without a new text the buffer keeps its own.
    pub(crate) fn edit(&mut self, file: &RelPath, text: Option<&str>) -> bool {
        let Some(known) = self.known.get_mut(file) else { return false };
        let before = known.current.clone();
        // This may be the editor's reload of a file that has changed on disk.
        known.take_disk(read(&self.root, file));
        let Some(buffer) = &mut known.buffer else { return false };
        if let Some(text) = text {
            buffer.text = without_bom(text);
        }
        buffer.is_touched = true;
        // A log has grown again by the time that its reload is told.
        buffer.is_behind = buffer.is_behind
            && known.is_incidental
            && known.disk.as_ref().is_some_and(|disk| disk.as_str().starts_with(buffer.text.as_str()));
        let is_typed = known.update();
        let has_changed = if known.is_incidental { is_typed } else { !same(&before, &known.current) };
        if has_changed {
            self.count_edit(file);
        }
        has_changed
    }

    /// Takes note that the buffer has no unsaved changes, so that whatever else is on disk is newer.
    pub(crate) fn save(&mut self, file: &RelPath) {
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
        self.count_edit(file);
    }

    /// Returns whether unsaved text was dropped.
    pub(crate) fn close(&mut self, file: &RelPath) -> bool {
        let disk = read(&self.root, file);
        let known = self.know(file);
        known.take_disk(disk);
        known.buffer = None;
        let has_changed = known.update();
        if has_changed {
            self.count_edit(file);
        }
        has_changed
    }

    pub(crate) fn forget_folder(&mut self, folder: &Path) {
        self.known.retain(|file, _| !file.under(&self.root).starts_with(folder));
    }

    /// Reads a known file again. Returns whether its text changed.
    pub(crate) fn reload(&mut self, file: &RelPath) -> bool {
        self.known.get_mut(file).is_some_and(|known| known.take_disk(read(&self.root, file)))
    }

    pub(crate) fn reload_all(&mut self) {
        for (file, known) in &mut self.known {
            known.take_disk(read(&self.root, file));
        }
    }

    /// Takes note that a file was written. Returns whether that has changed its text, now or when it was last read.
    pub(crate) fn written(&mut self, file: &RelPath) -> bool {
        self.reload(file);
        match self.known.get_mut(file) {
            Some(known) => mem::take(&mut known.has_outside_change),
            None => {
                self.outdate_snapshots();
                true
            }
        }
    }

    /// As [`Documents::written`], for a file that tools may write all the time. It puts no snapshot out of date.
    pub(crate) fn incidental_written(&mut self, file: &RelPath) -> bool {
        let Some(known) = self.known.get_mut(file) else { return true };
        known.is_incidental = true;
        self.written(file) || !self.is_open(file)
    }

    /// For a change to something whose text is not known here.
    pub(crate) fn outdate_snapshots(&mut self) {
        self.unknown_changes += 1;
    }

    pub(crate) fn note_job_start(&mut self, time: SystemTime) {
        self.tested_at = Some(time);
    }

    /// Makes the file known, with its latest text.
    pub(crate) fn load(&mut self, file: &RelPath) -> Option<Text> {
        self.reload(file);
        self.know(file).current.clone()
    }

    pub(crate) fn load_all<'a>(&mut self, files: impl Iterator<Item = &'a RelPath>) {
        for file in files {
            self.load(file);
        }
    }

    pub fn is_open(&self, file: &RelPath) -> bool {
        self.buffer_text(file).is_some()
    }

    pub(crate) fn is_behind(&self, file: &RelPath) -> bool {
        let Some(known) = self.known.get(file) else { return false };
        known.buffer.as_ref().is_some_and(|buffer| buffer.is_behind) && !known.shows_disk()
    }

    /// What the editor holds. Its line ends can differ from those of [`Documents::text`].
    pub fn buffer_text(&self, file: &RelPath) -> Option<&Text> {
        Some(&self.known.get(file)?.buffer.as_ref()?.text)
    }

    pub(crate) fn open_files(&self) -> impl Iterator<Item = &RelPath> {
        self.known.keys().filter(|file| self.is_open(file))
    }

    pub(crate) fn is_on_disk(&self, file: &RelPath) -> bool {
        file.under(&self.root).is_file()
    }

    /// The text of a known file.
    pub fn text(&self, file: &RelPath) -> Option<&Text> {
        self.known.get(file)?.current.as_ref()
    }

    /// What was on disk when the file was first opened or looked at.
    pub(crate) fn first_text(&self, file: &RelPath) -> Option<&Text> {
        self.known.get(file)?.first.as_ref()
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.known
            .values()
            .any(|known| known.buffer.is_some() && !same(&known.current, &known.disk) && !known.shows_disk())
    }

    /// The text of each open file.
    pub(crate) fn buffers(&self) -> BTreeMap<RelPath, String> {
        let mut buffers = BTreeMap::new();
        for (file, known) in &self.known {
            if known.buffer.is_some()
                && let Some(text) = &known.current
            {
                buffers.insert(file.clone(), text.as_str().to_owned());
            }
        }
        buffers
    }

    /// The folders that hold known files.
    pub(crate) fn folders(&self) -> BTreeSet<RelPath> {
        self.known.keys().map(RelPath::parent).collect()
    }

    pub(crate) fn snapshot(&mut self) -> Snapshot {
        self.reload_all();
        let texts = self.known.iter().map(|(file, known)| (file.clone(), known.current.clone())).collect();
        Snapshot { texts, edits: self.edits, unknown_changes: self.unknown_changes }
    }

    /// The text that a file had in the snapshot.
    pub(crate) fn text_in(&mut self, snapshot: &Snapshot, file: &RelPath) -> Option<Text> {
        let first = &self.know(file).first;
        snapshot.texts.get(file).unwrap_or(first).clone()
    }

    pub(crate) fn changed_since<'a>(&'a self, snapshot: &'a Snapshot) -> impl Iterator<Item = &'a RelPath> {
        self.known.iter().filter(|(file, known)| known.differs_from(snapshot, file)).map(|(file, _)| file)
    }

    pub(crate) fn is_current(&self, snapshot: &Snapshot) -> bool {
        snapshot.unknown_changes == self.unknown_changes && self.changed_since(snapshot).next().is_none()
    }

    fn count_edit(&mut self, file: &RelPath) {
        self.edits += 1;
        self.know(file).edited = self.edits;
    }

    /// The editor may read such a file otherwise than redgreen does, so the two texts say nothing about unsaved changes.
    fn has_other_encoding(&self, file: &RelPath) -> bool {
        self.is_on_disk(file) && fs::read_to_string(file.under(&self.root)).is_err()
    }

    fn know(&mut self, file: &RelPath) -> &mut File {
        self.known.entry(file.clone()).or_insert_with(|| {
            let text = read(&self.root, file);
            // Once it is known, its text no longer shows a change that the watcher has yet to tell of.
            let changed_at = changed_at(&file.under(&self.root));
            let has_outside_change = self.tested_at.is_some_and(|tested_at| changed_at > Some(tested_at));
            let is_incidental = is_incidental(file);
            if has_outside_change && !is_incidental {
                self.unknown_changes += 1;
            }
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
    fn differs_from(&self, snapshot: &Snapshot, file: &RelPath) -> bool {
        if self.is_incidental && self.edited <= snapshot.edits {
            return false;
        }
        !same(snapshot.texts.get(file).unwrap_or(&self.first), &self.current)
    }

    /// But for line ends, which editors change in a file that the user has only looked at.
    fn shows_disk(&self) -> bool {
        let (Some(buffer), Some(disk)) = (&self.buffer, &self.disk) else { return false };
        if buffer.is_touched {
            buffer.text.as_str() == disk.as_str()
        } else {
            buffer.text.as_str().lines().eq(disk.as_str().lines())
        }
    }

    fn unsaved_text(&self) -> Option<Text> {
        let buffer = self.buffer.as_ref()?;
        if buffer.is_behind || self.shows_disk() { None } else { Some(buffer.text.clone()) }
    }

    /// Returns whether the text changed.
    fn take_disk(&mut self, disk: Option<Text>) -> bool {
        if same(&self.disk, &disk) {
            return false;
        }
        let was_unsaved = self.unsaved_text().is_some();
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
        let text = self.unsaved_text().or_else(|| self.disk.clone());
        let has_changed = !same(&self.current, &text);
        if has_changed {
            self.current = text;
        }
        has_changed
    }
}

pub(crate) fn same(a: &Option<Text>, b: &Option<Text>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => Arc::ptr_eq(a, b) || a.as_str() == b.as_str(),
        _ => a.is_none() && b.is_none(),
    }
}

fn without_bom(text: &str) -> Text {
    Arc::new(text.strip_prefix('\u{feff}').unwrap_or(text).into())
}

/// For a file that is gone, when its folder last changed.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let metadata = path.ancestors().find_map(|path| path.metadata().ok())?;
    let since_epoch = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some(SystemTime::UNIX_EPOCH + since_epoch)
}

fn read(root: &Path, file: &RelPath) -> Option<Text> {
    let path = file.under(root);
    // Reading a named pipe would block the server.
    if !path.is_file() {
        return None;
    }
    Some(Arc::new(SourceText::decode(&fs::read(path).ok()?)))
}
