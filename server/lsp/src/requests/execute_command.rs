//! `workspace/executeCommand`: finds the command and its folder.
//!
//! Invariant: the answer comes at once and is empty. Some editors show neither a result nor an error, so whatever the
//! user must know is a message.

use serde_json::Value;
use tower_lsp_server::jsonrpc;
use tower_lsp_server::ls_types::ExecuteCommandParams;

use crate::commands::{self, Arguments, Command};
use crate::session::Session;

const NO_FOLDER: &str = "No folder is open, so there are no tests to run; open the project's folder in the editor";

pub fn answer(session: &mut Session, params: ExecuteCommandParams) -> jsonrpc::Result<()> {
    let Some(command) = commands::ALL.iter().find(|command| command.name == params.command) else {
        let names: Vec<&str> = commands::ALL.iter().map(|command| command.name).collect();
        let message = format!("`{}` is no command; use one of {}", params.command, names.join(", "));
        return Err(jsonrpc::Error::invalid_params(message));
    };
    if let Err(why) = run(session, command, params.arguments) {
        session.client().warn(why);
    }
    Ok(())
}

fn run(session: &mut Session, command: &Command, arguments: Vec<Value>) -> Result<(), String> {
    let arguments = Arguments::parse(arguments)?;
    if let Some(uri) = arguments.uri() {
        session.visit(&uri);
    }
    let folder = session.folders().first_mut().ok_or(NO_FOLDER)?;
    folder.workspace.update_view();
    folder.forward_updates();
    if let Some(ticket) = arguments.get("ticket")? {
        folder.set_ticket(ticket);
    }
    (command.run)(folder, &arguments)
}
