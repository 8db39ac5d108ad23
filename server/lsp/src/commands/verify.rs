//! `redgreen.verify`: proves or rejects the user's own changes since a revision, by default `HEAD`.

use redgreen_workspace::Request;

use super::{Arguments, Command, no_offer};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.verify", run, offer: no_offer };

fn run(folder: &mut Folder, arguments: &Arguments) -> Result<(), String> {
    let since = arguments.get("since")?.or_else(|| arguments.words.first().cloned());
    let since = since.unwrap_or_else(|| "HEAD".to_owned());
    folder.submit(Request::Verify { since, tests: arguments.get("tests")?.unwrap_or_default() })
}
