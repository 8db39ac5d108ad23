//! File operations on trees that project code has had its hands on.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tracing::debug;

use crate::error::{At, SandboxError};

/// Mirrors hold whatever secrets the project holds, so only their owner may enter.
pub(crate) fn private_dir(path: &Path) -> Result<(), SandboxError> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).at(path)
}

pub(crate) fn copy_file(from: &Path, to: &Path, modified: SystemTime) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mut target = File::create_new(to)?;
    io::copy(&mut source, &mut target)?;
    target.set_permissions(source.metadata()?.permissions())?;
    target.set_modified(modified)
}

/// Removes a file or a tree, also one whose folders a test has made read-only. Links are never followed.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(_) => Ok(()),
        Ok(meta) if !meta.is_dir() => fs::remove_file(path),
        Ok(_) => fs::remove_dir_all(path).or_else(|_| {
            // A process that was just killed may still have been writing.
            std::thread::sleep(Duration::from_millis(20));
            unlock(path);
            fs::remove_dir_all(path)
        }),
    }
}

/// As [`remove`], where what cannot be removed now is swept later.
pub(crate) fn remove_or_leave(path: &Path) {
    if let Err(error) = remove(path) {
        debug!(path = %path.display(), %error, "cannot remove this now");
    }
}

fn unlock(dir: &Path) {
    if let Err(error) = fs::set_permissions(dir, Permissions::from_mode(0o700)) {
        debug!(dir = %dir.display(), %error, "cannot make a folder writable");
    }
    for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            unlock(&entry.path());
        }
    }
}

/// Calls `visit` for everything below `dir` but folders. Links are never followed.
pub(crate) fn walk(dir: &Path, visit: &mut dyn FnMut(&Path, &Metadata)) {
    let mut pending = vec![dir.to_owned()];
    while let Some(dir) = pending.pop() {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(meta) if meta.is_dir() => pending.push(entry.path()),
                Ok(meta) => visit(&entry.path(), &meta),
                Err(_) => {}
            }
        }
    }
}

pub(crate) fn size(dir: &Path) -> u64 {
    let mut bytes = 0;
    walk(dir, &mut |_, meta| bytes += meta.len());
    bytes
}

/// Takes the lock that marks `dir` as in use; `None` if another owner lives. The kernel frees it when its owner dies.
pub(crate) fn claim(dir: &Path) -> io::Result<Option<File>> {
    let lock = File::options().create(true).append(true).open(dir.join("lock"))?;
    Ok(if lock.try_lock().is_ok() { Some(lock) } else { None })
}

/// A new folder in `parent`, with the lock that marks it as in use.
pub(crate) fn claim_new(parent: &Path) -> Result<(PathBuf, File), SandboxError> {
    let dir = tempfile::Builder::new().prefix("").tempdir_in(parent).at(parent)?.keep();
    let lock = claim(&dir).and_then(|lock| lock.ok_or(io::ErrorKind::WouldBlock.into())).at(&dir)?;
    Ok((dir, lock))
}
