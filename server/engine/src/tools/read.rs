//! The tool `read`: the code that is asked for by a name, a file, or lines of a file.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use redgreen_core::Tool;
use redgreen_core::words::list;
use redgreen_models::clip;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{object, parse, property};
use super::redacted::{RedactedProject, Span};
use super::{ANSWER_TOKENS, Definition, Excerpts, ToolError, Toolbox};

pub(super) const DEFINITION: Definition = Definition { tool, answer };

const MAX_DEFINITIONS: usize = 12;
/// What is shown around a single line.
const LINES_BEFORE: u32 = 10;
const LINES_AFTER: u32 = 20;

#[derive(Deserialize)]
struct Arguments {
    what: String,
}

fn tool() -> Tool {
    let what =
        "A function, class or constant as `name` or `file:name`; lines as `file:first-last`; a file; or a folder.";
    Tool {
        name: "read",
        description: "Show code, up to 10 KB. An answer that is cut says where to go on.",
        parameters: object(&[("what", property("string", what))], &[]),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { what } = parse(arguments)?;
    let redacted = toolbox.redacted;
    let spans = spans_of(redacted, &what);
    if !spans.as_ref().is_ok_and(|spans| !spans.is_empty())
        && let Some(entries) = entries_of(redacted, &what)
    {
        return Ok(entries);
    }
    let spans = spans?;
    if spans.is_empty() {
        return Err("the project defines no such name; `search` finds any text".to_owned().into());
    }
    let mut code = Excerpts::new(redacted, ANSWER_TOKENS);
    let mut left_out = Vec::new();
    for Span { file, lines } in spans {
        let last = redacted.text(&file).map_or(0, |text| text.as_str().lines().count() as u32);
        if *lines.start() > last {
            return Err(format!("{file} ends at line {last}").into());
        }
        code.add(&file, lines.clone(), ANSWER_TOKENS);
        let end = last.min(*lines.end());
        left_out
            .extend((*lines.start()..=end).find(|&line| !code.has(&file, line)).map(|at| format!("{file}:{at}-{end}")));
    }
    let rest = if left_out.is_empty() { String::new() } else { format!("There was no room for {}.", list(left_out)) };
    Ok(code.render() + &rest)
}

/// `None` if it is no folder.
fn entries_of(redacted: &RedactedProject, folder: &str) -> Option<String> {
    let prefix =
        if [".", "./"].contains(&folder) { String::new() } else { format!("{}/", folder.trim_end_matches('/')) };
    let below = redacted.files.iter().filter_map(|file| file.as_str().strip_prefix(&prefix));
    let entries: BTreeSet<&str> = below.filter_map(|rest| rest.split_inclusive('/').next()).collect();
    if entries.is_empty() { None } else { Some(clip(&Vec::from_iter(entries).join("\n"), ANSWER_TOKENS)) }
}

/// `what` is `name`, `file`, `file:name`, `file:line` or `file:first-last`. An error is a clause for whoever asks.
pub(super) fn spans_of(redacted: &RedactedProject, what: &str) -> Result<Vec<Span>, String> {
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
