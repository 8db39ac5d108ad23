//! A change to a tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::edit::{Edit, apply_edits, edits_between};
use crate::path::{Location, RelPath};
use crate::text::SourceText;

/// A file's content.
pub type Bytes = Arc<[u8]>;

/// What a patch is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PatchKind {
    #[default]
    Repair,
    /// It takes back a change of the user's, who may have meant it. So it is written only once they agree.
    Revert,
    /// It carries a change, such as a rename, to the places that were missed.
    Completion,
    /// It makes tests expect what the code now gives.
    TestUpdate,
    /// It adds a failing test, and fixes nothing.
    Reproduction,
}

/// A whole file before and after, so that a patch knows what it was made for and can be taken back exactly.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    /// `None` for a new file.
    pub before: Option<Bytes>,
    /// `None` for a deleted file.
    pub after: Option<Bytes>,
    /// Whether the file is executable afterwards; `None` keeps its mode.
    pub executable: Option<bool>,
}

impl FileChange {
    pub fn new(before: Option<Bytes>, after: Option<Bytes>) -> FileChange {
        FileChange { before, after, executable: None }
    }

    pub fn text_before(&self) -> SourceText {
        SourceText::decode(self.before.as_deref().unwrap_or_default())
    }

    pub fn text_after(&self) -> SourceText {
        SourceText::decode(self.after.as_deref().unwrap_or_default())
    }

    /// The permission bits that the file has afterwards, given those that it had.
    pub fn mode(&self, before: Option<u32>) -> u32 {
        let mode = before.unwrap_or(0o644) & 0o7777;
        match self.executable {
            Some(true) => mode | 0o111,
            Some(false) => mode & !0o111,
            None => mode,
        }
    }

    /// This change made to the file as it is `now`; `None` if the file has changed in the same place.
    pub fn rebased(&self, now: Option<Bytes>) -> Option<FileChange> {
        let after = if now == self.before || now == self.after {
            self.after.clone()
        } else {
            Some(self.merged(now.as_deref()?)?)
        };
        Some(FileChange { before: now, after, executable: self.executable })
    }

    /// By lines of decoded text, so that an edit to the next line, or above a byte order mark, is no conflict.
    fn merged(&self, now: &[u8]) -> Option<Bytes> {
        if self.before.is_none() || self.after.is_none() {
            return None;
        }
        let before = self.text_before();
        let now = SourceText::decode(now);
        let mut edits = edits_between(&before, &now);
        for edit in self.edits() {
            match edits.iter().find(|other| other.range == edit.range) {
                None => edits.push(edit),
                Some(other) if other.text == edit.text => {}
                // Two insertions at one place do not overlap, but have no right order.
                Some(_) => return None,
            }
        }
        Some(now.encode(&apply_edits(before.as_str(), &edits)?)?.into())
    }

    fn reversed(&self) -> FileChange {
        let executable = match self.before {
            Some(_) => self.executable.map(|executable| !executable),
            None => None,
        };
        FileChange { before: self.after.clone(), after: self.before.clone(), executable }
    }

    /// The changed runs of lines, as edits of [`FileChange::text_before`].
    pub fn edits(&self) -> Vec<Edit> {
        edits_between(&self.text_before(), &self.text_after())
    }
}

/// The changes to some files of a project.
#[derive(Clone, Debug, Default, Eq, Serialize, Deserialize)]
pub struct Patch {
    files: BTreeMap<RelPath, FileChange>,
    /// The project's place in its repository. It bears only on how the patch is written as a diff.
    #[serde(skip)]
    pub(crate) folder: RelPath,
}

impl PartialEq for Patch {
    fn eq(&self, other: &Patch) -> bool {
        self.files == other.files
    }
}

impl Patch {
    /// The same patch, for a project in this folder of its repository.
    pub fn placed_in(self, folder: &RelPath) -> Patch {
        Patch { folder: folder.clone(), ..self }
    }

    /// Adds a change on top of what the patch already does to that file. A change of nothing is dropped.
    pub fn push(&mut self, path: RelPath, mut change: FileChange) {
        if let Some(earlier) = self.files.remove(&path) {
            change.before = earlier.before;
            change.executable = change.executable.or(earlier.executable);
        }
        if change.before != change.after || (change.executable.is_some() && change.after.is_some()) {
            self.files.insert(path, change);
        }
    }

    /// This patch followed by `next`.
    pub fn then(&self, next: &Patch) -> Patch {
        self.files().chain(next.files()).map(|(path, change)| (path.clone(), change.clone())).collect()
    }

    /// The patch that takes this one back.
    pub fn reversed(&self) -> Patch {
        self.files().map(|(path, change)| (path.clone(), change.reversed())).collect()
    }

    /// The same change to the files as they are `now`; `None` if one has changed in the same place.
    pub fn rebased(&self, now: impl Fn(&RelPath) -> Option<Bytes>) -> Option<Patch> {
        self.files().map(|(path, change)| Some((path.clone(), change.rebased(now(path))?))).collect()
    }

    /// The part that is about the files which `keep` picks.
    pub fn only(&self, keep: impl Fn(&RelPath, &FileChange) -> bool) -> Patch {
        let kept = self.files().filter(|(path, change)| keep(path, change));
        kept.map(|(path, change)| (path.clone(), change.clone())).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn get(&self, path: &RelPath) -> Option<&FileChange> {
        self.files.get(path)
    }

    pub fn files(&self) -> impl Iterator<Item = (&RelPath, &FileChange)> {
        self.files.iter()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.files.keys()
    }

    /// Where the patch first changes an existing file, in that file's old lines.
    pub fn first_change(&self) -> Option<Location> {
        for (file, change) in self.files() {
            if change.before.is_some()
                && let Some(edit) = change.edits().first()
            {
                let line = change.text_before().line_of(edit.range.start);
                return Some(Location { file: file.clone(), line });
            }
        }
        None
    }
}

impl FromIterator<(RelPath, FileChange)> for Patch {
    fn from_iter<I: IntoIterator<Item = (RelPath, FileChange)>>(changes: I) -> Patch {
        let mut patch = Patch::default();
        for (path, change) in changes {
            patch.push(path, change);
        }
        patch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_moves_unless_its_own_lines_were_edited() {
        let bytes = |text: &str| Some(Bytes::from(format!("\u{feff}{text}").into_bytes()));
        for (after, now, want) in [
            ("a\nB\nc\n", "new\na\nb\nc\n", Some("new\na\nB\nc\n")),
            ("a\nB\nc\n", "A\nb\nC\n", Some("A\nB\nC\n")),
            ("a\nB\nc\n", "a\nB\nc\nd\n", Some("a\nB\nc\nd\n")),
            ("a\nB\nc\n", "a\nmine\nc\n", None),
            ("a\nB\nc\n", "a\n", None),
            ("a\nnew\nb\nc\n", "a\nmine\nb\nc\n", None),
        ] {
            let moved = FileChange::new(bytes("a\nb\nc\n"), bytes(after)).rebased(bytes(now));
            assert_eq!(moved, want.map(|want| FileChange::new(bytes(now), bytes(want))), "{now:?}");
        }
        for (before, after, now) in
            [(None, bytes("a"), bytes("")), (bytes("a"), None, bytes("b")), (bytes("a"), bytes("b"), None)]
        {
            assert_eq!(FileChange::new(before, after).rebased(now), None);
        }
    }
}
