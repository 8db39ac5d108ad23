//! Reads the host's files at places that a project can choose or fill.

use std::fs;
use std::path::{Path, PathBuf};

use redgreen_core::SourceText;

/// `None` unless it is a plain file of up to `limit` bytes. Reading a pipe or a device would never end.
pub fn read_plain(path: &Path, limit: usize) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|meta| meta.is_file() && meta.len() <= limit as u64)?;
    fs::read(path).ok()
}

/// A small file's text, or nothing.
pub fn read_text(path: &Path) -> String {
    SourceText::decode(&read_plain(path, 1 << 20).unwrap_or_default()).as_str().to_owned()
}

/// What a folder holds, in order; nothing if it cannot be read.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(dir).into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    paths
}
