//! The tool `search`: the lines of a project that hold a text, with those around them.
//!
//! Invariant: it looks in the masked text, or a secret could be guessed letter by letter.

use redgreen_core::words::count;
use redgreen_core::{RelPath, Tool};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{object, parse, property};
use super::{Definition, Excerpts, ToolError, Toolbox};

pub(super) const DEFINITION: Definition = Definition { tool, answer };

const CONTEXT: u32 = 1;
const PAGE_TOKENS: usize = 1500;

#[derive(Deserialize)]
struct Arguments {
    text: String,
    #[serde(default)]
    path: String,
    #[serde(default)]
    skip: usize,
}

fn tool() -> Tool {
    let optional = [
        ("path", property("string", "Only files whose path holds this.")),
        ("skip", property("integer", "How many hits to pass over.")),
    ];
    Tool {
        name: "search",
        description: "Find the lines that hold a literal text. Source files come before tests.",
        parameters: object(&[("text", property("string", "No pattern. Case matters."))], &optional),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { text: wanted, path, skip } = parse(arguments)?;
    if wanted.trim().is_empty() || wanted.contains('\n') {
        return Err("`text` must be a part of one line".to_owned().into());
    }
    let redacted = toolbox.redacted;
    let mut hits = Vec::new();
    for file in redacted.files_holding(&wanted).filter(|file| file.as_str().contains(&path)) {
        let Some(text) = redacted.text(file) else { continue };
        hits.extend((1..=text.line_count()).filter(|&line| text.line(line).contains(&wanted)).map(|line| (file, line)));
    }
    if hits.is_empty() {
        return Ok("No line holds that.".to_owned());
    }
    Ok(page(toolbox, &hits, skip, "line"))
}

/// As many of the places as fit an answer, after the first `skip`.
pub(super) fn page(toolbox: &Toolbox, places: &[(&RelPath, u32)], skip: usize, noun: &str) -> String {
    let mut code = Excerpts::new(toolbox.redacted, PAGE_TOKENS);
    let mut end = skip.min(places.len());
    for &(file, line) in &places[end..] {
        let source = toolbox.project().tree.source(file);
        let header = source.and_then(|source| Some(source.function_node_at(line)?.1.line()));
        code.add(file, [line], PAGE_TOKENS);
        if !code.has(file, line) {
            break;
        }
        code.add(file, header.into_iter().chain(line.saturating_sub(CONTEXT).max(1)..=line + CONTEXT), PAGE_TOKENS);
        end += 1;
    }
    let rest = if end < places.len() {
        format!(" These end with number {end}; for the next, give `skip`: {end}.")
    } else {
        String::new()
    };
    format!("Found {}.{rest}\n{}", count(places.len(), noun), code.render())
}
