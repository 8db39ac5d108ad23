//! `redgreen.undo`: takes back the last patch, whether the editor or the command line applied it.

use redgreen_workspace::Request;

use super::{Arguments, Command, no_offer};
use crate::folder::Folder;

pub const COMMAND: Command = Command { name: "redgreen.undo", run, offer: no_offer };

fn run(folder: &mut Folder, _: &Arguments) -> Result<(), String> {
    folder.submit(Request::Undo)
}
