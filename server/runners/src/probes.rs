//! Puts the embedded probes where a sandbox can read them.

use std::io;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};
use redgreen_core::digest;

static PROBES: Dir = include_dir!("$CARGO_MANIFEST_DIR/probes");

/// The folder is named after its content, so releases can share a cache, and it appears whole or not at all.
pub(crate) fn unpack(cache: &Path) -> io::Result<PathBuf> {
    let mut files = Vec::new();
    collect(&PROBES, &mut files);
    let content: Vec<&[u8]> =
        files.iter().flat_map(|file| [file.path().as_os_str().as_encoded_bytes(), file.contents()]).collect();
    let dir = cache.join("probes").join(digest(content.concat()));
    if !dir.exists() {
        std::fs::create_dir_all(cache.join("probes"))?;
        std::fs::create_dir_all(cache.join("layers"))?;
        // There it is swept away, should this job be killed.
        let partial = tempfile::tempdir_in(cache.join("layers"))?;
        for file in files {
            let path = partial.path().join(file.path());
            std::fs::create_dir_all(path.parent().unwrap_or(partial.path()))?;
            std::fs::write(path, file.contents())?;
        }
        // Losing the race to another job is as good as winning it.
        if let Err(error) = std::fs::rename(partial.path(), &dir)
            && !dir.exists()
        {
            return Err(error);
        }
    }
    dir.canonicalize()
}

fn collect(dir: &'static Dir, files: &mut Vec<&'static File<'static>>) {
    files.extend(dir.files());
    for inner in dir.dirs().filter(|dir| !dir.path().ends_with("__pycache__")) {
        collect(inner, files);
    }
}
