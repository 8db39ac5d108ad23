//! `redgreen mcp`: takes an agent's calls to the workspace of their folder, and keeps each answer short and timely.

mod jobs;
mod workspaces;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use redgreen_core::{Cancel, Tool};
use redgreen_engine::{Call, served_tools};
use redgreen_mcp::Server;
use serde_json::{Value, json};

use self::jobs::{Jobs, MORE};
use self::workspaces::Workspaces;

const INSTRUCTIONS: &str = "redgreen runs this project's tests in a sandbox, on the files as they are on disk, and \
writes nothing. After each edit call `run_tests`, in place of the project's runner. To see values, call `evaluate` or \
`trace`, in place of adding prints. Before you finish, call `verify`. Paths are relative to the project, lines count \
from 1, and a test's id is `file::name`.";
/// How soon a signal ends the server.
const CANCEL_POLL: Duration = Duration::from_millis(200);

/// Serves the project in `root` on standard input and output, until the client leaves or `cancel` is set.
pub fn serve(root: &Path, cancel: &Cancel) -> io::Result<()> {
    let (sender, calls) = mpsc::channel::<redgreen_mcp::Call>();
    let server = Server { tools: tools(), instructions: INSTRUCTIONS, calls: sender };
    let transport = thread::spawn(move || server.serve_stdio());
    let workspaces = Arc::new(Workspaces::default());
    let jobs = Arc::new(Jobs::new(workspaces.clone()));
    while !cancel.is_cancelled() && !transport.is_finished() {
        match calls.recv_timeout(CANCEL_POLL) {
            Ok(call) => {
                let (jobs, root) = (jobs.clone(), root.to_owned());
                thread::spawn(move || {
                    let answer = answer(&jobs, &root, &call);
                    call.answer(answer);
                });
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    workspaces.close();
    if transport.is_finished() { transport.join().unwrap_or(Ok(())) } else { Ok(()) }
}

fn tools() -> Vec<Tool> {
    let mut tools = served_tools();
    tools.push(jobs::tool());
    for tool in &mut tools {
        let about = "Another project's folder, if not the one that the server was started in.";
        tool.parameters["properties"]["folder"] = json!({"type": "string", "description": about});
    }
    tools
}

fn answer(jobs: &Jobs, root: &Path, call: &redgreen_mcp::Call) -> Result<String, String> {
    let mut arguments = call.arguments.as_object().cloned().unwrap_or_default();
    // Some models fill every argument that they do not need with null.
    arguments.retain(|_, value| !value.is_null());
    let folder = arguments.remove("folder");
    let arguments = Value::Object(arguments);
    if call.name == MORE {
        return jobs.more(&arguments, &call.cancel);
    }
    jobs.start(project(root, folder.as_ref())?, Call { name: call.name.clone(), arguments }, &call.cancel)
}

fn project(root: &Path, folder: Option<&Value>) -> Result<PathBuf, String> {
    let path = root.join(folder.map_or(Some(""), Value::as_str).ok_or("`folder` has the wrong type; give a path.")?);
    let found = path.canonicalize().ok().filter(|path| path.is_dir());
    found.ok_or_else(|| format!("{} is no folder; give the project's folder as `folder`.", path.display()))
}
