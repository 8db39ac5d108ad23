//! `redgreen.verify`: proves or rejects the user's own changes since a revision, by default `HEAD`.

use redgreen_engine::{Proposal, Task};

use super::{Arguments, Command};
use crate::jobs::{Adopt, Run};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command { name: "redgreen.verify", run, offer: |_| None };

fn run(workspace: &mut Workspace, arguments: &Arguments) -> Result<(), String> {
    let since = arguments.get("since")?.or_else(|| arguments.words.first().cloned());
    let task = Task::Verify(Proposal::Since(since.unwrap_or_else(|| "HEAD".to_owned())));
    // Its failures are those of the old revision, and its patch is already in the files.
    workspace.start(Run { adopt: Adopt::Never, ..Run::new(task, arguments.get("tests")?.unwrap_or_default(), true) });
    Ok(())
}
