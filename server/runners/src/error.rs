//! Why tests gave no result.

use redgreen_core::Cancelled;
use redgreen_sandbox::SandboxError;

#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    /// The tests cannot be run here. The text names the cause and the remedy.
    #[error("{0}")]
    Setup(String),
    /// The user's own settings are at fault.
    #[error("{0}")]
    Settings(String),
    #[error("{what}; run `{command}`, or pass --allow-network to have that done in a sandbox")]
    MissingDependencies { what: String, command: String },
    /// The runner broke. `output` is the end of its console text.
    #[error("{what}")]
    Broken { what: String, output: String },
    #[error("cannot talk to the test runner: {0}; check the free space in the cache folder")]
    Channel(#[from] std::io::Error),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// The end of a process's console text, as much as an error quotes.
pub(crate) fn last_lines(output: &str) -> String {
    const QUOTED_LINES: usize = 25;
    let lines: Vec<&str> = output.trim().lines().collect();
    lines[lines.len().saturating_sub(QUOTED_LINES)..].join("\n")
}
