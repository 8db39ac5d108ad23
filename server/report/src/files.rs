//! A run's files: the four of `--out`, and a page in the cache for a browser to open.
//!
//! Invariant: a file is replaced whole or not at all, and a link in its place is replaced, never followed.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::digest;
use redgreen_core::out_files::{HTML, JSON, MARKDOWN, PATCH, REPORTS};

use crate::record::Record;

const KEPT_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// Makes the folder and tries it, so that a job is not run for nothing.
pub fn prepare(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    tempfile::tempfile_in(folder)?;
    Ok(())
}

/// Whether `input` is one of the reports that [`write`] would replace in `folder`.
pub fn would_replace(folder: &Path, input: &Path) -> bool {
    let identity = |meta: fs::Metadata| (meta.dev(), meta.ino());
    let Ok(input) = input.metadata().map(identity) else { return false };
    REPORTS.iter().any(|name| folder.join(name).symlink_metadata().map(identity).is_ok_and(|report| report == input))
}

/// Without a patch there is no candidate.patch, and an earlier run's is removed, unless it is the `input_diff`
/// that `verify` was given.
pub fn write(record: &Record, folder: &Path, input_diff: Option<&[u8]>) -> io::Result<()> {
    prepare(folder)?;
    replace(folder, JSON, &(serde_json::to_string_pretty(record.report())? + "\n"))?;
    let patch_file = folder.join(PATCH);
    let is_input = input_diff.is_some() && fs::read(&patch_file).ok().as_deref() == input_diff;
    if !is_input {
        if let Some(diff) = record.diff() {
            replace(folder, PATCH, &diff)?;
        } else if patch_file.symlink_metadata().is_ok() {
            fs::remove_file(patch_file)?;
        }
    }
    replace(folder, MARKDOWN, &record.markdown())?;
    replace(folder, HTML, &record.html())
}

/// Keeps a view for a day below redgreen's `cache`. Each has a name of its own, as not every editor reloads a file.
pub fn keep(cache: &Path, name: &str, extension: &str, text: &str) -> io::Result<PathBuf> {
    let folder = cache.join("reports");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    for entry in fs::read_dir(&folder)?.flatten() {
        let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
        if age.is_some_and(|age| age > KEPT_FOR)
            && let Err(error) = fs::remove_file(entry.path())
        {
            tracing::debug!(path = %entry.path().display(), %error, "cannot remove an old report");
        }
    }
    let name = format!("{name}-{}.{extension}", digest(text));
    if !folder.join(&name).exists() {
        replace(&folder, &name, text)?;
    }
    Ok(folder.join(name))
}

fn replace(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(folder.join(name)).map_err(|failed| failed.error)?;
    Ok(())
}
