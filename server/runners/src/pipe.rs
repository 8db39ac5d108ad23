//! Named pipes, by which the host talks to a worker and to its services.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

/// Makes a pipe, and opens it for both reading and writing, so that neither side ever waits for the other to open it.
pub(crate) fn pipe(path: &Path) -> io::Result<File> {
    #[cfg(not(target_os = "macos"))]
    rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)?;
    #[cfg(target_os = "macos")]
    std::process::Command::new("/usr/bin/mkfifo").args(["-m", "600"]).arg(path).status()?;
    Ok(rustix::fs::open(path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
}

/// The bytes that a read or a write has moved: none, if the pipe was not ready.
pub(crate) fn or_nothing(moved: io::Result<usize>) -> io::Result<usize> {
    match moved {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => Ok(0),
        moved => moved,
    }
}
