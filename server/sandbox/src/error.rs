//! Why project code cannot be run here.

use std::io;
use std::path::{Path, PathBuf};

use redgreen_core::Cancelled;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("no sandbox is usable: {0}, or pass `--isolation none` to run this project's code unconfined")]
    Unusable(String),
    /// Landlock would work, but only the user may choose it.
    #[error(
        "the full sandbox is not usable: {0}. Or accept a weaker one, in which tests can reach other hosts and change \
         the modes of your files: pass `--isolation landlock`, or set `isolation = \"landlock\"` in your own \
         redgreen/config.toml"
    )]
    OnlyLandlock(String),
    #[error(
        "the overlay layout needs bubblewrap 0.11 or later and a cache folder that supports overlays; unset REDGREEN_LAYOUT"
    )]
    NoOverlay,
    #[error("the project has more than {0} to copy; list generated folders in .gitignore, or run on a subfolder")]
    TooLarge(String),
    #[error("cannot use {}: {source}; check its permissions and the free space, or point XDG_CACHE_HOME elsewhere", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot start {}: {source}; check that it is installed", .program.display())]
    Spawn { program: PathBuf, source: io::Error },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: &Path) -> Result<T, SandboxError>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, SandboxError> {
        self.map_err(|source| SandboxError::Io { path: path.to_owned(), source })
    }
}
