//! Decides what of a workspace is copied, what is borrowed and what is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use redgreen_core::Cancel;
use serde::{Deserialize, Serialize};

use crate::error::{At, SandboxError};
use crate::host_files::read_text;

const MAX_FILES: usize = 300_000;
const MAX_BYTES: u64 = 4 << 30;
const MAX_DEPTH: usize = 256;
/// A larger file is borrowed.
const LARGE_FILE: u64 = 32 << 20;
/// An ignored folder with more entries or bytes is borrowed.
const LARGE_IGNORED_ENTRIES: usize = 5_000;
const LARGE_IGNORED_BYTES: u64 = 64 << 20;

/// Caches that a run must not trust, such as bytecode that is older than its source.
const CACHES: [&str; 6] = ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".gradle", ".turbo"];
/// Build outputs, each with the manifests that prove it is one.
const OUTPUTS: [(&str, &[&str]); 2] = [
    ("target", &["pom.xml"]),
    ("build", &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]),
];
const DEPENDENCIES: [&str; 6] = ["node_modules", ".git", ".hg", ".tox", ".nox", ".pixi"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Entry {
    Dir,
    /// The change time catches an edit that keeps both the size and the modification time.
    File {
        size: u64,
        mode: u32,
        modified: (i64, i64),
        changed: (i64, i64),
    },
    Link(PathBuf),
    /// Shown to runs as it is, read-only.
    Borrowed,
}

#[derive(Debug, Default)]
pub(crate) struct Scan {
    /// Relative paths. A folder sorts before what it holds.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// The files that git ignores.
    pub ignored: Vec<PathBuf>,
    pub ignored_links: BTreeSet<PathBuf>,
    pub bytes: u64,
}

impl Scan {
    /// Each `node_modules` that is borrowed.
    pub fn package_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let borrowed = self.entries.iter().filter(|(_, entry)| **entry == Entry::Borrowed);
        borrowed.map(|(path, _)| path).filter(|path| path.ends_with("node_modules"))
    }
}

struct Scanner<'a> {
    root: &'a Path,
    own_cache: &'a Path,
    cancel: &'a Cancel,
    rules: Vec<Gitignore>,
    /// In the order of their paths, from which a map is built much faster.
    entries: Vec<(PathBuf, Entry)>,
    scan: Scan,
}

pub(crate) fn scan(root: &Path, own_cache: &Path, cancel: &Cancel) -> Result<Scan, SandboxError> {
    let rules = vec![rules_in(root, &root.join(".git/info/exclude"))];
    let mut scanner = Scanner { root, own_cache, cancel, rules, entries: Vec::new(), scan: Scan::default() };
    fs::read_dir(root).at(root)?;
    scanner.visit(root, false)?;
    Ok(Scan { entries: scanner.entries.into_iter().collect(), ..scanner.scan })
}

fn rules_in(dir: &Path, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(dir);
    for line in read_text(file).lines() {
        // Git passes over a pattern that it cannot read, too.
        if builder.add_line(None, line).is_err() {
            tracing::debug!(file = %file.display(), "a pattern cannot be read");
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

impl Scanner<'_> {
    fn visit(&mut self, dir: &Path, in_ignored: bool) -> Result<(), SandboxError> {
        self.cancel.check()?;
        if self.rules.len() > MAX_DEPTH {
            return Err(SandboxError::TooLarge(format!("{MAX_DEPTH} levels of folders")));
        }
        self.rules.push(rules_in(dir, &dir.join(".gitignore")));
        // What cannot be read, or vanishes meanwhile, could not be read by the tests either.
        let mut items: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().take(MAX_FILES + 1).collect();
        items.sort_by_cached_key(fs::DirEntry::file_name);
        for item in items {
            let path = item.path();
            let Ok(meta) = item.metadata() else { continue };
            let ignored = in_ignored || self.is_ignored(&path, meta.is_dir());
            let Some(entry) = self.classify(&path, &meta, ignored, in_ignored) else { continue };
            let relative = path.strip_prefix(self.root).unwrap_or(&path).to_owned();
            self.entries.push((relative.clone(), entry.clone()));
            match entry {
                Entry::Dir => self.visit(&path, ignored)?,
                Entry::File { size, .. } => {
                    self.scan.bytes += size;
                    if ignored {
                        self.scan.ignored.push(relative);
                    }
                }
                Entry::Link(_) if ignored => {
                    self.scan.ignored_links.insert(relative);
                }
                Entry::Link(_) | Entry::Borrowed => {}
            }
            if self.entries.len() > MAX_FILES || self.scan.bytes > MAX_BYTES {
                return Err(SandboxError::TooLarge(format!("{MAX_FILES} files or {} GB", MAX_BYTES >> 30)));
            }
        }
        self.rules.pop();
        Ok(())
    }

    fn is_ignored(&self, path: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.rules.iter().rev().map(|rules| rules.matched(path, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn classify(&self, path: &Path, meta: &Metadata, ignored: bool, in_ignored: bool) -> Option<Entry> {
        if meta.is_symlink() {
            return fs::read_link(path).ok().map(Entry::Link);
        }
        if meta.is_file() {
            let modified = (meta.mtime(), meta.mtime_nsec());
            let changed = (meta.ctime(), meta.ctime_nsec());
            let file = Entry::File { size: meta.len(), mode: meta.mode(), modified, changed };
            return Some(if meta.len() > LARGE_FILE { Entry::Borrowed } else { file });
        }
        let name = path.file_name()?.to_string_lossy();
        if !meta.is_dir() || path == self.own_cache || CACHES.contains(&&*name) || is_build_output(path, &name) {
            return None;
        }
        let is_environment = || ["pyvenv.cfg", "conda-meta"].iter().any(|mark| path.join(mark).exists());
        let is_bulky = || ignored && !in_ignored && !holds_counterexamples(path) && is_large(path);
        let borrowed = DEPENDENCIES.contains(&&*name) || is_environment() || is_bulky();
        Some(if borrowed { Entry::Borrowed } else { Entry::Dir })
    }
}

fn is_build_output(dir: &Path, name: &str) -> bool {
    let Some((_, manifests)) = OUTPUTS.iter().find(|(output, _)| *output == name) else { return false };
    // A Gradle module needs no script of its own, but its output folder shows what it is.
    manifests.iter().any(|manifest| dir.with_file_name(manifest).exists()) || dir.join("classes/java").exists()
}

/// Hypothesis replays its saved examples only from a folder that it can write.
fn holds_counterexamples(dir: &Path) -> bool {
    dir.ends_with(".hypothesis") || dir.ends_with(".hypothesis/examples")
}

fn is_large(dir: &Path) -> bool {
    let mut entries = 0;
    let mut bytes = 0;
    let mut pending = vec![dir.to_owned()];
    while let Some(dir) = pending.pop() {
        for item in fs::read_dir(dir).into_iter().flatten().flatten() {
            let Ok(meta) = item.metadata() else { continue };
            if meta.is_dir() {
                pending.push(item.path());
            }
            entries += 1;
            bytes += meta.len();
            if entries > LARGE_IGNORED_ENTRIES || bytes > LARGE_IGNORED_BYTES {
                return true;
            }
        }
    }
    false
}
