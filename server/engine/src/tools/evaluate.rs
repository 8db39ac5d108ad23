//! The tool `evaluate`: the value of an expression in a test's run, just before a statement.
//!
//! Invariant: the expression runs only in a sandbox, and never on a worker that a search or a proof relies on.

use redgreen_core::{Edit, Mask, Patch, RelPath, Tool, Visit};
use redgreen_runners::{TrialOutcome, Watch};
use redgreen_syntax::{Kind, Source};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{self, object, parse, property};
use super::warm_test::error_of;
use super::{Definition, RedactedProject, ToolError, Toolbox, WarmTest, require_sandbox};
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
        description: "Give an expression's value just before a line runs in a test, at the first and the last visits. \
            A value is cut at about 200 characters: ask for its parts.",
        parameters: object(&required, &[arguments::test()]),
    }
}

/// What it takes to see an expression's value.
pub(crate) struct Evaluation {
    pub test: Option<String>,
    /// Keeps the value in a variable.
    pub patch: Patch,
    pub watch: [Watch; 1],
    expression: String,
}

impl Evaluation {
    /// An error is a clause for whoever has called.
    pub fn read(redacted: &RedactedProject, arguments: &Value) -> Result<Evaluation, String> {
        let Arguments { file, line, expression, test } = parse(arguments)?;
        require_sandbox(redacted.project)?;
        let file = redacted.file(&file)?;
        let (patch, line) = assignment(&redacted.project.tree, &file, line, &expression)?;
        Ok(Evaluation { test, patch, watch: [Watch { file, line, names: vec![VARIABLE.to_owned()] }], expression })
    }

    /// `None` if the line was not reached.
    pub fn in_words(&self, visits: &[Visit], mask: &Mask) -> Option<String> {
        // A secret may be known only by the name that it is read from.
        let masked = |value: &str| {
            let named = mask.apply(&format!("{} = {value}", self.expression));
            named.strip_prefix(&format!("{} = ", self.expression)).map_or_else(|| mask.apply(value), str::to_owned)
        };
        let values: Vec<String> = visits.iter().flat_map(|visit| &visit.values).map(|it| masked(&it.text)).collect();
        match &values[..] {
            [only] => Some(only.clone()),
            [first, last @ ..] => Some(format!("first {first}; at the last visits {}", last.join(", then "))),
            [] => None,
        }
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let evaluation = Evaluation::read(toolbox.redacted, arguments)?;
    let Evaluation { test, patch, watch, .. } = &evaluation;
    let project = toolbox.project();
    let test = toolbox.test(test.as_deref())?;
    let tree = project.tree.with(patch);
    let tests = std::slice::from_ref(&test.id);
    let attempt = Attempt { change: None, tests, mode: TrialMode::FRESH, timeout: limits::ample([test]), watch };
    let mut runner = TrialRunner::new(project, &tree, tests);
    let reply = runner.attempt(attempt, &project.job.cancel)?;
    if let Some(values) = evaluation.in_words(&reply.visits, toolbox.redacted.mask) {
        return Ok(values);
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
