//! The two tools with which a model ends its work on a cause.

use redgreen_core::Tool;
use redgreen_models::Cause;
use serde::Deserialize;
use serde_json::json;

use crate::tools::{TextEdit, object, property};

pub(super) const SUBMIT_FIX: &str = "submit_fix";
pub(super) const NO_FIX: &str = "no_fix";

#[derive(Deserialize)]
pub(super) struct SubmitFix {
    pub title: Option<String>,
    cause: Option<String>,
    edits: Vec<TextEdit>,
    #[serde(default)]
    new_tests: Vec<TextEdit>,
}

#[derive(Deserialize)]
pub(super) struct NoFix {
    reason: Reason,
    explanation: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Environment,
    OutdatedTest,
    Unclear,
}

pub(super) fn submit_fix() -> Tool {
    let required = [
        ("title", property("string", "What it does, as a short order.")),
        ("cause", property("string", "`file:line`, and what is wrong there in one sentence.")),
        ("edits", TextEdit::schema(TextEdit::FORMAT)),
    ];
    let new_tests = "Edits that only add tests, for the cases that the failing test leaves open. They become part of \
        the patch.";
    Tool {
        name: SUBMIT_FIX,
        description: "Hand in a fix. It is run and proven at once, so it needs no trial first. If it is rejected you are \
            told why, nothing of it is kept, and you go on.",
        parameters: object(&required, &[("new_tests", TextEdit::schema(new_tests))]),
    }
}

pub(super) fn no_fix() -> Tool {
    let required = [
        ("reason", json!({"type": "string", "enum": ["environment", "outdated_test", "unclear"]})),
        ("explanation", property("string", "What is the matter and what the user should do, in two sentences.")),
    ];
    Tool {
        name: NO_FIX,
        description: "End without a fix: the cause is in the environment, the test is out of date, or you cannot tell.",
        parameters: object(&required, &[]),
    }
}

impl SubmitFix {
    pub fn cause(&self) -> Option<Cause> {
        self.cause.as_deref().filter(|text| !text.trim().is_empty()).map(Cause::read)
    }

    pub fn edits(&self) -> Vec<TextEdit> {
        [&self.edits[..], &self.new_tests].concat()
    }
}

impl NoFix {
    pub fn in_words(&self) -> String {
        let reason = match self.reason {
            Reason::Environment => "The cause is in the environment.",
            Reason::OutdatedTest => "The test is out of date.",
            Reason::Unclear => "The cause is not clear.",
        };
        format!("{reason} {}", self.explanation)
    }
}
