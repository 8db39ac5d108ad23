//! `workspace/executeCommand`: finds the command and its workspace.
//!
//! Invariant: the answer comes at once and is empty. Some editors show neither a result nor an error, so whatever the
//! user must know is a message.

use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ExecuteCommandParams, MessageType};

use crate::commands::{self, Arguments};
use crate::session::Session;

pub fn answer(session: &mut Session, params: ExecuteCommandParams) -> Result<()> {
    let Some(command) = commands::ALL.iter().find(|command| command.name == params.command) else {
        let names: Vec<&str> = commands::ALL.iter().map(|command| command.name).collect();
        return Err(Error::invalid_params(format!(
            "`{}` is no command; use one of {}",
            params.command,
            names.join(", ")
        )));
    };
    let done = Arguments::parse(params.arguments).and_then(|arguments| {
        if let Some(uri) = arguments.uri() {
            session.visit(&uri);
        }
        let no_folder = "No folder is open, so there are no tests to run; open the project's folder in the editor";
        let workspace = session.workspaces.first_mut().ok_or(no_folder)?;
        workspace.update_view();
        workspace.beacon.ticket = arguments.get("ticket")?.or(workspace.beacon.ticket);
        workspace.refresh();
        (command.run)(workspace, &arguments)
    });
    if let Err(why) = done {
        session.editor.say(MessageType::WARNING, why);
    }
    Ok(())
}
