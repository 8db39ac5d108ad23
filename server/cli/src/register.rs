//! `redgreen setup --register`: shows what would change in a coding agent's settings, and writes it on a yes.

use clap::Args;
use redgreen_agents::{Client, registration};
use redgreen_engine::{EngineError, Job};
use redgreen_report::terminal;

use crate::output;
use crate::prompt::{ask, can_ask};

#[derive(Args)]
pub struct Register {
    /// Give a coding agent redgreen's tools and stop hook in this project: claude, codex, gemini, cursor or vscode
    #[arg(long, value_name = "AGENT", conflicts_with_all = OTHER_FLAGS)]
    register: Option<Client>,
    /// Take them out again
    #[arg(long, value_name = "AGENT", conflicts_with_all = OTHER_FLAGS, conflicts_with = "register")]
    unregister: Option<Client>,
    /// Write that change without asking
    #[arg(long)]
    yes: bool,
}

const OTHER_FLAGS: [&str; 5] = ["provider", "model", "base_url", "agent", "forget"];

pub const HINT: &str = "To give a coding agent redgreen's tools and stop hook: redgreen setup --register AGENT";

impl Register {
    /// Returns whether it was asked for.
    pub fn run(&self, job: &Job) -> Result<bool, EngineError> {
        let Some(client) = self.register.or(self.unregister) else { return Ok(false) };
        let root = job.canonical_root()?;
        let program = if self.register.is_some() { Some(own_path(job)?) } else { None };
        let changes = registration(client, &root, program.as_deref())?;
        if changes.is_empty() {
            output::write("That is so already, and nothing is changed.\n");
            return Ok(true);
        }
        let mask = redgreen_engine::mask(job);
        for change in &changes {
            output::write(&(terminal::diff(&mask.apply(&change.diff())).join("\n") + "\n\n"));
            if let Some(place) = change.place_outside(&root) {
                output::write(&terminal::plain(&format!(
                    "A link leads that out of the project, to {}.",
                    place.display()
                )));
                output::write("\n\n");
            }
        }
        if !self.yes && !can_ask(false) {
            return Err(EngineError::BadInput("nothing is written without your word; add --yes".to_owned()));
        }
        if !self.yes && !ask("Write that? [y/N] ", &job.cancel).is_some_and(|answer| answer.starts_with(['y', 'Y'])) {
            output::write("Nothing is written.\n");
            return Ok(true);
        }
        changes.iter().try_for_each(|change| change.write())?;
        output::write(if program.is_some() {
            "Written. Start the agent again; it may ask you to trust the server and the hook.\n"
        } else {
            "Written.\n"
        });
        Ok(true)
    }
}

/// A link on the PATH is preferred, as it outlasts an upgrade.
fn own_path(job: &Job) -> Result<String, EngineError> {
    let own =
        std::env::current_exe().map_err(|error| EngineError::Tool(format!("cannot find this program: {error}")))?;
    let on_path =
        job.host.which("redgreen").filter(|path| path.is_absolute() && path.canonicalize().is_ok_and(|it| it == own));
    Ok(on_path.unwrap_or(own).to_string_lossy().into_owned())
}
