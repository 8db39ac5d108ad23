//! Finds the lines of a project that hold a text.
//!
//! Invariant: it looks in the masked text, or a secret could be guessed letter by letter.

use redgreen_core::RelPath;
use redgreen_core::words::brief;

use super::redacted::RedactedProject;

const MAX_HITS: usize = 15;
const LINE_WIDTH: usize = 160;

pub(crate) struct Hit {
    pub file: RelPath,
    pub line: u32,
    pub text: String,
}

pub(crate) struct Found {
    pub hits: Vec<Hit>,
    /// Further lines hold the text.
    pub has_more: bool,
}

pub(crate) fn find(redacted: &RedactedProject, wanted: &str) -> Found {
    let mut hits = Vec::new();
    for file in redacted.files_holding(wanted) {
        let Some(text) = redacted.text(file) else { continue };
        for line in (1..=text.line_count()).filter(|&line| text.line(line).contains(wanted)) {
            if hits.len() == MAX_HITS {
                return Found { hits, has_more: true };
            }
            hits.push(Hit { file: file.clone(), line, text: brief(text.line(line), LINE_WIDTH) });
        }
    }
    Found { hits, has_more: false }
}
