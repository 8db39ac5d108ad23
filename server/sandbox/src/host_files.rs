//! Uses the host's files at places that a project can choose or fill.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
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

/// Removes the link, pipe or the like that a run may have left on the way from `base` down to `path`. redgreen has
/// rights that the run lacks, so it calls this before it writes to such a place or copies from it.
pub fn clear_way(base: &Path, path: &Path) -> io::Result<()> {
    let mut folder = base.to_owned();
    for part in path.strip_prefix(base).map_err(io::Error::other)? {
        let next = folder.join(part);
        if next.symlink_metadata().is_ok_and(|meta| !meta.is_dir() && !meta.is_file()) {
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
            return crate::files::remove(&next);
        }
        folder = next;
    }
    Ok(())
}

/// What a folder holds, in order; nothing if it cannot be read.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(dir).into_iter().flatten().flatten().map(|item| item.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_on_the_way_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().join("base");
        let outside = folder.path().join("outside");
        for dir in [&base.join("real"), &outside] {
            fs::create_dir_all(dir).unwrap();
            fs::write(dir.join("file"), "text").unwrap();
        }
        std::os::unix::fs::symlink(&outside, base.join("link")).unwrap();
        let read = |path: &str| clear_way(&base, &base.join(path)).map(|()| read_text(&base.join(path))).unwrap();
        assert_eq!(["real/file", "link/file", "absent/file"].map(read), ["text", "", ""]);
        assert_eq!(read_text(&outside.join("file")), "text");
    }
}
