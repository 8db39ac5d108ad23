//! Finds the code that is asked for by a name, a file, or lines of a file.

use std::ops::RangeInclusive;

use super::redacted::{RedactedProject, Span};

const MAX_DEFINITIONS: usize = 4;
/// What is shown around a single line.
const LINES_BEFORE: u32 = 10;
const LINES_AFTER: u32 = 20;

/// `what` is `name`, `file`, `file:name`, `file:line` or `file:first-last`. An error is a clause for whoever asks.
pub(crate) fn show(redacted: &RedactedProject, what: &str) -> Result<Vec<Span>, String> {
    let (name, part) = what.split_once(':').unwrap_or((what, ""));
    let file = match redacted.file(name) {
        Ok(file) => file,
        Err(why) if name.contains('/') || name.starts_with('.') => return Err(why),
        Err(_) => return Ok(definitions(redacted, name.trim_end_matches("()"))),
    };
    if redacted.text(&file).is_none() {
        return Err(format!("{file} is no text, or too large"));
    }
    Ok(match line_range(part) {
        Some(lines) => vec![Span { file, lines }],
        None => redacted.definitions(&file, part.trim_matches([':', ' '])),
    })
}

/// The first definitions of a name, in any file.
pub(crate) fn definitions(redacted: &RedactedProject, name: &str) -> Vec<Span> {
    let last = name.rsplit('.').next().unwrap_or(name);
    redacted.files_holding(last).flat_map(|file| redacted.definitions(file, name)).take(MAX_DEFINITIONS).collect()
}

/// `first-last`, one line with those around it, or nothing for the whole file.
fn line_range(text: &str) -> Option<RangeInclusive<u32>> {
    let number = |text: &str| text.trim().parse::<u32>().ok();
    if text.is_empty() {
        return Some(1..=u32::MAX);
    }
    if let Some((first, last)) = text.split_once('-') {
        return Some(number(first)?.max(1)..=number(last)?);
    }
    let line = number(text)?;
    Some(line.saturating_sub(LINES_BEFORE).max(1)..=line.saturating_add(LINES_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_follows_a_file_is_its_lines_or_else_a_name() {
        for (text, want) in [
            ("", Some(1..=u32::MAX)),
            ("3-7", Some(3..=7)),
            ("0 - 7", Some(1..=7)),
            ("4", Some(1..=24)),
            ("40", Some(30..=60)),
            ("total", None),
            ("3-end", None),
        ] {
            assert_eq!(line_range(text), want, "{text}");
        }
    }
}
