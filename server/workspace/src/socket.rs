//! The socket by which other processes of the user, such as a coding agent's server, call a workspace's tools.
//!
//! ```text
//! guest: connects, and sends one call ─► workspace: greets at once, and sends the answer when it has it
//! ```
//!
//! Invariant: it lies in a folder that only the user can open, and that no sandbox shows. A guest who hangs up cancels
//! their call. The workspace that has opened it last has it.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use redgreen_core::digest;
use redgreen_engine::{Call, Host, state_dir};
use redgreen_report::agent::Answer;
use tracing::debug;

use crate::event::{Event, EventSender};
use crate::guest::Guest;

const GREETING: &[u8; 1] = b"\n";
/// An editor that is suspended still has its socket, and greets nobody.
const GREETING_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Socket {
    path: PathBuf,
    /// The inode of the file that was made.
    file: u64,
    /// Another handle of the listener, by which it is shut.
    listener: UnixStream,
}

impl Socket {
    pub fn open(root: &Path, host: &Host, entrance: Entrance) -> io::Result<Socket> {
        let path = path_of(root, host);
        let folder = path.parent().unwrap_or(&path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        fs::set_permissions(folder, Permissions::from_mode(0o700))?;
        if path.exists() {
            fs::remove_file(&path)?;
        }
        let listener = UnixListener::bind(&path)?;
        let handle = std::os::fd::OwnedFd::from(listener.try_clone()?).into();
        thread::spawn(move || listener.incoming().map_while(Result::ok).for_each(|stream| entrance.admit(stream)));
        Ok(Socket { file: path.metadata()?.ino(), path, listener: handle })
    }

    /// Whether another workspace has opened it since.
    pub fn is_taken(&self) -> bool {
        self.path.metadata().is_ok_and(|meta| meta.ino() != self.file)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let removed = if self.is_taken() { Ok(()) } else { fs::remove_file(&self.path) };
        if let Err(error) = self.listener.shutdown(Shutdown::Both).and(removed) {
            debug!(%error, "the socket is not closed cleanly");
        }
    }
}

/// Another release may send other messages, so it has another socket.
fn path_of(root: &Path, host: &Host) -> PathBuf {
    state_dir(host).join("sockets").join(digest(format!("{} {}", env!("CARGO_PKG_VERSION"), root.display())))
}

/// Lets guests into one workspace, from any thread.
#[derive(Clone)]
pub struct Entrance(pub(crate) EventSender);

impl Entrance {
    /// For a guest in the workspace's own process.
    pub fn connect(&self) -> io::Result<Connection> {
        let (own, other) = UnixStream::pair()?;
        self.admit(other);
        Connection::greeted(own)
    }

    fn admit(&self, stream: UnixStream) {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (events, id) = (self.0.clone(), NEXT.fetch_add(1, Ordering::Relaxed));
        let attend = move || -> io::Result<()> {
            (&stream).write_all(GREETING)?;
            let mut reader = BufReader::new(stream.try_clone()?);
            let mut line = String::new();
            reader.read_line(&mut line)?;
            events.send(Event::GuestCalled(Guest::new(id, stream), serde_json::from_str(&line)?));
            let ended = reader.read_line(&mut line);
            events.send(Event::GuestLeft(id));
            ended.map(drop)
        };
        thread::spawn(move || attend().inspect_err(|error| debug!(%error, "a guest has gone")));
    }
}

/// A guest's side of one call. Clones share it.
#[derive(Clone)]
pub struct Connection(Arc<UnixStream>);

impl Connection {
    /// To the workspace that has this project open, if one has. `root` is canonical.
    pub fn to(root: &Path, host: &Host) -> io::Result<Connection> {
        Connection::greeted(UnixStream::connect(path_of(root, host))?)
    }

    fn greeted(mut stream: UnixStream) -> io::Result<Connection> {
        stream.set_read_timeout(Some(GREETING_TIME))?;
        stream.read_exact(&mut [0; GREETING.len()])?;
        stream.set_read_timeout(None)?;
        Ok(Connection(Arc::new(stream)))
    }

    /// Waits for the answer. It is an error if the workspace ends first.
    pub fn call(&self, call: &Call) -> io::Result<Answer> {
        writeln!(&*self.0, "{}", serde_json::to_string(call)?)?;
        Ok(serde_json::from_reader(BufReader::new(&*self.0))?)
    }

    pub fn cancel(&self) {
        if let Err(error) = self.0.shutdown(Shutdown::Both) {
            debug!(%error, "a call has ended already");
        }
    }
}
