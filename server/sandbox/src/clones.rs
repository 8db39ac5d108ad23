//! A private folder that lasts as long as its owner.
//!
//! Invariant: it is removed when dropped. If its owner is killed, the kernel frees its lock and the next sweep takes it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{At, SandboxError};
use crate::{files, sweep};

#[derive(Debug)]
pub struct CloneDir {
    dir: PathBuf,
    _lock: File,
}

impl CloneDir {
    pub fn new(cache: &Path) -> Result<CloneDir, SandboxError> {
        let clones = cache.join("clones");
        files::private_dir(&clones)?;
        sweep(cache);
        let (dir, lock) = files::claim_new(&clones.canonicalize().at(&clones)?)?;
        let made = CloneDir { dir, _lock: lock };
        // Tells a sweep that the lock has been taken, so that a free one means a dead owner.
        fs::create_dir(made.dir.join("tmp")).at(&made.dir)?;
        Ok(made)
    }

    pub fn path(&self) -> &Path {
        &self.dir
    }
}

impl Drop for CloneDir {
    fn drop(&mut self) {
        files::remove_or_leave(&self.dir);
    }
}
