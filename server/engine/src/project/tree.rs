//! One state of the workspace: the mirror plus unsaved buffers, an older revision or a fix.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use redgreen_core::{Bytes, Edit, FileChange, Patch, RelPath, SourceText, apply_edits};
use redgreen_sandbox::Mirror;
use redgreen_syntax::{Language, Source};

/// A larger file is generated, and is neither ranked nor edited.
pub(crate) const MAX_SOURCE_BYTES: usize = 2 << 20;

pub(crate) struct Tree {
    mirror: Arc<Mirror>,
    /// How this state differs from the files on disk.
    pub patch: Patch,
    sources: Mutex<HashMap<RelPath, Option<Arc<Source>>>>,
}

impl Tree {
    pub fn new(mirror: Arc<Mirror>) -> Tree {
        Tree { mirror, patch: Patch::default(), sources: Mutex::default() }
    }

    pub fn with(&self, patch: &Patch) -> Tree {
        Tree { patch: self.patch.then(patch), ..Tree::new(self.mirror.clone()) }
    }

    pub fn read(&self, path: &RelPath) -> Option<Bytes> {
        match self.patch.get(path) {
            Some(change) => change.after.clone(),
            None => self.mirror.read(path),
        }
    }

    pub fn source(&self, path: &RelPath) -> Option<Arc<Source>> {
        let mut sources = self.sources.lock();
        let load = || {
            Language::of(path)?;
            parse(path, self.read(path).as_ref()).map(Arc::new)
        };
        sources.entry(path.clone()).or_insert_with(load).clone()
    }

    /// The patch that gives a file this text, stored as the file is stored now.
    pub fn rewrite(&self, path: &RelPath, text: &str) -> Option<Patch> {
        let before = self.read(path);
        let after = SourceText::decode(before.as_deref().unwrap_or_default()).encode(text)?;
        Some(Patch::from_iter([(path.clone(), FileChange::new(before, Some(after.into())))]))
    }

    /// `None` if the edits overlap, or need a character that the file's encoding lacks.
    pub fn edit(&self, path: &RelPath, edits: &[Edit]) -> Option<Patch> {
        self.rewrite(path, &apply_edits(self.source(path)?.text().as_str(), edits)?)
    }
}

pub(crate) fn parse(path: &RelPath, bytes: Option<&Bytes>) -> Option<Source> {
    Source::parse(path.clone(), SourceText::decode(bytes.filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES)?))
}
