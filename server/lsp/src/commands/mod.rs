//! The commands. Each file holds one, with the code action that offers it.
//!
//! Invariant: a command returns at once, works without arguments, and ends with one line to the user.

mod apply;
mod arguments;
mod cancel;
mod dismiss;
mod expectation;
mod fix;
mod model;
mod mute;
mod pause;
mod reproduce;
mod run_tests;
mod show_evidence;
mod show_report;
mod undo;
mod verify;

pub use apply::command_for;
pub use arguments::Arguments;
use redgreen_core::{Failure, RelPath, TestId};
use serde_json::Value;
use tower_lsp_server::ls_types::Range;

use crate::workspace::Workspace;

/// In the order of their code actions.
pub const ALL: &[Command] = &[
    fix::COMMAND,
    expectation::COMMAND,
    run_tests::COMMAND,
    reproduce::COMMAND,
    model::ASK,
    show_report::COMMAND,
    show_evidence::COMMAND,
    dismiss::DISMISS,
    dismiss::RESTORE,
    mute::MUTE,
    mute::UNMUTE,
    pause::RESUME,
    cancel::COMMAND,
    pause::PAUSE,
    apply::APPLY,
    apply::REVERT,
    undo::COMMAND,
    verify::COMMAND,
    model::SHOW_PROMPT,
];

pub struct Command {
    pub name: &'static str,
    /// An error is a sentence for the user.
    pub run: fn(&mut Workspace, &Arguments) -> Result<(), String>,
    /// The code action for a place, from what is in memory.
    pub offer: fn(&Place) -> Option<Offer>,
}

/// The lines that code actions are wanted for.
pub struct Place<'a> {
    pub workspace: &'a Workspace,
    pub file: &'a RelPath,
    pub range: Range,
    /// The failures that happen there, or that those lines explain or fix. Mostly there are none.
    pub failures: Vec<&'a Failure>,
}

pub struct Offer {
    pub title: String,
    /// Whether it leads to a fix, and so belongs among the quick fixes.
    pub repairs: bool,
    pub argument: Value,
}

impl Place<'_> {
    pub fn has_fix(&self) -> bool {
        self.workspace.view.fixes(&self.failures)
    }

    /// An action whose command gets the failures here as its `tests`; `None` where there are none.
    pub fn offer(&self, title: impl Into<String>) -> Option<Offer> {
        let tests: Vec<&TestId> = self.failures.iter().map(|failure| &failure.id).collect();
        let argument = serde_json::json!({ "tests": tests, "uri": self.workspace.files.root.uri(&RelPath::default()) });
        (!tests.is_empty()).then(|| Offer { title: title.into(), repairs: false, argument })
    }
}
