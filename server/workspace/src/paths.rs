//! Which file a path means.

use std::path::{Path, PathBuf};

use redgreen_core::RelPath;

/// With links resolved. A file that was never saved has no real path yet, but a folder above it has.
pub fn real_path(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    }
}

/// No run takes such a file from an editor, so typing a commit's message changes nothing.
pub fn is_in_git_folder(file: &RelPath) -> bool {
    file.parts().any(|part| part == ".git")
}
