//! Carries the host's ports that the user has allowed into a run that has a loopback of its own.
//!
//! A connection goes from the run's loopback to a Unix socket in its layer, and from there to the host's loopback.
//! Invariant: the socket alone decides the port, so a run can reach no other.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

const LOOPBACK: [&str; 2] = ["127.0.0.1", "::1"];

/// The host's end. It takes connections until it is dropped.
#[derive(Debug)]
pub(crate) struct Relay {
    dir: File,
    ports: Vec<u16>,
    is_closed: Arc<AtomicBool>,
}

impl Relay {
    pub fn open(dir: &Path, ports: &[u16]) -> io::Result<Relay> {
        let relay = Relay { dir: File::open(dir)?, ports: ports.to_vec(), is_closed: Arc::default() };
        for &port in ports {
            let listener = UnixListener::bind(socket(&relay.dir, port))?;
            let is_closed = relay.is_closed.clone();
            thread::spawn(move || {
                for inner in listener.incoming().flatten().take_while(|_| !is_closed.load(Ordering::SeqCst)) {
                    if let Some(outer) = LOOPBACK.iter().find_map(|&host| TcpStream::connect((host, port)).ok()) {
                        join(outer, inner);
                    }
                }
            });
        }
        Ok(relay)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        for &port in &self.ports {
            let _wake = UnixStream::connect(socket(&self.dir, port));
        }
    }
}

/// The run's end. It lasts as long as this process.
pub(crate) fn offer(dir: &Path, ports: &[u16]) -> io::Result<()> {
    let dir = Arc::new(File::open(dir)?);
    for &port in ports {
        let [four, six] = LOOPBACK.map(|host| TcpListener::bind((host, port)));
        let four = four.map_err(|error| io::Error::new(error.kind(), format!("port {port}: {error}")))?;
        for listener in [four].into_iter().chain(six) {
            let dir = dir.clone();
            thread::spawn(move || {
                for inner in listener.incoming().flatten() {
                    if let Ok(outer) = UnixStream::connect(socket(&dir, port)) {
                        join(inner, outer);
                    }
                }
            });
        }
    }
    Ok(())
}

/// A socket's path may have only about a hundred bytes, which a layer's own could pass.
fn socket(dir: &File, port: u16) -> PathBuf {
    format!("/proc/self/fd/{}/{port}", dir.as_raw_fd()).into()
}

fn join(tcp: TcpStream, unix: UnixStream) {
    if let Err(error) = tcp.set_nodelay(true) {
        tracing::debug!(%error, "a relayed connection may be slow");
    }
    let tcp = Arc::new(tcp);
    let unix = Arc::new(unix);
    forward(tcp.clone(), unix.clone());
    forward(unix, tcp);
}

/// Copies one direction of a connection. However that ends, the other side sees the end of its input.
fn forward<From, To>(from: Arc<From>, to: Arc<To>)
where
    From: Send + Sync + 'static,
    To: AsFd + Send + Sync + 'static,
    for<'a> &'a From: Read,
    for<'a> &'a To: Write,
{
    thread::spawn(move || {
        let _ = io::copy(&mut &*from, &mut &*to);
        // Either kind of socket is shut down by the same call.
        let _ = to.as_fd().try_clone_to_owned().and_then(|end| UnixStream::from(end).shutdown(Shutdown::Write));
    });
}
