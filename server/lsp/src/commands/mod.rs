//! The commands. Each file turns one into a request to the workspace, and has the code action that offers it.
//!
//! Invariant: a command returns at once, works without arguments, and ends with one line to the user.

pub mod answer;
mod apply;
mod arguments;
mod cancel;
mod choose_model;
pub mod debug;
mod dismiss;
pub mod expectation;
mod fix;
mod keep_result;
pub mod model;
pub mod model_dialog;
mod mute;
mod pause;
mod reproduce;
mod run_tests;
mod show_evidence;
mod show_report;
mod undo;
mod verify;

use std::ops::RangeInclusive;

pub use apply::command_for;
pub use arguments::Arguments;
use redgreen_core::{Failure, RelPath, TestId};
use redgreen_workspace::View;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::Range;

use crate::files::Files;
use crate::folder::Folder;
use crate::publish::diagnostics;

/// In the order of their code actions.
pub const ALL: &[Command] = &[
    answer::COMMAND,
    expectation::COMMAND,
    fix::COMMAND,
    keep_result::OLD,
    keep_result::NEW,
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
    choose_model::COMMAND,
];

pub struct Command {
    pub name: &'static str,
    /// An error is a sentence for the user.
    pub run: fn(&mut Folder, &Arguments) -> Result<(), String>,
    /// The code action for a place, from what is in memory.
    pub offer: fn(&Place) -> Option<Offer>,
}

/// The lines that code actions are wanted for.
pub struct Place<'a> {
    pub view: View<'a>,
    pub files: &'a Files,
    pub file: &'a RelPath,
    pub range: Range,
    /// Those of the range, counted from 1.
    pub lines: RangeInclusive<u32>,
    /// The failures that happen there, or that those lines explain or fix. Mostly there are none.
    pub failures: Vec<&'a Failure>,
}

pub struct Offer {
    pub title: String,
    /// Whether it leads to a fix, and so belongs among the quick fixes.
    pub is_quick_fix: bool,
    pub argument: Value,
}

impl Place<'_> {
    pub fn has_fix(&self) -> bool {
        self.view.annotations.fixes(&self.failures)
    }

    /// Of the failures here, for a title; `None` where there are none.
    fn test_names(&self) -> Option<String> {
        diagnostics::test_names(&self.failures)
    }

    /// An action whose command gets the failures here as its `tests`; `None` where there are none.
    fn offer(&self, title: impl Into<String>) -> Option<Offer> {
        if self.failures.is_empty() {
            return None;
        }
        let tests: Vec<&TestId> = self.failures.iter().map(|failure| &failure.id).collect();
        let argument = json!({ "tests": tests, "uri": self.files.root_uri() });
        Some(Offer { title: title.into(), is_quick_fix: false, argument })
    }
}

/// For a command without a code action.
fn no_offer(_: &Place) -> Option<Offer> {
    None
}
