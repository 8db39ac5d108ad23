//! The tool `evaluate`: the value of an expression in a test's run, just before a statement.
//!
//! Invariant: the expression runs only in a sandbox, and on a worker of its own, since it may do anything to that.

use redgreen_core::{Edit, Patch, RelPath, Tool};
use redgreen_runners::{TrialOutcome, Watch};
use redgreen_syntax::{Kind, Source};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{self, object, parse, property};
use super::warm_test::error_of;
use super::{Definition, ToolError, Toolbox, WarmTest};
use crate::project::tree::Tree;
use crate::trial::{Attempt, TrialMode, TrialRunner, limits};

pub(super) const DEFINITION: Definition = Definition { tool, answer };

const VARIABLE: &str = "redgreenValue";

#[derive(Deserialize)]
struct Arguments {
    file: String,
    line: u32,
    expression: String,
    test: Option<String>,
}

fn tool() -> Tool {
    let required = [
        ("file", property("string", "A source or test file.")),
        ("line", property("integer", "Where a statement starts.")),
        ("expression", property("string", "In that file's language.")),
    ];
    Tool {
        name: "evaluate",
        description: "Give an expression's value just before a line runs in a test, at the first and the last visits.",
        parameters: object(&required, &[arguments::test()]),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { file, line, expression, test } = parse(arguments)?;
    let project = toolbox.project();
    toolbox.require_sandbox()?;
    let test = toolbox.test(test.as_deref())?;
    let file = toolbox.redacted.file(&file)?;
    let (patch, line) = assignment(&project.tree, &file, line, &expression).map_err(str::to_owned)?;
    let tree = project.tree.with(&patch);
    let tests = std::slice::from_ref(&test.id);
    let watch = [Watch { file, line, names: vec![VARIABLE.to_owned()] }];
    let attempt =
        Attempt { change: None, tests, mode: TrialMode::FRESH, timeout: limits::ample([test]), watch: &watch };
    let mut runner = TrialRunner::new(project, &tree, tests);
    let reply = runner.attempt(attempt, &project.job.cancel)?;
    let values: Vec<&str> = reply.visits.iter().flat_map(|visit| &visit.values).map(|it| it.text.as_str()).collect();
    match &values[..] {
        [only] => return Ok((*only).to_owned()),
        [first, last @ ..] => return Ok(format!("first {first}; at the last visits {}", last.join(", then "))),
        [] => {}
    }
    let unpatched = WarmTest::new(toolbox, tests)?.unpatched(test)?;
    let is_as_before =
        reply.outcome == TrialOutcome::Passed || unpatched.is_some_and(|it| error_of(&it) == error_of(&reply));
    Ok(match runner.fault {
        _ if !is_as_before => format!("It has no value; the test then ends with: {}", error_of(&reply)),
        Some(fault) => format!("Values cannot be read, as no warm worker starts: {fault}"),
        None => "The test does not reach that line.".to_owned(),
    })
}

/// The patch that keeps the expression's value in a variable, and the line before which that is set.
fn assignment(tree: &Tree, file: &RelPath, line: u32, expression: &str) -> Result<(Patch, u32), &'static str> {
    let source = tree.source(file).ok_or("that file is no code")?;
    let line = statement_start(&source, line).ok_or("no statement starts on that line; name one that does")?;
    let declare = source.language().idioms.declare_any;
    let start = source.text().line_range(line).start;
    let code = format!("{}{declare}{VARIABLE} = ({expression});{}", source.indent(line), source.text().newline());
    let patch = tree.edit(file, &[Edit::new(start..start, code)]).ok_or("it cannot be written in that file")?;
    let parses = tree.with(&patch).source(file).is_some_and(|patched| patched.syntax_error().is_none());
    if parses { Ok((patch, line + 1)) } else { Err("that is no expression") }
}

/// The first line of the statement at `line`, if another statement can be put above it.
fn statement_start(source: &Source, line: u32) -> Option<u32> {
    let statement = source.statement_node(line)?.whole();
    let first = statement.line();
    let starts_line = statement.start() == source.text().line_range(first).start + source.indent(first).len();
    let is_in_list = [Kind::Block, Kind::Module, Kind::Case].into_iter().any(|kind| statement.is_in(kind));
    if starts_line && is_in_list { Some(first) } else { None }
}
