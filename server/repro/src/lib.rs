//! Reads a bug report and drafts the test that reproduces it.
//!
//! A [`Case`] is a report resolved against a project. Its scratch test yields an [`Observation`] of what the report's
//! code gives today, and judging that gives either a [`Draft`] of the test or a [`Verdict`] on why there is none.
//!
//! Invariant: this crate starts no process and opens no file. Every expectation in a test is one that the report gives.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::compile($pattern));
        &*PATTERN
    }};
}

mod case;
mod claim;
mod compare;
mod draft;
mod input;
mod judge;
mod languages;
mod naming;
mod observation;
mod probe;
mod project;
mod read;
mod recorded;
mod render;
mod script;
mod setting;
mod styles;
#[cfg(test)]
mod tests;
mod verdict;

pub use case::Case;
pub use draft::Draft;
pub use input::{InputError, MAX_REPORT_BYTES, ReportText};
pub use observation::Observation;
pub use project::Tree;
pub use recorded::Callee;
use redgreen_core::{Note, NoteKind, redact};
pub use render::TestFile;
pub use verdict::Verdict;

/// The Perl classes stand for ASCII here: their Unicode forms take longer to compile than a test takes to run.
fn compile(pattern: &str) -> regex::Regex {
    let classes = [(r"\w", "[[:word:]]"), (r"\W", "[[:^word:]]"), (r"\d", "[0-9]"), (r"\b", r"(?-u:\b)")];
    let ascii = classes.iter().fold(pattern.to_owned(), |pattern, (class, ascii)| pattern.replace(class, ascii));
    regex::Regex::new(&ascii).expect("the pattern is valid")
}

fn note(kind: NoteKind, text: &str, quote: &claim::Quote) -> Note {
    let (line, quote) = (quote.line > 0).then(|| (quote.line, redact(&quote.text))).unzip();
    Note { kind, text: redact(text), line, quote }
}
