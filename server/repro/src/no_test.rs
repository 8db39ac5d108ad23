//! The answer to a report that gives no test.

use redgreen_core::{Note, NoteKind, Outcome, redact};

use crate::claim::Quote;

/// Why a report gives no test, and what to ask its author.
#[derive(Clone, Debug)]
pub struct NoTest {
    pub outcome: Outcome,
    pub reason: String,
    pub questions: Vec<Note>,
}

impl NoTest {
    pub(crate) fn new(outcome: Outcome, reason: &str) -> NoTest {
        NoTest { outcome, reason: redact(reason), questions: Vec::new() }
    }

    pub(crate) fn no_language() -> NoTest {
        let reason = "There is no Python, JavaScript, TypeScript or Java file here; run this in the project's folder.";
        NoTest::new(Outcome::SetupFailure, reason)
    }

    /// Adds a question about the quoted words.
    pub(crate) fn ask(mut self, question: &str, quote: &Quote) -> NoTest {
        self.questions.push(quote.note(NoteKind::Question, question));
        self
    }
}
