//! The tool `trace`: the calls that a test makes of a function, each with its result.

use redgreen_core::words::{brief, list};
use redgreen_core::{TestResult, Tool};
use redgreen_runners::{CallEnd, Replay, ReplayedCall, Watch};
use redgreen_syntax::{Function, Source};
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{self, object, parse, property};
use super::read::spans_of;
use super::{Definition, ToolError, Toolbox, WarmTest};
use crate::challenge::behaviour::shown;
use crate::challenge::functions::{Located, own_name};

pub(super) const DEFINITION: Definition = Definition { tool, answer };

/// What a worker records of one test.
const MAX_CALLS: usize = 8;
const TIME_MS: u64 = 2000;
const CALL_MS: u64 = 500;
const WIDTH: usize = 500;

#[derive(Deserialize)]
struct Arguments {
    function: String,
    test: Option<String>,
}

fn tool() -> Tool {
    Tool {
        name: "trace",
        description: "List the calls that a test makes of a function, with their arguments, and their results or errors.",
        parameters: object(
            &[("function", property("string", "`name`, `Class.name` or `file:name`."))],
            &[arguments::test()],
        ),
    }
}

fn answer(toolbox: &Toolbox, arguments: &Value) -> Result<String, ToolError> {
    let Arguments { function, test } = parse(arguments)?;
    let test = toolbox.test(test.as_deref())?;
    let (source, function) = function_run_by(toolbox, test, &function)?;
    let place = format!("`{}` ({}:{})", function.name, source.path(), function.lines.start());
    let tests = toolbox.tests_for_worker(test, [source.path()]);
    let mut warm = WarmTest::new(toolbox, &tests)?;
    let mut calls = warm.replay(&request(&source, &function))?.inputs;
    calls.retain(|call| !call.varied);
    if !calls.is_empty() {
        let lines: Vec<String> = calls.iter().map(call_in_words).collect();
        let more = if calls.len() >= MAX_CALLS {
            " There may be more: `evaluate` also gives a line's last visits."
        } else {
            ""
        };
        return Ok(format!("The distinct calls of {place}, each run again on copies.{more}\n{}", lines.join("\n")));
    }

    let line = *function.body_lines.start();
    let statement = function.body_lines.clone().find(|&line| line > *function.lines.start()).unwrap_or(line);
    let watch = Watch { file: source.path().clone(), line: statement, names: source.scope_names(statement) };
    let mut lines = Vec::new();
    for visit in warm.visits(&[watch])? {
        let values = visit.values.iter().map(|value| format!("{} = {}", value.name, value.text));
        lines.push(brief(&values.collect::<Vec<_>>().join(", "), WIDTH));
    }
    Ok(format!(
        "The calls of {place} cannot be copied, so their results are not known; `evaluate` works at its lines.\n{}",
        lines.join("\n")
    ))
}

fn function_run_by(toolbox: &Toolbox, test: &TestResult, name: &str) -> Result<Located, String> {
    let mut functions = Vec::new();
    for span in spans_of(toolbox.redacted, name)? {
        let Some(source) = toolbox.project().tree.source(&span.file) else { continue };
        let function = source.functions().iter().find(|function| span.lines.contains(function.lines.start())).cloned();
        functions.extend(function.map(|function| (source, function)));
    }
    if functions.is_empty() {
        return Err("the project defines no such function".to_owned());
    }
    let is_run = |(source, function): &Located| {
        let is_edited = toolbox.since_baseline.is_some_and(|patch| patch.get(source.path()).is_some());
        is_edited || test.coverage.touches(source.path(), *function.body_lines.start(), *function.body_lines.end())
    };
    let names = list(functions.iter().map(|(source, function)| format!("{}:{}", source.path(), function.name)));
    functions
        .into_iter()
        .find(is_run)
        .ok_or_else(|| format!("{} does not run {names}; name a test that does", test.id.short()))
}

fn request(source: &Source, function: &Function) -> Replay {
    Replay {
        file: source.path().clone(),
        line: *function.lines.start(),
        name: own_name(function).to_owned(),
        versions: vec![Vec::new()],
        numbers: Vec::new(),
        strings: Vec::new(),
        inputs: MAX_CALLS,
        time_ms: TIME_MS,
        call_ms: CALL_MS,
        as_caller: false,
    }
}

fn call_in_words(call: &ReplayedCall) -> String {
    let end = match call.results.first().and_then(Option::as_ref) {
        Some(result) if result.kind == CallEnd::Error => format!("raises {}", result.text),
        Some(result) => format!("gives {}", shown(result)),
        None => "could not be run again".to_owned(),
    };
    let chance = if call.steady { "" } else { ", but not each time" };
    format!("- {} {}{chance}", brief(&call.call, WIDTH), brief(&end, WIDTH))
}
