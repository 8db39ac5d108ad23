//! Paths inside a workspace.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A path below the workspace root, with forward slashes. It cannot name anything outside the root.
///
/// The empty path, which is the default, is the root itself.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct RelPath(Arc<str>);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is outside the project; use a path below its root")]
pub struct PathError(String);

impl RelPath {
    pub fn new(text: &str) -> Result<RelPath, PathError> {
        if text.starts_with('/') || text.contains('\0') || text.split('/').any(|part| part == "..") {
            return Err(PathError(text.to_owned()));
        }
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        Ok(RelPath(parts.join("/").into()))
    }

    /// `path` relative to `root`, if it lies there and is valid Unicode.
    pub fn below(root: &Path, path: &Path) -> Option<RelPath> {
        RelPath::new(path.strip_prefix(root).ok()?.to_str()?).ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        if self.is_root() { root.to_owned() } else { root.join(&*self.0) }
    }

    pub fn join(&self, tail: &str) -> Result<RelPath, PathError> {
        if self.is_root() { RelPath::new(tail) } else { RelPath::new(&format!("{self}/{tail}")) }
    }

    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    pub fn extension(&self) -> Option<&str> {
        self.name().rsplit_once('.').map(|(_, extension)| extension)
    }

    pub fn parent(&self) -> RelPath {
        RelPath(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).into())
    }

    /// This path and each folder above it, nearest first. The root comes last.
    pub fn ancestors(&self) -> impl Iterator<Item = RelPath> + Clone + use<> {
        std::iter::successors(Some(self.clone()), |path| if path.is_root() { None } else { Some(path.parent()) })
    }

    /// The folders that hold it, nearest first, without the root.
    pub fn folders(&self) -> impl Iterator<Item = RelPath> + use<> {
        self.parent().ancestors().filter(|folder| !folder.is_root())
    }

    pub fn parts(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    /// The rest of this path below `dir`; empty for `dir` itself.
    pub fn strip(&self, dir: &RelPath) -> Option<&str> {
        match self.0.strip_prefix(&*dir.0)? {
            rest if dir.is_root() || rest.is_empty() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }

    pub fn is_within(&self, dir: &RelPath) -> bool {
        self.strip(dir).is_some()
    }
}

impl TryFrom<String> for RelPath {
    type Error = PathError;

    fn try_from(text: String) -> Result<RelPath, PathError> {
        RelPath::new(&text)
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.is_root() { "." } else { &self.0 })
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A line of a file. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub file: RelPath,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_normalised_or_refused() {
        for (text, want) in [
            ("./a//b/", Some("a/b")),
            ("a/..b/c", Some("a/..b/c")),
            (".", Some("")),
            ("../a", None),
            ("a/../../b", None),
            ("/etc/passwd", None),
        ] {
            assert_eq!(RelPath::new(text).ok().as_ref().map(RelPath::as_str), want, "{text}");
        }
    }

    #[test]
    fn containment_goes_by_whole_names() {
        let path = RelPath::new("lib/core/a.py").unwrap();
        for (dir, want) in [("", Some("lib/core/a.py")), ("lib", Some("core/a.py")), ("li", None), ("lib/cor", None)] {
            assert_eq!(path.strip(&RelPath::new(dir).unwrap()), want, "{dir}");
        }
    }
}
