//! Updates what an example in documentation is shown to print.

use redgreen_core::{Edit, Failure, SourceText};

pub(super) const FAILURE: &str = "DocTestFailure";
const TRACEBACK: &str = "Traceback (most recent call last):";

/// Of an error only the message is updated. An example that leaves out a part of its output stays.
pub(super) fn rewrite(text: &SourceText, failed: &Failure) -> Option<Edit> {
    let (mut old, mut new) = (failed.expected.as_deref()?, failed.actual.as_deref()?);
    let prompt = text.line(failed.line);
    let indent = &prompt[..prompt.find(">>>")?];
    let mut first = (failed.line + 1..).find(|&line| !text.line(line).trim_start().starts_with("... "))?;
    if old.starts_with(TRACEBACK) || new.contains(TRACEBACK) {
        first += old.lines().count().checked_sub(1)? as u32;
        (old, new) = (old.lines().last()?.trim(), new.lines().last()?.trim());
        if old.split_once(':')?.0 != new.split_once(':')?.0 {
            return None;
        }
    }
    let last = first + old.lines().count() as u32;
    let is_there = (first..last).zip(old.lines()).all(|(line, wanted)| text.line(line).trim() == wanted.trim());
    if !is_there || old.is_empty() || new.is_empty() || old.contains("...") || new.contains("\"\"\"") {
        return None;
    }
    let line = |line: &str| format!("{indent}{}{}", if line.is_empty() { "<BLANKLINE>" } else { line }, text.newline());
    Some(Edit::new(
        text.line_range(first).start..text.line_range(last).start,
        new.lines().map(line).collect::<String>(),
    ))
}
