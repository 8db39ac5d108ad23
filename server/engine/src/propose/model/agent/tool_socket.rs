//! Brings an agent's calls of redgreen's tools to the job. The agent starts this binary as its tool server, and that
//! passes its standard input and output on to a socket in a folder that only the user can open.

use std::fs::Permissions;
use std::io;
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};

use redgreen_mcp::{Call, Server};
use redgreen_models::ToolServer;
use tempfile::TempDir;
use tracing::debug;

use crate::tools::EXPERIMENTS;

const FLAG: &str = "--redgreen-tool-relay";
const INSTRUCTIONS: &str = "These tools run the project's tests in a sandbox, on your files as they are now.";

pub(super) struct ToolSocket {
    folder: TempDir,
    listener: UnixListener,
    server: Server,
    calls: Receiver<Call>,
}

impl ToolSocket {
    pub fn open() -> io::Result<ToolSocket> {
        let folder =
            tempfile::Builder::new().prefix("redgreen").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let listener = UnixListener::bind(path_in(&folder))?;
        listener.set_nonblocking(true)?;
        let (sender, calls) = mpsc::channel();
        let tools = EXPERIMENTS.iter().map(|definition| (definition.tool)()).collect();
        Ok(ToolSocket { folder, listener, server: Server { tools, instructions: INSTRUCTIONS, calls: sender }, calls })
    }

    pub fn command(&self) -> io::Result<ToolServer> {
        let arguments = vec![FLAG.to_owned(), path_in(&self.folder).to_string_lossy().into_owned()];
        let tools = self.server.tools.iter().map(|tool| tool.name).collect();
        Ok(ToolServer { name: redgreen_mcp::NAME, tools, program: std::env::current_exe()?, arguments })
    }

    /// Takes in a tool server that has started, and gives a call that waits.
    pub fn poll(&self) -> Option<Call> {
        if let Ok((socket, _)) = self.listener.accept() {
            let server = self.server.clone();
            std::thread::spawn(move || {
                if let Err(error) = server.serve_socket(socket) {
                    debug!(%error, "an agent's tool server has ended");
                }
            });
        }
        self.calls.try_recv().ok()
    }
}

fn path_in(folder: &TempDir) -> PathBuf {
    folder.path().join("tools")
}

/// Lets this binary serve as the relay. In a relay it does not return.
pub(crate) fn serve_as_relay() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|arg| arg != FLAG) {
        return;
    }
    let relayed = UnixStream::connect(args.next().unwrap_or_default()).and_then(relay);
    std::process::exit(i32::from(relayed.is_err()));
}

fn relay(mut socket: UnixStream) -> io::Result<u64> {
    let mut sending = socket.try_clone()?;
    std::thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut sending).and_then(|_| sending.shutdown(Shutdown::Write))
    });
    io::copy(&mut socket, &mut io::stdout())
}
