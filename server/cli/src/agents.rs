//! `redgreen mcp` and `redgreen hook`, whose standard output belongs to a coding agent.

use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use redgreen_agents::{Client, answer_hook};
use redgreen_core::Cancel;

use crate::output;
use crate::signals::cancel_on_signal;

pub fn serve(root: &Path) -> ExitCode {
    let cancel = Cancel::default();
    cancel_on_signal(cancel.clone());
    match redgreen_agents::serve(root, &cancel) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::note(&format!("error: {error}; this is for a coding agent to start, see `redgreen setup --help`"));
            ExitCode::FAILURE
        }
    }
}

pub fn hook(client: Client) {
    let mut input = Vec::new();
    if let Err(error) = std::io::stdin().read_to_end(&mut input) {
        tracing::warn!(%error, "the hook's input is not read to its end");
    }
    let cancel = Cancel::default();
    cancel_on_signal(cancel.clone());
    output::write(&format!("{}\n", answer_hook(client, &input, &cancel)));
}
