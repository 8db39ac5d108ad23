//! Masks secrets in what leaves the user's own screen: by their shape, and by their value.
//!
//! A job works with the true text. Whatever writes a file, a row of the database, a prompt or a request to GitHub
//! puts its text through a [`Mask`] first.
//!
//! Invariant: the number of lines is kept, so a line of masked code is still that line of its file.

mod data;
mod log;
mod shapes;
mod values;

use std::ops::Range;
use std::sync::Arc;

pub use self::values::{Secrets, is_secret_name};
use crate::model::Prompt;
use crate::patch::Patch;

/// What stands in a secret's place.
pub const MASK: &str = "[redacted]";

/// Says whether the project's shared files hold a text.
type IsLiteral = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// Replaces the secrets in a text. The default one knows no values, and masks by shape alone.
#[derive(Clone, Default)]
pub struct Mask {
    secrets: Arc<Secrets>,
    is_literal: Option<IsLiteral>,
    keeps_literals: bool,
}

impl Mask {
    pub fn new(secrets: Secrets, is_literal: IsLiteral) -> Mask {
        Mask { secrets: Arc::new(secrets), is_literal: Some(is_literal), keeps_literals: false }
    }

    /// Knows the secrets of an environment, and no project.
    pub fn of<'a>(variables: impl IntoIterator<Item = (&'a String, &'a String)>) -> Mask {
        let mut secrets = Secrets::default();
        for (name, value) in variables {
            secrets.add_host_variable(name, value);
        }
        Mask { secrets: Arc::new(secrets), ..Mask::default() }
    }

    /// For a reader who has the project's files anyway, so that masking what those hold would only hide the evidence.
    pub fn keeping_literals(&self) -> Mask {
        Mask { keeps_literals: true, ..self.clone() }
    }

    pub fn apply(&self, text: &str) -> String {
        hide(text, self.spans(text))
    }

    pub fn prompt(&self, prompt: &Prompt) -> Prompt {
        Prompt { system: self.apply(&prompt.system), user: self.apply(&prompt.user) }
    }

    /// Whether passing this patch on would give away a secret that the project's shared files do not hold.
    pub fn is_given_away_by(&self, patch: &Patch) -> bool {
        !self.secrets.is_empty() && !self.keeping_literals().value_spans(&patch.to_readable_diff()).is_empty()
    }

    /// Where `text` holds a secret.
    fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.value_spans(text);
        for span in shapes::find(text) {
            if !(self.keeps_literals && self.is_literal(&text[span.clone()])) {
                spans.push(span);
            }
        }
        spans
    }

    fn value_spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = self.secrets.find(text);
        spans.retain(|span| !self.is_literal(&text[span.clone()]));
        if !self.keeps_literals {
            spans.extend(self.secrets.find_named(text));
        }
        spans
    }

    fn is_literal(&self, text: &str) -> bool {
        self.is_literal.as_ref().is_some_and(|is_literal| is_literal(text))
    }
}

/// Masks by shape alone, for text from outside the project, such as a service's error.
pub fn redact(text: &str) -> String {
    Mask::default().apply(text)
}

/// Masks private keys alone. A key is known by its first line, so this comes before lines are cut out of a text.
pub fn hide_key_blocks(text: &str) -> String {
    hide(text, shapes::find_key_blocks(text))
}

/// Joins the spans that touch or overlap, in the order of the text.
fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

fn hide(text: &str, spans: Vec<Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for span in merged(spans) {
        masked += &text[copied..span.start];
        for line in text[span.clone()].split_inclusive(['\r', '\n']) {
            let content = line.trim_end_matches(['\r', '\n']);
            if !content.is_empty() {
                masked += MASK;
            }
            masked += &line[content.len()..];
        }
        copied = span.end;
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests;
