//! The tool `callers`: where a function is called, by its name.

use redgreen_core::{RelPath, Tool};
use redgreen_syntax::{Kind, Node};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{object, parse, property};
use super::search::page;
use super::{Definition, RedactedProject, ToolError, Toolbox};

pub(super) const DEFINITION: Definition = Definition { tool, answer };

#[derive(Deserialize)]
struct Arguments {
    function: String,
    #[serde(default)]
    skip: usize,
}

fn tool() -> Tool {
    Tool {
        name: "callers",
        description: "Find the calls of a function or class, and of others of that name. Those that the failing test \
            runs come first.",
        parameters: object(
            &[("function", property("string", "Its name."))],
            &[("skip", property("integer", "How many calls to pass over."))],
        ),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { function, skip } = parse(arguments)?;
    let mut calls = calls_of(toolbox.redacted, function.trim_end_matches("()"));
    if calls.is_empty() {
        return Ok("Nothing calls it by that name. `search` finds other uses.".to_owned());
    }
    if let Ok(test) = toolbox.test(None) {
        calls.sort_by_key(|&(file, line)| !test.coverage.touches(file, line, line));
    }
    Ok(page(toolbox, &calls, skip, "call"))
}

/// Those in source files come first.
pub(crate) fn calls_of<'r>(redacted: &'r RedactedProject, function: &'r str) -> Vec<(&'r RelPath, u32)> {
    let name = function.rsplit(['.', ':']).next().unwrap_or(function);
    let calls_it = |node: &Node| {
        matches!(node.kind(), Kind::Call | Kind::New)
            && node.callee_name().or_else(|| node.child_of_kind(Kind::Type)).is_some_and(|it| it.text() == name)
    };
    let mut calls = Vec::new();
    for file in redacted.files_holding(name) {
        let Some(source) = redacted.project.tree.source(file) else { continue };
        calls.extend(source.root().walk().filter(calls_it).map(|call| (file, call.line())));
    }
    calls.dedup();
    calls
}
